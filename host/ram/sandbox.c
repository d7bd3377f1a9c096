/* SPDX-License-Identifier: MIT */
/* Pages that hold code are Unicorn's own memory. All else is mapped as a device, so that each word
 * is fetched when it is first read, and one that the source lacks is noticed. */
#include "ram/sandbox.h"

#include "machine/cpu.h"
#include "support/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

#define STACK_BOTTOM    0xF0000000U
#define PERIPHERALS     0x40000000U
#define PERIPHERALS_END 0x60000000U

enum {
    PAGE_SIZE = 4096,
    MOST_CODE_REGIONS = 64,
    MOST_CODE_BYTES = 256 << 20,
    BLOCKS_IN_A_CALL = 20, /* what starting Unicorn is charged */
};

struct word {
    uint32_t address;
    uint8_t bytes[4];
    bool is_missing;
    UT_hash_handle hh;
};

struct region {
    struct sandbox *owner;
    uint64_t start, end;
};

struct sandbox {
    const struct ram_source *source;
    const struct image *image;
    struct error *error;
    bool has_failed;
    uc_engine *uc;
    uint64_t budget;
    struct word *words;
    ARRAY(struct region) plain; /* code, then the stack and the scratch page */
    struct region gaps[MOST_CODE_REGIONS + 1];
};

bool sandbox_is_sound(const struct sandbox *self)
{
    return !self->has_failed;
}

bool sandbox_expect(struct sandbox *self, bool condition, const char *symptom)
{
    if (!condition && !self->has_failed) {
        self->has_failed = true;
        error_set(self->error,
                  "the core's state in %s makes no sense (%s): it was overwritten, or read while "
                  "the board ran, or is not from %s",
                  self->source->name, symptom, self->image->path);
    }
    return !self->has_failed;
}

static const struct image_segment *segment_at(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        if (address - segment->run_address < segment->memory_size) {
            return segment;
        }
    }
    return NULL;
}

bool sandbox_is_function(const struct sandbox *self, uint32_t pointer)
{
    const struct image_segment *segment = segment_at(self->image, pointer);
    const struct image_function *function = image_function_at(self->image, pointer - 1);
    return pointer & 1 && segment && (!function || function->address == pointer - 1);
}

/* Code and constants come from the ELF, and variables from the board. */
static bool fetch(const struct sandbox *self, uint32_t address, uint8_t bytes[4])
{
    const struct image_segment *segment = segment_at(self->image, address);
    if (segment && (!segment->writable || image_function_at(self->image, address) ||
                    image_function_at(self->image, address + 2))) {
        for (uint64_t i = 0, at = address - segment->run_address; i < 4; i++) {
            bytes[i] = at + i < segment->file_size ? segment->bytes[at + i] : 0;
        }
        return true;
    }
    bool is_device =
        address >= SYSTEM_SPACE || (address >= PERIPHERALS && address < PERIPHERALS_END);
    return !is_device && self->source->read(self->source->user, address, bytes, 4);
}

static struct word *word_at(struct sandbox *self, uint32_t address)
{
    address &= ~3U;
    struct word *word;
    HASH_FIND(hh, self->words, &address, sizeof address, word);
    if (!word) {
        word = xcalloc(1, sizeof *word);
        word->address = address;
        word->is_missing = !fetch(self, address, word->bytes);
        HASH_ADD(hh, self->words, address, sizeof address, word);
    }
    return word;
}

/* NULL if it cannot be had. */
static uint8_t *byte_at(struct sandbox *self, uint32_t address)
{
    struct word *word = self->has_failed ? NULL : word_at(self, address);
    if (word && word->is_missing) {
        self->has_failed = true;
        error_set(self->error,
                  "the core's state reaches address 0x%08" PRIx32
                  ", which %s lacks: dump all of RAM; if that is no RAM, the state is corrupt",
                  address, self->source->name);
    }
    return self->has_failed ? NULL : &word->bytes[address % 4];
}

static bool is_plain(const struct sandbox *self, uint32_t address)
{
    for (size_t i = 0; i < self->plain.count; i++) {
        if (address >= self->plain.items[i].start && address < self->plain.items[i].end) {
            return true;
        }
    }
    return false;
}

