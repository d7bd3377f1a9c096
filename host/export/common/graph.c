/* SPDX-License-Identifier: MIT */
/* Who calls whom: see tree.h. */
#include "export/common/ranking.h"
#include "export/common/tree.h"
#include "support/hash.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

/* One node of the tree, or one arc. */
struct call {
    uint32_t caller, callee, index;
};

struct calls {
    ARRAY(struct call) all;
};

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left;
    const struct call *b = right;
    if (a->caller != b->caller) {
        return COMPARE(a->caller, b->caller);
    }
    return a->callee != b->callee ? COMPARE(a->callee, b->callee) : COMPARE(a->index, b->index);
}

static bool begins_edge(struct graph *graph, const struct call *call)
{
    bool is_new = graph->edges.count == 0 || ARRAY_LAST(graph->edges).caller != call->caller ||
                  ARRAY_LAST(graph->edges).callee != call->callee;
    if (is_new) {
        *ARRAY_PUSH(graph->edges) =
            (struct graph_edge){.caller = call->caller, .callee = call->callee};
    }
    return is_new;
}

/* In depth-first order, a node lies inside an earlier one exactly if it comes before its end. */
static void add_tree_edges(struct graph *graph, const struct profile *profile)
{
    struct tree tree = tree_make(profile, TREE_MERGED);
    struct calls calls = {0};
    uint32_t *outer_ends = xcalloc(profile->functions.count, sizeof *outer_ends);
    bool *is_outer = xcalloc(tree.nodes.count, sizeof *is_outer);
    for (uint32_t i = 0; i < tree.nodes.count; i++) {
        const struct tree_node *node = &tree.nodes.items[i];
        is_outer[i] = i >= outer_ends[node->function];
        outer_ends[node->function] = MAX(outer_ends[node->function], node->end);
        if (node->parent != PROFILE_NONE) {
            *ARRAY_PUSH(calls.all) =
                (struct call){tree.nodes.items[node->parent].function, node->function, i};
        }
    }
    ARRAY_SORT(calls.all, compare_calls);
    uint32_t end = 0;
    for (size_t i = 0; i < calls.all.count; i++) {
        const struct call *call = &calls.all.items[i];
        const struct tree_node *node = &tree.nodes.items[call->index];
        if (begins_edge(graph, call) || call->index >= end) {
            ARRAY_LAST(graph->edges).cycles += node->total_cycles;
            end = node->end;
        }
        ARRAY_LAST(graph->edges).calls += node->calls;
        ARRAY_LAST(graph->edges).outer_cycles += is_outer[call->index] ? node->total_cycles : 0;
    }
    free(is_outer);
    free(outer_ends);
    free(calls.all.items);
    tree_free(&tree);
}

struct known {
    uint32_t index;
    UT_hash_handle hh;
    char key[];
};

/* A function goes by its address, and a bracketed name by itself. If it is new, it gets `index`. */
static uint32_t index_of(struct known **table, const char *name, uint64_t address, size_t index)
{
    char *key = address ? text_format("@%" PRIx64, address) : concat("=", name, NULL);
    struct known *known;
    HASH_FIND_STR(*table, key, known);
    if (!known) {
        known = xmalloc(sizeof *known + strlen(key) + 1);
        known->index = (uint32_t)index;
        stpcpy(known->key, key);
        HASH_ADD_STR(*table, key, known);
    }
    free(key);
    return known->index;
}

static uint32_t add_end(struct graph *graph, struct known **table, const char *name,
                        uint64_t address)
{
    uint32_t index = index_of(table, name, address, graph->functions.count);
    if (index == graph->functions.count) {
        *ARRAY_PUSH(graph->functions) = (struct graph_function){xstrdup(name), address, NULL};
    }
    return index;
}

static void add_arc_edges(struct graph *graph, const struct profile *profile)
{
    struct known *table = NULL;
    struct calls calls = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        index_of(&table, profile->functions.items[i].name, profile->functions.items[i].address, i);
    }
    for (uint32_t i = 0; i < profile->arcs.count; i++) {
        const struct profile_arc *arc = &profile->arcs.items[i];
        uint32_t caller = add_end(graph, &table, arc->caller, arc->caller_address);
        uint32_t callee = add_end(graph, &table, arc->callee, arc->callee_address);
        *ARRAY_PUSH(calls.all) = (struct call){caller, callee, i};
    }
    ARRAY_SORT(calls.all, compare_calls);
    for (size_t i = 0; i < calls.all.count; i++) {
        const struct profile_arc *arc = &profile->arcs.items[calls.all.items[i].index];
        begins_edge(graph, &calls.all.items[i]);
        ARRAY_LAST(graph->edges).calls += arc->calls;
        ARRAY_LAST(graph->edges).flags |= arc->flags;
    }
    free(calls.all.items);
    HASH_FREE_ALL(table);
}

static void label_functions(struct graph *graph)
{
    size_t count = graph->functions.count;
    struct ranking_name *names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        struct graph_function *function = &graph->functions.items[i];
        names[i] = (struct ranking_name){&function->label, function->address};
    }
    ranking_tell_apart(names, count);
    free(names);
}

static struct graph graph_of_rows(const struct profile *profile)
{
    struct graph graph = {.has_cycles = profile->nodes.count > 0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        *ARRAY_PUSH(graph.functions) =
            (struct graph_function){xstrdup(row->name), row->address, row};
    }
    return graph;
}

struct graph graph_make_functions(const struct profile *profile)
{
    struct graph graph = graph_of_rows(profile);
    label_functions(&graph);
    return graph;
}

struct graph graph_make(const struct profile *profile)
{
    struct graph graph = graph_of_rows(profile);
    if (graph.has_cycles) {
        add_tree_edges(&graph, profile);
    } else if (profile->arcs.count > 0) {
        add_arc_edges(&graph, profile);
    }
    label_functions(&graph);
    return graph;
}

void graph_free(struct graph *graph)
{
    for (size_t i = 0; i < graph->functions.count; i++) {
        free(graph->functions.items[i].label);
    }
    free(graph->functions.items);
    free(graph->edges.items);
}
