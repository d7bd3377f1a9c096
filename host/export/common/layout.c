/* SPDX-License-Identifier: MIT */
#include "export/common/layout.h"

#include "export/common/brief.h"
#include "export/common/markdown.h"
#include "support/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    GAP = 2,
    LEAST_ROOM = 12,  /* below this, a line overflows instead */
    NOTE_COLUMN = 48, /* notes line up after names as wide as this, */
    NOTE_ROOM = 20,   /* if that leaves them this much */
};

static const char ELLIPSIS[] = "...";

enum ink ink_of_share(uint64_t part, uint64_t whole)
{
    if (part == 0 || whole == 0) {
        return INK_PLAIN;
    }
    return part >= whole / 5 ? INK_HOT : part >= whole / 20 ? INK_WARM : INK_PLAIN;
}

static void put(const struct page *page, enum ink ink, const char *text, size_t size)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1",   [INK_DIM] = "2",      [INK_WARM] = "33",
        [INK_HOT] = "1;31", [INK_CAUTION] = "35",
    };
    if (page->has_colour && ink != INK_PLAIN && size > 0) {
        fprintf(page->stream, "\033[%sm%.*s\033[m", codes[ink], (int)size, text);
    } else {
        fwrite(text, 1, size, page->stream);
    }
}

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

static void wrap(const struct page *page, const char *lead, size_t indent, enum ink ink,
                 const char *text)
{
    const char *rest = text;
    do {
        size_t size = line_size(rest, room_after(page, indent));
        fprintf(page->stream, "%-*s", (int)indent, rest == text ? lead : "");
        put(page, ink, rest, size);
        fputc('\n', page->stream);
        rest += size + strspn(rest + size, " ");
    } while (*rest);
}

static void write_paragraph(const struct page *page, const char *lead, enum ink ink, char *raw)
{
    if (page->is_markdown) {
        markdown_paragraph(lead, raw, page->stream);
    } else {
        char *text = text_printable(raw);
        wrap(page, lead, strlen(lead), ink, text);
        free(text);
    }
    free(raw);
}

void page_paragraph(const struct page *page, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_paragraph(page, lead, INK_PLAIN, text_vformat(format, arguments));
    va_end(arguments);
}

void page_inked(const struct page *page, enum ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_paragraph(page, "", ink, text_vformat(format, arguments));
    va_end(arguments);
}

void page_gap(const struct page *page)
{
    fputc('\n', page->stream);
}

static void add_cell(struct grid_column *column, const char *text)
{
    char *cell = text_printable(text ? text : "");
    size_t width = text_width(cell);
    column->width = MAX(column->width, width);
    column->is_used |= text && column->cells.count > 0;
    *ARRAY_PUSH(column->cells) = cell;
}

static struct grid_column *add_heading(struct grid *grid, struct grid_heading heading)
{
    struct grid_column *column = ARRAY_PUSH(grid->columns);
    column->heading = heading;
    add_cell(column, heading.text);
    return column;
}

struct grid grid_with(const struct grid_heading *headings, size_t count)
{
    struct grid grid = {0};
    for (size_t i = 0; i < count; i++) {
        add_heading(&grid, headings[i]);
    }
    return grid;
}

void grid_add_row(struct grid *grid, enum ink ink, const char *const *cells)
{
    *ARRAY_PUSH(grid->inks) = ink;
    for (size_t i = 0; i < grid->columns.count; i++) {
        add_cell(&grid->columns.items[i], cells[i]);
    }
}

void grid_add_column(struct grid *grid, const char *heading, bool is_text, unsigned dispensable)
{
    add_heading(
        grid,
        (struct grid_heading){.text = heading, .is_text = is_text, .dispensable = dispensable})
        ->is_used = true;
}

void grid_add_cell(struct grid *grid, const char *text)
{
    add_cell(&ARRAY_LAST(grid->columns), text);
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
    return room_after(page, width_of_first(grid, grid->columns.count) + width + GAP) >=
           GRID_SHORT_NAMES;
}

