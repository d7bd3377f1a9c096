/* SPDX-License-Identifier: MIT */
/* The formats in which a profile can be written. A new one needs a writer and a line in format.c.
 */
#ifndef CYCSPAN_EXPORT_FORMAT_H
#define CYCSPAN_EXPORT_FORMAT_H

#include "profile/profile.h"
#include "support/error.h"

#include <stdio.h>

struct export_options {
    uint64_t top; /* rows in a list that people read; 0 for all */
    size_t width; /* of the terminal; 0 if lines may be of any length */
    bool is_markdown;
    const struct quotes *quotes; /* source text for a web page, or NULL */
};

struct export_format {
    const char *name;
    /* Shell patterns in any letter case, such as "*.txt". The longest that matches decides. */
    const char *files[4];
    bool is_binary;          /* never written to a terminal */
    bool shows_source_lines; /* DWARF is read only for these formats */
    /* NULL, or says before anything is written whether the profile has the data for this format. */
    bool (*accepts)(const struct profile *profile, const struct export_options *options,
                    struct error *error);
    /* The caller checks the stream for errors. */
    void (*write)(const struct profile *profile, const struct export_options *options,
                  FILE *stream);
};

/* The first is the default. The list ends with a NULL name. */
extern const struct export_format export_formats[];

/* By the file's name. If none claims it: the default if it has no extension, or else NULL. */
const struct export_format *export_format_of_path(const char *path);

#endif
