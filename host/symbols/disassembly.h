/* SPDX-License-Identifier: MIT */
/* Thumb code as text, by Capstone. It is loaded only here: linking it would add a quarter to the
 * time that every command takes to start. */
#ifndef CYCSPAN_SYMBOLS_DISASSEMBLY_H
#define CYCSPAN_SYMBOLS_DISASSEMBLY_H

#include "symbols/image.h"

/* Gives each address's instruction, such as "bl filter", or NULL if Capstone does not know it. The
 * caller frees each. Unless `are_whole_runs`, an address may lack the IT instruction before it. */
bool disassemble(const struct image *image, const uint64_t *addresses, size_t count,
                 bool are_whole_runs, char **texts, struct error *error);

#endif
