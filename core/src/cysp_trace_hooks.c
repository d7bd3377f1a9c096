/* SPDX-License-Identifier: MIT */
/* The function hooks of a build with a trace ring. Five registers are enough for them, in this
 * order: measure any edit with bench/target. */
#include "cysp_registers.h"
#include "cysp_trace.h"

#if CYSP_CFG_ENABLE && CYSP_CFG_TRACE

CYSP_INLINE void append(struct cysp_trace *trace, uintptr_t cyccnt, uintptr_t function,
                        enum cysp_trace_kind kind)
{
    struct cysp_trace_event *event = ONCE(trace->cursor);
    uint32_t now = cysp_port_read(cyccnt);
    ONCE(event->time) = now;
    ONCE(event->subject) = function;
    const struct cysp_trace_event *end = ONCE(trace->end);
    __asm__ volatile("" : "+r"(event));
    uint32_t tag = cysp_port_exception() | (uint32_t)kind << CYSP_TRACE_KIND_SHIFT;
    event++;
    __asm__ volatile("" : "+r"(event), "+r"(tag));
    ONCE(event[-1].tag) = tag;
    ONCE(trace->cursor) = event;
    if (CYSP_UNLIKELY(event >= end)) {
        cysp_trace_wrap(trace);
    }
}

/* A critical section's hooks are to cost about what others do. */
CYSP_LANDMARK CYSP_CODE_SECTION static void record_warily(uintptr_t function,
                                                          enum cysp_trace_kind kind)
{
    uint32_t mask = cysp_port_lock();
    if (cysp_trace.gate == CYSP_TRACE_GATE_OPEN && !cysp_may_have_broken_in(mask)) {
        append(&cysp_trace, CYSP_DWT_CYCCNT, function, kind);
        cysp_port_unlock(mask);
    } else {
        cysp_port_unlock(mask);
        cysp_trace_record_slowly(function, kind);
    }
}

CYSP_INLINE void record(uintptr_t function, enum cysp_trace_kind kind)
{
    if (CYSP_CFG_PROTECTED_RAM && !cysp_port_is_privileged()) {
        return;
    }
    if (!CYSP_PORT_HAS_DWT) {
        cysp_trace_record_slowly(function, kind);
        return;
    }
    struct cysp_trace *trace = &cysp_trace;
    uintptr_t cyccnt = CYSP_DWT_CYCCNT;
    uint32_t mask = cysp_port_lock();
    __asm__ volatile("" : "+r"(trace));
    __asm__ volatile("" : "+r"(function), "+r"(cyccnt));
    if (CYSP_UNLIKELY(((volatile uint32_t *)trace)[mask] != CYSP_TRACE_GATE_OPEN)) {
        cysp_port_unlock(mask);
        record_warily(function, kind);
        return;
    }
    append(trace, cyccnt, function, kind);
    cysp_port_unlock(mask);
}

CYSP_LANDMARK CYSP_CODE_SECTION void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    record((uintptr_t)function, CYSP_TRACE_ENTER);
}

CYSP_LANDMARK CYSP_CODE_SECTION void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    record((uintptr_t)function, CYSP_TRACE_EXIT);
}

#endif
