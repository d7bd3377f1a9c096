/* SPDX-License-Identifier: MIT */
#include "export/table/table.h"

#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/common/wording.h"
#include "export/table/calls.h"
#include "export/table/counters.h"
#include "export/table/halt.h"
#include "export/table/loop.h"
#include "export/table/operators.h"
#include "export/table/snapshots.h"
#include "export/views/views.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct table {
    const struct profile *profile;
    const struct export_options *options;
    struct page page;
    struct ranking ranking;
};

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
    page_inked(&table->page, INK_BOLD, "%s", line);
    free(line);
    page_paragraph(&table->page, "", "Cycles are %s%s%s.", wording_of_source(profile->source),
                   profile->clock ? ": " : "", profile->clock ? profile->clock : "");
}

static void write_heading(const struct table *table)
{
    const struct profile *profile = table->profile;
    if (profile->untimed) {
        page_inked(&table->page, INK_BOLD, "%s: calls only. Cycles are not known.",
                   profile->firmware ? profile->firmware : "Profile");
    } else {
        write_cycles(table);
    }
    if (profile->end != PROFILE_END_WHOLE || profile->losses.count > 0) {
        page_inked(&table->page, INK_CAUTION, "%s: see below.",
                   profile->end != PROFILE_END_WHOLE ? wording_of_end(profile->end)
                                                     : "Some data was lost");
    }
}

static void flush_with_names(const struct table *table, struct grid *grid)
{
    grid_add_column(grid, "function", true, 0);
    ARRAY_LAST(grid->columns).heading.has_functions = true;
    for (size_t i = 0; i < table->ranking.shown; i++) {
        grid_add_cell(grid, table->ranking.rows.items[i].label);
    }
    grid_flush(grid, &table->page);
}

static void add_function(const struct profile *profile, const struct ranked_row *ranked,
                         struct grid *grid)
{
    const struct profile_function *row = ranked->function;
    bool is_sampled = profile->source == PROFILE_SAMPLED;
    unsigned flags = ranking_flags(profile, row);
    struct figure calls =
        row->calls || profile_is_function(row) ? figure_count(row->calls) : FIGURE_UNKNOWN;
    struct figure least = row->has_extremes ? figure_count(row->min_cycles) : FIGURE_UNKNOWN;
    struct figure most = row->has_extremes ? figure_count(row->max_cycles) : FIGURE_UNKNOWN;
    grid_add_row(grid, ink_of_share(row->self_cycles, profile->cycles),
                 GRID_CELLS(figure_share(row->self_cycles, profile->cycles).text,
                            GRID_IF(is_sampled, figure_share(row->margin_cycles, profile->cycles)),
                            GRID_IF(is_sampled, figure_count(row->samples)),
                            GRID_IF(!is_sampled, calls), figure_count(row->self_cycles).text,
                            GRID_IF(!is_sampled, figure_count(row->total_cycles)),
                            GRID_IF(profile->time != PROFILE_TIME_UNKNOWN,
                                    figure_time(profile, row->self_cycles, row->self_ns)),
                            GRID_IF(!is_sampled, least), GRID_IF(!is_sampled, most),
                            GRID_IF(flags, figure_flags(flags)), ranked->label));
}

