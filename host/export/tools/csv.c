/* SPDX-License-Identifier: MIT */
/* One of the profile's lists as CSV. The columns are the keys of its JSON, from the same schema,
 * and a figure that is not known is an empty cell. */
#include "export/common/escape.h"
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/tools/remarks.h"
#include "export/tools/tools.h"
#include "profile/schema.h"
#include "support/put.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

const char *const csv_sections[] = {"functions", "operators", "operator_tags", "counters",
                                    "snapshots", "arcs",      "contexts",      NULL};

/* With an event, the field is one of that event's record within the row. */
struct column {
    const struct field *field;
    const char *event;
    size_t place; /* where a row is likely to have the event */
};

struct sheet {
    const struct profile *profile;
    const struct field *list;
    const struct field *events; /* a field of each row, or NULL */
    ARRAY(const char *) rows;
    ARRAY(struct column) columns;
};

static struct any_array rows_of(const struct profile *profile, const char *section)
{
    const struct field *list = field_named(&profile_schema, section);
    return field_items(profile, list, (const char *)profile + list->offset);
}

static const char *choose_section(const struct profile *profile,
                                  const struct export_options *options)
{
    for (size_t i = 0; !options->section && csv_sections[i]; i++) {
        if (rows_of(profile, csv_sections[i]).count > 0) {
            return csv_sections[i];
        }
    }
    return options->section ? options->section : csv_sections[0];
}

/* Such as "counters, contexts", for the caller to free; or NULL. */
static char *list_other_sections(const struct profile *profile, const char *section)
{
    char *list = NULL;
    for (size_t i = 0; csv_sections[i]; i++) {
        if (strcmp(csv_sections[i], section) != 0 && rows_of(profile, csv_sections[i]).count > 0) {
            list = reconcat(list, list ? list : "", list ? ", " : "", csv_sections[i], NULL);
        }
    }
    return list;
}

static bool is_of_functions(const struct sheet *sheet)
{
    return strcmp(sheet->list->key, "functions") == 0;
}

static void add_functions(struct sheet *sheet, const struct export_options *options)
{
    const struct profile *profile = sheet->profile;
    struct ranking ranking = {0};
    char **labels = ranking_labels(profile);
    for (size_t i = 0; i < profile->functions.count; i++) {
        ranking_offer(&ranking, options, &profile->functions.items[i], labels[i]);
    }
    freeargv(labels);
    ranking_order(&ranking, options);
    for (size_t i = 0; i < ranking.rows.count; i++) {
        *ARRAY_PUSH(sheet->rows) = (const char *)ranking.rows.items[i].function;
    }
    ranking_free(&ranking);
}

static struct any_array events_of(const struct sheet *sheet, const char *row)
{
    return sheet->events ? field_items(sheet->profile, sheet->events, row + sheet->events->offset)
                         : (struct any_array){0};
}

/* A function's events are the profile's. Any other row names its own, first in each record. */
static const char *event_name(const struct sheet *sheet, struct any_array events, size_t index)
{
    return is_of_functions(sheet)
               ? sheet->profile->events.items[index].name
               : *(char *const *)(const void *)(events.items + index * sheet->events->item_size);
}

/* The record that holds the cell, or NULL if the row has no such event. */
static const char *record_of(const struct sheet *sheet, const struct column *column,
                             const char *row)
{
    if (!column->event) {
        return row;
    }
    struct any_array events = events_of(sheet, row);
    for (size_t step = 0; step < events.count; step++) {
        size_t i = (column->place + step) % events.count;
        if (strcmp(event_name(sheet, events, i), column->event) == 0) {
            bool is_counted = !is_of_functions(sheet) || sheet->profile->events.items[i].available;
            return is_counted ? events.items + i * sheet->events->item_size : NULL;
        }
    }
    return NULL;
}

/* The JSON marks an unknown figure by a second key here, and by a 0 in a bracketed row. */
static bool is_unknown_in(const struct profile_function *row, size_t offset)
{
    if (offset == offsetof(struct profile_function, min_cycles) ||
        offset == offsetof(struct profile_function, max_cycles)) {
        return !row->has_extremes;
    }
    return !profile_is_function(row) &&
           (offset == offsetof(struct profile_function, address) ||
            (offset == offsetof(struct profile_function, calls) && row->calls == 0));
}

/* NULL if the cell is empty. */
static const void *value_of(const struct sheet *sheet, const struct column *column, const char *row)
{
    const char *record = record_of(sheet, column, row);
    const struct field *field = column->field;
    if (!record || !field_is_saved(sheet->profile, field, record) ||
        field_is_null(field, record + field->offset) ||
        (is_of_functions(sheet) && !column->event &&
         is_unknown_in((const void *)row, field->offset))) {
        return NULL;
    }
    return record + field->offset;
}

static void add_plain_columns(struct sheet *sheet)
{
    for (const struct field *field = sheet->list->item->fields; field->key; field++) {
        bool is_used = sheet->rows.count == 0 && field->presence == FIELD_REQUIRED;
        for (size_t i = 0; i < sheet->rows.count && !is_used; i++) {
            is_used = field_is_saved(sheet->profile, field, sheet->rows.items[i]);
        }
        if (is_used && field != sheet->events && strncmp(field->key, "has_", strlen("has_")) != 0) {
            ARRAY_PUSH(sheet->columns)->field = field;
        }
    }
}

