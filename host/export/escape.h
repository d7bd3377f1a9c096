/* SPDX-License-Identifier: MIT */
/* Writes a name from firmware so that it stays text. Control codes become \xNN in each. */
#ifndef CYCSPAN_EXPORT_ESCAPE_H
#define CYCSPAN_EXPORT_ESCAPE_H

#include <stdio.h>

/* A Markdown code span, where nothing is markup, a link, an emoji or a mention. Use one of these
 * two for all text from a profile; they differ only in how they write a `|`. */
void escape_markdown(const char *text, FILE *stream);
void escape_markdown_cell(const char *text, FILE *stream);

/* A whole CSV field, in quotes. One that a spreadsheet could take for a formula gains a `'`. */
void escape_csv(const char *text, FILE *stream);

#endif
