/* SPDX-License-Identifier: MIT */
/* Named counters at their edges: privilege, clocks that change hands, full words and watches. */
#include "cold.h"

#include "../../core/src/cysp_counters.h"

#include <perf_counter.h>

#define US UINT64_C(100) /* cycles */

CYSP_DEFINE_COUNT(events, "events");
CYSP_DEFINE_ELAPSED(spans, "spans");
CYSP_DEFINE_INTERVAL(gaps, "gaps");

static struct cysp_counter_reading reading;
static struct cysp_counter_histogram histogram;

#define assert_reading(counter, event_count, total, counter_flags)                                 \
    (assert_true(cysp_counter_read(counter, &reading)),                                            \
     assert_int_equal(reading.events, event_count),                                                \
     assert_int_equal(cysp_stats_total(&reading.samples), total),                                  \
     assert_int_equal(reading.flags, counter_flags))

enum {
    LOWER_BOUND = 1,
    ESTIMATE = 2,
    UNTIMED = 4,
    PERCENTILES = 8
};

static void span(uint64_t cycles)
{
    cysp_counter_begin(spans);
    work(cycles);
    cysp_counter_end(spans);
}

static uint64_t early_us(void)
{
    return sim.now / US;
}

CASE(lines_are_as_the_manual_has_them)
{
    static uint32_t buckets[CYSP_LATENCY_BUCKETS];
    static const uint64_t limits[] = {1, 2, 5, 10, 20, 50, 100, 1000};
    struct cysp_counter_watch watch = {3, NULL, 9};
    start_on(CYSP_SIM_M4);
    cysp_counter_set_count(events, WRAP + 5);
    cysp_counter_set_watch(events, &watch);
    cysp_counter_set_watch(spans, &watch);
    span(3 * US);
    span(3 * US + 1);
    cysp_counter_count_at(gaps, 10);
    cysp_counter_count_at(gaps, 17);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        cysp_latency_add(buckets, limits[i]);
        cysp_latency_add(buckets, limits[i] + 1);
    }
    for (int twice = 0; twice < 2; twice++) {
        assert_string_equal(dump_raw(), "HLUNNNHE");
    }
    assert_line('L', 0, NULL, 1, 2, 2, 2, 2, 2, 2, 2, 1);
    assert_line('U', 0, NULL, 0, 0);
    assert_line('N', 0, "gaps", (uintptr_t)gaps, 2, 0, 2, 1000000, 1, 7, 7, 7, 49, 0, 0, 0, 0, 0,
                0);
    assert_line('N', 1, "spans", (uintptr_t)spans, 1, 0, 2, RIG_HZ, 2, 601, 300, 301, 180601, 0, 3,
                1, 0, 0, 0);
    assert_line('N', 2, "events", (uintptr_t)events, 0, 0, WRAP + 5);
}

CASE(a_name_keeps_96_bytes_and_is_matched_whole)
{
    char name[100] = "";
    memset(name, 'n', sizeof name - 1);
    start_on(CYSP_SIM_M4);
    cysp_counter_t counter = cysp_counter_alloc(CYSP_COUNTER_COUNT, name);
    assert_ptr_not_equal(cysp_counter_alloc_once(CYSP_COUNTER_COUNT, "nn"), counter);
    assert_ptr_equal(cysp_counter_alloc_once(CYSP_COUNTER_COUNT, name), counter);
    assert_ptr_not_equal(cysp_counter_alloc(CYSP_COUNTER_COUNT, "nn"), NULL);
    assert_null(cysp_counter_alloc((enum cysp_counter_kind)3, "x"));
    assert_string_equal(dump_raw(), "HUNNNHE");
    assert_line('N', 2, name + 3, (uintptr_t)counter, 0, 0, 0);
    assert_false(cysp_counter_read(counter, NULL));
}

CASE(the_pool_holds_64_and_a_freed_handle_stays_stale)
{
    cysp_counter_t counters[64];
    start_on(CYSP_SIM_M4);
    for (size_t i = 0; i < 64; i++) {
        assert_non_null(counters[i] = cysp_counter_alloc(CYSP_COUNTER_INTERVAL, "x"));
    }
    assert_null(cysp_counter_alloc(CYSP_COUNTER_COUNT, "x"));
    assert_int_equal(cysp_counters_refused(), 1);
    for (size_t slot = 0; slot < 64; slot += 63) {
        cysp_counter_t heir = counters[slot];
        for (int generation = 1; generation < 32; generation++) {
            unprivileged(cysp_counter_count_at(heir, 1));
            cysp_counter_free(heir);
            assert_false(cysp_counter_read(heir, &reading));
            heir = cysp_counter_alloc(CYSP_COUNTER_COUNT, "heir");
            cysp_counter_count(counters[slot]);
            assert_reading(heir, 0, 0, 0);
        }
    }
}

