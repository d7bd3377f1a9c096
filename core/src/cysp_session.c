/* SPDX-License-Identifier: MIT */
#include "cysp_session.h"
#include "cysp_clock.h"
#include "cysp_events.h"
#include "cysp_header.h"
#include "cysp_profiler.h"
#include "cysp_registers.h"
#include "cysp_trace.h"

#if CYSP_CFG_ENABLE

__attribute__((used)) struct cysp_session cysp_session;

CYSP_HOT_CODE void cysp_zero(void *memory, size_t size)
{
    typedef volatile uint32_t __attribute__((may_alias)) word;
    word *at = memory;
    for (; size % (4 * sizeof *at); size -= sizeof *at) {
        *at++ = 0;
    }
    for (const word *end = at + size / sizeof *at; at != end; at += 4) {
        at[0] = 0;
        at[1] = 0;
        at[2] = 0;
        at[3] = 0;
    }
}

CYSP_CODE void cysp_session_join(struct cysp_part *part)
{
    part->next = cysp_session.parts;
    CYSP_BARRIER();
    cysp_session.parts = part;
}

CYSP_NO_INSTRUMENT void cysp_session_notify(enum cysp_notice notice, uintptr_t stack)
{
    for (struct cysp_part *part = cysp_session.parts; part; part = part->next) {
        part->notify(notice, stack);
    }
}

CYSP_CODE uint64_t cysp_session_elapsed(void)
{
    const struct cysp_session *session = &cysp_session;
    return session->elapsed +
           (session->running ? cysp_clock.main.counter.count - session->resumed_at : 0);
}

CYSP_COLD_LANDMARK void cysp_session_reset(enum cysp_notice notice)
{
    struct cysp_session *session = &cysp_session;
    cysp_session_begin_upheaval();
    session->resumed_at = cysp_clock_now();
    session->elapsed = 0;
    session->ns_correction = 0;
    session->flags &= CYSP_HEADER_TICKED;
    session->changes++;
    if (session->row_corrections) {
        cysp_zero(session->row_corrections,
                  (CYSP_CFG_FUNCTIONS + 1) * sizeof *session->row_corrections);
    }
    session->unprivileged_hooks = 0;
    cysp_session_notify(notice, 0);
    cysp_session_end_upheaval();
}

CYSP_NO_INSTRUMENT bool cysp_session_lock(uint32_t *mask)
{
    if (!cysp_port_is_privileged() || cysp_session.started != CYSP_STARTED) {
        return false;
    }
    *mask = cysp_port_lock();
    return true;
}

/* For `cycspan check`: absolute symbols, which take no memory. */
#define PUBLISH_SETTING(name, value) __asm__(".set cysp_setting_" #name ", %c0" ::"i"(value))

CYSP_INLINE void start_again(struct cysp_session *session, uint32_t core_hz)
{
    bool is_news = session->is_unasked;
    if (!cysp_clock.main.timer.hz && cysp_clock.hz != core_hz) {
        bool has_time = !session->lacks_rate && (cysp_session_elapsed() || session->running);
        session->flags |= has_time ? CYSP_HEADER_RATE_LOST : 0;
        cysp_clock.hz = core_hz;
        is_news = true;
    }
    session->is_unasked = session->lacks_rate = false;
    if (is_news && session->running) { /* otherwise the parts are about to be resumed */
        cysp_session_notify(CYSP_SYNC, 0);
    }
}

