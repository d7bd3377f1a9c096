/* SPDX-License-Identifier: MIT */
/* PMU events. Built with 16-bit counters and with chained ones, with totals and without. */
#include "core_checks.h"

enum {
    INSTRUCTIONS = 0x08,
    LOADS = 0x06,
    LAST = CYSP_CFG_EVENTS - 1
};

#define assert_events(function, event, own, with_callees)                                          \
    (assert_int_equal(rig_row(function)->events[event].self, own),                                 \
     assert_int_equal(rig_row(function)->events[event].total,                                      \
                      CYSP_CFG_EVENT_TOTALS ? (with_callees) : 0),                                 \
     assert_false(rig_row(function)->events[event].lower_bound))

/* The first event counts one instruction a cycle. */
static void start_counting(void)
{
    start_on(CYSP_SIM_M55);
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 1);
}

static void enable_overflow_interrupt(void)
{
    cysp_sim_cpu_set_handler(&sim, CYSP_SIM_DEBUG_MONITOR, rig_tick_handler, NULL);
    assert_int_equal(cysp_enable_overflow_interrupt(), CYSP_OK);
}

TEST(each_chosen_event_has_its_own_count)
{
    const uint16_t events[] = {0x101, 0x102, 0x103, 0x104, 0x105, 0x106, 0x107, 0x108, 0x109};
    start_on(CYSP_SIM_M55);
    assert_int_equal(cysp_select_events(events, CYSP_CFG_EVENTS + 1), CYSP_ERR_ARGUMENT);
    assert_int_equal(cysp_select_events(events, CYSP_CFG_EVENTS), CYSP_OK);
    for (uint32_t i = 0; i < CYSP_CFG_EVENTS; i++) {
        cysp_sim_set_rate(&sim, events[i], i + 1, 10);
    }
    enter(MAIN);
    for (int i = 0; i < 1000; i++) {
        call(F, 3000);
        work(100);
    }
    dump();
    for (uint64_t i = 0; i < CYSP_CFG_EVENTS; i++) {
        assert_events(F, i, 300000 * (i + 1), 300000 * (i + 1));
        assert_events(MAIN, i, 10000 * (i + 1), 310000 * (i + 1));
    }
}

TEST(a_million_events_in_a_silent_call_are_exact_or_flagged)
{
    start_counting();
    enter(MAIN);
    call(G, 10);
    call(F, 1000000);
    dump();
    assert_events(G, 0, 10, 10);
    assert_int_equal(rig_row(F)->events[0].self, CYSP_CFG_CHAIN_EVENTS ? 1000000 : 16960);
    assert_int_equal(rig_row(F)->events[0].lower_bound, !CYSP_CFG_CHAIN_EVENTS);
    assert_int_equal(rig_row(MAIN)->events[0].lower_bound, !CYSP_CFG_CHAIN_EVENTS);
}

TEST(a_short_call_takes_the_same_path_whatever_the_clock_reads)
{
    uint64_t steps[2];
    start_counting();
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        call(F, 1);
        sim.cpu.steps = 0;
        call(F, 1);
        steps[i] = sim.cpu.steps;
        work(100000);
    }
    assert_int_equal(steps[0], steps[1]);
}

TEST(ticks_make_a_million_events_exact)
{
    start_counting();
    rig_run_systick(20000, rig_tick_handler);
    call(F, 1000000);
    dump();
    assert_events(F, 0, 1000000, 1000000);
}

TEST(the_overflow_interrupt_makes_a_million_events_exact)
{
    start_counting();
    cysp_sim_set_rate(&sim, LOADS, 1, 4);
    enable_overflow_interrupt();
    call(F, 1000000);
    call(F, 1000000);
    dump();
    assert_events(F, 0, 2000000, 2000000);
    assert_events(F, 1, 500000, 500000);
}

