/* SPDX-License-Identifier: MIT */
/* Named counters on each side of every size at which they change method. */
#include "cold.h"

#include "../../core/src/cysp_counters.h"

CYSP_DEFINE_ELAPSED(spans, "spans");
CYSP_DEFINE_INTERVAL(gaps, "gaps");

static struct cysp_counter_reading reading;
static struct cysp_counter_histogram histogram;

static void assert_samples(cysp_counter_t counter, uint64_t count, uint64_t total, uint64_t max)
{
    assert_true(cysp_counter_read(counter, &reading));
    assert_int_equal(reading.flags, 0);
    assert_int_equal(cysp_stats_count(&reading.samples), count);
    assert_int_equal(cysp_stats_total(&reading.samples), total);
    assert_int_equal(cysp_stats_max(&reading.samples), max);
}

static void work_until(uint32_t reading_of_cyccnt)
{
    work((uint32_t)(reading_of_cyccnt - cysp_sim_counter(&sim, CYSP_SIM_CYCCNT)));
}

/* One counter at a time, as either would show the wrap to the other. */
CASE(a_span_of_any_length_may_begin_anywhere_around_a_wrap)
{
    static const uint32_t edges[] = {
        0, 1, 2, 0x7FFFFFFF, 0x80000000, 0x80000001, UINT32_MAX - 1, UINT32_MAX};
    start_on(CYSP_SIM_M4);
    for (size_t round = 0; round < 2 * COUNT_OF(edges) * COUNT_OF(edges); round++) {
        const uint32_t begin = edges[round / 2 % COUNT_OF(edges)];
        const uint32_t length = edges[round / 2 / COUNT_OF(edges)];
        work_until(begin);
        cysp_reset();
        for (int turn = 0; turn < 2; turn++) {
            round % 2 ? cysp_counter_count(gaps) : cysp_counter_begin(spans);
            work(turn ? length : 0);
            round % 2 ? cysp_counter_count(gaps) : cysp_counter_end(spans);
        }
        assert_samples(round % 2 ? gaps : spans, 2 + round % 2, length, length);
    }
}

CASE(given_times_stand_beside_spans_that_have_no_clock)
{
    rig_power_on(CYSP_SIM_M4);
    cysp_counter_set_elapsed(spans, 7);
    cysp_counter_begin(spans);
    cysp_counter_end(spans);
    assert_true(cysp_counter_read(spans, &reading));
    assert_int_equal(reading.events, 2);
    assert_int_equal(reading.flags, 4); /* untimed */
    assert_int_equal(cysp_counter_mean_ns(spans), 7000);
}

CASE(an_end_with_no_beginning_reads_no_clock)
{
    start_on(CYSP_SIM_M4);
    cysp_counter_reset(spans);
    const uint64_t reads = sim.stats.reads;
    cysp_counter_end(spans);
    assert_int_equal(sim.stats.reads, reads);
    assert_samples(spans, 0, 0, 0);
}

CASE(an_overrun_is_one_unit_over_the_budget_at_any_size)
{
    start_on(CYSP_SIM_M4);
    for (unsigned bits = 1; bits <= 32; bits++) {
        for (int is_fine = 0; is_fine < 2; is_fine++) {
            struct cysp_counter_watch watch = {(uint32_t)((UINT64_C(1) << bits) - 1), NULL, 0};
            cysp_counter_set_watch(spans, &watch);
            if (is_fine) { /* its units become cycles */
                cysp_counter_begin(spans);
                cysp_counter_end(spans);
            }
            cysp_counter_set_elapsed(spans, watch.budget_us);
            assert_int_equal(watch.overruns, 0);
            cysp_counter_set_elapsed(spans, watch.budget_us + INT64_C(1));
            assert_int_equal(watch.overruns, 1);
            cysp_counter_set_elapsed(spans, INT64_C(1) << (bits + 20));
            assert_int_equal(watch.overruns, 2);
            if (!is_fine) { /* a million times this is 0 modulo 2^64 */
                cysp_counter_set_elapsed(spans, INT64_C(1) << 58);
                assert_int_equal(watch.overruns, 3);
            }
        }
    }
}

