/* SPDX-License-Identifier: MIT */
/* Hooks on single instructions: for costs and faults that depend on a register, and for stopping
 * inside a block. */
#include "machine/state.h"

#include "support/hash.h"

#include <libiberty/libiberty.h>

enum {
    MAX_SINGLE_HOOKS = 2048,
    SETTLING_CYCLES = 100000,
    CALLS_PER_TRY = 20000,
    CCR_DIV_0_TRP = 1 << 4,
};

struct watch_key {
    uint64_t address, unused;
};

struct watch {
    struct watch_key key;
    uc_hook hook;
    bool begins_block;
    UT_hash_handle hh;
};

static void add_extra_cost(struct machine *machine, const struct block *block, uint32_t index)
{
    const struct thumb_insn *insn = &block->insns[index];
    uint32_t rn = 0;
    uint32_t rm = 0;
    if (timing_needs_operands(machine->core, insn)) {
        rn = cpu_register(machine->uc, insn->rn);
        rm = cpu_register(machine->uc, insn->rm);
    }
    struct timing_counts extra = timing_extra(machine->core, insn, &block->costs[index], rn, rm);
    machine->cycles += extra.cycles;
    block_tally(block, BLOCK_TALLY_EXTRA)[index] += extra.cycles - extra.lsu;
    block_tally(block, BLOCK_TALLY_EXTRA_MEMORY)[index] += extra.lsu;
    machine->position.extra_cycles = extra.cycles;
    if (machine->counts_events) {
        timing_counts_add(&machine->events, &extra);
    }
}

static void check(struct machine *machine, const struct block *block, uint32_t index)
{
    const struct thumb_insn *insn = &block->insns[index];
    unsigned checks = block->steps[index].checks;
    machine->watches.calls--;
    machine->position =
        (struct position){.instructions = machine->instructions, .index = index, .is_exact = true};
    if (checks & BLOCK_CHECK_STUB) {
        execute_stop(machine, STOP_BEFORE, index);
    } else if (checks & BLOCK_CHECK_ABSENT) {
        execute_abort(machine, index, FAULT_ABSENT, insn->address);
    } else if ((checks & BLOCK_CHECK_ALIGNMENT) && access_address(machine, insn) % insn->width) {
        execute_abort(machine, index, FAULT_UNALIGNED, access_address(machine, insn));
    } else if ((checks & BLOCK_CHECK_DIVISOR) && (machine->sim.scb.ccr & CCR_DIV_0_TRP) &&
               cpu_register(machine->uc, insn->rm) == 0) {
        execute_abort(machine, index, FAULT_DIVIDE_BY_ZERO, insn->address);
    } else if (checks & BLOCK_CHECK_COST) {
        add_extra_cost(machine, block, index);
    }
    if (checks & BLOCK_CHECK_SEV) {
        machine->event_register = true;
    }
    if (checks & BLOCK_CHECK_TASK_SAVE) {
        tasks_note_save(machine, access_address(machine, insn));
    }
}

static bool is_due_before(const struct machine *machine, uint32_t index)
{
    return machine->cycles + machine->at.block->costs[index].start >= machine->due ||
           machine->instructions + index >= machine->alarm_due;
}

uint32_t watch_landing_after(const struct machine *machine, uint32_t index)
{
    const struct block *block = machine->at.block;
    for (uint32_t i = index + 1; i < block->count && block->steps[i].it_state != 0; i++) {
        if (is_due_before(machine, i)) {
            return i;
        }
    }
    return NO_INDEX;
}

static void stop_if_due(struct machine *machine, const struct block *block, uint32_t index)
{
    if (index == machine->landing ||
        (block->steps[index].it_state == 0 && is_due_before(machine, index))) {
        execute_stop(machine, STOP_BEFORE, index);
    } else if (block->insns[index].op == THUMB_IT &&
               watch_landing_after(machine, index) != NO_INDEX) {
        machine->landing = watch_landing_after(machine, index);
        execute_stop(machine, STOP_BEFORE_IT, index);
    }
}

