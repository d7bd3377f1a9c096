/* SPDX-License-Identifier: MIT */
/* The truth that the core is held to: the instrumented functions' numbers, reckoned in 64 bits from
 * the machine's own counts at the moments when the core read its counters. It has no limits on
 * size, knows when a jump really happened, and shares no code with the core. */
#ifndef CYCSPAN_VERIFY_LEDGER_H
#define CYCSPAN_VERIFY_LEDGER_H

#include "profile/profile.h"

#include <uthash.h>

enum {
    LEDGER_CHANNELS = 1 + PROFILE_MAX_EVENTS
}; /* the clock comes first */

struct counts {
    int64_t of[LEDGER_CHANNELS];
};

/* What the core takes out for one pair of hooks: from the call, and then from its caller. */
struct hook_cost {
    struct counts inside, outside;
};

struct ledger_figures {
    uint64_t calls, timed_calls;
    struct counts self, total;
    int64_t min, max;
    /* How far calibration took single calls' own time below zero, which no call really took. */
    int64_t overdrawn;
    /* The most that they were at a stop: no real count falls below that. */
    struct counts self_at_stop, total_at_stop;
    bool is_open;
    bool is_inexact; /* an inlined call was jumped out of, at a moment that nothing shows */
};

struct ledger_row {
    uint32_t function; /* 0 for the time outside instrumented calls */
    struct ledger_figures figures;
    uint64_t open_calls;
    uint64_t reopened_calls; /* those that were open at the last reset */
    uint64_t first_dump;     /* how many dumps had begun when it was first called */
    /* As of the moment at which a dump copied the core's row. */
    struct ledger_figures copied;
    uint64_t copied_in_dump;
    size_t last_place; /* among the rows of the dump that is being compared */
    bool is_reported;  /* in the dump that is being compared */
    UT_hash_handle hh;
};

/* The activation of a call that the trampoline opened for a handler. */
#define LEDGER_WRAPPED UINT64_MAX

/* What one hook cost, if no interrupt broke into it. */
struct hook_time {
    bool is_known;
    int64_t taken_out;
    uint64_t spent;
};

struct ledger_call {
    uint32_t function, hook_return;
    uint64_t activation; /* the machine's call that ran the enter hook */
    bool entered_fast;
    const struct counts *entry_cost; /* what comes out if it never exits; may be NULL */
    struct hook_time entry;
    /* The ledger's own. */
    struct ledger_row *row; /* NULL if it began while the core was not counting */
    bool is_outermost, is_partial;
    bool began_stopped; /* since the last start */
    bool is_cut_off;    /* the core has closed it, for such a call that was open at a start */
    struct counts start;
    int64_t self;
};

struct ledger_context {
    uint64_t identity;
    struct counts time;
    ARRAY(struct ledger_call) calls;
    struct ledger_context *interrupted;
    UT_hash_handle hh;
};

/* Starts zeroed. */
struct ledger {
    struct ledger_row *rows;
    struct ledger_context *contexts;
    struct ledger_context *handler; /* the innermost with a call open, or NULL */
    uint32_t task;
    struct counts mark;
    bool is_counting;
    uint64_t dumps;
    uint64_t reset_in_dump;           /* how many had begun at the last reset, plus 1 */
    uint32_t events[LEDGER_CHANNELS]; /* the PMU event that each channel counts */
};

void ledger_free(struct ledger *ledger);
struct ledger_row *ledger_row(struct ledger *ledger, uint32_t function);

/* Time from a resume to the next pause belongs to whichever call is running. */
void ledger_pause(struct ledger *ledger, const struct counts *now);
void ledger_resume(struct ledger *ledger, const struct counts *now);

/* A call that is not `counted` is followed only so that its exit is known for what it is. */
void ledger_enter(struct ledger *ledger, uint32_t exception, struct ledger_call call, bool counted);

/* `costs` has the cost after a slow entry, then after a fast one; NULL if the core was not
 * counting. Returns the one that applied, or NULL if the call was not counted. */
const struct hook_cost *ledger_exit(struct ledger *ledger, uint32_t exception, uint32_t function,
                                    const struct hook_cost *costs[2]);

/* The innermost open call if it is one of `function`, or else NULL. */
struct ledger_call *ledger_open_call(struct ledger *ledger, uint32_t exception, uint32_t function);

/* Whether the activation has calls open, which a jump out of it ends. `is_late` says that the jump
 * was within the activation, and came at some earlier moment. */
bool ledger_has_calls_in(struct ledger *ledger, uint32_t exception, uint64_t activation);
void ledger_abandon(struct ledger *ledger, uint32_t exception, uint64_t activation, bool is_late);

void ledger_stop(struct ledger *ledger);
void ledger_start(struct ledger *ledger);
void ledger_end_task(struct ledger *ledger, uint32_t task);
void ledger_reset(struct ledger *ledger);

/* The row's figures with its open calls up to now. */
struct ledger_figures ledger_read(const struct ledger *ledger, const struct ledger_row *row);

#endif
