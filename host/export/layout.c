/* SPDX-License-Identifier: MIT */
#include "export/layout.h"

#include "export/markdown.h"
#include "support/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    GAP = 2,
    NAME_ROOM = 20,  /* columns are dropped before names get less than this */
    LEAST_ROOM = 12, /* below this, a line overflows instead */
};

static size_t room_after(const struct page *page, size_t used)
{
    return page->width ? MAX(page->width, used + LEAST_ROOM) - used : SIZE_MAX;
}

/* The bytes that go on one line: up to the last space that fits, or else all that fits. */
static size_t line_size(const char *text, size_t room)
{
    size_t size = text_fit(text, room);
    const char *space = text[size] ? memrchr(text, ' ', size + 1) : NULL;
    return space && space > text ? (size_t)(space - text) : size;
}

void page_paragraph(const struct page *page, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *raw = text_vformat(format, arguments);
    va_end(arguments);
    if (page->is_markdown) {
        markdown_paragraph(lead, raw, page->stream);
        free(raw);
        return;
    }
    char *text = text_printable(raw);
    size_t indent = strlen(lead);
    const char *rest = text;
    do {
        size_t size = line_size(rest, room_after(page, indent));
        fprintf(page->stream, "%-*s%.*s\n", (int)indent, rest == text ? lead : "", (int)size, rest);
        rest += size + strspn(rest + size, " ");
    } while (*rest);
    free(text);
    free(raw);
}

void grid_add_column(struct grid *grid, const char *heading, bool is_text, unsigned dispensable)
{
    *ARRAY_PUSH(grid->columns) =
        (struct grid_column){.is_text = is_text, .dispensable = dispensable};
    grid_add_cell(grid, heading);
}

void grid_add_cell(struct grid *grid, const char *text)
{
    struct grid_column *column = &ARRAY_LAST(grid->columns);
    char *cell = text_printable(text);
    size_t width = text_width(cell);
    column->width = MAX(column->width, width);
    *ARRAY_PUSH(column->cells) = cell;
}

static size_t width_of_first(const struct grid *grid, size_t count)
{
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        width += grid->columns.items[i].width ? grid->columns.items[i].width + GAP : 0;
    }
    return width;
}

bool grid_has_room(const struct grid *grid, const struct page *page, size_t width)
{
    return room_after(page, width_of_first(grid, grid->columns.count) + width + GAP) >= NAME_ROOM;
}

static size_t room_for_names(const struct grid *grid, const struct page *page)
{
    return room_after(page, width_of_first(grid, grid->columns.count - 1));
}

static bool is_too_wide(const struct grid *grid, const struct page *page)
{
    size_t names = MIN(ARRAY_LAST(grid->columns).width, NAME_ROOM);
    return page->width && width_of_first(grid, grid->columns.count - 1) + names > page->width;
}

static bool drop_a_column(struct grid *grid)
{
    struct grid_column *chosen = NULL;
    for (size_t i = 0; i < grid->columns.count; i++) {
        struct grid_column *column = &grid->columns.items[i];
        if (column->width && column->dispensable > (chosen ? chosen->dispensable : 0)) {
            chosen = column;
        }
    }
    if (chosen) {
        chosen->width = 0;
    }
    return chosen != NULL;
}

static void print_row(const struct grid *grid, size_t row, size_t name_room, FILE *stream)
{
    for (size_t i = 0; i + 1 < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        if (column->width) {
            int padding = (int)(column->width - text_width(column->cells.items[row]));
            int before = column->is_text ? 0 : padding;
            fprintf(stream, "%*s%s%*s", before, "", column->cells.items[row],
                    padding - before + GAP, "");
        }
    }
    const char *name = ARRAY_LAST(grid->columns).cells.items[row];
    if (text_width(name) <= name_room) {
        fprintf(stream, "%s\n", name);
    } else {
        fprintf(stream, "%.*s...\n", (int)text_fit(name, name_room - strlen("...")), name);
    }
}

void grid_flush(struct grid *grid, const struct page *page)
{
    const struct grid_column *names = &ARRAY_LAST(grid->columns);
    while (is_too_wide(grid, page) && drop_a_column(grid)) {
    }
    if (page->is_markdown) {
        markdown_grid(grid, page->stream);
    }
    for (size_t row = 0; row < names->cells.count && !page->is_markdown; row++) {
        print_row(grid, row, room_for_names(grid, page), page->stream);
    }
    for (size_t i = 0; i < grid->columns.count; i++) {
        struct grid_column *column = &grid->columns.items[i];
        for (size_t row = 0; row < column->cells.count; row++) {
            free(column->cells.items[row]);
        }
        free(column->cells.items);
    }
    free(grid->columns.items);
    *grid = (struct grid){0};
}
