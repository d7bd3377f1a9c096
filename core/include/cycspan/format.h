/* SPDX-License-Identifier: MIT */
/* The capture format, shared by the core's writer and the host's reader: see docs/capture.md. */
#ifndef CYSP_FORMAT_H
#define CYSP_FORMAT_H

#include <stdint.h>

#define CYSP_FORMAT_MARK    "@cysp"
#define CYSP_FORMAT_VERSION 1
#define CYSP_TEXT_LIMIT     32 /* bytes of a name that a line holds */
#define CYSP_NAME_LIMIT     96 /* of a named counter: PX4 puts a module name before each */

/* A dump's ID is its number since boot, then this many bits of a hash of what it has to tell. */
#define CYSP_FINGERPRINT_BITS 24

/* FNV-1a. It tells apart names that differ only in what a line has no room for. */
__attribute__((no_instrument_function)) static inline uint32_t cysp_text_hash(const char *text)
{
    uint32_t hash = 0x811C9DC5U;
    for (; text && *text; text++) {
        hash = (hash ^ (uint8_t)*text) * 0x01000193U;
    }
    return hash;
}

enum cysp_line_type {
    CYSP_LINE_HEADER = 'H',
    CYSP_LINE_EVENT = 'V',
    CYSP_LINE_FUNCTION = 'F',
    CYSP_LINE_CONTEXT = 'C',
    CYSP_LINE_HOOKS = 'S',
    CYSP_LINE_CALL_COUNT = 'G',
    CYSP_LINE_ARC = 'A',
    CYSP_LINE_MCOUNT = 'M',
    CYSP_LINE_OPERATOR = 'O',
    CYSP_LINE_OPERATOR_SUM = 'Q',
    CYSP_LINE_OPERATOR_TABLE = 'Y',
    CYSP_LINE_SNAPSHOT = 'W',
    CYSP_LINE_SNAPSHOT_EVENT = 'X',
    CYSP_LINE_COUNTER = 'N',
    CYSP_LINE_COUNTER_BINS = 'B',
    CYSP_LINE_COUNTER_POOL = 'U',
    CYSP_LINE_LATENCY = 'L',
    CYSP_LINE_SAMPLES = 'p', /* an address in each field */
    CYSP_LINE_SAMPLER = 's',
    CYSP_LINE_CODE = 'K',
    CYSP_LINE_END = 'E',
};

enum cysp_header_field {
    CYSP_HEADER_CLOCK, /* enum cysp_clock_kind */
    CYSP_HEADER_HZ,
    CYSP_HEADER_WRAP,  /* counts in one wrap of the clock */
    CYSP_HEADER_FLAGS, /* enum cysp_header_flag */
    CYSP_HEADER_CPUID,
    CYSP_HEADER_CODE_ANCHOR, /* the address of cysp_dump */
    CYSP_HEADER_DATA_ANCHOR, /* the address of cysp_session */
    CYSP_HEADER_ELAPSED,
    CYSP_HEADER_NS_CORRECTION,
    CYSP_HEADER_EVENTS, /* how many pairs of event fields follow a function's own */
    CYSP_HEADER_UNPRIVILEGED_HOOKS,
    CYSP_HEADER_CHANGES, /* resets and changes of rate: two dumps subtract only if it is the same */
    CYSP_HEADER_FIELDS,
};

enum cysp_header_flag {
    CYSP_HEADER_STARTED = 1 << 0,
    CYSP_HEADER_RUNNING = 1 << 1,
    CYSP_HEADER_TICKED = 1 << 2,
    CYSP_HEADER_COUNTS_SLEEP = 1 << 3,
    CYSP_HEADER_OWN_RATE = 1 << 4,       /* the clock does not count core cycles */
    CYSP_HEADER_RATE_CHANGED = 1 << 5,   /* the ns corrections apply */
    CYSP_HEADER_RATE_LOST = 1 << 6,      /* it changed unannounced, so times are unknown */
    CYSP_HEADER_CLOCK_HALTED = 1 << 7,   /* something switched the clock off */
    CYSP_HEADER_EVENT_TOTALS = 1 << 8,   /* otherwise each event's total field is 0 */
    CYSP_HEADER_HOST = 1 << 9,           /* a host build, on simulated registers */
    CYSP_HEADER_RATE_UNKNOWN = 1 << 10,  /* an adapter started the core, and found no rate */
    CYSP_HEADER_PROTECTED_RAM = 1 << 11, /* unprivileged calls leave no trace */
};

