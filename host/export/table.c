/* SPDX-License-Identifier: MIT */
#include "export/table.h"

#include "export/calls.h"
#include "export/counters.h"
#include "export/figures.h"
#include "export/halt.h"
#include "export/loop.h"
#include "export/operators.h"
#include "export/ranking.h"
#include "export/snapshots.h"
#include "export/wording.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct table {
    const struct profile *profile;
    struct page page;
    struct ranking ranking;
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void begin_section(const struct table *table, const char *title)
{
    fputc('\n', table->page.stream);
    if (title) {
        page_paragraph(&table->page, "", "%s", title);
    }
}

static void write_cycles(const struct table *table)
{
    const struct profile *profile = table->profile;
    char *line =
        concat(profile->firmware ? profile->firmware : "Profile", profile->cpu ? " on " : "",
               profile->cpu ? profile->cpu : "", ": ", figure_count(profile->cycles).text, " ",
               profile_source_names[profile->source], " cycles", NULL);
    if (profile->time != PROFILE_TIME_UNKNOWN) {
        line = reconcat(line, line, ", ", figure_time(profile, profile->cycles, profile->ns).text,
                        " at ",
                        profile->time == PROFILE_TIME_ONE_RATE ? figure_rate(profile->clock_hz).text
                                                               : "a changing clock rate",
                        NULL);
    }
    if (profile->has_instructions) {
        line = reconcat(line, line, ", ", figure_count(profile->instructions).text, " instructions",
                        NULL);
    }
    page_paragraph(&table->page, "", "%s", line);
    free(line);
    page_paragraph(&table->page, "", "Cycles are %s%s%s.", wording_of_source(profile->source),
                   profile->clock ? ": " : "", profile->clock ? profile->clock : "");
}

static void write_heading(const struct table *table)
{
    const struct profile *profile = table->profile;
    if (profile->untimed) {
        page_paragraph(&table->page, "", "%s: calls only. Cycles are not known.",
                       profile->firmware ? profile->firmware : "Profile");
    } else {
        write_cycles(table);
    }
    if (profile->end != PROFILE_END_WHOLE || profile->losses.count > 0) {
        page_paragraph(&table->page, "", "%s: see below.",
                       profile->end != PROFILE_END_WHOLE ? wording_of_end(profile->end)
                                                         : "Some data was lost");
    }
}

enum column {
    SHARE,
    MARGIN,
    SAMPLES,
    CALLS,
    SELF,
    TOTAL,
    TIME,
    MINIMUM,
    MAXIMUM,
    FLAGS,
    COLUMN_COUNT
};

static const struct {
    const char *heading;
    unsigned dispensable;
} columns[COLUMN_COUNT] = {
    [SHARE] = {"share", 0},    [MARGIN] = {"margin", 0}, [SAMPLES] = {"samples", 1},
    [CALLS] = {"calls", 1},    [SELF] = {"self", 0},     [TOTAL] = {"total", 2},
    [TIME] = {"self time", 3}, [MINIMUM] = {"min", 5},   [MAXIMUM] = {"max", 4},
    [FLAGS] = {"flags", 0},
};

static struct figure cell_of(const struct profile *profile, const struct profile_function *row,
                             enum column column)
{
    switch (column) {
    case SHARE:
        return figure_share(row->self_cycles, profile->cycles);
    case MARGIN:
        return figure_share(row->margin_cycles, profile->cycles);
    case SAMPLES:
        return figure_count(row->samples);
    case CALLS:
        return row->calls || profile_is_function(row) ? figure_count(row->calls) : FIGURE_UNKNOWN;
    case SELF:
        return figure_count(row->self_cycles);
    case TOTAL:
        return figure_count(row->total_cycles);
    case TIME:
        return figure_time(profile, row->self_cycles, row->self_ns);
    case MINIMUM:
        return row->has_extremes ? figure_count(row->min_cycles) : FIGURE_UNKNOWN;
    case MAXIMUM:
        return row->has_extremes ? figure_count(row->max_cycles) : FIGURE_UNKNOWN;
    default:
        return figure_flags(ranking_flags(profile, row));
    }
}

static size_t count_flagged(const struct table *table, size_t rows, unsigned flags)
{
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        count +=
            (ranking_flags(table->profile, table->ranking.rows.items[i].function) & flags) != 0;
    }
    return count;
}

