/* SPDX-License-Identifier: MIT */
/* Follows Unicorn from block to block, and charges each on leaving it. */
#include "machine/state.h"

inline const struct timing_edge *follow_charge(struct machine *machine, uint32_t next, bool taken)
{
    struct block *block = machine->at.block;
    const struct timing_edge *timing = taken ? &block->timing.taken : &block->timing.untaken;
    uint32_t penalty = 0;
    if (machine->flash) {
        fetch_until(machine, block->count);
        machine->fetched = 0;
    }
    if (machine->core->predicts_branches) {
        penalty = timing_predict(machine->core, &machine->predictor, block_last(block), next);
        *block_tally(block, BLOCK_TALLY_MISPREDICTED) += penalty;
    }
    if (machine->counts_events) {
        system_tally(machine, block->count - 1);
        timing_counts_add(&machine->events, &timing->last.counts);
        machine->events.cpi += penalty;
        machine->counted = 0;
    }
    block->edges[next != block->end].runs++;
    machine->cycles += timing->counts.cycles + penalty;
    machine->instructions += block->count;
    return timing;
}

/* Whether going this way needs nothing done but the adding of its cost. */
static bool is_plain(const struct machine *machine, const struct block *from,
                     const struct block *to, bool taken)
{
    unsigned flow = taken ? block_last(from)->flow : THUMB_FLOW_NONE;
    bool stays_in_call = flow == THUMB_FLOW_NONE || flow == THUMB_FLOW_B ||
                         flow == THUMB_FLOW_B_COND || flow == THUMB_FLOW_CBZ ||
                         flow == THUMB_FLOW_TABLE || flow == THUMB_FLOW_ADD_PC;
    return stays_in_call && from->function == to->function && !from->sets_sp && !from->sets_masks &&
           !machine->core->predicts_branches && block_last(to)->flow != THUMB_FLOW_NONE &&
           !to->stack_bytes && !to->aligned_registers && !to->live_bytes && !to->steps[0].checks;
}

inline void follow_arrive(struct machine *machine, struct block *block)
{
    machine->at = (struct cursor){block, 0};
    if (block->stack_bytes) {
        uint32_t sp = cpu_get(machine->uc, UC_ARM_REG_SP);
        account_use_stack(machine->account.context, sp - block->stack_bytes);
    }
    if (block->aligned_registers) {
        watch_check_entry_alignment(machine, block);
    }
    if (block->uses_fpu && exception_owes_fp_stacking(machine)) {
        exception_stack_fp(machine);
    }
}

/* A return goes to a different place each time, so one edge cannot remember it. */
static inline struct block *find_recent(struct machine *machine, uint32_t address,
                                        timing_state state, uint8_t it_state)
{
    struct block **recent = &machine->recent[address / 2 % RECENT_BLOCKS];
    if (!*recent || (*recent)->address != address || (*recent)->key.state != state ||
        (*recent)->live_bytes) {
        *recent = block_find(machine, address, state, it_state);
    }
    return *recent;
}

void follow_leave(struct machine *machine, uint32_t address)
{
    struct block *from = machine->at.block;
    bool taken = block_takes_branch(from, address);
    const struct timing_edge *timing = follow_charge(machine, address, taken);
    struct block_edge *edge = &from->edges[address != from->end];
    struct block *to = edge->to;
    if (!to || to->address != address || (to->live_bytes && !block_is_current(to))) {
        to = find_recent(machine, address, timing->state, taken ? 0 : from->it_state_after);
        *edge = (struct block_edge){
            .plain_address = is_plain(machine, from, to, taken) ? address : BLOCK_NO_ADDRESS,
            .cycles = timing->counts.cycles,
            .reach = timing->counts.cycles + to->reach,
            .to = to,
            .runs = edge->runs,
        };
    }
    calls_follow(machine, from, to, taken);
    if (from->sets_sp || from->sets_masks) {
        tasks_note_new_sp(machine, from);
    }
    follow_arrive(machine, to);
    if (machine->retry.blocks_left) {
        retry_step(machine);
    }
    if (machine->idle.phase != IDLE_OFF && !machine->has_ended) {
        idle_step(machine);
    }
}

