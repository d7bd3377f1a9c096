/* SPDX-License-Identifier: MIT */
/* What the machine's own files share.
 *
 * The machine is either running or parked. Running, `cycles` and `instructions` are those at the
 * start of the current block, which is charged whole on leaving it. Parked, they are those before
 * the instruction at `at.index`, and anything may be changed. At index 0 the two are the same. */
#ifndef CYCSPAN_MACHINE_STATE_H
#define CYCSPAN_MACHINE_STATE_H

#include "machine/account.h"
#include "machine/chip/rom.h"
#include "machine/chip/wait.h"
#include "machine/cpu.h"
#include "machine/idle.h"
#include "machine/memory.h"
#include "machine/semihost.h"
#include "machine/timing/locate.h"

#define NEVER    CYSP_SIM_NEVER
#define NO_INDEX UINT32_MAX

#define PRINTF_LIKE(first) __attribute__((format(printf, first, (first) + 1)))

enum {
    RECENT_BLOCKS = 2048
};

/* Why Unicorn has been told to stop. */
enum stop {
    STOP_NONE,
    STOP_BEFORE,    /* the instruction at `stop_index` */
    STOP_BEFORE_IT, /* likewise, to go on only as far as `landing` */
    STOP_TRAP,      /* Unicorn raised the exception `trap` */
    STOP_FAULT,     /* `stop_cause`, at `stop_index`, with the registers in `fault_registers` */
    STOP_IGNORE,    /* it has not: it runs a stub that is no part of the firmware */
};

enum fault_kind {
    FAULT_UNMAPPED_READ,
    FAULT_UNMAPPED_WRITE,
    FAULT_READ_ONLY,
    FAULT_UNMAPPED_FETCH,
    FAULT_EXECUTE_NEVER,
    FAULT_UNPRIVILEGED,
    FAULT_UNALIGNED,
    FAULT_UNDEFINED,
    FAULT_ABSENT,
    FAULT_NO_COPROCESSOR,
    FAULT_NOT_THUMB,
    FAULT_DIVIDE_BY_ZERO,
    FAULT_STACK_LIMIT,
    FAULT_BREAKPOINT,
    FAULT_SVC_BLOCKED,
};

struct fault_cause {
    enum fault_kind kind;
    uint32_t address; /* of the access, if there was one */
};

struct trace_entry {
    uint32_t address;
    uint32_t repeats; /* further turns of a recursion */
    uint32_t period;  /* the entries in one turn, of which this is the last */
};

struct trace {
    struct trace_entry entries[48]; /* innermost first */
    size_t count, omitted;
};

struct faults {
    uint64_t count;
    unsigned resets;
    unsigned handler; /* the exception that has yet to return from `text`, or 0 */
    uint64_t raised_at;
    char text[200];
    struct trace trace;
};

/* The instructions that need a code hook. */
struct watches {
    struct watch *table;
    struct watch *first_new; /* it and those after it have no hook yet */
    uc_hook merged;          /* one hook in place of them all, or 0 */
    uint32_t era;            /* counts the changes between the two */
    bool has_new_code;
    int64_t calls; /* that found nothing to check, in this era */
    uint64_t changed_at;
};

/* How far the current run of the current block is known to have come. */
struct position {
    uint64_t instructions; /* the machine's: if they differ, this is about an earlier block */
    uint32_t index;        /* no earlier instruction can be the one that is executing */
    bool is_exact;         /* and this one is */
    uint32_t extra_cycles; /* what this one has added to `cycles` */
    uint32_t next_address; /* after its latest access, or 0 if it has made none */
    uint32_t words_left;   /* of a multiple access */
};

/* An exclusive pair that an interrupt has broken, until it is back where it was. */
struct retry {
    unsigned blocks_left; /* 0 if there is none */
    uint32_t address;
    uint64_t resumed_at;
    const struct context *thread, *handler;
};

/* A function that the host stands in for. */
struct stub {
    uint64_t address;
    uint64_t result; /* unless it has a call, which changes r0 to r3 and gives its cycles */
    uint32_t (*call)(struct machine *machine, unsigned index, uint32_t registers[4]);
    unsigned index;
};

/* Pages where the core's probing function has looked for a unit in vain. */
struct absent {
    uint64_t probe, probe_size;
    struct window pages[8];
    size_t count;
};

struct machine {
    struct cursor at;
    uint32_t fetched_end; /* of the piece that Unicorn is running */
    bool is_stepping;     /* `due` falls inside this block */
    uint64_t cycles, instructions;
    uint64_t deadline; /* a block that may reach it needs a closer look; 0 for every block */

