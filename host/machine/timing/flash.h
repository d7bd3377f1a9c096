/* SPDX-License-Identifier: MIT */
/* What a chip's code memory adds to the cycle model: wait states, prefetch, caches, and fetches
 * from SRAM. A block's reads are planned once, and replayed each time that it runs. */
#ifndef CYCSPAN_MACHINE_TIMING_FLASH_H
#define CYCSPAN_MACHINE_TIMING_FLASH_H

#include "machine/timing/timing.h"
#include "support/array.h"
#include "support/error.h"

/* Fixed when the chip is built. */
struct flash_geometry {
    uint32_t start, size;
    uint32_t line_bytes;   /* of one read and one cache line: a power of two from 4 to 256 */
    uint32_t cache_lines;  /* of the instruction cache, 0 if none; the least recently used goes */
    uint32_t cache_ways;   /* 0 if it is fully associative */
    uint32_t data_lines;   /* of a fully associative cache for literals, 0 if none */
    bool cache_holds_data; /* literals go through the instruction cache instead */
    uint32_t system_fetch_cycles; /* for each word of code from 0x20000000 up: 2 on an M3 or M4 */
};

/* What the firmware's register writes change. All are off or 0 at first. */
struct flash_settings {
    uint32_t wait_states;
    bool prefetch, cache, data_cache;
};

struct flash_read {
    uint32_t line;
    uint32_t cycle; /* from the block's start, without wait states */
    uint16_t index; /* of its instruction */
    bool is_data;
};

struct flash_plan {
    ARRAY(struct flash_read) reads;
    uint32_t system_cycles; /* what running from SRAM adds */
    uint32_t instructions;
};

/* A read of the line that was read last needs no look-up. */
struct flash_counts {
    struct flash_side {
        uint64_t same_line, lookups, hits;
    } code, data;
};

struct flash;

struct flash *flash_create(const struct flash_geometry *geometry, struct error *error);
void flash_destroy(struct flash *flash);
void flash_configure(struct flash *flash, const struct flash_settings *settings);
void flash_invalidate(struct flash *flash); /* empties both caches */

/* Plans a block that timing_cost_block has costed. The plan holds under any settings. */
void flash_plan_block(const struct flash *flash, const struct thumb_insn *insns,
                      const struct timing_cost *costs, size_t count, struct flash_plan *plan);
void flash_plan_free(struct flash_plan *plan);

/* The extra cycles of the block's instructions from `first` to just before `end`. `now` is the
 * cycle at which the block began, plus what its earlier instructions have added. `tally` has
 * a count for each instruction, for flash_waited. */
uint32_t flash_run_block(struct flash *flash, const struct flash_plan *plan, uint32_t first,
                         uint32_t end, uint64_t now, uint64_t *tally);

/* An instruction's extra cycles over all runs. Ask from the last to the first, with `carry` at 0.
 */
uint64_t flash_waited(const struct flash_plan *plan, const uint64_t *tally, uint32_t index,
                      uint64_t *carry);

struct flash_counts flash_counts(const struct flash *flash);

/* A loop's turn, which began with these counts, has been run that many times more. */
void flash_repeat(struct flash *flash, const struct flash_counts *before, uint64_t turns,
                  uint64_t period);

#endif