__attribute__((noinline)) static void on_watched(struct machine *machine, uint32_t address)
{
    if (machine->stop == STOP_NONE && address == machine->at.block->end) {
        follow_cross(machine, address, machine->fetched_end);
    }
    const struct block *block = machine->at.block;
    if (machine->stop != STOP_NONE || !block_contains(block, address)) {
        return;
    }
    uint32_t index = block_index(block, address);
    const struct position *position = &machine->position;
    bool is_checked = position->is_exact && position->index == index &&
                      position->instructions == machine->instructions;
    if (machine->is_stepping && !is_checked) { /* if it is, it has been charged, and must run */
        stop_if_due(machine, block, index);
    }
    if (block->steps[index].checks && !is_checked && machine->stop == STOP_NONE) {
        check(machine, block, index);
    }
}

void watch_check_first(struct machine *machine, uint32_t address)
{
    const struct block *block = machine->at.block;
    uint32_t index = block_index(block, address);
    if (block->steps[index].checks && block->steps[index].it_state == 0 &&
        machine->landing == NO_INDEX && !(machine->is_stepping && is_due_before(machine, index))) {
        check(machine, block, index);
    }
}

static void on_instruction(uc_engine *uc, uint64_t address, uint32_t size, void *user)
{
    (void)uc, (void)size;
    struct machine *machine = user;
    machine->watches.calls++;
    if (machine->at.block->has_checks || machine->is_stepping) {
        on_watched(machine, (uint32_t)address);
    }
}

/* If the machine stops before the instruction, it will come here again. */
static void on_probe(uc_engine *uc, uint64_t address, uint32_t size, void *user)
{
    struct machine_probe *probe = user;
    if (probe->machine->stop == STOP_NONE) {
        on_instruction(uc, address, size, probe->machine);
    }
    if (probe->machine->stop == STOP_NONE) {
        probe->reached(probe);
    }
}

void machine_add_probe(struct machine *machine, uint32_t address, struct machine_probe *probe)
{
    uc_hook hook;
    probe->machine = machine;
    uc_hook_add(machine->uc, &hook, UC_HOOK_CODE, (void *)on_probe, probe, address, address);
}

static struct watch *find(const struct watches *watches, uint32_t address)
{
    struct watch_key key = {address, 0};
    struct watch *watch;
    HASH_FIND(hh, watches->table, &key, sizeof key, watch);
    return watch;
}

void watch_request(struct machine *machine, uint32_t address)
{
    struct watches *watches = &machine->watches;
    if (!find(watches, address)) {
        struct watch *watch = xcalloc(1, sizeof *watch);
        watch->key.address = address;
        HASH_ADD(hh, watches->table, key, sizeof watch->key, watch);
        watches->first_new = watches->first_new ? watches->first_new : watch;
    }
}

void watch_free_all(struct machine *machine)
{
    HASH_FREE_ALL(machine->watches.table);
}

static void forget_translations(struct machine *machine, uint64_t start, uint64_t end)
{
    if (memory_region_at(&machine->memory, (uint32_t)start, 1)) {
        uc_ctl_remove_cache(machine->uc, start, end);
    }
}

static uc_hook add_hook(struct machine *machine, uint64_t first, uint64_t last)
{
    uc_hook hook = 0;
    uc_hook_add(machine->uc, &hook, UC_HOOK_CODE, (void *)on_instruction, machine, first, last);
    return hook;
}

static int by_address(const struct watch *a, const struct watch *b)
{
    return (a->key.address > b->key.address) - (a->key.address < b->key.address);
}

/* Deleting a hook drops the translation that begins at it. That is made again at once, while the
 * hooks further on are still there; its first instruction is watch_check_first's. */
