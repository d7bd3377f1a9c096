// SPDX-License-Identifier: MIT
// lint-flags: -DOMV_PROFILER_ENABLE=1
#include "survey.h"

#include <omv_profiler.h>

enum {
    FUNCTIONS = 50
};

WORKLOAD
{
    FIRST("omv_profiler_init", omv_profiler_init());
    for (uintptr_t function = 0x1001; function < 0x1001 + 32 * FUNCTIONS; function += 32) {
        OMV_PROFILER_ENTER(function);
        OMV_PROFILER_EXIT(function);
    }
    USUAL("OMV_PROFILER_ENTER + EXIT", OMV_PROFILER_ENTER(0x1001); OMV_PROFILER_EXIT(0x1001));
    USUAL("omv_profiler_get_size, of 50", omv_profiler_get_size());
    USUAL("omv_profiler_get_data, of 50", omv_profiler_get_data());
    USUAL("omv_profiler_lock", omv_profiler_lock());
    FIRST("omv_profiler_reset", omv_profiler_reset());
    FIRST("omv_profiler_set_mode", omv_profiler_set_mode(OMV_PROFILER_EXCLUSIVE));
    FIRST("omv_profiler_set_event", omv_profiler_set_event(0, 8));
}
