/* SPDX-License-Identifier: MIT */
/* Lays out paragraphs and columns for a terminal. All text is made printable on the way in. */
#ifndef CYCSPAN_EXPORT_COMMON_LAYOUT_H
#define CYCSPAN_EXPORT_COMMON_LAYOUT_H

#include "support/array.h"

#include <stdbool.h>
#include <stdio.h>

struct page {
    FILE *stream;
    size_t width; /* 0 if lines may be of any length */
    bool is_markdown;
    bool has_colour;
};

/* Colour adds emphasis, and never says what the text does not. */
enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_WARM, /* in a grid, these two mark only a row's first cell */
    INK_HOT,
    INK_CAUTION,
};

enum ink ink_of_share(uint64_t part, uint64_t whole);

/* Starts with `lead`, and wraps at spaces to the lead's width. */
void page_paragraph(const struct page *page, const char *lead, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void page_inked(const struct page *page, enum ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void page_gap(const struct page *page);

/* A gap, and then a title. */
#define page_section(page, ...) (page_gap(page), page_inked(page, INK_BOLD, __VA_ARGS__))

struct grid_heading {
    const char *text;
    bool is_text;         /* aligned left */
    unsigned dispensable; /* on a narrow page the highest goes first; 0 stays */
    bool has_paths;       /* a name that is too long loses its start, if it has a slash */
    bool has_functions;   /* and a function's, perhaps indented, loses its least telling parts */
    bool is_note;         /* it follows the names, and goes on a further line if it must */
    enum ink ink;
};

#define GRID_FUNCTIONS(title)                                                                      \
    {                                                                                              \
        .text = (title), .is_text = true, .has_functions = true                                    \
    }
#define GRID_FLAGS                                                                                 \
    {                                                                                              \
        .text = "flags", .is_text = true, .ink = INK_CAUTION                                       \
    }

struct grid_column {
    struct grid_heading heading;
    bool is_used;        /* if not, every cell was NULL, and it is left out */
    size_t width;        /* 0 once it has been dropped */
    ARRAY(char *) cells; /* the heading, then the rows */
};

enum grid_name_room {
    GRID_SHORT_NAMES = 20,
    GRID_WIDE_NAMES = 30,
    GRID_WIDEST_NAMES = 42,
};

/* The last column, but for a note, holds names, which are shortened to fit. */
struct grid {
    ARRAY(struct grid_column) columns;
    ARRAY(enum ink) inks;
    size_t name_room; /* columns are dropped before names get less; 0 for GRID_SHORT_NAMES */
};

/* To fill it a row at a time. A row has a cell for each heading: a text, or NULL. */
struct grid grid_with(const struct grid_heading *headings, size_t count);
void grid_add_row(struct grid *grid, enum ink ink, const char *const *cells);

static inline bool grid_has_rows(const struct grid *grid)
{
    return grid->inks.count > 0;
}

#define GRID_WITH(headings)        grid_with(headings, COUNT_OF(headings))
#define GRID_CELLS(...)            ((const char *const[]){__VA_ARGS__})
#define GRID_IF(condition, figure) ((condition) ? (figure).text : NULL)

/* To fill it a column at a time. */
void grid_add_column(struct grid *grid, const char *heading, bool is_text, unsigned dispensable);
void grid_add_cell(struct grid *grid, const char *text);

/* Whether a further column of this width would leave room for the names. */
bool grid_has_room(const struct grid *grid, const struct page *page, size_t width);

/* Prints the grid, unless no column is used, and empties it. */
void grid_flush(struct grid *grid, const struct page *page);

#endif
