/* SPDX-License-Identifier: MIT */
/* What a profile should say, worked out the slow way: each stretch of time goes straight to every
 * open call. It sees all that the firmware does, and shares no code with the core. */
#ifndef FUZZ_MODEL_H
#define FUZZ_MODEL_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MODEL_FUNCTIONS = 6,
    MODEL_TASKS = 4, /* the first is the main thread */
    MODEL_HANDLERS = 3,
    MODEL_DEPTH = 12,
};

struct model_call {
    unsigned function;
    uint64_t cycles;
    bool counted;         /* it began while counting */
    bool partial;         /* it began before the last reset */
    bool was_lost;        /* the core dropped it at a restart, or may have after a jump */
    bool may_close_early; /* it outlasted a jump from beyond the core's stack */
};

struct model_stack {
    struct model_call calls[MODEL_DEPTH];
    unsigned depth;
    /* A jump runs no hook, so the core can know of it only once the stack pointer shows it. Until
     * then: a bit for each function that it left; those and its catcher; the depth it came to. */
    unsigned left, jumped, jumped_to;
};

struct model_row {
    uint64_t calls, self, total, events_self, events_total, min, max;
    uint64_t carried; /* calls that were open at the last reset */
    bool has_extremes;
    bool carries_jump;  /* a jump had left one of its calls at that reset, unknown to the core */
    bool had_lost_call; /* which may be missing from the row, since a reset cleared its flag */
    bool unknowable;    /* its calls were closed or reset before the core could know of a jump */
};

struct model {
    struct model_stack stacks[MODEL_TASKS + MODEL_HANDLERS];
    struct model_row rows[MODEL_FUNCTIONS];
    uint64_t cycles;
    bool stopped, moved_while_stopped;
    unsigned contexts; /* a bit for each stack that has run */
    bool may_flag;     /* something has happened for which the manual allows a flag */
};

/* Neighbours in pairs share a home in the core's table. */
static inline uintptr_t model_address(unsigned function)
{
    return 0x1000 + 16 * (uintptr_t)function;
}

void model_enter(struct model *model, struct model_stack *stack, unsigned function);
void model_leave(struct model *model, struct model_stack *stack);
void model_jump(struct model_stack *stack, unsigned depth);
void model_work(struct model *model, struct model_stack *stack, uint64_t cycles, uint64_t events);
void model_start(struct model *model);
void model_reset(struct model *model);
void model_end_task(struct model *model, struct model_stack *stack);

/* The core has been called from the top of this stack, and has seen the stack pointer. */
void model_show_stack(const struct model *model, struct model_stack *stack);

/* Against the rig's last dump. */
void model_check(const struct model *model);

#endif
