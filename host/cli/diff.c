/* SPDX-License-Identifier: MIT */
/* cycspan diff */
#include "cli/destination.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/quoting.h"
#include "diff/budget.h"
#include "export/diff/format.h"
#include "export/diff/wording.h"
#include "export/html/html.h"
#include "profile/names.h"
#include "support/number.h"
#include "support/path.h"
#include "support/suggest.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings {
    struct diff_options options;
    const char *budget_file;
    const struct diff_format *format;
    ARRAY(const char *) outputs;
    struct export_options layout;
    const char *source_folder;
};

static bool parse_limit(const char *text, void *target, struct error *error)
{
    struct diff_options *options = target;
    options->has_limit = true;
    return number_read_percent(text, &options->limit, error);
}

/* getopt_long also takes --budget for this, which to `run` is a number. */
static bool parse_budget_file(const char *text, void *target, struct error *error)
{
    if (*(const char **)target) {
        return error_set(error, "give one file, with all the budgets in it");
    }
    if (number_read(text, "", &(uint64_t){0}) && access(text, F_OK) != 0) {
        return error_set(error,
                         "this takes a file, not cycles: put [function NAME] in one, and "
                         "worst_call = %s below it",
                         text);
    }
    return cli_parse_text(text, target, error);
}

static bool parse_cause(const char *text, void *target, struct error *error)
{
    const char *const *cause = suggestion_choose(text, diff_doubt_causes, sizeof *cause, error);
    *(unsigned *)target |= cause ? 1U << (cause - diff_doubt_causes) : 0;
    return cause != NULL;
}

static bool parse_format(const char *text, void *target, struct error *error)
{
    const struct diff_format **format = target;
    *format = suggestion_choose(text, diff_formats, sizeof **format, error);
    return *format != NULL;
}

static bool parse_output(const char *text, void *target, struct error *error)
{
    struct settings *settings = target;
    return cli_parse_text(text, ARRAY_PUSH(settings->outputs), error);
}

#define AT(member) offsetof(struct settings, member)

static const struct cli_option options[] = {
    {"fail-over", "PERCENT",
     "fail if the total, or a function with at least 0.5% of it, grows by more than this",
     parse_limit, AT(options), 0},
    {"budget-file", "FILE",
     "fail unless the new profile keeps these limits; OLD may then be left out", parse_budget_file,
     AT(budget_file), 0},
    {"accept", "DOUBT", "pass in spite of this doubt (may repeat)", parse_cause,
     AT(options.accepted), 0},
    {"format", "FORMAT", "the format (default: by the file's extension, or table)", parse_format,
     AT(format), 0},
    {"output", "FILE", "write here, not to standard output, which is '-'; may repeat", parse_output,
     0, 'o'},
    {"top", "N|all", "rows to list, beside any that fail (default: 20)", destination_parse_top,
     AT(layout.top), 0},
    QUOTING_OPTION(AT(source_folder)),
    {0},
};

static const struct diff_format *format_for(const struct settings *settings, const char *path)
{
    const struct diff_format *format =
        settings->format ? settings->format : diff_format_of_path(path);
    if (!format) {
        cli_fail("the extension of %s names no format: add --format, or end it in .md, .xml, .json "
                 "or .txt",
                 path);
    }
    return format;
}

/* Neither need exist yet. */
static bool is_same_place(const char *path, const char *other)
{
    char *plain = path_join(NULL, path);
    char *other_plain = path_join(NULL, other);
    bool is_same = strcmp(plain, other_plain) == 0 || output_is_same_file(path, other);
    free(plain);
    free(other_plain);
    return is_same;
}

static void prepare_outputs(struct settings *settings, char *const *inputs)
{
    if (settings->outputs.count == 0) {
        *ARRAY_PUSH(settings->outputs) = "-";
    }
    bool has_html = false;
    for (size_t i = 0; i < settings->outputs.count; i++) {
        const char *path = settings->outputs.items[i];
        struct error error;
        for (char *const *input = inputs; *input; input++) {
            destination_protect(path, *input);
        }
        destination_protect(path, settings->budget_file);
        if (!output_check(path, &error)) {
            cli_fail("%s", error.text);
        }
        has_html |= format_for(settings, path)->write == html_write_diff;
        for (size_t j = 0; j < i; j++) {
            if (is_same_place(path, settings->outputs.items[j])) {
                cli_fail("%s would be written twice: give each output a name of its own", path);
            }
        }
    }
    quoting_check(settings->source_folder, has_html);
}