static void write_functions(const struct table *table)
{
    enum sort_key sort = table->options->rows.sort; /* its column stays on a narrow page */
    const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "margin"},
        {.text = "samples", .dispensable = 1},
        {.text = "calls", .dispensable = sort == SORT_CALLS ? 0 : 1},
        {.text = "self"},
        {.text = "total", .dispensable = sort == SORT_TOTAL ? 0 : 2},
        {.text = "self time", .dispensable = 3},
        {.text = "min", .dispensable = 5},
        {.text = "max", .dispensable = sort == SORT_MAX ? 0 : 4},
        GRID_FLAGS,
        GRID_FUNCTIONS("function"),
    };
    const struct ranking *ranking = &table->ranking;
    if (table->profile->functions.count == 0) {
        page_section(&table->page, "No function was recorded.");
    } else if (ranking->shown > 0 || ranking->filtered.count > 0) {
        page_gap(&table->page);
    }
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < ranking->shown; i++) {
        add_function(table->profile, &ranking->rows.items[i], &grid);
    }
    grid_flush(&grid, &table->page);
    ranking_write_left_out(ranking, table->profile->cycles, &table->page);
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
    page_section(&table->page, "Events in each function itself");
    struct grid grid = {0};
    for (size_t event = 0; event < table->profile->events.count; event++) {
        const char *name = table->profile->events.items[event].name;
        size_t width = text_width(name);
        for (size_t row = 0; row < table->ranking.shown; row++) {
            width = MAX(width, strlen(event_cell(table, row, event).text));
        }
        if (event > 0 && !grid_has_room(&grid, &table->page, width)) {
            flush_with_names(table, &grid);
            page_gap(&table->page);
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
    static const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "cycles"},
        {.text = "peak stack", .dispensable = 1},
        {.text = "worst latency", .dispensable = 1},
        {.text = "kind", .is_text = true},
        {.text = "context", .is_text = true},
    };
    const struct profile *profile = table->profile;
    if (profile->contexts.count < 2) {
        return;
    }
    bool is_machines = profile->contexts.items[0].has_peak_stack;
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < profile->contexts.count; i++) {
        const struct profile_context *context = &profile->contexts.items[i];
        uint64_t cycles = context->worst_latency_cycles;
        struct figure stack =
            context->has_peak_stack ? figure_count(context->peak_stack_bytes) : FIGURE_UNKNOWN;
        struct figure latency = cycles ? figure_count(cycles) : FIGURE_UNKNOWN;
        grid_add_row(&grid, INK_PLAIN,
                     GRID_CELLS(figure_share(context->cycles, profile->cycles).text,
                                figure_count(context->cycles).text, GRID_IF(is_machines, stack),
                                GRID_IF(is_machines, latency),
                                profile_context_kind_names[context->kind], context->name));
    }
    page_gap(&table->page);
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
        page_section(&table->page, "Flags");
    }
    for (unsigned bit = 0; profile_flag_names[bit]; bit++) {
        size_t count = count_all_flagged(table->profile, 1U << bit);
        if (count > 0) {
            page_paragraph(&table->page, "- ", "%s (%s row%s): %s", profile_flag_names[bit],
                           figure_count(count).text, figure_plural(count), wording_of_flag(bit));
        }
    }
}

void table_list_losses(const struct profile *profile, const struct page *page)
{
    for (size_t i = 0; i < profile->losses.count; i++) {
        const struct profile_tally *loss = &profile->losses.items[i];
        page_paragraph(page, "- ", "%s (%s): %s", loss->name, figure_count(loss->count).text,
                       wording_of_loss(loss->name));
    }
}

static void write_losses(const struct table *table)
{
    if (table->profile->losses.count > 0) {
        page_section(&table->page, "Losses");
    }
    table_list_losses(table->profile, &table->page);
}

static void write_notes(const struct table *table)
{
    for (size_t i = 0; i < table->profile->notes.count; i++) {
        if (i == 0) {
            page_section(&table->page, "Notes");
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
        page_gap(&table->page);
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

static void write_lists(struct table *table)
{
    const struct profile *profile = table->profile;
    table->ranking = ranking_make(profile, table->options);
    halt_write_table(profile, &table->page);
    table_write_loop(profile, &table->page);
    write_functions(table);
    calls_write_table(profile, table->options, &table->page);
    write_events(table);
    write_contexts(table);
    counters_write_table(profile, &table->page);
    snapshots_write_table(profile, &table->page);
    operators_write_table(profile, &table->page);
    ranking_free(&table->ranking);
}

void table_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    struct table table = {
        .profile = profile, .options = options, .page = export_page(options, stream)};
    bool has_view = choice_has_view(&options->views);
    write_heading(&table);
    if (has_view) {
        views_write(&(struct view){profile, options, table.page});
    } else {
        write_lists(&table);
    }
    write_flags(&table);
    write_losses(&table);
    write_notes(&table);
    if (!has_view) {
        write_statistics(&table);
    }
    if (profile->end != PROFILE_END_WHOLE || profile->end_reason) {
        page_gap(&table.page);
        table_write_end(profile, &table.page, "");
    }
}

void table_write_markdown(const struct profile *profile, const struct export_options *options,
                          FILE *stream)
{
    struct export_options as_markdown = *options;
    as_markdown.width = 0;
    as_markdown.is_markdown = true;
    fputs("### cycspan profile\n", stream);
    table_write(profile, &as_markdown, stream);
}