enum cysp_event_field {
    CYSP_EVENT_INDEX,
    CYSP_EVENT_NUMBER, /* the PMU's, or CYSP_EVENT_WALL_CLOCK */
    CYSP_EVENT_AVAILABLE,
    CYSP_EVENT_HZ, /* of the wall clock */
    CYSP_EVENT_FIELDS,
};

enum {
    CYSP_EVENT_WALL_CLOCK = 0x10000,
    CYSP_EVENT_NONE = 0x10001
};

/* A self and a total field for each event follow, then the two ns corrections if there are any. */
enum cysp_function_field {
    CYSP_FUNCTION_ADDRESS, /* 0 for the time that is in no function: only self applies */
    CYSP_FUNCTION_CALL_SITE,
    CYSP_FUNCTION_FLAGS, /* enum cysp_function_flag */
    CYSP_FUNCTION_CALLS,
    CYSP_FUNCTION_MIN,
    CYSP_FUNCTION_MAX,
    CYSP_FUNCTION_SELF,
    CYSP_FUNCTION_TOTAL,
    CYSP_FUNCTION_FIELDS,
};

enum cysp_function_flag {
    CYSP_FUNCTION_LOWER_BOUND = 1 << 0,
    CYSP_FUNCTION_ESTIMATE = 1 << 1,
    CYSP_FUNCTION_EVENTS_LOWER_BOUND = 1 << 2,
    CYSP_FUNCTION_OPEN = 1 << 3,
    CYSP_FUNCTION_NO_EXTREMES = 1 << 4,
};

enum cysp_context_field {
    CYSP_CONTEXT_EXCEPTION, /* 0 for a task or the main thread */
    CYSP_CONTEXT_TASK,      /* 0 for a handler or the main thread */
    CYSP_CONTEXT_TIME,
    CYSP_CONTEXT_TOOK_TURNS, /* handlers did, so a handler's time may be only its last turn's */
    CYSP_CONTEXT_FIELDS,
};

enum cysp_loss {
    CYSP_LOSS_TABLE_FULL,
    CYSP_LOSS_STACK_TOO_DEEP,
    CYSP_LOSS_CONTEXTS_FULL,
    CYSP_LOSS_UNMATCHED_EXIT,
    CYSP_LOSS_ABANDONED_CALL,
    CYSP_LOSS_CLOCK_DISTURBED,
    CYSP_LOSS_NMI_IN_HOOK,
    CYSP_LOSSES,
};

enum cysp_hooks_field {
    CYSP_HOOKS_PROFILER, /* elapsed time that is in no context */
    CYSP_HOOKS_SLOTS,
    CYSP_HOOKS_USED,
    CYSP_HOOKS_COLLISIONS,
    CYSP_HOOKS_DEEPEST,
    CYSP_HOOKS_PAIR_COST,
    CYSP_HOOKS_LOSSES, /* a field for each enum cysp_loss */
    CYSP_HOOKS_FIELDS = CYSP_HOOKS_LOSSES + CYSP_LOSSES,
};

/* A series of samples, within a line. The squares' low half is signed, as any field is. */
enum cysp_stats_field {
    CYSP_STATS_COUNT,
    CYSP_STATS_TOTAL,
    CYSP_STATS_MIN,
    CYSP_STATS_MAX,
    CYSP_STATS_SQUARES_LOW,
    CYSP_STATS_SQUARES_HIGH,
    CYSP_STATS_FIELDS,
};

/* A call count, and with one more field an arc. */
enum cysp_arc_field {
    CYSP_ARC_CALLEE, /* an address inside it */
    CYSP_ARC_CALLS,
    CYSP_ARC_CALL_SITE, /* what the callee was to return to */
    CYSP_ARC_FIELDS,
};

