/* SPDX-License-Identifier: MIT */
/* A diff for a terminal or a job's log. */
#include "export/common/layout.h"
#include "export/diff/format.h"
#include "export/diff/wording.h"
#include "support/text.h"

#include <stdlib.h>

#include <libiberty/libiberty.h>

enum row_column {
    VERDICT,
    OLD,
    NEW,
    CHANGE,
    GROWTH,
    FUNCTION
};

static char *row_cell(const struct diff *diff, const struct diff_row *row, enum row_column column)
{
    switch (column) {
    case VERDICT:
        return xstrdup(diff_wording_of_verdict(row->verdict));
    case OLD:
    case NEW:
        return xstrdup(diff_figure_cycles(row, column == OLD ? DIFF_OLD : DIFF_NEW).text);
    case CHANGE:
        return xstrdup(diff_figure_change(row->change).text);
    case GROWTH:
        return xstrdup(diff_figure_growth(row).text);
    case FUNCTION:
        break;
    }
    char *why = diff_explain(diff, row);
    return reconcat(why, row->name, "  (", why, ")", NULL);
}

static void write_rows(const struct diff *diff, uint64_t top, const struct page *page)
{
    static const char *const headings[] = {"gate", "old", "new", "change", "growth", "function"};
    ARRAY(size_t) shown = {0};
    size_t hidden = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (diff_is_listed(row, shown.count, top)) {
            *ARRAY_PUSH(shown) = i;
        } else {
            hidden += diff_is_notable(row);
        }
    }
    if (shown.count == 0) {
        page_paragraph(page, "", "No function changed.");
        return;
    }
    struct grid grid = {0};
    for (enum row_column c = diff->options.has_limit ? VERDICT : OLD; c <= FUNCTION; c++) {
        grid_add_column(&grid, headings[c], c == VERDICT || c == FUNCTION, 0);
        for (size_t i = 0; i < shown.count; i++) {
            char *cell = row_cell(diff, &diff->rows.items[shown.items[i]], c);
            grid_add_cell(&grid, cell);
            free(cell);
        }
    }
    fputc('\n', page->stream);
    /* A line may wrap: cutting it would lose the reason. */
    struct page unlimited = *page;
    unlimited.width = 0;
    grid_flush(&grid, &unlimited);
    if (hidden) {
        page_paragraph(page, "", "%s more changed; --top all lists them.",
                       figure_count(hidden).text);
    }
    free(shown.items);
}

static void write_checks(const struct diff *diff, const struct page *page)
{
    static const char *const headings[] = {"gate", "found", "limit", "budget"};
    struct grid grid = {0};
    for (size_t c = 0; c < COUNT_OF(headings); c++) {
        grid_add_column(&grid, headings[c], c == 0 || c + 1 == COUNT_OF(headings), 0);
        for (size_t i = 0; i < diff->checks.count; i++) {
            const struct diff_check *check = &diff->checks.items[i];
            char *name = concat(check->key, " of ", check->subject, check->remark ? "  (" : NULL,
                                check->remark, ")", NULL);
            struct figure found = diff_figure_found(check);
            struct figure limit = diff_figure_limit(check);
            const char *cells[] = {diff_wording_of_verdict(check->verdict), found.text, limit.text,
                                   name};
            grid_add_cell(&grid, cells[c]);
            free(name);
        }
    }
    fputc('\n', page->stream);
    struct page unlimited = *page;
    unlimited.width = 0;
    grid_flush(&grid, &unlimited);
}

void diff_write_table(const struct diff *diff, const struct export_options *options, FILE *stream)
{
    const struct page page = {.stream = stream, .width = options->width};
    char *headline = diff_headline(diff);
    char *conclusion = diff_conclusion(diff);
    page_paragraph(&page, "", "%s", headline);
    if (diff->profiles[DIFF_OLD]) {
        write_rows(diff, options->top, &page);
    }
    if (diff->checks.count) {
        write_checks(diff, &page);
    }
    if (diff->notes.count || diff->doubts.count || conclusion) {
        fputc('\n', stream);
    }
    for (size_t i = 0; i < diff->notes.count; i++) {
        page_paragraph(&page, "Note: ", "%s", diff->notes.items[i]);
    }
    for (size_t i = 0; i < diff->doubts.count; i++) {
        const struct diff_doubt *doubt = &diff->doubts.items[i];
        page_paragraph(&page, doubt->is_accepted ? "Accepted doubt: " : "Doubt: ", "[%s] %s",
                       doubt->cause, doubt->text);
    }
    if (conclusion) {
        page_paragraph(&page, "", "%s", conclusion);
    }
    free(conclusion);
    free(headline);
}
