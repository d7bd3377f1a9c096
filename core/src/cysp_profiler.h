/* SPDX-License-Identifier: MIT */
/* The function profiler's state. docs/design.md explains the scheme.
 *
 * The hooks handle the common call in 32 bits. For all else a slow path pauses the running
 * context's time, works in 64 bits, and resumes. Call everything here with interrupts masked. */
#ifndef CYSP_PROFILER_H
#define CYSP_PROFILER_H

#include "cysp_session.h"
#include "cysp_table.h"

enum {
    CYSP_CHANNELS = 1 + CYSP_EXTRAS, /* the clock, then the extras */
    /* The fast path handles 16-bit counters two at a time. */
    CYSP_EVENTS_PER_WORD = CYSP_CFG_CHAIN_EVENTS ? 1 : 2,
    CYSP_EVENT_WORDS = (CYSP_CFG_EVENTS + CYSP_EVENTS_PER_WORD - 1) / CYSP_EVENTS_PER_WORD,
    /* The fast path works within one window of a context's time, so none of its counts wraps. */
    CYSP_WINDOW_BITS = 20,
    CYSP_WINDOW = 1 << CYSP_WINDOW_BITS,
    /* Two more contexts, with no stack, stand in for those that there is no room for. */
    CYSP_LOST_TASK = CYSP_CFG_CONTEXTS,
    CYSP_LOST_HANDLER,
    CYSP_ALL_CONTEXTS,
    CYSP_CONTEXT_HINTS = 16,
    CYSP_UNTRACKED = CYSP_CFG_FUNCTIONS, /* the record after the table's */
    CYSP_MISSED_WORDS = CYSP_CFG_FUNCTIONS < 256 ? 16 : CYSP_CFG_FUNCTIONS / 4,
};

#define CYSP_GATE_OPEN 0x5C5C5C5CU /* one Thumb-2 immediate */
#define CYSP_INTACT    0x3A3A3A3AU
#define CYSP_HUGE      0x40000000 /* in min or max: the high bits apply */

enum cysp_extra_sum {
    CYSP_SELF,
    CYSP_TOTAL
};

/* Of calls that have ended. Aligned like the rest of a record, so no gap opens before the table. */
struct __attribute__((packed, aligned(sizeof(uintptr_t)))) cysp_call_details {
    uint64_t min_self_inverted, max_self; /* inverted, so that zeros stand for no call */
    uintptr_t call_site;                  /* the latest */
    uint32_t order; /* 1 for the first function to have ended a call; 0 if none has */
};

/* The low words of a function's numbers. Self time is total less children. */
struct cysp_record {
    struct cysp_slot slot; /* `spare` holds the high bits of `calls` */
    /* The function's address while no call is open; the frame of its one open call if that can
     * exit fast; otherwise cysp_busy_key(the number of contexts in which it is open). */
    uintptr_t key;
    int32_t min, max; /* below zero if the hooks cost less than when they were calibrated */
    uint32_t calls, total, children;
#if CYSP_HAS_EXTRAS
    uint32_t extras[1 + CYSP_EXTRA_TOTALS][CYSP_EXTRAS];
#endif
#if CYSP_CFG_CALL_DETAILS
    struct cysp_call_details details;
#endif
};

/* The high bits, as of the slow path's last visit. It visits every record before a low word can
 * move by 2^30, so the fast path needs no carry. */
struct cysp_record_high {
    uint64_t total : 21, children : 21, max : 22;
    uint32_t min : 24, flags : 8; /* enum cysp_function_flag */
    uintptr_t call_site;
#if CYSP_HAS_EXTRAS
    uint32_t extras[1 + CYSP_EXTRA_TOTALS][CYSP_EXTRAS];
#endif
};

enum cysp_frame_flag {
    CYSP_FRAME_NESTED = 1 << 0,  /* its record is open further out in this context */
    CYSP_FRAME_PARTIAL = 1 << 1, /* not timed from entry to exit, so no minimum or maximum */
    CYSP_FRAME_ENTERED_FAST = 1 << 2,
    CYSP_FRAME_DOUBTED = 1 << 3, /* a callee may have been closed early; outlasts a reset */
};

struct cysp_frame {
    struct cysp_record *record;
    uintptr_t function; /* inverted in a slow frame, so that no exit hook matches it */
    uint32_t start;     /* in a fast frame, within the window */
    uintptr_t stack;    /* the enter hook's stack pointer, which shows a jump out of the call */
    /* Where the enter hook of the frame above returned to. It tells an inlined recursive call
     * from a repeat after a jump. */
    uintptr_t callee_hook;
    struct cysp_frame *next;             /* NULL until the slow path has been that deep */
    uint32_t start_high : 24, flags : 8; /* in a slow frame only */
    uintptr_t call_site;                 /* in a nested frame, or with CYSP_CFG_CALL_DETAILS */
#if CYSP_EXTRA_TOTALS
    uint32_t extra_start[CYSP_EXTRAS], extra_start_high[CYSP_EXTRAS];
#endif
#if CYSP_CFG_CALL_DETAILS
    int64_t children;
#endif
};

