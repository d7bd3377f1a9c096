/* SPDX-License-Identifier: MIT */
/* The options that choose a report's rows and views. */
#include "cli/destination.h"
#include "cli/quoting.h"
#include "export/common/ranking.h"
#include "support/suggest.h"
#include "support/text.h"

#include <inttypes.h>
#include <string.h>

struct word {
    const char *name;
    unsigned value;
};

static bool parse_word(const char *text, const struct word *words, unsigned *target,
                       struct error *error)
{
    const struct word *word = suggestion_choose(text, words, sizeof *words, error);
    *target = word ? word->value : 0;
    return word != NULL;
}

static bool parse_sort(const char *text, void *target, struct error *error)
{
    static const struct word keys[] = {{"self", SORT_SELF},   {"total", SORT_TOTAL},
                                       {"calls", SORT_CALLS}, {"max", SORT_MAX},
                                       {"name", SORT_NAME},   {0}};
    return parse_word(text, keys, target, error);
}

static bool parse_group(const char *text, void *target, struct error *error)
{
    static const struct word keys[] = {
        {"file", GROUP_FILE}, {"library", GROUP_LIBRARY}, {"context", GROUP_CONTEXT}, {0}};
    return parse_word(text, keys, target, error);
}

static bool parse_pattern(const char *text, void *target, struct error *error)
{
    struct patterns *patterns = target;
    return cli_parse_text(text, ARRAY_PUSH(patterns->list), error);
}

#define ROWS(member)  offsetof(struct destination, options.rows.member)
#define VIEWS(member) offsetof(struct destination, options.views.member)

const struct cli_option view_options[] = {
    {"sort", "KEY", "the order of the rows", parse_sort, ROWS(sort), 0},
    {"filter", "PATTERN", "list only these, such as fft, 'dsp_*', file:uart.c or library:libc",
     parse_pattern, ROWS(wanted), 0},
    {"exclude", "PATTERN", "leave these out", parse_pattern, ROWS(excluded), 0},
    {"group", "KIND", "sum the functions in groups", parse_group, VIEWS(group), 0},
    {"inlined", NULL, "give inlined functions rows of their own", cli_parse_flag, VIEWS(inlined),
     0},
    {"tree", NULL, "show the call tree", cli_parse_flag, VIEWS(tree), 0},
    {"callers", "FUNCTION", "show what calls it", cli_parse_text, VIEWS(callers), 0},
    {"callees", "FUNCTION", "show what it calls", cli_parse_text, VIEWS(callees), 0},
    {"annotate", "FUNCTION", "show its cycles by source line and by instruction", cli_parse_text,
     VIEWS(annotate), 0},
    {"source", "DIR", "with --annotate: where the source files are now", quoting_parse_folder,
     VIEWS(source_folder), 0},
    {0},
};

static void check_sort(enum sort_key sort, const struct view_choice *views)
{
    if (views->group && (sort == SORT_TOTAL || sort == SORT_MAX)) {
        cli_fail("--group sorts by self, calls or name: other figures do not add up");
    }
    if (views->inlined && (sort == SORT_CALLS || sort == SORT_MAX)) {
        cli_fail("--inlined sorts by self, total or name: inlined code has no calls");
    }
    if (sort != SORT_SELF && choice_has_view(views) && !views->group && !views->inlined) {
        cli_fail("--sort is for the table, --group and --inlined: this view has its own order");
    }
}

void view_options_check(const struct destination *destination)
{
    const struct row_choice *rows = &destination->options.rows;
    const struct view_choice *views = &destination->options.views;
    const struct export_format *format = destination->format;
    if (choice_has_view(views) && !format->has_views) {
        cli_fail("%s has no views such as --tree: choose the format table or markdown",
                 format->name);
    }
    if ((rows->sort != SORT_SELF || choice_filters(rows)) && !format->has_views &&
        !format->ranks_rows && !destination->is_watched) {
        cli_fail(
            "%s holds every row: --sort, --filter and --exclude are for table, markdown and csv",
            format->name);
    }
    check_sort(rows->sort, views);
    struct view_choice others = *views;
    others.annotate = NULL;
    if (choice_filters(rows) && views->annotate && !choice_has_view(&others)) {
        cli_fail("--annotate shows one whole function: leave out --filter and --exclude");
    }
    if (views->source_folder && !views->annotate) {
        cli_fail("--source is for --annotate; a web page takes --embed-source");
    }
}
