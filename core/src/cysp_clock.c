/* SPDX-License-Identifier: MIT */
#include "cysp_clock.h"
#include "cysp_registers.h"
#include "cysp_session.h"

#if CYSP_CFG_ENABLE

enum {
    PROOF_READS = 1000
};

struct cysp_clock cysp_clock;

CYSP_CODE static void set_bits(uintptr_t address, uint32_t bits)
{
    cysp_port_write(address, cysp_port_read(address) | bits);
}

CYSP_CODE void cysp_trace_enable(void)
{
    set_bits(CYSP_DEMCR, CYSP_DEMCR_TRCENA);
    if (cysp_port_read(CYSP_DWT_LSR) & CYSP_DWT_LSR_LOCKED) {
        cysp_port_write(CYSP_DWT_LAR, CYSP_DWT_LAR_KEY);
    }
}

CYSP_CODE uint32_t cysp_pmu_counters(void)
{
    /* Other cores may fault on the PMU's addresses. These parts are the M55, M85 and M52. */
    uint32_t part = cysp_port_read(CYSP_CPUID) >> 4 & 0xFFFU;
    if (part < 0xD22U || part > 0xD24U || !CYSP_PORT_HAS_DWT) {
        return 0;
    }
    cysp_trace_enable();
    return cysp_port_read(CYSP_PMU_TYPE) & CYSP_PMU_TYPE_N;
}

CYSP_CODE uint32_t cysp_pmu_enable(void)
{
    uint32_t counters = cysp_pmu_counters();
    if (counters) {
        set_bits(CYSP_PMU_CTRL, CYSP_PMU_CTRL_ENABLE);
    }
    return counters;
}

CYSP_HOT_CODE uint64_t cysp_counter_advance(struct cysp_counter *counter, uint32_t phase)
{
    uint32_t step = phase - counter->phase;
    if (phase < counter->phase) {
        step += counter->period;
    }
    counter->phase = phase;
    return counter->count += step;
}

/* After a wrap, or a change of period. */
CYSP_RARE_CODE static uint64_t take_systick(uint32_t period, uint32_t left, bool is_pending)
{
    struct cysp_clock *clock = &cysp_clock;
    struct cysp_counter *counter = &clock->main.counter;
    period = ((period - 1) & CYSP_SYST_MASK) + 1;
    left &= CYSP_SYST_MASK;
    /* The wrap is the step to 0. */
    uint32_t phase = left && left < period ? period - left : 0;

    if (CYSP_UNLIKELY(period != counter->period || left >= period)) {
        clock->disturbances++;
        clock->wraps_counted = cysp_port_read(CYSP_ICSR) & CYSP_ICSR_PENDSTSET ||
                               cysp_port_exception() == CYSP_EXCEPTION_SYSTICK;
        /* A count above the reload value is an old period running out: none of it can be timed. */
        counter->period = left < period ? period : 0;
        counter->phase = phase;
    } else if (phase < counter->phase) {
        clock->wraps_counted = clock->wraps_counted ? 2 : 1;
    } else if (CYSP_UNLIKELY(is_pending && !clock->wraps_counted)) {
        clock->wraps_counted = 1;
        counter->count += period;
    }
    return cysp_counter_advance(counter, phase);
}

/* COUNTFLAG would show a wrap, but reading it clears it under firmware that polls it. A wrap that
 * is pending and counted adds no work, so a hook costs what it did when it was calibrated. */
CYSP_HOT_CODE uint64_t cysp_systick_now(void)
{
    struct cysp_counter *counter = &cysp_clock.main.counter;
    uint32_t period = cysp_port_read(CYSP_SYST_RVR) + 1;
    uint32_t is_pending = !!(cysp_port_read(CYSP_ICSR) & CYSP_ICSR_PENDSTSET);
    uint32_t left = cysp_port_read(CYSP_SYST_CVR);
    if (is_pending > cysp_clock.wraps_counted) {
        return take_systick(period, left, true);
    }
    if (period != counter->period || left - 1 >= period - 1 || period - left < counter->phase) {
        return take_systick(period, left, false);
    }
    uint32_t step = period - left - counter->phase;
    counter->phase += step;
    return counter->count += step;
}

CYSP_HOT_CODE uint64_t cysp_clock_now(void)
{
    struct cysp_clock *clock = &cysp_clock;
    if (CYSP_PORT_HAS_DWT && clock->kind <= CYSP_CLOCK_PMU) {
        return cysp_clock_take(
            cysp_port_read(clock->kind == CYSP_CLOCK_PMU ? CYSP_PMU_CCNTR : CYSP_DWT_CYCCNT));
    }
    /* After a warm reset, hooks may run while this state is half cleared. */
    return clock->kind == CYSP_CLOCK_TIMER && clock->main.now ? clock->main.now(&clock->main)
                                                              : cysp_systick_now();
}

