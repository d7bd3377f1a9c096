/* SPDX-License-Identifier: MIT */
/* A run that never sleeps and is stopped by the clock has the same total whatever its code costs:
 * slower code gets less done. So the old cycles are scaled to the work that the new run did. */
#include "diff/steps.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

#define SAME_LENGTH 0.001 /* two totals this close were set by a clock */
#define SAME_WINDOW 0.01
#define LEAST_SLEEP 0.001 /* of a run that has time to spare */

enum {
    LEAST_TURNS = 10,   /* a function called less often is start-up, not a loop's body */
    ENOUGH_TURNS = 100, /* to count the work to within 1% */
};

static bool sleeps(const struct profile *profile)
{
    double asleep = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        asleep += strcmp(row->name, PROFILE_ROW_SLEEP) == 0 ? (double)row->self_cycles : 0;
    }
    return asleep >= LEAST_SLEEP * (double)profile->cycles;
}

static bool was_stopped_at_work(const struct profile *profile)
{
    if (profile->source == PROFILE_MODELLED) {
        return profile->end_reason && strstr(profile->end_reason, " limit of ");
    }
    bool is_under_way = profile->source == PROFILE_SAMPLED;
    for (size_t i = 0; i < profile->functions.count; i++) {
        is_under_way = is_under_way || profile->functions.items[i].flags & PROFILE_OPEN;
    }
    return is_under_way;
}

static bool have_one_length(const struct profile *older, const struct profile *newer)
{
    return fabs((double)newer->cycles - (double)older->cycles) <=
           SAME_LENGTH * (double)older->cycles;
}

/* A timer sets its pace: only a call that the end cut off can differ. */
static bool keeps_time(const struct diff_row *row)
{
    double older = (double)row->sides[DIFF_OLD].calls;
    double newer = (double)row->sides[DIFF_NEW].calls;
    return older >= LEAST_TURNS && fabs(newer - older) <= 1;
}

/* Called once, and over before the end. */
static bool is_start_up(const struct diff_row *row)
{
    const struct diff_side *older = &row->sides[DIFF_OLD];
    return older->calls < LEAST_TURNS && older->calls == row->sides[DIFF_NEW].calls &&
           !(older->flags & PROFILE_OPEN);
}

/* For each row: whether it is a handler or a loop calls it, or there is no tree to say. */
static bool *find_loop_bodies(const struct diff *diff)
{
    const struct profile *profile = diff->profiles[DIFF_NEW];
    bool *bodies = xcalloc(diff->rows.count + 1, sizeof *bodies);
    memset(bodies, profile->nodes.count == 0, diff->rows.count);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        if (node->calls >= LEAST_TURNS &&
            (node->parent == PROFILE_NONE ||
             profile->nodes.items[node->parent].calls < LEAST_TURNS)) {
            bodies[diff->row_of[DIFF_NEW][node->function]] = true;
        }
    }
    return bodies;
}

static double calls_ratio(const struct diff_row *row)
{
    return (double)row->sides[DIFF_NEW].calls / (double)row->sides[DIFF_OLD].calls;
}

/* Work that no timer paces, and that fell furthest behind; or else what is counted least well. */
static bool paces_better(const struct diff_row *row, const struct diff_row *pacer)
{
    if (keeps_time(row) != keeps_time(pacer)) {
        return keeps_time(pacer);
    }
    return keeps_time(row) ? row->sides[DIFF_OLD].calls < pacer->sides[DIFF_OLD].calls
                           : calls_ratio(row) < calls_ratio(pacer);
}

static uint64_t turns_of(const struct diff_row *row)
{
    return MIN(row->sides[DIFF_OLD].calls, row->sides[DIFF_NEW].calls);
}

static bool is_large(const struct diff *diff, uint64_t cycles)
{
    return (double)cycles >= DIFF_LEAST_SHARE * (double)diff->profiles[DIFF_NEW]->cycles;
}

/* NULL if no loop's body of any weight was called in both. */
static const struct diff_row *find_pacer(const struct diff *diff)
{
    const struct diff_row *pacer = NULL;
    bool *bodies = find_loop_bodies(diff);
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (bodies[i] && turns_of(row) >= LEAST_TURNS &&
            is_large(diff, row->sides[DIFF_NEW].total_cycles) &&
            (!pacer || paces_better(row, pacer))) {
            pacer = row;
        }
    }
    free(bodies);
    return pacer;
}

