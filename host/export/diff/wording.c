/* SPDX-License-Identifier: MIT */
#include "export/diff/wording.h"

#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

#define LARGEST_CHANGE 1e19 /* that a uint64_t holds */

static struct figure marked(struct figure plain, unsigned flags)
{
    struct figure figure;
    const char *estimate = flags & PROFILE_ESTIMATE ? "~" : "";
    stpcpy(stpcpy(figure.text, flags & PROFILE_LOWER_BOUND ? ">=" : estimate), plain.text);
    return figure;
}

static struct figure figure_size(double cycles)
{
    return figure_count((uint64_t)fmin(round(fabs(cycles)), LARGEST_CHANGE));
}

struct figure diff_figure_change(double cycles)
{
    struct figure figure;
    stpcpy(stpcpy(figure.text, cycles > 0 ? "+" : cycles < 0 ? "-" : ""), figure_size(cycles).text);
    return figure;
}

struct figure diff_figure_growth(const struct diff_row *row)
{
    struct figure figure = {"new"};
    double percent = 100 * row->growth;
    if (fabs(percent) < 0.005) {
        return diff_fails(row->verdict) && percent > 0 ? (struct figure){"<0.01%"}
                                                       : (struct figure){"0%"};
    }
    if (isfinite(percent)) {
        snprintf(figure.text, sizeof figure.text, "%+.*f%%", fabs(percent) < 10 ? 2 : 1, percent);
    }
    return figure;
}

struct figure diff_figure_cycles(const struct diff_row *row, enum diff_age age)
{
    const struct diff_side *side = &row->sides[age];
    if (side->function ? side->function->untimed : !side->self_cycles) {
        return FIGURE_UNKNOWN;
    }
    return marked(figure_count(side->self_cycles), side->flags);
}

/* With digits enough to tell a figure from a limit that it is near. */
static struct figure figure_amount(double amount, enum diff_unit unit)
{
    static const char *const times[] = {"ns", "us", "ms", "s"};
    struct figure figure = figure_size(amount);
    size_t step = 0;
    for (; unit == DIFF_NS && amount >= 1000 && step + 1 < COUNT_OF(times); step++) {
        amount /= 1000;
    }
    if (unit == DIFF_NS) {
        snprintf(figure.text, sizeof figure.text, "%.5g %s", amount, times[step]);
    } else if (unit == DIFF_FRACTION) {
        snprintf(figure.text, sizeof figure.text, "%.4g%%", 100 * amount);
    } else {
        stpcpy(strchr(figure.text, '\0'), unit == DIFF_BYTES ? " bytes" : " cycles");
    }
    return figure;
}

struct figure diff_figure_limit(const struct diff_check *check)
{
    return figure_amount(check->limit, check->unit);
}

struct figure diff_figure_found(const struct diff_check *check)
{
    return check->has_found ? marked(figure_amount(check->found, check->unit), check->flags)
                            : FIGURE_UNKNOWN;
}

const char *diff_wording_of_verdict(enum diff_verdict verdict)
{
    static const char *const words[] = {"ok", "noise", "UNPROVEN", "FAIL"};
    return words[verdict];
}

/* Takes the clause. */
static void add_clause(char **text, const char *separator, char *clause)
{
    *text = reconcat(*text, *text ? *text : "", *text ? separator : "", clause, NULL);
    free(clause);
}

static struct figure figure_each(const struct diff_side *side)
{
    double each = (double)side->self_cycles / (double)MAX(side->calls, 1);
    struct figure figure = figure_size(each);
    if (each < 100) {
        snprintf(figure.text, sizeof figure.text, "%.3g", each);
    }
    return figure;
}

static void explain_calls(const struct diff_row *row, char **text)
{
    const struct diff_side *older = &row->sides[DIFF_OLD];
    const struct diff_side *newer = &row->sides[DIFF_NEW];
    if (row->kind == DIFF_ADDED || row->kind == DIFF_GONE) {
        add_clause(text, "; ", xstrdup(diff_kind_names[row->kind]));
        return;
    }
    if (older->calls != newer->calls && (row->by_calls != 0 || row->moved == 0)) {
        add_clause(text, "; ",
                   text_format("%s calls: %s -> %s", newer->calls > older->calls ? "more" : "fewer",
                               figure_count(older->calls).text, figure_count(newer->calls).text));
    }
    const char *way = row->by_cost > 0 ? "dearer" : "cheaper";
    struct figure before = figure_each(older);
    struct figure after = figure_each(newer);
    if (row->by_cost != 0 && older->calls && newer->calls && row->moved == 0 &&
        strcmp(before.text, after.text) != 0) {
        add_clause(text, "; ",
                   text_format("%s calls: %s -> %s each", way, before.text, after.text));
    } else if (row->by_cost != 0) {
        add_clause(text, "; ", text_format("%s by %s", way, figure_size(row->by_cost).text));
    }
}

