/* SPDX-License-Identifier: MIT */
/* Writes a row to a line, so that saved profiles compare well. */
#include "profile/json.h"
#include "profile/schema.h"
#include "support/put.h"
#include "support/text.h"

#include <stdlib.h>

struct writer {
    const struct profile *profile;
    FILE *stream;
};

/* What comes before the first item, between two, and after the last. */
struct spacing {
    const char *first, *between, *last;
};

static const struct spacing one_line = {"", ", ", ""};
static const struct spacing key_a_line = {",\n  ", ",\n  ", "\n"};
static const struct spacing row_a_line = {"\n    ", ",\n    ", "\n  "};

/* Jansson's integers are signed, so the top half of the range is saved as digits in a string. */
static void write_count(uint64_t count, FILE *stream)
{
    if (count <= INT64_MAX) {
        put_count("", count, stream);
    } else {
        put_count("\"", count, stream);
        put_text("\"", stream);
    }
}

static void write_text(const char *text, FILE *stream)
{
    char *utf8 = text_to_utf8(text);
    put_json(utf8, stream);
    free(utf8);
}

static void write_flags(const char *const *names, unsigned flags, FILE *stream)
{
    const char *separator = "";
    put_text("[", stream);
    for (unsigned bit = 0; names[bit]; bit++) {
        if (flags & 1U << bit) {
            fprintf(stream, "%s\"%s\"", separator, names[bit]);
            separator = ", ";
        }
    }
    put_text("]", stream);
}

static void write_tallies(struct any_array array, FILE *stream)
{
    const struct profile_tally *tallies = (const void *)array.items;
    put_text("{", stream);
    for (size_t i = 0; i < array.count; i++) {
        put_text(i ? ", " : "", stream);
        write_text(tallies[i].name, stream);
        put_text(": ", stream);
        write_count(tallies[i].count, stream);
    }
    put_text("}", stream);
}

/* NOLINTBEGIN(misc-no-recursion): only as deep as the schema */

static void write_value(const struct writer *writer, const struct field *field, const void *value,
                        const struct spacing *spacing);

static void write_members(const struct writer *writer, const struct field *fields,
                          const char *record, const struct spacing *spacing)
{
    const char *separator = spacing->first;
    for (const struct field *field = fields; field->key; field++) {
        if (field_is_saved(writer->profile, field, record)) {
            put_text(separator, writer->stream);
            putc_unlocked('"', writer->stream);
            put_text(field->key, writer->stream);
            put_text("\": ", writer->stream);
            write_value(writer, field, record + field->offset,
                        spacing == &key_a_line ? &row_a_line : &one_line);
            separator = spacing->between;
        }
    }
    put_text(spacing->last, writer->stream);
}

static void write_list(const struct writer *writer, const struct field *field,
                       struct any_array array, const struct spacing *spacing)
{
    put_text("[", writer->stream);
    for (size_t i = 0; i < array.count; i++) {
        put_text(i ? spacing->between : spacing->first, writer->stream);
        if (field->type == FIELD_EVENTS && !writer->profile->events.items[i].available) {
            put_text("null", writer->stream);
        } else {
            write_value(writer, field->item, array.items + i * field->item_size, &one_line);
        }
    }
    put_text(array.count ? spacing->last : "", writer->stream);
    put_text("]", writer->stream);
}

static void write_value(const struct writer *writer, const struct field *field, const void *value,
                        const struct spacing *spacing)
{
    FILE *stream = writer->stream;
    if (field_is_null(field, value)) {
        put_text("null", stream);
        return;
    }
    switch (field->type) {
    case FIELD_U64:
        write_count(*(const uint64_t *)value, stream);
        break;
    case FIELD_U32:
    case FIELD_INDEX:
        write_count(*(const uint32_t *)value, stream);
        break;
    case FIELD_BOOL:
        put_text(*(const bool *)value ? "true" : "false", stream);
        break;
    case FIELD_TEXT:
        write_text(*(char *const *)value, stream);
        break;
    case FIELD_CHOICE:
        write_text(field->names[*(const unsigned *)value], stream);
        break;
    case FIELD_FLAGS:
        write_flags(field->names, *(const unsigned *)value, stream);
        break;
    case FIELD_RECORD:
        put_text("{", stream);
        write_members(writer, field->fields, value, &one_line);
        put_text("}", stream);
        break;
    case FIELD_TALLIES:
        write_tallies(field_items(writer->profile, field, value), stream);
        break;
    case FIELD_LIST:
    case FIELD_EVENTS:
        write_list(writer, field, field_items(writer->profile, field, value), spacing);
        break;
    }
}

/* NOLINTEND(misc-no-recursion) */

void profile_write_json(const struct profile *profile, FILE *stream)
{
    put_count("{\n  \"schema\": ", SCHEMA_VERSION, stream);
    write_members(&(struct writer){profile, stream}, profile_schema.fields, (const char *)profile,
                  &key_a_line);
    put_text("}\n", stream);
}
