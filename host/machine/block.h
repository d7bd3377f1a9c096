/* SPDX-License-Identifier: MIT */
/* Straight runs of instructions, decoded and costed once. A block ends at a branch, at the end of
 * its function, or where the machine must act. Unicorn may translate it in several pieces. */
#ifndef CYCSPAN_MACHINE_BLOCK_H
#define CYCSPAN_MACHINE_BLOCK_H

#include "machine/hash.h"
#include "machine/timing/flash.h"

struct machine;
struct memory;

#define BLOCK_NO_ADDRESS 1U /* odd, so no instruction has it */

/* Why an instruction needs a hook of its own. */
enum block_check {
    BLOCK_CHECK_COST = 1 << 0,
    BLOCK_CHECK_ALIGNMENT = 1 << 1,
    BLOCK_CHECK_DIVISOR = 1 << 2,
    BLOCK_CHECK_ABSENT = 1 << 3, /* this core lacks it, though Unicorn may not */
    BLOCK_CHECK_SEV = 1 << 4,
    BLOCK_CHECK_POSITION = 1 << 5,  /* its access cannot be told from another's */
    BLOCK_CHECK_TASK_SAVE = 1 << 6, /* it may save registers on a task's stack */
    BLOCK_CHECK_STUB = 1 << 7,      /* it stands for a function that the host runs */
};

struct block_step {
    uint8_t it_state; /* before the instruction */
    uint8_t checks;   /* enum block_check */
};

/* The last way that a block was left, straight on or by its branch. */
struct block_edge {
    uint32_t plain_address; /* the target's, if following it needs only its cost to be added */
    uint32_t cycles;
    uint32_t reach; /* cycles + to->reach */
    struct block *to;
    uint64_t runs; /* of the whole block that left it this way, to whatever target */
};

/* What a block counts for each of its instructions. All but the stops are in cycles. */
enum block_tally {
    BLOCK_TALLY_STOPS, /* runs that were parked before it, less those that went on from there */
    BLOCK_TALLY_EXTRA,
    BLOCK_TALLY_EXTRA_MEMORY,
    BLOCK_TALLY_WAIT,         /* as flash_run_block keeps it */
    BLOCK_TALLY_MISPREDICTED, /* one count, for the last instruction */
};

struct block_key {
    timing_state state;
    uint64_t address;
};

struct block {
    uint32_t end;
    uint32_t count;
    struct block_edge edges[2]; /* untaken, taken */
    bool has_checks;

    uint32_t address;
    uint32_t reach;    /* the latest that its last instruction can start, from its own start */
    uint32_t function; /* a row of the accountant's */
    bool is_entry;     /* it begins its function */
    bool is_milestone; /* an option names its function */
    bool uses_fpu;
    bool sets_sp;    /* other than by a constant step */
    bool sets_masks; /* it ends in MSR or CPS */
    uint8_t it_state_after;
    uint16_t aligned_registers; /* these must be multiples of 4 on entry, or an access may fault */
    uint32_t stack_bytes;       /* the most that it lowers SP by constant steps */
    uint32_t stepped_in_era;    /* of the hooks: since then all its instructions call out */
    uint32_t cached_parent, cached_node; /* for the accountant: its last call's place in the tree */

    struct thumb_insn *insns;
    struct timing_cost *costs;
    struct block_step *steps;
    uint16_t *index_at; /* by halfword */
    struct timing_block timing;
    struct flash_plan fetches;
    uint64_t *tallies;

    const uint8_t *live_bytes; /* only in RAM, where code can change: compare with `bytes` */
    uint8_t *bytes;
    struct block *variant; /* other code that has been at the same address */

    struct block_key key;
    UT_hash_handle hh;
};

/* Memory that is not there gives one undefined instruction. */
struct block *block_find(struct machine *machine, uint32_t address, timing_state state,
                         uint8_t it_state);
void block_free_all(struct machine *machine);

struct thumb_insn block_decode_at(const struct memory *memory, uint32_t address);
bool block_is_current(const struct block *block);
void block_add_check(struct machine *machine, struct block *block, uint32_t index, unsigned check);

static inline const struct thumb_insn *block_last(const struct block *block)
{
    return &block->insns[block->count - 1];
}

static inline bool block_takes_branch(const struct block *block, uint32_t next)
{
    unsigned flow = block_last(block)->flow;
    bool is_conditional = flow == THUMB_FLOW_B_COND || flow == THUMB_FLOW_CBZ ||
                          block->steps[block->count - 1].it_state != 0;
    return next != block->end || (flow != THUMB_FLOW_NONE && !is_conditional);
}

static inline size_t block_tallies_size(const struct block *block)
{
    return (size_t)BLOCK_TALLY_MISPREDICTED * block->count + 1;
}

static inline uint64_t *block_tally(const struct block *block, enum block_tally kind)
{
    return block->tallies + (size_t)kind * block->count;
}

static inline bool block_contains(const struct block *block, uint32_t address)
{
    return address - block->address < block->end - block->address;
}

static inline uint32_t block_index(const struct block *block, uint32_t address)
{
    return block->index_at[(address - block->address) / 2];
}

#endif
