/* SPDX-License-Identifier: MIT */
#include "export/common/markdown.h"

#include "export/common/escape.h"

#include <string.h>

void markdown_paragraph(const char *lead, const char *text, FILE *stream)
{
    size_t indent = strspn(lead, "- ");
    fprintf(stream, "%s%s", indent ? "- " : "\n", lead + indent);
    escape_markdown_prose(text, false, stream);
    fputc('\n', stream);
}

static void write_row(const struct grid *grid, size_t row, FILE *stream)
{
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        const char *cell = column->cells.items[row];
        fputs("| ", stream);
        if (row > 0 && column->heading.is_text && *cell) {
            escape_markdown_cell(cell, stream);
        } else {
            escape_markdown_prose(cell, true, stream);
        }
        fputc(' ', stream);
    }
    fputs("|\n", stream);
}

void markdown_grid(const struct grid *grid, FILE *stream)
{
    fputc('\n', stream);
    write_row(grid, 0, stream);
    for (size_t i = 0; i < grid->columns.count; i++) {
        fputs(grid->columns.items[i].heading.is_text ? "|---" : "|--:", stream);
    }
    fputs("|\n", stream);
    for (size_t row = 1; row < ARRAY_LAST(grid->columns).cells.count; row++) {
        write_row(grid, row, stream);
    }
}
