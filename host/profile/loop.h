/* SPDX-License-Identifier: MIT */
/* A loop's worst and typical iterations, as part of a profile. */
#ifndef CYCSPAN_PROFILE_LOOP_H
#define CYCSPAN_PROFILE_LOOP_H

#include "support/array.h"

#include <stdbool.h>
#include <stdint.h>

/* A call, a labelled span or a mark. Those of a context nest, and come in order of entry. */
struct profile_slice {
    uint32_t context;
    uint32_t function; /* PROFILE_NONE if it has a label instead */
    uint32_t caller;   /* PROFILE_NONE if unknown */
    uint32_t depth;
    char *label;
    uint64_t start, end; /* in cycles from the moment at which the iteration was due */
    uint64_t self_cycles;
    uint64_t late_cycles;    /* the part of self_cycles before the iteration could start */
    bool is_call;            /* false if it was already under way, or is a bracketed row */
    bool is_cut, is_resumed; /* parts of one call, on either side of a span's end; not saved */
    bool is_mark;
};

struct profile_iteration {
    uint64_t number; /* from 1 */
    uint64_t cycles; /* interrupts, other tasks and lateness included */
    uint64_t late_cycles;
    uint64_t unrecorded_cycles; /* given to [untracked], since its events were lost */
    uint32_t context;
    ARRAY(struct profile_slice) slices;
    /* A call's slice goes on while it is interrupted. These say which context had the core. */
    ARRAY(struct profile_slice) turns;
};

/* One function, or label, of one context, in the worst iteration and in the typical one. */
struct profile_cause {
    uint32_t context, function, caller;
    char *label;
    bool before_start; /* it ran while the iteration was due */
    uint64_t cycles, calls, typical_cycles, typical_calls;
};

struct profile_loop {
    uint64_t count, budget_cycles, overruns, shortest_cycles, longest_cycles;
    ARRAY(struct profile_iteration) iterations; /* the worst, then the typical one; or none */
    ARRAY(struct profile_cause) causes;         /* by extra cycles, most first */
};

/* How much of a run a format can take. */
struct profile_timeline_limits {
    size_t kept;       /* the first so many slices, and at most as many of the longest later ones */
    uint64_t followed; /* after so many slices, the timeline ends; 0 for no limit */
};

/* A run, for a format that has timeline limits. It is not saved. */
struct profile_timeline {
    ARRAY(struct profile_slice) slices;
    ARRAY(struct profile_slice) turns; /* of each context on the core; they have no function */
    uint64_t cycles;                   /* where it ends */
    /* Of those that began at or after `whole_until`, the shortest are left out. */
    uint64_t whole_until, left_out, longest_left_out;
};

static inline int64_t profile_cause_extra(const struct profile_cause *cause)
{
    return (int64_t)(cause->cycles - cause->typical_cycles);
}

void profile_loop_free(struct profile_loop *loop);

/* Whether every index is within these counts. */
bool profile_loop_is_sound(const struct profile_loop *loop, size_t functions, size_t contexts);

#endif
