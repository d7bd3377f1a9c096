/* SPDX-License-Identifier: MIT */
/* Watches a run from outside, as `verify` does. A run with no observer pays nothing for this. */
#ifndef CYCSPAN_MACHINE_OBSERVER_H
#define CYCSPAN_MACHINE_OBSERVER_H

#include "machine/machine.h"

/* One activation of a function, as the machine's accountant sees it. */
struct machine_call {
    uint64_t id;       /* unique in the run, never 0 */
    uint64_t caller;   /* the id of the activation that it returns to, or 0 */
    uint64_t maker;    /* the same, or the one that jumped here in a tail call */
    uint32_t function; /* its address, without the Thumb bit */
    uint32_t context;  /* its index in the profile */
    bool is_tail_call; /* its maker jumped here, and so has no more code to run */
};

struct machine_observer {
    void *user;
    /* Before the first instruction of every call, with the registers as the callee sees them. */
    void (*entered)(void *user, const struct machine_call *call);
    /* Once for every entered call, innermost first, when it returns or a jump abandons it. A
     * function that made a tail call is left just after its callee. */
    void (*left)(void *user, const struct machine_call *call, bool abandoned);
    /* After each read of a hal_sim register, with the value that the firmware gets. */
    void (*register_read)(void *user, uint32_t address, uint32_t value);
    /* For every cycle, in order: it went to the function, or else to the bracketed row. */
    void (*booked)(void *user, uint32_t context, uint32_t function, const char *bracketed_row,
                   uint64_t cycles);
    /* At a limit of cycles: whether the run should go on a little, which it does within reason. */
    bool (*delays_end)(void *user);
    /* An exception is about to be taken before this instruction, whose registers still stand. */
    void (*interrupted)(void *user, uint32_t address);
};

void machine_observe(struct machine *machine, const struct machine_observer *observer);

/* A callback for each time that one instruction, outside any IT block, is about to run. */
struct machine_probe {
    void (*reached)(struct machine_probe *probe);
    struct machine *machine; /* set by machine_add_probe */
};

/* Before the run, which the probe must outlive. */
void machine_add_probe(struct machine *machine, uint32_t address, struct machine_probe *probe);

/* A callback for the moment between two instructions, when an exception may be pended. */
struct machine_alarm {
    uint64_t instructions; /* that have run by then. `ring` may move it on, to ring again. */
    void (*ring)(struct machine_alarm *alarm, struct machine *machine, uint32_t next_address);
};

/* Before the run, which the alarm must outlive. */
void machine_set_alarm(struct machine *machine, struct machine_alarm *alarm);
int machine_priority(struct machine *machine); /* in `ring`; only a smaller one can preempt */

/* For use inside the callbacks. */
uint64_t machine_cycles(const struct machine *machine);       /* now, sleep included */
uint64_t machine_instructions(const struct machine *machine); /* before this register access */
uint32_t machine_register(struct machine *machine, unsigned number); /* r0 to r15 */
bool machine_is_measuring(const struct machine *machine); /* false until --from is reached */
uint64_t machine_running_call(const struct machine *machine);
uint32_t machine_exception(const struct machine *machine); /* 0 in thread mode */
bool machine_is_privileged(struct machine *machine);
bool machine_read_memory(struct machine *machine, uint32_t address, void *bytes, size_t size);
struct cysp_sim *machine_sim(struct machine *machine);

#endif
