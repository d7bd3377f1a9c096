/* SPDX-License-Identifier: MIT */
/* A month at 1 GHz, measured by functions, named counters, operators and snapshots at once. */
#include "cold.h"

#include "../../core/src/cysp_mcount.h"

#include <cycspan/call_counts.h>
#include <cycspan/counters.h>
#include <cycspan/operators.h>

#define GIGA  UINT64_C(1000000000)
#define MONTH (UINT64_C(31) * 24 * 3600 * GIGA)
#define TICK  (36 * GIGA / 10) /* just under a wrap of CYCCNT */
#define ROUND (12 * TICK)

/* A 16-bit counter can wrap only as often as the test has time to interrupt. */
#define CYCLES_PER_EVENT (CYSP_CFG_CHAIN_EVENTS ? 1 : 50000)

enum {
    BRIEF = 250 /* cycles at the start of each round */
};

static const uint32_t instructions[] = {CYSP_HW_INST_RETIRED};
static const uint32_t bytes[] = {CYSP_HW_DWT_INSTRUCTIONS, CYSP_HW_DWT_CPI, CYSP_HW_DWT_LSU};
CYSP_SNAPSHOT(whole, "whole", instructions);
CYSP_SNAPSHOT(rounds, "rounds", instructions);
CYSP_SNAPSHOT(brief, "brief", bytes);
CYSP_OPERATOR_TABLE(net, 2, 0);
CYSP_DEFINE_COUNT(events, "events");
CYSP_DEFINE_ELAPSED(spans, "spans");
CYSP_DEFINE_INTERVAL(gaps, "gaps");
static struct cysp_operators recorder;

static void start_at_a_gigahertz(void)
{
    static struct cysp_operator_event log[2];
    assert_int_equal(cysp_start(GIGA), CYSP_OK);
    cysp_snapshot_start(&brief); /* it looks for CYCCNT to move */
    cysp_snapshot_stop(&brief);
    sim.cpu.access_cycles = 0;
    cysp_reset();
    cysp_operators_open(&recorder, &net, log, COUNT_OF(log));
}

static void one_round(bool ticks)
{
    cysp_operators_next_inference(&recorder);
    cysp_counter_count(gaps);
    cysp_counter_count(events);
    cysp_count_call(ISR, MAIN);
    cysp_counter_begin(spans);
    cysp_snapshot_start(&rounds);
    enter(F);
    uint32_t handle = cysp_operator_begin(&recorder, "short");
    cysp_snapshot_start(&brief);
    enter(G);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_CPI, 37);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_LSU, 113);
    work(BRIEF);
    leave(G);
    cysp_snapshot_stop(&brief);
    cysp_operator_end(&recorder, handle);
    handle = cysp_operator_begin(&recorder, "long");
    for (uint64_t done = 0; done < ROUND; done += TICK) {
        work(done ? TICK : TICK - BRIEF);
        if (ticks) {
            cysp_tick();
        }
    }
    cysp_operator_end(&recorder, handle);
    leave(F);
    cysp_snapshot_stop(&rounds);
    cysp_counter_end(spans);
}

/* No test has time for 2^32 calls, so the counts begin just below that. */
static void run_for(uint64_t cycles, bool ticks)
{
    cysp_counter_set_count(events, WRAP - 2);
    cysp_count_call(ISR, MAIN);
    for (size_t i = 0; i < COUNT_OF(cysp_mcount.counts); i++) {
        cysp_mcount.counts[i].calls *= UINT32_MAX - 1;
    }
    enter(MAIN);
    cysp_snapshot_start(&whole);
    for (uint64_t done = 0; done < cycles; done += ROUND) {
        one_round(ticks);
    }
    cysp_snapshot_stop(&whole);
    leave(MAIN);
    cysp_stop();
    dump();
}

static void assert_series(cysp_counter_t counter, uint64_t samples)
{
    struct cysp_counter_reading reading;
    assert_true(cysp_counter_read(counter, &reading));
    assert_int_equal(reading.flags, 0);
    assert_int_equal(reading.hz, GIGA);
    assert_int_equal(cysp_stats_total(&reading.samples), samples * ROUND);
    assert_int_equal(cysp_stats_min(&reading.samples), ROUND);
    assert_int_equal(cysp_stats_max(&reading.samples), ROUND);
    assert_int_equal(cysp_stats_deviation(&reading.samples, 1, 1), 0);
}