static bool overflows_pmu(struct machine *machine)
{
    if (!machine->counts_events || !machine->sim.pmu.interrupts) {
        return false;
    }
    system_sync(machine);
    return !machine->has_pending && cysp_sim_pending(&machine->sim);
}

static void note_fetch(struct machine *machine, uint32_t fetched_end)
{
    machine->fetched_end = fetched_end;
    if (fetched_end > machine->at.block->end) {
        watch_request(machine, machine->at.block->end);
    }
}

void follow_cross(struct machine *machine, uint32_t address, uint32_t fetched_end)
{
    bool may_unmask = machine->has_pending && machine->at.block->sets_masks;
    follow_leave(machine, address);
    note_fetch(machine, fetched_end);
    if (watch_is_due_in_block(machine) || machine->cycles >= machine->idle.next_try || may_unmask ||
        machine->has_ended || watch_is_wanted(machine) || overflows_pmu(machine)) {
        execute_stop(machine, STOP_BEFORE, 0);
    }
}

__attribute__((noinline, flatten)) static void on_other_block(struct machine *machine,
                                                              uint32_t address, uint32_t size)
{
    if (machine->stop != STOP_NONE) {
        if (machine->stop != STOP_IGNORE) {
            uc_emu_stop(machine->uc); /* one asked for inside an IT block can be lost */
        }
    } else if (address == machine->fetched_end && block_contains(machine->at.block, address)) {
        note_fetch(machine, address + size);
        if (watch_is_wanted(machine)) {
            execute_stop(machine, STOP_BEFORE, block_index(machine->at.block, address));
        }
    } else {
        follow_cross(machine, address, address + size);
    }
    if (machine->at.block->has_checks && machine->stop == STOP_NONE) {
        watch_check_first(machine, address);
    }
}

static inline void follow_plain(struct machine *machine, const struct block *from,
                                struct block_edge *edge, uint32_t address, uint32_t size,
                                bool has_flash)
{
    if (machine->fetched_end != from->end || machine->cycles + edge->reach >= machine->deadline) {
        on_other_block(machine, address, size);
        return;
    }
    if (has_flash) {
        fetch_until(machine, from->count);
        machine->fetched = 0;
    }
    edge->runs++;
    machine->cycles += edge->cycles;
    machine->instructions += from->count;
    machine->at.block = edge->to;
    machine->fetched_end = address + size;
    if (has_flash && machine->cycles + edge->to->reach >= machine->due) {
        execute_stop(machine, STOP_BEFORE, 0);
    }
}

/* The hot path of every run. Branching on the edge, where an index would do, lets the host guess.
 */
static inline __attribute__((always_inline)) void
enter_block(struct machine *machine, uint32_t address, uint32_t size, bool has_flash)
{
    struct block *from = machine->at.block;
    if (address == from->edges[1].plain_address) {
        follow_plain(machine, from, &from->edges[1], address, size, has_flash);
    } else if (address == from->edges[0].plain_address) {
        follow_plain(machine, from, &from->edges[0], address, size, has_flash);
    } else {
        on_other_block(machine, address, size);
    }
}

static void on_block(uc_engine *uc, uint64_t address, uint32_t size, void *user)
{
    (void)uc;
    enter_block(user, (uint32_t)address, size, false);
}

static void on_block_in_flash(uc_engine *uc, uint64_t address, uint32_t size, void *user)
{
    (void)uc;
    enter_block(user, (uint32_t)address, size, true);
}

bool follow_attach(struct machine *machine)
{
    uc_hook hook;
    return uc_hook_add(machine->uc, &hook, UC_HOOK_BLOCK,
                       machine->flash ? (void *)on_block_in_flash : (void *)on_block, machine, 1,
                       0) == UC_ERR_OK;
}
