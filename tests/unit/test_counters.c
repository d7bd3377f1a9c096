/* SPDX-License-Identifier: MIT */
/* Named counters on simulated registers. The expected lines are worked out by hand. */
#include "../../core/src/cysp_counters.h"
#include "core_rig.h"

#include <perf_counter.h>

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum {
    US = RIG_HZ / 1000000,
    LINE_SIZE = 400
};

#define WRAP (UINT64_C(1) << 32)

static char printed[4096];
static perf_counter_t subject, other;

void cysp_print_write(int descriptor, const char *text, size_t size)
{
    (void)descriptor;
    strncat(printed, text, size);
}

static void free_one(perf_counter_t handle, void *unused)
{
    (void)unused;
    perf_free(handle);
}

static void boot(enum perf_counter_type type)
{
    perf_iterate_all(free_one, NULL);
    memset(&cysp_counters, 0, sizeof cysp_counters);
    printed[0] = '\0';
    rig_power_on(CYSP_SIM_M4);
    sim.cpu.access_cycles = 1;
    subject = perf_alloc(type, "c");
}

static void start(enum perf_counter_type type)
{
    boot(type);
    assert_int_equal(rig_start(), CYSP_OK);
}

static const char *line_of(perf_counter_t handle)
{
    static char line[LINE_SIZE];
    perf_print_counter_buffer(line, sizeof line, handle);
    return line;
}

static void span(uint64_t cycles)
{
    perf_begin(subject);
    work(cycles);
    perf_end(subject);
}

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(one_sample_has_no_deviation)
{
    start(PC_ELAPSED);
    assert_string_equal(line_of(subject),
                        "c: 0 events, 0us elapsed, 0.00us avg, min 0us max 0us 0.000us rms");
    perf_set_elapsed(subject, 10);
    assert_string_equal(line_of(subject),
                        "c: 1 events, 10us elapsed, 10.00us avg, min 10us max 10us 0.000us rms");
    assert_float_equal(perf_mean(subject) * 1e6F, 10.0F, 1e-5F);
}

TEST(a_reset_forgets_the_variance)
{
    start(PC_ELAPSED);
    span(UINT64_C(10) * US);
    span(UINT64_C(1000) * US);
    assert_string_equal(
        line_of(subject),
        "c: 2 events, 1010us elapsed, 505.00us avg, min 10us max 1000us 700.036us rms");
    perf_reset(subject);
    span(UINT64_C(5) * US);
    perf_set_elapsed(subject, 5);
    assert_string_equal(line_of(subject),
                        "c: 2 events, 10us elapsed, 5.00us avg, min 5us max 5us 0.000us rms");
}

TEST(a_minimum_of_zero_stays_and_stray_calls_are_ignored)
{
    start(PC_ELAPSED);
    perf_set_elapsed(subject, 0);
    perf_set_elapsed(subject, 5);
    perf_set_elapsed(subject, -1);
    perf_end(subject);
    perf_begin(subject);
    perf_cancel(subject);
    perf_end(subject);
    perf_count(subject);
    perf_count_interval(subject, 9);
    perf_set_count(subject, 9);
    assert_string_equal(line_of(subject),
                        "c: 2 events, 5us elapsed, 2.50us avg, min 0us max 5us 3.536us rms");
}

TEST(intervals_average_over_the_gaps)
{
    start(PC_INTERVAL);
    other = perf_alloc(PC_INTERVAL, "given");
    for (uint64_t i = 0; i < 3; i++) {
        perf_count(subject);
        perf_begin(subject);
        perf_end(subject);
        perf_count_interval(other, i * 1000);
        work(UINT64_C(1000) * US);
    }
    assert_string_equal(line_of(subject),
                        "c: 3 events, 1000.00 avg, min 1000us max 1000us 0.000us rms");
    perf_print_counter(other);
    assert_string_equal(printed,
                        "given: 3 events, 1000.00us avg, min 1000us max 1000us 0.000us rms\n");
    perf_count_interval(other, 5);
    assert_string_equal(
        line_of(other),
        "given: 4 events, 1000.00 avg, min 1000us max 1000us 0.000us rms (not all timed)");
}

TEST(days_of_spans_longer_than_a_wrap_are_exact)
{
    start(PC_ELAPSED);
    span(0);
    perf_reset(subject);
    for (int i = 0; i < 3000; i++) { /* 100, 101 and 102 seconds */
        perf_begin(subject);
        for (int part = 0; part < 4; part++) {
            work((UINT64_C(100) + (unsigned)i % 3) * RIG_HZ / 4);
            cysp_tick();
        }
        perf_end(subject);
    }
    assert_string_equal(line_of(subject), "c: 3000 events, 303000000000us elapsed, 101000000.00us "
                                          "avg, min 100000000us max 102000000us 816632.698us rms");
}

