/* SPDX-License-Identifier: MIT */
/* The function profiler and its clocks on each side of every size at which they change method. */
#include "cold.h"

#include "../../core/src/cysp_clock.h"
#include "../../core/src/cysp_profiler.h"

#define BIT(n) (UINT64_C(1) << (n))

static void work_with_ticks(uint64_t cycles)
{
    for (; cycles > BIT(31); cycles -= BIT(31)) {
        work(BIT(31));
        cysp_tick();
    }
    work(cycles);
}

static void long_call(uintptr_t function, uint64_t cycles)
{
    enter(function);
    work_with_ticks(cycles);
    leave(function);
}

CASE(calls_are_exact_on_each_side_of_every_power_of_two)
{
    start_on(CYSP_SIM_M4);
    for (unsigned bits = 1; bits < 38; bits++) {
        for (uint64_t cycles = BIT(bits) - 1; cycles <= BIT(bits) + 1; cycles++) {
            cysp_reset();
            enter(MAIN);
            long_call(F, cycles);
            long_call(F, cycles + 1);
            long_call(F, cycles - 1);
            long_call(G, 0);
            long_call(G, cycles);
            leave(MAIN);
            dump();
            assert_row(F, 3, 3 * cycles, 3 * cycles, EXACT);
            assert_extremes(F, cycles - 1, cycles + 1);
            assert_extremes(G, 0, cycles);
            assert_row(MAIN, 1, 0, 4 * cycles, EXACT);
            assert_whole_run(4 * cycles);
        }
    }
}

CASE(a_call_may_begin_and_end_on_any_cycle_around_a_windows_edge)
{
    start_on(CYSP_SIM_M4);
    for (uint64_t round = 0; round < 64; round++) {
        const uint64_t lead = BIT(20 + round / 32) - round % 4, inner = round / 4 % 4;
        const bool recurses = round / 16 % 2;
        cysp_reset();
        enter(F), call(G, 0), leave(F);
        enter(F);
        work(lead);
        call(recurses ? F : G, inner);
        work(1);
        leave(F);
        dump();
        assert_row(F, 2 + recurses, lead + 1 + recurses * inner, lead + 1 + inner, EXACT);
        assert_row(G, 2 - recurses, !recurses * inner, !recurses * inner, EXACT);
    }
}

CASE(short_calls_sum_past_32_bits_in_the_first_and_last_rows)
{
    static const uintptr_t functions[] = {0x2000, 0x2020, 0x3FC0, 0x3FE0};
    const uint64_t calls = 20000, cycles = BIT(18) + 1;
    start_on(CYSP_SIM_M4);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        for (uint64_t left = calls; left--;) {
            call(functions[i], cycles);
        }
    }
    dump();
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        assert_row(functions[i], calls, calls * cycles, calls * cycles, EXACT);
    }
    assert_whole_run(4 * calls * cycles);
}

CASE(each_depth_up_to_the_limit_is_reported_and_forgotten_by_a_reset)
{
    start_on(CYSP_SIM_M4);
    for (uintptr_t depth = CYSP_CFG_DEPTH + 2; depth; depth--) {
        cysp_reset();
        for (uintptr_t i = 0; i < depth; i++) {
            enter(F + 32 * i);
        }
        for (uintptr_t i = depth; i--;) {
            leave(F + 32 * i);
        }
        dump_raw();
        assert_line('S', 0, NULL, 0, 256, depth, 0, depth, ANY, 0, depth > 64 ? depth - 64 : 0, 0,
                    0, 0, 0, 0);
    }
}

HANDLER(isr)
{
    call(ISR, 5);
}

HANDLER(return_with_no_exit_hook)
{
    enter(URGENT_ISR);
    jump_out_of(1);
}

HANDLER(call_after_that)
{
    enter(ISR);
    run_handler(CYSP_SIM_NMI, return_with_no_exit_hook);
    call(G, 3);
    leave(ISR);
}

CASE(a_handlers_next_call_shows_that_a_nested_one_has_returned)
{
    start_on(CYSP_SIM_M4);
    enter(F);
    run_handler(IRQ, call_after_that);
    work(4);
    leave(F);
    dump();
    assert_row(F, 1, 4, 4, EXACT);
    assert_row(G, 1, 3, 3, EXACT);
    assert_row(URGENT_ISR, 1, 0, 0, PROFILE_ESTIMATE);
    assert_int_equal(rig_loss("abandoned_call"), 1);
}

CASE(a_call_on_the_fast_path_may_be_entered_again_by_a_handler)
{
    start_on(CYSP_SIM_M4);
    call(ISR, 100);
    enter(ISR);
    work(20);
    run_handler(IRQ, isr);
    dump();
    assert_row(ISR, 3, 125, 125, PROFILE_OPEN);
    work(BIT(21));
    leave(ISR);
    dump();
    assert_row(ISR, 3, BIT(21) + 125, BIT(21) + 125, EXACT);
}

/* Returns whether the NMI came. */
static bool calibrate_with_an_nmi_at(uint64_t step)
{
    start_on(CYSP_SIM_M4);
    sim.cpu.access_cycles = 3;
    cysp_sim_cpu_set_handler(&sim, CYSP_SIM_NMI, isr, NULL);
    cysp_sim_cpu_raise_before(&sim, CYSP_SIM_NMI, step);
    enter(F);
    return !sim.cpu.raise_in;
}

