/* SPDX-License-Identifier: MIT */
/* The options that say where a profile goes, and in which format. */
#ifndef CYCSPAN_CLI_DESTINATION_H
#define CYCSPAN_CLI_DESTINATION_H

#include "cli/cli.h"
#include "export/format.h"
#include "symbols/image.h"

enum {
    DESTINATION_DEFAULT_TOP = 20
};

/* Starts zeroed. */
struct destination {
    const char *path;
    const char *source_folder;
    const struct export_format *format;
    struct export_options options;
    bool is_watched;    /* a live view follows the sort and the filters, whatever the format */
    bool is_only_copy;  /* so a profile that the format refuses is saved as JSON */
    bool must_tell_end; /* so a report is written even if a view's function is not in it */
    bool lacks_view;    /* set if that happened */
};

extern const struct cli_option destination_options[];
extern const struct cli_option view_options[]; /* these fill a destination too */

/* Exits if the views, the order and the filters do not suit the format, or each other. */
void view_options_check(const struct destination *destination);

/* For a cli_option whose target is export_options.top. */
bool destination_parse_top(const char *text, void *target, struct error *error);

/* Exits if writing to `path` would destroy `input`. Either may be NULL. */
void destination_protect(const char *path, const char *input);

/* Settles the format, and exits if the profile could not be written. Call it before long work. */
void destination_prepare(struct destination *destination);

/* Exits if a view names a function that the firmware lacks. `image` may be NULL. */
void destination_check_names(const struct destination *destination, struct image *image);

/* Whether what will be written needs DWARF, and costs by address. */
bool destination_shows_source(const struct destination *destination);

/* Names the rows from the image, which may be NULL, and writes the profile. Call it once.
 * Exits on failure. */
void destination_write(struct destination *destination, struct profile *profile,
                       struct image *image);

/* Whether the user will see the default table on the terminal. */
bool destination_is_table_on_terminal(const struct destination *destination);

bool destination_is_stdout(const struct destination *destination);

#endif
