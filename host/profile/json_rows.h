/* SPDX-License-Identifier: MIT */
/* Parses one JSON object, and offers the items of its lists one at a time. A whole document in
 * Jansson's form takes ten times the memory of its text. */
#ifndef CYCSPAN_PROFILE_JSON_ROWS_H
#define CYCSPAN_PROFILE_JSON_ROWS_H

#include <stdbool.h>

#include <jansson.h>

struct json_source {
    json_load_callback_t feed;
    void *user;
    json_error_t syntax; /* its line and text, if what was fed is no JSON object */
};

/* True if it has dealt with the row. The first that it declines, and the rest, stay in the list.
 * `depth` is 0 for a list in the outermost object. */
typedef bool json_row_taker(void *user, size_t depth, const char *key, json_t *row);

/* What is left of the object, or NULL. `path`, which ends with NULL, has the keys that lead to the
 * inner objects whose lists are offered too. A row is offered after its own lists. */
json_t *json_load_rows(struct json_source *source, const char *const *path, json_row_taker *take,
                       void *user);

#endif
