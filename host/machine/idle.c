/* SPDX-License-Identifier: MIT */
#include "machine/state.h"

enum {
    MIN_INTERVAL = 64,
    MAX_INTERVAL = 1 << 18,
    WORTHWHILE_TURNS = 256, /* finding a loop costs about as much as running this many */
    RECENT_CYCLES = 20000,  /* a thread that waited this recently is likely to go on waiting */
    SYSTICK_ENABLE = 1 << 0,
    SYSTICK_COUNTFLAG = 1 << 16,
};

#define ITM_END     0xE0001000U
#define SYSTICK_CSR 0xE000E010U
#define NVIC_START  0xE000E100U
#define SCS_END     0xE000F000U

static void try_in(struct machine *machine, uint64_t interval)
{
    struct idle *idle = &machine->idle;
    idle->phase = IDLE_OFF;
    idle->interval = interval < MIN_INTERVAL ? MIN_INTERVAL : earlier(interval, MAX_INTERVAL);
    idle->next_try = machine->cycles + interval;
    run_set_deadline(machine);
}

void idle_give_up(struct machine *machine)
{
    if (machine->idle.phase != IDLE_OFF) {
        try_in(machine, 2 * machine->idle.interval);
    }
}

void idle_expect_wait(struct machine *machine)
{
    try_in(machine, 0);
}

void idle_note_thread_resumed(struct machine *machine)
{
    if (machine->idle.skipped_to && machine->cycles - machine->idle.skipped_to < RECENT_CYCLES) {
        idle_expect_wait(machine);
    }
}

void idle_note_read(struct machine *machine, uint32_t address, uint32_t value)
{
    struct idle *idle = &machine->idle;
    idle->reads_registers = true;
    if ((address == IDLE_CYCCNT || address == IDLE_SYSTICK) && idle->may_count &&
        idle->reading_count < TURN_MAX_READINGS) {
        idle->readings[idle->reading_count++] = (struct turn_cell){address, linear_constant(value)};
    } else if (address == SYSTICK_CSR && !(value & SYSTICK_COUNTFLAG)) {
        if (value & SYSTICK_ENABLE) {
            uint64_t ticks = cysp_sim_counter(&machine->sim, CYSP_SIM_SYSTICK_VAL);
            idle->steady_until = earlier(idle->steady_until, machine->sim.now + ticks);
        }
    } else if (!(address >= CYSP_SIM_PPB_BASE && address < ITM_END) &&
               !(address >= NVIC_START && address < SCS_END)) {
        idle_give_up(machine); /* it may be a counter */
    }
}

void idle_note_device_read(struct machine *machine, uint64_t steady_until)
{
    machine->idle.steady_until = earlier(machine->idle.steady_until, steady_until);
}

static void read_registers(uc_engine *uc, uint32_t registers[IDLE_REGISTERS])
{
    static const int special[IDLE_REGISTERS - THUMB_PC] = {UC_ARM_REG_APSR, UC_ARM_REG_PRIMASK,
                                                           UC_ARM_REG_BASEPRI, UC_ARM_REG_CONTROL};
    for (unsigned i = 0; i < IDLE_REGISTERS; i++) {
        registers[i] = i < THUMB_PC ? cpu_register(uc, i) : cpu_get(uc, special[i - THUMB_PC]);
    }
}

static bool has_same_registers(const struct machine *machine, unsigned first)
{
    uint32_t registers[IDLE_REGISTERS];
    read_registers(machine->uc, registers);
    return memcmp(registers + first, machine->idle.registers + first,
                  (IDLE_REGISTERS - first) * sizeof *registers) == 0;
}

static bool is_back_at_anchor(const struct machine *machine)
{
    const struct idle *idle = &machine->idle;
    if (machine->at.block != idle->anchor || idle->context->frames.count != idle->depth) {
        return false;
    }
    return idle->may_count ? cpu_register(machine->uc, THUMB_LR) == idle->registers[THUMB_LR]
                           : has_same_registers(machine, 0);
}

static void drop_anchor(struct machine *machine, unsigned patience)
{
    struct idle *idle = &machine->idle;
    idle->anchor = machine->at.block;
    idle->context = machine->account.context;
    idle->depth = idle->context->frames.count;
    read_registers(machine->uc, idle->registers);
    idle->phase = IDLE_SEEKING;
    idle->steps = idle->node_count = idle->reading_count = 0;
    idle->patience = patience;
}

static bool remember_node(struct idle *idle)
{
    uint32_t node = account_top(idle->context)->node;
    for (unsigned i = 0; i < idle->node_count; i++) {
        if (idle->nodes[i].index == node) {
            return true;
        }
    }
    if (idle->phase == IDLE_MEASURING || idle->node_count == IDLE_MAX_NODES) {
        return false;
    }
    idle->nodes[idle->node_count++].index = node;
    return true;
}

