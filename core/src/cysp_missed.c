/* SPDX-License-Identifier: MIT */
/* Hooks that cannot keep interrupts out: in unprivileged code, or in an NMI. They record nothing,
 * and leave notes from which the rows that they touch are flagged. */
#include "cysp_frames.h"

#if CYSP_CFG_ENABLE

/* No two instrumented functions start within 16 bytes. */
CYSP_INLINE uint32_t bit_of(uintptr_t function)
{
    return CYSP_TABLE_HOME(2 * function, 32 * CYSP_MISSED_WORDS);
}

CYSP_HOOK_CODE bool cysp_missed_includes(uintptr_t function)
{
    const struct cysp_missed *missed = &cysp_profiler.missed;
    uint32_t bit = bit_of(function);
    return missed->includes_all || missed->words[bit / 32] >> bit % 32 & 1U;
}

CYSP_HOOK_CODE void cysp_missed_add(uintptr_t function)
{
    volatile struct cysp_missed *missed = &cysp_profiler.missed;
    if (!cysp_missed_includes(function)) {
        uint32_t bit = bit_of(function);
        missed->writer = CYSP_PORT_CALLER_STACK();
        missed->words[bit / 32] |= 1U << bit % 32;
        if (missed->writer != CYSP_PORT_CALLER_STACK()) {
            missed->includes_all = true; /* another task came between, and its bit may be lost */
        }
    }
}

CYSP_HOOK_CODE void cysp_missed_unprivileged(uintptr_t function, bool entering)
{
    struct cysp_profiler *self = &cysp_profiler;
    volatile struct cysp_context *thread = cysp_session.functions ? self->thread : NULL;
    cysp_session.has_unprivileged_code = true;
    if (thread) { /* first, so that a reset keeps the bit of a call that is opening */
        thread->unprivileged_depth += entering ? 1 : -(uint32_t)(thread->unprivileged_depth > 0);
    }
    if (cysp_session.running) {
        cysp_missed_add(function);
        /* Each task has its own count, which no other can write in mid-step. */
        *(thread ? &thread->unprivileged_calls : &cysp_session.unprivileged_hooks) += entering;
    }
    if (thread) {
        thread->has_missed_hook = true;
        /* So that no call closes before cysp_missed_settle has flagged it. */
        *(volatile uint32_t *)&self->fast.exit_gate = 0;
    }
}

CYSP_COLD_LANDMARK CYSP_CODE_SECTION void cysp_missed_settle(void)
{
    struct cysp_context *thread = cysp_profiler.thread;
    cysp_session.unprivileged_hooks += thread->unprivileged_calls - thread->settled_calls;
    thread->settled_calls = thread->unprivileged_calls;
    thread->has_missed_hook = false;
    thread->unprivileged_caller = thread->top;
    cysp_frames_flag(thread, CYSP_FUNCTION_ESTIMATE);
}

#endif
