/* SPDX-License-Identifier: MIT */
#include "profile/names.h"

#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

char *profile_name_of(const struct image *image, uint64_t address)
{
    const struct image_function *function = image ? image_function_at(image, address) : NULL;
    if (!function) {
        return text_format("0x%08" PRIx64, address);
    }
    char *name = image_display_name(function);
    if (address == function->address) {
        return name;
    }
    char *inside = text_format("%s+0x%" PRIx64, name, address - function->address);
    free(name);
    return inside;
}

static void name_if_unnamed(char **name, const struct image *image, uint64_t address)
{
    if (!*name || !**name || strncmp(*name, "0x", 2) == 0) {
        free(*name);
        *name = profile_name_of(image, address);
    }
}

void profile_name_functions(struct profile *profile, const struct image *image)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *row = &profile->functions.items[i];
        name_if_unnamed(&row->name, image, row->address);
    }
    for (size_t i = 0; i < profile->arcs.count; i++) {
        struct profile_arc *arc = &profile->arcs.items[i];
        name_if_unnamed(&arc->caller, image, arc->caller_address);
        name_if_unnamed(&arc->callee, image, arc->callee_address);
    }
    if (image && !profile->firmware) {
        profile->firmware = xstrdup(lbasename(image->path));
    }
    if (image && image->build_id && !profile->build) {
        profile->build = xstrdup(image->build_id);
    }
}
