/* SPDX-License-Identifier: MIT */
/* What the two halves of --annotate share: the instructions of one function, inlined or not. */
#ifndef CYCSPAN_EXPORT_VIEWS_ANNOTATION_H
#define CYCSPAN_EXPORT_VIEWS_ANNOTATION_H

#include "export/views/views.h"

struct annotated {
    const struct profile_address *cost;
    const struct profile_location *own; /* its line in the function's own text, or NULL */
    const char *callee;                 /* what that line has inlined here, or NULL */
};

struct annotation {
    const struct view *view;
    const struct profile_function *row; /* NULL for an inlined function */
    ARRAY(struct annotated) list;       /* by host, and then by address */
    struct profile_address sum;
};

/* The costs by source line, and by the functions that are inlined. */
void annotation_write_source(const struct annotation *annotation);

#endif
