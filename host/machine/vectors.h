/* SPDX-License-Identifier: MIT */
/* Where an image begins to run, and what can be reached from there. */
#ifndef CYCSPAN_MACHINE_VECTORS_H
#define CYCSPAN_MACHINE_VECTORS_H

#include "symbols/image.h"

struct vectors {
    uint32_t address; /* at which the table is loaded */
    uint32_t initial_sp, initial_pc;
};

bool vectors_find(const struct image *image, struct vectors *vectors);
bool vectors_is_code_pointer(const struct image *image, uint32_t value);

/* Gives an image with no symbols the functions that its code reveals, named by address. */
void discover_functions(struct image *image);

#endif
