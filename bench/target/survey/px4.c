// SPDX-License-Identifier: MIT
// PX4's other calls are inline names for those of counters.c.
#include "survey.h"

#include <perf_counter.h>

static perf_counter_t count, elapsed;
static char line[160];

RULER_PLAIN static void visit(perf_counter_t counter, void *context)
{
    (void)counter, (void)context;
}

WORKLOAD
{
    START();
    count = perf_alloc(PC_COUNT, "count");
    FIRST("perf_alloc", elapsed = perf_alloc(PC_ELAPSED, "elapsed"));
    USUAL("perf_count", perf_count(count));
    USUAL("perf_begin + end", perf_begin(elapsed); perf_end(elapsed));
    USUAL("perf_mean", KEEP(perf_mean(elapsed) > 0));
    USUAL("perf_print_counter_buffer", perf_print_counter_buffer(line, sizeof line, elapsed));
    USUAL("perf_iterate_all, of 2", perf_iterate_all(visit, NULL));
    USUAL("perf_reset_all, of 2", perf_reset_all());
}
