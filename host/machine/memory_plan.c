/* SPDX-License-Identifier: MIT */
/* Decides where the memories lie, before any is mapped. */
#include "machine/memory.h"

#include "machine/cpu.h"
#include "machine/vectors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 0x1000,
    RAM_GRANULE_BYTES = 0x100000, /* an ELF does not say where RAM ends, so round outwards */
    DEFAULT_RAM_START = 0x20000000,
    DEFAULT_FREE_BYTES = 32 << 20, /* heap and stack, where no vector table places the stack */
    MAX_FREE_BYTES = 256 << 20,    /* a stack further off than this has a memory of its own */
    AREA_BYTES = 0x10000000,
};

/* Where claims overlap, the later kind wins. */
enum claim_kind {
    CLAIM_NONE,
    CLAIM_SPARE_RAM,
    CLAIM_ROM,
    CLAIM_RAM,
};

struct claim {
    uint64_t start, end;
    enum claim_kind kind;
};

typedef ARRAY(struct claim) claims;

static uint64_t round_down(uint64_t value, uint64_t unit)
{
    return value - value % unit;
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return round_down(value + unit - 1, unit);
}

static void claim(claims *list, uint64_t start, uint64_t end, enum claim_kind kind)
{
    if (start < end) {
        end = round_up(end, PAGE_BYTES);
        *ARRAY_PUSH(*list) = (struct claim){round_down(start, PAGE_BYTES), end, kind};
    }
}

/* RAM reaches out to whole granules, but not down past code, so that null pointers still fault. */
static void claim_spare_ram(claims *list, uint64_t start, uint64_t end)
{
    uint64_t low = round_down(start, RAM_GRANULE_BYTES);
    for (size_t i = 0; i < list->count; i++) {
        const struct claim *other = &list->items[i];
        if (other->kind == CLAIM_ROM && other->start <= start && other->end > low) {
            low = other->end;
        }
    }
    claim(list, low, round_up(end, RAM_GRANULE_BYTES), CLAIM_SPARE_RAM);
}

/* A table of constructors makes the linker call a whole flash segment writable. It is flash all the
 * same if the stack is in another kind of memory, and so is some data. */
static bool is_flash(const struct memory *memory, const struct image *image,
                     const struct image_segment *segment)
{
    uint64_t area = segment->run_address / AREA_BYTES;
    if (!segment->executable || segment->file_size != segment->memory_size ||
        !memory->has_vector_table || (memory->initial_sp - 1) / AREA_BYTES == area) {
        return false;
    }
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *other = &image->segments.items[i];
        if (other->writable && other->run_address / AREA_BYTES != area) {
            return true;
        }
    }
    return false;
}

static bool claim_segments(const struct memory *memory, claims *list, const struct image *image,
                           struct error *error)
{
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        uint64_t run_end = segment->run_address + segment->memory_size;
        uint64_t load_end = segment->load_address + segment->file_size;
        if (run_end > SYSTEM_SPACE || (segment->file_size && load_end > SYSTEM_SPACE)) {
            return error_set(error,
                             "%s: the segment at 0x%08" PRIx64 " reaches into the system space "
                             "at 0xe0000000; move it in the linker script",
                             image->path, segment->run_address);
        }
        bool is_copied = segment->load_address != segment->run_address;
        bool is_ram = (segment->writable && !is_flash(memory, image, segment)) || is_copied ||
                      segment->file_size == 0;
        claim(list, segment->run_address, run_end, is_ram ? CLAIM_RAM : CLAIM_ROM);
        claim(list, segment->load_address, load_end, CLAIM_ROM);
    }
    return true;
}

/* The end of the highest data that lies below `limit`, or 0. */
static uint64_t data_end_below(const struct image *image, uint64_t limit)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        uint64_t end = segment->run_address + segment->memory_size;
        if (segment->writable && segment->memory_size && end <= limit && end > highest) {
            highest = end;
        }
    }
    return highest;
}

static void claim_heap_and_stack(struct memory *memory, claims *list, const struct image *image)
{
    for (size_t i = 0, count = list->count; i < count; i++) {
        if (list->items[i].kind == CLAIM_RAM) {
            claim_spare_ram(list, list->items[i].start, list->items[i].end);
        }
    }
    if (!memory->has_vector_table) {
        uint64_t end = data_end_below(image, MEMORY_STUB_PAGE - 2 * DEFAULT_FREE_BYTES);
        end = round_up(end ? end : DEFAULT_RAM_START, RAM_GRANULE_BYTES);
        memory->initial_sp = (uint32_t)(end + DEFAULT_FREE_BYTES);
    }
    uint64_t top = memory->initial_sp;
    uint64_t start = data_end_below(image, top);
    if (start == 0 || top - start >= MAX_FREE_BYTES) {
        start = memory->has_vector_table ? round_down(top - 1, RAM_GRANULE_BYTES)
                                         : top - DEFAULT_FREE_BYTES;
    }
    memory->heap_start = (uint32_t)round_up(start, 8);
    claim_spare_ram(list, start, top);

    static const char *const heap_ends[] = {"__heap_end", "_heap_end", "__HeapLimit", "_eheap"};
    for (size_t i = 0; i < COUNT_OF(heap_ends); i++) {
        uint64_t end;
        if (image_find_symbol(image, heap_ends[i], &end, NULL) && end < MEMORY_STUB_PAGE &&
            end - data_end_below(image, end) < MAX_FREE_BYTES) {
            claim(list, data_end_below(image, end), end, CLAIM_SPARE_RAM);
        }
    }
}

