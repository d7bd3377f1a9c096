/* SPDX-License-Identifier: MIT */
#include "export/html/changes.h"

#include "export/common/json_text.h"
#include "export/diff/wording.h"

#include <math.h>
#include <stdlib.h>

/* Takes the text. */
static json_t *sentence(char *text)
{
    json_t *string = json_of_text(text);
    free(text);
    return string;
}

static json_t *row_of(const struct diff *diff, const struct diff_row *row)
{
    const double most_growth = 1e12; /* JSON has no infinity */
    return json_pack("[o o s b s s s f o]", json_of_text(row->name),
                     sentence(diff_explain(diff, row)), diff_wording_of_verdict(row->verdict),
                     diff_is_notable(row), diff_figure_cycles(row, DIFF_OLD).text,
                     diff_figure_cycles(row, DIFF_NEW).text, diff_figure_growth(row).text,
                     fmax(fmin(row->growth, most_growth), -most_growth),
                     json_string(diff_figure_change(row->change).text));
}

static json_t *check_of(const struct diff_check *check)
{
    return json_pack("{so ss ss ss so ss}", "subject", json_of_text(check->subject), "key",
                     check->key, "limit", diff_figure_limit(check).text, "found",
                     diff_figure_found(check).text, "remark", json_of_text(check->remark),
                     "verdict", diff_wording_of_verdict(check->verdict));
}

static json_t *doubt_of(const struct diff_doubt *doubt)
{
    return json_pack("{ss so sb}", "cause", doubt->cause, "text", json_of_text(doubt->text),
                     "is_accepted", doubt->is_accepted);
}

json_t *html_changes(const struct diff *diff)
{
    json_t *rows = json_array();
    json_t *places = json_array();
    json_t *checks = json_array();
    json_t *doubts = json_array();
    json_t *notes = json_array();
    bool has_old = diff->profiles[DIFF_OLD];
    for (size_t i = 0; has_old && i < diff->rows.count; i++) {
        json_array_append_new(rows, row_of(diff, &diff->rows.items[i]));
    }
    for (size_t i = 0; has_old && i < diff->profiles[DIFF_NEW]->functions.count; i++) {
        json_array_append_new(places, json_integer(diff->row_of[DIFF_NEW][i]));
    }
    for (size_t i = 0; i < diff->checks.count; i++) {
        json_array_append_new(checks, check_of(&diff->checks.items[i]));
    }
    for (size_t i = 0; i < diff->doubts.count; i++) {
        json_array_append_new(doubts, doubt_of(&diff->doubts.items[i]));
    }
    for (size_t i = 0; i < diff->notes.count; i++) {
        json_array_append_new(notes, json_of_text(diff->notes.items[i]));
    }
    return json_pack("{so so sb sb so so so so so}", "headline", sentence(diff_headline(diff)),
                     "conclusion", sentence(diff_conclusion(diff)), "has_failed",
                     diff_count_failures(diff) > 0, "has_limit", diff->options.has_limit, "rows",
                     rows, "row_of", places, "checks", checks, "doubts", doubts, "notes", notes);
}