/* The interrupt is held off, and a hook has already counted the wrap that it comes to report. */
TEST(a_late_overflow_interrupt_adds_no_second_wrap)
{
    start_counting();
    enable_overflow_interrupt();
    call(F, 0);
    call(G, 0);
    cysp_sim_cpu_set_primask(&sim, true);
    for (int i = 0; i < 7; i++) {
        call(F, 10000);
    }
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 1000);
    enter(G);
    work(100000);
    cysp_sim_cpu_set_primask(&sim, false);
    leave(G);
    dump();
    assert_events(F, 0, 70000, 70000);
    assert_int_equal(rig_row(G)->events[0].self, 100);
}

TEST(an_overflow_interrupt_held_off_for_many_wraps_is_flagged)
{
    start_counting();
    enable_overflow_interrupt();
    enter(F);
    cysp_sim_cpu_set_primask(&sim, true);
    work(1000000);
    cysp_sim_cpu_set_primask(&sim, false);
    leave(F);
    dump();
    const struct profile_event_count *count = &rig_row(F)->events[0];
    assert_true(count->lower_bound ? count->self < 1000000 : count->self == 1000000);
}

/* Moves a wrap across every register access of a tick and of the hooks round it. The hooks' own
 * events blur the count a little; a wrap that is missed or invented moves it by 65,536. */
static void sweep_a_wrap_through_the_core(bool on_a_timer)
{
    for (uint64_t gap = 65536 - 250; gap < 65536; gap++) {
        rig_power_on(CYSP_SIM_M55);
        if (on_a_timer) {
            cysp_use_timer(&(struct cysp_timer){.read = rig_read_timer, .hz = 1000000, .bits = 32});
        }
        cysp_start(RIG_HZ);
        cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 1);
        enable_overflow_interrupt();
        enter(F);
        call(G, 0);
        cysp_sim_set_rate(&sim, INSTRUCTIONS, 0, 1);
        cysp_sim_set_counter(&sim, CYSP_SIM_PMU0, 0);
        cysp_reset();
        cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 1);
        work(gap);
        cysp_tick();
        call(G, 0);
        work(200000);
        leave(F);
        dump();
        assert_in_range(rig_row(F)->events[0].self, gap + 200000 - 200, gap + 200000 + 200);
        assert_false(rig_row(F)->events[0].lower_bound);
    }
}

TEST(a_counter_may_wrap_between_any_two_accesses)
{
    sweep_a_wrap_through_the_core(false);
    sweep_a_wrap_through_the_core(true);
}

TEST(the_hooks_own_events_are_taken_out)
{
    rig_power_on(CYSP_SIM_M55);
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 1);
    cysp_start(RIG_HZ);
    enter(MAIN);
    for (int i = 0; i < 100; i++) {
        call(F, 100);
        work(7);
    }
    leave(MAIN);
    dump();
    assert_events(F, 0, 10000, 10000);
    assert_events(MAIN, 0, 700, 10700);
}

HANDLER(isr)
{
    call(ISR, 5000);
}

TEST(handlers_and_recursion_count_events_once)
{
    start_counting();
    cysp_sim_cpu_set_handler(&sim, IRQ, isr, NULL);
    enter(F);
    call(F, 10);
    cysp_sim_cpu_raise(&sim, IRQ);
    call(G, 300);
    leave(F);
    dump();
    assert_events(F, 0, 10, 310);
    assert_events(ISR, 0, 5000, 5000);
}

TEST(event_sums_pass_32_bits)
{
    const uint64_t cycles = CYSP_CFG_CHAIN_EVENTS ? 1000000 : 16000;
    const uint64_t calls = 2500000000 / cycles;
    start_counting();
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 2, 1);
    enter(MAIN);
    for (uint64_t i = 0; i < calls; i++) {
        call(F, cycles);
    }
    dump();
    assert_events(F, 0, 5000000000, 5000000000);
    assert_events(MAIN, 0, 0, 5000000000);
}

/* CYCCNT does not wrap, but at two events a cycle a chain does. */
TEST(a_silent_call_of_more_than_32_bits_of_events_is_flagged)
{
    start_counting();
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 2, 1);
    call(F, 0);
    call(G, 10);
    call(F, 3000000000);
    dump();
    assert_row(F, 2, 3000000000, 3000000000, PROFILE_LOWER_BOUND);
    assert_true(rig_row(F)->events[0].lower_bound);
    assert_true(rig_row(F)->events[0].self <= 6000000000);
    assert_events(G, 0, 20, 20);
}

