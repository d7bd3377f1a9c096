/* SPDX-License-Identifier: MIT */
/* A profile as weighted call stacks, for the formats that hold nothing else. */
#ifndef CYCSPAN_EXPORT_TOOLS_STACKS_H
#define CYCSPAN_EXPORT_TOOLS_STACKS_H

#include "export/common/tree.h"
#include "export/tools/remarks.h"

/* Such a file repeats every caller in every stack, so it would grow with the square of the depth.
 */
enum {
    STACKS_MAX_DEPTH = 256,
    STACKS_KEPT_FRAMES = 8, /* at either end of a deeper stack */
};

struct stack {
    uint32_t frames[STACKS_MAX_DEPTH + 1]; /* outermost first */
    size_t depth;
    uint32_t context; /* PROFILE_NONE if unknown */
    uint64_t calls;
    uint64_t weight; /* self cycles, or else calls */
};

struct stacks {
    struct graph graph; /* its functions are the frames */
    bool weighs_calls;  /* since no function was timed */
    bool is_flat;       /* each stack is one row of the profile, with its cycles */

    const struct profile *profile;
    struct tree tree;
    uint32_t *path, *context_frames, gap_frame;
    uint64_t *calls_by_arc;
    size_t next;
};

enum stacks_roots {
    STACKS_PLAIN,
    STACKS_UNDER_CONTEXTS, /* if several ran, each is a frame below its stacks */
};

/* Adds a remark for whatever the stacks cannot show. */
struct stacks stacks_make(const struct profile *profile, enum stacks_roots roots,
                          struct remarks *remarks);
bool stacks_next(struct stacks *stacks, struct stack *stack);
void stacks_free(struct stacks *stacks);

/* Says so if a viewer that sums this tree would not find the profile's totals. */
void stacks_remark_on_tree(const struct tree *tree, const struct profile *profile,
                           struct remarks *remarks);

#endif
