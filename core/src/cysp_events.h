/* SPDX-License-Identifier: MIT */
/* The function profiler's PMU events. Call with interrupts masked. */
#ifndef CYSP_EVENTS_H
#define CYSP_EVENTS_H

#include "cysp_pmu.h"

#if CYSP_CFG_EVENTS

/* At two events a cycle, a 16-bit counter moves by less than half its range in 2^this cycles. */
#define CYSP_EVENT_SAFE_BITS 14

struct cysp_events {
    uint16_t numbers[CYSP_CFG_EVENTS];
    uint8_t selected, counted; /* the first `counted` of those selected have a counter */
    uint8_t available;         /* a bit for each of those whose counter runs */
    bool chosen_by_user;
};

extern struct cysp_events cysp_events;

/* `counters` is the address of the first. Only the low 16 bits count unless events are chained. */
CYSP_INLINE uint32_t cysp_event_read(uintptr_t counters, unsigned event)
{
    return cysp_pmu_read(counters + (uintptr_t)event * 4 * CYSP_COUNTERS_PER_EVENT,
                         CYSP_CFG_CHAIN_EVENTS);
}

/* The overflow flags, a bit for each event. Those of chains are left until a long silence. */
CYSP_INLINE uint32_t cysp_events_take_overflows(void)
{
    return CYSP_CFG_CHAIN_EVENTS ? 0 : cysp_pmu_take_overflows(CYSP_PMU_FOR_FUNCTIONS);
}

void cysp_events_start(void);

#endif

#endif
