/* SPDX-License-Identifier: MIT */
/* Writes a name from firmware so that it stays text. Control codes become \xNN in each. */
#ifndef CYCSPAN_EXPORT_COMMON_ESCAPE_H
#define CYCSPAN_EXPORT_COMMON_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* A Markdown code span, where nothing is markup, a link, an emoji or a mention. Use one of these
 * two for all text from a profile; they differ only in how they write a `|`. */
void escape_markdown(const char *text, FILE *stream);
void escape_markdown_cell(const char *text, FILE *stream);

/* A sentence that may hold names: the words that are not plainly words become code spans. */
void escape_markdown_prose(const char *text, bool is_in_table, FILE *stream);

/* For a format of lines. Also spelled as \xNN: the `special` bytes, a space at either end, a
 * leading
 * `#`, and a space before a closing number. The caller frees it. */
char *escape_for_line(const char *text, const char *special);

/* A JSON string, for a viewer to show. */
void escape_json(const char *text, FILE *stream);

/* A whole CSV field, in quotes. One that a spreadsheet could take for a formula gains a `'`. */
void escape_csv(const char *text, FILE *stream);

#endif
