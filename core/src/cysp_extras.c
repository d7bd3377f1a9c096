/* SPDX-License-Identifier: MIT */
/* What is counted beside cycles: PMU events and the wall clock. Each stretch between two hooks goes
 * straight to the running function, so a narrow counter need only outlast that stretch. */
#include "cysp_clock.h"
#include "cysp_events.h"
#include "cysp_frames.h"
#include "cysp_registers.h"
#include "cysp_time.h"

#if CYSP_CFG_ENABLE && CYSP_HAS_EXTRAS

#if CYSP_CFG_EVENTS

CYSP_INLINE uint32_t last_reading(const struct cysp_fast_state *fast, unsigned event)
{
    uint32_t word = fast->events[event / CYSP_EVENTS_PER_WORD].last;
    return event % CYSP_EVENTS_PER_WORD ? word >> 16 : word;
}

/* Returns the flags of the overflows that came before the readings. */
CYSP_INLINE uint32_t read_events(uint32_t readings[CYSP_CFG_EVENTS], unsigned count)
{
    uint32_t overflows = cysp_events_take_overflows();
    uint32_t in_lower_half = 0;
    for (unsigned event = 0; event < count; event++) {
        readings[event] = cysp_event_read(CYSP_PMU_EVCNTR(0), event);
        in_lower_half |= (~readings[event] >> 15 & 1U) << event;
    }
    return overflows | (cysp_events_take_overflows() & in_lower_half);
}

CYSP_INLINE void take_events(struct cysp_profiler *self)
{
    const struct cysp_fast_state *fast = &self->fast;
    /* The fast path's last reading of the clock lies between the resume and now. */
    uint64_t now = cysp_clock.main.counter.count;
    bool ran_fast = fast->last_clock != (uint32_t)self->resumed_at;
    uint64_t silence = ran_fast ? (uint32_t)now - fast->last_clock : now - self->resumed_at;
    uint32_t readings[CYSP_CFG_EVENTS];
    const unsigned count = cysp_events.counted;
    uint32_t overflows = read_events(readings, count);
    if (CYSP_CFG_CHAIN_EVENTS && CYSP_UNLIKELY(cysp_event_had_time_to_wrap(0, true, silence))) {
        overflows = cysp_pmu_take_overflows(CYSP_PMU_FOR_FUNCTIONS) >> 1; /* the upper halves' */
    }
    bool in_doubt = false;
    for (unsigned event = 0; event < count; event++, overflows >>= CYSP_COUNTERS_PER_EVENT) {
        /* A fast exit leaves `last` ahead of the counter by the cost still to come. */
        const struct cysp_cost *cost = &cysp_hook_costs[CYSP_PAIR_FAST][1 + event];
        uint32_t lead = ran_fast ? (uint32_t)(cost->pair - cost->inside) : 0;
        uint32_t before = last_reading(fast, event) - lead;
        uint32_t step = cysp_event_difference(before, readings[event], CYSP_CFG_CHAIN_EVENTS);
        if (CYSP_UNLIKELY(overflows & 1U)) {
            step = cysp_event_step(before, readings[event], CYSP_CFG_CHAIN_EVENTS, true, silence,
                                   &in_doubt);
        }
        /* The fast path leaves the flags alone, so it may have counted this wrap already. */
        if (!CYSP_CFG_CHAIN_EVENTS && ran_fast && step > UINT16_MAX) {
            step &= UINT16_MAX;
            in_doubt = true;
        }
        cysp_extra_charge(self->current, event, (uint64_t)step - lead);
    }
    if (in_doubt) {
        cysp_frames_flag(self->current, CYSP_FUNCTION_EVENTS_LOWER_BOUND);
    }
}

CYSP_INLINE void restart_events(struct cysp_profiler *self)
{
    struct cysp_fast_state *fast = &self->fast;
    /* With no PMU the fast path reads priorities instead: every core has them, and they stay still.
     */
    fast->counters = cysp_events.counted ? CYSP_PMU_EVCNTR(0) : CYSP_NVIC_IPR;
    /* Read again after an overflow, so that any flag left is for a wrap after the readings. */
    do {
        for (unsigned event = 0; event < cysp_events.counted; event++) {
            uint32_t *last = &fast->events[event / CYSP_EVENTS_PER_WORD].last;
            uint32_t reading = cysp_event_read(CYSP_PMU_EVCNTR(0), event);
            *last = event % CYSP_EVENTS_PER_WORD ? cysp_port_pack16(*last, reading) : reading;
        }
    } while (cysp_events_take_overflows());
}

#endif

CYSP_HOT_CODE void cysp_extras_pause(void)
{
    struct cysp_profiler *self = &cysp_profiler;
#if CYSP_CFG_EVENTS
    take_events(self);
#endif
#if CYSP_CFG_WALL_CLOCK
    uint64_t before = cysp_clock.wall.counter.count;
    cysp_extra_charge(self->current, CYSP_CFG_EVENTS,
                      cysp_clock.wall.now(&cysp_clock.wall) - before);
#endif
}

CYSP_HOT_CODE void cysp_extras_resume(const struct cysp_cost *cost)
{
    struct cysp_profiler *self = &cysp_profiler;
    for (unsigned extra = 0; cost && extra < CYSP_EXTRAS; extra++) {
        cysp_extra_charge(self->current, extra,
                          (uint64_t)cost[1 + extra].inside - cost[1 + extra].pair);
    }
#if CYSP_CFG_EVENTS && CYSP_EXTRA_TOTALS
    for (unsigned event = 0; event < CYSP_CFG_EVENTS; event++) {
        self->fast.event_time[event] = (uint32_t)self->current->extra_time[event];
    }
#endif
#if CYSP_CFG_EVENTS
    restart_events(self);
#endif
#if CYSP_CFG_WALL_CLOCK
    cysp_clock.wall.now(&cysp_clock.wall);
#endif
}

#endif
