/* SPDX-License-Identifier: MIT */
/* Two profiles, function against function, and whether the newer passes. See docs/gate.md. */
#ifndef CYCSPAN_DIFF_DIFF_H
#define CYCSPAN_DIFF_DIFF_H

#include "profile/profile.h"

#define DIFF_LEAST_SHARE 0.005 /* of the total: a smaller function never fails */

enum diff_age {
    DIFF_OLD,
    DIFF_NEW,
    DIFF_AGES
};

enum diff_verdict {
    DIFF_PASS,
    DIFF_NOISE,    /* over the limit by a margin of error, or the price of new calls: it passes */
    DIFF_UNPROVEN, /* the data cannot show that the limit holds: it fails */
    DIFF_FAIL,
};

/* What became of a function: the main reason for its change. */
enum diff_kind {
    DIFF_SAME,
    DIFF_MORE_CALLS,
    DIFF_FEWER_CALLS,
    DIFF_DEARER,
    DIFF_CHEAPER,
    DIFF_MOVED,
    DIFF_ADDED,
    DIFF_GONE,
};

/* A function in one profile, with the clones and pieces that the compiler made of it. */
struct diff_side {
    const struct profile_function *function; /* the dearest of them; NULL if it did not run */
    uint64_t calls, self_cycles, total_cycles, margin_cycles;
    uint64_t self_instructions;
    double longest_call; /* in cycles; infinite if unknown */
    unsigned flags;      /* enum profile_flag */
};

struct diff_row {
    char *name;     /* without the compiler's suffixes; with its file if another has the name */
    char *old_name; /* NULL unless it was renamed */
    struct diff_side sides[DIFF_AGES];
    /* Whole numbers of self cycles, of either sign: change = moved + by_calls + by_cost. */
    double change;
    double moved;      /* came from other functions, as by inlining, or went to them */
    double received;   /* all that came, whatever went: growth is measured against this too */
    double call_price; /* growth that outlining excuses */
    double by_calls;   /* more calls, at the old cost of one */
    double by_cost;    /* dearer calls */
    uint32_t partner;  /* the row with which most was moved, or PROFILE_NONE */
    bool has_more_partners;
    double pace;   /* 1, unless runs of one length did unequal work: then new work over old */
    double growth; /* what is judged, moved cost aside: 0.03 for 3%; infinite if it is new */
    bool is_spare; /* it is no work, and is not judged: sleep, the profiler or a wait */
    enum diff_kind kind;
    enum diff_verdict verdict;
};

/* A reason why the profiles cannot be trusted to decide. It fails a gate unless it is accepted. */
struct diff_doubt {
    const char *cause; /* one of diff_doubt_causes */
    char *text;
    bool is_accepted;
};

enum diff_unit {
    DIFF_CYCLES,
    DIFF_NS,
    DIFF_FRACTION,
    DIFF_BYTES,
};

/* One limit of a budget file, held against the new profile. */
struct diff_check {
    char *subject;   /* such as "function control_step" */
    const char *key; /* such as "worst_call" */
    enum diff_unit unit;
    double limit, found;
    bool has_found;
    unsigned flags; /* enum profile_flag */
    char *remark;   /* why the figure is missing or not to be trusted, or NULL */
    unsigned line;
    enum diff_verdict verdict;
};

struct diff_options {
    bool has_limit;
    double limit;      /* on growth: 0.03 for 3% */
    unsigned accepted; /* a bit for each of diff_doubt_causes */
};

struct diff {
    const struct profile *profiles[DIFF_AGES]; /* the old is NULL if only budgets are checked */
    struct diff_options options;
    bool has_totals;             /* both profiles tell what each function's callees cost */
    struct diff_row total;       /* of all rows that are not spare */
    ARRAY(struct diff_row) rows; /* those that fail first, then by the size of the change */
    uint32_t *row_of[DIFF_AGES]; /* for each of a profile's functions, its place in `rows` */
    ARRAY(struct diff_doubt) doubts;
    ARRAY(struct diff_check) checks; /* those that fail first */
    ARRAY(char *) notes;             /* a sentence each */
};

/* The words for each enum's values, and the causes of doubt. Each list ends with NULL. */
extern const char *const diff_verdict_names[];
extern const char *const diff_kind_names[];
extern const char *const diff_doubt_causes[];

/* The profiles must have names for their rows, and outlive the result. `older` may be NULL. */
struct diff diff_make(const struct profile *older, const struct profile *newer,
                      const struct diff_options *options);
void diff_free(struct diff *diff);

static inline bool diff_fails(enum diff_verdict verdict)
{
    return verdict >= DIFF_UNPROVEN;
}

/* Whether a limit or a budget was given. Otherwise nothing fails. */
bool diff_is_gate(const struct diff *diff);

/* Of the total, the rows, the checks and the doubts. */
size_t diff_count_failures(const struct diff *diff);

#endif