static void delete_single_hooks(struct machine *machine)
{
    struct watches *watches = &machine->watches;
    for (const struct block *block = machine->blocks; block; block = block->hh.next) {
        struct watch *watch = find(watches, block->address);
        if (watch) {
            watch->begins_block = block->steps[0].it_state == 0 && !block->live_bytes &&
                                  memory_region_at(&machine->memory, block->address, 4);
        }
    }
    HASH_SORT(watches->table, by_address);
    cpu_set(machine->uc, UC_ARM_REG_EPSR, CPU_XPSR_THUMB);
    for (struct watch *watch = watches->table; watch; watch = watch->hh.next) {
        uc_hook_del(machine->uc, watch->hook);
        if (watch->begins_block) {
            uc_tb translation;
            /* uc_ctl_request_cache would overflow an int. */
            uc_ctl(machine->uc, UC_CTL(UC_CTL_TB_REQUEST_CACHE, 2U, (unsigned)UC_CTL_IO_READ_WRITE),
                   watch->key.address, &translation);
        }
    }
}

static void set_merged(struct machine *machine, bool merged)
{
    struct watches *watches = &machine->watches;
    if (merged == (watches->merged != 0)) {
        return;
    }
    if (merged) {
        delete_single_hooks(machine);
        watches->merged = add_hook(machine, 1, 0);
    } else {
        uc_hook_del(machine->uc, watches->merged); /* and with it, what was translated under it */
        watches->merged = 0;
        for (struct watch *watch = watches->table; watch; watch = watch->hh.next) {
            watch->hook = add_hook(machine, watch->key.address, watch->key.address);
        }
    }
    watches->era++;
    watches->calls = 0;
    watches->changed_at = machine->cycles;
}

/* Unicorn decides which instructions call out when it translates them, but then tries every hook in
 * turn at each call. So while new code keeps coming there is a hook for each address, and once it
 * stops, one hook for all addresses takes their place. What is translated after that calls out at
 * every instruction, which is slower but never wrong, and is just what stepping needs. */
static void choose_hooks(struct machine *machine)
{
    struct watches *watches = &machine->watches;
    unsigned count = HASH_COUNT(watches->table);
    bool is_settled = machine->cycles - watches->changed_at > SETTLING_CYCLES;
    if (machine->is_stepping || machine->alarm || count > MAX_SINGLE_HOOKS) {
        set_merged(machine, true);
    } else if (watches->merged) {
        /* Each try at ending the needless calls must be worth more than the one before. */
        set_merged(machine, watches->calls < (int64_t)CALLS_PER_TRY * watches->era * watches->era);
    } else if (watches->has_new_code) {
        watches->has_new_code = false;
        watches->changed_at = machine->cycles;
    } else {
        set_merged(machine, is_settled && count > 1);
    }
}

void watch_install(struct machine *machine)
{
    struct watches *watches = &machine->watches;
    for (; watches->first_new; watches->first_new = watches->first_new->hh.next) {
        uint64_t address = watches->first_new->key.address;
        watches->first_new->hook = watches->merged ? 0 : add_hook(machine, address, address);
        forget_translations(machine, address, address + 2);
    }
    choose_hooks(machine);
    struct block *block = machine->at.block;
    if (machine->is_stepping && block->stepped_in_era != watches->era) {
        block->stepped_in_era = watches->era;
        forget_translations(machine, block->address, block->end);
    }
}

void watch_check_entry_alignment(struct machine *machine, struct block *block)
{
    uint32_t bases = 0;
    for (unsigned left = block->aligned_registers; left; left &= left - 1) {
        bases |= cpu_register(machine->uc, (unsigned)__builtin_ctz(left));
    }
    if (bases % 4 == 0) {
        return;
    }
    /* The access may yet be skipped, so let the instruction itself decide. */
    for (uint32_t i = 0; i < block->count; i++) {
        if (block->insns[i].flags & THUMB_MUST_ALIGN) {
            block_add_check(machine, block, i, BLOCK_CHECK_ALIGNMENT);
        }
    }
    block->aligned_registers = 0;
}