enum cysp_call_loss {
    CYSP_CALL_LOSS_TABLE_FULL,
    CYSP_CALL_LOSS_UNPRIVILEGED,
    CYSP_CALL_LOSS_NMI,
    CYSP_CALL_LOSS_OVERFLOW,
    CYSP_CALL_LOSS_ARCS_FULL, /* the call itself is counted */
    CYSP_CALL_LOSSES,
};

#define CYSP_CALL_LOSS_NAMES                                                                       \
    "call_counts_full", "unprivileged_call", "nmi_in_hook", "call_count_overflow", "arcs_full"

enum cysp_mcount_field {
    CYSP_MCOUNT_SLOTS,
    CYSP_MCOUNT_USED,
    CYSP_MCOUNT_ARC_SLOTS,
    CYSP_MCOUNT_ARCS_USED,
    CYSP_MCOUNT_LOSSES, /* a field for each enum cysp_call_loss */
    CYSP_MCOUNT_FIELDS = CYSP_MCOUNT_LOSSES + CYSP_CALL_LOSSES,
};

/* Each table of operators has its rows, each followed by its sums, then a line of its own. */
enum cysp_operator_table_field {
    CYSP_OPERATOR_TABLE_ADDRESS, /* the first field of all three kinds of line */
    CYSP_OPERATOR_TABLE_UNLISTED,
    CYSP_OPERATOR_TABLE_BAD_HANDLES,
    CYSP_OPERATOR_TABLE_UNRECORDED,
    CYSP_OPERATOR_TABLE_IN_DOUBT,
    CYSP_OPERATOR_TABLE_FIELDS,
};

enum cysp_operator_field {
    CYSP_OPERATOR_ROW = 1, /* row 0 holds the tags that found no room */
    CYSP_OPERATOR_OWNER,
    CYSP_OPERATOR_POSITION, /* in the inference, or CYSP_OPERATOR_BY_TAG */
    CYSP_OPERATOR_TAG_HASH,
    CYSP_OPERATOR_UNENDED,
    CYSP_OPERATOR_STATS,
    CYSP_OPERATOR_FIELDS = CYSP_OPERATOR_STATS + CYSP_STATS_FIELDS,
};

enum {
    CYSP_OPERATOR_BY_TAG = 0xFFFF
};

enum cysp_sum_field {
    CYSP_SUM_EVENT = CYSP_OPERATOR_ROW + 1,
    CYSP_SUM_COUNT,
    CYSP_SUM_SAMPLES,
    CYSP_SUM_IN_DOUBT,
    CYSP_SUM_FIELDS,
};

enum cysp_snapshot_field {
    CYSP_SNAPSHOT_ADDRESS,
    CYSP_SNAPSHOT_FLAGS, /* CYSP_FUNCTION_OPEN and CYSP_FUNCTION_LOWER_BOUND */
    CYSP_SNAPSHOT_STATS, /* of the spans' cycles: CYSP_STATS_FIELDS of them */
};

enum cysp_snapshot_event_field {
    CYSP_SNAPSHOT_EVENT_OWNER, /* the snapshot's address */
    CYSP_SNAPSHOT_EVENT_SPANS, /* in a live dump, more may have ended since the snapshot's line */
    CYSP_SNAPSHOT_EVENT_NUMBER,
    CYSP_SNAPSHOT_EVENT_STATE, /* enum cysp_hw_state */
    CYSP_SNAPSHOT_EVENT_COUNT,
    CYSP_SNAPSHOT_EVENT_FIELDS,
};

enum cysp_counter_kind {
    CYSP_COUNTER_COUNT,
    CYSP_COUNTER_ELAPSED,
    CYSP_COUNTER_INTERVAL,
};

enum cysp_counter_flag {
    CYSP_COUNTER_LOWER_BOUND = 1 << 0, /* calls, or a stretch of time, went unrecorded */
    CYSP_COUNTER_ESTIMATE = 1 << 1,    /* samples were rounded, or lie beyond the histogram */
    CYSP_COUNTER_UNTIMED = 1 << 2,     /* events were counted with no clock to time them */
    CYSP_COUNTER_HAS_PERCENTILES = 1 << 3,
};

