/* SPDX-License-Identifier: MIT */
/* Operator events: the time of each layer of a network. See docs/operators.md.
 *
 * A recorder logs the events of one inference, and adds them to a table when it is cleared, full,
 * read or closed. One task or handler uses a recorder at a time. The calls of cycspan.h may
 * interrupt it anywhere. The structs' members are the core's own. */
#ifndef CYSP_OPERATORS_H
#define CYSP_OPERATORS_H

#include "hw.h"
#include "print.h"
#include "stats.h"

/* A handle that no event has. Ending it does nothing. */
#define CYSP_OPERATOR_NO_EVENT 1U

/* A handle is a multiple of 4, so it is none of these. */
enum cysp_operator_state {
    CYSP_OPERATOR_ENDED = 0x6B6B6B6B, /* by the fast path: `clock` has both readings */
    CYSP_OPERATOR_OPEN = 0x6B6B6B6D,  /* `cycles` is the session's time at its beginning */
    CYSP_OPERATOR_TALLIED = 0x6B6B6B6F,
    CYSP_OPERATOR_DROPPED = 0x6B6B6B71, /* by cysp_reset */
};

struct cysp_operator_readings {
    uint32_t begin, end;
};

struct cysp_operator_event {
    uint32_t state; /* its handle, while the fast path may end it */
    const char *tag;
    union {
        struct cysp_operator_readings clock;
        uint64_t position; /* in the inference, once the log has been full */
    };
    uint64_t cycles;
};

struct cysp_operator_row {
    struct cysp_stats stats;
    uint64_t recent_cycles; /* in its recorder's present inference */
    const char *tag;
    uint32_t recent_rank;                /* 1 + its first position there, or 0 */
    uint32_t abandoned;                  /* events that can no longer be ended */
    struct cysp_operator_row *successor; /* the row of the event after, last time */
    uint16_t position, owner;
    uint16_t open; /* events that the dump in progress found open */
};

/* One hardware event in one row, over the `samples` runs in which it had a counter. */
struct cysp_operator_sum {
    uint64_t count;
    uint64_t samples : 63, in_doubt : 1;
};

enum {
    CYSP_SWEEP_WIDTH = 8, /* hardware events counted in one inference */
    CYSP_SWEEP_DEPTH = 3, /* operator events open at once that have them counted */
    CYSP_SWEEP_EVENTS = 256,
};

struct cysp_operator_sweep {
    const struct cysp_sweep_calls *calls;
    const uint32_t *events;
    struct cysp_operator_sum *sums;
    uint16_t count, first, width; /* `width` is 0 until the counters have been set */
    uint32_t begun;
    struct cysp_sweep_span {
        const struct cysp_operators *recorder; /* NULL if the span is free */
        uint32_t handle, number;
        struct cysp_hw_mark marks[CYSP_SWEEP_WIDTH];
    } spans[CYSP_SWEEP_DEPTH];
};

struct cysp_operator_table {
    const char *name;
    struct cysp_operator_row *rows;
    uint16_t operator_capacity, tag_capacity;
    uint16_t operators, tags, positions;
    bool has_lost_time;
    struct cysp_operator_table *next;
    struct cysp_operators *recorders;
    struct cysp_operator_sweep *sweep;
    uint64_t unlisted, bad_handles, unrecorded;
};

struct cysp_operators {
    struct cysp_operator_event *next, *limit; /* `limit` is NULL while the fast path is shut */
    uintptr_t clock;
    uint32_t handle_offset;
    struct cysp_operator_event *latest;

    struct cysp_operator_table *table;
    struct cysp_operators *sibling;
    struct cysp_operator_event *log, *log_end;
    struct cysp_operator_event *fresh;   /* from here on, positions run on from `fresh_position` */
    struct cysp_operator_event *watched; /* no event before this is open on the fast path */
    struct cysp_operator_event *settled; /* no fresh one before this is open or untallied */
    uint32_t first_handle, open_events, disturbances;
    struct cysp_operator_row *last_row;
    uint8_t owner;
    bool has_recent_rows;
    uint64_t fresh_position, total_cycles, unlisted;
    struct cysp_operator_event nothing;
    /* An event that the fast path was in the middle of beginning at a stop or a reset, and when. */
    const struct cysp_operator_event *straddler;
    uint32_t straddled_clock;
    uint64_t straddled_time;
};

