/* SPDX-License-Identifier: MIT */
/* What a list leaves out, and one row in words: see ranking.h. */
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

#include <libiberty/libiberty.h>

static int compare_weights(const void *left, const void *right)
{
    const uint64_t *a = *(const uint64_t *const *)left;
    const uint64_t *b = *(const uint64_t *const *)right;
    return *a != *b ? COMPARE(*b, *a) : COMPARE(a, b);
}

bool *ranking_heaviest(const struct export_options *options, const uint64_t *weights, size_t count,
                       struct ranking_part *cut)
{
    const uint64_t **order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = &weights[i];
    }
    array_sort(order, count, sizeof *order, compare_weights);
    bool *is_shown = xcalloc(count, sizeof *is_shown);
    for (size_t i = 0; i < count; i++) {
        is_shown[order[i] - weights] = i < ranking_limit(options, count);
        if (!is_shown[order[i] - weights]) {
            ranking_count(cut, *order[i]);
        }
    }
    free(order);
    return is_shown;
}

void ranking_write_rest(const struct ranking_rest *rest, const char *noun, const struct page *page)
{
    if (rest->cut.count > 0) {
        page_paragraph(page, "", "... and %s more %s%s with %s; --top all lists every %s.",
                       figure_count(rest->cut.count).text, noun, figure_plural(rest->cut.count),
                       figure_share(rest->cut.weight, rest->whole).text, noun);
    }
    if (rest->filtered.count > 0) {
        page_paragraph(page, "", "The filter leaves out %s %s%s with %s.",
                       figure_count(rest->filtered.count).text, noun,
                       figure_plural(rest->filtered.count),
                       figure_share(rest->filtered.weight, rest->whole).text);
    }
}

void ranking_write_left_out(const struct ranking *ranking, uint64_t cycles, const struct page *page)
{
    struct ranking_rest rest = {.filtered = ranking->filtered, .whole = cycles};
    for (size_t i = ranking->shown; i < ranking->rows.count; i++) {
        ranking_count(&rest.cut, ranking->rows.items[i].function->self_cycles);
    }
    ranking_write_rest(&rest, "row", page);
}

void ranking_write_summary(const struct profile *profile, const struct profile_function *row,
                           const struct page *page)
{
    uint64_t count = row->samples ? row->samples : row->calls;
    char *text = count || profile_is_function(row) || row->untimed
                     ? concat(figure_count(count).text, row->samples ? " sample" : " call",
                              figure_plural(count), NULL)
                     : xstrdup("");
    if (!row->untimed) {
        text = reconcat(text, text, *text ? ", " : "", figure_count(row->self_cycles).text,
                        " self cycles (", figure_share(row->self_cycles, profile->cycles).text, ")",
                        NULL);
    }
    if (!row->untimed && !row->samples) {
        text = reconcat(text, text, ", ", figure_count(row->total_cycles).text, " in total (",
                        figure_share(row->total_cycles, profile->cycles).text, ")", NULL);
    }
    page_paragraph(page, "", "%s%s%s.", text, row->flags ? "; flags: " : "",
                   figure_flags(row->flags).text);
    free(text);
}