CASE(each_percentile_moves_at_its_own_rank)
{
    static const uint64_t ranks[] = {1000, 1980, 1998}; /* of 2000 */
    struct cysp_counter_watch watch = {0, &histogram, 0};
    start_on(CYSP_SIM_M4);
    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        for (uint64_t zeros = ranks[i] - 1; zeros <= ranks[i]; zeros++) {
            cysp_counter_set_watch(spans, &watch);
            for (uint64_t sample = 0; sample < 2000; sample++) {
                cysp_counter_set_elapsed(spans, sample < zeros ? 0 : 1000);
            }
            assert_true(cysp_counter_read(spans, &reading));
            assert_int_equal(reading.percentiles_ns[i] == 0, zeros == ranks[i]);
        }
    }
}

CASE(a_bin_carries_into_its_high_byte_and_is_flagged_when_that_is_full)
{
    struct cysp_counter_watch watch = {0, &histogram, 0};
    start_on(CYSP_SIM_M4);
    cysp_counter_set_watch(spans, &watch);
    histogram.low[0] = UINT32_MAX;
    histogram.high[0] = 2;
    cysp_counter_set_elapsed(spans, 0);
    cysp_counter_set_elapsed(spans, 0);
    dump_raw();
    assert_line('B', 0, NULL, (uintptr_t)spans, 4096000000, 0, 3 * WRAP + 1, 0, 0, 0, 0, 0, 0, 0);
    assert_int_equal(raw_field('N', 0, 2), 8); /* it has percentiles */
    histogram.low[0] = UINT32_MAX;
    histogram.high[0] = UINT8_MAX;
    cysp_counter_set_elapsed(spans, 0);
    dump_raw();
    assert_int_equal(raw_field('N', 0, 2), 8 + 2); /* and is an estimate */
}

CASE(the_widest_products_fit)
{
    /* 2^62 samples, of which one is 2^62 and the rest 0: the deviation is 2^31. */
    struct cysp_stats stats = {0};
    rig_power_on(CYSP_SIM_M4);
    cysp_stats_add(&stats, UINT64_C(1) << 62);
    stats.count[0] = 0;
    stats.count[1] = 1U << 30;
    assert_int_equal(cysp_stats_deviation(&stats, UINT32_MAX, UINT32_MAX), UINT64_C(1) << 31);
    assert_int_equal(cysp_stats_deviation(&stats, UINT32_MAX, 1), (WRAP - 1) << 31);
    assert_int_equal(cysp_stats_mean(&stats, UINT32_MAX, UINT32_MAX), 1);
}

CASE(extremes_are_exact_on_each_side_of_every_power_of_two)
{
    rig_power_on(CYSP_SIM_M4);
    for (unsigned bits = 1; bits < 60; bits++) {
        for (unsigned round = 0; round < 9; round++) {
            const uint64_t first = (UINT64_C(1) << bits) - 1 + round % 3;
            const uint64_t second = (UINT64_C(1) << bits) - 1 + round / 3;
            struct cysp_stats stats = {0};
            cysp_stats_add(&stats, first);
            cysp_stats_add(&stats, second);
            assert_int_equal(cysp_stats_min(&stats), first < second ? first : second);
            assert_int_equal(cysp_stats_max(&stats), first < second ? second : first);
            assert_int_equal(cysp_stats_mean(&stats, 1, 1), (first + second + 1) / 2);
        }
    }
}

static void note_visit(cysp_counter_t counter, void *visits)
{
    ++*(unsigned *)visits;
    cysp_counter_free(counter);
    cysp_counter_alloc(CYSP_COUNTER_COUNT, "newer");
}

CASE(a_visit_goes_on_past_a_slot_that_has_been_taken_again)
{
    unsigned visits = 0;
    start_on(CYSP_SIM_M4);
    for (unsigned i = 0; i < CYSP_CFG_COUNTERS; i++) {
        cysp_counter_alloc(CYSP_COUNTER_COUNT, "older");
    }
    cysp_counters_visit(note_visit, &visits);
    assert_int_equal(visits, CYSP_CFG_COUNTERS);
    assert_int_equal(cysp_counters_refused(), 0);
}
