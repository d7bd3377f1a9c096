/* SPDX-License-Identifier: MIT */
/* Finding a clock, and reading each kind. */
#include "core_checks.h"

#define assert_clock(words) assert_non_null(strstr(profile.clock, words))

static void check_clock_counts(const char *clock_name)
{
    assert_int_equal(rig_start(), CYSP_OK);
    call(F, 1000);
    call(F, 234);
    dump();
    assert_row(F, 2, 1234, 1234, EXACT);
    assert_clock(clock_name);
    assert_whole_run(1234);
}

TEST(trcena_is_set_before_any_dwt_access)
{
    rig_power_on(CYSP_SIM_M4);
    check_clock_counts("CYCCNT");
    assert_int_equal(sim.stats.before_trcena, 0);
    assert_int_equal(sim.stats.systick_writes, 0);
}

TEST(the_m7s_lock_is_opened_though_trcena_is_set)
{
    rig_power_on(CYSP_SIM_M7);
    cysp_sim_write(&sim, CYSP_DEMCR, 4, CYSP_DEMCR_TRCENA);
    check_clock_counts("CYCCNT");
    assert_int_equal(sim.stats.locked_writes, 0);
}

TEST(a_running_cyccnt_is_never_written)
{
    rig_power_on(CYSP_SIM_M55);
    cysp_sim_write(&sim, CYSP_DEMCR, 4, CYSP_DEMCR_TRCENA);
    cysp_sim_write(&sim, CYSP_DWT_CTRL, 4, CYSP_DWT_CTRL_CYCCNTENA);
    work(5000);
    check_clock_counts("CYCCNT");
    cysp_stop();
    cysp_reset();
    cysp_start(RIG_HZ);
    assert_int_equal(sim.stats.cyccnt_writes, 0);
    assert_int_equal(cysp_sim_counter(&sim, CYSP_SIM_CYCCNT), sim.now);
}

TEST(the_pmu_or_systick_can_be_asked_for)
{
    rig_power_on(CYSP_SIM_M55);
    assert_int_equal(cysp_use_clock(CYSP_CLOCK_PMU), CYSP_OK);
    check_clock_counts("PMU");
    assert_int_equal(sim.stats.cyccnt_writes, 0);
    assert_int_equal(cysp_use_clock(CYSP_CLOCK_CYCCNT), CYSP_ERR_STARTED);
    rig_power_on(CYSP_SIM_M4);
    cysp_use_clock(CYSP_CLOCK_SYSTICK);
    check_clock_counts("SysTick");
}

static uint32_t read_stuck_timer(void)
{
    return 7;
}

TEST(a_clock_that_is_absent_or_stuck_gives_way_to_systick)
{
    rig_power_on(CYSP_SIM_M23);
    check_clock_counts("SysTick");
    rig_power_on(CYSP_SIM_M4);
    sim.features.dwt = false;
    check_clock_counts("SysTick");
    rig_power_on(CYSP_SIM_M55);
    sim.features.cyccnt_stuck = true;
    check_clock_counts("SysTick");
    rig_power_on(CYSP_SIM_M4);
    cysp_use_clock(CYSP_CLOCK_PMU);
    check_clock_counts("SysTick");
    assert_int_equal(sim.stats.absent_accesses, 0);
    rig_power_on(CYSP_SIM_M4);
    cysp_use_timer(&(struct cysp_timer){.read = read_stuck_timer, .hz = 1000000, .bits = 32});
    check_clock_counts("SysTick");
    assert_int_equal(profile.clock_hz, RIG_HZ);
}

TEST(with_no_usable_clock_start_says_why)
{
    rig_power_on(CYSP_SIM_M23);
    sim.features.systick = false;
    assert_int_equal(cysp_start(0), CYSP_ERR_ARGUMENT);
    assert_int_equal(cysp_start(RIG_HZ), CYSP_ERR_NO_CLOCK);
    call(F, 10);
    assert_false(rig_dump(0));

    rig_power_on(CYSP_SIM_M23);
    rig_run_systick(1000, NULL);
    cysp_sim_write(&sim, CYSP_SYST_CSR, 4, CYSP_SYST_CSR_ENABLE);
    assert_int_equal(cysp_start(RIG_HZ), CYSP_ERR_SYSTICK_SOURCE);
    assert_int_equal(cysp_use_timer(&(struct cysp_timer){.bits = 32}), CYSP_ERR_ARGUMENT);
    assert_int_equal(cysp_use_timer(&(struct cysp_timer){.read = rig_read_timer}),
                     CYSP_ERR_ARGUMENT);
    assert_int_equal(cysp_use_timer(&(struct cysp_timer){.read = rig_read_timer, .bits = 32}),
                     CYSP_OK);
    assert_int_equal(cysp_start(RIG_HZ), CYSP_OK);
}