/* Where `cycspan verify` finds a recorder's number. */
#define CYSP_OPERATORS_OWNER_AT 64

enum cysp_operator_form {
    CYSP_OPERATOR_LOG,     /* TFLM's Log */
    CYSP_OPERATOR_CSV,     /* TFLM's LogCsv */
    CYSP_OPERATOR_TAG_CSV, /* TFLM's LogTicksPerTagCsv */
    CYSP_OPERATOR_REPORT,  /* ArmProfiler's ReportResults */
};

/* One more row takes the events of tags that find no room. */
#define CYSP_OPERATOR_ROWS(operators, tags) ((operators) + (tags) + 1)

/* Defines a table with a row for each of `operators` layers. Further events are summed by tag, in
 * `tags` more rows. Dumps name it `label`. */
#define CYSP_OPERATOR_TABLE_NAMED(name, label, operators, tags)                                    \
    static struct cysp_operator_row name##_rows[CYSP_OPERATOR_ROWS(operators, tags) < UINT16_MAX   \
                                                    ? CYSP_OPERATOR_ROWS(operators, tags)          \
                                                    : -1];                                         \
    static struct cysp_operator_table name = {label, name##_rows, operators, tags, 0, 0, 0,        \
                                              false, NULL,        NULL,      NULL, 0, 0, 0}
