/* SPDX-License-Identifier: MIT */
/* The fast paths as functions, for callers that are not optimised for speed. */
#include "cysp_clock.h"
#include "cysp_counters.h"

#if CYSP_CFG_ENABLE

_Static_assert(offsetof(struct cysp_clock, main.counter.count) == 0 &&
                   offsetof(struct cysp_clock, main.counter.phase) == 8,
               "as counter_fast.h has it");

CYSP_HOT_CODE __attribute__((noinline)) void
cysp_counter_count_interval(struct cysp_counter_head *head, uintptr_t handle)
{
    cysp_counter_finish(handle, head, true);
}

CYSP_HOT_CODE void cysp_counter_count_called(uintptr_t handle)
{
    cysp_counter_count_inline(handle);
}

CYSP_HOT_CODE void cysp_counter_begin_called(uintptr_t handle)
{
    cysp_counter_begin_inline(handle);
}

CYSP_HOT_CODE void cysp_counter_end_called(uintptr_t handle)
{
    cysp_counter_end_inline(handle);
}

#endif
