/* SPDX-License-Identifier: MIT */
/* An interrupt between LDREX and STREX makes the store fail. The way round the loop, back to the
 * interrupted instruction, is the interrupt's cost and not the function's. */
#include "machine/state.h"

enum {
    MAX_LOOP_BLOCKS = 4
};

/* The nearest exclusive access behind is a load, or the nearest one ahead is a store. */
static bool is_inside_pair(struct cursor at)
{
    const struct thumb_insn *insns = at.block->insns;
    for (uint32_t i = at.index; i-- > 0;) {
        if (insns[i].flags & THUMB_EXCLUSIVE) {
            return thumb_loads(&insns[i]);
        }
    }
    for (uint32_t i = at.index; i < at.block->count; i++) {
        if (insns[i].flags & THUMB_EXCLUSIVE) {
            return thumb_stores(&insns[i]);
        }
    }
    return false;
}

void retry_begin(struct machine *machine, const struct context *handler)
{
    bool is_broken = machine->uses_exclusives && is_inside_pair(machine->at);
    machine->retry = (struct retry){is_broken ? MAX_LOOP_BLOCKS : 0, cursor_address(machine->at),
                                    machine->cycles, machine->account.context, handler};
    if (is_broken) {
        tally_copy_clear(&machine->before_retry);
        tally_copy_add(&machine->before_retry, machine->at.block);
    }
}

void retry_step(struct machine *machine)
{
    struct retry *retry = &machine->retry;
    struct block *block = machine->at.block;
    retry->blocks_left--;
    if (machine->account.context != retry->thread ||
        machine->account.booked_cycles != retry->resumed_at) {
        retry->blocks_left = 0; /* it has gone on to something else */
    } else if (block_contains(block, retry->address)) {
        uint32_t index = block_index(block, retry->address);
        uint64_t back_at = machine->cycles + block->costs[index].start;
        account_book_extra(&machine->account, retry->handler, ACCOUNT_EXCEPTION,
                           back_at - retry->resumed_at);
        tally_repeat(&machine->before_retry, -1);
        block_tally(block, BLOCK_TALLY_STOPS)[index]--;
        retry->blocks_left = 0;
    } else {
        tally_copy_add(&machine->before_retry, block);
    }
    run_set_deadline(machine);
}
