// SPDX-License-Identifier: MIT
#include "survey.h"

#include <cycspan/counters.h>

static cysp_counter_t count, elapsed, interval;
static struct cysp_counter_histogram histogram;
static struct cysp_counter_watch watch = {.budget_us = 100, .histogram = &histogram};
static struct cysp_counter_reading reading;
static uint32_t buckets[CYSP_LATENCY_BUCKETS];
static char line[160];

RULER_PLAIN static void visit(cysp_counter_t counter, void *context)
{
    (void)counter, (void)context;
}

RULER_PLAIN static uint64_t now_us(void)
{
    return 0;
}

WORKLOAD
{
    FIRST("cysp_counters_use_early_clock", cysp_counters_use_early_clock(now_us));
    START();
    count = cysp_counter_alloc(CYSP_COUNTER_COUNT, "count");
    interval = cysp_counter_alloc(CYSP_COUNTER_INTERVAL, "interval");
    FIRST("cysp_counter_alloc", elapsed = cysp_counter_alloc(CYSP_COUNTER_ELAPSED, "elapsed"));
    USUAL("cysp_counter_alloc_once", cysp_counter_alloc_once(CYSP_COUNTER_COUNT, "count"));
    USUAL("cysp_counter_count", cysp_counter_count(count));
    USUAL("cysp_counter_count, an interval", cysp_counter_count(interval));
    USUAL("cysp_counter_begin + end", cysp_counter_begin(elapsed); cysp_counter_end(elapsed));
    USUAL("cysp_counter_begin + cancel", cysp_counter_begin(elapsed); cysp_counter_cancel(elapsed));
    USUAL("cysp_counter_set_count", cysp_counter_set_count(count, 7));
    USUAL("cysp_counter_set_elapsed", cysp_counter_set_elapsed(elapsed, 7));
    USUAL("cysp_counter_count_at", cysp_counter_count_at(interval, 7));
    USUAL("cysp_counter_events", cysp_counter_events(elapsed));
    USUAL("cysp_counter_mean_ns", cysp_counter_mean_ns(elapsed));
    USUAL("cysp_counter_read", cysp_counter_read(elapsed, &reading));
    USUAL("cysp_counter_format", cysp_counter_format(line, sizeof line, elapsed));
    USUAL("cysp_counter_print_to", cysp_counter_print_to(1, elapsed));
    USUAL("cysp_counters_print_to, of 3", cysp_counters_print_to(1));
    USUAL("cysp_counters_visit, of 3", cysp_counters_visit(visit, NULL));
    USUAL("cysp_counters_refused", cysp_counters_refused());
    USUAL("cysp_counter_reset", cysp_counter_reset(elapsed));
    USUAL("cysp_counters_reset, of 3", cysp_counters_reset());
    FIRST("cysp_counter_set_watch", cysp_counter_set_watch(elapsed, &watch));
    USUAL("cysp_counter_begin + end, with a histogram", cysp_counter_begin(elapsed);
          cysp_counter_end(elapsed));
    USUAL("cysp_counter_read, with a histogram", cysp_counter_read(elapsed, &reading));
    FIRST("cysp_counter_free", cysp_counter_free(count));
    USUAL("cysp_latency_add", cysp_latency_add(buckets, 30));
    USUAL("cysp_latency_print_to", cysp_latency_print_to(1, buckets));
    USUAL("cysp_latency_reset", cysp_latency_reset(buckets));
}
