/* SPDX-License-Identifier: MIT */
/* Walks a block through a core's pipeline, and follows its IT blocks. */
#include "machine/timing/rules.h"

enum {
    IT_BITS = 5, /* ITSTATE without the top of its condition: "then or else", and the mask */
    IT_ALL = (1 << IT_BITS) - 1,
    IT_MASK = 0x0F,
    IT_LAST = 0x08,
    IT_SENSE = 0x10,
    IT_LONGEST = 4,
    /* An instruction's effect on its successors has died out this many instructions later. */
    REACH = 4,
};

void timing_counts_add(struct timing_counts *sum, const struct timing_counts *more)
{
    sum->cycles += more->cycles;
    sum->instructions += more->instructions;
    sum->cpi += more->cpi;
    sum->lsu += more->lsu;
    sum->folded += more->folded;
    sum->loads += more->loads;
    sum->stores += more->stores;
    sum->branches += more->branches;
}

int timing_memory_cycles(const struct timing_rules *rules, const struct thumb_insn *insn)
{
    int transfers = (insn->count + rules->words_per_cycle - 1) / rules->words_per_cycle;
    return insn->width ? rules->address_cycles + transfers - 1 : 0;
}

static uint32_t all_stalls(const struct timing_cost *cost)
{
    uint32_t sum = 0;
    for (size_t reason = 0; reason < TIMING_STALL_COUNT; reason++) {
        sum += cost->stalls[reason];
    }
    return sum;
}

void timing_count_stalls(struct timing_cost *cost)
{
    cost->counts.lsu =
        (uint32_t)cost->stalls[TIMING_STALL_MEMORY] + cost->stalls[TIMING_STALL_STORE];
    cost->counts.cpi = all_stalls(cost) - cost->counts.lsu;
}

static void unpack(const struct pipeline *pipeline, timing_state state, int *fields)
{
    state >>= IT_BITS;
    for (size_t i = 0; i < PIPELINE_FIELDS && pipeline->bits[i]; i++) {
        int sign = 1 << (pipeline->bits[i] - 1);
        fields[i] = ((int)(state & (2U * (unsigned)sign - 1)) ^ sign) - sign;
        state >>= pipeline->bits[i];
    }
}

static timing_state pack(const struct pipeline *pipeline, const int *fields, unsigned it)
{
    timing_state state = it;
    unsigned position = IT_BITS;
    for (size_t i = 0; i < PIPELINE_FIELDS && pipeline->bits[i]; i++) {
        int sign = 1 << (pipeline->bits[i] - 1);
        int value = min_of(max_of(fields[i], -sign), sign - 1);
        state |= (timing_state)(value & (2 * sign - 1)) << position;
        position += pipeline->bits[i];
    }
    return state;
}

timing_state timing_state_resumed(uint8_t it_state)
{
    return it_state & IT_MASK ? it_state & IT_ALL : TIMING_STATE_START;
}

static bool is_in_it(timing_state state)
{
    return state & IT_MASK;
}

static unsigned next_it(timing_state state, const struct thumb_insn *insn)
{
    uint8_t advanced = (uint8_t)(state << 1 & IT_ALL);
    return (unsigned)timing_state_resumed(insn->op == THUMB_IT ? insn->immediate : advanced);
}

/* Costs one instruction from `cost->state` and `cost->start`, and returns the state after it. */
static timing_state advance(const struct timing_rules *rules, const struct thumb_insn *insn,
                            enum outcome outcome, struct timing_cost *cost)
{
    struct step step = {.rules = rules,
                        .insn = insn,
                        .outcome = outcome,
                        .is_in_it = is_in_it(cost->state),
                        .ends_it = (cost->state & IT_MASK) == IT_LAST,
                        .cost = cost};
    int fields[PIPELINE_FIELDS] = {0};
    unpack(rules->pipeline, cost->state, fields);
    rules->pipeline->advance(fields, &step);
    cost->access_cycle += cost->start;
    cost->counts.cycles = 1 + all_stalls(cost) - cost->overlaps;
    cost->counts.instructions = 1;
    cost->counts.loads = outcome != SKIPPED && thumb_loads(insn);
    cost->counts.stores = outcome != SKIPPED && thumb_stores(insn);
    cost->counts.branches = outcome == TAKEN;
    return pack(rules->pipeline, fields, outcome == TAKEN ? 0 : next_it(cost->state, insn));
}

bool timing_needs_operands(const struct timing_core *core, const struct thumb_insn *insn)
{
    bool is_long_multiply = insn->op == THUMB_MUL_LONG || insn->op == THUMB_MLA_LONG;
    return (insn->op == THUMB_DIVIDE && core->rules->divide_limit) ||
           (is_long_multiply && core->rules->has_early_multiply_exit);
}

/* Whether being skipped changes what an instruction costs. A branch's edges tell instead. */
static bool depends_on_condition(const struct timing_rules *rules, const struct thumb_insn *insn,
                                 timing_state state)
{
    bool is_slow = rules->busy[insn->op] || rules->fp_busy[insn->op];
    return is_in_it(state) && insn->flow == THUMB_FLOW_NONE &&
           (insn->width || (is_slow && !rules->skips_cost_in_full));
}

