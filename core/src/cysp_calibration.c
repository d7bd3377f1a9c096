/* SPDX-License-Identifier: MIT */
/* Finds what the hooks cost by having them time themselves, at the leanest call site possible. */
#include "cysp_time.h"

#if CYSP_CFG_ENABLE

/* Stand-ins for functions, whose homes are the table's first two slots. */
enum {
    OUTER = 1,
    INNER = 1 + CYSP_TABLE_GRAIN,
    ROUNDS = 2, /* the first warms the caches */
    MOST_ROUNDS = 4,
    FAST_TURNS = 2,
};

__attribute__((used)) struct cysp_cost cysp_hook_costs[CYSP_PAIRS][CYSP_CHANNELS];

/* Unoptimised, the probe would reload its arguments, and so cost more than lean callers do. */
#if !defined(__OPTIMIZE__) && !defined(__clang__)
#define LEAN __attribute__((optimize("O2")))
#else
#define LEAN
#endif

LEAN CYSP_LANDMARK static void cysp_probe(void *outer, void *inner, void *outer_exit,
                                          void *inner_exit)
{
    __cyg_profile_func_enter(outer, outer);
    __cyg_profile_func_enter(inner, outer);
    __cyg_profile_func_exit(inner_exit, outer);
    __cyg_profile_func_exit(outer_exit, outer);
    __asm__ volatile(""); /* no tail call */
}

CYSP_CODE static void set_cost(struct cysp_cost *cost, uint32_t inside, uint32_t pair)
{
    /* A coarse or noisy count may make no sense, and then nothing is taken out. */
    bool sound = inside <= pair && pair <= INT16_MAX;
    cost->inside = sound ? (uint16_t)inside : 0;
    cost->pair = sound ? (uint16_t)pair : 0;
}

/* The first entry of a function is slow, and the fast exit does not know an inverted address. */
CYSP_INLINE void measure(enum cysp_pair pair, struct cysp_cost costs[CYSP_CHANNELS])
{
    struct cysp_record *outer = &cysp_profiler.records[0];
    struct cysp_record *inner = &cysp_profiler.records[1];
    const size_t sums_size = sizeof *outer - offsetof(struct cysp_record, total);
    uintptr_t invert = pair == CYSP_PAIR_SLOW_EXIT ? UINTPTR_MAX : 0;
    cysp_zero(&outer->total, sums_size);
    cysp_zero(&inner->total, sums_size);
#if CYSP_CFG_CALL_DETAILS
    /* As in most calls, there is to be no new extreme and no first return. */
    for (struct cysp_record *record = outer; record <= inner; record++) {
        record->details.min_self_inverted = record->details.max_self = UINT64_MAX;
        record->details.order = 1;
    }
#endif
    cysp_profiler.current->top = cysp_profiler.current->root; /* fast exits do not update it */
    cysp_resume(NULL);
    cysp_probe((void *)OUTER, (void *)INNER, (void *)(OUTER ^ invert), (void *)(INNER ^ invert));
    set_cost(&costs[0], inner->total, outer->total - inner->total);
#if CYSP_HAS_EXTRAS
    for (unsigned extra = 0; extra < CYSP_EXTRAS; extra++) {
        set_cost(&costs[1 + extra], inner->extras[CYSP_SELF][extra],
                 outer->extras[CYSP_SELF][extra]);
    }
#endif
}

CYSP_CODE static void publish(const struct cysp_cost *costs)
{
    struct cysp_fast_state *fast = &cysp_profiler.fast;
    fast->cost = cysp_port_pack16(-(uint32_t)costs[0].inside, costs[0].pair);
#if CYSP_CFG_EVENTS
    cysp_zero(fast->events, sizeof fast->events);
    for (unsigned event = 0; event < CYSP_CFG_EVENTS; event++) {
        const struct cysp_cost *cost = &costs[1 + event];
        unsigned shift = event % CYSP_EVENTS_PER_WORD * 16;
        fast->events[event / CYSP_EVENTS_PER_WORD].inside |= (uint32_t)cost->inside << shift;
        fast->events[event / CYSP_EVENTS_PER_WORD].outside |= (uint32_t)(cost->pair - cost->inside)
                                                              << shift;
    }
#endif
}

CYSP_COLD_LANDMARK void cysp_calibrate(void)
{
    struct cysp_profiler *self = &cysp_profiler;
    struct cysp_context *const current = self->current;
    const bool was_running = cysp_session.running;
    struct cysp_cost costs[CYSP_PAIRS][CYSP_CHANNELS];
    struct cysp_frame frames[3];
    struct cysp_context scratch;
    cysp_zero(frames, sizeof frames);
    cysp_zero(&scratch, sizeof scratch);
    frames[0].record = cysp_untracked();
    frames[0].stack = UINTPTR_MAX;
    scratch.root = scratch.top = frames;
    scratch.capacity = 2;
    scratch.exception = (uint16_t)cysp_port_exception();
    scratch.interrupted = &scratch; /* in a handler, it must outlast its last call */
    self->current = &scratch;
    cysp_session.running = true;
    cysp_zero(cysp_hook_costs, sizeof cysp_hook_costs);
    publish(cysp_hook_costs[CYSP_PAIR_FAST]);

    bool spoilt = false; /* by an NMI, the one thing that can break in */
    for (unsigned round = 0; round < (spoilt ? MOST_ROUNDS : ROUNDS); round++) {
        const uint32_t nmi_calls = (uint32_t)self->losses[CYSP_LOSS_NMI_IN_HOOK];
        for (unsigned pair = 0; pair < CYSP_PAIRS; pair++) {
            /* A core that predicts branches has to learn the fast path first. */
            for (unsigned turn = 0; turn < (pair == CYSP_PAIR_FAST ? FAST_TURNS : 1); turn++) {
                measure((enum cysp_pair)pair, costs[pair]);
            }
        }
        cysp_zero(self->records, 2 * sizeof *self->records);
        cysp_zero(self->highs, 2 * sizeof *self->highs);
        self->table.used = 0;
        spoilt = nmi_calls != (uint32_t)self->losses[CYSP_LOSS_NMI_IN_HOOK];
    }

    for (unsigned pair = 0; pair < CYSP_PAIRS && !spoilt; pair++) {
        for (unsigned channel = 0; channel < CYSP_CHANNELS; channel++) {
            set_cost(&cysp_hook_costs[pair][channel], costs[pair][channel].inside,
                     costs[pair][channel].pair);
        }
    }
    publish(cysp_hook_costs[CYSP_PAIR_FAST]);
    cysp_zero(cysp_untracked(), sizeof(struct cysp_record));
    cysp_zero(cysp_record_high(cysp_untracked()), sizeof(struct cysp_record_high));
    self->deepest = 0;
    self->current = current;
    self->fast.top = current->top;
    self->fast.enter_gate = self->fast.exit_gate = 0;
    cysp_session.running = was_running;
}

#endif
