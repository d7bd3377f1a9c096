/* SPDX-License-Identifier: MIT */
/* Finds loops that change nothing, or only count. Their turns up to the next event are booked in
 * one step. If nothing changes and no event will come, it is a hang. The exception is a main loop
 * whose input never varies, so that it writes the same results each time. */
#ifndef CYCSPAN_MACHINE_IDLE_H
#define CYCSPAN_MACHINE_IDLE_H

#include "machine/account.h"
#include "machine/tally.h"
#include "machine/turn.h"

#define IDLE_CYCCNT  0xE0001004U
#define IDLE_SYSTICK 0xE000E018U

enum {
    IDLE_APSR = THUMB_PC, /* it and the masks follow r0 to r14 */
    IDLE_REGISTERS = 19,
    IDLE_MAX_NODES = 32,
    IDLE_MAX_BLOCKS = 128, /* in one turn */
};

struct idle_node {
    uint32_t index;
    struct account_node before;
    uint64_t total_cycles_before;
};

struct idle {
    enum {
        IDLE_OFF,
        IDLE_SEEKING,  /* for a block that comes round */
        IDLE_MEASURING /* one more turn, which must go the same way */
    } phase;
    uint64_t next_try, interval; /* in cycles; tries grow rarer while they fail */
    uint64_t skipped_to;

    const struct block *anchor;
    const struct context *context;
    size_t depth;
    uint32_t registers[IDLE_REGISTERS];
    unsigned steps, patience;
    bool may_count; /* until that has failed, the registers need not come round too */
    struct block *path[IDLE_MAX_BLOCKS];
    unsigned path_length;

    uint64_t cycles, instructions, last_id; /* as the measured turn began */
    uint64_t steady_until;                  /* when a register that it reads may change */
    bool reads_registers, reads_peripheral;
    struct flash_counts fetches;
    struct tally_copy tallies;
    uint32_t cyccnt, systick;
    uint32_t register_steps[THUMB_PC];
    struct turn_cell readings[TURN_MAX_READINGS]; /* of those two clocks */
    struct timing_counts events;
    struct timing_predictor predictor;
    struct idle_node nodes[IDLE_MAX_NODES];
    struct turn_cells stored;     /* as they were before the turn */
    bool stores_results, toggles; /* outside the stack: at all, and twice to one word */
    unsigned node_count, reading_count;
};

/* Both at the start of a block. */
void idle_begin(struct machine *machine);
void idle_step(struct machine *machine);

/* Something has happened that a waiting loop does not do. */
void idle_give_up(struct machine *machine);

void idle_expect_wait(struct machine *machine);
void idle_note_thread_resumed(struct machine *machine);
void idle_note_read(struct machine *machine, uint32_t address, uint32_t value);
void idle_note_device_read(struct machine *machine, uint64_t steady_until);

#endif
