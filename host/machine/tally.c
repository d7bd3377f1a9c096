/* SPDX-License-Identifier: MIT */
#include "machine/tally.h"

#include <stdlib.h>
#include <string.h>

static const enum profile_stall reasons[TIMING_STALL_COUNT] = {
    [TIMING_STALL_EXECUTE] = PROFILE_STALL_EXECUTE, [TIMING_STALL_MEMORY] = PROFILE_STALL_MEMORY,
    [TIMING_STALL_STORE] = PROFILE_STALL_STORE,     [TIMING_STALL_ADDRESS] = PROFILE_STALL_ADDRESS,
    [TIMING_STALL_OPERAND] = PROFILE_STALL_OPERAND, [TIMING_STALL_FPU] = PROFILE_STALL_FPU,
    [TIMING_STALL_FETCH] = PROFILE_STALL_FETCH,     [TIMING_STALL_BRANCH] = PROFILE_STALL_BRANCH,
};

static size_t number_of_counts(const struct block *block)
{
    return COUNT_OF(block->edges) + block_tallies_size(block);
}

static uint64_t *count_at(struct block *block, size_t index)
{
    size_t edges = COUNT_OF(block->edges);
    return index < edges ? &block->edges[index].runs : &block->tallies[index - edges];
}

void tally_copy_clear(struct tally_copy *copy)
{
    copy->blocks.count = copy->counts.count = 0;
}

void tally_copy_add(struct tally_copy *copy, struct block *block)
{
    for (size_t i = 0; i < copy->blocks.count; i++) {
        if (copy->blocks.items[i].block == block) {
            return;
        }
    }
    ARRAY_PUSH(copy->blocks)->block = block;
    for (size_t i = 0; i < number_of_counts(block); i++) {
        uint64_t *saved = copy->counts.count < copy->counts.capacity
                              ? &copy->counts.items[copy->counts.count++]
                              : ARRAY_PUSH(copy->counts);
        *saved = *count_at(block, i);
    }
}

void tally_copy_free(struct tally_copy *copy)
{
    free(copy->blocks.items);
    free(copy->counts.items);
}

void tally_repeat(const struct tally_copy *copy, int64_t times)
{
    const uint64_t *before = copy->counts.items;
    for (size_t i = 0; i < copy->blocks.count; i++) {
        struct block *block = copy->blocks.items[i].block;
        for (size_t j = 0; j < number_of_counts(block); j++) {
            uint64_t *count = count_at(block, j);
            *count += (uint64_t)times * (*count - *before++);
        }
    }
}

void tally_restart(struct block *blocks)
{
    for (; blocks; blocks = blocks->hh.next) {
        for (struct block *block = blocks; block; block = block->variant) {
            for (size_t i = 0; i < number_of_counts(block); i++) {
                *count_at(block, i) = 0;
            }
        }
    }
}

static void add_cost(struct profile_address *address, const struct timing_cost *cost,
                     uint64_t times)
{
    address->executions += times;
    address->overlapped += cost->overlaps ? times : 0;
    for (size_t stall = 0; stall < TIMING_STALL_COUNT; stall++) {
        address->stalls[reasons[stall]] += times * cost->stalls[stall];
    }
}

static void add_last(struct profile_address *address, const struct block *block)
{
    const struct timing_block *timing = &block->timing;
    bool always_branches = block_takes_branch(block, block->end);
    add_cost(address, always_branches ? &timing->taken.last : &timing->untaken.last,
             block->edges[0].runs);
    add_cost(address, &timing->taken.last, block->edges[1].runs);
    address->stalls[PROFILE_STALL_MISPREDICT] = *block_tally(block, BLOCK_TALLY_MISPREDICTED);
}

static void add_extras(struct profile_address *address, const struct block *block, uint32_t index)
{
    /* What a conditional access adds, beyond its data cycles, is a wait for its result. */
    enum profile_stall other =
        block->insns[index].width ? PROFILE_STALL_OPERAND : PROFILE_STALL_EXECUTE;
    address->stalls[other] += block_tally(block, BLOCK_TALLY_EXTRA)[index];
    address->stalls[PROFILE_STALL_MEMORY] += block_tally(block, BLOCK_TALLY_EXTRA_MEMORY)[index];
}

static void add_block(const struct block *block, uint32_t function, struct profile_code *code)
{
    uint64_t runs = block->edges[0].runs + block->edges[1].runs;
    uint64_t later_fetches = 0;
    for (uint32_t i = block->count; i-- > 0;) {
        struct profile_address address = {
            .address = block->insns[i].address, .function = function, .location = PROFILE_NONE};
        if (i == block->count - 1) {
            add_last(&address, block);
        } else {
            add_cost(&address, &block->costs[i], runs);
        }
        add_extras(&address, block, i);
        address.stalls[PROFILE_STALL_WAIT] =
            flash_waited(&block->fetches, block_tally(block, BLOCK_TALLY_WAIT), i, &later_fetches);
        address.cycles = address.executions - address.overlapped;
        for (size_t stall = 0; stall < PROFILE_STALL_COUNT; stall++) {
            address.cycles += address.stalls[stall];
        }
        if (address.executions || address.cycles) {
            *ARRAY_PUSH(code->addresses) = address;
        }
        runs += block_tally(block, BLOCK_TALLY_STOPS)[i];
    }
}

void tally_fill_profile(const struct block *blocks, const uint32_t *places,
                        struct profile_code *code)
{
    for (; blocks; blocks = blocks->hh.next) {
        for (const struct block *block = blocks; block; block = block->variant) {
            if (places[block->function] != PROFILE_NONE) {
                add_block(block, places[block->function], code);
            }
        }
    }
    profile_code_sort(code);
}
