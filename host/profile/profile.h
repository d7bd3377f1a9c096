/* SPDX-License-Identifier: MIT */
/* The profile: what every producer fills and every exporter reads. It owns all its strings. */
#ifndef CYCSPAN_PROFILE_PROFILE_H
#define CYCSPAN_PROFILE_PROFILE_H

#include "profile/code.h"
#include "profile/halt.h"
#include "profile/loop.h"
#include "profile/operators.h"
#include "support/array.h"

#include <stdbool.h>
#include <stdint.h>

#define PROFILE_NONE UINT32_MAX /* in place of an index */

/* Rows for cycles that belong to no function. */
#define PROFILE_ROW_PROFILER  "[profiler]"
#define PROFILE_ROW_SLEEP     "[sleep]"
#define PROFILE_ROW_EXCEPTION "[exception entry]"
#define PROFILE_ROW_UNTRACKED "[untracked]"

#define PROFILE_CALLER_UNKNOWN "[unknown]"

#define PROFILE_EVENT_WALL "wall_ns" /* time on a clock that runs in sleep */

enum {
    PROFILE_MAX_EVENTS = 9 /* eight hardware events and a wall clock */
};

enum profile_source {
    PROFILE_MEASURED,
    PROFILE_MODELLED,
    PROFILE_SAMPLED,
};

enum profile_flag {
    PROFILE_OPEN = 1 << 0,
    PROFILE_LOWER_BOUND = 1 << 1,
    PROFILE_ESTIMATE = 1 << 2,
};

/* How the run, or the capture, ended. */
enum profile_end {
    PROFILE_END_WHOLE,     /* a clean exit, a limit that the user asked for, or a whole dump */
    PROFILE_END_CUT_SHORT, /* the default limit, Ctrl-C, or a dump with lines missing */
    PROFILE_END_FAULT,
    PROFILE_END_HANG,
    PROFILE_END_FAILED, /* the firmware exited non-zero */
};

struct profile_event_count {
    uint64_t self, total;
    bool lower_bound; /* the row's lower_bound flag is shown with it */
};

/* One function, summed over contexts, or one of the bracketed rows. */
struct profile_function {
    char *name;
    char *file; /* NULL if unknown */
    uint32_t line;
    /* Inferred from its compilation unit's path, or without DWARF from its name; NULL if unknown.
     */
    char *library;
    uint64_t address;   /* without the Thumb bit; 0 in a bracketed row */
    uint64_t call_site; /* one address that it returned to; 0 if unknown */
    uint64_t calls, self_cycles, total_cycles;
    bool untimed;      /* only `calls` is known: never show its cycles as 0 */
    bool has_extremes; /* a call has completed */
    uint64_t min_cycles, max_cycles;
    uint64_t open_cycles; /* so far, of the longest call that is still running; 0 if unknown */
    uint64_t self_instructions;
    /* If it has samples, only self_cycles is known, and to within the margin 19 times in 20. */
    uint64_t samples, margin_cycles;
    uint64_t self_ns, total_ns;         /* only with PROFILE_TIME_PER_ROW */
    struct profile_event_count *events; /* one for each of profile.events, or NULL */
    unsigned flags;                     /* enum profile_flag */
};

/* Calls from one function to another, as -pg counts them. The caller may have no row. A tail call
 * is from the function that it returns to. */
struct profile_arc {
    char *caller, *callee;
    uint64_t caller_address, callee_address; /* 0 with a bracketed name */
    uint64_t calls;
    unsigned flags; /* enum profile_flag */
};

/* One call path. A parent comes before its children. */
struct profile_node {
    uint32_t parent; /* PROFILE_NONE in a root */
    uint32_t function, context;
    uint64_t calls, self_cycles;
};

enum profile_context_kind {
    PROFILE_MAIN,
    PROFILE_TASK,
    PROFILE_HANDLER,
    PROFILE_ASLEEP, /* holds the [sleep] row, so that the contexts' cycles sum to the run's */
};

struct profile_context {
    char *name;
    enum profile_context_kind kind;
    uint64_t cycles;
    bool has_peak_stack;
    uint64_t peak_stack_bytes;     /* below where its stack began */
    uint64_t worst_latency_cycles; /* from a request to the handler's start; 0 if unknown */
};

struct profile_event {
    char *name;
    bool available; /* false if the chip cannot count it: never show it as 0 */
};

struct profile_snapshot_event {
    char *name;
    bool available; /* false if nothing counted it in some span: never show it as 0 */
    uint64_t count;
    unsigned flags; /* enum profile_flag */
};

