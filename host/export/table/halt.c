/* SPDX-License-Identifier: MIT */
#include "export/table/halt.h"

#include "export/common/figures.h"

enum {
    MOST_EVENTS_SHOWN = 20
};

static void write_stack(const struct profile_stack *stack, const struct page *page)
{
    fputc('\n', page->stream);
    page_paragraph(page, "", "Call stack of %s%s:", stack->context,
                   stack->was_running ? ", which ran last" : "");
    for (size_t i = 0; i < stack->calls.count; i++) {
        page_paragraph(page, i ? "  from " : "  in   ", "%s", stack->calls.items[i]);
    }
}

static void write_last_events(const struct profile_halt *halt, const struct page *page)
{
    static const char *const headings[] = {"cycles before", "context", "event", "name"};
    size_t count = halt->last_events.count;
    size_t shown = MIN(count, MOST_EVENTS_SHOWN);
    fputc('\n', page->stream);
    page_paragraph(page, "", "The last %zu events%s:", shown,
                   shown < count ? " (--format json has more)" : "");
    struct grid grid = {0};
    for (size_t column = 0; column < COUNT_OF(headings); column++) {
        grid_add_column(&grid, headings[column], column > 0, 0);
        for (size_t i = count - shown; i < count; i++) {
            const struct profile_last_event *event = &halt->last_events.items[i];
            struct figure before = figure_count(event->cycles_before);
            const char *cells[] = {before.text, event->context, event->kind, event->name};
            grid_add_cell(&grid, cells[column]);
        }
    }
    grid_flush(&grid, page);
}

void halt_write_table(const struct profile *profile, const struct page *page)
{
    for (size_t i = 0; i < profile->halt.stacks.count; i++) {
        write_stack(&profile->halt.stacks.items[i], page);
    }
    if (profile->halt.last_events.count) {
        write_last_events(&profile->halt, page);
    }
}
