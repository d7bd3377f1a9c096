/* SPDX-License-Identifier: MIT */
/* The PMU's event counters, which the function profiler and spans (cysp_hw.h) share. The function
 * profiler has the first CYSP_PROFILER_COUNTERS. Call with interrupts masked. */
#ifndef CYSP_PMU_H
#define CYSP_PMU_H

#include "cysp_clock.h"

#define CYSP_COUNTERS_PER_EVENT (CYSP_CFG_CHAIN_EVENTS ? 2U : 1U)
#define CYSP_PROFILER_COUNTERS  (CYSP_CFG_EVENTS * CYSP_COUNTERS_PER_EVENT)

enum cysp_pmu_user {
    CYSP_PMU_FOR_FUNCTIONS,
    CYSP_PMU_FOR_SPANS,
};

struct cysp_pmu {
    uint8_t used, narrow; /* a bit for each counter that we have set; those not chained */
    uint8_t overflows[2]; /* flags that each user has yet to take */
    bool interrupt_enabled;
    bool is_held_off; /* the caller of the spans' next update had masked the interrupt */
};

extern struct cysp_pmu cysp_pmu;

/* `address` is the counter's, or the lower one's of a chain. Unchained, only 16 bits count. */
CYSP_INLINE uint32_t cysp_pmu_read(uintptr_t address, bool chained)
{
    if (!chained) {
        return cysp_port_read(address);
    }
    uint32_t high_before = cysp_port_read(address + 4);
    uint32_t low = cysp_port_read(address);
    uint32_t high_after = cysp_port_read(address + 4);
    return cysp_port_pack16(low, low & 0x8000U ? high_before : high_after);
}

/* Sets a counter, and the next too if `chained`, to count from 0. False if it will not run. */
bool cysp_pmu_program(uint32_t counter, uint32_t event, bool chained);

/* Stops those of these counters that we have set. */
void cysp_pmu_release(uint32_t counters);

/* The counters that overflowed since this user last asked. Take them before the readings. */
uint32_t cysp_pmu_take_overflows(enum cysp_pmu_user user);

/* How far a counter moved between two readings, if by less than a wrap. */
CYSP_INLINE uint32_t cysp_event_difference(uint32_t before, uint32_t after, bool chained)
{
    return (after - before) & (chained ? UINT32_MAX : UINT16_MAX);
}

/* Whether a whole wrap more than `step` fits in the silence, at two events a cycle. A timer tells
 * no cycles, but below 2 GHz a chain takes over a second. */
CYSP_INLINE bool cysp_event_had_time_to_wrap(uint32_t step, bool chained, uint64_t silence)
{
    if (cysp_clock.main.timer.hz) {
        return !chained || silence + 1 >= cysp_clock.main.timer.hz;
    }
    return (uint64_t)step + (chained ? UINT32_MAX : UINT16_MAX) < 2 * silence;
}

/* How far a counter moved between two readings that are at most `silence` cycles apart. Sets
 * `*in_doubt` if it may have wrapped more often than they and its overflow flag show. */
uint32_t cysp_event_step(uint32_t before, uint32_t after, bool chained, bool overflowed,
                         uint64_t silence, bool *in_doubt);

#endif