static void begin_measuring(struct machine *machine)
{
    struct idle *idle = &machine->idle;
    machine_book(machine);
    system_sync(machine);
    read_registers(machine->uc, idle->registers);
    idle->phase = IDLE_MEASURING;
    idle->path_length = idle->steps + 1;
    idle->steps = idle->reading_count = idle->stored.count = 0;
    idle->cyccnt = (uint32_t)cysp_sim_counter(&machine->sim, CYSP_SIM_CYCCNT);
    idle->systick = (uint32_t)cysp_sim_counter(&machine->sim, CYSP_SIM_SYSTICK_VAL);
    idle->cycles = machine->cycles;
    idle->instructions = machine->instructions;
    idle->last_id = machine->account.last_id;
    idle->steady_until = NEVER;
    idle->reads_registers = idle->reads_peripheral = idle->stores_results = idle->toggles = false;
    if (machine->flash) {
        idle->fetches = flash_counts(machine->flash);
    }
    tally_copy_clear(&idle->tallies);
    for (unsigned i = 0; i < idle->path_length; i++) {
        tally_copy_add(&idle->tallies, idle->path[i]);
    }
    idle->events = (struct timing_counts){0};
    if (machine->core->predicts_branches) {
        idle->predictor = machine->predictor;
    }
    for (struct idle_node *node = idle->nodes; node < idle->nodes + idle->node_count; node++) {
        node->before = machine->account.nodes.items[node->index];
        node->total_cycles_before = machine->account.rows[node->before.row].total_cycles;
    }
}

static bool has_same_predictor(const struct machine *machine)
{
    const struct idle *idle = &machine->idle;
    return !machine->core->predicts_branches ||
           memcmp(idle->predictor.entries, machine->predictor.entries, // NOLINT(bugprone-*,cert-*)
                  sizeof idle->predictor.entries) == 0;
}

/* Whether each turn must really run, because someone counts or watches what it does. */
static bool turn_is_watched(const struct machine *machine)
{
    const struct idle *idle = &machine->idle;
    for (const struct idle_node *node = idle->nodes; node < idle->nodes + idle->node_count;
         node++) {
        if (node->before.row == machine->until_row &&
            node->before.calls != machine->account.nodes.items[node->index].calls) {
            return true;
        }
    }
    return false;
}

/* Whether the turn is a main loop's: outside the stack it toggles something, or it makes calls and
 * stores results. Code that has given up masks interrupts, or is a handler. */
static bool turn_does_work(const struct machine *machine)
{
    const struct idle *idle = &machine->idle;
    if (idle->reads_peripheral || idle->context->kind == PROFILE_HANDLER ||
        cpu_get(machine->uc, UC_ARM_REG_PRIMASK)) {
        return false;
    }
    bool makes_calls = machine->account.last_id != idle->last_id;
    return idle->toggles || (makes_calls && idle->stores_results);
}

static void repeat_books(struct machine *machine, uint64_t turns, uint64_t period)
{
    struct idle *idle = &machine->idle;
    struct account *account = &machine->account;
    for (unsigned i = 0; i < idle->node_count; i++) {
        const struct idle_node *measured = &idle->nodes[i];
        struct account_node *node = &account->nodes.items[measured->index];
        node->calls += turns * (node->calls - measured->before.calls);
        uint64_t cycles = turns * (node->cycles - measured->before.cycles);
        node->cycles += cycles;
        if (account->observer) {
            account_tell_booked(account, node, cycles);
        }
        node->instructions += turns * (node->instructions - measured->before.instructions);
        const struct idle_node *first = idle->nodes;
        while (first->before.row != node->row) {
            first++;
        }
        uint64_t *total = &account->rows[node->row].total_cycles;
        *total += first == measured ? turns * (*total - measured->total_cycles_before) : 0;
    }
    struct context *context = account->context;
    for (size_t i = context->frames.count;
         i > 0 && context->frames.items[i - 1].id > idle->last_id;) {
        struct account_frame *frame = &context->frames.items[--i];
        frame->start += frame->start + period >= context->clock ? turns * period : 0;
        frame->latest_start += turns * period;
    }
    if (machine->flash) {
        flash_repeat(machine->flash, &idle->fetches, turns, period);
    }
    tally_repeat(&idle->tallies, (int64_t)turns);
    context->clock += turns * period;
    account->booked_cycles = machine->cycles += turns * period;
    account->booked_instructions = machine->instructions +=
        turns * (machine->instructions - idle->instructions);
}

