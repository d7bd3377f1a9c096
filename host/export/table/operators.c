/* SPDX-License-Identifier: MIT */
#include "export/table/operators.h"

#include "export/common/figures.h"
#include "support/text.h"

#include <string.h>

/* One profiler's operators, or its tags. */
struct section {
    const struct profile *profile;
    const struct page *page;
    const struct profile_operator *rows;
    size_t count;
    bool is_by_tag;
    uint64_t all_cycles;
};

static void begin_grid(const struct section *section, struct grid *grid)
{
    if (!section->is_by_tag) {
        grid_add_column(grid, "#", false, 0);
        for (size_t i = 0; i < section->count; i++) {
            grid_add_cell(grid, figure_count(section->rows[i].position).text);
        }
    }
}

static void flush_with_tags(const struct section *section, struct grid *grid)
{
    grid_add_column(grid, section->is_by_tag ? "tag" : "operator", true, 0);
    for (size_t i = 0; i < section->count; i++) {
        grid_add_cell(grid, section->rows[i].tag);
    }
    grid_flush(grid, section->page);
}

static void add_row(const struct section *section, const struct profile_operator *row,
                    bool has_unended, struct grid *grid)
{
    const struct profile *profile = section->profile;
    struct figure time = row->runs
                             ? figure_time(profile, figure_rounded(row->total_cycles, row->runs), 0)
                             : FIGURE_UNKNOWN;
    grid_add_row(
        grid, ink_of_share(section->is_by_tag ? row->total_cycles : 0, section->all_cycles),
        GRID_CELLS(GRID_IF(!section->is_by_tag, figure_count(row->position)),
                   row->runs ? figure_share(row->total_cycles, section->all_cycles).text : "-",
                   figure_count(row->runs).text, GRID_IF(has_unended, figure_count(row->unended)),
                   row->runs ? figure_count(row->total_cycles).text : "-",
                   figure_mean(row->total_cycles, row->runs).text,
                   GRID_IF(profile->time == PROFILE_TIME_ONE_RATE, time),
                   row->runs ? figure_count(row->min_cycles).text : "-",
                   row->runs ? figure_count(row->max_cycles).text : "-",
                   GRID_IF(row->flags, figure_flags(row->flags)), row->tag));
}

static void write_cycles(const struct section *section)
{
    const struct grid_heading headings[] = {
        {.text = "#"},
        {.text = "share"},
        {.text = "runs", .dispensable = 1},
        {.text = "unended", .dispensable = 2},
        {.text = "total"},
        {.text = "mean", .dispensable = 3},
        {.text = "mean time", .dispensable = 4},
        {.text = "min", .dispensable = 6},
        {.text = "max", .dispensable = 5},
        GRID_FLAGS,
        {.text = section->is_by_tag ? "tag" : "operator", .is_text = true},
    };
    bool has_unended = false;
    for (size_t i = 0; i < section->count; i++) {
        has_unended |= section->rows[i].unended > 0;
    }
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < section->count; i++) {
        add_row(section, &section->rows[i], has_unended, &grid);
    }
    grid_flush(&grid, section->page);
}

static struct figure event_cell(const struct section *section, size_t row, size_t column)
{
    const struct profile_operator_event *event = profile_operator_event(
        &section->rows[row], section->rows->events.items[column].name, column);
    struct figure cell = {"not counted"};
    if (event && event->samples && event->count / event->samples < 10 &&
        event->count % event->samples) {
        snprintf(cell.text, sizeof cell.text, "%s%.2g", event->lower_bound ? ">=" : "",
                 (double)event->count / (double)event->samples);
    } else if (event && event->samples) {
        stpcpy(stpcpy(cell.text, event->lower_bound ? ">=" : ""),
               figure_mean(event->count, event->samples).text);
    }
    return cell;
}

/* Events that do not fit the page start another grid. */
static void write_events(const struct section *section)
{
    size_t events = MIN(section->rows->events.count, PROFILE_MAX_OPERATOR_EVENTS);
    struct grid grid = {0};
    for (size_t column = 0; column < events; column++) {
        const char *name = section->rows->events.items[column].name;
        size_t width = text_width(name);
        for (size_t row = 0; row < section->count; row++) {
            width = MAX(width, strlen(event_cell(section, row, column).text));
        }
        if (column && !grid_has_room(&grid, section->page, width)) {
            flush_with_tags(section, &grid);
        }
        if (!grid.columns.count) {
            page_section(section->page, "Hardware events in a run, on average");
            begin_grid(section, &grid);
        }
        grid_add_column(&grid, name, false, 0);
        for (size_t row = 0; row < section->count; row++) {
            grid_add_cell(&grid, event_cell(section, row, column).text);
        }
    }
    if (events) {
        flush_with_tags(section, &grid);
    }
}

/* Makes the section this profiler's rows from `*next` on, and moves `*next` past them. */
static void take_rows(struct section *section, const struct profile_operator *rows, size_t count,
                      size_t *next, const char *profiler)
{
    section->count = 0;
    for (; *next < count && strcmp(rows[*next].profiler, profiler) == 0; ++*next) {
        section->rows = section->count++ ? section->rows : &rows[*next];
        section->all_cycles += rows[*next].total_cycles;
    }
}

static void write_section(const struct section *section)
{
    if (section->count) {
        page_section(section->page, "Operators of %s%s, in cycles", section->rows->profiler,
                     section->is_by_tag ? " by tag" : "");
        write_cycles(section);
        write_events(section);
    }
}

void operators_write_table(const struct profile *profile, const struct page *page)
{
    size_t next_operator = 0;
    size_t next_tag = 0;
    while (next_operator < profile->operators.count || next_tag < profile->operator_tags.count) {
        const char *profiler = next_tag < profile->operator_tags.count
                                   ? profile->operator_tags.items[next_tag].profiler
                                   : profile->operators.items[next_operator].profiler;
        struct section operators = {.profile = profile, .page = page};
        struct section tags = {.profile = profile, .page = page, .is_by_tag = true};
        take_rows(&operators, profile->operators.items, profile->operators.count, &next_operator,
                  profiler);
        take_rows(&tags, profile->operator_tags.items, profile->operator_tags.count, &next_tag,
                  profiler);
        operators.all_cycles = MAX(operators.all_cycles, tags.all_cycles);
        write_section(&operators);
        write_section(&tags);
    }
}