CASE(the_fast_paths_touch_little)
{
    start_on(CYSP_SIM_M4);
    cysp_counter_reset(events);
    for (int round = 0; round < 2; round++) {
        span(5);
        cysp_counter_count(gaps);
        assert_steps(2, cysp_counter_count(events));
        assert_steps(1, cysp_counter_begin(spans));
        work(1);
        assert_steps(3, cysp_counter_end(spans));
        assert_steps(3, cysp_counter_count(gaps));
        assert_steps(6, cysp_counter_begin_called((uintptr_t)spans),
                     cysp_counter_end_called((uintptr_t)spans),
                     cysp_counter_count_called((uintptr_t)events));
        work(WRAP - 100);
        cysp_tick();
        work(1000);
    }
    assert_reading(spans, 6, 12, 0);
    assert_reading(events, 4, 0, 0);
    assert_reading(gaps, 4, WRAP + 907, 0);
}

CASE(a_span_may_begin_or_end_just_after_an_unseen_wrap)
{
    start_on(CYSP_SIM_M4);
    for (uint64_t before = 0; before < 30; before += 10) {
        span(1);
        work(WRAP / 2);
        cysp_tick();
        work(WRAP - cysp_sim_counter(&sim, CYSP_SIM_CYCCNT) - 15);
        cysp_tick();
        work(before);
        span(10);
    }
    span(0x7FFFFFFF);
    span(0x80000000);
    assert_reading(spans, 8, 33 + WRAP - 1, 0);
    assert_int_equal(cysp_stats_max(&reading.samples), 0x80000000);
    assert_int_equal(cysp_stats_min(&reading.samples), 1);
}

HANDLER(end_span)
{
    cysp_counter_set_elapsed(spans, 1);
}

CASE(refused_calls_are_counted_and_flag_their_counter)
{
    static uint32_t buckets[CYSP_LATENCY_BUCKETS];
    start_on(CYSP_SIM_M4);
    span(US);
    cysp_counter_begin(spans);
    unprivileged(cysp_counter_end(spans), cysp_counter_count(events), cysp_latency_add(buckets, 1),
                 assert_null(cysp_counter_alloc(CYSP_COUNTER_COUNT, "x")),
                 cysp_counters_use_early_clock(early_us), assert_reading(spans, 1, US, 1));
    cysp_counter_end(spans);
    masked(run_handler(CYSP_SIM_NMI, end_span), run_handler(CYSP_SIM_HARD_FAULT, end_span),
           cysp_counter_count(events));
    run_handler(CYSP_SIM_NMI, end_span);
    cysp_counters_print();
    assert_printed("events: 1 events (lower bound)\n"
                   "spans: 2 events, 2us elapsed, 1.00us avg, min 1us max 1us 0.000us rms (lower "
                   "bound)\n"
                   "cycspan: 6 calls without privilege, or in an NMI, were not recorded\n");
    cysp_stop();
    cysp_reset();
    unprivileged(cysp_counter_count(events),
                 cysp_counter_free((cysp_counter_t)((uintptr_t)gaps + 1)));
    cysp_counter_count(events);
    assert_reading(events, 0, 0, 0);
    dump_raw();
    assert_line('U', 0, NULL, 0, 2);
}

CASE(with_no_clock_events_are_counted_and_not_timed)
{
    rig_power_on(CYSP_SIM_M4);
    span(US);
    cysp_counter_count(gaps);
    cysp_counter_count(gaps);
    cysp_counter_print(spans);
    assert_printed("spans: 1 events, 0us elapsed, 0.00us avg, min 0us max 0us 0.000us rms (not "
                   "timed: call cysp_start)\n");
    assert_reading(gaps, 2, 0, UNTIMED);
    cysp_counter_begin(spans);
    assert_int_equal(cysp_start(RIG_HZ), CYSP_OK);
    cysp_counter_end(spans);
    assert_reading(spans, 2, 0, UNTIMED);
}