/* A stopwatch of the firmware's, summed over the spans that have ended. */
struct profile_snapshot {
    char *name;
    uint64_t address;
    uint64_t spans, cycles, min_cycles, max_cycles;
    unsigned flags;
    ARRAY(struct profile_snapshot_event) events;
};

/* A named figure: a loss by its cause, or a statistic such as the table's load. */
struct profile_tally {
    char *name; /* snake case, such as "table_full" */
    uint64_t count;
};

enum profile_counter_kind {
    PROFILE_COUNT,
    PROFILE_ELAPSED,
    PROFILE_INTERVAL,
};

/* Samples from `from` up to, and not including, `to`. */
struct profile_bin {
    uint64_t from, to, count;
};

/* A named counter. A sample is a span, or the gap between two events. */
struct profile_counter {
    char *name;
    enum profile_counter_kind kind;
    uint64_t handle, events, samples;
    uint64_t hz, total, min, max; /* exact, in units of 1 / hz seconds */
    uint64_t mean_ns, deviation_ns;
    uint64_t budget_us, overruns;
    bool has_percentiles;
    uint64_t p50_ns, p99_ns, p999_ns;
    uint64_t histogram_hz;               /* the bins' units in a second */
    ARRAY(struct profile_bin) histogram; /* those that have samples */
    unsigned flags;                      /* enum profile_flag */
};

/* How cycles become time. */
enum profile_time {
    PROFILE_TIME_UNKNOWN,
    PROFILE_TIME_ONE_RATE, /* cycles / clock_hz */
    PROFILE_TIME_PER_ROW,  /* the rate changed: use the _ns fields */
};

struct profile {
    enum profile_source source;
    char *firmware; /* the ELF's file name, or NULL */
    char *build;    /* its build ID in hex, or NULL */
    char *cpu;      /* "m4" and so on, "host", or NULL */
    char *chip;     /* the name given to --chip, or NULL */
    char *clock;    /* what counted, or the timing model, in words */
    uint64_t clock_hz;
    enum profile_time time;
    uint64_t cycles, ns; /* the rows' self_cycles sum to cycles */
    bool untimed;        /* the source has no clock, so every row is untimed */
    bool has_instructions;
    uint64_t instructions;
    enum profile_end end;
    char *end_reason; /* one line, or NULL */
    /* Not saved. They tell whether a later reading of the board continues this one. */
    uint64_t dump_number, core_changes;

    ARRAY(struct profile_function) functions;
    ARRAY(struct profile_node) nodes; /* empty if the source has no call tree */
    ARRAY(struct profile_arc) arcs;
    ARRAY(struct profile_operator) operators, operator_tags; /* each grouped by profiler */
    ARRAY(struct profile_context) contexts;
    ARRAY(struct profile_snapshot) snapshots;
    ARRAY(struct profile_event) events;
    bool events_lack_totals; /* only each function's own are known */
    struct profile_code code;
    struct profile_loop loop;
    struct profile_timeline timeline;
    struct profile_halt halt;
    ARRAY(struct profile_counter) counters;
    ARRAY(struct profile_tally) latency; /* events in each bucket, by its limit */
    ARRAY(struct profile_tally) losses, statistics;
    ARRAY(char *) notes;     /* assumptions and limits, a sentence each */
    ARRAY(char *) backtrace; /* of a fault or hang, innermost first: "name at file:line" */
};

/* The words for each enum's values, or bits, in order. Each list ends with NULL. */
extern const char *const profile_source_names[];
extern const char *const profile_flag_names[];
extern const char *const profile_counter_kind_names[];
extern const char *const profile_context_kind_names[];

/* A zeroed struct is an empty profile. */
void profile_free(struct profile *profile);

/* Appends a zeroed row with a copy of the name. The pointer holds until the next row is added. */
struct profile_function *profile_add_function(struct profile *profile, const char *name,
                                              uint64_t address);

/* Such as "SysTick" or "IRQ 3". The caller frees it. */
char *profile_exception_name(uint64_t exception);

/* False for a bracketed row. */
bool profile_is_function(const struct profile_function *row);

bool profile_knows_files(const struct profile *profile);

/* Whether calls were counted and no function was timed, even if the whole run was. */
bool profile_has_only_calls(const struct profile *profile);

/* Adds to the cause's count. A count of 0 leaves no entry. */
void profile_add_loss(struct profile *profile, const char *cause, uint64_t count);
bool profile_has_loss(const struct profile *profile, const char *cause);
void profile_add_statistic(struct profile *profile, const char *name, uint64_t count);
void profile_add_note(struct profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
