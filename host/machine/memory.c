/* SPDX-License-Identifier: MIT */
#include "machine/memory.h"

#include "machine/cpu.h"
#include "machine/vectors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SPACER_BYTES = 4 << 20
};

static bool map_regions(struct memory *memory, uc_engine *uc, bool writable, struct error *error)
{
    for (size_t i = 0; i < memory->regions.count; i++) {
        struct memory_region *region = &memory->regions.items[i];
        if (region->writable != writable) {
            continue;
        }
        void *bytes = mmap(NULL, region->size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        uint32_t rights = UC_PROT_READ | (writable ? UC_PROT_WRITE : UC_PROT_EXEC);
        region->bytes = bytes == MAP_FAILED ? NULL : bytes;
        if (!region->bytes || uc_mem_map_ptr(uc, region->start, region->size, rights, bytes)) {
            return error_set(error, "cannot provide %" PRIu32 " bytes of memory at 0x%08" PRIx32,
                             region->size, region->start);
        }
    }
    return true;
}

/* Unicorn checks each store against translated code. That is quicker if the memory is not
 * executable, and if it is far from any code in the order in which memories were mapped. */
static bool map_all(struct memory *memory, uc_engine *uc, struct error *error)
{
    if (!map_regions(memory, uc, false, error)) {
        return false;
    }
    uc_mem_map(uc, SYSTEM_SPACE, SPACER_BYTES, UC_PROT_NONE);
    bool ok = map_regions(memory, uc, true, error);
    uc_mem_unmap(uc, SYSTEM_SPACE, SPACER_BYTES);
    return ok;
}

bool memory_make_executable(struct memory *memory, uc_engine *uc, uint32_t address)
{
    const struct memory_region *region = memory_region_at(memory, address, 1);
    return region && uc_mem_protect(uc, region->start, region->size, UC_PROT_ALL) == UC_ERR_OK;
}

/* The bytes from `address` to the end of its region, at most `*size` of them. */
static uint8_t *piece_at(const struct memory *memory, uint32_t address, size_t *size,
                         bool must_be_writable)
{
    const struct memory_region *region = memory_region_at(memory, address, 1);
    if (!region || (must_be_writable && !region->writable)) {
        return NULL;
    }
    uint32_t offset = address - region->start;
    if (*size > region->size - offset) {
        *size = region->size - offset;
    }
    return region->bytes + offset;
}

static bool store(const struct memory *memory, uint32_t address, const uint8_t *bytes, size_t size,
                  bool must_be_writable)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        uint8_t *piece = piece_at(memory, address + (uint32_t)done, &part, must_be_writable);
        if (!piece) {
            return false;
        }
        memcpy(piece, bytes + done, part);
    }
    return true;
}

bool memory_load(const struct memory *memory, uint32_t address, const void *bytes, size_t size)
{
    return store(memory, address, bytes, size, false);
}

static void erase_flash(const struct memory *memory, const struct chip *chip)
{
    const struct chip_memory *flash = chip_find_memory(chip, CHIP_FLASH);
    const struct memory_region *region =
        flash ? memory_region_at(memory, flash->start, flash->size) : NULL;
    if (region) {
        memset(region->bytes + (flash->start - region->start), 0xFF, flash->size);
    }
}

static void load(const struct memory *memory, const struct image *image)
{
    static const uint16_t stubs[] = {
        0xF3BF, 0x8F2F, 0xBF30,                                    /* clrex; wfi */
        [(MEMORY_RETURN_ADDRESS - MEMORY_STUB_PAGE) / 2] = 0xE7FE, /* b . */
    };
    store(memory, MEMORY_STUB_PAGE, (const uint8_t *)stubs, sizeof stubs, false);
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        store(memory, (uint32_t)segment->load_address, segment->bytes, segment->file_size, false);
    }
}

bool memory_create(struct memory *memory, uc_engine *uc, const struct image *image,
                   const struct chip *chip, bool has_entry, struct error *error)
{
    struct vectors vectors = {.initial_pc = (uint32_t)image->entry | 1};
    memory->has_vector_table = vectors_find(image, &vectors);
    memory->vector_table = vectors.address;
    memory->initial_sp = vectors.initial_sp;
    memory->initial_pc = vectors.initial_pc;
    if (!has_entry && !vectors_is_code_pointer(image, memory->initial_pc)) {
        return error_set(error,
                         "%s has no vector table, and its entry point is not in its code; "
                         "KEEP the table in the linker script, or link with -Wl,-e,FUNCTION",
                         image->path);
    }
    if (!memory_plan(memory, image, chip, error) || !map_all(memory, uc, error)) {
        return false;
    }
    erase_flash(memory, chip);
    load(memory, image);
    return true;
}

void memory_destroy(struct memory *memory)
{
    for (size_t i = 0; i < memory->regions.count; i++) {
        if (memory->regions.items[i].bytes) {
            munmap(memory->regions.items[i].bytes, memory->regions.items[i].size);
        }
    }
    free(memory->regions.items);
}

const struct memory_region *memory_region_at(const struct memory *memory, uint32_t address,
                                             uint32_t size)
{
    for (size_t i = 0; i < memory->regions.count; i++) {
        const struct memory_region *region = &memory->regions.items[i];
        uint32_t offset = address - region->start;
        if (offset < region->size) {
            return size <= region->size - offset ? region : NULL;
        }
    }
    return NULL;
}

const uint8_t *memory_readable(const struct memory *memory, uint32_t address, uint32_t size)
{
    const struct memory_region *region = memory_region_at(memory, address, size);
    return region ? region->bytes + (address - region->start) : NULL;
}

uint8_t *memory_writable(const struct memory *memory, uint32_t address, uint32_t size)
{
    const struct memory_region *region = memory_region_at(memory, address, size);
    return region && region->writable ? region->bytes + (address - region->start) : NULL;
}

bool memory_read(const struct memory *memory, uint32_t address, void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = size - done;
        const uint8_t *piece = piece_at(memory, address + (uint32_t)done, &part, false);
        if (!piece) {
            return false;
        }
        memcpy((uint8_t *)bytes + done, piece, part);
    }
    return true;
}

bool memory_write(const struct memory *memory, uint32_t address, const void *bytes, size_t size)
{
    return store(memory, address, bytes, size, true);
}
