/* SPDX-License-Identifier: MIT */
/* Checks a document against the schema as it fills a profile. Unknown keys are skipped. */
#include "profile/json.h"
#include "profile/schema.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct reader {
    struct profile *profile;
    bool is_in_iteration; /* the loop's last one has been begun, for its slices */
    const char *problem;  /* such as "is missing" */
    char *place;          /* such as ".functions[3].calls", built as a failure unwinds */
};

static bool fail(struct reader *reader, const char *problem)
{
    reader->problem = problem;
    return false;
}

static bool fail_in_key(struct reader *reader, const char *key)
{
    reader->place = reconcat(reader->place, ".", key, reader->place, NULL);
    return false;
}

static bool fail_in_item(struct reader *reader, size_t index)
{
    char step[32];
    snprintf(step, sizeof step, "[%zu]", index);
    reader->place = reconcat(reader->place, step, reader->place, NULL);
    return false;
}

static bool decode_count(struct reader *reader, const json_t *json, uint64_t *count)
{
    const char *digits = json_string_value(json);
    if (digits && digits[0] && digits[strspn(digits, "0123456789")] == '\0') {
        errno = 0;
        *count = strtoull(digits, NULL, 10);
        return errno == 0 || fail(reader, "is too large");
    }
    *count = (uint64_t)json_integer_value(json);
    return (json_is_integer(json) && json_integer_value(json) >= 0) ||
           fail(reader, "must be a whole number, 0 or more");
}

static bool decode_u32(struct reader *reader, const json_t *json, uint32_t *number)
{
    uint64_t count = 0;
    bool is_count = decode_count(reader, json, &count);
    *number = (uint32_t)count;
    return is_count && (count <= UINT32_MAX || fail(reader, "is too large"));
}

static bool decode_choice(struct reader *reader, const char *const *names, const json_t *json,
                          unsigned *choice)
{
    for (*choice = 0; json_is_string(json) && names[*choice]; ++*choice) {
        if (strcmp(names[*choice], json_string_value(json)) == 0) {
            return true;
        }
    }
    return fail(reader, "is not a word that this version knows");
}

static bool decode_flags(struct reader *reader, const char *const *names, const json_t *json,
                         unsigned *flags)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        unsigned bit = 0;
        if (!decode_choice(reader, names, json_array_get(json, i), &bit)) {
            return fail_in_item(reader, i);
        }
        *flags |= 1U << bit;
    }
    return json_is_array(json) || fail(reader, "must be a list");
}

/* The item is in place before it is filled, so that profile_free finds it after a failure. */
static void *push_item(void *value, size_t item_size, size_t *index)
{
    struct any_array array;
    memcpy(&array, value, sizeof array);
    array.items = array_make_room(array.items, array.count, &array.capacity, item_size);
    *index = array.count++;
    memcpy(value, &array, sizeof array);
    return array.items + *index * item_size;
}

static bool decode_tallies(struct reader *reader, json_t *json, void *value)
{
    for (void *entry = json_object_iter(json); entry; entry = json_object_iter_next(json, entry)) {
        struct profile_tally *tally = push_item(value, sizeof *tally, &(size_t){0});
        tally->name = text_from_utf8(json_object_iter_key(entry));
        if (!decode_count(reader, json_object_iter_value(entry), &tally->count)) {
            return fail_in_key(reader, tally->name);
        }
    }
    return json_is_object(json) || fail(reader, "must be an object");
}

/* A figure that its own row disowns, such as an untimed row's cycles, must not reach a report. */
static void drop_lacking(const struct field *record, char *value)
{
    for (const struct field *field = record->fields; field->key; field++) {
        if (field->is_lacking && field->is_lacking(value)) {
            memset(value + field->offset, 0,
                   field->type == FIELD_U64 ? sizeof(uint64_t) : field->type == FIELD_BOOL);
        }
    }
}

/* NOLINTBEGIN(misc-no-recursion): only as deep as the schema */

static bool decode(struct reader *reader, const struct field *field, json_t *json, void *value);

static bool decode_record(struct reader *reader, const struct field *record, const json_t *json,
                          char *value)
{
    if (!json_is_object(json)) {
        return fail(reader, "must be an object");
    }
    for (const struct field *field = record->fields; field->key; field++) {
        json_t *member = json_object_get(json, field->key);
        bool is_absent = !member || (json_is_null(member) && field->type != FIELD_INDEX);
        if (is_absent && field->presence == FIELD_REQUIRED &&
            !(field->is_lacking && field->is_lacking(value))) {
            fail(reader, "is missing");
            return fail_in_key(reader, field->key);
        }
        if (!is_absent && !decode(reader, field, member, value + field->offset)) {
            return fail_in_key(reader, field->key);
        }
    }
    if (record->complete) {
        record->complete(value, json);
    }
    drop_lacking(record, value);
    return true;
}

static bool decode_item(struct reader *reader, const struct field *field, json_t *json, void *list)
{
    size_t index = 0;
    void *item = push_item(list, field->item_size, &index);
    return decode(reader, field->item, json, item) || fail_in_item(reader, index);
}

static bool decode_list(struct reader *reader, const struct field *field, const json_t *json,
                        void *list)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!decode_item(reader, field, json_array_get(json, i), list)) {
            return false;
        }
    }
    return json_is_array(json) || fail(reader, "must be a list");
}

static bool decode_events(struct reader *reader, const struct field *field, const json_t *json,
                          char **items)
{
    if (json_array_size(json) != reader->profile->events.count) {
        return fail(reader, "must have one entry for each of the profile's events");
    }
    *items = xcalloc(json_array_size(json), field->item_size);
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (reader->profile->events.items[i].available &&
            !decode(reader, field->item, json_array_get(json, i), *items + i * field->item_size)) {
            return fail_in_item(reader, i);
        }
    }
    return json_is_array(json) || fail(reader, "must be a list");
}