TEST(the_fast_path_carries)
{
    start(PC_ELAPSED);
    for (int i = 0; i < 3000; i++) {
        span((UINT64_C(19) + (unsigned)i % 3) * RIG_HZ);
    }
    assert_true(rig_dump(0));
    const struct profile_counter *row = profile.counters.items;
    assert_int_equal(row->total, UINT64_C(60000) * RIG_HZ);
    assert_int_equal(row->deviation_ns, 816632698); /* the root of 2000 / 2999 */
    other = perf_alloc(PC_COUNT, "n");
    perf_set_count(other, WRAP - 1);
    perf_count(other);
    perf_count(other);
    assert_string_equal(line_of(other), "n: 4294967297 events");
}

TEST(microseconds_survive_a_change_of_rate)
{
    start(PC_ELAPSED);
    span(UINT64_C(30) * US);
    perf_begin(subject);
    work(UINT64_C(10) * US);
    cysp_set_clock(7000000);
    work(UINT64_C(20) * 7);
    perf_end(subject);
    span(UINT64_C(30) * 7);
    assert_string_equal(line_of(subject),
                        "c: 3 events, 90us elapsed, 30.00us avg, min 30us max 30us 0.000us rms");
    cysp_set_clock(99999989);
    span(3000);
    assert_string_equal(
        line_of(subject),
        "c: 4 events, 120us elapsed, 30.00us avg, min 30us max 30us 0.000us rms (estimate)");
}

TEST(samples_at_two_rates_stay_exact_on_the_steady_path)
{
    start(PC_ELAPSED);
    other = perf_alloc(PC_INTERVAL, "gaps");
    for (int i = 0; i < 6; i++) {
        cysp_set_clock(i < 2 ? RIG_HZ : 48000000);
        perf_count(subject); /* of the wrong kind, as is the next */
        perf_begin(other);
        perf_count(other);
        perf_begin(subject);
        work(i < 2 ? 10 * US : 20 * 48);
        perf_end(subject);
        perf_end(subject);
    }
    const struct cysp_counter_head *head = cysp_counter_find((uintptr_t)subject);
    assert_int_equal(head->key, (uintptr_t)subject ^ CYSP_COUNTER_STEADY);
    perf_print_all();
    assert_string_equal(printed,
                        "gaps: 6 events, 16.00us avg, min 10us max 20us 5.477us rms\n"
                        "c: 6 events, 100us elapsed, 16.67us avg, min 10us max 20us 5.164us rms\n");
}

TEST(a_timer_counts_sleep)
{
    boot(PC_ELAPSED);
    cysp_use_timer(&(struct cysp_timer){
        .read = rig_read_timer, .hz = 1000000, .bits = 32, .runs_in_sleep = true});
    assert_int_equal(rig_start(), CYSP_OK);
    perf_begin(subject);
    cysp_sim_cpu_sleep(&sim, UINT64_C(250) * US);
    perf_end(subject);
    assert_int_equal(cysp_counter_mean_ns((cysp_counter_t)subject), 250000);
}

TEST(counts_from_before_the_start_stand_until_a_reset_and_stop_freezes)
{
    boot(PC_COUNT);
    perf_count(subject);
    assert_int_equal(cysp_start(RIG_HZ), CYSP_OK);
    perf_count(subject);
    other = perf_alloc(PC_ELAPSED, "open");
    perf_begin(other);
    cysp_stop();
    perf_count(subject);
    cysp_start(RIG_HZ);
    perf_end(other);
    assert_int_equal(perf_event_count(subject), 2);
    assert_int_equal(perf_event_count(other), 0);
    cysp_reset();
    assert_int_equal(perf_event_count(subject), 0);
}

static uint64_t early_us(void)
{
    return rig_read_timer();
}

TEST(a_span_carries_over_from_the_early_clock)
{
    boot(PC_ELAPSED);
    cysp_counters_use_early_clock(early_us);
    perf_begin(subject);
    work(UINT64_C(300) * US);
    assert_int_equal(cysp_start(RIG_HZ), CYSP_OK);
    work(UINT64_C(200) * US);
    perf_end(subject);
    assert_in_range(cysp_counter_mean_ns((cysp_counter_t)subject), 499000, 501000);
}