CASE(an_nmi_at_any_step_leaves_the_calibration_as_it_would_have_been)
{
    struct cysp_cost undisturbed[CYSP_PAIRS][CYSP_CHANNELS];
    calibrate_with_an_nmi_at(0);
    memcpy(undisturbed, cysp_hook_costs, sizeof undisturbed);
    assert_int_equal(undisturbed[CYSP_PAIR_FAST][0].inside, 3); /* each hook reads the clock once */
    assert_int_equal(undisturbed[CYSP_PAIR_FAST][0].pair, 6);
    for (uint64_t step = 1; calibrate_with_an_nmi_at(step); step++) {
        assert_memory_equal(cysp_hook_costs, undisturbed, sizeof undisturbed);
    }
}

static uint64_t handler_delay;

HANDLER(late_tick)
{
    const uint64_t delay = handler_delay;
    handler_delay = 0;
    work(delay);
    cysp_tick();
}

/* The mask and the handler's delay each hide up to one wrap, with or without a reading between. */
CASE(systick_is_exact_for_every_phase_of_a_mask_and_a_late_handler)
{
    const uint64_t period = 4;
    for (uint64_t round = 0; round < 2048; round++) {
        const uint64_t phase = round % 4, held = round / 4 % 8, delay = round / 32 % 8;
        const uint64_t read_at = round / 256;
        if (phase + held >= 2 * period || (phase + held) % period + delay >= 2 * period) {
            continue;
        }
        rig_power_on(CYSP_SIM_M0);
        rig_run_systick(1000, late_tick);
        rig_start();
        rig_run_systick((uint32_t)period, late_tick);
        cysp_clock_now();
        work(2 * period + phase);
        const uint64_t origin = cysp_clock_now() - sim.now, changes = cysp_clock.disturbances;
        cysp_sim_cpu_set_primask(&sim, true);
        for (uint64_t cycle = 1; cycle <= held; cycle++) {
            work(1);
            if (cycle == read_at) {
                assert_int_equal(cysp_clock_now() - origin, sim.now);
            }
        }
        handler_delay = phase + held >= period ? delay : 0;
        cysp_sim_cpu_set_primask(&sim, false);
        work(period);
        assert_int_equal(cysp_clock_now() - origin, sim.now);
        assert_int_equal(cysp_clock.disturbances, changes);
    }
}

CASE(systick_one_above_its_reload_value_has_been_reprogrammed)
{
    rig_power_on(CYSP_SIM_M0);
    rig_run_systick(100, NULL);
    rig_start();
    cysp_sim_set_counter(&sim, CYSP_SIM_SYSTICK_VAL, 0);
    cysp_clock_now();
    const uint32_t before = cysp_clock.disturbances;
    cysp_sim_set_counter(&sim, CYSP_SIM_SYSTICK_VAL, 99);
    cysp_clock_now();
    cysp_sim_set_counter(&sim, CYSP_SIM_SYSTICK_VAL, 0);
    cysp_clock_now();
    assert_int_equal(cysp_clock.disturbances, before);
    cysp_sim_set_counter(&sim, CYSP_SIM_SYSTICK_VAL, 100);
    cysp_clock_now();
    assert_int_equal(cysp_clock.disturbances, before + 1);
}

static uint32_t reads, reads_in_a_step;

static uint32_t read_slow_timer(void)
{
    return reads++ / reads_in_a_step;
}

CASE(a_slow_timer_is_given_a_whole_step_to_show_that_it_moves)
{
    for (uint32_t hz = 1000; hz <= RIG_HZ; hz *= 10) {
        for (int is_stuck = 0; is_stuck < 2; is_stuck++) {
            rig_power_on(CYSP_SIM_M4);
            reads = 0;
            reads_in_a_step = is_stuck ? UINT32_MAX : RIG_HZ / hz + 500;
            cysp_use_timer(&(struct cysp_timer){.read = read_slow_timer, .hz = hz, .bits = 32});
            assert_int_equal(cysp_start(RIG_HZ), CYSP_OK);
            dump_raw();
            assert_int_equal(raw_field('H', 0, 1), is_stuck ? RIG_HZ : hz);
            assert_int_equal(raw_field('H', 0, 3) & 0x18, is_stuck ? 0 : 0x10); /* not sleep */
            assert_true(!is_stuck || reads < RIG_HZ / hz + 2000);
        }
    }
}

CASE(a_count_is_widened_forwards_or_to_the_nearest)
{
    const uint64_t known = 5 * WRAP + 0xFFF0;
    for (unsigned bits = 8; bits <= 32; bits += 8) {
        const uint32_t mask = (uint32_t)(BIT(bits) - 1);
        const uint64_t steps[] = {0, 1, mask / 2, BIT(bits - 1), mask};
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            const uint64_t later = known + steps[i];
            assert_int_equal(cysp_widen(known, (uint32_t)later & mask, mask), later);
            assert_int_equal(cysp_widen_nearest(known, (uint32_t)later & mask, mask),
                             i < 3 ? later : later - BIT(bits));
        }
    }
}

CASE(lanes_of_16_bits_do_not_carry)
{
    assert_int_equal(cysp_port_pack16(0xABCD1234, 0xEF015678), 0x56781234);
    assert_int_equal(cysp_port_add16(0x8003FFFF, 0x80050003), 0x00080002);
    assert_int_equal(cysp_port_sub16(0x00030001, 0x00050003), 0xFFFEFFFE);
}

CASE(zeroing_stops_at_its_size)
{
    for (size_t count = 0; count < 13; count++) {
        uint32_t words[16];
        memset(words, 0xFF, sizeof words);
        cysp_zero(words + 1, count * sizeof *words);
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            assert_int_equal(words[i], i && i <= count ? 0 : UINT32_MAX);
        }
    }
}
