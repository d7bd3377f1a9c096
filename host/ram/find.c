/* SPDX-License-Identifier: MIT */
/* Finds the core's variables, and the layout of their members, by the image's symbols. */
#include "ram/state.h"

#include <stdlib.h>
#include <string.h>

#define CORE_PREFIX "cysp_"

struct search {
    const struct image *image;
    struct ram_ranges *ranges;
    struct ram_state *state;
};

static bool is_variable(const struct image *image, uint64_t address, uint64_t size)
{
    for (size_t i = 0; size && i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        if (segment->writable && address - segment->run_address < segment->memory_size) {
            return !image_function_at(image, address) && address + size < UINT32_MAX - 4;
        }
    }
    return false;
}

/* LTO may add a suffix. */
static bool is_named(const char *symbol, const char *name)
{
    return strcspn(symbol, ".") == strlen(name) && strncmp(symbol, name, strlen(name)) == 0;
}

static void note_variable(void *user, const char *rest, uint64_t address)
{
    const struct search *search = user;
    uint64_t size = 0;
    image_find_symbol(search->image, rest - strlen(CORE_PREFIX), &address, &size);
    if (!is_variable(search->image, address, size)) {
        return;
    }
    uint32_t start = (uint32_t)address & ~3U;
    *ARRAY_PUSH(search->ranges->list) =
        (struct ram_range){start, ((uint32_t)(address + size + 3) & ~3U) - start};
    struct ram_state *state = search->state;
    uint32_t *variable = is_named(rest, "session")    ? &state->session
                         : is_named(rest, "clock")    ? &state->clock
                         : is_named(rest, "profiler") ? &state->profiler
                         : is_named(rest, "trace")    ? &state->trace
                                                      : NULL;
    if (variable) {
        *variable = (uint32_t)address;
    }
}

static void note_layout(void *user, const char *rest, uint64_t value)
{
    static const struct {
        const char *name;
        size_t offset;
    } members[] = {
#define X(name, unused) {#name, offsetof(struct ram_layout, name)},
        RAM_EVERY_LAYOUT(X)
#undef X
    };
    uint32_t narrow = (uint32_t)MIN(value, RAM_MOST_STATE_BYTES);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (strcmp(members[i].name, rest) == 0) {
            memcpy((char *)user + members[i].offset, &narrow, sizeof narrow);
        }
    }
}

static int by_address(const void *a, const void *b)
{
    return COMPARE(((const struct ram_range *)a)->address, ((const struct ram_range *)b)->address);
}

static void merge_neighbours(struct ram_ranges *ranges)
{
    ARRAY_SORT(ranges->list, by_address);
    size_t count = ranges->list.count;
    ranges->list.count = MIN(count, 1);
    for (size_t i = 1; i < count; i++) {
        struct ram_range *last = &ARRAY_LAST(ranges->list);
        struct ram_range range = ranges->list.items[i];
        if (range.address <= last->address + last->size) {
            last->size = MAX(last->size, range.address + range.size - last->address);
        } else {
            ranges->list.items[ranges->list.count++] = range;
        }
    }
}

bool ram_find_state(struct ram_state *state, struct ram_ranges *ranges, struct error *error)
{
    struct search search = {state->image, ranges, state};
    image_find_prefixed(state->image, CORE_PREFIX, note_variable, &search);
    image_find_prefixed(state->image, CYSP_LAYOUT_PREFIX, note_layout, &state->at);
    merge_neighbours(ranges);
    if (!state->session || !state->clock || !state->at.line_size ||
        state->at.line_size > SANDBOX_SCRATCH_SIZE) {
        return error_set(error,
                         "%s lacks the core, or its symbols: give the ELF that ran, unstripped",
                         state->image->path);
    }
    return true;
}

bool ram_find_ranges(const struct image *image, struct ram_ranges *ranges, struct error *error)
{
    struct ram_state state = {.image = image};
    return ram_find_state(&state, ranges, error);
}

uint32_t ram_signature_address(const struct image *image)
{
    struct ram_state state = {.image = image};
    struct ram_ranges ranges = {0};
    bool is_found = ram_find_state(&state, &ranges, &(struct error){0});
    free(ranges.list.items);
    return is_found ? state.session + state.at.signature : 0;
}
