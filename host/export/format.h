/* SPDX-License-Identifier: MIT */
/* The formats in which a profile can be written. A new one needs a writer and a line in format.c.
 */
#ifndef CYCSPAN_EXPORT_FORMAT_H
#define CYCSPAN_EXPORT_FORMAT_H

#include "export/choices.h"
#include "export/common/layout.h"
#include "profile/profile.h"
#include "support/error.h"

#include <stdio.h>

struct export_options {
    uint64_t top; /* rows in a list that people read; 0 for all */
    size_t width; /* of the terminal; 0 if lines may be of any length */
    bool is_markdown, has_colour;
    struct row_choice rows;
    struct view_choice views;
    const struct image *image;   /* for the text of instructions, or NULL */
    const struct quotes *quotes; /* source text for a web page, or NULL */
    const char *section; /* the list that a CSV file holds; NULL for the first that has rows */
    void (*warn)(const char *line); /* NULL, or gets what the file cannot say for itself */
    bool has_told_end;              /* so no warning need repeat how the run ended */
};

static inline struct page export_page(const struct export_options *options, FILE *stream)
{
    return (struct page){stream, options->width, options->is_markdown, options->has_colour};
}

/* The caller checks the stream for errors. */
typedef void export_writer(const struct profile *profile, const struct export_options *options,
                           FILE *stream);

/* Whether the profile has the data for a format. */
typedef bool export_check(const struct profile *profile, const struct export_options *options,
                          struct error *error);

struct export_format {
    const char *name;
    /* Shell patterns in any letter case, such as "*.txt". The longest that matches decides. */
    const char *files[4];
    bool is_binary;                          /* never written to a terminal */
    bool has_views;                          /* it follows options.views and options.rows */
    bool ranks_rows;                         /* it follows options.rows */
    bool shows_source_lines;                 /* DWARF is read only for these formats */
    struct profile_timeline_limits timeline; /* zero if a run need record none */
    export_check *accepts;                   /* NULL, or asked before anything is written */
    export_writer *write;
};

/* The first is the default. The list ends with a NULL name. */
extern const struct export_format export_formats[];

/* By the file's name. If none claims it: the default if it has no extension, or else NULL. */
const struct export_format *export_format_of_path(const char *path);

#endif