/* `turns` is NEVER for a loop that changes nothing. */
static void skip_turns(struct machine *machine, uint64_t turns, uint64_t period)
{
    struct idle *idle = &machine->idle;
    bool is_worthwhile = turns >= WORTHWHILE_TURNS;
    turns = earlier(turns, system_times_before_overflow(machine, &idle->events));
    bool has_no_future =
        turns == NEVER && machine->exception_due == NEVER && idle->steady_until == NEVER;
    if (idle->reads_peripheral) {
        wait_judge_loop(machine, has_no_future);
    }
    if (has_no_future && machine->due != NEVER && turn_does_work(machine)) {
        run_note(machine,
                 "The main loop settled: each turn did the same, and no interrupt was due.");
    } else if (has_no_future) {
        run_end(machine, PROFILE_END_HANG, "a loop that nothing can end");
    }
    if (machine->has_ended) {
        return;
    }
    bool is_observed = machine->account.observer &&
                       (idle->reads_registers || machine->account.last_id != idle->last_id);
    uint64_t until = earlier(machine->due, idle->steady_until);
    if (is_observed || until <= machine->cycles) {
        idle_give_up(machine);
        return;
    }
    turns = earlier(turns, (until - machine->cycles) / period);
    repeat_books(machine, turns, period);
    delay_advance(machine, turns);
    struct timing_counts events = idle->events;
    try_in(machine, is_worthwhile ? 4 * period + MIN_INTERVAL : 2 * idle->interval);
    system_count(machine, &events, turns);
    idle->skipped_to = is_worthwhile ? machine->cycles : idle->skipped_to;
}

static bool finish_measuring(struct machine *machine)
{
    struct idle *idle = &machine->idle;
    machine_book(machine);
    system_sync(machine);
    uint64_t period = machine->cycles - idle->cycles;
    if (period == 0 || idle->steps + 1 != idle->path_length ||
        !has_same_registers(machine, IDLE_APSR) || !has_same_predictor(machine) ||
        turn_is_watched(machine)) {
        return false;
    }
    delay_find_steps(machine);
    uint64_t turns = NEVER;
    if (idle->reading_count || !delay_stands_still(idle)) {
        /* A count beside a peripheral is a timeout, which must not run out before the wait is seen.
         */
        turns = idle->reads_peripheral ? 0 : delay_turns_left(machine, period);
        turns = turns && delay_stands_still(idle) ? NEVER : turns; /* on a clock that is off */
    }
    if (turns) {
        skip_turns(machine, turns, period);
    }
    return turns != 0;
}

/* What looked like a turn may be a part of one, which brings the registers round too. */
static void look_further(struct machine *machine)
{
    if (machine->idle.may_count && machine->idle.phase == IDLE_MEASURING) {
        machine->idle.may_count = false;
        drop_anchor(machine, 2);
    } else {
        idle_give_up(machine);
    }
}

static void look_at_block(struct machine *machine)
{
    struct idle *idle = &machine->idle;
    struct block *block = machine->at.block;
    /* Only a turn that follows one like it finds the caches as all later turns will. */
    if (idle->phase == IDLE_MEASURING &&
        (idle->steps >= idle->path_length || idle->path[idle->steps] != block ||
         !remember_node(idle) || !delay_remember_stores(machine, block))) {
        look_further(machine);
    }
    if (idle->phase == IDLE_SEEKING && (block->uses_fpu || !remember_node(idle))) {
        idle_give_up(machine);
    } else if (idle->phase == IDLE_SEEKING) {
        idle->path[idle->steps] = block;
    }
}

void idle_begin(struct machine *machine)
{
    machine->idle.next_try = NEVER;
    machine->idle.may_count = true;
    drop_anchor(machine, 2);
    look_at_block(machine);
}

void idle_step(struct machine *machine)
{
    struct idle *idle = &machine->idle;
    if (machine->account.context != idle->context) {
        idle_give_up(machine);
    } else if (is_back_at_anchor(machine)) {
        if (idle->phase == IDLE_SEEKING) {
            begin_measuring(machine);
        } else if (!finish_measuring(machine)) {
            look_further(machine);
        }
    } else if (++idle->steps >= idle->patience && idle->phase == IDLE_SEEKING) {
        /* Brent's method: the anchor may have been on the way into the loop, so move it on. */
        if (idle->patience < IDLE_MAX_BLOCKS) {
            drop_anchor(machine, 2 * idle->patience);
        } else {
            idle_give_up(machine);
        }
    }
    if (idle->phase != IDLE_OFF) {
        look_at_block(machine);
    }
}
