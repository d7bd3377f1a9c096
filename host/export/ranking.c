/* SPDX-License-Identifier: MIT */
#include "export/ranking.h"

#include "support/text.h"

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

static int compare_costs(const void *left, const void *right)
{
    const struct profile_function *a = ((const struct ranked_row *)left)->function;
    const struct profile_function *b = ((const struct ranked_row *)right)->function;
    int order = COMPARE(b->self_cycles, a->self_cycles);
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

static struct ranking rank(const struct profile *profile, const struct export_options *options,
                           bool untimed)
{
    struct ranking ranking = {0};
    char **labels = ranking_labels(profile);
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (profile->functions.items[i].untimed == untimed) {
            *ARRAY_PUSH(ranking.rows) =
                (struct ranked_row){&profile->functions.items[i], xstrdup(labels[i])};
        }
    }
    freeargv(labels);
    ARRAY_SORT(ranking.rows, compare_costs);
    ranking.shown = options->top ? MIN(options->top, ranking.rows.count) : ranking.rows.count;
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
