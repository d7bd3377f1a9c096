/* SPDX-License-Identifier: MIT */
#include "export/table/top.h"

#include "export/common/figures.h"
#include "export/common/layout.h"
#include "export/common/ranking.h"
#include "export/table/table.h"
#include "profile/twins.h"

#include <stdlib.h>
#include <string.h>

enum {
    MS_IN_A_SECOND = 1000
};

struct view {
    struct page page;
    const struct export_options *options;
    uint64_t span_ms; /* 0 if there is no earlier reading */
};

static uint64_t growth(uint64_t before, uint64_t now)
{
    return now > before ? now - before : 0;
}

static struct figure rate_of(const struct view *view, uint64_t count)
{
    return view->span_ms
               ? figure_count((count * MS_IN_A_SECOND + view->span_ms / 2) / view->span_ms)
               : FIGURE_UNKNOWN;
}

/* The rows borrow their names. */
static struct profile subtract(const struct profile *before, const struct profile *now)
{
    struct twins twins = twins_index(before);
    struct profile change = {.cycles = now->cycles - before->cycles};
    for (size_t i = 0; i < now->functions.count; i++) {
        struct profile_function row = now->functions.items[i];
        const struct profile_function *twin = twins_find(&twins, &row);
        /* The difference of two lower bounds is not one. */
        row.flags |= twin->flags & (PROFILE_LOWER_BOUND | PROFILE_ESTIMATE) ? PROFILE_ESTIMATE : 0;
        row.flags &= twin->flags & PROFILE_LOWER_BOUND ? ~(unsigned)PROFILE_LOWER_BOUND : ~0U;
        row.calls = growth(twin->calls, row.calls);
        row.self_cycles = growth(twin->self_cycles, row.self_cycles);
        row.total_cycles = growth(twin->total_cycles, row.total_cycles);
        if (row.calls || row.self_cycles) {
            *ARRAY_PUSH(change.functions) = row;
        }
    }
    free(twins.rows.items);
    return change;
}

static void write_functions(const struct view *view, const struct profile *change,
                            struct ranking ranking)
{
    static const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "self", .dispensable = 1},
        {.text = "calls", .dispensable = 4},
        {.text = "calls/s"},
        {.text = "self/call", .dispensable = 2},
        {.text = "max ever", .dispensable = 3},
        GRID_FLAGS,
        GRID_FUNCTIONS("function"),
    };
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < ranking.shown; i++) {
        const struct profile_function *row = ranking.rows.items[i].function;
        bool has_calls = profile_is_function(row);
        grid_add_row(
            &grid, ink_of_share(row->self_cycles, change->cycles),
            GRID_CELLS(figure_share(row->self_cycles, row->untimed ? 0 : change->cycles).text,
                       row->untimed ? "-" : figure_count(row->self_cycles).text,
                       has_calls ? figure_count(row->calls).text : "-",
                       has_calls ? rate_of(view, row->calls).text : "-",
                       figure_mean(row->self_cycles, row->untimed ? 0 : row->calls).text,
                       row->has_extremes ? figure_count(row->max_cycles).text : "-",
                       figure_flags(row->flags).text, ranking.rows.items[i].label));
    }
    if (ranking.shown) {
        page_gap(&view->page);
    }
    grid_flush(&grid, &view->page);
    ranking_free(&ranking);
}

/* Counters come in the order of their pool, so the search starts where the last one ended. */
static struct profile_counter counter_change(const struct profile *before,
                                             struct profile_counter counter, size_t *next)
{
    for (size_t i = 0; i < before->counters.count; i++) {
        size_t index = (*next + i) % before->counters.count;
        const struct profile_counter *twin = &before->counters.items[index];
        if (twin->handle == counter.handle && strcmp(twin->name, counter.name) == 0) {
            *next = index + 1;
            counter.flags |= twin->flags || twin->events > counter.events ? PROFILE_ESTIMATE : 0;
            counter.events -= twin->events <= counter.events ? twin->events : 0;
            break;
        }
    }
    return counter;
}

static void write_counters(const struct view *view, const struct profile *before,
                           const struct profile *now)
{
    static const struct grid_heading headings[] = {
        {.text = "events"}, {.text = "events/s"}, GRID_FLAGS, {.text = "counter", .is_text = true}};
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0, next = 0; i < now->counters.count; i++) {
        struct profile_counter counter = counter_change(before, now->counters.items[i], &next);
        grid_add_row(&grid, INK_PLAIN,
                     GRID_CELLS(figure_count(counter.events).text,
                                rate_of(view, counter.events).text,
                                figure_flags(counter.flags).text, counter.name));
    }
    page_gap(&view->page);
    grid_flush(&grid, &view->page);
}

static bool has_restarted(const struct profile *before, const struct profile *now)
{
    bool has_rebooted = now->dump_number && now->dump_number <= before->dump_number;
    if (has_rebooted || now->core_changes != before->core_changes) {
        return true;
    }
    bool has_shrunk = now->cycles < before->cycles;
    struct twins twins = twins_index(now);
    for (size_t i = 0; i < before->functions.count; i++) {
        const struct profile_function *row = &before->functions.items[i];
        has_shrunk |=
            !(row->flags & PROFILE_ESTIMATE) && twins_find(&twins, row)->calls < row->calls;
    }
    free(twins.rows.items);
    return has_shrunk;
}

static void write_heading(const struct view *view, const struct profile *now, uint64_t cycles,
                          bool is_restart)
{
    const char *name = now->firmware ? now->firmware : "Profile";
    struct figure count = now->untimed ? (struct figure){"untimed"} : figure_count(cycles);
    if (view->span_ms) {
        page_paragraph(&view->page, "", "%s: %s cycles in the last %.2f s", name, count.text,
                       (double)view->span_ms / MS_IN_A_SECOND);
    } else {
        page_paragraph(&view->page, "", "%s: %s cycles since counting %s", name, count.text,
                       is_restart ? "began again, or the clock changed" : "began");
    }
}

void top_write(const struct profile *before, const struct profile *now, uint64_t span_ms,
               const struct export_options *options, FILE *stream)
{
    static const struct profile nothing;
    /* Samples, and a loop's kept iterations, are no running sums. */
    bool has_sums = now->counters.count > 0;
    for (size_t i = 0; i < now->functions.count; i++) {
        has_sums |= profile_is_function(&now->functions.items[i]);
    }
    if (!has_sums || now->source == PROFILE_SAMPLED || now->loop.count) {
        table_write(now, options, stream);
        return;
    }
    bool is_restart = before && has_restarted(before, now);
    before = before && !is_restart ? before : &nothing;
    struct view view = {export_page(options, stream), options, before == &nothing ? 0 : span_ms};
    struct profile change = subtract(before, now);
    write_heading(&view, now, change.cycles, is_restart);
    write_functions(&view, &change, ranking_make(&change, options));
    write_functions(&view, &change, ranking_make_untimed(&change, options));
    if (now->counters.count) {
        write_counters(&view, before, now);
    }
    table_list_losses(now, &view.page);
    free(change.functions.items);
}
