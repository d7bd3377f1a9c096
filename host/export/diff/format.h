/* SPDX-License-Identifier: MIT */
/* The formats in which a diff can be written. A new one needs a line in format.c. */
#ifndef CYCSPAN_EXPORT_DIFF_FORMAT_H
#define CYCSPAN_EXPORT_DIFF_FORMAT_H

#include "diff/diff.h"
#include "export/format.h"

/* The caller checks the stream for errors. */
typedef void diff_writer(const struct diff *diff, const struct export_options *options,
                         FILE *stream);

struct diff_format {
    const char *name;
    const char *extensions[2];
    diff_writer *write;
};

/* The first is the default. The list ends with a NULL name. */
extern const struct diff_format diff_formats[];

/* As export_format_of_path. */
const struct diff_format *diff_format_of_path(const char *path);

diff_writer diff_write_table, diff_write_markdown, diff_write_junit, diff_write_json;

#endif
