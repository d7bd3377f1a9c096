/* SPDX-License-Identifier: MIT */
/* What the user may ask of a report for people: which rows, in what order, and which views. */
#ifndef CYCSPAN_EXPORT_CHOICES_H
#define CYCSPAN_EXPORT_CHOICES_H

#include "support/array.h"

#include <stdbool.h>

enum sort_key {
    SORT_SELF,
    SORT_TOTAL,
    SORT_CALLS,
    SORT_MAX,
    SORT_NAME,
};

/* Each is a part of a name, or a shell pattern for all of it, perhaps after file: or library:. */
struct patterns {
    ARRAY(const char *) list;
};

/* Zeroed, it is every row, by self cycles. */
struct row_choice {
    enum sort_key sort;
    struct patterns wanted, excluded;
};

enum group_key {
    GROUP_NONE,
    GROUP_FILE,
    GROUP_LIBRARY,
    GROUP_CONTEXT,
};

/* Zeroed, it is the default table. Functions are named as the user typed them. */
struct view_choice {
    bool tree, inlined;
    bool iteration; /* it was asked for, so it stays beside the other views */
    enum group_key group;
    const char *callers, *callees, *annotate;
    const char *source_folder; /* NULL: where the firmware was built, or else the current one */
};

static inline bool choice_filters(const struct row_choice *rows)
{
    return rows->wanted.list.count > 0 || rows->excluded.list.count > 0;
}

static inline bool choice_has_view(const struct view_choice *views)
{
    return views->tree || views->inlined || views->group || views->callers || views->callees ||
           views->annotate;
}

#endif
