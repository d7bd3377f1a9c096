/* SPDX-License-Identifier: MIT */
#include "export/tools/stacks.h"

#include "export/common/figures.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

/* The tree folds a path that repeats a call, which can move cycles out from under a function. */
static void remark_on_folding(const struct tree *tree, const struct profile *profile,
                              struct remarks *remarks)
{
    struct {
        uint64_t cycles;
        uint32_t end;
    } *sums = xcalloc(profile->functions.count, sizeof *sums);
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.items[i];
        if (i >= sums[node->function].end) {
            sums[node->function].cycles += node->total_cycles;
            sums[node->function].end = node->end;
        }
    }
    const char *example = NULL;
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        if (profile_is_function(row) && sums[i].cycles != row->total_cycles && count++ == 0) {
            example = row->name;
        }
    }
    if (count > 0) {
        remarks_add(remarks,
                    "The call tree folds recursion, so inclusive cycles here differ from the "
                    "table's totals for some functions (%s), such as %s. Self cycles are exact.",
                    figure_count(count).text, example);
    }
    free(sums);
}

void stacks_remark_on_tree(const struct tree *tree, const struct profile *profile,
                           struct remarks *remarks)
{
    if (profile_has_only_calls(profile)) {
        remarks_add(remarks, "The weights are calls, not cycles.");
    } else if (tree->is_flat) {
        remarks_add(remarks, "This profile has no call tree, so each function stands alone with "
                             "its self cycles. 'cycspan run' gives a tree.");
    } else {
        remark_on_folding(tree, profile, remarks);
    }
    remarks_add_untimed(remarks, profile);
}

static uint32_t add_frame(struct stacks *stacks, char *label)
{
    ARRAY_PUSH(stacks->graph.functions)->label = label;
    return (uint32_t)stacks->graph.functions.count - 1;
}

static void add_context_frames(struct stacks *stacks, enum stacks_roots roots)
{
    const struct profile *profile = stacks->profile;
    size_t awake = 0;
    for (size_t i = 0; i < profile->contexts.count; i++) {
        awake += profile->contexts.items[i].kind != PROFILE_ASLEEP;
    }
    stacks->context_frames = xcalloc(profile->contexts.count, sizeof *stacks->context_frames);
    for (size_t i = 0; i < profile->contexts.count; i++) {
        const struct profile_context *context = &profile->contexts.items[i];
        bool has_frame =
            roots == STACKS_UNDER_CONTEXTS && awake > 1 && context->kind != PROFILE_ASLEEP;
        stacks->context_frames[i] =
            has_frame ? add_frame(stacks, text_format("[context %s]", context->name))
                      : PROFILE_NONE;
    }
}

static void prepare_tree(struct stacks *stacks, enum stacks_roots roots, struct remarks *remarks)
{
    size_t too_deep = 0;
    for (size_t i = 0; i < stacks->tree.nodes.count; i++) {
        too_deep += stacks->tree.nodes.items[i].depth >= STACKS_MAX_DEPTH;
    }
    if (too_deep > 0) {
        stacks->gap_frame = add_frame(stacks, xstrdup("[more frames]"));
        remarks_add(remarks,
                    "Stacks of more than %d frames (%s) keep only %d at either end. Self cycles "
                    "are exact; --format callgrind has every call.",
                    STACKS_MAX_DEPTH, figure_count(too_deep).text, STACKS_KEPT_FRAMES);
    }
    stacks->path = xcalloc(stacks->tree.nodes.count, sizeof *stacks->path);
    if (!stacks->tree.is_flat) {
        add_context_frames(stacks, roots);
    }
}

struct stacks stacks_make(const struct profile *profile, enum stacks_roots roots,
                          struct remarks *remarks)
{
    struct stacks stacks = {.profile = profile, .weighs_calls = profile_has_only_calls(profile)};
    if (stacks.weighs_calls) {
        stacks.graph = graph_make(profile);
        stacks.calls_by_arc = xcalloc(stacks.graph.functions.count, sizeof *stacks.calls_by_arc);
    } else {
        stacks.graph = graph_make_functions(profile);
        stacks.tree = tree_make(profile, TREE_BY_CONTEXT);
        stacks.is_flat = stacks.tree.is_flat;
        prepare_tree(&stacks, roots, remarks);
    }
    stacks_remark_on_tree(&stacks.tree, profile, remarks);
    remarks_add_other_lists(remarks, profile);
    return stacks;
}

static void append(struct stack *stack, const uint32_t *frames, size_t count)
{
    memcpy(&stack->frames[stack->depth], frames, count * sizeof *frames);
    stack->depth += count;
}

static bool next_node(struct stacks *stacks, struct stack *stack)
{
    if (stacks->next == stacks->tree.nodes.count) {
        return false;
    }
    const struct tree_node *node = &stacks->tree.nodes.items[stacks->next++];
    stacks->path[node->depth] = node->function;
    stack->context = node->context;
    stack->calls = node->calls;
    stack->weight = node->self_cycles;
    if (node->context != PROFILE_NONE && stacks->context_frames[node->context] != PROFILE_NONE) {
        append(stack, &stacks->context_frames[node->context], 1);
    }
    if (node->depth < STACKS_MAX_DEPTH) {
        append(stack, stacks->path, node->depth + 1);
    } else {
        append(stack, stacks->path, STACKS_KEPT_FRAMES);
        append(stack, &stacks->gap_frame, 1);
        append(stack, &stacks->path[node->depth + 1 - STACKS_KEPT_FRAMES], STACKS_KEPT_FRAMES);
    }
    return true;
}

/* Each arc, and then each row with the calls that no arc accounts for. */
static bool next_count(struct stacks *stacks, struct stack *stack)
{
    const struct graph *graph = &stacks->graph;
    if (stacks->next == graph->edges.count + stacks->profile->functions.count) {
        return false;
    }
    size_t index = stacks->next++;
    if (index < graph->edges.count) {
        const struct graph_edge *edge = &graph->edges.items[index];
        append(stack, (uint32_t[]){edge->caller, edge->callee}, 2);
        stack->calls = edge->calls;
        stacks->calls_by_arc[edge->callee] += edge->calls;
    } else {
        uint32_t row = (uint32_t)(index - graph->edges.count);
        uint64_t calls = stacks->profile->functions.items[row].calls;
        append(stack, &row, 1);
        stack->calls = calls - MIN(calls, stacks->calls_by_arc[row]);
    }
    stack->context = PROFILE_NONE;
    stack->weight = stack->calls;
    return true;
}

bool stacks_next(struct stacks *stacks, struct stack *stack)
{
    stack->depth = 0;
    return stacks->weighs_calls ? next_count(stacks, stack) : next_node(stacks, stack);
}

void stacks_free(struct stacks *stacks)
{
    graph_free(&stacks->graph);
    tree_free(&stacks->tree);
    free(stacks->path);
    free(stacks->context_frames);
    free(stacks->calls_by_arc);
}