TEST(a_long_silence_is_no_doubt_if_no_counter_wraps)
{
    start_counting();
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 100000);
    call(F, 4000000000);
    dump();
    assert_events(F, 0, 40000, 40000);
}

/* This timer takes over an hour to wrap, and a chain 43 seconds. */
TEST(a_slow_timer_doubts_a_chain_only_after_a_long_silence)
{
    rig_power_on(CYSP_SIM_M55);
    cysp_use_timer(&(struct cysp_timer){.read = rig_read_timer, .hz = 1000000, .bits = 32});
    rig_start();
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 1);
    for (int i = 0; i < 100 && CYSP_CFG_CHAIN_EVENTS; i++) {
        call(G, RIG_HZ / 2);
    }
    call(F, 60ULL * RIG_HZ);
    dump();
    assert_true(rig_row(F)->events[0].lower_bound);
    if (CYSP_CFG_CHAIN_EVENTS) {
        assert_events(G, 0, 50ULL * RIG_HZ, 50ULL * RIG_HZ);
    }
}

TEST(events_may_change_in_mid_call)
{
    start_counting();
    cysp_sim_set_rate(&sim, LOADS, 1, 4);
    enter(MAIN);
    call(F, 1000);
    enter(F);
    work(1000);
    assert_int_equal(cysp_select_events((uint16_t[]){LOADS}, 1), CYSP_OK);
    work(400);
    leave(F);
    call(F, 40);
    dump();
    assert_string_equal(profile.events.items[0].name, "LD_RETIRED");
    assert_false(profile.events.items[LAST].available);
    assert_row(F, 2, 440, 440, EXACT);
    assert_events(F, 0, 110, 110);
    assert_events(MAIN, 0, 0, 110);
    assert_whole_run(440);
}

TEST(events_that_the_chip_cannot_count_are_unavailable)
{
    start_on(CYSP_SIM_M4);
    assert_int_equal(cysp_select_events((uint16_t[]){LOADS}, 1), CYSP_ERR_NO_PMU);
    assert_int_equal(cysp_enable_overflow_interrupt(), CYSP_ERR_NO_PMU);
    call(F, 10);
    call(F, 10);
    dump();
    assert_row(F, 2, 20, 20, EXACT);
    assert_false(profile.events.items[0].available);
    assert_int_equal(sim.stats.absent_accesses, 0);

    rig_power_on(CYSP_SIM_M55);
    sim.features.pmu_counters = 2;
    rig_start();
    dump();
    assert_true(profile.events.items[0].available);
    assert_false(profile.events.items[LAST].available);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_chosen_event_has_its_own_count),
        cmocka_unit_test(a_million_events_in_a_silent_call_are_exact_or_flagged),
        cmocka_unit_test(a_short_call_takes_the_same_path_whatever_the_clock_reads),
        cmocka_unit_test(ticks_make_a_million_events_exact),
        cmocka_unit_test(the_overflow_interrupt_makes_a_million_events_exact),
        cmocka_unit_test(a_late_overflow_interrupt_adds_no_second_wrap),
        cmocka_unit_test(an_overflow_interrupt_held_off_for_many_wraps_is_flagged),
        cmocka_unit_test(a_counter_may_wrap_between_any_two_accesses),
        cmocka_unit_test(the_hooks_own_events_are_taken_out),
        cmocka_unit_test(handlers_and_recursion_count_events_once),
        cmocka_unit_test(event_sums_pass_32_bits),
        cmocka_unit_test(a_silent_call_of_more_than_32_bits_of_events_is_flagged),
        cmocka_unit_test(a_long_silence_is_no_doubt_if_no_counter_wraps),
        cmocka_unit_test(a_slow_timer_doubts_a_chain_only_after_a_long_silence),
        cmocka_unit_test(events_may_change_in_mid_call),
        cmocka_unit_test(events_that_the_chip_cannot_count_are_unavailable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
