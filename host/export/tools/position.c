/* SPDX-License-Identifier: MIT */
#include "export/tools/position.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct positions positions_make(const struct profile *profile)
{
    const struct profile_code *code = &profile->code;
    uint32_t *outermost = xcalloc(code->locations.count, sizeof *outermost);
    for (uint32_t i = 0; i < code->locations.count; i++) {
        uint32_t call = code->locations.items[i].inlined_at;
        outermost[i] = call == PROFILE_NONE ? i : outermost[call];
    }
    return (struct positions){code, outermost};
}

void positions_free(struct positions *positions)
{
    free(positions->outermost);
}

/* NULL unless its file is known. */
static const struct profile_location *locate(const struct positions *positions,
                                             const struct profile_address *address)
{
    if (address->location == PROFILE_NONE) {
        return NULL;
    }
    const struct profile_location *location =
        &positions->code->locations.items[positions->outermost[address->location]];
    return location->file == PROFILE_NONE ? NULL : location;
}

const char *position_file(const struct positions *positions, const struct profile_function *row,
                          uint32_t index)
{
    size_t count = 0;
    const struct profile_address *addresses = profile_code_of(positions->code, index, &count);
    const struct profile_location *first = count ? locate(positions, addresses) : NULL;
    return first ? positions->code->files.items[first->file] : row->file;
}

uint32_t position_line(const struct positions *positions, const struct profile_address *address,
                       const char *file)
{
    const struct profile_location *location = locate(positions, address);
    return location && file && strcmp(positions->code->files.items[location->file], file) == 0
               ? location->line
               : 0;
}
