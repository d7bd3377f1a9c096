/* SPDX-License-Identifier: MIT */
/* Finds a profile's rows for a timeline, and adds those that it lacks. */
#ifndef CYCSPAN_TIMELINE_ROWS_H
#define CYCSPAN_TIMELINE_ROWS_H

#include "profile/profile.h"

/* Set `profile`, and zero the rest. */
struct timeline_rows {
    struct profile *profile;
    struct timeline_row *by_address;
    size_t indexed;
};

uint32_t timeline_row_at(struct timeline_rows *rows, uint64_t address);
uint32_t timeline_row_named(struct timeline_rows *rows, const char *bracketed_name);

/* Of what a machine's observer is told: the bracketed row, or else the function, which may be 0. */
uint32_t timeline_row_of(struct timeline_rows *rows, const char *bracketed_name, uint32_t function);

void timeline_rows_free(struct timeline_rows *rows);

#endif
