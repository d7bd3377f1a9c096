/* SPDX-License-Identifier: MIT */
/* Gives a profile's rows and addresses their places in the source. */
#include "profile/library.h"
#include "profile/names.h"
#include "support/hash.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

/* The texts belong to the image. */
struct location_key {
    const char *inlined, *defined_in;
    uint32_t file, line, inlined_at, defined_at;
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

/* Where an inlined function is defined, by its name. */
struct known_name {
    const struct image_frame *first;
    bool is_shared; /* with a function that is defined elsewhere */
    UT_hash_handle hh;
};

struct locator {
    struct profile_code *code;
    struct known_file *files;
    struct known_location *locations;
    struct image_frames frames; /* one for each location */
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
    struct location_key key;
    memset(&key, 0, sizeof key); /* it is hashed as bytes */
    key.inlined = frame->inlined;
    key.defined_in = frame->defined_in;
    key.defined_at = frame->defined_at;
    key.file = file;
    key.line = frame->line;
    key.inlined_at = inlined_at;
    struct known_location *known;
    HASH_FIND(hh, locator->locations, &key, sizeof key, known);
    if (!known) {
        known = xmalloc(sizeof *known);
        known->key = key;
        known->index = (uint32_t)locator->code->locations.count;
        *ARRAY_PUSH(locator->code->locations) = (struct profile_location){
            file, frame->line, frame->inlined ? image_demangle(frame->inlined) : NULL, inlined_at};
        *ARRAY_PUSH(locator->frames.list) = *frame;
        HASH_ADD(hh, locator->locations, key, sizeof key, known);
    }
    return known->index;
}

static struct known_name *note_name(struct known_name **names, const char *name,
                                    const struct image_frame *frame)
{
    struct known_name *known;
    HASH_FIND_STR(*names, name, known);
    if (!known) {
        known = xcalloc(1, sizeof *known);
        known->first = frame;
        HASH_ADD_KEYPTR(hh, *names, name, strlen(name), known);
    }
    known->is_shared |= known->first->defined_at != frame->defined_at ||
                        strcmp(known->first->defined_in, frame->defined_in) != 0;
    return known;
}

/* Inlined functions have no address, so two of one name go by where they are defined. */
static void tell_inlined_apart(const struct locator *locator)
{
    struct profile_location *locations = locator->code->locations.items;
    const struct image_frame *frames = locator->frames.list.items;
    struct known_name *names = NULL;
    struct known_name **noted = xcalloc(locator->frames.list.count, sizeof(struct known_name *));
    for (size_t i = 0; i < locator->frames.list.count; i++) {
        noted[i] =
            frames[i].defined_in ? note_name(&names, locations[i].inlined, &frames[i]) : NULL;
    }
    for (size_t i = 0; i < locator->frames.list.count; i++) {
        if (noted[i] && noted[i]->is_shared) {
            char *name = locations[i].inlined;
            locations[i].inlined = text_format(
                "%s @%s:%" PRIu32, name, lbasename(frames[i].defined_in), frames[i].defined_at);
            free(name);
        }
    }
    free(noted);
    HASH_FREE_ALL(names);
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
    tell_inlined_apart(&locator);
    free(frames.list.items);
    free(locator.frames.list.items);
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
    return file ? file : library_main_file(profile);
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