struct reading {
    const char *path;
    struct profile profile;
    struct error error;
    bool has_failed;
};

static void *read_profile(void *user)
{
    struct reading *self = user;
    self->has_failed = !input_read(self->path, NULL, NULL, &(struct capture_request){0},
                                   &self->profile, &self->error);
    if (!self->has_failed) {
        profile_name_functions(&self->profile, NULL);
    }
    return NULL;
}

/* Reading is most of the time, so both are read at once. The old one may have no path. */
static void read_profiles(struct reading *older, struct reading *newer)
{
    json_object_seed(0); /* or the first of the threads to need it would */
    pthread_t thread;
    int failure = older->path ? pthread_create(&thread, NULL, read_profile, older) : 0;
    if (failure) {
        cli_fail("cannot start a thread: %s", strerror(failure));
    }
    read_profile(newer);
    if (older->path) {
        pthread_join(thread, NULL);
    }
    if (older->has_failed || newer->has_failed) {
        cli_fail("%s", (older->has_failed ? older : newer)->error.text);
    }
}

/* What decides the status is never only in a file. */
static void say_outcome(const struct diff *diff)
{
    for (size_t i = 0; i < diff->doubts.count; i++) {
        cli_say("%s", diff->doubts.items[i].text);
    }
    char *conclusion = diff_conclusion(diff);
    if (diff_count_failures(diff)) {
        cli_say("%s", conclusion);
    }
    free(conclusion);
}

static void write_outputs(struct settings *settings, const struct diff *diff)
{
    struct quotes quotes = quoting_gather(diff->profiles[DIFF_NEW], settings->source_folder);
    struct export_options layout = settings->layout;
    layout.quotes = &quotes;
    bool has_told = false;
    for (size_t i = 0; i < settings->outputs.count; i++) {
        const char *path = settings->outputs.items[i];
        const struct diff_format *format = format_for(settings, path);
        struct output output;
        struct error error;
        if (!output_open(&output, path, &error)) {
            cli_fail("%s", error.text);
        }
        layout.width = cli_width(output.stream);
        format->write(diff, &layout, output.stream);
        if (!output_commit(&output, &error)) {
            cli_fail("%s", error.text);
        }
        has_told = has_told || (format == diff_formats && strcmp(path, "-") == 0);
    }
    quotes_free(&quotes);
    if (!has_told) {
        say_outcome(diff);
    }
}

static enum cli_status compare(int argc, char **argv)
{
    struct settings settings = {.layout.top = DESTINATION_DEFAULT_TOP};
    const struct cli_group groups[] = {{options, &settings}, {0}};
    char **paths = cli_parse(&diff_command, groups, argc, argv);
    bool has_old = paths[1] != NULL;
    if (!has_old && (settings.options.has_limit || !settings.budget_file)) {
        cli_fail("diff needs OLD and NEW, unless --budget-file is all that it checks");
    }
    if (has_old && strcmp(paths[0], "-") == 0 && strcmp(paths[1], "-") == 0) {
        cli_fail("only one of the profiles can come from standard input");
    }
    prepare_outputs(&settings, paths);
    struct budgets budgets = {0};
    struct error error;
    if (settings.budget_file && !budgets_load(settings.budget_file, &budgets, &error)) {
        cli_fail("%s", error.text);
    }

    struct reading older = {.path = has_old ? paths[0] : NULL};
    struct reading newer = {.path = paths[has_old]};
    read_profiles(&older, &newer);
    struct diff diff =
        diff_make(has_old ? &older.profile : NULL, &newer.profile, &settings.options);
    budgets_check(&budgets, &diff);
    write_outputs(&settings, &diff);

    enum cli_status status = diff_count_failures(&diff) ? CLI_CHECK_FAILED : CLI_FINE;
    diff_free(&diff);
    budgets_free(&budgets);
    profile_free(&older.profile);
    profile_free(&newer.profile);
    free(settings.outputs.items);
    return status;
}

const struct cli_command diff_command = {
    .name = "diff",
    .operands = "[OLD] NEW",
    .summary = "Compare two saved profiles, and fail if cycles grew or a budget is broken",
    .examples = "  cycspan diff old.json new.json\n"
                "  cycspan diff old.json new.json --fail-over 3%\n"
                "  cycspan diff old.json new.json --fail-over 3% -o - -o comment.md -o junit.xml\n"
                "  cycspan diff new.json --budget-file budgets.ini\n",
    .main = compare,
};