uint64_t sandbox_get(struct sandbox *self, uint32_t address, size_t size)
{
    uint64_t value = 0;
    while (size--) {
        uint32_t at = address + (uint32_t)size;
        uint8_t plain = 0;
        const uint8_t *byte = is_plain(self, at) ? &plain : byte_at(self, at);
        if (byte == &plain) {
            uc_mem_read(self->uc, at, &plain, 1);
        }
        value = value << 8 | (byte ? *byte : 0);
    }
    return self->has_failed ? 0 : value;
}

void sandbox_set(struct sandbox *self, uint32_t address, size_t size, uint64_t value)
{
    for (; size--; address++, value >>= 8) {
        uint8_t plain = (uint8_t)value;
        uint8_t *byte = is_plain(self, address) ? &plain : byte_at(self, address);
        if (byte == &plain) {
            uc_mem_write(self->uc, address, &plain, 1);
        } else if (byte) {
            *byte = (uint8_t)value;
        }
    }
}

void sandbox_clear_scratch(struct sandbox *self, size_t size)
{
    static const uint8_t zeros[SANDBOX_SCRATCH_SIZE];
    uc_mem_write(self->uc, SANDBOX_SCRATCH, zeros, size);
}

char *sandbox_text(struct sandbox *self, uint32_t address, char *text, size_t size)
{
    if (!address) {
        return NULL;
    }
    text[size - 1] = '\0';
    for (uint32_t i = 0; i + 1 < size && (!i || text[i - 1]); i++) {
        const struct word *word = word_at(self, address + i);
        text[i] = (char)word->bytes[(address + i) % 4];
        if (word->is_missing) {
            snprintf(text, size, "name at 0x%08" PRIx32, address);
            break;
        }
    }
    return text;
}

static uint64_t on_read(uc_engine *uc, uint64_t offset, unsigned size, void *user)
{
    (void)uc;
    const struct region *gap = user;
    return sandbox_get(gap->owner, (uint32_t)(gap->start + offset), size);
}

static void on_write(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *user)
{
    (void)uc;
    const struct region *gap = user;
    sandbox_set(gap->owner, (uint32_t)(gap->start + offset), size, value);
}

static bool spend(struct sandbox *self, uint64_t blocks)
{
    bool has_enough = self->budget >= blocks;
    self->budget -= has_enough ? blocks : 0;
    return sandbox_expect(self, has_enough, "a list in it never ends");
}

static void on_block(uc_engine *uc, uint64_t address, uint32_t size, void *user)
{
    (void)address;
    (void)size;
    if (!spend(user, 1)) {
        uc_emu_stop(uc);
    }
}

uint32_t sandbox_call(struct sandbox *self, uint32_t function, uint32_t first, uint32_t second)
{
    bool is_function = sandbox_is_function(self, function) && is_plain(self, function);
    if (!sandbox_expect(self, is_function, "a pointer to code leads elsewhere") ||
        !spend(self, BLOCKS_IN_A_CALL)) {
        return 0;
    }
    /* It returns to code that is mapped, and that it cannot need. */
    uint32_t end = (uint32_t)self->plain.items[0].end - 2;
    cpu_set(self->uc, UC_ARM_REG_R0, first);
    cpu_set(self->uc, UC_ARM_REG_R1, second);
    cpu_set(self->uc, UC_ARM_REG_SP, SANDBOX_SCRATCH);
    cpu_set(self->uc, UC_ARM_REG_LR, end | 1);
    uc_err status = uc_emu_start(self->uc, function, end, 0, 0);
    sandbox_expect(self, status == UC_ERR_OK && cpu_get(self->uc, UC_ARM_REG_PC) == end,
                   "the core's own code faults on it");
    return self->has_failed ? 0 : cpu_get(self->uc, UC_ARM_REG_R0);
}

