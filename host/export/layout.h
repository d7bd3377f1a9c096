/* SPDX-License-Identifier: MIT */
/* Lays out paragraphs and columns for a terminal. All text is made printable on the way in. */
#ifndef CYCSPAN_EXPORT_LAYOUT_H
#define CYCSPAN_EXPORT_LAYOUT_H

#include "support/array.h"

#include <stdbool.h>
#include <stdio.h>

struct page {
    FILE *stream;
    size_t width; /* 0 if lines may be of any length */
    bool is_markdown;
};

/* Starts with `lead`, and wraps at spaces to the lead's width. */
void page_paragraph(const struct page *page, const char *lead, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct grid_column {
    bool is_text;         /* aligned left */
    unsigned dispensable; /* on a narrow page the highest goes first; 0 stays */
    size_t width;         /* 0 once it has been dropped */
    ARRAY(char *) cells;  /* the heading, then the rows */
};

/* Filled a column at a time. The last column holds names, which are shortened to fit. */
struct grid {
    ARRAY(struct grid_column) columns;
};

void grid_add_column(struct grid *grid, const char *heading, bool is_text, unsigned dispensable);
void grid_add_cell(struct grid *grid, const char *text);

/* Whether a further column of this width would leave room for the names. */
bool grid_has_room(const struct grid *grid, const struct page *page, size_t width);

/* Prints the grid and empties it. */
void grid_flush(struct grid *grid, const struct page *page);

#endif