CYSP_NO_INSTRUMENT void cysp_clock_note_systick(void)
{
    struct cysp_clock *clock = &cysp_clock;
    cysp_clock_now();
    /* One wrap raised this handler. If it began late, another may have come since. */
    bool wrapped_again = cysp_port_read(CYSP_ICSR) & CYSP_ICSR_PENDSTSET;
    if (wrapped_again) {
        cysp_clock_now();
    }
    if (clock->wraps_counted <= wrapped_again) {
        clock->recovered = clock->main.counter.period;
        clock->main.counter.count += clock->recovered;
    }
    clock->wraps_counted = wrapped_again;
}

CYSP_CODE bool cysp_clock_is_enabled(void)
{
    if (cysp_clock.kind == CYSP_CLOCK_SYSTICK) {
        return cysp_port_read(CYSP_SYST_CSR) & CYSP_SYST_CSR_ENABLE;
    }
    if (!CYSP_PORT_HAS_DWT || cysp_clock.kind == CYSP_CLOCK_TIMER) {
        return true;
    }
    /* Bit 0 is the switch in both control registers. */
    return cysp_port_read(CYSP_DEMCR) & CYSP_DEMCR_TRCENA &&
           cysp_port_read(cysp_clock.kind == CYSP_CLOCK_PMU ? CYSP_PMU_CTRL : CYSP_DWT_CTRL) & 1U;
}

CYSP_CODE static bool register_moves(uintptr_t address, uint32_t reads)
{
    uint32_t first = cysp_port_read(address);
    while (reads--) {
        if (cysp_port_read(address) != first) {
            return true;
        }
    }
    return false;
}

CYSP_CODE static bool timer_moves(struct cysp_user_timer *user, uint32_t core_hz)
{
    if (!user->now) {
        return false;
    }
    /* A read takes at least a cycle, so this many outlast a step of the timer. */
    uint32_t reads = PROOF_READS + (user->timer.hz ? core_hz / user->timer.hz : 0);
    uint64_t first = user->now(user);
    while (reads--) {
        if (user->now(user) != first) {
            return true;
        }
    }
    return false;
}

CYSP_CODE bool cysp_cyccnt_start(void)
{
    cysp_trace_enable();
    if (cysp_port_read(CYSP_DWT_CTRL) & CYSP_DWT_CTRL_NOCYCCNT) {
        return false;
    }
    set_bits(CYSP_DWT_CTRL, CYSP_DWT_CTRL_CYCCNTENA);
    return register_moves(CYSP_DWT_CYCCNT, PROOF_READS);
}

CYSP_CODE static bool start_pmu_cycles(void)
{
    if (!cysp_pmu_enable()) {
        return false;
    }
    cysp_port_write(CYSP_PMU_CNTENSET, CYSP_PMU_CYCLE_BIT);
    return register_moves(CYSP_PMU_CCNTR, PROOF_READS);
}

CYSP_CODE static enum cysp_status start_systick(void)
{
    uint32_t mask = cysp_port_lock(); /* an interrupt may start the session first */
    uint32_t control = cysp_port_read(CYSP_SYST_CSR);
    if (!(control & CYSP_SYST_CSR_ENABLE)) {
        cysp_port_write(CYSP_SYST_RVR, CYSP_SYST_MASK);
        cysp_port_write(CYSP_SYST_CVR, 0);
        cysp_port_write(CYSP_SYST_CSR, CYSP_SYST_CSR_ENABLE | CYSP_SYST_CSR_CLKSOURCE);
    } else if (!(control & CYSP_SYST_CSR_CLKSOURCE)) {
        cysp_port_unlock(mask);
        return CYSP_ERR_SYSTICK_SOURCE;
    }
    if (cysp_session.started != CYSP_STARTED) {
        /* Makes the first reading look like a change of period, which takes nothing for granted. */
        cysp_clock.main.counter.period = 0;
    }
    cysp_port_unlock(mask);
    /* The last resort gets longer: QEMU's first reload waits for another thread of the host's. */
    return register_moves(CYSP_SYST_CVR, 2000 * PROOF_READS) ? CYSP_OK : CYSP_ERR_NO_CLOCK;
}

CYSP_CODE enum cysp_status cysp_clock_start(uint32_t core_hz)
{
    struct cysp_clock *clock = &cysp_clock;
#if CYSP_CFG_WALL_CLOCK
    if (!timer_moves(&clock->wall, core_hz)) {
        return CYSP_ERR_WALL_CLOCK;
    }
#endif
    clock->hz = core_hz;
    if (clock->kind == CYSP_CLOCK_TIMER && timer_moves(&clock->main, core_hz)) {
        clock->hz = clock->main.timer.hz ? clock->main.timer.hz : core_hz;
        return CYSP_OK;
    }
    if (CYSP_PORT_HAS_DWT && clock->kind == CYSP_CLOCK_CYCCNT && cysp_cyccnt_start()) {
        return CYSP_OK;
    }
    if (CYSP_PORT_HAS_DWT && clock->kind <= CYSP_CLOCK_PMU && start_pmu_cycles()) {
        clock->kind = CYSP_CLOCK_PMU;
        return CYSP_OK;
    }
    enum cysp_status status = start_systick();
    if (status == CYSP_OK) {
        clock->kind = CYSP_CLOCK_SYSTICK;
        clock->main.timer.hz = 0;
    }
    return status;
}

#endif