static bool decode(struct reader *reader, const struct field *field, json_t *json, void *value)
{
    switch (field->type) {
    case FIELD_U64:
        return decode_count(reader, json, value);
    case FIELD_U32:
        return decode_u32(reader, json, value);
    case FIELD_INDEX:
        *(uint32_t *)value = PROFILE_NONE;
        return json_is_null(json) || decode_u32(reader, json, value);
    case FIELD_BOOL:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json) || fail(reader, "must be true or false");
    case FIELD_TEXT:
        *(char **)value = json_is_string(json) ? text_from_utf8(json_string_value(json)) : NULL;
        return json_is_string(json) || fail(reader, "must be a string");
    case FIELD_CHOICE:
        return decode_choice(reader, field->names, json, value);
    case FIELD_FLAGS:
        return decode_flags(reader, field->names, json, value);
    case FIELD_RECORD:
        return decode_record(reader, field, json, value);
    case FIELD_LIST:
        return decode_list(reader, field, json, value);
    case FIELD_TALLIES:
        return decode_tallies(reader, json, value);
    case FIELD_EVENTS:
        return decode_events(reader, field, json, value);
    }
    return false;
}

/* NOLINTEND(misc-no-recursion) */

/* What exporters rely on, beyond each value's type. */
static bool check_links(struct reader *reader)
{
    const struct profile *profile = reader->profile;
    if (profile->events.count > PROFILE_MAX_EVENTS) {
        fail(reader, "has more entries than a core can count");
        return fail_in_key(reader, "events");
    }
    if (!profile_loop_is_sound(&profile->loop, profile->functions.count, profile->contexts.count)) {
        fail(reader,
             "must have two iterations or none, and refer to listed functions and contexts");
        return fail_in_key(reader, "loop");
    }
    if (!profile_code_is_sound(&profile->code, profile->functions.count)) {
        fail(reader, "must be in order, and refer to listed functions, locations and files");
        return fail_in_key(reader, "addresses");
    }
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        if ((node->parent != PROFILE_NONE && node->parent >= i) ||
            node->function >= profile->functions.count ||
            node->context >= profile->contexts.count) {
            fail(reader, "must refer to an earlier parent, and to a listed function and context");
            fail_in_item(reader, i);
            return fail_in_key(reader, "nodes");
        }
    }
    return true;
}

/* An iteration may have a million slices. They come before it, so it is begun by the first. */
static const char *const path_to_slices[] = {"loop", "iterations", NULL};

static bool take_from_loop(struct reader *reader, size_t depth, const char *key, json_t *row)
{
    bool is_slice = depth == 2 && (strcmp(key, "slices") == 0 || strcmp(key, "turns") == 0);
    if (!is_slice && (depth != 1 || strcmp(key, "iterations") != 0)) {
        return false;
    }
    struct profile_loop *loop = &reader->profile->loop;
    if (!reader->is_in_iteration) {
        (void)ARRAY_PUSH(loop->iterations);
    }
    reader->is_in_iteration = is_slice;
    const struct field *record =
        field_named(field_named(&profile_schema, "loop"), "iterations")->item;
    struct profile_iteration *iteration = &ARRAY_LAST(loop->iterations);
    const struct field *list = is_slice ? field_named(record, key) : NULL;
    if (list ? decode_item(reader, list, row, (char *)iteration + list->offset) ||
                   fail_in_key(reader, key)
             : decode(reader, record, row, iteration)) {
        return true;
    }
    fail_in_item(reader, loop->iterations.count - 1);
    fail_in_key(reader, "loop.iterations");
    return true;
}

/* A row's counts of events cannot be read before the list of events, which may come later. */
static bool take_row(void *user, size_t depth, const char *key, json_t *row)
{
    struct reader *reader = user;
    if (depth > 0 && !reader->problem) {
        return take_from_loop(reader, depth, key, row);
    }
    const struct field *field = field_named(&profile_schema, key);
    if (!field || reader->problem) {
        return true;
    }
    if (field->type != FIELD_LIST ||
        (reader->profile->events.count == 0 && json_object_get(row, "events"))) {
        return false;
    }
    if (!decode_item(reader, field, row, (char *)reader->profile + field->offset)) {
        fail_in_key(reader, key);
    }
    return true;
}

static bool read_rest(struct reader *reader, const json_t *document, const char *name,
                      struct error *error)
{
    json_int_t version = json_integer_value(json_object_get(document, "schema"));
    if (version < 1) {
        return error_set(error, "%s is not a saved profile: it has no \"schema\" number", name);
    }
    if (version > SCHEMA_VERSION) {
        return error_set(
            error, "%s has schema %lld, and this cycspan reads schema %d: use a newer cycspan",
            name, version, SCHEMA_VERSION);
    }
    return (!reader->problem &&
            decode_record(reader, &profile_schema, document, (char *)reader->profile) &&
            check_links(reader)) ||
           error_set(error, "%s is not a valid profile: %s %s", name, reader->place,
                     reader->problem);
}

enum profile_reading profile_read_json(struct json_source *source, const char *name,
                                       struct profile *profile, struct error *error)
{
    struct reader reader = {.profile = profile};
    json_t *document = json_load_rows(source, path_to_slices, take_row, &reader);
    enum profile_reading reading = PROFILE_NOT_JSON;
    if (document) {
        reading = read_rest(&reader, document, name, error) ? PROFILE_READ : PROFILE_REFUSED;
    }
    json_decref(document);
    free(reader.place);
    if (reading != PROFILE_READ) {
        profile_free(profile);
    }
    return reading;
}