/* The winning kind at `address`, and where that may next change. */
static enum claim_kind kind_at(const claims *list, uint64_t address, uint64_t *next)
{
    enum claim_kind kind = CLAIM_NONE;
    *next = SYSTEM_SPACE;
    for (size_t i = 0; i < list->count; i++) {
        const struct claim *item = &list->items[i];
        uint64_t edge = item->start > address ? item->start : item->end;
        if (edge > address && edge < *next) {
            *next = edge;
        }
        if (item->start <= address && address < item->end && item->kind > kind) {
            kind = item->kind;
        }
    }
    return kind;
}

static bool is_claimed(const claims *list, uint64_t start, uint64_t size, enum claim_kind least)
{
    bool is_whole = true;
    for (uint64_t address = start; is_whole && address < start + size;) {
        is_whole = address < SYSTEM_SPACE && kind_at(list, address, &address) >= least;
    }
    return is_whole;
}

/* A chip that lists its RAM is taken to list all of its memory. */
static bool fit_chip(struct memory *memory, const claims *list, const struct image *image,
                     const struct chip *chip, struct error *error)
{
    const struct chip_memory *ram = chip_find_memory(chip, CHIP_RAM);
    memory->initial_sp = memory->has_vector_table ? memory->initial_sp : ram->start + ram->size;
    uint64_t data_end = data_end_below(image, memory->initial_sp);
    memory->heap_start = (uint32_t)round_up(data_end ? data_end : ram->start, 8);
    const char *what = "a stack that ends";
    uint64_t address = memory->initial_sp;
    bool fits = is_claimed(list, address - 1, 1, CLAIM_RAM);
    for (size_t i = 0; fits && i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        bool loads = is_claimed(list, segment->load_address, segment->file_size, CLAIM_ROM);
        fits = loads && is_claimed(list, segment->run_address, segment->memory_size, CLAIM_ROM);
        address = loads ? segment->run_address : segment->load_address;
        what = "a segment";
    }
    return fits || error_set(error,
                             "%s has %s at 0x%08" PRIx64 " that does not fit in the memory of %s; "
                             "choose another chip, or add the memory under [memory] in a chip file",
                             image->path, what, address, chip->name);
}

static bool claim_all(struct memory *memory, claims *list, const struct image *image,
                      const struct chip *chip, struct error *error)
{
    bool is_listed = chip_find_memory(chip, CHIP_RAM) != NULL;
    if (!is_listed) {
        if (!claim_segments(memory, list, image, error)) {
            return false;
        }
        claim_heap_and_stack(memory, list, image);
    }
    for (size_t i = 0; i < chip->memories.count; i++) {
        const struct chip_memory *listed = &chip->memories.items[i];
        if (listed->kind != CHIP_REGISTERS) {
            claim(list, listed->start, (uint64_t)listed->start + listed->size,
                  listed->kind == CHIP_RAM ? CLAIM_RAM : CLAIM_ROM);
        }
    }
    return !is_listed || fit_chip(memory, list, image, chip, error);
}

static void settle_claims(struct memory *memory, const claims *list)
{
    struct memory_region *last = NULL;
    for (uint64_t address = 0, next; address < SYSTEM_SPACE; address = next) {
        enum claim_kind kind = kind_at(list, address, &next);
        if (kind == CLAIM_NONE) {
            last = NULL;
            continue;
        }
        if (!last || last->writable != (kind != CLAIM_ROM)) {
            last = ARRAY_PUSH(memory->regions);
            last->start = (uint32_t)address;
            last->writable = kind != CLAIM_ROM;
        }
        last->size = (uint32_t)(next - last->start);
    }
}

bool memory_plan(struct memory *memory, const struct image *image, const struct chip *chip,
                 struct error *error)
{
    claims list = {0};
    bool ok = claim_all(memory, &list, image, chip, error);
    if (ok) {
        claim(&list, MEMORY_STUB_PAGE, MEMORY_STUB_PAGE + PAGE_BYTES, CLAIM_ROM);
        settle_claims(memory, &list);
    }
    free(list.items);
    return ok;
}
