/* SPDX-License-Identifier: MIT */
/* What the ways of finding folds share. Private to folds.c and folds_dwarf.c. */
#ifndef CYCSPAN_DIFF_SEARCH_H
#define CYCSPAN_DIFF_SEARCH_H

#include "diff/folds.h"
#include "diff/steps.h"

#include <math.h>

struct search {
    const struct diff *diff;
    enum diff_age apart, joined; /* the profile that makes the calls, and the other */
    struct folds folds;
};

/* Gives the folds that the trees showed their evidence. With no trees, finds them as well. */
void folds_consult_dwarf(struct search searches[DIFF_AGES], bool has_trees);

static inline double scale_of(const struct search *search, enum diff_age age, uint32_t row)
{
    return age == DIFF_OLD ? search->diff->rows.items[row].pace : 1;
}

static inline const struct diff_side *side_of(const struct search *search, enum diff_age age,
                                              uint32_t row)
{
    return &search->diff->rows.items[row].sides[age];
}

static inline double calls_of(const struct search *search, enum diff_age age, uint32_t row)
{
    return (double)side_of(search, age, row)->calls * scale_of(search, age, row);
}

static inline double lost_calls(const struct search *search, uint32_t row)
{
    return calls_of(search, search->apart, row) - calls_of(search, search->joined, row);
}

/* What the row costs less where the calls are not made. */
static inline double lost_cycles(const struct search *search, uint32_t row)
{
    double extra = diff_extra_cycles(&search->diff->rows.items[row]);
    return search->apart == DIFF_NEW ? extra : -extra;
}

/* The most that so many of its calls can have cost: the rest of a change is in the other calls. */
static inline double dearest_calls(const struct search *search, uint32_t row, double calls)
{
    bool has_others = side_of(search, search->joined, row)->function;
    return has_others ? calls * side_of(search, search->apart, row)->longest_call : INFINITY;
}

static inline bool is_function(const struct search *search, enum diff_age age, uint32_t row)
{
    const struct profile_function *function = side_of(search, age, row)->function;
    return function && profile_is_function(function);
}

static inline bool may_fold(const struct search *search, uint32_t row)
{
    /* A scaled count is off by the call that the end cut short. */
    double least = search->diff->rows.items[row].pace == 1 ? 0 : 2;
    return (lost_calls(search, row) > least || !side_of(search, search->joined, row)->function) &&
           is_function(search, search->apart, row);
}

#endif
