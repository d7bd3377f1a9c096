/* SPDX-License-Identifier: MIT */
#include "export/table/counters.h"

#include "export/common/figures.h"
#include "support/arithmetic.h"

static struct figure time_if(bool is_known, uint64_t units, uint64_t hz)
{
    const struct profile clock = {.time = PROFILE_TIME_ONE_RATE, .clock_hz = hz};
    return is_known ? figure_time(&clock, units, 0) : FIGURE_UNKNOWN;
}

static void flush_with_title(struct grid *grid, const char *title, const struct page *page)
{
    if (grid_has_rows(grid)) {
        page_section(page, "%s", title);
    }
    grid_flush(grid, page);
}

static void write_figures(const struct profile *profile, const struct page *page)
{
    static const struct grid_heading headings[] = {
        {.text = "events"},
        {.text = "total", .dispensable = 3},
        {.text = "mean"},
        {.text = "min", .dispensable = 2},
        {.text = "max"},
        {.text = "deviation", .dispensable = 4},
        {.text = "kind", .is_text = true, .dispensable = 1},
        GRID_FLAGS,
        {.text = "counter", .is_text = true},
    };
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < profile->counters.count; i++) {
        const struct profile_counter *row = &profile->counters.items[i];
        grid_add_row(&grid, INK_PLAIN,
                     GRID_CELLS(figure_count(row->events).text,
                                time_if(row->samples, row->total, row->hz).text,
                                time_if(row->samples, row->mean_ns, NS_IN_A_SECOND).text,
                                time_if(row->samples, row->min, row->hz).text,
                                time_if(row->samples, row->max, row->hz).text,
                                time_if(row->samples, row->deviation_ns, NS_IN_A_SECOND).text,
                                profile_counter_kind_names[row->kind],
                                GRID_IF(row->flags, figure_flags(row->flags)), row->name));
    }
    flush_with_title(&grid, "Named counters", page);
}

static void write_percentiles(const struct profile *profile, const struct page *page)
{
    static const struct grid_heading headings[] = {
        {.text = "p50"},    {.text = "p99"},      {.text = "p99.9"},
        {.text = "budget"}, {.text = "overruns"}, {.text = "counter", .is_text = true},
    };
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < profile->counters.count; i++) {
        const struct profile_counter *row = &profile->counters.items[i];
        if (row->has_percentiles || row->budget_us) {
            grid_add_row(
                &grid, INK_PLAIN,
                GRID_CELLS(time_if(row->has_percentiles, row->p50_ns, NS_IN_A_SECOND).text,
                           time_if(row->has_percentiles, row->p99_ns, NS_IN_A_SECOND).text,
                           time_if(row->has_percentiles, row->p999_ns, NS_IN_A_SECOND).text,
                           time_if(row->budget_us, row->budget_us, NS_IN_A_SECOND / 1000).text,
                           row->budget_us ? figure_count(row->overruns).text : "-", row->name));
        }
    }
    flush_with_title(&grid, "Percentiles, within 6.25%, and budgets", page);
}

static void write_latency(const struct profile *profile, const struct page *page)
{
    static const struct grid_heading headings[] = {{.text = "events"},
                                                   {.text = "latency", .is_text = true}};
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < profile->latency.count; i++) {
        const struct profile_tally *bucket = &profile->latency.items[i];
        grid_add_row(&grid, INK_PLAIN, GRID_CELLS(figure_count(bucket->count).text, bucket->name));
    }
    page_gap(page);
    grid_flush(&grid, page);
}

void counters_write_table(const struct profile *profile, const struct page *page)
{
    write_figures(profile, page);
    write_percentiles(profile, page);
    if (profile->latency.count) {
        write_latency(profile, page);
    }
}
