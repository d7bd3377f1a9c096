/* SPDX-License-Identifier: MIT */
/* Joins a profile's addresses to the firmware's symbols. */
#ifndef CYCSPAN_PROFILE_NAMES_H
#define CYCSPAN_PROFILE_NAMES_H

#include "profile/profile.h"
#include "symbols/image.h"

/* Such as "main", "main+0x6" or "0x08000100". The caller frees it. `image` may be NULL. */
char *profile_name_of(const struct image *image, uint64_t address);

/* Names each row that has no name yet (NULL, empty, or its address standing in), and the firmware.
 * With no image, or no symbol there, the address stands in. Reads no DWARF. */
void profile_name_functions(struct profile *profile, const struct image *image);

/* Gives each function's row its file, line and library, and each address its location, where DWARF
 * has them. With no image, only libraries can be inferred. The rows must have names. */
void profile_locate_functions(struct profile *profile, struct image *image);

#endif