static void free_column(struct grid_column *column)
{
    for (size_t row = 0; row < column->cells.count; row++) {
        free(column->cells.items[row]);
    }
    free(column->cells.items);
}

static void remove_unused(struct grid *grid)
{
    size_t kept = 0;
    for (size_t i = 0; i < grid->columns.count; i++) {
        if (grid->columns.items[i].is_used) {
            grid->columns.items[kept++] = grid->columns.items[i];
        } else {
            free_column(&grid->columns.items[i]);
        }
    }
    grid->columns.count = kept;
}

static bool drop_a_column(struct grid *grid)
{
    struct grid_column *chosen = NULL;
    for (size_t i = 0; i < grid->columns.count; i++) {
        struct grid_column *column = &grid->columns.items[i];
        if (column->width &&
            column->heading.dispensable > (chosen ? chosen->heading.dispensable : 0)) {
            chosen = column;
        }
    }
    if (chosen) {
        chosen->width = 0;
    }
    return chosen != NULL;
}

/* The size of what a tree or a group puts before a name: guides, and perhaps a depth. */
static size_t indent_size(const char *name)
{
    size_t size = strspn(name, " |`-");
    size_t digits = name[size] == '[' ? strspn(name + size + 1, "0123456789") : 0;
    return digits && strncmp(name + size + 1 + digits, "] ", 2) == 0 ? size + digits + 3 : size;
}

static char *make_brief(const char *name, size_t size, size_t room)
{
    size_t indent = MIN(indent_size(name), size);
    char *whole = xstrndup(name + indent, size - indent);
    char *brief = brief_name(whole, room - MIN(indent, room));
    char *cell = text_format("%.*s%s", (int)indent, name, brief);
    free(brief);
    free(whole);
    return cell;
}

/* What ranking_tell_apart added to a name stays, and so does the end of a path. */
static char *shorten(const char *name, size_t room, const struct grid_heading *heading)
{
    if (text_width(name) <= room) {
        return xstrdup(name);
    }
    size_t cut_room = room - strlen(ELLIPSIS);
    if (heading->has_paths && *name != ' ' && strchr(name, '/')) {
        const char *end = name + text_fit(name, text_width(name) - cut_room);
        return concat(ELLIPSIS, text_width(end) > cut_room ? end + text_fit(end, 2) : end, NULL);
    }
    const char *at = strrchr(name, '@');
    const char *tail =
        at && at > name && at[-1] == ' ' && text_width(at) + GAP < cut_room ? at - 1 : "";
    size_t size = strlen(name) - strlen(tail);
    char *head = heading->has_functions ? make_brief(name, size, room - text_width(tail))
                                        : xstrndup(name, size);
    if (text_width(head) + text_width(tail) <= room) {
        return reconcat(head, head, tail, NULL);
    }
    head[text_fit(head, cut_room - text_width(tail))] = '\0';
    return reconcat(head, head, ELLIPSIS, tail, NULL);
}

struct printer {
    const struct grid *grid;
    const struct page *page;
    const struct grid_column *names, *notes; /* `notes` may be NULL */
    size_t figures_width, note_offset;
};

static enum ink ink_of_cell(const struct grid *grid, size_t row, const struct grid_column *column)
{
    enum ink ink = row == 0                  ? INK_DIM
                   : row <= grid->inks.count ? grid->inks.items[row - 1]
                                             : INK_PLAIN;
    bool is_heat = ink == INK_WARM || ink == INK_HOT;
    if (row > 0 && column->heading.ink != INK_PLAIN) {
        return column->heading.ink;
    }
    return is_heat && column > grid->columns.items ? INK_PLAIN : ink;
}

