/* SPDX-License-Identifier: MIT */
/* The steps of diff_make, in order. Private to this folder. */
#ifndef CYCSPAN_DIFF_STEPS_H
#define CYCSPAN_DIFF_STEPS_H

#include "diff/diff.h"

/* Fills `doubts`. */
void diff_find_doubts(struct diff *diff);

/* Fills `row_of`, and the rows' names and sides. */
void diff_match(struct diff *diff);

/* Sets each row's `pace`. Returns the part by which a pace may be off. */
double diff_find_pace(struct diff *diff);

/* Sets each row's `moved` and `partner`. */
void diff_find_moves(struct diff *diff);

/* Whether the user has accepted lower bounds as exact. */
bool diff_trusts_bounds(const struct diff *diff);

/* Takes the reason. */
void diff_doubt_work(struct diff *diff, char *reason);

static inline bool diff_has_trees(const struct diff *diff)
{
    return diff->profiles[DIFF_OLD]->nodes.count && diff->profiles[DIFF_NEW]->nodes.count;
}

/* The new self cycles, less the old ones at the new pace. */
static inline double diff_extra_cycles(const struct diff_row *row)
{
    return (double)row->sides[DIFF_NEW].self_cycles -
           (double)row->sides[DIFF_OLD].self_cycles * row->pace;
}

/* The same for the cycles of its callees. */
static inline double diff_extra_callee_cycles(const struct diff_row *row)
{
    return (double)row->sides[DIFF_NEW].total_cycles -
           (double)row->sides[DIFF_OLD].total_cycles * row->pace - diff_extra_cycles(row);
}

#endif