#define CYSP_OPERATOR_TABLE(name, operators, tags)                                                 \
    CYSP_OPERATOR_TABLE_NAMED(name, #name, operators, tags)

#ifdef __cplusplus
extern "C" {
#endif

#if !CYSP_CFG_ENABLE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

/* Readies a recorder whose log holds `capacity` events. Close it before its memory, or the log's,
 * goes away. Up to 255 may be open on a table, and each has rows of its own. */
CYSP_API(enum cysp_status,
         cysp_operators_open(struct cysp_operators *self, struct cysp_operator_table *table,
                             struct cysp_operator_event *log, size_t capacity),
         return CYSP_OK)

/* The table keeps the numbers, and the next recorder opened on it adds to the same rows. */
CYSP_API(void, cysp_operators_close(struct cysp_operators *self), return )

/* Begins the next inference: empties the log, and moves a sweep on to its next events. */
CYSP_API(void, cysp_operators_next_inference(struct cysp_operators *self), return )

/* Returns the event's handle. `tag` is kept by pointer until the last dump. If cysp_start has never
 * been called, this calls it. */
CYSP_API(uint32_t, cysp_operator_begin(struct cysp_operators *self, const char *tag),
         return CYSP_OPERATOR_NO_EVENT)

/* Events may nest or overlap. A handle that is not an open event's is counted and ignored. */
CYSP_API(void, cysp_operator_end(struct cysp_operators *self, uint32_t handle), return )

/* The sum of this inference's ended events, whether or not the log still has them. */
CYSP_API(uint64_t, cysp_operators_total(struct cysp_operators *self), return 0)

/* Prints this inference: through TFLM's MicroPrintf if that is linked, or else cysp_print_write. */
CYSP_API(void, cysp_operators_print(struct cysp_operators *self, enum cysp_operator_form form),
         return )
#define cysp_operators_print(...) ((void)cysp_print_stdout(), cysp_operators_print(__VA_ARGS__))

/* Counts hardware events for each of the table's rows, as many in an inference as there are
 * counters for. Call it once, and list each event once. `sums` has `count` entries for each
 * of CYSP_OPERATOR_ROWS. It, `sweep` and `events` stay in use for good. */
CYSP_API(enum cysp_status,
         cysp_operators_sweep(struct cysp_operator_table *table, struct cysp_operator_sweep *sweep,
                              const uint32_t *events, size_t count, struct cysp_operator_sum *sums,
                              size_t sum_count),
         return CYSP_OK)

#if CYSP_CFG_ENABLE

/* The rest is for cysp_operator_begin, cysp_operator_end and adapters that inline them. The fast
 * path masks no interrupt: whatever breaks in changes only an event's `state` and `cycles`. */
uint32_t cysp_operator_begin_slow(struct cysp_operators *self, const char *tag);
void cysp_operator_end_slow(struct cysp_operators *self, uint32_t handle);

#define CYSP_OPERATOR_ONCE(lvalue) (*(volatile __typeof__(lvalue) *)&(lvalue))

/* Before a tail call, GCC would sooner push a register than use r12. */
#if !CYSP_PORT_IS_HOST && CYSP_PORT_HAS_DWT && !defined(__clang__)
#define CYSP_OPERATOR_JUMP_IF(value, relation, branch, lvalue, label)                              \
    __asm__ goto("ldr r12, %1\n\tcmp %0, r12\n\t" branch " %l2"                                    \
                 :                                                                                 \
                 : "r"(value), "m"(lvalue)                                                         \
                 : "r12", "cc"                                                                     \
                 : label)
#else
#define CYSP_OPERATOR_JUMP_IF(value, relation, branch, lvalue, label)                              \
    if (!CYSP_PORT_HAS_DWT ||                                                                      \
        CYSP_UNLIKELY((uintptr_t)(value)relation(uintptr_t) CYSP_OPERATOR_ONCE(lvalue))) {         \
        goto label;                                                                                \
    }
#endif

/* Otherwise only the slow path checks, as the test would add a fifth to the cost. */
#define CYSP_OPERATOR_LACKS_PRIVILEGE() (CYSP_CFG_PROTECTED_RAM && !cysp_port_is_privileged())

/* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): with no DWT there is only the slow path */

/* The order lets loads and stores overlap: measure any edit with bench/target. */
CYSP_INLINE uint32_t cysp_operator_begin_inline(struct cysp_operators *self, const char *tag)
{
    struct cysp_operator_event *event = CYSP_OPERATOR_ONCE(self->next);
    uint32_t handle;
    if (CYSP_OPERATOR_LACKS_PRIVILEGE()) {
        goto slow;
    }
    CYSP_OPERATOR_JUMP_IF(event, >=, "bhs", self->limit, slow);
    CYSP_OPERATOR_ONCE(event->tag) = tag;
    {
        uintptr_t clock = CYSP_OPERATOR_ONCE(self->clock);
        CYSP_OPERATOR_ONCE(self->latest) = event;
        CYSP_OPERATOR_ONCE(event->clock.begin) = cysp_port_read(clock);
    }
    handle = CYSP_OPERATOR_ONCE(self->handle_offset) + (uint32_t)(uintptr_t)event;
    CYSP_OPERATOR_ONCE(event->state) = handle;
    CYSP_OPERATOR_ONCE(self->next) = event + 1;
    return handle;
slow:
    return cysp_operator_begin_slow(self, tag);
}

CYSP_INLINE void cysp_operator_end_inline(struct cysp_operators *self, uint32_t handle)
{
    if (CYSP_OPERATOR_LACKS_PRIVILEGE()) {
        return; /* the event stays open, and flags its row */
    }
    uintptr_t clock = CYSP_OPERATOR_ONCE(self->clock);
    struct cysp_operator_event *event = CYSP_OPERATOR_ONCE(self->latest);
    /* Before the test: if that passes, no cysp_tick came between the two readings. */
    uint32_t now = CYSP_PORT_HAS_DWT ? cysp_port_read(clock) : 0;
    CYSP_OPERATOR_JUMP_IF(handle, !=, "bne", event->state, slow);
    CYSP_OPERATOR_ONCE(event->clock.end) = now;
    CYSP_OPERATOR_ONCE(event->state) = CYSP_OPERATOR_ENDED;
    return;
slow:
    cysp_operator_end_slow(self, handle);
}

/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */

#else
#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#endif