/* Spaces are owed until some text follows, so that no line ends in them. */
static void put_cell(const struct printer *printer, size_t row, const struct grid_column *column,
                     const char *text, size_t *spaces)
{
    if (*text) {
        fprintf(printer->page->stream, "%*s", (int)*spaces, "");
        put(printer->page, ink_of_cell(printer->grid, row, column), text, strlen(text));
        *spaces = 0;
    }
}

/* After the name if there is room, and else below it; either way it wraps in its own column. */
static void print_note(const struct printer *printer, size_t row, size_t name_width)
{
    const struct page *page = printer->page;
    const char *note = printer->notes->cells.items[row];
    size_t column = printer->figures_width + printer->note_offset + GAP;
    size_t used = printer->figures_width + name_width;
    size_t start = MAX(column, used + GAP);
    size_t size = line_size(note, room_after(page, start));
    if (start > column && start + text_width(note) > page->width && page->width) {
        size = 0;
    } else {
        fprintf(page->stream, "%*s", (int)(start - used), "");
        put(page, ink_of_cell(printer->grid, row, printer->notes), note, size);
    }
    fputc('\n', page->stream);
    if (note[size]) {
        wrap(page, "", column, INK_PLAIN, note + size + strspn(note + size, " "));
    }
}

static size_t offset_of_notes(const struct printer *printer)
{
    size_t offset = printer->names->width;
    size_t room = room_after(printer->page, printer->figures_width) - GAP;
    return MIN(MIN(offset, NOTE_COLUMN), room - MIN(MIN(printer->notes->width, NOTE_ROOM), room));
}

static void print_row(const struct printer *printer, size_t row)
{
    const struct page *page = printer->page;
    size_t spaces = 0;
    for (const struct grid_column *column = printer->grid->columns.items; column < printer->names;
         column++) {
        if (column->width) {
            size_t padding = column->width - text_width(column->cells.items[row]);
            spaces += column->heading.is_text ? 0 : padding;
            put_cell(printer, row, column, column->cells.items[row], &spaces);
            spaces += (column->heading.is_text ? padding : 0) + GAP;
        }
    }
    size_t room = room_after(page, printer->figures_width);
    if (!printer->names->heading.is_text) {
        spaces += printer->names->width - text_width(printer->names->cells.items[row]);
    }
    char *name = shorten(printer->names->cells.items[row], room, &printer->names->heading);
    put_cell(printer, row, printer->names, name, &spaces);
    if (printer->notes && *printer->notes->cells.items[row]) {
        print_note(printer, row,
                   printer->names->heading.is_text ? text_width(name) : printer->names->width);
    } else {
        fputc('\n', page->stream);
    }
    free(name);
}

static void print_rows(struct grid *grid, const struct page *page)
{
    struct printer printer = {.grid = grid, .page = page, .names = &ARRAY_LAST(grid->columns)};
    if (printer.names->heading.is_note && grid->columns.count > 1) {
        printer.notes = printer.names--;
    }
    size_t figures = (size_t)(printer.names - grid->columns.items);
    size_t wanted = MIN(printer.names->width + (printer.notes ? printer.notes->width + GAP : 0),
                        grid->name_room ? grid->name_room : GRID_SHORT_NAMES);
    while (page->width && width_of_first(grid, figures) + wanted > page->width &&
           drop_a_column(grid)) {
    }
    printer.figures_width = width_of_first(grid, figures);
    printer.note_offset = printer.notes ? offset_of_notes(&printer) : 0;
    for (size_t row = 0; row < printer.names->cells.count; row++) {
        print_row(&printer, row);
    }
}

void grid_flush(struct grid *grid, const struct page *page)
{
    remove_unused(grid);
    if (grid->columns.count > 0 && page->is_markdown) {
        markdown_grid(grid, page->stream);
    } else if (grid->columns.count > 0) {
        print_rows(grid, page);
    }
    for (size_t i = 0; i < grid->columns.count; i++) {
        free_column(&grid->columns.items[i]);
    }
    free(grid->columns.items);
    free(grid->inks.items);
    *grid = (struct grid){0};
}
