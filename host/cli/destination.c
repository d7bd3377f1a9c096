/* SPDX-License-Identifier: MIT */
#include "cli/destination.h"

#include "cli/output.h"
#include "cli/quoting.h"
#include "export/common/ranking.h"
#include "export/html/html.h"
#include "export/tools/tools.h"
#include "profile/choose.h"
#include "profile/json.h"
#include "profile/names.h"
#include "support/suggest.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

enum {
    TOP_OF_TREE = 40,
    TOP_OF_ANNOTATION = 100,
};

static bool parse_format(const char *text, void *target, struct error *error)
{
    const struct export_format **format = target;
    *format = suggestion_choose(text, export_formats, sizeof **format, error);
    return *format != NULL;
}

static bool parse_section(const char *text, void *target, struct error *error)
{
    const char *const *section = suggestion_choose(text, csv_sections, sizeof *section, error);
    *(const char **)target = section ? *section : NULL;
    return section != NULL;
}

bool destination_parse_top(const char *text, void *target, struct error *error)
{
    uint64_t *top = target;
    if (strcasecmp(text, "all") == 0 || strcmp(text, "0") == 0) {
        *top = UINT64_MAX;
        return true;
    }
    return cli_parse_count(text, top, error) ||
           error_set(error, "'%s' is neither a number of rows nor 'all'", text);
}

const struct cli_option destination_options[] = {
    {"format", "FORMAT", "what to write (default: by the file's name, or a table)", parse_format,
     offsetof(struct destination, format), 0},
    {"output", "FILE", "write the profile here, not to standard output", cli_parse_text,
     offsetof(struct destination, path), 'o'},
    {"top", "N|all", "rows in a list (default: 20; more in a tree or an annotation)",
     destination_parse_top, offsetof(struct destination, options.top), 0},
    QUOTING_OPTION(offsetof(struct destination, source_folder)),
    {"section", "LIST", "the list that a CSV file holds", parse_section,
     offsetof(struct destination, options.section), 0},
    {0},
};

void destination_protect(const char *path, const char *input)
{
    if (output_is_same_file(path, input)) {
        cli_fail("writing %s would overwrite %s: choose another name", path, input);
    }
}

void destination_prepare(struct destination *destination)
{
    struct error error;
    if (!output_check(destination->path, &error)) {
        cli_fail("%s", error.text);
    }
    if (!destination->format) {
        destination->format = export_format_of_path(destination->path);
    }
    if (!destination->format) {
        cli_fail("the extension of %s names no format: add --format, or end it in .json or .txt",
                 destination->path);
    }
    quoting_check(destination->source_folder, destination->format->write == html_write);
    if (destination->format->is_binary && output_is_terminal(destination->path)) {
        cli_fail("%s is a binary format, not for a terminal: add -o FILE, or a pipe",
                 destination->format->name);
    }
    if (destination->options.section && destination->format->write != csv_write) {
        cli_fail("--section is for CSV: add --format csv");
    }
    view_options_check(destination);
    const struct view_choice *views = &destination->options.views;
    if (destination->options.top == 0) {
        destination->options.top = views->annotate ? TOP_OF_ANNOTATION
                                   : views->tree   ? TOP_OF_TREE
                                                   : DESTINATION_DEFAULT_TOP;
    }
}

bool destination_shows_source(const struct destination *destination)
{
    const struct view_choice *views = &destination->options.views;
    return destination->format->shows_source_lines || views->annotate || views->inlined ||
           views->callers || views->callees || views->group == GROUP_FILE ||
           views->group == GROUP_LIBRARY || ranking_filters_by_source(&destination->options.rows);
}

/* They wait until the file is whole, so that a failure to write it is the only line. */
static ARRAY(char *) warnings;

static void warn(const char *line)
{
    *ARRAY_PUSH(warnings) = xstrdup(line);
}

static void say_warnings(void)
{
    for (size_t i = 0; i < warnings.count; i++) {
        cli_say("%s", warnings.items[i]);
        free(warnings.items[i]);
    }
    warnings.count = 0;
}

/* Under a new name, in the working directory. */
static void rescue(const struct profile *profile)
{
    char path[] = "cycspan-XXXXXX.json";
    int descriptor = mkstemps(path, strlen(".json"));
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream) {
        return;
    }
    profile_write_json(profile, stream);
    bool has_failed = ferror(stream);
    if (fclose(stream) != 0 || has_failed) {
        unlink(path);
    } else {
        cli_say("the profile is saved in %s, which 'cycspan report' reads", path);
    }
}

/* A profile has only the best of a function's names. */
static void replace_alias(const struct image *image, const char **typed)
{
    uint64_t address = 0;
    const struct image_function *function =
        image && *typed && image_find_symbol(image, *typed, &address, NULL)
            ? image_function_at(image, address)
            : NULL;
    if (function && function->address == address) {
        *typed = function->name;
    }
}

static void check_name(struct image *image, const char *option, const char *typed)
{
    struct error error;
    replace_alias(image, &typed);
    if (image && typed && !choice_is_in_firmware(image, typed, option, &error)) {
        cli_fail("%s", error.text);
    }
}

void destination_check_names(const struct destination *destination, struct image *image)
{
    const struct view_choice *views = &destination->options.views;
    check_name(image, "--callers", views->callers);
    check_name(image, "--callees", views->callees);
    check_name(image, "--annotate", views->annotate);
}

static void check_data(struct destination *destination, const struct profile *profile,
                       const struct image *image)
{
    struct export_options *options = &destination->options;
    replace_alias(image, &options->views.callers);
    replace_alias(image, &options->views.callees);
    replace_alias(image, &options->views.annotate);
    struct error error;
    if (destination->format->accepts && !destination->format->accepts(profile, options, &error)) {
        if (destination->is_only_copy) {
            rescue(profile);
        }
        if (!destination->must_tell_end || !destination->format->has_views) {
            cli_fail("%s", error.text);
        }
        destination->lacks_view = true;
    }
    const char *obstacle = ranking_obstacle(profile, &options->rows);
    if (obstacle && !options->views.inlined) {
        cli_say("%s", obstacle);
    }
}

void destination_write(struct destination *destination, struct profile *profile,
                       struct image *image)
{
    profile_name_functions(profile, image);
    if (destination_shows_source(destination)) {
        profile_locate_functions(profile, image);
    }
    check_data(destination, profile, image);
    struct output output;
    struct error error;
    const struct export_format *format = destination->format;
    destination->options.warn = warn;
    if (!output_open(&output, destination->path, &error)) {
        cli_fail("%s", error.text);
    }
    destination->options.width = cli_width(output.stream);
    destination->options.has_colour = cli_has_colour(output.stream);
    destination->options.image = image;
    struct quotes quotes = quoting_gather(profile, destination->source_folder);
    struct export_options options = destination->options;
    options.quotes = &quotes;
    format->write(profile, &options, output.stream);
    quotes_free(&quotes);
    free(options.rows.wanted.list.items);
    free(options.rows.excluded.list.items);
    if (!output_commit(&output, &error)) {
        cli_fail("%s", error.text);
    }
    say_warnings();
}

bool destination_is_stdout(const struct destination *destination)
{
    return !destination->path || strcmp(destination->path, "-") == 0;
}

bool destination_is_table_on_terminal(const struct destination *destination)
{
    return destination->format == export_formats && !destination->path && isatty(STDOUT_FILENO);
}