TEST(reprogramming_systick_flags_the_open_span)
{
    boot(PC_ELAPSED);
    cysp_use_clock(CYSP_CLOCK_SYSTICK);
    rig_run_systick(1000, rig_tick_handler);
    assert_int_equal(rig_start(), CYSP_OK);
    span(UINT64_C(70) * US);
    assert_string_equal(line_of(subject),
                        "c: 1 events, 70us elapsed, 70.00us avg, min 70us max 70us 0.000us rms");
    perf_begin(subject);
    rig_run_systick(2000, rig_tick_handler);
    perf_end(subject);
    assert_non_null(strstr(line_of(subject), "(lower bound)"));
}

static void add_seven(struct cysp_sim *processor, void *context)
{
    (void)processor, (void)context;
    perf_set_elapsed(subject, 7);
}

TEST(a_line_is_wholly_before_or_after_an_interrupt_that_carries)
{
    int seen[2] = {0};
    for (uint64_t step = 1; step < 5; step++) {
        start(PC_ELAPSED);
        perf_set_elapsed(subject, (int64_t)WRAP - 1);
        cysp_sim_cpu_set_handler(&sim, CYSP_SIM_IRQ0, add_seven, NULL);
        cysp_sim_cpu_raise_before(&sim, CYSP_SIM_IRQ0, step);
        const char *line = line_of(subject);
        bool is_after = strstr(line, "2 events");
        seen[is_after]++;
        assert_non_null(
            strstr(line, is_after ? "4294967302us elapsed, 2147483651.00us avg, min 7us"
                                  : "4294967295us elapsed, 4294967295.00us avg, min 4294967295us"));
    }
    assert_true(seen[0] && seen[1]);
}

static void meddle(perf_counter_t handle, void *unused)
{
    (void)unused;
    assert_false(cysp_sim_cpu_set_primask(&sim, false));
    perf_print_counter(handle);
    perf_free(handle);
    perf_free(other);
    perf_alloc(PC_COUNT, "new");
}

TEST(a_callback_may_allocate_and_free)
{
    start(PC_COUNT);
    other = perf_alloc(PC_COUNT, "freed");
    perf_alloc(PC_COUNT, "newest");
    perf_iterate_all(meddle, NULL);
    assert_string_equal(printed, "newest: 0 events\nc: 0 events\n");
}

TEST(a_full_pool_is_reported_and_bad_handles_do_no_harm)
{
    start(PC_COUNT);
    assert_ptr_equal(perf_alloc_once(PC_COUNT, "c"), subject);
    assert_null(perf_alloc_once(PC_ELAPSED, "c"));
    assert_null(perf_alloc(PC_COUNT, NULL));
    for (int i = 1; i < CYSP_CFG_COUNTERS; i++) {
        assert_non_null(perf_alloc(PC_COUNT, "x"));
    }
    perf_counter_t bad[] = {perf_alloc(PC_COUNT, "one too many"), subject};
    perf_free(subject);
    subject = perf_alloc(PC_COUNT, "heir");
    for (size_t i = 0; i < 2; i++) {
        perf_count(bad[i]), perf_begin(bad[i]), perf_end(bad[i]), perf_set_count(bad[i], 3);
        perf_print_counter(bad[i]), perf_free(bad[i]);
        assert_string_equal(line_of(bad[i]), "");
    }
    assert_string_equal(printed, "");
    char small[] = "#######";
    assert_int_equal(perf_print_counter_buffer(small, 0, subject), strlen("heir: 0 events"));
    assert_int_equal(perf_print_counter_buffer(NULL, -1, subject), strlen("heir: 0 events"));
    perf_print_counter_buffer(small, 6, subject);
    assert_memory_equal(small, "heir:\0#", 7);
    perf_print_all();
    assert_non_null(strstr(printed, "1 allocations found no free counter"));
    assert_true(rig_dump(0));
    assert_int_equal(rig_loss("counter_pool_full"), 1);
    assert_int_equal(profile.counters.count, CYSP_CFG_COUNTERS);
}

TEST(percentiles_are_within_a_sixteenth_and_overruns_are_counted)
{
    static struct cysp_counter_histogram histogram;
    struct cysp_counter_watch watch = {900, &histogram, 0};
    start(PC_ELAPSED);
    for (uint64_t scale = 1; scale < 1000000; scale += scale / 7 + 1) {
        cysp_counter_set_watch((cysp_counter_t)subject, &watch);
        for (uint64_t i = 1; i <= 1000; i++) {
            perf_set_elapsed(subject, (int64_t)(i * scale));
        }
        struct cysp_counter_reading reading;
        assert_true(cysp_counter_read((cysp_counter_t)subject, &reading));
        assert_int_equal(reading.overruns, 1000 - 900 / scale);
        const uint64_t truths[] = {500000 * scale, 990000 * scale, 999000 * scale};
        for (size_t i = 0; i < COUNT_OF(truths); i++) {
            assert_in_range(reading.percentiles_ns[i], truths[i] - truths[i] / 16,
                            truths[i] + truths[i] / 16);
        }
    }
}