static void flush_with_names(const struct table *table, struct grid *grid)
{
    grid_add_column(grid, "function", true, 0);
    for (size_t i = 0; i < table->ranking.shown; i++) {
        grid_add_cell(grid, table->ranking.rows.items[i].label);
    }
    grid_flush(grid, &table->page);
}

static void write_rest(const struct table *table)
{
    const struct ranking *ranking = &table->ranking;
    size_t count = ranking->rows.count - ranking->shown;
    uint64_t cycles = 0;
    for (size_t i = ranking->shown; i < ranking->rows.count; i++) {
        cycles += ranking->rows.items[i].function->self_cycles;
    }
    if (count > 0) {
        page_paragraph(&table->page, "",
                       "... and %s more row%s with %s; --top all lists every row.",
                       figure_count(count).text, plural(count),
                       figure_share(cycles, table->profile->cycles).text);
    }
}

static bool is_known(const struct profile *profile, enum column column)
{
    switch (column) {
    case MARGIN:
    case SAMPLES:
        return profile->source == PROFILE_SAMPLED;
    case CALLS:
    case TOTAL:
    case MINIMUM:
    case MAXIMUM:
        return profile->source != PROFILE_SAMPLED;
    default:
        return column != TIME || profile->time != PROFILE_TIME_UNKNOWN;
    }
}

static void write_functions(const struct table *table)
{
    const struct ranking *ranking = &table->ranking;
    if (ranking->shown == 0) {
        if (table->profile->functions.count == 0) {
            begin_section(table, "No function was recorded.");
        }
        return;
    }
    struct grid grid = {0};
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        if (!is_known(table->profile, column) ||
            (column == FLAGS && count_flagged(table, ranking->shown, ~0U) == 0)) {
            continue;
        }
        grid_add_column(&grid, columns[column].heading, column == FLAGS,
                        columns[column].dispensable);
        for (size_t i = 0; i < ranking->shown; i++) {
            grid_add_cell(&grid,
                          cell_of(table->profile, ranking->rows.items[i].function, column).text);
        }
    }
    begin_section(table, NULL);
    flush_with_names(table, &grid);
    write_rest(table);
}

static struct figure event_cell(const struct table *table, size_t row, size_t event)
{
    const struct profile_event_count *counts = table->ranking.rows.items[row].function->events;
    struct figure cell = FIGURE_UNKNOWN;
    if (!table->profile->events.items[event].available) {
        return (struct figure){"unavailable"};
    }
    if (counts) {
        stpcpy(stpcpy(cell.text, counts[event].lower_bound ? ">=" : ""),
               figure_count(counts[event].self).text);
    }
    return cell;
}

/* No event is dropped on a narrow page: those that do not fit start another grid. */
static void write_events(const struct table *table)
{
    if (table->profile->events.count == 0 || table->ranking.shown == 0) {
        return;
    }
    begin_section(table, "Events in each function itself");
    struct grid grid = {0};
    for (size_t event = 0; event < table->profile->events.count; event++) {
        const char *name = table->profile->events.items[event].name;
        size_t width = text_width(name);
        for (size_t row = 0; row < table->ranking.shown; row++) {
            width = MAX(width, strlen(event_cell(table, row, event).text));
        }
        if (event > 0 && !grid_has_room(&grid, &table->page, width)) {
            flush_with_names(table, &grid);
            begin_section(table, NULL);
        }
        grid_add_column(&grid, name, false, 0);
        for (size_t row = 0; row < table->ranking.shown; row++) {
            grid_add_cell(&grid, event_cell(table, row, event).text);
        }
    }
    flush_with_names(table, &grid);
}

static void write_contexts(const struct table *table)
{
    static const char *const headings[] = {"share",         "cycles", "peak stack",
                                           "worst latency", "kind",   "context"};
    const struct profile *profile = table->profile;
    if (profile->contexts.count < 2) {
        return;
    }
    struct grid grid = {0};
    for (size_t column = 0; column < COUNT_OF(headings); column++) {
        bool is_machines = column == 2 || column == 3;
        if (is_machines && !profile->contexts.items[0].has_peak_stack) {
            continue;
        }
        grid_add_column(&grid, headings[column], column >= 4, is_machines);
        for (size_t i = 0; i < profile->contexts.count; i++) {
            const struct profile_context *context = &profile->contexts.items[i];
            struct figure share = figure_share(context->cycles, profile->cycles);
            struct figure cycles = figure_count(context->cycles);
            struct figure stack = figure_count(context->peak_stack_bytes);
            struct figure latency = figure_count(context->worst_latency_cycles);
            const char *cells[] = {share.text,
                                   cycles.text,
                                   context->has_peak_stack ? stack.text : "-",
                                   context->worst_latency_cycles ? latency.text : "-",
                                   profile_context_kind_names[context->kind],
                                   context->name};
            grid_add_cell(&grid, cells[column]);
        }
    }
    begin_section(table, NULL);
    grid_flush(&grid, &table->page);
}