enum {
    CYSP_COUNTER_PERCENTILES = 3,
    CYSP_COUNTER_ALIGNMENT = 32, /* a handle is an address plus a generation below this */
    CYSP_LATENCY_BUCKETS = 9,    /* the fields of its line */
};

#define CYSP_LATENCY_LIMITS_US 1, 2, 5, 10, 20, 50, 100, 1000

/* The line's text is the name. */
enum cysp_counter_field {
    CYSP_COUNTER_FIELD_HANDLE,
    CYSP_COUNTER_FIELD_KIND,
    CYSP_COUNTER_FIELD_FLAGS,
    CYSP_COUNTER_FIELD_EVENTS,
    CYSP_COUNTER_FIELD_HZ, /* a sample's units in a second */
    CYSP_COUNTER_FIELD_SAMPLES,
    CYSP_COUNTER_FIELD_BUDGET_US = CYSP_COUNTER_FIELD_SAMPLES + CYSP_STATS_FIELDS,
    CYSP_COUNTER_FIELD_OVERRUNS,
    CYSP_COUNTER_FIELD_PERCENTILES_NS,
    CYSP_COUNTER_FIELDS = CYSP_COUNTER_FIELD_PERCENTILES_NS + CYSP_COUNTER_PERCENTILES,
};

/* One doubling of a counter's histogram. It follows the counter's line, unless it is empty. */
enum cysp_bins_field {
    CYSP_BINS_HANDLE,
    CYSP_BINS_HZ,
    CYSP_BINS_FIRST,  /* the number of its first bin */
    CYSP_BINS_COUNTS, /* one for each bin */
};

enum cysp_counter_pool_field {
    CYSP_COUNTER_POOL_FULL,         /* allocations refused */
    CYSP_COUNTER_POOL_UNPRIVILEGED, /* calls refused */
    CYSP_COUNTER_POOL_FIELDS,
};

/* What `cycspan verify` sees in the second argument of cysp_counter_apply. */
enum cysp_counter_request {
    CYSP_COUNTER_DO_COUNT,
    CYSP_COUNTER_DO_COUNT_AT,
    CYSP_COUNTER_DO_SET_COUNT,
    CYSP_COUNTER_DO_BEGIN,
    CYSP_COUNTER_DO_END,
    CYSP_COUNTER_DO_CANCEL,
    CYSP_COUNTER_DO_SET_ELAPSED,
    CYSP_COUNTER_DO_RESET, /* this and the next two also work while stopped */
    CYSP_COUNTER_DO_WATCH,
    CYSP_COUNTER_DO_FREE,
};

enum cysp_sampler_field {
    CYSP_SAMPLER_TAKEN,
    CYSP_SAMPLER_MISPLACED, /* calls that were not in a handler itself */
    CYSP_SAMPLER_FIELDS,
};

/* A line has these for each of several pages of code. */
enum cysp_page_field {
    CYSP_PAGE_START,  /* if it is inside a block, the first sum begins there */
    CYSP_PAGE_SUMMED, /* a bit for each block, from the lowest */
    CYSP_PAGE_SUMS,   /* likewise, a byte */
    CYSP_PAGE_FIELDS,
};

enum {
    CYSP_BLOCK_SIZE = 64,
    CYSP_PAGE_SIZE = 8 * CYSP_BLOCK_SIZE,
};

/* A change to any one byte changes it. */
__attribute__((no_instrument_function)) static inline uint8_t cysp_block_sum(const uint8_t *block,
                                                                             uint32_t size)
{
    uint8_t sum = 0;
    for (uint32_t i = 0; i < size; i++) {
        sum = (uint8_t)((sum << 3 | sum >> 5) + block[i]);
    }
    return sum;
}

enum cysp_end_field {
    CYSP_END_ELAPSED,
    CYSP_END_CHANGES, /* resets, changes of rate and other dumps since the header */
    CYSP_END_FIELDS,
};

/* How a pair of hooks ran. Each has its own calibrated cost, which `cycspan verify` reads from
 * cysp_hook_costs[pair][channel]. */
enum cysp_pair {
    CYSP_PAIR_SLOW,
    CYSP_PAIR_FAST,
    CYSP_PAIR_SLOW_EXIT, /* after a fast entry */
    CYSP_PAIRS,
};

#endif
