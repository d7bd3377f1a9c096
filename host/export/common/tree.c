/* SPDX-License-Identifier: MIT */
/* The tree is drafted breadth first, which puts siblings side by side to be merged and sorted. */
#include "export/common/tree.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct draft {
    struct tree_node node;
    uint32_t members;               /* the list of the profile's nodes that are its children */
    uint32_t children, child_count; /* among the drafts */
    uint32_t size, place;           /* of its subtree, and in the finished tree */
};

struct builder {
    const struct profile *profile;
    uint32_t *first_child, *next; /* lists of the profile's nodes */
    uint32_t *latest;             /* for each function, its latest draft */
    ARRAY(struct draft) drafts;
};

static uint32_t *empty_lists(size_t count)
{
    size_t size = (count + 1) * sizeof(uint32_t);
    return memset(xmalloc(size), 0xFF, size);
}

static void prepend(struct builder *builder, uint32_t *list, uint32_t node)
{
    builder->next[node] = *list;
    *list = node;
}

/* Adds one draft for each function in the list. */
static void draft_siblings(struct builder *builder, uint32_t list, uint32_t context)
{
    size_t first = builder->drafts.count;
    for (uint32_t i = list; i != PROFILE_NONE; i = builder->next[i]) {
        const struct profile_node *node = &builder->profile->nodes.items[i];
        uint32_t *latest = &builder->latest[node->function];
        if (*latest < first || *latest >= builder->drafts.count) {
            *latest = (uint32_t)builder->drafts.count;
            *ARRAY_PUSH(builder->drafts) = (struct draft){
                .node = {.function = node->function, .context = context}, .members = PROFILE_NONE};
        }
        struct draft *draft = &builder->drafts.items[*latest];
        draft->node.calls += node->calls;
        draft->node.self_cycles += node->self_cycles;
        for (uint32_t child = builder->first_child[i], next; child != PROFILE_NONE; child = next) {
            next = builder->next[child];
            prepend(builder, &draft->members, child);
        }
    }
}

static void draft_roots(struct builder *builder, enum tree_kind kind)
{
    const struct profile *profile = builder->profile;
    uint32_t *roots = empty_lists(profile->contexts.count);
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        prepend(builder,
                node->parent != PROFILE_NONE ? &builder->first_child[node->parent]
                                             : &roots[kind == TREE_MERGED ? 0 : node->context],
                i);
    }
    for (uint32_t context = 0; context < profile->contexts.count; context++) {
        draft_siblings(builder, roots[context], kind == TREE_MERGED ? PROFILE_NONE : context);
    }
    free(roots);
}

static void draft_rows(struct builder *builder)
{
    for (uint32_t i = 0; i < builder->profile->functions.count; i++) {
        const struct profile_function *row = &builder->profile->functions.items[i];
        if (!row->untimed) {
            *ARRAY_PUSH(builder->drafts) = (struct draft){.node = {.function = i,
                                                                   .context = PROFILE_NONE,
                                                                   .calls = row->calls,
                                                                   .self_cycles = row->self_cycles},
                                                          .members = PROFILE_NONE};
        }
    }
}

static void draft_descendants(struct builder *builder)
{
    for (size_t i = 0; i < builder->drafts.count; i++) {
        size_t first = builder->drafts.count;
        draft_siblings(builder, builder->drafts.items[i].members,
                       builder->drafts.items[i].node.context);
        builder->drafts.items[i].children = (uint32_t)first;
        builder->drafts.items[i].child_count = (uint32_t)(builder->drafts.count - first);
    }
    for (size_t i = builder->drafts.count; i-- > 0;) {
        struct draft *draft = &builder->drafts.items[i];
        const struct draft *children = &builder->drafts.items[draft->children];
        draft->size = 1;
        draft->node.total_cycles = draft->node.self_cycles;
        for (uint32_t child = 0; child < draft->child_count; child++) {
            draft->size += children[child].size;
            draft->node.total_cycles += children[child].node.total_cycles;
        }
    }
}

static int compare_siblings(const void *left, const void *right)
{
    const struct tree_node *a = &((const struct draft *)left)->node;
    const struct tree_node *b = &((const struct draft *)right)->node;
    if (a->context != b->context) {
        return COMPARE(a->context, b->context);
    }
    return a->total_cycles != b->total_cycles ? COMPARE(b->total_cycles, a->total_cycles)
                                              : COMPARE(a->function, b->function);
}

/* `parent` is NULL for the roots. */
static void place_siblings(struct draft *siblings, size_t count, const struct draft *parent)
{
    array_sort(siblings, count, sizeof *siblings, compare_siblings);
    uint32_t place = parent ? parent->place + 1 : 0;
    for (size_t i = 0; i < count; i++) {
        siblings[i].place = place;
        place += siblings[i].size;
        siblings[i].node.end = place;
        siblings[i].node.parent = parent ? parent->place : PROFILE_NONE;
        siblings[i].node.depth = parent ? parent->node.depth + 1 : 0;
    }
}

struct tree tree_make(const struct profile *profile, enum tree_kind kind)
{
    struct tree tree = {.is_flat = profile->nodes.count == 0};
    struct builder builder = {.profile = profile,
                              .first_child = empty_lists(profile->nodes.count),
                              .next = empty_lists(profile->nodes.count),
                              .latest = empty_lists(profile->functions.count)};
    if (tree.is_flat) {
        draft_rows(&builder);
    } else {
        draft_roots(&builder, kind);
    }
    size_t root_count = builder.drafts.count;
    draft_descendants(&builder);

    tree.nodes.count = tree.nodes.capacity = builder.drafts.count;
    tree.nodes.items = xcalloc(tree.nodes.count, sizeof *tree.nodes.items);
    place_siblings(builder.drafts.items, root_count, NULL);
    for (size_t i = 0; i < builder.drafts.count; i++) {
        const struct draft *draft = &builder.drafts.items[i];
        place_siblings(&builder.drafts.items[draft->children], draft->child_count, draft);
        tree.nodes.items[draft->place] = draft->node;
    }
    free(builder.drafts.items);
    free(builder.first_child);
    free(builder.next);
    free(builder.latest);
    return tree;
}

void tree_free(struct tree *tree)
{
    free(tree->nodes.items);
}