CASE(an_adapters_start_leaves_the_early_clock_until_the_firmwares_own)
{
    rig_power_on(CYSP_SIM_M4);
    cysp_counters_use_early_clock(NULL);
    cysp_counters_use_early_clock(early_us);
    cysp_session_start_unasked();
    sim.cpu.access_cycles = 0;
    cysp_tick();
    cysp_counter_begin(spans);
    cysp_sim_cpu_sleep(&sim, 7 * US);
    cysp_counter_end(spans);
    assert_reading(spans, 1, 7, 0);
    cysp_counter_begin(spans);
    work(2 * US);
    cysp_start(RIG_HZ);
    work(1);
    cysp_counter_end(spans);
    assert_reading(spans, 2, 9 * US + 1, 0);
}

CASE(counters_that_join_a_stopped_session_wait_for_its_start)
{
    static uint32_t buckets[CYSP_LATENCY_BUCKETS];
    start_on(CYSP_SIM_M4);
    cysp_stop();
    span(5);
    cysp_latency_add(buckets, 1);
    cysp_tick();
    cysp_start(RIG_HZ);
    span(3);
    assert_reading(spans, 1, 3, 0);
    assert_int_equal(buckets[0], 0);
    cysp_counter_set_count(events, 2);
    cysp_counter_cancel(events);
    assert_reading(events, 2, 0, 0);
}

CASE(full_words_stop_and_say_so)
{
    static uint32_t buckets[CYSP_LATENCY_BUCKETS] = {UINT32_MAX - 1};
    rig_power_on(CYSP_SIM_M4);
    cysp_latency_add(buckets, 0);
    cysp_latency_add(buckets, 0);
    assert_int_equal(cysp_start(RIG_HZ), CYSP_OK);
    cysp_latency_add(NULL, 0), cysp_latency_reset(NULL), cysp_latency_print_to(1, NULL);
    cysp_latency_print_to(1, buckets);
    assert_non_null(strstr(printed, " 1 : 4294967295 (lower bound)\n          2 : 0\n"));
    buckets[8] = 1;
    cysp_reset();
    assert_int_equal(buckets[0] | buckets[8], 0);

    cysp_counter_set_elapsed(spans, INT64_MAX);
    cysp_counter_at((uintptr_t)spans)->words[CYSP_COUNTER_UNSAMPLED] = UINT32_MAX - 1;
    cysp_counter_set_elapsed(spans, 1);
    assert_reading(spans, WRAP, INT64_MAX, UNTIMED);
    span(US); /* no finer unit has room for the total */
    assert_reading(spans, WRAP, INT64_MAX, UNTIMED | LOWER_BOUND | ESTIMATE);
}

CASE(a_watch_prints_its_percentiles_and_overruns)
{
    struct cysp_counter_watch watch = {150, &histogram, 0};
    char line[200];
    start_on(CYSP_SIM_M4);
    cysp_counter_set_watch(spans, &watch);
    assert_reading(spans, 0, 0, 0);
    for (int i = 0; i < 1000; i++) {
        cysp_counter_set_elapsed(spans, i < 500 ? 129 : i < 990 ? 262 : i < 999 ? 1000 : 1001);
    }
    /* In units of 2^-12 us, each lies in a bin that reaches an eighth of a doubling. */
    cysp_counter_format(line, sizeof line, spans);
    assert_string_equal(line, "spans: 1000 events, 202881us elapsed, 202.88us avg, min 129us max "
                              "1001us 103.962us rms, p50 135.529us p99 271.059us p99.9 990.117us, "
                              "500 over 150us");
    dump_raw();
    assert_line('N', 0, "spans", ANY, 1, PERCENTILES, 1000, ANY, ANY, ANY, ANY, ANY, ANY, 0, 150,
                500, 135529, 271059, 990117);
    cysp_counter_reset(spans);
    cysp_counter_set_elapsed(spans, 140);
    assert_reading(spans, 1, 140, PERCENTILES);
    assert_int_equal(reading.percentiles_ns[0], 140000); /* never below the minimum */
    assert_int_equal(reading.overruns, 0);
}

