/* SPDX-License-Identifier: MIT */
#include "export/common/ranking.h"

#include "support/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

static int compare_names(const void *left, const void *right)
{
    const struct profile_function *a = ((const struct ranked_row *)left)->function;
    const struct profile_function *b = ((const struct ranked_row *)right)->function;
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->address, b->address);
}

/* An untimed row has only calls, and a sampled one only self cycles. */
static uint64_t figure_of(const struct profile_function *row, enum sort_key sort)
{
    if (sort == SORT_NAME) {
        return 0;
    }
    if (row->untimed || sort == SORT_CALLS) {
        return row->calls;
    }
    return sort == SORT_TOTAL ? row->total_cycles
           : sort == SORT_MAX ? row->max_cycles
                              : row->self_cycles;
}

static int compare_rows(const void *left, const void *right, void *key)
{
    const struct profile_function *a = ((const struct ranked_row *)left)->function;
    const struct profile_function *b = ((const struct ranked_row *)right)->function;
    enum sort_key sort = *(const enum sort_key *)key;
    int order = sort == SORT_NAME || sort == SORT_CALLS ? 0 : COMPARE(a->untimed, b->untimed);
    order = order ? order : COMPARE(figure_of(b, sort), figure_of(a, sort));
    order = order || sort == SORT_NAME ? order : COMPARE(b->self_cycles, a->self_cycles);
    return order ? order : compare_names(left, right);
}

static int compare_labels(const void *left, const void *right)
{
    return strcmp(*((const struct ranking_name *)left)->label,
                  *((const struct ranking_name *)right)->label);
}

void ranking_tell_apart(struct ranking_name *names, size_t count)
{
    array_sort(names, count, sizeof *names, compare_labels);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_labels(&names[first], &names[end]) == 0) {
            end++;
        }
        for (size_t i = first; i < end && end - first > 1; i++) {
            char *name = *names[i].label;
            *names[i].label = text_format("%s @0x%" PRIx64, name, names[i].address);
            free(name);
        }
    }
}

char **ranking_labels(const struct profile *profile)
{
    size_t count = profile->functions.count;
    char **labels = xcalloc(count + 1, sizeof *labels);
    struct ranking_name *names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        labels[i] = xstrdup(profile->functions.items[i].name);
        names[i] = (struct ranking_name){&labels[i], profile->functions.items[i].address};
    }
    ranking_tell_apart(names, count);
    free(names);
    return labels;
}

/* Returns the pattern after `prefix`, or NULL. A C++ scope may begin in the same way. */
static const char *after_prefix(const char *pattern, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(pattern, prefix, size) == 0 && pattern[size] != ':' ? pattern + size : NULL;
}

static bool matches_text(const char *pattern, const char *text)
{
    return text && (strcasestr(text, pattern) ||
                    (strpbrk(pattern, "*?") && fnmatch(pattern, text, FNM_CASEFOLD) == 0));
}

static bool matches(const char *pattern, const struct profile_function *row, const char *label)
{
    const char *file = after_prefix(pattern, "file:");
    const char *library = after_prefix(pattern, "library:");
    if (file) {
        char *anywhere = concat("*/", file, NULL);
        char *folder =
            concat(anywhere, file[0] && file[strlen(file) - 1] == '/' ? "*" : "/*", NULL);
        char *path = row->file ? concat("//", row->file + (*row->file == '/'), NULL) : NULL;
        bool is_inside = path && (fnmatch(anywhere, path, 0) == 0 || fnmatch(folder, path, 0) == 0);
        free(path);
        free(folder);
        free(anywhere);
        return is_inside;
    }
    if (library) {
        return row->library && fnmatch(library, row->library, FNM_CASEFOLD) == 0;
    }
    return matches_text(pattern, row->name) ||
           (strchr(pattern, '@') && matches_text(pattern, label));
}

bool ranking_matches(const struct patterns *patterns, const struct profile_function *row,
                     const char *label)
{
    for (size_t i = 0; i < patterns->list.count; i++) {
        if (matches(patterns->list.items[i], row, label)) {
            return true;
        }
    }
    return false;
}

bool ranking_chooses(const struct export_options *options, const struct profile_function *row,
                     const char *label)
{
    const struct row_choice *rows = &options->rows;
    return (rows->wanted.list.count == 0 || ranking_matches(&rows->wanted, row, label)) &&
           !ranking_matches(&rows->excluded, row, label);
}

static bool filters_by(const struct row_choice *rows, const char *prefix)
{
    bool does = false;
    for (size_t i = 0; i < rows->wanted.list.count; i++) {
        does |= after_prefix(rows->wanted.list.items[i], prefix) != NULL;
    }
    for (size_t i = 0; i < rows->excluded.list.count; i++) {
        does |= after_prefix(rows->excluded.list.items[i], prefix) != NULL;
    }
    return does;
}

bool ranking_filters_by_source(const struct row_choice *rows)
{
    return filters_by(rows, "file:") || filters_by(rows, "library:");
}

const char *ranking_obstacle(const struct profile *profile, const struct row_choice *rows)
{
    if (filters_by(rows, "file:") && !profile_knows_files(profile)) {
        return "no source files are known, so file: matches nothing; build with -g, and give --elf";
    }
    if (rows->sort == SORT_SELF || rows->sort == SORT_NAME) {
        return NULL;
    }
    if (profile_has_only_calls(profile) && rows->sort != SORT_CALLS) {
        return "these functions have no cycles, so they are sorted by calls";
    }
    return profile->source == PROFILE_SAMPLED
               ? "samples give no calls, total or max, so the rows are sorted by self"
               : NULL;
}

size_t ranking_limit(const struct export_options *options, size_t count)
{
    return options->top ? MIN(options->top, count) : count;
}

void ranking_offer(struct ranking *ranking, const struct export_options *options,
                   const struct profile_function *row, const char *label)
{
    if (ranking_chooses(options, row, label)) {
        *ARRAY_PUSH(ranking->rows) = (struct ranked_row){row, xstrdup(label)};
    } else {
        ranking_count(&ranking->filtered, row->untimed ? row->calls : row->self_cycles);
    }
}

void ranking_order(struct ranking *ranking, const struct export_options *options)
{
    enum sort_key sort = options->rows.sort;
    if (ranking->rows.count > 0) {
        qsort_r(ranking->rows.items, ranking->rows.count, sizeof *ranking->rows.items, compare_rows,
                &sort);
    }
    ranking->shown = ranking_limit(options, ranking->rows.count);
}

static struct ranking rank(const struct profile *profile, const struct export_options *options,
                           bool untimed)
{
    struct ranking ranking = {0};
    char **labels = ranking_labels(profile);
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (profile->functions.items[i].untimed == untimed) {
            ranking_offer(&ranking, options, &profile->functions.items[i], labels[i]);
        }
    }
    freeargv(labels);
    ranking_order(&ranking, options);
    return ranking;
}

struct ranking ranking_make(const struct profile *profile, const struct export_options *options)
{
    return rank(profile, options, false);
}

struct ranking ranking_make_untimed(const struct profile *profile,
                                    const struct export_options *options)
{
    return rank(profile, options, true);
}

void ranking_free(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->rows.count; i++) {
        free(ranking->rows.items[i].label);
    }
    free(ranking->rows.items);
}

unsigned ranking_flags(const struct profile *profile, const struct profile_function *function)
{
    unsigned flags = function->flags;
    for (size_t i = 0; function->events && i < profile->events.count; i++) {
        flags |= function->events[i].lower_bound ? PROFILE_LOWER_BOUND : 0;
    }
    return flags;
}
