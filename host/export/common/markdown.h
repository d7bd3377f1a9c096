/* SPDX-License-Identifier: MIT */
/* A page's paragraphs and grids as GitHub-flavoured Markdown. */
#ifndef CYCSPAN_EXPORT_COMMON_MARKDOWN_H
#define CYCSPAN_EXPORT_COMMON_MARKDOWN_H

#include "export/common/layout.h"

/* For a page with is_markdown. A lead that begins with a dash or a space makes a list's item. */
void markdown_paragraph(const char *lead, const char *text, FILE *stream);
void markdown_grid(const struct grid *grid, FILE *stream);

#endif
