/* SPDX-License-Identifier: MIT */
#include "export/table/snapshots.h"

#include "export/common/figures.h"

#include <string.h>

static void write_cycles(const struct profile *profile, const struct page *page)
{
    enum {
        TIME = 2,
        FLAGS = 5,
        NAME
    };
    static const char *const headings[] = {"spans", "cycles", "time",    "min",
                                           "max",   "flags",  "snapshot"};
    static const unsigned dispensable[COUNT_OF(headings)] = {0, 0, 1, 3, 2};
    unsigned flags = 0;
    for (size_t i = 0; i < profile->snapshots.count; i++) {
        flags |= profile->snapshots.items[i].flags;
    }
    struct grid grid = {0};
    for (size_t column = 0; column < COUNT_OF(headings); column++) {
        if ((column == TIME && profile->time != PROFILE_TIME_ONE_RATE) ||
            (column == FLAGS && !flags)) {
            continue;
        }
        grid_add_column(&grid, headings[column], column >= FLAGS, dispensable[column]);
        for (size_t i = 0; i < profile->snapshots.count; i++) {
            const struct profile_snapshot *row = &profile->snapshots.items[i];
            const struct figure cells[] = {
                figure_count(row->spans),
                figure_count(row->cycles),
                figure_time(profile, row->cycles, 0),
                row->spans ? figure_count(row->min_cycles) : FIGURE_UNKNOWN,
                row->spans ? figure_count(row->max_cycles) : FIGURE_UNKNOWN,
                figure_flags(row->flags)};
            grid_add_cell(&grid, column == NAME ? row->name : cells[column].text);
        }
    }
    grid_flush(&grid, page);
}

/* A count of Ambiq's cache monitor, if it is exact. `cache` is 'D' or 'I'. */
static bool find_cache_count(const struct profile_snapshot *snapshot, char cache, const char *name,
                             uint64_t *count)
{
    for (size_t i = 0; i < snapshot->events.count; i++) {
        const struct profile_snapshot_event *event = &snapshot->events.items[i];
        if (event->name[0] == cache && strcmp(event->name + 1, name) == 0) {
            *count = event->count;
            return event->available && !event->flags;
        }
    }
    return false;
}

static void write_hit_rate(const struct profile_snapshot *snapshot, char cache, const char *label,
                           const struct page *page)
{
    uint64_t accesses, lookup_hits, line_hits;
    if (find_cache_count(snapshot, cache, "CACHE_ACCESSES", &accesses) && accesses &&
        find_cache_count(snapshot, cache, "CACHE_LOOKUP_HITS", &lookup_hits) &&
        find_cache_count(snapshot, cache, "CACHE_LINE_HITS", &line_hits)) {
        page_paragraph(page, "", "%s hit rate: %s", label,
                       figure_share(MIN(lookup_hits + line_hits, accesses), accesses).text);
    }
}

static struct figure count_cell(const struct profile_snapshot_event *event)
{
    struct figure cell = {"unavailable"};
    const char *mark = event->flags & PROFILE_ESTIMATE ? "~" : event->flags ? ">=" : "";
    if (event->available) {
        stpcpy(stpcpy(cell.text, mark), figure_count(event->count).text);
    }
    return cell;
}

static void write_events(const struct profile_snapshot *snapshot, const struct page *page)
{
    struct grid grid = {0};
    fputc('\n', page->stream);
    page_paragraph(page, "Events in ", "%s", snapshot->name);
    grid_add_column(&grid, "count", false, 0);
    for (size_t i = 0; i < snapshot->events.count; i++) {
        grid_add_cell(&grid, count_cell(&snapshot->events.items[i]).text);
    }
    grid_add_column(&grid, "event", true, 0);
    for (size_t i = 0; i < snapshot->events.count; i++) {
        grid_add_cell(&grid, snapshot->events.items[i].name);
    }
    grid_flush(&grid, page);
    write_hit_rate(snapshot, 'D', "Data", page);
    write_hit_rate(snapshot, 'I', "Instruction", page);
}

void snapshots_write_table(const struct profile *profile, const struct page *page)
{
    if (!profile->snapshots.count) {
        return;
    }
    fputc('\n', page->stream);
    page_paragraph(page, "", "Snapshots");
    write_cycles(profile, page);
    for (size_t i = 0; i < profile->snapshots.count; i++) {
        const struct profile_snapshot *snapshot = &profile->snapshots.items[i];
        if (snapshot->spans && snapshot->events.count) {
            write_events(snapshot, page);
        }
    }
}