char *diff_explain(const struct diff *diff, const struct diff_row *row)
{
    char *text = NULL;
    if (row->old_name) {
        add_clause(&text, "; ", text_format("renamed from %s", row->old_name));
    }
    if (row->moved != 0 && row->partner != PROFILE_NONE) {
        add_clause(&text, "; ",
                   text_format("moved %s %s %s%s", figure_size(row->moved).text,
                               row->moved > 0 ? "from" : "to", diff->rows.items[row->partner].name,
                               row->has_more_partners ? " and others" : ""));
    }
    if (row->is_spare) {
        add_clause(&text, "; ", xstrdup("not in the total"));
    } else {
        explain_calls(row, &text);
    }
    if (row->verdict == DIFF_NOISE) {
        add_clause(&text, "; ",
                   xstrdup(row->call_price > 0 ? "within the price of the new calls"
                                               : "within the margin of error"));
    } else if (row->verdict == DIFF_UNPROVEN) {
        add_clause(&text, "; ", xstrdup("a lower bound proves no limit"));
    }
    return text ? text : xstrdup("no change");
}

char *diff_headline(const struct diff *diff)
{
    const struct diff_row *total = &diff->total;
    const struct profile *newer = diff->profiles[DIFF_NEW];
    char *origin = concat(profile_source_names[newer->source], newer->cpu ? ", " : "",
                          newer->cpu ? newer->cpu : "", NULL);
    char *text =
        diff->profiles[DIFF_OLD]
            ? text_format("Awake cycles (%s): %s -> %s, %s%s.", origin,
                          diff_figure_cycles(total, DIFF_OLD).text,
                          diff_figure_cycles(total, DIFF_NEW).text, diff_figure_growth(total).text,
                          total->pace == 1 ? "" : " for equal work")
            : text_format("Budgets of one profile (%s).", origin);
    free(origin);
    return text;
}

static void add_count(char **text, size_t count, const char *one, const char *several)
{
    if (count) {
        add_clause(text, "; ",
                   text_format("%s %s", figure_count(count).text, count == 1 ? one : several));
    }
}

static char *list_failures(const struct diff *diff)
{
    size_t rows[DIFF_FAIL + 1] = {0};
    size_t checks[DIFF_FAIL + 1] = {0};
    size_t doubts = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        rows[diff->rows.items[i].verdict]++;
    }
    for (size_t i = 0; i < diff->checks.count; i++) {
        checks[diff->checks.items[i].verdict]++;
    }
    for (size_t i = 0; i < diff->doubts.count; i++) {
        doubts += !diff->doubts.items[i].is_accepted;
    }
    char *text = NULL;
    if (diff->total.verdict == DIFF_FAIL || rows[DIFF_FAIL]) {
        text = diff->total.verdict == DIFF_FAIL ? xstrdup("the total") : NULL;
        if (rows[DIFF_FAIL]) {
            add_clause(&text, " and ",
                       text_format("%s function%s", figure_count(rows[DIFF_FAIL]).text,
                                   rows[DIFF_FAIL] == 1 ? "" : "s"));
        }
        add_clause(&text, " ", text_format("grew by more than %g%%", 100 * diff->options.limit));
    }
    add_count(&text, checks[DIFF_FAIL], "budget is broken", "budgets are broken");
    add_count(&text,
              rows[DIFF_UNPROVEN] + checks[DIFF_UNPROVEN] + (diff->total.verdict == DIFF_UNPROVEN),
              "limit cannot be shown to hold", "limits cannot be shown to hold");
    add_count(&text, doubts, "doubt about the profiles", "doubts about the profiles");
    return text;
}

char *diff_conclusion(const struct diff *diff)
{
    if (!diff_is_gate(diff)) {
        return NULL;
    }
    char *text = list_failures(diff);
    if (text) {
        return reconcat(text, "Failed: ", text, ".", NULL);
    }
    if (diff->options.has_limit) {
        bool has_noise = diff->total.verdict == DIFF_NOISE ||
                         (diff->rows.count && diff->rows.items[0].verdict == DIFF_NOISE);
        text = text_format("nothing grew by more than %g%%%s", 100 * diff->options.limit,
                           has_noise ? ", noise aside" : "");
    }
    add_count(&text, diff->checks.count, "budget holds", "budgets hold");
    return reconcat(text, "Passed: ", text, ".", NULL);
}

bool diff_is_notable(const struct diff_row *row)
{
    return row->change != 0 || row->moved != 0 || row->old_name || row->verdict != DIFF_PASS ||
           row->sides[DIFF_OLD].calls != row->sides[DIFF_NEW].calls;
}

bool diff_is_listed(const struct diff_row *row, size_t shown, uint64_t top)
{
    return diff_is_notable(row) && (!top || shown < top || row->verdict == DIFF_FAIL);
}
