/* SPDX-License-Identifier: MIT */
/* Looks at a profile through its schema: see schema.h. */
#include "profile/schema.h"

#include <string.h>

const struct field *field_named(const struct field *record, const char *key)
{
    const struct field *field = record->fields;
    while (field->key && strcmp(field->key, key) != 0) {
        field++;
    }
    return field->key ? field : NULL;
}

struct any_array field_items(const struct profile *profile, const struct field *field,
                             const void *value)
{
    struct any_array array = {0};
    if (field->type == FIELD_EVENTS) {
        array.items = *(char *const *)value;
        array.count = array.items ? profile->events.count : 0;
    } else {
        memcpy(&array, value, sizeof array);
    }
    return array;
}

bool field_is_null(const struct field *field, const void *value)
{
    return (field->type == FIELD_INDEX && *(const uint32_t *)value == PROFILE_NONE) ||
           (field->type == FIELD_TEXT && !*(char *const *)value);
}

static bool is_empty(const struct profile *profile, const struct field *field, const void *value)
{
    switch (field->type) {
    case FIELD_U64:
        return *(const uint64_t *)value == 0;
    case FIELD_U32:
        return *(const uint32_t *)value == 0;
    case FIELD_TEXT:
        return field_is_null(field, value);
    case FIELD_BOOL:
        return !*(const bool *)value;
    case FIELD_LIST:
    case FIELD_TALLIES:
    case FIELD_EVENTS:
        return field_items(profile, field, value).count == 0;
    default:
        return false;
    }
}

bool field_is_saved(const struct profile *profile, const struct field *field, const void *record)
{
    bool is_sparse = field->presence == FIELD_SPARSE || field->type == FIELD_EVENTS;
    return !(field->is_known && !field->is_known(profile)) &&
           !(field->is_lacking && field->is_lacking(record)) &&
           !(is_sparse && is_empty(profile, field, (const char *)record + field->offset));
}