TEST(a_clock_that_is_switched_off_flags_every_row)
{
    start_on(CYSP_SIM_M4);
    enter(F);
    work(10);
    cysp_sim_write(&sim, CYSP_DEMCR, 4, CYSP_DEMCR_TRCENA);
    cysp_sim_write(&sim, CYSP_DWT_CTRL, 4, 0);
    work(90);
    leave(F);
    dump();
    assert_row(F, 1, 10, 10, PROFILE_LOWER_BOUND);
}

static void start_on_systick(uint32_t period, cysp_sim_handler *handler)
{
    rig_power_on(CYSP_SIM_M0);
    rig_run_systick(period, handler);
    assert_int_equal(rig_start(), CYSP_OK);
}

/* Leaves SysTick `cycles` after a wrap, and the numbers at zero. */
static void reset_at_phase(uint64_t cycles)
{
    work(cysp_sim_counter(&sim, CYSP_SIM_SYSTICK_VAL) + cycles);
    cysp_reset();
}

TEST(a_running_systick_is_never_written_nor_its_flag_cleared)
{
    start_on_systick(1000, NULL);
    uint64_t control_reads = sim.stats.systick_ctrl_reads;
    for (int i = 0; i < 10; i++) {
        call(F, 999);
        cysp_tick();
    }
    assert_int_equal(sim.stats.systick_ctrl_reads, control_reads);
    dump();
    assert_row(F, 10, 9990, 9990, EXACT);
    assert_int_equal(sim.stats.systick_writes, 3); /* this test's own */
}

TEST(a_tick_recovers_whole_silent_periods)
{
    for (uint64_t phase = 0; phase < 1000; phase += 111) {
        start_on_systick(1000, rig_tick_handler);
        reset_at_phase(phase);
        call(F, 10000);
        call(G, 1000);
        call(G, 2500);
        dump();
        assert_row(F, 1, 10000, 10000, EXACT);
        assert_row(G, 2, 3500, 3500, EXACT);
        assert_whole_run(13500);
    }
}

HANDLER(instrumented_tick)
{
    enter(ISR);
    cysp_tick();
    leave(ISR);
}

TEST(a_silent_period_is_not_charged_to_systicks_handler)
{
    start_on_systick(1000, instrumented_tick);
    reset_at_phase(1);
    call(F, 10000);
    dump();
    assert_row(F, 1, 10000, 10000, EXACT);
    assert_row(ISR, 10, 0, 0, EXACT);
}

HANDLER(long_isr)
{
    call(ISR, 5000);
}

TEST(a_silent_period_stays_with_the_handler_that_systick_interrupted)
{
    start_on_systick(1000, rig_tick_handler);
    sim.nvic.priority[IRQ] = 0x80;
    cysp_sim_cpu_set_handler(&sim, IRQ, long_isr, NULL);
    enter(F);
    cysp_sim_cpu_raise(&sim, IRQ);
    leave(F);
    dump();
    assert_row(F, 1, 0, 0, EXACT);
    assert_row(ISR, 1, 5000, 5000, EXACT);
}

TEST(a_wrap_pending_under_a_mask_counts_once)
{
    start_on_systick(1000, rig_tick_handler);
    reset_at_phase(100);
    cysp_sim_cpu_set_primask(&sim, true);
    call(F, 1200);
    call(G, 100);
    cysp_sim_cpu_set_primask(&sim, false);
    call(G, 3000);
    dump();
    assert_row(F, 1, 1200, 1200, EXACT);
    assert_row(G, 2, 3100, 3100, EXACT);
    assert_whole_run(4300);
}

HANDLER(slow_to_tick)
{
    work(100);
    cysp_tick();
}