struct cysp_context {
    uint64_t time; /* its own, less the hooks' cost, up to the last pause */
#if CYSP_EXTRA_TOTALS
    uint64_t extra_time[CYSP_EXTRAS];
#endif
    struct cysp_frame *root; /* a frame of the untracked record, which never closes */
    struct cysp_frame *top;
    struct cysp_context *interrupted; /* another handler, or NULL for the thread */
    const void *task;
    const char *name;
    /* Open calls beyond the stack's capacity, and the outermost of them. Its site is 0 if unknown.
     */
    uint32_t spilled;
    uintptr_t spill_stack, spill_function, spill_call_site;
    uint16_t capacity, exception;
    bool in_use, handling, ended;
    bool has_missed_hook; /* since the last pause, for want of privilege */
    uint32_t unprivileged_calls, settled_calls;
    /* How many of those are open, and the innermost frame that can have made one. */
    uint32_t unprivileged_depth;
    const struct cysp_frame *unprivileged_caller;
};

struct cysp_cost {
    uint16_t inside; /* from the enter hook's reading to the exit hook's */
    uint16_t pair;   /* all that both hooks add */
};

/* What the fast path reads and writes. It lies just below the records, so that one
 * register reaches both and clearing RAM shuts the gates first. */
struct cysp_fast_state {
    /* `pair` in the high half, and minus `inside` in the low. An unprivileged exit hook reads it in
     * place of the gate, and it is never CYSP_GATE_OPEN. */
    uint32_t cost;
    uint32_t exit_gate;  /* CYSP_GATE_OPEN or 0 */
    uint32_t enter_gate; /* CYSP_GATE_OPEN + the running context's cysp_mode, or 0 */
    struct cysp_frame *top;
    uint32_t offset;           /* the clock less this is the time within the window */
    uintptr_t call_site;       /* parked, to free a register */
    uintptr_t hook_frame_size; /* how far below a function's SP the enter hook's own lies */
#if CYSP_CFG_EVENTS
    uintptr_t counters; /* their address */
    uint32_t last_clock;
    struct {
        uint32_t last, inside, outside;
    } events[CYSP_EVENT_WORDS];
#endif
#if CYSP_CFG_EVENTS && CYSP_EXTRA_TOTALS
    uint32_t event_time[CYSP_CFG_EVENTS];
#endif
};

/* The functions that have had a call missed, a bit for each. */
struct cysp_missed {
    uint32_t words[CYSP_MISSED_WORDS];
    uintptr_t writer;
    bool includes_all;
};

struct cysp_profiler {
    uint32_t head_intact;
    uint32_t swept_at; /* on the clock */
    uint64_t offset;   /* fast.offset at its full width */
    struct cysp_context *current, *thread;
    /* Set by the trampoline. Returns true if it has opened this call already. */
    bool (*take_over)(uintptr_t function, uintptr_t call_site);
    struct cysp_context *hints[CYSP_CONTEXT_HINTS]; /* each is checked before it is believed */
    struct cysp_fast_state fast;
    struct cysp_record records[CYSP_CFG_FUNCTIONS + 1];

    uint64_t resumed_at; /* on the clock */
    uint64_t retired;    /* time of contexts that have been given up */
    uint64_t losses[CYSP_LOSSES];
    struct cysp_table table;
    uint32_t deepest;
#if CYSP_CFG_CALL_DETAILS
    uint32_t ordered; /* records that have an order */
#endif
    uint32_t sweep_index;
    uint32_t disturbances;  /* the clock's count when time resumed */
    uint32_t stopped_calls; /* opened since cysp_stop */
    uint32_t ignored_calls; /* open in an NMI that may have broken into a hook */
    bool nmi_intruded;      /* since the last pause, so the open calls have some of its time */
    bool stacks_stale;      /* the firmware moved on while stopped */
    bool took_turns;        /* a handler has had to give up its context, and with it its time */
    bool switched_in_doubt; /* a task was switched out beneath a handler that may have ended */

    struct cysp_missed missed;
    struct cysp_record_high highs[CYSP_CFG_FUNCTIONS + 1];
    struct cysp_frame stacks[CYSP_CFG_CONTEXTS][CYSP_CFG_DEPTH + 1];
    struct cysp_frame lost_roots[2];
    struct cysp_context contexts[CYSP_ALL_CONTEXTS];
    uint32_t tail_intact;
};

_Static_assert(offsetof(struct cysp_profiler, records) ==
                   offsetof(struct cysp_profiler, fast) + sizeof(struct cysp_fast_state),
               "the enter hook finds one from the other");

extern struct cysp_profiler cysp_profiler;
extern struct cysp_cost cysp_hook_costs[CYSP_PAIRS][CYSP_CHANNELS];

/* Tells every handler from thread mode, and a privileged thread from an unprivileged one. */
CYSP_INLINE uint32_t cysp_mode(uint32_t exception, uint32_t control)
{
    return exception + (control << 31);
}

CYSP_INLINE bool cysp_gates_are_open(void)
{
    return ONCE(cysp_profiler.fast.exit_gate) == CYSP_GATE_OPEN;
}

