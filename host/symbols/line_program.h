/* SPDX-License-Identifier: MIT */
/* Runs a unit's DWARF line program. libdw merges its sequences, and so cannot leave out those of
 * dropped functions, which the linker lays over whatever is at address 0. */
#ifndef CYCSPAN_SYMBOLS_LINE_PROGRAM_H
#define CYCSPAN_SYMBOLS_LINE_PROGRAM_H

#include "support/array.h"

#include <stdbool.h>

struct line_row {
    uint64_t start, end;
    uint32_t file, line;
};

struct line_rows {
    ARRAY(struct line_row) list; /* by address */
};

/* Adds the rows of each sequence for which `is_live` is true. It stops at any damage. */
void line_program_run(const uint8_t *bytes, size_t size,
                      bool (*is_live)(const void *user, uint64_t start, uint64_t end),
                      const void *user, struct line_rows *rows);

#endif
