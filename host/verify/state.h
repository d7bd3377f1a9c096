/* SPDX-License-Identifier: MIT */
/* What the verifier's own files share. */
#ifndef CYCSPAN_VERIFY_STATE_H
#define CYCSPAN_VERIFY_STATE_H

#include "verify/calls.h"
#include "verify/counters.h"
#include "verify/ledger.h"
#include "verify/operators.h"
#include "verify/readings.h"
#include "verify/snapshots.h"
#include "verify/verify.h"

#include <cycspan.h>
#include <cycspan/format.h>

/* The core's functions that keep their names and arguments in every build. */
enum landmark {
    ENTER_HOOK,
    EXIT_HOOK,
    ENTER_SLOW,
    EXIT_SLOW,
    PAUSE,
    RESUME,
    ATTACH,
    CALIBRATE,
    START,
    STOP,
    RESET,
    TASK_SWITCH,
    TASK_END,
    DUMP,
    DUMP_STEP,
    DUMP_OPEN,
    DUMP_CLOSE,
    READ_ROW,
    HANDLER_ENTER, /* the trampoline's enter hook */
    READ_TIMER,
    LANDMARKS
};

/* One call of a landmark, with all that it calls in turn. */
struct visit {
    enum landmark landmark;
    struct visit *outer;
    uint32_t argument, exception;
    /* Of a hook. */
    struct ledger_call call;
    bool is_slow, is_booked;
    uint64_t began_at, interruptions;
    int64_t taken_out;
    /* Of a stop. */
    bool has_paused; /* or of a reset, whether it has read the clock */
    struct counts paused_at;
};

/* The latest dump, which has ended any before it. */
struct sending {
    struct capture *capture;
    const struct visit *sender; /* its cysp_dump, or NULL if it goes out in steps */
    bool is_closed;             /* only its last line is left */
    uint64_t offer;             /* the open call that may take some of these bytes, or 0 */
    char offered[CYSP_DUMP_PIECE];
    uint32_t offered_size;
};

struct verifier {
    struct machine *machine;
    const struct image *image;
    uint32_t landmarks[LANDMARKS];
    uint64_t trampoline;
    struct activation *activations;
    struct readings readings;
    struct ledger ledger;
    struct call_watch *calls;
    struct operator_watch *operators;
    struct counter_watch *counters;
    struct snapshot_watch *snapshots;
    struct visit *unbooked; /* a hook that has read the clock, and may yet take its slow path */
    struct visit *idle;     /* a hook in its slow path that will not read the clock */
    bool is_pausing;        /* cysp_pause has taken a reading, and has yet to return */
    bool is_running, is_calibrating;
    bool has_ended_task, skips_handlers, has_ring;
    uint64_t timer_call; /* the core's open call of the user's timer, or 0 */
    uint32_t timer_exception;
    uint64_t interruptions;
    unsigned upheavals; /* starts, stops and resets that are under way */
    struct hook_cost costs[CYSP_PAIRS];
    struct sending dump;
    struct verdict verdict;
    struct error failure;
};

static inline bool is_hook(const struct visit *visit)
{
    return visit && visit->landmark <= EXIT_HOOK;
}

/* watch.c */

void watch_find_landmarks(struct verifier *self);
void watch_begin(struct verifier *self);
void watch_end(struct verifier *self);

/* Whether memory may be half updated. */
bool watch_is_in_core(const struct verifier *self);

/* hooks.c */

void hooks_end(struct verifier *self, struct visit *hook);
void hooks_end_pause(struct verifier *self, const struct visit *pause);
void hooks_end_resume(struct verifier *self, const struct visit *resume);

/* Interrupts are masked from a hook's reading to its choice of path, so any other reading, or its
 * return, shows that it took the fast one. */
void hooks_book_fast(struct verifier *self);

/* Does what a call asks, once: in its pause if it has one, or else when it returns. */
void hooks_book_request(struct verifier *self, struct visit *visit, bool is_timed);

/* Other parts may read the clock in a stop, before the reading that ends the functions' time. */
void hooks_undo_stop(struct verifier *self, struct visit *stop);

void hooks_interrupt(struct verifier *self);

/* Ends the calls that the activation has open. If it has returned, a jump left them earlier. */
void hooks_abandon(struct verifier *self, uint64_t id, bool has_returned);

/* sending.c */

/* `opener` is the visit that called cysp_dump_open, or NULL. */
void sending_begin(struct verifier *self, const struct visit *opener);

void sending_forget(struct verifier *self);
bool sending_is_by(const struct verifier *self, const struct visit *visit);
void sending_copy_row(struct ledger *ledger, uint32_t function);
void sending_take_bytes(struct verifier *self);

/* The last line is taken as soon as it is offered, since the account may move on before it goes. */
void sending_offer_bytes(struct verifier *self, uint64_t call);

#endif