static void add_event_columns(struct sheet *sheet, const char *event, size_t place)
{
    for (const struct field *field = sheet->events->item->fields; field->key; field++) {
        if (field->type != FIELD_TEXT && (!field->is_known || field->is_known(sheet->profile))) {
            *ARRAY_PUSH(sheet->columns) = (struct column){field, event, place};
        }
    }
}

/* False if the rows have more kinds of event than there is room for. */
static bool add_events(struct sheet *sheet)
{
    const char *names[PROFILE_MAX_OPERATOR_EVENTS];
    size_t count = 0;
    for (size_t row = 0; row < sheet->rows.count; row++) {
        struct any_array events = events_of(sheet, sheet->rows.items[row]);
        for (size_t i = 0; i < events.count; i++) {
            const char *name = event_name(sheet, events, i);
            size_t step = 0;
            while (step < count && strcmp(names[(i + step) % count], name) != 0) {
                step++;
            }
            if (step == COUNT_OF(names)) {
                return false;
            }
            if (step == count) {
                names[count++] = name;
                add_event_columns(sheet, name, i);
            }
        }
    }
    return true;
}

static bool is_address(const char *key)
{
    return strstr(key, "address") || strcmp(key, "call_site") == 0 || strcmp(key, "handle") == 0;
}

static void write_cell(const struct field *field, const void *value, FILE *stream)
{
    if (field->type == FIELD_U64 && is_address(field->key)) {
        fprintf(stream, "0x%08" PRIx64, *(const uint64_t *)value);
    } else if (field->type == FIELD_U64) {
        put_count("", *(const uint64_t *)value, stream);
    } else if (field->type == FIELD_U32 || field->type == FIELD_INDEX) {
        put_count("", *(const uint32_t *)value, stream);
    } else if (field->type == FIELD_BOOL) {
        put_text(*(const bool *)value ? "true" : "false", stream);
    } else if (field->type == FIELD_CHOICE) {
        put_text(field->names[*(const unsigned *)value], stream);
    } else if (field->type == FIELD_FLAGS) {
        escape_csv(figure_flags(*(const unsigned *)value).text, stream);
    } else if (field->type == FIELD_TEXT) {
        escape_csv(*(char *const *)value, stream);
    }
}

static void write_sheet(const struct sheet *sheet, FILE *stream)
{
    for (size_t i = 0; i < sheet->columns.count; i++) {
        const struct column *column = &sheet->columns.items[i];
        if (column->event) {
            char *heading = text_format("%s.%s", column->event, column->field->key);
            escape_csv(heading, stream);
            free(heading);
        } else {
            put_text(column->field->key, stream);
        }
        putc_unlocked(',', stream);
    }
    put_text("source\n", stream);
    for (size_t row = 0; row < sheet->rows.count; row++) {
        for (size_t i = 0; i < sheet->columns.count; i++) {
            const void *value = value_of(sheet, &sheet->columns.items[i], sheet->rows.items[row]);
            if (value) {
                write_cell(sheet->columns.items[i].field, value, stream);
            }
            putc_unlocked(',', stream);
        }
        put_text(profile_source_names[sheet->profile->source], stream);
        putc_unlocked('\n', stream);
    }
}

bool csv_is_in_a_run(const char *section)
{
    return !section || strcmp(section, "functions") == 0 || strcmp(section, "contexts") == 0;
}

bool csv_accepts(const struct profile *profile, const struct export_options *options,
                 struct error *error)
{
    const char *section = choose_section(profile, options);
    if ((options->rows.sort != SORT_SELF || choice_filters(&options->rows)) &&
        strcmp(section, "functions") != 0) {
        return error_set(error, "--sort, --filter and --exclude are for functions, not %s",
                         section);
    }
    if (!options->section || rows_of(profile, options->section).count > 0) {
        return true;
    }
    char *others = list_other_sections(profile, options->section);
    error_set(error, "this profile has no %s%s%s", options->section,
              others ? ": give --section one of " : ", and no other rows", others ? others : "");
    free(others);
    return false;
}

void csv_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    const char *section = choose_section(profile, options);
    struct sheet sheet = {.profile = profile, .list = field_named(&profile_schema, section)};
    const struct field *events = field_named(sheet.list->item, "events");
    sheet.events = events && events->item ? events : NULL; /* a counter's are one number */
    struct any_array rows = rows_of(profile, section);
    for (size_t i = 0; i < rows.count && !is_of_functions(&sheet); i++) {
        *ARRAY_PUSH(sheet.rows) = rows.items + i * sheet.list->item_size;
    }
    if (is_of_functions(&sheet)) {
        add_functions(&sheet, options);
    }
    struct remarks remarks = remarks_of(profile, options, REMARKS_AS_WARNINGS);
    add_plain_columns(&sheet);
    if (!add_events(&sheet)) {
        remarks_add(&remarks, "Only the first %d kinds of event have columns; the JSON has all.",
                    PROFILE_MAX_OPERATOR_EVENTS);
    }
    char *others = options->section ? NULL : list_other_sections(profile, section);
    if (others) {
        remarks_add(&remarks, "These are the %s. --section also has %s.", section, others);
    }
    write_sheet(&sheet, stream);
    free(others);
    free(sheet.columns.items);
    free(sheet.rows.items);
    remarks_free(&remarks);
}
