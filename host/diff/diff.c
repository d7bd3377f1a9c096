/* SPDX-License-Identifier: MIT */
/* Explains each matched row's change, and judges it. */
#include "diff/diff.h"

#include "diff/steps.h"

#include <math.h>
#include <stdlib.h>

#include <libiberty/libiberty.h>

#define ROUNDING 1e-13 /* of a row's cycles, in doubles: growth of exactly the limit passes */

const char *const diff_verdict_names[] = {"pass", "noise", "unproven", "fail", NULL};
const char *const diff_kind_names[] = {"same",  "more calls", "fewer calls", "dearer", "cheaper",
                                       "moved", "new",        "gone",        NULL};

static void split_change(struct diff_row *row)
{
    const struct diff_side *older = &row->sides[DIFF_OLD];
    const struct diff_side *newer = &row->sides[DIFF_NEW];
    row->moved = round(row->moved);
    row->change = (double)newer->self_cycles - (double)older->self_cycles;
    double own = row->change - row->moved;
    double calls = (double)newer->calls - (double)older->calls;
    if (older->calls && newer->calls) {
        /* Calls that were inlined or outlined are counted in `moved` already. */
        double cost = (double)older->self_cycles / (double)older->calls;
        double by_calls = round(calls * cost);
        bool took_calls_along = by_calls * row->moved > 0;
        row->by_calls = took_calls_along
                            ? fmin(fmax(by_calls - row->moved, fmin(own, 0)), fmax(own, 0))
                            : by_calls;
    } else if (row->moved == 0 && calls != 0) {
        row->by_calls = own;
    }
    row->by_cost = own - row->by_calls;
}

static enum diff_kind kind_of(const struct diff_row *row)
{
    bool is_by_calls = fabs(row->by_calls) > fabs(row->by_cost);
    double own = row->change - row->moved;
    if (row->moved != 0 && !diff_fails(row->verdict) && fabs(row->moved) >= own) {
        return DIFF_MOVED;
    }
    if (row->moved == 0 && (!row->sides[DIFF_OLD].function != !row->sides[DIFF_NEW].function)) {
        return row->sides[DIFF_NEW].function ? DIFF_ADDED : DIFF_GONE;
    }
    if (is_by_calls && row->pace == 1) {
        return row->by_calls > 0 ? DIFF_MORE_CALLS : DIFF_FEWER_CALLS;
    }
    if (row->by_cost == 0) {
        return row->by_calls == 0  ? DIFF_SAME
               : row->by_calls > 0 ? DIFF_MORE_CALLS
                                   : DIFF_FEWER_CALLS;
    }
    return row->by_cost > 0 ? DIFF_DEARER : DIFF_CHEAPER;
}

/* `least` is the size below which a row is not judged. */
static void judge(struct diff_row *row, const struct diff *diff, double pace_error, double least)
{
    const struct diff_options *options = &diff->options;
    unsigned unsure = diff_trusts_bounds(diff) ? 0 : PROFILE_LOWER_BOUND;
    const struct diff_side *older = &row->sides[DIFF_OLD];
    const struct diff_side *newer = &row->sides[DIFF_NEW];
    double base = (double)older->self_cycles * row->pace + row->received;
    double extra = diff_extra_cycles(row) - row->moved;
    double no_base = extra > 0 ? INFINITY : 0;
    row->growth = base > 0 ? extra / base : no_base;
    if (!options->has_limit || row->is_spare) {
        return;
    }
    double excess = extra - (options->limit + ROUNDING) * base;
    double margin = (double)older->margin_cycles + (double)newer->margin_cycles + row->call_price +
                    (row->pace == 1 ? 0 : pace_error * base);
    if (excess > 0 && (double)newer->self_cycles - fmin(row->moved, 0) >= least) {
        enum diff_verdict sure = older->flags & unsure ? DIFF_UNPROVEN : DIFF_FAIL;
        row->verdict = excess > margin ? sure : DIFF_NOISE;
    }
    if (newer->flags & unsure) {
        row->verdict = MAX(row->verdict, DIFF_UNPROVEN);
    }
}

/* Returns the old total at the new pace. */
static double sum_sides(struct diff *diff)
{
    double expected = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        for (enum diff_age age = DIFF_OLD; age < DIFF_AGES; age++) {
            struct diff_side *sum = &diff->total.sides[age];
            if (!row->is_spare) {
                sum->self_cycles += row->sides[age].self_cycles;
                sum->calls += row->sides[age].calls;
                sum->flags |= row->sides[age].flags & ~(unsigned)PROFILE_OPEN;
            } else { /* samples that fell to these rows are what the total is unsure of */
                sum->margin_cycles += row->sides[age].margin_cycles;
            }
        }
        expected += !row->is_spare ? (double)row->sides[DIFF_OLD].self_cycles * row->pace : 0;
    }
    return expected;
}

