/* SPDX-License-Identifier: MIT */
/* A diff, as the page's view of changes takes it: see `Diff` in page/types.d.ts. */
#ifndef CYCSPAN_EXPORT_HTML_CHANGES_H
#define CYCSPAN_EXPORT_HTML_CHANGES_H

#include "diff/diff.h"

#include <jansson.h>

json_t *html_changes(const struct diff *diff);

#endif