CYSP_LANDMARK enum cysp_status cysp_start(uint32_t core_hz)
{
    PUBLISH_SETTING(functions, CYSP_CFG_TRACE ? 0 : CYSP_CFG_FUNCTIONS);
    PUBLISH_SETTING(call_counts, CYSP_CFG_CALL_COUNTS);
    PUBLISH_SETTING(narrow_events, !CYSP_CFG_CHAIN_EVENTS);
    struct cysp_session *session = &cysp_session;
    if (!core_hz) {
        return CYSP_ERR_ARGUMENT;
    }
    if (!cysp_port_is_privileged()) {
        return CYSP_ERR_UNPRIVILEGED;
    }
    cysp_port_set_clock(core_hz);
    if (session->started != CYSP_STARTED) {
        enum cysp_status status = cysp_clock_start(core_hz);
        if (status != CYSP_OK) {
            return status;
        }
        session->lacks_rate &= !cysp_clock.main.timer.hz;
    }

    uint32_t mask = cysp_port_lock();
    cysp_session_begin_upheaval();
    if (session->started != CYSP_STARTED) { /* an interrupt may have started it meanwhile */
#ifdef CYSP_CFG_DATA_SECTION
#if CYSP_CFG_TRACE
        cysp_zero(&cysp_trace, sizeof cysp_trace); /* start-up code may not have */
#else
        cysp_zero(&cysp_profiler, sizeof cysp_profiler);
#endif
#endif
        cysp_header_sign();
#if CYSP_CFG_EVENTS
        cysp_events_start();
#endif
        cysp_session_reset(CYSP_RESET);
        session->started = CYSP_STARTED;
    } else {
        start_again(session, core_hz);
    }
    if (!session->running) {
        session->resumed_at = cysp_clock_now();
        session->running = true;
        cysp_session_notify(CYSP_RESUMED, 0);
    }
    cysp_session_end_upheaval();
    cysp_port_unlock(mask);
    return CYSP_OK;
}

CYSP_NO_INSTRUMENT void cysp_session_start_unasked(void)
{
    extern uint32_t cmsis_core_hz __asm__("SystemCoreClock") __attribute__((weak));
    const uint32_t any_hz = 100000000;
    if (cysp_session.started != CYSP_STARTED) {
        uint32_t hz = &cmsis_core_hz ? cmsis_core_hz : 0;
        cysp_session.is_unasked = true;
        cysp_session.lacks_rate = !hz;
        if (cysp_start(hz ? hz : any_hz) != CYSP_OK) {
            cysp_session.is_unasked = cysp_session.lacks_rate = false;
        }
    }
}

CYSP_LANDMARK void cysp_stop(void)
{
    uint32_t mask;
    if (!cysp_session_lock(&mask)) {
        return;
    }
    if (cysp_session.running) {
        cysp_session_begin_upheaval();
        cysp_session_notify(CYSP_STOPPING, CYSP_PORT_CALLER_STACK());
        cysp_clock_now();
        cysp_session.elapsed = cysp_session_elapsed();
        cysp_session.running = false;
        cysp_session.flags |= cysp_clock_is_enabled() ? 0 : CYSP_HEADER_CLOCK_HALTED;
        cysp_session_end_upheaval();
    }
    cysp_port_unlock(mask);
}

CYSP_LANDMARK void cysp_reset(void)
{
    uint32_t mask;
    if (cysp_session_lock(&mask)) {
        cysp_session_notify(CYSP_SYNC, CYSP_PORT_CALLER_STACK());
        cysp_session_reset(CYSP_RESET);
        cysp_port_unlock(mask);
    }
}

CYSP_LANDMARK void cysp_tick(void)
{
    uint32_t mask;
    if (!cysp_session_lock(&mask)) {
        return;
    }
    /* An NMI or a fault may have broken into the core itself. */
    uint32_t exception = cysp_port_exception();
    if (!mask || !exception || exception > CYSP_EXCEPTION_HARD_FAULT) {
        cysp_session.flags |= CYSP_HEADER_TICKED;
        if (exception == CYSP_EXCEPTION_SYSTICK && cysp_clock.kind == CYSP_CLOCK_SYSTICK) {
            cysp_clock_note_systick();
        }
        cysp_session_notify(CYSP_SYNC, 0);
        cysp_clock.recovered = 0;
        if (!cysp_session.functions || !cysp_session.running) {
            cysp_clock_now(); /* otherwise the function profiler has just read it */
        }
    }
    cysp_port_unlock(mask);
}

#endif