TEST(a_dump_holds_each_sample_in_a_bin_that_spans_it)
{
    static struct cysp_counter_histogram histogram;
    struct cysp_counter_watch watch = {0, &histogram, 0};
    const uint64_t samples_us[] = {0, 1, 3, 7, 100, 5000, 1000000, 3600000000};
    start(PC_COUNT);
    perf_counter_t newer = perf_alloc(PC_ELAPSED, "newer");
    cysp_counter_set_watch((cysp_counter_t)newer, &watch);
    for (size_t i = 0; i < COUNT_OF(samples_us); i++) {
        for (size_t times = 0; times <= i; times++) {
            perf_set_elapsed(newer, (int64_t)samples_us[i]);
        }
    }
    assert_true(rig_dump(0));
    assert_int_equal(profile.counters.count, 2);
    assert_int_equal(profile.counters.items[1].histogram.count, 0);
    const struct profile_counter *row = profile.counters.items;
    assert_int_equal(row->histogram.count, COUNT_OF(samples_us));
    for (size_t i = 0; i < COUNT_OF(samples_us); i++) {
        const struct profile_bin *bin = &row->histogram.items[i];
        assert_int_equal(bin->count, i + 1);
        assert_in_range(samples_us[i] * row->histogram_hz / 1000000, bin->from, bin->to - 1);
        assert_in_range(bin->to - bin->from, 1, MAX(bin->from / 8, 1));
    }
}

TEST(latencies_fall_in_px4s_buckets)
{
    start(PC_COUNT);
    const uint64_t samples[] = {0, 1, 2, 3, 1000, 1001, WRAP};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        perf_count_latency(samples[i]);
    }
    perf_print_latency();
    assert_string_equal(printed,
                        "bucket [us] : events\n          1 : 2\n          2 : 1\n          5 : 1\n"
                        "         10 : 0\n         20 : 0\n         50 : 0\n        100 : 0\n      "
                        " 1000 : 1\n >1000 : 2\n");
    assert_true(rig_dump(0));
    assert_string_equal(ARRAY_LAST(profile.latency).name, "over_1000_us");
    assert_int_equal(ARRAY_LAST(profile.latency).count, 2);
    perf_reset_all();
    assert_int_equal(latency_counters[0], 0);
}

TEST(the_formatter_agrees_with_the_c_library)
{
#define BOTH(...)                                                                                  \
    cysp_format(ours, sizeof ours, __VA_ARGS__), snprintf(theirs, sizeof theirs, __VA_ARGS__)
    char ours[LINE_SIZE], theirs[LINE_SIZE];
    BOTH("%-6s|%5d|%05i|%016x|%llu|%lld|%*u|%zu|%c%%", "ab", -12, -12, 255U, ~0ULL,
         -9223372036854775807LL - 1, 4, 7U, sizeof ours, 'x');
    assert_string_equal(ours, theirs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sample_has_no_deviation),
        cmocka_unit_test(a_reset_forgets_the_variance),
        cmocka_unit_test(a_minimum_of_zero_stays_and_stray_calls_are_ignored),
        cmocka_unit_test(intervals_average_over_the_gaps),
        cmocka_unit_test(days_of_spans_longer_than_a_wrap_are_exact),
        cmocka_unit_test(the_fast_path_carries),
        cmocka_unit_test(microseconds_survive_a_change_of_rate),
        cmocka_unit_test(samples_at_two_rates_stay_exact_on_the_steady_path),
        cmocka_unit_test(a_timer_counts_sleep),
        cmocka_unit_test(a_span_carries_over_from_the_early_clock),
        cmocka_unit_test(reprogramming_systick_flags_the_open_span),
        cmocka_unit_test(counts_from_before_the_start_stand_until_a_reset_and_stop_freezes),
        cmocka_unit_test(a_line_is_wholly_before_or_after_an_interrupt_that_carries),
        cmocka_unit_test(a_callback_may_allocate_and_free),
        cmocka_unit_test(a_full_pool_is_reported_and_bad_handles_do_no_harm),
        cmocka_unit_test(percentiles_are_within_a_sixteenth_and_overruns_are_counted),
        cmocka_unit_test(a_dump_holds_each_sample_in_a_bin_that_spans_it),
        cmocka_unit_test(latencies_fall_in_px4s_buckets),
        cmocka_unit_test(the_formatter_agrees_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
