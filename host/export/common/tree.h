/* SPDX-License-Identifier: MIT */
/* A profile's calls as a tree, and as a graph. Either may be very deep: walk it with a loop. */
#ifndef CYCSPAN_EXPORT_COMMON_TREE_H
#define CYCSPAN_EXPORT_COMMON_TREE_H

#include "profile/profile.h"

struct tree_node {
    uint32_t function;
    uint32_t context; /* PROFILE_NONE if contexts are merged, or the tree is flat */
    uint32_t parent;  /* PROFILE_NONE in a root */
    uint32_t depth;   /* 0 in a root */
    uint32_t end;     /* the index after its last descendant: its next sibling, if it has one */
    uint64_t calls, self_cycles, total_cycles;
};

/* Depth first: each node is followed by its descendants, so node i's children are
 *     for (uint32_t child = i + 1; child < nodes[i].end; child = nodes[child].end)
 * Siblings have distinct functions, and come by total cycles, most first. Roots come by context. */
struct tree {
    ARRAY(struct tree_node) nodes;
    bool is_flat; /* the profile has no call tree: each row that has cycles is a root */
};

enum tree_kind {
    TREE_MERGED, /* one node for a path, in whichever contexts it ran */
    TREE_BY_CONTEXT,
};

struct tree tree_make(const struct profile *profile, enum tree_kind kind);
void tree_free(struct tree *tree);

struct graph_function {
    char *label; /* as from ranking_labels */
    uint64_t address;
    const struct profile_function *row; /* NULL if only an arc names it */
};

struct graph_edge {
    uint32_t caller, callee; /* among the graph's functions */
    uint64_t calls;
    uint64_t cycles;       /* while such a call was open, counted once however they nest */
    uint64_t outer_cycles; /* only of calls that are not recursive: these sum to a callee's total */
    unsigned flags;        /* enum profile_flag */
};

struct graph {
    ARRAY(struct graph_function) functions; /* the profile's rows come first, in their order */
    ARRAY(struct graph_edge) edges;         /* one for a pair; by caller, then by callee */
    bool has_cycles; /* false if the edges come from -pg arcs, which count only calls */
};

/* From the call tree, or else from the arcs. With neither, it has no edges. */
struct graph graph_make(const struct profile *profile);
struct graph graph_make_functions(const struct profile *profile); /* with no edges */
void graph_free(struct graph *graph);

#endif