/* Whole pages, from each segment's first function to just past its last. */
static bool find_code(struct sandbox *self)
{
    const struct image_segment *last_segment = NULL;
    for (size_t i = 0; i < self->image->functions.count; i++) {
        const struct image_function *function = &self->image->functions.items[i];
        const struct image_segment *segment = segment_at(self->image, function->address);
        uint64_t start = function->address / PAGE_SIZE * PAGE_SIZE;
        uint64_t end = howmany(function->address + function->size + 2, PAGE_SIZE) * PAGE_SIZE;
        if (!segment || function->size > segment->memory_size || end > SYSTEM_SPACE) {
            continue;
        }
        if (!self->plain.count ||
            (segment != last_segment && start > ARRAY_LAST(self->plain).end)) {
            ARRAY_PUSH(self->plain)->start = start;
        }
        ARRAY_LAST(self->plain).end = MAX(ARRAY_LAST(self->plain).end, end);
        last_segment = segment;
    }
    uint64_t total = 0;
    for (size_t i = 0; i < self->plain.count; i++) {
        total += self->plain.items[i].end - self->plain.items[i].start;
    }
    return self->plain.count && self->plain.count <= MOST_CODE_REGIONS && total <= MOST_CODE_BYTES;
}

/* Variables may share a page with code that runs from RAM. */
static void load_code(struct sandbox *self, const struct region *region)
{
    for (uint64_t page = region->start; page < region->end; page += PAGE_SIZE) {
        uint8_t bytes[PAGE_SIZE] = {0};
        for (uint32_t at = 0; at < PAGE_SIZE; at += 4) {
            const struct image_segment *segment = segment_at(self->image, page + at);
            if (segment && segment->writable) {
                memcpy(bytes + at, word_at(self, (uint32_t)page + at)->bytes, 4);
            } else if (segment) {
                fetch(self, (uint32_t)page + at, bytes + at);
            }
        }
        uc_mem_write(self->uc, page, bytes, sizeof bytes);
    }
}

static bool map_memory(struct sandbox *self)
{
    *ARRAY_PUSH(self->plain) =
        (struct region){self, STACK_BOTTOM, SANDBOX_SCRATCH + SANDBOX_SCRATCH_SIZE};
    bool is_mapped = true;
    for (size_t i = 0; is_mapped && i < self->plain.count; i++) {
        const struct region *region = &self->plain.items[i];
        struct region *gap = &self->gaps[i];
        *gap = (struct region){self, i ? region[-1].end : 0, region->start};
        is_mapped =
            !uc_mem_map(self->uc, region->start, region->end - region->start, UC_PROT_ALL) &&
            (gap->start == gap->end || !uc_mmio_map(self->uc, gap->start, gap->end - gap->start,
                                                    on_read, gap, on_write, gap));
        load_code(self, region);
    }
    return is_mapped;
}

struct sandbox *sandbox_create(const struct ram_source *source, const struct image *image,
                               uint64_t budget, struct error *error)
{
    const char *others = NULL;
    const struct cpu_model *model = cpu_choose(image, NULL, &others, error);
    if (!model) {
        error_set(error,
                  "memory is read by running the core's code, and Unicorn cannot run that of %s, "
                  "which is not Armv6-M, Armv7-M or Armv8.0-M: have the firmware call cysp_dump",
                  image->path);
        return NULL;
    }
    struct sandbox *self = xcalloc(1, sizeof *self);
    *self = (struct sandbox){.source = source, .image = image, .error = error, .budget = budget};
    uc_hook hook;
    if (!find_code(self) || cpu_open(model, &self->uc) || !map_memory(self) ||
        uc_hook_add(self->uc, &hook, UC_HOOK_BLOCK, __extension__(void *) on_block, self, 1, 0)) {
        error_set(error, "cannot load the code of %s, which may have %d stretches and %d MiB",
                  image->path, MOST_CODE_REGIONS, MOST_CODE_BYTES >> 20);
        sandbox_destroy(self);
        return NULL;
    }
    return self;
}

void sandbox_destroy(struct sandbox *self)
{
    HASH_FREE_ALL(self->words);
    if (self->uc) {
        uc_close(self->uc);
    }
    free(self->plain.items);
    free(self);
}
