/* SPDX-License-Identifier: MIT */
/* The saved profile's layout, as tables that both the JSON writer and the reader follow. To save
 * a new member of struct profile, add a field for it in schema.c. */
#ifndef CYCSPAN_PROFILE_SCHEMA_H
#define CYCSPAN_PROFILE_SCHEMA_H

#include "profile/profile.h"

#include <jansson.h>

enum {
    SCHEMA_VERSION = 1
};

enum field_type {
    FIELD_U64,
    FIELD_U32,
    FIELD_INDEX, /* uint32_t; PROFILE_NONE is null */
    FIELD_BOOL,
    FIELD_TEXT,    /* char *; NULL is null */
    FIELD_CHOICE,  /* an enum, saved as one of `names` */
    FIELD_FLAGS,   /* unsigned, saved as a list of the `names` of its bits */
    FIELD_RECORD,  /* an object, whose `fields` count their offsets from this one's */
    FIELD_LIST,    /* an ARRAY of `item` */
    FIELD_TALLIES, /* an ARRAY of struct profile_tally, saved as an object */
    FIELD_EVENTS,  /* NULL, or a pointer to one `item` for each of the profile's events */
};

enum field_presence {
    FIELD_OPTIONAL, /* always written; a file may leave it out */
    FIELD_REQUIRED,
    FIELD_SPARSE, /* left out while it is 0, false, NULL or empty */
};

struct field {
    const char *key;
    enum field_type type;
    enum field_presence presence;
    size_t offset;
    bool (*is_known)(const struct profile *profile); /* if false, the field is left out */
    /* If true of the record, as read so far, the field is left out and is not required. */
    bool (*is_lacking)(const void *record);
    const char *const *names;   /* ends with NULL */
    const struct field *fields; /* ends with a NULL key */
    const struct field *item;
    size_t item_size;
    /* After a record has been read: works out the members that its keys only imply. */
    void (*complete)(void *record, const json_t *object);
};

/* How every ARRAY lies in memory. Copy it in and out with memcpy. */
struct any_array {
    char *items;
    size_t count, capacity;
};

extern const struct field profile_schema;

/* One of the record's fields, or NULL. */
const struct field *field_named(const struct field *record, const char *key);

/* Whether the record's JSON has the field's key. */
bool field_is_saved(const struct profile *profile, const struct field *field, const void *record);

/* Here `value` is the field's own place in its record. */
bool field_is_null(const struct field *field, const void *value);
struct any_array field_items(const struct profile *profile, const struct field *field,
                             const void *value);

#endif
