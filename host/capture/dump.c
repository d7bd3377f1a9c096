/* SPDX-License-Identifier: MIT */
#include "capture/dump.h"

#include <cycspan/format.h>

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

bool dump_is_continued_by(const struct dump *dump, const struct capture_line *line)
{
    return line->dump == dump->number && line->number >= dump->next_line && !dump_has_end(dump);
}

void dump_add(struct dump *dump, const struct capture_line *line)
{
    dump->number = line->dump;
    dump->next_line = line->number + 1;
    *ARRAY_PUSH(dump->lines) = (struct dump_line){line->type, dump->fields.count, line->count,
                                                  line->text[0] ? xstrdup(line->text) : NULL};
    if (dump->fields.count + line->count >= dump->fields.capacity) {
        dump->fields.capacity = 2 * dump->fields.capacity + CAPTURE_MAX_FIELDS;
        dump->fields.items = XRESIZEVEC(uint64_t, dump->fields.items, dump->fields.capacity);
    }
    memcpy(dump->fields.items + dump->fields.count, line->fields, line->count * sizeof(uint64_t));
    dump->fields.count += line->count;
}

void dump_clear(struct dump *dump)
{
    while (dump->lines.count) {
        free(dump->lines.items[--dump->lines.count].text);
    }
    dump->fields.count = 0;
    dump->next_line = 0;
}

void dump_free(struct dump *dump)
{
    dump_clear(dump);
    free(dump->lines.items);
    free(dump->fields.items);
}

const struct dump_line *dump_find(const struct dump *dump, char type)
{
    for (size_t i = 0; i < dump->lines.count; i++) {
        if (dump->lines.items[i].type == type) {
            return &dump->lines.items[i];
        }
    }
    return NULL;
}

const struct dump_line *dump_header(const struct dump *dump)
{
    return dump_find(dump, CYSP_LINE_HEADER);
}

bool dump_has_end(const struct dump *dump)
{
    return dump->lines.count && dump->lines.items[dump->lines.count - 1].type == CYSP_LINE_END;
}

uint64_t dump_missing_lines(const struct dump *dump)
{
    return dump->next_line - dump->lines.count + !dump_has_end(dump);
}

bool dump_is_whole(const struct dump *dump)
{
    return !dump_missing_lines(dump) && dump_header(dump);
}

uint64_t dump_field(const struct dump *dump, const struct dump_line *line, size_t index)
{
    return index < line->count ? dump->fields.items[line->first_field + index] : 0;
}
