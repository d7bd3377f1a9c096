/* SPDX-License-Identifier: MIT */
/* Gives a profile's rows and addresses their places in the source. */
#include "profile/library.h"
#include "profile/names.h"
#include "support/hash.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

/* The texts belong to the image. */
struct location_key {
    const char *inlined;
    uint64_t file_and_line, inlined_at;
};

struct known_location {
    struct location_key key;
    uint32_t index;
    UT_hash_handle hh;
};

struct known_file {
    uint32_t index;
    UT_hash_handle hh;
};

struct locator {
    struct profile_code *code;
    struct known_file *files;
    struct known_location *locations;
};

static uint32_t file_index(struct locator *locator, const char *path)
{
    if (!path) {
        return PROFILE_NONE;
    }
    struct known_file *known;
    HASH_FIND_STR(locator->files, path, known);
    if (!known) {
        known = xmalloc(sizeof *known);
        known->index = (uint32_t)locator->code->files.count;
        *ARRAY_PUSH(locator->code->files) = xstrdup(path);
        HASH_ADD_KEYPTR(hh, locator->files, path, strlen(path), known);
    }
    return known->index;
}

static uint32_t location_index(struct locator *locator, const struct image_frame *frame,
                               uint32_t inlined_at)
{
    uint32_t file = file_index(locator, frame->file);
    struct location_key key = {frame->inlined, (uint64_t)file << 32 | frame->line, inlined_at};
    struct known_location *known;
    HASH_FIND(hh, locator->locations, &key, sizeof key, known);
    if (!known) {
        known = xmalloc(sizeof *known);
        known->key = key;
        known->index = (uint32_t)locator->code->locations.count;
        *ARRAY_PUSH(locator->code->locations) = (struct profile_location){
            file, frame->line, frame->inlined ? image_demangle(frame->inlined) : NULL, inlined_at};
        HASH_ADD(hh, locator->locations, key, sizeof key, known);
    }
    return known->index;
}

static void locate_addresses(struct profile_code *code, struct image *image)
{
    struct locator locator = {.code = code};
    struct image_frames frames = {0};
    for (size_t i = 0; i < code->addresses.count; i++) {
        struct profile_address *address = &code->addresses.items[i];
        image_frames_at(image, address->address, &frames);
        address->location = PROFILE_NONE;
        for (size_t depth = frames.list.count; depth-- > 0;) {
            address->location =
                location_index(&locator, &frames.list.items[depth], address->location);
        }
    }
    free(frames.list.items);
    HASH_FREE_ALL(locator.files);
    HASH_FREE_ALL(locator.locations);
}

static const char *file_of_main(const struct profile *profile, struct image *image)
{
    const char *file = NULL;
    uint32_t line = 0;
    uint64_t address = 0;
    if (image && image_find_symbol(image, "main", &address, NULL)) {
        image_definition_line(image, address, &file, &line);
    }
    for (size_t i = 0; !file && i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        file = strcmp(row->name, "main") == 0 ? row->file : NULL;
    }
    return file;
}

void profile_locate_functions(struct profile *profile, struct image *image)
{
    const char *main_file = file_of_main(profile, image);
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *row = &profile->functions.items[i];
        const char *file = NULL;
        if (!profile_is_function(row)) {
            continue;
        }
        if (image && !row->file && image_definition_line(image, row->address, &file, &row->line)) {
            row->file = xstrdup(file);
        }
        if (!row->library) {
            row->library = library_infer(row->name, row->file, main_file);
        }
    }
    if (image && profile->code.locations.count == 0) {
        locate_addresses(&profile->code, image);
    }
}