/* Where a timer paces the calls, an endless function takes up whatever time is left. It may be a
 * wait, or work that was all inlined, and nothing here can tell which. */
static void set_waiting_aside(struct diff *diff)
{
    struct diff_row *waiter = NULL;
    for (size_t i = 0; i < diff->rows.count; i++) {
        struct diff_row *row = &diff->rows.items[i];
        const struct diff_side *side = &row->sides[DIFF_NEW];
        if (side->calls < LEAST_TURNS && side->flags & PROFILE_OPEN &&
            is_large(diff, side->self_cycles) &&
            (!waiter || side->self_cycles > waiter->sides[DIFF_NEW].self_cycles)) {
            waiter = row;
        }
    }
    if (waiter) {
        waiter->is_spare = true;
        diff_doubt_work(diff,
                        text_format("they have one length and never sleep, and %s fills the time "
                                    "that is left, so it is taken for a wait and left out",
                                    waiter->name));
    }
}

/* Whether it shows in the rows that both runs did the same, though a clock may have ended them:
 * they ran the same instructions, or all their cycles of any weight are in as many whole calls. */
static bool did_equal_work(const struct diff *diff)
{
    bool ran_alike = diff->profiles[DIFF_OLD]->has_instructions;
    bool has_whole_calls = true;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_side *older = &diff->rows.items[i].sides[DIFF_OLD];
        const struct diff_side *newer = &diff->rows.items[i].sides[DIFF_NEW];
        bool has_same_calls = older->calls == newer->calls;
        ran_alike = ran_alike && has_same_calls && older->self_cycles == newer->self_cycles &&
                    older->self_instructions == newer->self_instructions;
        if (!diff->rows.items[i].is_spare &&
            is_large(diff, MAX(older->self_cycles, newer->self_cycles))) {
            has_whole_calls = has_whole_calls && has_same_calls && older->calls &&
                              !((older->flags | newer->flags) & PROFILE_OPEN);
        }
    }
    return ran_alike || has_whole_calls;
}

/* A board is read at any moment. A shorter window would hide slower code. */
static void compare_windows(struct diff *diff)
{
    const struct profile *older = diff->profiles[DIFF_OLD];
    const struct profile *newer = diff->profiles[DIFF_NEW];
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (turns_of(row) >= LEAST_TURNS && is_large(diff, row->sides[DIFF_NEW].total_cycles)) {
            least = fmin(least, calls_ratio(row));
            most = fmax(most, calls_ratio(row));
        }
    }
    if (older->source == PROFILE_SAMPLED && sleeps(older) && sleeps(newer) && older->cycles) {
        least = most = (double)newer->cycles / (double)older->cycles;
    }
    if (older->source != PROFILE_MODELLED && most > 0 &&
        (most < 1 - SAME_WINDOW || least > 1 + SAME_WINDOW)) {
        diff_doubt_work(diff, text_format("the new one seems to be %.3g times as long",
                                          most < 1 ? most : least));
    }
}

double diff_find_pace(struct diff *diff)
{
    const struct profile *older = diff->profiles[DIFF_OLD];
    const struct profile *newer = diff->profiles[DIFF_NEW];
    if (!have_one_length(older, newer) || sleeps(older) || sleeps(newer) ||
        !was_stopped_at_work(older) || !was_stopped_at_work(newer) || did_equal_work(diff)) {
        compare_windows(diff);
        return 0;
    }
    const struct diff_row *pacer = find_pacer(diff);
    if (!pacer || turns_of(pacer) < ENOUGH_TURNS) {
        diff_doubt_work(
            diff, xstrdup("they have one length and never sleep, and too few calls count it"));
    }
    if (!pacer) {
        return 0;
    }
    if (keeps_time(pacer)) {
        set_waiting_aside(diff);
        return 0;
    }
    for (size_t i = 0; i < diff->rows.count; i++) {
        struct diff_row *row = &diff->rows.items[i];
        bool is_paced = row->sides[DIFF_OLD].calls && !keeps_time(row) && !is_start_up(row);
        row->pace = is_paced ? calls_ratio(pacer) : 1;
    }
    *ARRAY_PUSH(diff->notes) = text_format(
        "Both runs have one length and never sleep, so growth is for equal work: %s was called "
        "%.4g times as often. --until ends a run after a set amount of work.",
        pacer->name, calls_ratio(pacer));
    return 1 / (double)turns_of(pacer);
}