/* The context that a handler interrupted. */
CYSP_INLINE struct cysp_context *cysp_context_beneath(const struct cysp_context *handler)
{
    return handler->interrupted ? handler->interrupted : cysp_profiler.thread;
}

CYSP_INLINE enum cysp_loss cysp_spill_loss(const struct cysp_context *context)
{
    return context->capacity ? CYSP_LOSS_STACK_TOO_DEEP : CYSP_LOSS_CONTEXTS_FULL;
}

/* An address in our own state, which is neither a function nor a frame. */
CYSP_INLINE uintptr_t cysp_busy_key(uint32_t contexts)
{
    return (uintptr_t)cysp_profiler.contexts + contexts;
}

CYSP_INLINE bool cysp_frame_is_fast(const struct cysp_frame *frame)
{
    return frame->record->key == (uintptr_t)frame;
}

CYSP_INLINE bool cysp_frame_is_nested(const struct cysp_frame *frame)
{
    return !cysp_frame_is_fast(frame) && frame->flags & CYSP_FRAME_NESTED;
}

CYSP_INLINE struct cysp_record *cysp_untracked(void)
{
    return &cysp_profiler.records[CYSP_UNTRACKED];
}

#if CYSP_CFG_CALL_DETAILS

CYSP_INLINE void cysp_details_open(struct cysp_frame *frame, uintptr_t call_site)
{
    frame->call_site = call_site ? call_site : frame->call_site; /* a reset reopens with none */
    frame->children = 0;
}

CYSP_INLINE void cysp_details_note_call(struct cysp_record *record, uintptr_t call_site)
{
    record->details.call_site = call_site;
    if (CYSP_UNLIKELY(!record->details.order) && record != cysp_untracked()) {
        record->details.order = ++cysp_profiler.ordered;
    }
}

CYSP_INLINE void cysp_details_close(struct cysp_frame *frame, int64_t span, bool is_whole)
{
    struct cysp_call_details *details = &frame->record->details;
    uint64_t self = span > frame->children ? (uint64_t)(span - frame->children) : 0;
    frame[-1].children += span;
    if (CYSP_UNLIKELY(~self > details->min_self_inverted) && is_whole) {
        details->min_self_inverted = ~self;
    }
    if (CYSP_UNLIKELY(self > details->max_self) && is_whole) {
        details->max_self = self;
    }
    cysp_details_note_call(frame->record, frame->call_site);
}

/* cysp_rows.c. Only these builds have it, so an adapter cannot link with another core. */
const struct cysp_call_details *cysp_profiler_details(uint32_t index);

#else
#define cysp_details_open(frame, call_site)       (void)0
#define cysp_details_note_call(record, call_site) (void)0
#define cysp_details_close(frame, span, is_whole) (void)0
#endif

/* cysp_records.c. Sums are kept modulo 2^52, which is 52 days at 1 GHz. */
struct cysp_sums {
    uint64_t total, children;
};
struct cysp_record_high *cysp_record_high(const struct cysp_record *record);
struct cysp_record *cysp_record_find(uintptr_t function, uintptr_t call_site, bool insert);
struct cysp_sums cysp_record_add(struct cysp_record *record, uint64_t total, uint64_t children);
uint64_t cysp_record_add_extra(struct cysp_record *record, unsigned extra, enum cysp_extra_sum sum,
                               uint64_t amount);
uint64_t cysp_record_count(struct cysp_record *record, uint32_t calls);
uint64_t cysp_record_extreme(int32_t low, uint32_t high);
void cysp_record_note_extremes(struct cysp_record *record, uint64_t span);
void cysp_record_flag(const struct cysp_record *record, unsigned flags);
void cysp_records_sweep(uint32_t now);

/* cysp_missed.c. Only cysp_missed_settle, which is for a pause, needs interrupts masked. */
void cysp_missed_add(uintptr_t function);
bool cysp_missed_includes(uintptr_t function);
void cysp_missed_unprivileged(uintptr_t function, bool entering);
void cysp_missed_settle(void);

/* cysp_calls.c: the slow paths, which end the hook's lock. An enter hook passes the mask in bit 0
 * of the stack pointer, since a fifth argument would cost the fast path a stack frame. */
void cysp_enter_slow(uintptr_t function, uintptr_t call_site, uintptr_t stack_and_mask,
                     uintptr_t hook_return);
void cysp_exit_slow(uintptr_t function, uintptr_t stack, uint32_t mask, uintptr_t hook_return);

/* With CYSP_CFG_SKIP_HANDLERS, only a handler's outermost hooks need the clock. Returns whether
 * this is one of the others, which it has dealt with. */
bool cysp_skip_in_handler(bool entering);

/* cysp_profiler.c: joins the session and leaves time paused. */
void cysp_profiler_attach(void);

/* cysp_calibration.c: needs an empty table, and leaves one. */
void cysp_calibrate(void);

/* cysp_rows.c */
bool cysp_profiler_read_line(uint32_t index, struct cysp_line *line);
void cysp_profiler_read_row(uintptr_t function, struct cysp_record *record, struct cysp_line *line);

#endif