static void judge_all(struct diff *diff, double pace_error)
{
    struct diff_row *total = &diff->total;
    double expected = sum_sides(diff);
    double old_cycles = (double)total->sides[DIFF_OLD].self_cycles;
    double new_cycles = (double)total->sides[DIFF_NEW].self_cycles;
    total->pace = old_cycles > 0 ? expected / old_cycles : 1;
    total->change = new_cycles - old_cycles;
    judge(total, diff, pace_error, 0);
    for (size_t i = 0; i < diff->rows.count; i++) {
        struct diff_row *row = &diff->rows.items[i];
        split_change(row);
        judge(row, diff, pace_error, DIFF_LEAST_SHARE * new_cycles);
        row->kind = kind_of(row);
        total->by_calls += !row->is_spare ? row->by_calls : 0;
    }
    total->by_cost = total->change - total->by_calls;
    total->kind = kind_of(total);
}

static int by_weight(const void *left, const void *right)
{
    const struct diff_row *a = *(const struct diff_row *const *)left;
    const struct diff_row *b = *(const struct diff_row *const *)right;
    int order = COMPARE(b->verdict, a->verdict);
    order = order ? order : COMPARE(fabs(b->change), fabs(a->change));
    order = order ? order : COMPARE(b->sides[DIFF_NEW].self_cycles, a->sides[DIFF_NEW].self_cycles);
    return order ? order : COMPARE(a, b);
}

static void sort_rows(struct diff *diff)
{
    size_t count = diff->rows.count;
    const struct diff_row **order = xcalloc(count + 1, sizeof(struct diff_row *));
    uint32_t *places = xcalloc(count + 1, sizeof *places);
    struct diff_row *sorted = xcalloc(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        order[i] = &diff->rows.items[i];
    }
    array_sort(order, count, sizeof(struct diff_row *), by_weight);
    for (size_t i = 0; i < count; i++) {
        places[order[i] - diff->rows.items] = (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++) {
        sorted[i] = *order[i];
        sorted[i].partner =
            order[i]->partner == PROFILE_NONE ? PROFILE_NONE : places[order[i]->partner];
    }
    for (enum diff_age age = DIFF_OLD; age < DIFF_AGES; age++) {
        for (size_t i = 0; i < diff->profiles[age]->functions.count; i++) {
            diff->row_of[age][i] = places[diff->row_of[age][i]];
        }
    }
    free(diff->rows.items);
    diff->rows.items = sorted;
    diff->rows.capacity = count;
    free(places);
    free(order);
}

/* A run always has a caller, so a modelled profile that shows none has had its totals left out. */
static bool has_totals(const struct profile *profile)
{
    bool has_caller = false;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        has_caller = has_caller || row->total_cycles > row->self_cycles;
    }
    return has_caller || profile->source == PROFILE_MEASURED;
}

struct diff diff_make(const struct profile *older, const struct profile *newer,
                      const struct diff_options *options)
{
    struct diff diff = {.profiles = {older, newer},
                        .options = *options,
                        .total = {.name = xstrdup("[total]"), .partner = PROFILE_NONE}};
    diff_find_doubts(&diff);
    if (older) {
        diff.has_totals = older->source != PROFILE_SAMPLED && newer->source != PROFILE_SAMPLED &&
                          (has_totals(older) || has_totals(newer));
        diff_match(&diff);
        double pace_error = diff_find_pace(&diff);
        diff_find_moves(&diff);
        judge_all(&diff, pace_error);
        sort_rows(&diff);
    }
    return diff;
}

void diff_free(struct diff *diff)
{
    for (size_t i = 0; i < diff->rows.count; i++) {
        free(diff->rows.items[i].name);
        free(diff->rows.items[i].old_name);
    }
    for (size_t i = 0; i < diff->doubts.count; i++) {
        free(diff->doubts.items[i].text);
    }
    for (size_t i = 0; i < diff->checks.count; i++) {
        free(diff->checks.items[i].subject);
        free(diff->checks.items[i].remark);
    }
    for (size_t i = 0; i < diff->notes.count; i++) {
        free(diff->notes.items[i]);
    }
    free(diff->total.name);
    free(diff->rows.items);
    free(diff->row_of[DIFF_OLD]);
    free(diff->row_of[DIFF_NEW]);
    free(diff->doubts.items);
    free(diff->checks.items);
    free(diff->notes.items);
}

bool diff_is_gate(const struct diff *diff)
{
    return diff->options.has_limit || diff->checks.count > 0;
}

size_t diff_count_failures(const struct diff *diff)
{
    size_t count = diff_fails(diff->total.verdict);
    for (size_t i = 0; i < diff->rows.count; i++) {
        count += diff_fails(diff->rows.items[i].verdict);
    }
    for (size_t i = 0; i < diff->checks.count; i++) {
        count += diff_fails(diff->checks.items[i].verdict);
    }
    for (size_t i = 0; i < diff->doubts.count && diff_is_gate(diff); i++) {
        count += !diff->doubts.items[i].is_accepted;
    }
    return count;
}