    struct flash *flash; /* NULL if memory has no wait states */
    uint32_t fetched;    /* the block's instructions whose fetches are in `cycles` */

    uint64_t exception_due; /* when time alone next pends an exception */
    uint64_t due;           /* the earlier of that and the end of the run */
    uint64_t alarm_due;     /* in instructions */
    bool has_pending;       /* an exception waits for a mask to change */
    bool event_register;    /* of WFE and SEV */
    bool uses_exclusives;

    enum stop stop;
    uint32_t stop_index, landing, trap;
    struct fault_cause stop_cause;
    struct position position;

    bool counts_events;
    uint32_t counted;            /* the block's instructions that `events` has seen */
    struct timing_counts events; /* not yet given to the simulator */
    bool is_in_access;
    struct absent absent;

    uc_engine *uc;
    uc_context *reset_registers, *fault_registers;
    const struct cpu_model *model;
    const struct timing_core *core;
    struct block *blocks;
    struct account account;
    struct context *handlers[CYSP_SIM_EXCEPTIONS];
    struct context *main, *asleep;
    uint32_t scheduler_row; /* the function that was last seen to read PSP */
    uint64_t merged_tasks;

    struct image *image;
    struct machine_options options;
    struct machine_observer observer;
    struct machine_alarm *alarm;
    const struct chip *chip;
    uint32_t entry;                         /* 0 unless the run starts elsewhere than at reset */
    uint32_t until_row, from_row, load_row; /* the last two until they are reached */
    uint64_t first_cycle, first_instruction, first_slept; /* where measuring began */
    bool is_estimate;
    uint64_t until_left;
    int64_t progress_at_ms;

    uint64_t overtime; /* cycles past the limit that the observer has asked for */
    bool has_ended, hit_limit;
    enum profile_end end;
    char *end_reason;
    uint64_t traffic_bytes;
    ARRAY(char *) notes;
    struct faults faults;

    struct memory memory;
    struct block *recent[RECENT_BLOCKS]; /* by address */
    struct peripherals peripherals;
    struct waits waits;
    struct flash_counts monitored; /* as the cache monitor last saw them */
    bool has_monitored;
    ARRAY(struct stub) stubs; /* by address */
    struct retry retry;
    struct tally_copy before_retry;
    struct watches watches;
    struct idle idle;
    struct semihost semihost;
    struct timing_predictor predictor;
    struct timing_locator locator;
    struct window windows[CYSP_SIM_WINDOWS];
    struct cysp_sim sim;
};

static inline uint32_t cursor_address(struct cursor cursor)
{
    return cursor.block->insns[cursor.index].address;
}

static inline void machine_book(struct machine *machine)
{
    account_book(&machine->account, machine->cycles, machine->instructions);
}

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* ---- run.c: the loop that serves the parked machine ---- */

void run_to_end(struct machine *machine);
void run_start_at(struct machine *machine, struct context *context, uint32_t address);
void run_reset(struct machine *machine);
void run_sleep(struct machine *machine, bool for_event);
void run_plan(struct machine *machine); /* works out `due` and `deadline` again */
void run_set_deadline(struct machine *machine);
void run_end(struct machine *machine, enum profile_end end, const char *format, ...) PRINTF_LIKE(3);
void run_note(struct machine *machine, const char *format, ...) PRINTF_LIKE(2); /* once each */
/* Counts bytes that the firmware prints, reads or writes, and ends the run if they never stop. */
void run_count_traffic(struct machine *machine, size_t size);
void run_print(struct machine *machine, const void *bytes, size_t size);

/* ---- follow.c: the way from block to block ---- */

bool follow_attach(struct machine *machine);
const struct timing_edge *follow_charge(struct machine *machine, uint32_t next, bool taken);
void follow_leave(struct machine *machine, uint32_t address); /* charges, and arrives there */
void follow_cross(struct machine *machine, uint32_t address, uint32_t fetched_end);
void follow_arrive(struct machine *machine, struct block *block);

/* ---- execute.c: starting and stopping Unicorn ---- */

bool execute_attach(struct machine *machine);
void execute(struct machine *machine); /* from parked to parked */
void execute_stop(struct machine *machine, enum stop stop, uint32_t index);
void execute_abort(struct machine *machine, uint32_t index, enum fault_kind kind, uint32_t address);
void execute_clear_exclusive(struct machine *machine);

/* ---- watch.c: hooks on single instructions ---- */

