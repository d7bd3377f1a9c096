// SPDX-License-Identifier: MIT
// The ruler has no cache monitor, so those calls find none.
#include "survey.h"

#include <ns_perf_profile.h>

static ns_perf_counters_t before, after;
static ns_cache_dump_t cache;
static ns_cache_config_t config = {true};

WORKLOAD
{
    START();
    FIRST("ns_init_perf_profiler", ns_init_perf_profiler());
    USUAL("ns_start + stop_perf_profiler", ns_start_perf_profiler(); ns_stop_perf_profiler());
    USUAL("ns_capture_perf_profiler", ns_capture_perf_profiler(&after));
    USUAL("ns_delta_perf", ns_delta_perf(&before, &after, &after));
    USUAL("ns_print_perf_profile", ns_print_perf_profile(&after));
    USUAL("ns_reset_perf_counters", ns_reset_perf_counters());
    FIRST("ns_perf_enable_pcsamp", ns_perf_enable_pcsamp());
    FIRST("ns_cache_profiler_init", ns_cache_profiler_init(&config));
    USUAL("ns_capture_cache_stats", ns_capture_cache_stats(&cache));
    USUAL("ns_delta_cache", ns_delta_cache(&cache, &cache, &cache));
    USUAL("ns_print_cache_stats", ns_print_cache_stats(&cache));
    USUAL("ns_print_cache_stats_delta", ns_print_cache_stats_delta(&cache, &cache));
}
