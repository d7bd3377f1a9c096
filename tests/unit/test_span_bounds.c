/* SPDX-License-Identifier: MIT */
/* Operators, snapshots and samples: breaks inside a fast path, and the ends of callers' arrays. */
#include "cold.h"

#include <cycspan/operators.h>
#include <cycspan/sampling.h>

CYSP_OPERATOR_TABLE(net, 80, 0);
static struct cysp_operator_event events[80];
static struct cysp_operators recorder;

static void run(uint64_t cycles)
{
    uint32_t handle = cysp_operator_begin(&recorder, "a");
    work(cycles);
    cysp_operator_end(&recorder, handle);
}

static const char *script;

/* Each step of the script takes ten times as long as the one before. */
HANDLER(follow_script)
{
    uint64_t cycles = 10;
    sim.cpu.access_cycles = 0;
    cysp_sim_write(&sim, CYSP_SYST_CSR, 4, 0);
    for (const char *step = script; *step; step++, cycles *= 10) {
        work(cycles);
        if (*step == 'S') {
            cysp_stop();
        } else if (*step == 'G') {
            cysp_start(RIG_HZ);
        } else if (*step == 'Z') {
            cysp_reset();
        } else {
            cysp_tick();
        }
    }
}

CASE(a_break_may_come_just_before_or_after_a_beginning_reads_the_clock)
{
    /* The handler's cycles that count: those since the last reset, while running. */
    static const struct {
        const char *script;
        uint64_t cycles;
    } breaks[] = {{"t", 1 + 10}, {"SGt", 1 + 1010}, {"Zt", 100}, {"SZGt", 10000}, {"SGZt", 10000}};
    start_on(CYSP_SIM_M4);
    cysp_operators_open(&recorder, &net, events, COUNT_OF(events));
    for (size_t round = 0; round < 2 * COUNT_OF(breaks); round++) {
        script = breaks[round / 2].script;
        run(7);
        cysp_operators_next_inference(&recorder);
        rig_run_systick(2, follow_script);
        if (round % 2) { /* it falls due in the cycle that the reading takes */
            work(1);
            sim.cpu.access_cycles = 1;
        } else {
            cysp_sim_cpu_raise_before(&sim, CYSP_SIM_SYSTICK, 1);
        }
        run(4);
        assert_int_equal(cysp_operators_total(&recorder), 4 + round % 2 * breaks[round / 2].cycles);
    }
}

static uint64_t steps_to_tally(unsigned count, bool is_read)
{
    for (int inference = 0; inference < 3; inference++) {
        cysp_operators_next_inference(&recorder);
        for (unsigned i = 0; i < count; i++) {
            run(i);
        }
    }
    sim.cpu.steps = 0;
    if (is_read) {
        assert_int_equal(cysp_operators_total(&recorder), count * (count - 1) / 2);
    } else {
        cysp_operators_next_inference(&recorder);
    }
    return sim.cpu.steps;
}

/* Each run masks and unmasks once, and so does the call itself. */
CASE(a_repeated_network_is_tallied_in_runs_with_interrupts_let_in_between)
{
    start_on(CYSP_SIM_M4);
    cysp_operators_open(&recorder, &net, events, COUNT_OF(events));
    for (unsigned count = 1; count <= COUNT_OF(events); count++) {
        assert_int_equal(steps_to_tally(count, true), 2 + 2 * ((count + 15) / 16));
        assert_int_equal(steps_to_tally(count, false), 2 + 2 * ((count + 31) / 32));
    }
}

CASE(a_repeated_operator_is_exact_on_each_side_of_31_bits)
{
    start_on(CYSP_SIM_M4);
    cysp_operators_open(&recorder, &net, events, COUNT_OF(events));
    run(1);
    for (uint64_t cycles = WRAP / 2 - 1; cycles <= WRAP / 2 + 1; cycles++) {
        for (int inference = 0; inference < 3; inference++) {
            cysp_tick();
            cysp_operators_next_inference(&recorder);
            run(inference == 2 ? cycles : 1);
        }
        assert_int_equal(cysp_operators_total(&recorder), cycles);
        dump_raw();
        assert_int_equal(raw_field('O', 1, 9), cycles); /* the longest */
    }
}

static const uint32_t wanted[] = {CYSP_HW_INST_RETIRED, CYSP_HW_LD_RETIRED};

static void assert_untouched(const void *memory, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        assert_int_equal(((const uint8_t *)memory)[i], 0xA5);
    }
}

CASE(a_snapshot_writes_nothing_past_its_count)
{
    static struct cysp_snapshot_state inner;
    struct cysp_hw_mark marks[2];
    struct cysp_hw_count totals[2] = {{0}, {77, CYSP_HW_EXACT}};
    struct cysp_reading readings[3];
    const struct cysp_snapshot snapshot = {"one", wanted, 1, &inner, marks, totals};
    memset(marks, 0xA5, sizeof marks);
    memset(readings, 0xA5, sizeof readings);
    start_on(CYSP_SIM_M55);
    cysp_snapshot_start(&snapshot);
    cysp_snapshot_reset(&snapshot);
    execute(3, 0, 0, 0);
    cysp_snapshot_capture(&snapshot, &readings[0]);
    execute(4, 0, 0, 0);
    cysp_snapshot_stop(&snapshot);
    unprivileged(cysp_snapshot_start(&snapshot));
    cysp_snapshot_capture(&snapshot, &readings[1]);
    cysp_reading_delta(&readings[0], &readings[1], &readings[2]);
    assert_int_equal(readings[2].counts[0].count, 4);
    assert_untouched(&marks[1], sizeof *marks);
    assert_int_equal(totals[1].count, 77);
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        assert_untouched(&readings[i].counts[1], sizeof *totals);
    }
}

CASE(a_span_of_events_writes_nothing_past_its_count)
{
    start_on(CYSP_SIM_M55);
    cysp_hw_select(wanted, 2);
    for (int is_refused = 0; is_refused < 2; is_refused++) {
        struct cysp_hw_mark marks[2];
        struct cysp_hw_count counts[2];
        memset(marks, 0xA5, sizeof marks);
        memset(counts, 0xA5, sizeof counts);
        sim.cpu.unprivileged = is_refused;
        cysp_hw_begin(wanted, marks, 1);
        execute(3, 0, 0, 0);
        cysp_hw_end(marks, counts, 1);
        assert_int_equal(counts[0].count, is_refused ? 0 : 3);
        assert_int_equal(counts[0].state, is_refused ? CYSP_HW_UNAVAILABLE : CYSP_HW_EXACT);
        assert_untouched(&marks[1], sizeof *marks);
        assert_untouched(&counts[1], sizeof *counts);
    }
}

/* Marsaglia's shifts 13, 17 and 5 go through every word but 0; most others fall short. */
CASE(the_samplers_jitter_follows_a_xorshift_of_full_period)
{
    const uint32_t period = 1U << 31;
    start_on(CYSP_SIM_M4);
    for (int round = 0; round < 50; round++) {
        const uint32_t first = cysp_sample_at(F, period) - period / 2;
        const uint32_t second = cysp_sample_at(F, period) - period / 2;
        bool follows = false;
        for (uint32_t guess = 0; guess < 4; guess++) { /* the jitter is half the word, or 1 more */
            uint32_t word = 2 * first + 1 - guess;
            word ^= word << 13;
            word ^= word >> 17;
            word ^= word << 5;
            follows |= second - word / 2 <= 1;
        }
        assert_true(follows);
    }
}