/* The handler starts 950 cycles late, so SysTick is pending again when it calls cysp_tick. */
TEST(a_wrap_during_a_late_handler_counts_once)
{
    for (int hook_sees_first_wrap = 0; hook_sees_first_wrap < 2; hook_sees_first_wrap++) {
        start_on_systick(1000, slow_to_tick);
        reset_at_phase(400);
        enter(F);
        cysp_sim_cpu_set_primask(&sim, true);
        work(1450);
        if (hook_sees_first_wrap) {
            call(G, 0);
        }
        cysp_sim_cpu_set_primask(&sim, false);
        leave(F);
        dump();
        assert_row(F, 1, 1650, 1650, EXACT);
    }
}

TEST(systick_may_wrap_between_any_two_reads)
{
    for (uint64_t phase = 900; phase < 1000; phase++) {
        start_on_systick(1000, instrumented_tick);
        call(F, 0);
        reset_at_phase(phase);
        uint64_t began = sim.now;
        sim.cpu.access_cycles = 3;
        call(F, 1);
        call(F, 2950);
        sim.cpu.access_cycles = 0;
        dump();
        assert_whole_run(sim.now - began);
    }
}

TEST(reprogramming_systick_flags_only_the_calls_then_open)
{
    start_on(CYSP_SIM_M0);
    enter(F);
    work(500);
    rig_run_systick(1000, rig_tick_handler);
    work(50);
    leave(F);
    call(G, 5000);
    dump();
    assert_row(F, 1, 0, 0, PROFILE_LOWER_BOUND);
    assert_row(G, 1, 5000, 5000, EXACT);
    assert_int_equal(rig_loss("clock_disturbed"), 1);
}

TEST(calls_are_flagged_while_an_old_period_runs_out)
{
    start_on_systick(100000, NULL);
    reset_at_phase(10);
    cysp_sim_write(&sim, CYSP_SYST_RVR, 4, 999);
    call(F, 500);
    call(G, 99500);
    call(MAIN, 500);
    dump();
    assert_true(rig_row(F)->flags & PROFILE_LOWER_BOUND);
    assert_true(rig_row(G)->flags & PROFILE_LOWER_BOUND);
    assert_row(MAIN, 1, 500, 500, EXACT);
}

TEST(an_old_period_ends_when_its_count_is_within_the_new_one)
{
    for (uint32_t left = 999; left <= 1000; left++) {
        start_on_systick(100000, NULL);
        reset_at_phase(100000 - left);
        cysp_sim_write(&sim, CYSP_SYST_RVR, 4, 999);
        call(F, 500);
        dump();
        assert_int_equal(rig_row(F)->flags, left == 999 ? EXACT : PROFILE_LOWER_BOUND);
    }
}

TEST(a_timer_may_have_any_width_and_direction)
{
    for (uint8_t bits = 1; bits <= 64; bits++) {
        for (int down = 0; down < 2; down++) {
            rig_power_on(CYSP_SIM_M0);
            sim.features.timer_bits = MIN(bits, 32);
            sim.features.timer_counts_down = down;
            cysp_use_timer(&(struct cysp_timer){rig_read_timer, 1000000, 0, bits, down, false});
            assert_int_equal(rig_start(), CYSP_OK);
            uint64_t almost_a_wrap = (UINT64_C(1) << MIN(bits, 32)) - 1;
            enter(MAIN);
            for (int i = 0; i < 5; i++) {
                call(F, almost_a_wrap * 100);
            }
            dump();
            assert_row(MAIN, 1, 0, 5 * almost_a_wrap, PROFILE_OPEN);
            assert_extremes(F, almost_a_wrap, almost_a_wrap);
            assert_int_equal(profile.clock_hz, 1000000);
        }
    }
}

/* Instrumented, as a user's own function may well be. */
static uint32_t read_down_from_999(void)
{
    call(G, 0);
    rig_read_timer();
    return (uint32_t)(999 - sim.now % 1000);
}

TEST(a_timer_may_have_any_period)
{
    rig_power_on(CYSP_SIM_M0);
    cysp_use_timer(
        &(struct cysp_timer){.read = read_down_from_999, .period = 1000, .counts_down = true});
    assert_int_equal(rig_start(), CYSP_OK);
    for (int i = 0; i < 10; i++) {
        call(F, 777);
    }
    dump();
    assert_row(F, 10, 7770, 7770, EXACT);
    assert_null(rig_row(G));
    assert_true(rig_has_note("(1000 cycles)"));
}

