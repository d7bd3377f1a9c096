/* SPDX-License-Identifier: MIT */
#include "cysp_pmu.h"
#include "cysp_registers.h"

#if CYSP_CFG_ENABLE

enum {
    LATE_EVENTS = 4096 /* more than come between a wrap and an interrupt that nothing holds off */
};

struct cysp_pmu cysp_pmu;

CYSP_CODE void cysp_pmu_release(uint32_t counters)
{
    counters &= cysp_pmu.used;
    if (counters) {
        cysp_port_write(CYSP_PMU_CNTENCLR, counters);
        cysp_port_write(CYSP_PMU_INTENCLR, counters);
        cysp_pmu.used &= (uint8_t)~counters;
        cysp_pmu.narrow &= (uint8_t)~counters;
    }
}

CYSP_CODE bool cysp_pmu_program(uint32_t counter, uint32_t event, bool chained)
{
    uint32_t bits = (chained ? 3U : 1U) << counter;
    cysp_pmu.used |= (uint8_t)bits;
    cysp_pmu_release(bits);
    for (uint32_t half = 0; half <= chained; half++) {
        cysp_port_write(CYSP_PMU_EVCNTR(counter + half), 0);
        cysp_port_write(CYSP_PMU_EVTYPER(counter + half), half ? CYSP_PMU_EVENT_CHAIN : event);
    }
    cysp_port_write(CYSP_PMU_OVSCLR, bits);
    cysp_pmu.overflows[CYSP_PMU_FOR_FUNCTIONS] &= (uint8_t)~bits;
    cysp_pmu.overflows[CYSP_PMU_FOR_SPANS] &= (uint8_t)~bits;
    cysp_pmu.used |= (uint8_t)bits;
    cysp_pmu.narrow |= (uint8_t)(chained ? 0 : bits);
    if (cysp_pmu.interrupt_enabled && !chained) {
        cysp_port_write(CYSP_PMU_INTENSET, bits);
    }
    cysp_port_write(CYSP_PMU_CNTENSET, bits);
    return (cysp_port_read(CYSP_PMU_CNTENSET) & bits) == bits;
}

CYSP_HOT_CODE uint32_t cysp_pmu_take_overflows(enum cysp_pmu_user user)
{
    uint32_t fresh = cysp_pmu.used ? cysp_port_read(CYSP_PMU_OVSSET) & cysp_pmu.used : 0;
    if (fresh) {
        cysp_port_write(CYSP_PMU_OVSCLR, fresh);
        cysp_pmu.overflows[!user] |= (uint8_t)fresh;
    }
    uint32_t overflows = fresh | cysp_pmu.overflows[user];
    cysp_pmu.overflows[user] = 0;
    return overflows;
}

CYSP_HOT_CODE uint32_t cysp_event_step(uint32_t before, uint32_t after, bool chained,
                                       bool overflowed, uint64_t silence, bool *in_doubt)
{
    uint32_t step = cysp_event_difference(before, after, chained);
    if (!overflowed || !cysp_event_had_time_to_wrap(step, chained, silence)) {
        return step;
    }
    if (chained || !cysp_pmu.interrupt_enabled) {
        *in_doubt = true;
        return step;
    }
    /* The interrupt brings us here after each wrap, so the flag stands for exactly one, unless the
     * interrupt was held off, which a high count shows too. */
    step += (uint16_t)after >= (uint16_t)before ? UINT16_MAX + 1U : 0;
    bool is_late = cysp_pmu.is_held_off || (uint16_t)after >= LATE_EVENTS;
    *in_doubt |= is_late && cysp_event_had_time_to_wrap(step, false, silence);
    return step;
}

CYSP_CODE enum cysp_status cysp_enable_overflow_interrupt(void)
{
    if (!cysp_port_is_privileged()) {
        return CYSP_ERR_UNPRIVILEGED;
    }
    if (!cysp_pmu_enable()) {
        return CYSP_ERR_NO_PMU;
    }
    if (cysp_port_read(CYSP_DHCSR) & CYSP_DHCSR_C_DEBUGEN) {
        return CYSP_ERR_DEBUGGER_ATTACHED;
    }
    cysp_tick(); /* settles the flags that no interrupt has answered */
    cysp_pmu.interrupt_enabled = true;
    cysp_port_write(CYSP_DEMCR, cysp_port_read(CYSP_DEMCR) | CYSP_DEMCR_MON_EN);
    cysp_port_write(CYSP_PMU_INTENSET, cysp_pmu.narrow);
    return CYSP_OK;
}

#endif