void watch_request(struct machine *machine, uint32_t address);
void watch_install(struct machine *machine);                       /* parked */
void watch_check_first(struct machine *machine, uint32_t address); /* of a translation */
/* Where to stop in the IT block that goes on after this instruction, or NO_INDEX. */
uint32_t watch_landing_after(const struct machine *machine, uint32_t index);
void watch_free_all(struct machine *machine);
void watch_check_entry_alignment(struct machine *machine, struct block *block);

static inline bool watch_is_wanted(const struct machine *machine)
{
    return machine->watches.first_new != NULL;
}

static inline bool watch_is_due_in_block(const struct machine *machine)
{
    const struct block *block = machine->at.block;
    return machine->cycles + block->reach >= machine->due ||
           machine->instructions + block->count > machine->alarm_due;
}

/* ---- access.c: which instruction is making an access ---- */

uint32_t access_address(struct machine *machine, const struct thumb_insn *insn);
uint32_t access_address_in(uc_engine *uc, const struct thumb_insn *insn);
uint32_t access_twelve_bits(const uint16_t halves[2]);
uint32_t access_wide_constant(const uint16_t halves[2]); /* Thumb-2's modified immediate */
uint32_t access_locate(struct machine *machine, uint32_t address, unsigned size, bool is_write);

/* ---- delay.c: what the turn that idle.c measures has changed ---- */

bool delay_remember_stores(struct machine *machine,
                           const struct block *block); /* false if unsure */
void delay_find_steps(struct machine *machine);        /* at its end */
bool delay_stands_still(const struct idle *idle);
uint64_t delay_turns_left(struct machine *machine, uint64_t period); /* that go the same way */
void delay_advance(struct machine *machine, uint64_t turns);

/* ---- system.c: the simulator's registers, time and events ---- */

bool system_attach(struct machine *machine);
bool system_begin_access(struct machine *machine, uint32_t address, unsigned size, bool is_write);
void system_replan(struct machine *machine); /* after an access that may change what is due */
void system_sync(struct machine *machine);   /* brings the simulator up to `cycles` */
void system_tally(struct machine *machine, uint32_t index); /* the events before it */
void system_count(struct machine *machine, const struct timing_counts *counts, uint64_t times);
uint64_t system_times_before_overflow(struct machine *machine, const struct timing_counts *counts);

/* ---- absent.c: for a read of an unmapped address. Returns whether it may be made again. ---- */

bool absent_answer(struct machine *machine, uint32_t address);
bool absent_is_sought(struct machine *machine,
                      uint32_t address); /* by this read; if so, notes it */

/* ---- calls.c: what a jump means for the call stack ---- */

void calls_follow(struct machine *machine, const struct block *from, struct block *to, bool taken);
void calls_begin(struct machine *machine, struct block *to, uint32_t return_address, uint32_t sp);
void calls_jump(struct machine *machine, struct block *to, uint32_t site, uint32_t sp);
void calls_end_all(struct machine *machine, struct context *context);

/* ---- tasks.c: which thread a stack belongs to ---- */

/* Each makes the thread the running context. A new one has no frames. */
void tasks_resume(struct machine *machine, uint32_t exception_frame, uint32_t pc, uint32_t sp);
bool tasks_follow_switch(struct machine *machine, const struct block *to, uint32_t sp);

void tasks_note_new_sp(struct machine *machine, const struct block *from);
void tasks_note_save(struct machine *machine, uint32_t address);

/* ---- exception.c: entry and return, both while parked ---- */

bool exception_take_pending(struct machine *machine);
void exception_return(struct machine *machine, uint32_t value);
bool exception_owes_fp_stacking(const struct machine *machine);
void exception_stack_fp(struct machine *machine);

/* ---- milestone.c: --entry, --from, --until, --load and --stub ---- */

bool milestones_plan(struct machine *machine, struct error *error);
void milestone_enter(struct machine *machine, uint32_t row);
void milestones_conclude(struct machine *machine);

/* ---- stub.c ---- */

void stub_add(struct machine *machine, struct stub stub);
const struct stub *stub_at(const struct machine *machine, uint32_t address); /* or NULL */
void stub_set_result(const struct stub *stub, uc_engine *uc);
void stub_run(struct machine *machine); /* parked at it; all but its return */

/* ---- retry.c ---- */

void retry_begin(struct machine *machine, const struct context *handler); /* just resumed */
void retry_step(struct machine *machine);                                 /* at a block's start */

/* ---- fault.c ---- */

void fault_raise(struct machine *machine, struct fault_cause cause); /* parked at the instruction */
void fault_end(struct machine *machine, const char *format, ...) PRINTF_LIKE(2); /* no recovery */
void fault_fill_profile(struct machine *machine, struct profile *profile);

#endif