TEST(the_profile_says_whether_its_clock_counts_sleep)
{
    start_on(CYSP_SIM_M4);
    dump();
    assert_clock("does not count sleep");
    rig_power_on(CYSP_SIM_M4);
    cysp_use_timer(&(struct cysp_timer){rig_read_timer, 1000000, 0, 32, false, true});
    rig_start();
    enter(F);
    work(1000);
    cysp_sim_cpu_sleep(&sim, RIG_HZ);
    leave(F);
    dump();
    assert_row(F, 1, 1000010, 1000010, EXACT);
    assert_clock("which counts sleep");
}

TEST(times_follow_an_announced_change_of_rate)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    call(F, 1000);
    enter(G);
    work(300);
    cysp_set_clock(RIG_HZ / 4);
    work(300);
    leave(G);
    call(F, 1000);
    cysp_set_clock(RIG_HZ * 10);
    work(50);
    dump();
    assert_row(F, 2, 2000, 2000, EXACT);
    assert_int_equal(rig_row(F)->self_ns, 10000 + 40000);
    assert_int_equal(rig_row(G)->self_ns, 3000 + 12000);
    assert_int_equal(rig_row(MAIN)->total_ns, 65050);
    assert_int_equal(profile.ns, 65050);
    cysp_reset();
    dump();
    assert_int_equal(profile.time, PROFILE_TIME_ONE_RATE);
    assert_int_equal(profile.clock_hz, RIG_HZ * 10);
}

TEST(the_rate_may_change_before_the_first_hook)
{
    start_on(CYSP_SIM_M4);
    work(1000);
    cysp_set_clock(RIG_HZ / 4);
    call(F, 1000);
    dump();
    assert_int_equal(rig_row(F)->self_ns, 40000);
    assert_int_equal(profile.ns, 50000);
}

TEST(an_unannounced_change_of_rate_makes_times_unknown)
{
    start_on(CYSP_SIM_M4);
    call(F, 1000);
    cysp_start(RIG_HZ / 4);
    dump();
    assert_int_equal(profile.time, PROFILE_TIME_UNKNOWN);
}

TEST(a_timer_with_its_own_rate_ignores_the_cores)
{
    rig_power_on(CYSP_SIM_M4);
    cysp_use_timer(&(struct cysp_timer){.read = rig_read_timer, .hz = 1000000, .bits = 32});
    rig_start();
    cysp_set_clock(RIG_HZ / 4);
    dump();
    assert_int_equal(profile.time, PROFILE_TIME_ONE_RATE);
    assert_int_equal(profile.clock_hz, 1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trcena_is_set_before_any_dwt_access),
        cmocka_unit_test(the_m7s_lock_is_opened_though_trcena_is_set),
        cmocka_unit_test(a_running_cyccnt_is_never_written),
        cmocka_unit_test(the_pmu_or_systick_can_be_asked_for),
        cmocka_unit_test(a_clock_that_is_absent_or_stuck_gives_way_to_systick),
        cmocka_unit_test(with_no_usable_clock_start_says_why),
        cmocka_unit_test(a_clock_that_is_switched_off_flags_every_row),
        cmocka_unit_test(a_running_systick_is_never_written_nor_its_flag_cleared),
        cmocka_unit_test(a_tick_recovers_whole_silent_periods),
        cmocka_unit_test(a_silent_period_is_not_charged_to_systicks_handler),
        cmocka_unit_test(a_silent_period_stays_with_the_handler_that_systick_interrupted),
        cmocka_unit_test(a_wrap_pending_under_a_mask_counts_once),
        cmocka_unit_test(a_wrap_during_a_late_handler_counts_once),
        cmocka_unit_test(systick_may_wrap_between_any_two_reads),
        cmocka_unit_test(reprogramming_systick_flags_only_the_calls_then_open),
        cmocka_unit_test(calls_are_flagged_while_an_old_period_runs_out),
        cmocka_unit_test(an_old_period_ends_when_its_count_is_within_the_new_one),
        cmocka_unit_test(a_timer_may_have_any_width_and_direction),
        cmocka_unit_test(a_timer_may_have_any_period),
        cmocka_unit_test(the_profile_says_whether_its_clock_counts_sleep),
        cmocka_unit_test(times_follow_an_announced_change_of_rate),
        cmocka_unit_test(the_rate_may_change_before_the_first_hook),
        cmocka_unit_test(an_unannounced_change_of_rate_makes_times_unknown),
        cmocka_unit_test(a_timer_with_its_own_rate_ignores_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