static size_t count_all_flagged(const struct profile *profile, unsigned flags)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        count += (ranking_flags(profile, &profile->functions.items[i]) & flags) != 0;
    }
    for (size_t i = 0; i < profile->operator_tags.count; i++) {
        count += (profile->operator_tags.items[i].flags & flags) != 0;
    }
    for (size_t i = 0; i < profile->operators.count; i++) {
        count += (profile->operators.items[i].flags & flags) != 0;
    }
    for (size_t i = 0; i < profile->arcs.count; i++) {
        count += (profile->arcs.items[i].flags & flags) != 0;
    }
    for (size_t i = 0; i < profile->counters.count; i++) {
        count += (profile->counters.items[i].flags & flags) != 0;
    }
    for (size_t i = 0; i < profile->snapshots.count; i++) {
        count += (profile->snapshots.items[i].flags & flags) != 0;
    }
    return count;
}

static void write_flags(const struct table *table)
{
    if (count_all_flagged(table->profile, ~0U) > 0) {
        begin_section(table, "Flags");
    }
    for (unsigned bit = 0; profile_flag_names[bit]; bit++) {
        size_t count = count_all_flagged(table->profile, 1U << bit);
        if (count > 0) {
            page_paragraph(&table->page, "- ", "%s (%s row%s): %s", profile_flag_names[bit],
                           figure_count(count).text, plural(count), wording_of_flag(bit));
        }
    }
}

static void write_losses(const struct table *table)
{
    for (size_t i = 0; i < table->profile->losses.count; i++) {
        const struct profile_tally *loss = &table->profile->losses.items[i];
        if (i == 0) {
            begin_section(table, "Losses");
        }
        page_paragraph(&table->page, "- ", "%s (%s): %s", loss->name,
                       figure_count(loss->count).text, wording_of_loss(loss->name));
    }
}

static void write_notes(const struct table *table)
{
    for (size_t i = 0; i < table->profile->notes.count; i++) {
        if (i == 0) {
            begin_section(table, "Notes");
        }
        page_paragraph(&table->page, "- ", "%s", table->profile->notes.items[i]);
    }
}

static void write_statistics(const struct table *table)
{
    char *line = NULL;
    for (size_t i = 0; i < table->profile->statistics.count; i++) {
        const struct profile_tally *statistic = &table->profile->statistics.items[i];
        line = reconcat(line, line ? line : "", line ? ", " : "", statistic->name, " ",
                        figure_count(statistic->count).text, NULL);
    }
    if (line) {
        begin_section(table, NULL);
        page_paragraph(&table->page, "Statistics: ", "%s", line);
        free(line);
    }
}

void table_write_remarks(const struct profile *profile, const struct page *page)
{
    const struct table table = {.profile = profile, .page = *page};
    write_heading(&table);
    write_flags(&table);
    write_losses(&table);
    write_notes(&table);
}

void table_write_end(const struct profile *profile, const struct page *page, const char *lead)
{
    page_paragraph(page, lead, "%s: %s", wording_of_end(profile->end),
                   profile->end_reason ? profile->end_reason : "no reason was recorded");
    for (size_t i = 0; i < profile->backtrace.count; i++) {
        page_paragraph(page, i ? "  from " : "  in   ", "%s", profile->backtrace.items[i]);
    }
}

void table_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    struct table table = {
        profile, {stream, options->width, options->is_markdown}, ranking_make(profile, options)};
    write_heading(&table);
    halt_write_table(profile, &table.page);
    table_write_loop(profile, &table.page);
    write_functions(&table);
    calls_write_table(profile, options, &table.page);
    write_events(&table);
    write_contexts(&table);
    counters_write_table(profile, &table.page);
    snapshots_write_table(profile, &table.page);
    operators_write_table(profile, &table.page);
    write_flags(&table);
    write_losses(&table);
    write_notes(&table);
    write_statistics(&table);
    if (profile->end != PROFILE_END_WHOLE || profile->end_reason) {
        begin_section(&table, NULL);
        table_write_end(profile, &table.page, "");
    }
    ranking_free(&table.ranking);
}
