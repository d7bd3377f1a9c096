/* SPDX-License-Identifier: MIT */
/* The saved profile, which docs/profile.md describes. What is written reads back the same. */
#ifndef CYCSPAN_PROFILE_JSON_H
#define CYCSPAN_PROFILE_JSON_H

#include "profile/json_rows.h"
#include "profile/profile.h"
#include "support/error.h"

#include <stdio.h>

/* The caller checks the stream for errors. */
void profile_write_json(const struct profile *profile, FILE *stream);

enum profile_reading {
    PROFILE_READ,
    PROFILE_REFUSED,  /* the error says why */
    PROFILE_NOT_JSON, /* the source's `syntax` says why */
};

/* Fills an empty profile, and leaves it empty on failure. `name` is the file's, for messages. */
enum profile_reading profile_read_json(struct json_source *source, const char *name,
                                       struct profile *profile, struct error *error);

#endif
