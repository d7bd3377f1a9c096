/* SPDX-License-Identifier: MIT */
/* A profile's rows, gathered by the function of the source that they were compiled from. */
#ifndef CYCSPAN_DIFF_FAMILY_H
#define CYCSPAN_DIFF_FAMILY_H

#include "diff/diff.h"

struct family {
    char *name;
    struct diff_side side;
    bool has_namesake;   /* another family has its name */
    unsigned path_parts; /* how much of its path tells it from its namesakes */
    uint32_t caller;     /* the family that it works most for; PROFILE_NONE if unknown */
};

struct families {
    ARRAY(struct family) list; /* by name */
    uint32_t *of_function;
};

struct families families_make(const struct profile *profile);
void families_free(struct families *families);

#endif