/* The outcome that is costed ahead of time, on the way to the next address. */
static enum outcome least_outcome(const struct timing_rules *rules, const struct thumb_insn *insn,
                                  timing_state state)
{
    if (insn->flow == THUMB_FLOW_NONE) {
        return depends_on_condition(rules, insn, state) ? SKIPPED : EXECUTED;
    }
    if (insn->flow == THUMB_FLOW_B_COND || insn->flow == THUMB_FLOW_CBZ) {
        return EXECUTED;
    }
    return is_in_it(state) ? SKIPPED : TAKEN;
}

/* A few instructions of a block, to be costed again with other outcomes. */
struct window {
    const struct timing_rules *rules;
    const struct thumb_insn *insns;
    struct timing_cost *costs;
    size_t count;
};

/* Bit n of `executed` overrides instruction n's outcome. Gives the cost of instruction `watched`.
 */
static struct timing_counts replay(const struct window *window, unsigned executed, size_t watched,
                                   struct timing_cost *watched_cost)
{
    struct timing_counts sum = {0};
    timing_state state = window->costs[0].state;
    for (size_t i = 0; i < window->count; i++) {
        const struct thumb_insn *insn = &window->insns[i];
        struct timing_cost cost = {.state = state, .start = window->costs[0].start + sum.cycles};
        enum outcome least = least_outcome(window->rules, insn, state);
        state = advance(window->rules, insn, executed >> i & 1 ? EXECUTED : least, &cost);
        timing_counts_add(&sum, &cost.counts);
        if (i == watched) {
            *watched_cost = cost;
        }
    }
    return sum;
}

static uint32_t excess(uint32_t more, uint32_t less)
{
    return more > less ? more - less : 0;
}

/* What executing the window's instruction `index` adds to it and to its neighbours. If it executes,
 * so did the IT block's earlier instructions with the same condition. */
static void cost_execution(const struct window *window, size_t index)
{
    struct timing_cost *cost = &window->costs[index];
    unsigned alike = 0;
    for (size_t i = 0; i < index; i++) {
        timing_state state = window->costs[i].state;
        bool has_same_sense = ((state ^ cost->state) & IT_SENSE) == 0;
        if (has_same_sense && depends_on_condition(window->rules, &window->insns[i], state)) {
            alike |= 1U << i;
        }
    }
    struct timing_cost own = {0};
    struct timing_counts skipped = replay(window, alike, index, &own);
    uint32_t earlier_extra = excess(own.start, cost->start);
    struct timing_counts executed = replay(window, alike | 1U << index, index, &own);
    uint32_t cycles = excess(executed.cycles, skipped.cycles);
    uint32_t cpi = excess(cycles, excess(executed.lsu, skipped.lsu));
    cost->if_executed = (struct timing_counts){.cycles = cycles,
                                               .cpi = cpi,
                                               .lsu = cycles - cpi,
                                               .loads = own.counts.loads,
                                               .stores = own.counts.stores};
    /* The machine has by then added this extra and the earlier ones to its clock. */
    cost->access_cycle = excess(own.access_cycle, earlier_extra + cycles);
}

static void cost_executions(const struct window *block)
{
    size_t first = 0; /* of the current IT block */
    for (size_t i = 0; i < block->count; i++) {
        timing_state state = block->costs[i].state;
        if (depends_on_condition(block->rules, &block->insns[i], state)) {
            size_t left = block->count - first;
            struct window window = {block->rules, block->insns + first, block->costs + first,
                                    left < IT_LONGEST + REACH ? left : IT_LONGEST + REACH};
            cost_execution(&window, i - first);
        }
        if (!is_in_it(state) || block->insns[i].op == THUMB_IT) {
            first = i + 1;
        }
    }
}

void timing_cost_block(const struct timing_core *core, timing_state entry,
                       const struct thumb_insn *insns, size_t count, struct timing_cost *costs,
                       struct timing_block *block)
{
    const struct timing_rules *rules = core->rules;
    struct timing_counts sum = {0};
    struct timing_counts before_last = {0};
    timing_state state = entry;
    for (size_t i = 0; i < count; i++) {
        const struct thumb_insn *insn = &insns[i];
        costs[i] = (struct timing_cost){.state = state,
                                        .start = sum.cycles,
                                        .is_dynamic = timing_needs_operands(core, insn) ||
                                                      depends_on_condition(rules, insn, state)};
        state = advance(rules, insn, least_outcome(rules, insn, state), &costs[i]);
        before_last = sum;
        timing_counts_add(&sum, &costs[i].counts);
    }
    cost_executions(&(struct window){rules, insns, costs, count});

    const struct timing_cost *last = &costs[count - 1];
    block->untaken = (struct timing_edge){.counts = sum, .last = *last, .state = state};
    block->taken = block->untaken;
    if (insns[count - 1].flow != THUMB_FLOW_NONE) {
        struct timing_edge *taken = &block->taken;
        taken->last = (struct timing_cost){.state = last->state, .start = last->start};
        taken->state = advance(rules, &insns[count - 1], TAKEN, &taken->last);
        taken->counts = before_last;
        timing_counts_add(&taken->counts, &taken->last.counts);
    }
}

struct timing_counts timing_extra(const struct timing_core *core, const struct thumb_insn *insn,
                                  const struct timing_cost *cost, uint32_t rn, uint32_t rm)
{
    struct timing_counts extra = cost->if_executed;
    if (timing_needs_operands(core, insn)) {
        uint32_t cycles = timing_operand_cycles(core->rules, insn, rn, rm);
        extra.cycles += cycles;
        extra.cpi += cycles;
    }
    return extra;
}
