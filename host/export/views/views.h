/* SPDX-License-Identifier: MIT */
/* The views that stand in for the default table's lists. Each says so if it lacks its data. */
#ifndef CYCSPAN_EXPORT_VIEWS_VIEWS_H
#define CYCSPAN_EXPORT_VIEWS_VIEWS_H

#include "export/common/layout.h"
#include "export/format.h"

struct view {
    const struct profile *profile;
    const struct export_options *options;
    struct page page;
};

/* False if a function that the options name is not there, or is one of several. */
bool views_accept(const struct profile *profile, const struct export_options *options,
                  struct error *error);
void views_write(const struct view *view);

/* ---- for the views themselves ---- */

void view_tree(const struct view *view);
void view_groups(const struct view *view);
void view_inlined(const struct view *view);

/* With no stream in the page, these only find the function. */
bool view_neighbours(const struct view *view, const char *typed, bool are_callers,
                     struct error *error);
bool view_annotate(const struct view *view, struct error *error);

/* Says why the profile has no call tree, or no cycles by address or line, and what would. */
void view_lacks_tree(const struct view *view);
void view_lacks_addresses(const struct view *view);
void view_lacks_lines(const struct view *view, const char *what);

#endif
