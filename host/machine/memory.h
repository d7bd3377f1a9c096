/* SPDX-License-Identifier: MIT */
/* The firmware's memories, as its chip lists them or as its segments and vector table imply. */
#ifndef CYCSPAN_MACHINE_MEMORY_H
#define CYCSPAN_MACHINE_MEMORY_H

#include "machine/chip/chip.h"
#include "symbols/image.h"

#include <unicorn/unicorn.h>

/* One page that is the machine's own: the last in which a Cortex-M may execute. */
#define MEMORY_STUB_PAGE      0x9FFFF000U
#define MEMORY_CLREX_STUB     MEMORY_STUB_PAGE
#define MEMORY_RETURN_ADDRESS (MEMORY_STUB_PAGE + 0x10) /* of a function that the machine calls */

struct memory_region {
    uint32_t start, size;
    bool writable;
    uint8_t *bytes;
};

struct memory {
    ARRAY(struct memory_region) regions; /* by address */
    bool has_vector_table;
    uint32_t vector_table;
    uint32_t initial_sp, initial_pc; /* the PC with its Thumb bit */
    uint32_t heap_start;             /* the heap may grow from here to the stack */
};

/* Maps and loads the image. The memory must outlive the engine. */
bool memory_create(struct memory *memory, uc_engine *uc, const struct image *image,
                   const struct chip *chip, bool has_entry, struct error *error);
void memory_destroy(struct memory *memory);

/* For memory_create: lists the regions, with no bytes yet. The vectors must be known. */
bool memory_plan(struct memory *memory, const struct image *image, const struct chip *chip,
                 struct error *error);

/* RAM is not, until code is fetched from it. False if there is no memory at the address. */
bool memory_make_executable(struct memory *memory, uc_engine *uc, uint32_t address);

/* Each gives NULL unless the whole range lies in one region. */
const struct memory_region *memory_region_at(const struct memory *memory, uint32_t address,
                                             uint32_t size);
const uint8_t *memory_readable(const struct memory *memory, uint32_t address, uint32_t size);
uint8_t *memory_writable(const struct memory *memory, uint32_t address, uint32_t size);

/* These may cross regions. */
bool memory_read(const struct memory *memory, uint32_t address, void *bytes, size_t size);
bool memory_write(const struct memory *memory, uint32_t address, const void *bytes, size_t size);
bool memory_load(const struct memory *memory, uint32_t address, const void *bytes,
                 size_t size); /* flash too */

#endif