CASE(a_histogram_is_exact_for_tiny_samples_and_flags_huge_ones)
{
    struct cysp_counter_watch watch = {UINT32_MAX, &histogram, 0};
    start_on(CYSP_SIM_M4);
    cysp_start(4000000000);
    for (uint64_t cycles = 0; cycles < 16; cycles += 4) {
        cysp_counter_set_watch(spans, &watch);
        span(0), span(cycles), span(400);
        assert_reading(spans, 3, cycles + 400, PERCENTILES);
        assert_int_equal(reading.percentiles_ns[0], cycles / 4);
    }
    cysp_counter_set_watch(spans, &watch);
    cysp_counter_set_elapsed(spans, UINT32_MAX);
    cysp_counter_set_elapsed(spans, (INT64_C(1) << 36) - 1);
    assert_reading(spans, 2, 17 * WRAP - 2, PERCENTILES);
    cysp_counter_set_elapsed(spans, INT64_C(1) << 36); /* 2^48 of the histogram's units */
    assert_reading(spans, 3, 33 * WRAP - 2, PERCENTILES | ESTIMATE);
    cysp_counter_set_elapsed(spans, 18446744073710); /* a million times it wraps to 448,384 */
    assert_int_equal(watch.overruns, 3);

    cysp_counter_set_watch(spans, &watch);
    histogram.low[0] = UINT32_MAX;
    cysp_counter_set_elapsed(spans, 0);
    assert_reading(spans, 1, 0, PERCENTILES);
    histogram.low[0] = UINT32_MAX, histogram.high[0] = UINT8_MAX;
    cysp_counter_set_elapsed(spans, 0);
    assert_reading(spans, 2, 0, PERCENTILES | ESTIMATE);
}

CASE(units_are_the_coarsest_that_divide_every_rate)
{
    start_on(CYSP_SIM_M4);
    cysp_counter_begin(spans);
    cysp_counter_cancel(spans);
    cysp_counter_set_elapsed(spans, 2);
    assert_reading(spans, 1, 2, 0);
    cysp_set_clock(1500000);
    span(3);
    assert_reading(spans, 2, 12, 0);
    assert_int_equal(reading.hz, 3000000);
    assert_steps(8, span(3));
    assert_int_equal(cysp_counter_mean_ns(spans), 2000);
}

CASE(only_spans_that_are_open_are_flagged_when_systick_changes)
{
    start_on(CYSP_SIM_M0);
    cysp_counter_count(events);
    cysp_counter_count_at(gaps, 1);
    span(1);
    cysp_counter_begin(spans);
    rig_run_systick(2000, rig_tick_handler);
    cysp_counter_end(spans);
    assert_reading(events, 1, 0, 0);
    assert_reading(gaps, 1, 0, 0);
    assert_reading(spans, 2, 1, LOWER_BOUND);
}

static void keep_line(const char *line, void *user)
{
    (void)user;
    cysp_print("[%s]", line);
    cysp_counter_free(events);
}

CASE(px4s_callbacks_get_each_line)
{
    start_on(CYSP_SIM_M4);
    cysp_counter_count(events);
    perf_count(perf_alloc(PC_COUNT, "second"));
    cysp_px4_visit_lines(NULL, NULL);
    cysp_px4_visit_handles(NULL, NULL);
    cysp_px4_visit_lines(keep_line, NULL);
    assert_printed("[second: 1 events]");
    assert_true(perf_mean(NULL) == 0 && perf_mean((perf_counter_t)spans) == 0);
}

CASE(percentiles_count_past_32_bits_of_samples)
{
    struct cysp_counter_watch watch = {0, &histogram, 0};
    start_on(CYSP_SIM_M4);
    cysp_counter_set_watch(spans, &watch);
    cysp_counter_set_elapsed(spans, 0);
    cysp_counter_set_elapsed(spans, 5);
    /* As if 2^32 more had taken no time, and 2^33 more 5 us. */
    for (size_t bin = 0; bin < COUNT_OF(histogram.low); bin++) {
        histogram.high[bin] = (uint8_t)(histogram.low[bin] << (bin > 0));
    }
    cysp_counter_timed(cysp_counter_at((uintptr_t)spans))->samples.count[1] = 3;
    assert_reading(spans, 3 * WRAP + 2, 5, PERCENTILES);
    assert_int_equal(reading.percentiles_ns[0], 5000);
    histogram.high[0] = 2;
    assert_reading(spans, 3 * WRAP + 2, 5, PERCENTILES);
    assert_int_equal(reading.percentiles_ns[0], 0);
    histogram.high[0] = 1;
    dump();
    assert_int_equal(profile.counters.items->p50_ns, 5000);
}
