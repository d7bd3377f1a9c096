/* SPDX-License-Identifier: MIT */
/* The table's report as GitHub-flavoured Markdown: the same paragraphs and grids, set otherwise. */
#ifndef CYCSPAN_EXPORT_MARKDOWN_H
#define CYCSPAN_EXPORT_MARKDOWN_H

#include "export/format.h"
#include "export/layout.h"

void markdown_write(const struct profile *profile, const struct export_options *options,
                    FILE *stream);

/* For a page with is_markdown. A lead that begins with a dash or a space makes a list's item. */
void markdown_paragraph(const char *lead, const char *text, FILE *stream);
void markdown_grid(const struct grid *grid, FILE *stream);

#endif
