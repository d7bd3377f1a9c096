/* SPDX-License-Identifier: MIT */
/* Source positions for tools that know a function by its one file. Inlined code counts at the line
 * that calls it, so that each function keeps its self cycles. */
#ifndef CYCSPAN_EXPORT_TOOLS_POSITION_H
#define CYCSPAN_EXPORT_TOOLS_POSITION_H

#include "profile/profile.h"

struct positions {
    const struct profile_code *code;
    uint32_t *outermost; /* for each location */
};

struct positions positions_make(const struct profile *profile);
void positions_free(struct positions *positions);

/* The row's file, or NULL. */
const char *position_file(const struct positions *positions, const struct profile_function *row,
                          uint32_t index);

/* 0 if the line is unknown, or is not in that file. */
uint32_t position_line(const struct positions *positions, const struct profile_address *address,
                       const char *file);

#endif
