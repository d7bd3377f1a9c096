// SPDX-License-Identifier: MIT
// Named counters, which the strike shares.
#include "sweep.h"

#include "../../../core/src/cysp_counters.h"

CYSP_DEFINE_COUNT(events, "events");
CYSP_DEFINE_ELAPSED(span, "span");
CYSP_DEFINE_INTERVAL(gaps, "gaps");
CYSP_DEFINE_ELAPSED(watched, "watched");
CYSP_DEFINE_COUNT(late, "listed by the strike");
static uint32_t buckets[CYSP_LATENCY_BUCKETS];

static uint64_t early_clock(void)
{
    return MICROSECONDS;
}

static void count_event(void)
{
    cysp_counter_count(events);
}

void scene_prepare(void)
{
    cysp_counters_use_early_clock(early_clock);
    cysp_counter_reset(span);
}

void scene_use(void)
{
    cysp_counter_begin(span);
    stage_count(count_event);
    cysp_counter_count(gaps);
    cysp_counter_end(span);
}

void scene_intrude(sweep_act *midway)
{
    cysp_counter_t own = cysp_counter_alloc(CYSP_COUNTER_ELAPSED, "the strike's");
    cysp_counter_begin(own);
    cysp_counter_count(late);
    scene_use();
    midway();
    scene_use();
    cysp_counter_end(own);
    cysp_counter_end(watched);
}

// As code that is optimised for size does. The core inlines the last into its own callers.
static void call_fast_paths(void)
{
    cysp_counter_begin_called((uintptr_t)span);
    cysp_counter_count_called((uintptr_t)gaps);
    cysp_counter_count_called((uintptr_t)late);
    cysp_counter_end_called((uintptr_t)span);
    cysp_counter_request((uintptr_t)span, CYSP_COUNTER_DO_CANCEL, 0);
}

static void watch(void)
{
    static struct cysp_counter_histogram histogram;
    static struct cysp_counter_watch budget = {.budget_us = 1, .histogram = &histogram};
    cysp_counter_set_watch(watched, &budget);
    for (uint32_t turns = 1; turns < 300; turns += 200) {
        cysp_counter_begin(watched);
        sweep_waits(turns);
        cysp_counter_end(watched);
    }
    struct cysp_counter_reading reading;
    require(cysp_counter_read(watched, &reading));
    cysp_counter_set_watch(watched, NULL);
}

static void allocate(void)
{
    cysp_counter_t given = cysp_counter_alloc_once(CYSP_COUNTER_ELAPSED, "given");
    cysp_counter_t stamped = cysp_counter_alloc(CYSP_COUNTER_INTERVAL, "stamped");
    cysp_counter_t set = cysp_counter_alloc(CYSP_COUNTER_COUNT, "set");
    require(given && given == cysp_counter_alloc_once(CYSP_COUNTER_ELAPSED, "given"));
    cysp_counter_begin(given);
    cysp_counter_cancel(given);
    cysp_counter_set_elapsed(given, 7);
    cysp_counter_begin(given); // in a finer unit
    cysp_counter_end(given);
    cysp_counter_count_at(stamped, 100);
    cysp_counter_count_at(stamped, 130);
    cysp_counter_set_count(set, UINT32_MAX);
    cysp_counter_count(set);
    stage_dump();
    cysp_counter_free(stamped);
    cysp_counter_free(given);
    cysp_counter_free(set);
    require(cysp_counters_refused() == 0);
}

static void read_and_print(void)
{
    char line[160];
    require(cysp_counter_events(events) < 100 && cysp_counter_mean_ns(span) < 100000000);
    require(cysp_counter_format(line, sizeof line, span) > 0);
    cysp_counter_print_to(2, gaps);
    cysp_counters_print_to(2);
}

static void latency(void)
{
    cysp_latency_add(buckets, 3);
    cysp_latency_print_to(2, buckets);
    cysp_latency_reset(buckets);
}

static void reset_all(void)
{
    cysp_counters_reset();
    stage_reset();
    scene_use();
}

sweep_act *const scene_acts[] = {scene_use,      call_fast_paths, watch,     allocate,
                                 read_and_print, latency,         reset_all, NULL};
