/* SPDX-License-Identifier: MIT */
/* Calls that one build makes and the other does not: the places where cost may have moved. */
#ifndef CYCSPAN_DIFF_FOLDS_H
#define CYCSPAN_DIFF_FOLDS_H

#include "diff/diff.h"

enum fold_evidence {
    FOLD_POSSIBLE, /* the calls are missing, and nothing tells why */
    FOLD_UNLIKELY, /* DWARF shows no inlined copy: only a change of the source could explain it */
    FOLD_INLINED,  /* DWARF shows the copy */
};

/* In one profile the host calls the callee; in the other it may do that work itself. */
struct fold {
    uint32_t host, callee; /* rows of the diff */
    double calls, cycles;  /* of those calls, at the new pace; the callee's self cycles */
    enum fold_evidence evidence;
    double inlined_cycles; /* of the copy */
    bool is_replacement;   /* the callee took over from one that has gone */
};

struct amount {
    uint32_t row;
    double cycles;
};

struct folds {
    ARRAY(struct fold) list; /* by host; for the caller to free */
};

/* Each by the profile that makes the calls: the old for inlining, the new for outlining. */
void folds_find(const struct diff *diff, struct folds folds[DIFF_AGES]);

#endif
