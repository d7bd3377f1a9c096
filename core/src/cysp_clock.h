/* SPDX-License-Identifier: MIT */
/* The one clock that every part shares, widened to 64 bits. Call with interrupts masked. */
#ifndef CYSP_CLOCK_H
#define CYSP_CLOCK_H

#include "cysp_internal.h"

/* A counter that wraps after `period` counts; 0 stands for 2^32. */
struct cysp_counter {
    uint64_t count;
    uint32_t phase, period;
};

struct cysp_user_timer {
    struct cysp_counter counter;
    struct cysp_timer timer;
    /* Set only by the calls that supply a timer, so that others do not link its code. */
    uint64_t (*now)(struct cysp_user_timer *self);
};

struct cysp_clock {
    struct cysp_user_timer main; /* its counter serves every kind of clock */
#if CYSP_CFG_WALL_CLOCK
    struct cysp_user_timer wall;
#endif
    uint32_t hz;
    uint32_t disturbances; /* times that SysTick was reprogrammed, losing an unknown stretch */
    uint32_t recovered;    /* counts from a silent SysTick period that cysp_tick has just added */
    uint8_t kind;          /* enum cysp_clock_kind */
    uint8_t wraps_counted; /* up to 2, of those that no cysp_tick in SysTick's handler answered */
    uint16_t
        timer_reader; /* 1 + the exception that is in the user's timer code, whose hooks idle */
};

extern struct cysp_clock cysp_clock;

/* Finds a clock that moves. Interrupts need not be masked. */
enum cysp_status cysp_clock_start(uint32_t core_hz);

uint64_t cysp_clock_now(void);

/* Moves the count on to a reading of its low word. */
CYSP_INLINE uint64_t cysp_clock_take(uint32_t reading)
{
    return cysp_clock.main.counter.count =
               cysp_widen(cysp_clock.main.counter.count, reading, UINT32_MAX);
}

uint64_t cysp_systick_now(void);

/* The low word, where the clock is known to be CYCCNT, or SysTick on a core with no DWT. */
CYSP_INLINE uint32_t cysp_clock_read_fast(uintptr_t cyccnt)
{
    return CYSP_PORT_HAS_DWT ? cysp_port_read(cyccnt) : (uint32_t)cysp_systick_now();
}

/* From SysTick's handler: a wrap has happened since the last such call. */
void cysp_clock_note_systick(void);

/* False if a debugger or the firmware has switched the clock off. Clears SysTick's COUNTFLAG. */
bool cysp_clock_is_enabled(void);

uint64_t cysp_counter_advance(struct cysp_counter *counter, uint32_t phase);

/* Powers the DWT and the PMU, and opens the DWT's lock. */
void cysp_trace_enable(void);

/* Sets CYCCNT running, whichever clock is in use. False if it does not move. */
bool cysp_cyccnt_start(void);

/* How many event counters the PMU has; 0 if there is none. The second call also enables it. */
uint32_t cysp_pmu_counters(void);
uint32_t cysp_pmu_enable(void);

#endif