/* The snapshots are in the order of their first starts: brief, whole, rounds. */
static void assert_exact(uint64_t cycles)
{
    const uint64_t count = cycles / ROUND;
    assert_whole_run(cycles);
    assert_row(MAIN, 1, 0, cycles, EXACT);
    assert_row(F, count, cycles - count * BRIEF, cycles, EXACT);
    assert_row(G, count, count * BRIEF, count * BRIEF, EXACT);
    assert_extremes(MAIN, cycles, cycles);
    assert_extremes(F, ROUND, ROUND);
    assert_int_equal(rig_row(ISR)->calls, WRAP - 2 + count);
    assert_int_equal(cysp_counter_events(events), WRAP - 2 + count);
    assert_series(spans, count);
    assert_series(gaps, count - 1);
    const uint64_t operators[] = {count * BRIEF, cycles - count * BRIEF};
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        assert_int_equal(profile.operators.items[i].runs, count);
        assert_int_equal(profile.operators.items[i].total_cycles, operators[i]);
        assert_int_equal(profile.operators.items[i].flags, EXACT);
    }
    const uint64_t snapshots[] = {count * BRIEF, cycles, cycles};
    for (size_t i = 0; i < COUNT_OF(snapshots); i++) {
        assert_int_equal(profile.snapshots.items[i].cycles, snapshots[i]);
        assert_int_equal(profile.snapshots.items[i].flags, EXACT);
    }
}

static void assert_counted(size_t snapshot, size_t index, uint64_t count)
{
    const struct profile_snapshot_event *event =
        &profile.snapshots.items[snapshot].events.items[index];
    assert_true(event->available);
    assert_int_equal(event->count, count);
    assert_int_equal(event->flags, EXACT);
}

#if CYSP_CFG_EVENTS

CASE(cyccnt_and_the_pmus_events_wrap_for_a_month)
{
    rig_power_on(CYSP_SIM_M55);
    cysp_select_events((const uint16_t[]){CYSP_HW_INST_RETIRED}, 1);
    start_at_a_gigahertz();
    if (!CYSP_CFG_CHAIN_EVENTS) {
        cysp_sim_cpu_set_handler(&sim, CYSP_SIM_DEBUG_MONITOR, rig_tick_handler, NULL);
        assert_int_equal(cysp_enable_overflow_interrupt(), CYSP_OK);
    }
    /* Off by one, since a fast hook that reads exactly 0 cannot tell whose wrap comes next. */
    cysp_sim_count(&sim, CYSP_HW_INST_RETIRED, 1);
    cysp_sim_set_rate(&sim, CYSP_HW_INST_RETIRED, 1, CYCLES_PER_EVENT);
    run_for(MONTH, CYSP_CFG_CHAIN_EVENTS);
    assert_exact(MONTH);
    assert_int_equal(rig_row(F)->events->self + rig_row(G)->events->self, MONTH / CYCLES_PER_EVENT);
    assert_false(rig_row(F)->events->lower_bound);
    assert_counted(1, 0, MONTH / CYCLES_PER_EVENT);
    assert_counted(2, 0, MONTH / CYCLES_PER_EVENT);
}

#else

CASE(cyccnt_and_the_8_bit_counters_wrap_for_a_month)
{
    rig_power_on(CYSP_SIM_M4);
    start_at_a_gigahertz();
    run_for(MONTH, true);
    assert_exact(MONTH);
    assert_counted(0, 0, MONTH / ROUND * (BRIEF - 37 - 113));
    assert_counted(0, 1, MONTH / ROUND * 37);
    assert_counted(0, 2, MONTH / ROUND * 113);
}

/* A month is 160 million interrupts, which take minutes. */
CASE(systick_wraps_for_three_hours_or_a_month)
{
    const uint64_t cycles = getenv("CYCSPAN_WHOLE_MONTH") ? MONTH : MONTH / 31 / 8;
    rig_power_on(CYSP_SIM_M0);
    rig_run_systick(1U << 24, rig_tick_handler);
    start_at_a_gigahertz();
    run_for(cycles, false);
    assert_exact(cycles);
}

#endif
