/* SPDX-License-Identifier: MIT */
/* Takes the best that both profiles have: call trees; or DWARF; or each function's total; or, in
 * samples alone, a function that has gone beside one that grew by as much. */
#include "diff/folds.h"

#include "diff/pairs.h"
#include "diff/search.h"
#include "support/hash.h"

#include <math.h>
#include <stdlib.h>

#include <libiberty/libiberty.h>

#define SAME_RATE 0.999 /* of calls for each call of the host */

/* Sums a tree by caller and callee. Given the other tree's edges, a call that it lacks is taken to
 * be folded, so that the calls made from there count as its caller's. */
static struct pair *sum_edges(const struct search *search, enum diff_age age, struct pair *others)
{
    const struct profile *profile = search->diff->profiles[age];
    uint32_t *hosts = xcalloc(profile->nodes.count, sizeof *hosts);
    struct pair *edges = NULL;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        uint32_t row = search->diff->row_of[age][node->function];
        uint32_t host = node->parent == PROFILE_NONE ? row : hosts[node->parent];
        double scale = scale_of(search, age, row);
        hosts[i] = row;
        if (host == row || !may_fold(search, row)) {
            continue;
        }
        /* A piece runs for the call of its function, so it is booked with that. */
        bool is_piece =
            search->diff->row_of[age][profile->nodes.items[node->parent].function] == row;
        pairs_add(&edges, (struct pair_key){host, row}, is_piece ? 0 : (double)node->calls * scale,
                  (double)node->self_cycles * scale);
        if (age == search->apart && !pairs_find(others, host, row)) {
            hosts[i] = host;
        }
    }
    free(hosts);
    return edges;
}

/* What the edge has beyond the other tree's, for as many calls of the host. */
static struct fold fold_of_edge(const struct search *search, const struct pair *edge,
                                const struct pair *other)
{
    struct fold fold = {
        edge->key.host, edge->key.callee, edge->calls, edge->cycles, FOLD_POSSIBLE, 0, false};
    if (other) {
        double apart = calls_of(search, search->apart, fold.host);
        double joined = calls_of(search, search->joined, fold.host);
        double scale = apart > joined && joined > 0 ? apart / joined : 1;
        bool has_fewer = other->calls * scale < edge->calls * SAME_RATE;
        fold.calls -= other->calls * scale;
        fold.cycles = has_fewer ? fmin(edge->cycles - other->cycles * scale,
                                       dearest_calls(search, fold.callee, fold.calls))
                                : 0;
    }
    return fold;
}

static void find_in_trees(struct search *search)
{
    struct pair *others = sum_edges(search, search->joined, NULL);
    struct pair *edges = sum_edges(search, search->apart, others);
    double *missing = xcalloc(search->diff->rows.count, sizeof *missing);
    for (const struct pair *edge = edges; edge; edge = edge->hh.next) {
        struct fold fold =
            fold_of_edge(search, edge, pairs_find(others, edge->key.host, edge->key.callee));
        if (fold.cycles > 0 && is_function(search, search->joined, fold.host)) {
            missing[fold.callee] += fold.calls;
            *ARRAY_PUSH(search->folds.list) = fold;
        }
    }
    /* Calls that now come from another caller have not been folded. */
    for (size_t i = 0; i < search->folds.list.count; i++) {
        struct fold *fold = &search->folds.list.items[i];
        double lost = lost_calls(search, fold->callee);
        if (side_of(search, search->joined, fold->callee)->function &&
            lost < missing[fold->callee]) {
            fold->cycles *= lost / missing[fold->callee];
            fold->calls *= lost / missing[fold->callee];
        }
    }
    free(missing);
    HASH_FREE_ALL(edges);
    HASH_FREE_ALL(others);
}

static int by_cycles(const void *left, const void *right)
{
    const struct amount *a = left;
    const struct amount *b = right;
    return a->cycles == b->cycles ? COMPARE(a->row, b->row) : COMPARE(b->cycles, a->cycles);
}

static double lost_callee_cycles(const struct search *search, uint32_t row)
{
    double extra = diff_extra_callee_cycles(&search->diff->rows.items[row]);
    return search->apart == DIFF_NEW ? extra : -extra;
}

static double foldable_cycles(const struct search *search, uint32_t row)
{
    return fmin(lost_cycles(search, row), dearest_calls(search, row, lost_calls(search, row)));
}

/* A host spends more in itself, and less in callees. The largest takes the largest callees. */
static void find_in_totals(struct search *search)
{
    bool has_totals = search->diff->has_totals;
    ARRAY(struct amount) hosts = {0}, callees = {0};
    for (uint32_t row = 0; row < search->diff->rows.count; row++) {
        double lost = lost_cycles(search, row);
        double room = has_totals ? lost_callee_cycles(search, row) : -lost;
        if (lost > 0 && may_fold(search, row)) {
            *ARRAY_PUSH(callees) = (struct amount){row, foldable_cycles(search, row)};
        } else if (lost < 0 && room > 0 && is_function(search, search->joined, row)) {
            *ARRAY_PUSH(hosts) = (struct amount){row, room};
        }
    }
    ARRAY_SORT(hosts, by_cycles);
    ARRAY_SORT(callees, by_cycles);
    for (size_t h = 0, c = 0; h < hosts.count && c < callees.count;) {
        struct amount *host = &hosts.items[h];
        struct amount *callee = &callees.items[c];
        double cycles = has_totals ? fmin(host->cycles, callee->cycles) : callee->cycles;
        double calls =
            lost_calls(search, callee->row) * cycles / foldable_cycles(search, callee->row);
        *ARRAY_PUSH(search->folds.list) = (struct fold){
            host->row, callee->row, calls, cycles, has_totals ? FOLD_POSSIBLE : FOLD_UNLIKELY,
            0,         false};
        host->cycles -= cycles;
        callee->cycles -= cycles;
        h += host->cycles <= 0;
        c += callee->cycles <= 0;
    }
    free(hosts.items);
    free(callees.items);
}

static int by_host(const void *left, const void *right)
{
    const struct fold *a = left;
    const struct fold *b = right;
    int order = COMPARE(a->host, b->host);
    order = order ? order : COMPARE(b->evidence, a->evidence);
    order = order ? order : COMPARE(b->cycles, a->cycles);
    return order ? order : COMPARE(a->callee, b->callee);
}

void folds_find(const struct diff *diff, struct folds folds[DIFF_AGES])
{
    const struct profile *older = diff->profiles[DIFF_OLD];
    const struct profile *newer = diff->profiles[DIFF_NEW];
    struct search searches[] = {{.diff = diff, .apart = DIFF_OLD, .joined = DIFF_NEW},
                                {.diff = diff, .apart = DIFF_NEW, .joined = DIFF_OLD}};
    bool has_trees = diff_has_trees(diff);
    bool has_dwarf = older->code.locations.count && newer->code.locations.count;
    for (enum diff_age age = DIFF_OLD; age < DIFF_AGES; age++) {
        if (has_trees) {
            find_in_trees(&searches[age]);
        } else if (!has_dwarf) {
            find_in_totals(&searches[age]);
        }
    }
    if (has_dwarf) {
        folds_consult_dwarf(searches, has_trees);
    }
    for (enum diff_age age = DIFF_OLD; age < DIFF_AGES; age++) {
        folds[age] = searches[age].folds;
        ARRAY_SORT(folds[age].list, by_host);
    }
}
