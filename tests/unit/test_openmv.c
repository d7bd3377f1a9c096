/* SPDX-License-Identifier: MIT */
/* OpenMV's adapter on simulated registers. At 100 MHz a tick is 100 cycles. */
#include "../../core/adapters/openmv/omv_profiler.h"
#include "core_checks.h"

#define US(ticks) ((uint64_t)(ticks) * (RIG_HZ / 1000000))

enum {
    LOADS = 0x06,
    BUS_ACCESSES = 0x19
};

uint32_t SystemCoreClock;

static void start_in(uint32_t mode)
{
    SystemCoreClock = RIG_HZ;
    rig_power_on(CYSP_CFG_EVENTS ? CYSP_SIM_M55 : CYSP_SIM_M4);
    omv_profiler_init();
    sim.cpu.access_cycles = 0;
    omv_profiler_set_mode(mode);
}

static const omv_profiler_data_t *record_of(uintptr_t function)
{
    size_t count;
    const omv_profiler_data_t *records = omv_profiler_get_data(&count);
    for (size_t i = 0; i < count; i++) {
        if ((uintptr_t)records[i].func_addr == function) {
            return &records[i];
        }
    }
    return NULL;
}

#define assert_record(function, calls, min, max, total)                                            \
    (assert_non_null(record_of(function)),                                                         \
     assert_int_equal(record_of(function)->call_count, calls),                                     \
     assert_int_equal(record_of(function)->min_ticks, min),                                        \
     assert_int_equal(record_of(function)->max_ticks, max),                                        \
     assert_int_equal(record_of(function)->total_ticks, total),                                    \
     assert_int_equal(record_of(function)->total_cycles, US(total)),                               \
     assert_int_equal(record_of(function)->flags, EXACT))

static void call_f_then_g(uint64_t own_ticks, uint64_t callee_ticks)
{
    enter(F);
    work(US(own_ticks));
    call(G, US(callee_ticks));
    leave(F);
}

/* The call with the least of its own is the longest. The first is slow, and the others fast. */
static void three_calls(void)
{
    call_f_then_g(20, 5);
    call_f_then_g(10, 90);
    call_f_then_g(30, 7);
}

HANDLER(busy_handler)
{
    enter(ISR);
    call(G, US(2000));
    call(G, US(3000));
    leave(ISR);
}

TEST(inclusive_mode_has_callees_in)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    three_calls();
    assert_record(F, 3, 25, 100, 162);
    assert_record(G, 3, 5, 90, 102);
}

TEST(exclusive_mode_has_its_own_extremes)
{
    start_in(OMV_PROFILER_EXCLUSIVE);
    three_calls();
    assert_record(F, 3, 10, 30, 60);
    assert_record(G, 3, 5, 90, 102);
}

TEST(records_come_in_order_of_first_return_with_the_latest_call_site)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    assert_int_equal(omv_profiler_get_size(), 0);
    enter(MAIN);
    three_calls();
    call(G, 1);
    const omv_profiler_data_t *records = omv_profiler_get_data();
    assert_int_equal(omv_profiler_get_size(), 2 * (40 + 8 * CYSP_CFG_EVENTS));
    assert_int_equal(records[0].func_addr, G);
    assert_int_equal(records[0].call_addr, RIG_STACK_TOP - RIG_FRAME_BYTES);
    assert_int_equal(records[1].func_addr, F);
    assert_ptr_equal((omv_profiler_get_data)(), records);
}

TEST(calls_go_on_being_counted_while_a_reader_has_the_lock)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    call(F, US(10));
    assert_true(mutex_try_lock(omv_profiler_lock(), MUTEX_TID_IDE));
    call_f_then_g(1, 2);
    assert_record(F, 1, 10, 10, 10);
    assert_null(record_of(G));
    mutex_unlock(omv_profiler_lock(), MUTEX_TID_IDE);
    assert_record(F, 2, 3, 10, 13);

    assert_true(mutex_try_lock(omv_profiler_lock(), MUTEX_TID_IDE));
    omv_profiler_reset();
    assert_record(F, 2, 3, 10, 13);
    mutex_unlock(omv_profiler_lock(), MUTEX_TID_IDE);
    assert_int_equal(omv_profiler_get_size(), 0);
}

TEST(a_call_open_across_a_reset_has_no_extremes)
{
    start_in(OMV_PROFILER_EXCLUSIVE);
    enter(F);
    call(G, US(50));
    omv_profiler_reset();
    work(US(4));
    leave(F);
    assert_int_equal(record_of(F)->total_ticks, 4);
    assert_int_equal(record_of(F)->call_addr, RIG_STACK_TOP);
    assert_int_equal(record_of(F)->flags, CYSP_FUNCTION_NO_EXTREMES);
    call(F, US(9));
    assert_record(F, 2, 9, 9, 13);
}

TEST(an_interrupt_is_not_part_of_the_call)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    cysp_sim_cpu_set_handler(&sim, IRQ, busy_handler, NULL);
    enter(F);
    work(US(400));
    cysp_sim_cpu_raise(&sim, IRQ);
    call(G, US(600));
    leave(F);
    assert_record(F, 1, 1000, 1000, 1000);
    if (OMV_PROFILER_IRQ_ENABLE) {
        assert_record(ISR, 1, 5000, 5000, 5000);
        assert_record(G, 3, 600, 3000, 5600);
    } else {
        assert_null(record_of(ISR));
        assert_record(G, 1, 600, 600, 600);
    }
    dump();
    assert_whole_run(US(6000));
}

TEST(recursion_counts_once)
{
    for (uint32_t mode = 0; mode < 2; mode++) {
        start_in(mode);
        for (unsigned depth = 0; depth < 10; depth++) {
            enter(F);
            work(US(100));
        }
        for (unsigned depth = 0; depth < 10; depth++) {
            leave(F);
        }
        assert_record(F, 10, 100, mode == OMV_PROFILER_INCLUSIVE ? 1000 : 100, 1000);
    }
}

TEST(calls_below_the_stack_are_counted_and_flagged)
{
    start_in(OMV_PROFILER_EXCLUSIVE);
    for (uintptr_t depth = 0; depth < 40; depth++) {
        enter(0x4000 + 32 * depth);
        work(US(3));
    }
    for (uintptr_t depth = 40; depth--;) {
        leave(0x4000 + 32 * depth);
    }
    assert_int_equal(omv_profiler_get_size(), 40 * sizeof(omv_profiler_data_t));
    assert_record(0x4000 + 32 * 31, 1, 3, 3, 3);
    assert_int_equal(record_of(0x4000 + 32 * 32)->call_count, 1);
    assert_true(record_of(0x4000 + 32 * 32)->flags & CYSP_FUNCTION_LOWER_BOUND);
}

TEST(calls_left_by_a_jump_are_counted)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    enter(MAIN);
    for (unsigned i = 0; i < 10; i++) {
        enter(F);
        enter(G);
        jump_out_of(2);
    }
    leave(MAIN);
    assert_int_equal(record_of(F)->call_count, 10);
    assert_true(record_of(G)->flags & CYSP_FUNCTION_ESTIMATE);
}

TEST(a_call_may_outlast_the_clock)
{
    start_in(OMV_PROFILER_EXCLUSIVE);
    enter(F);
    for (unsigned seconds = 0; seconds < 100; seconds++) {
        work(RIG_HZ / 2);
        call(G, RIG_HZ / 2);
    }
    leave(F);
    assert_int_equal(record_of(F)->max_ticks, 50000000);
    assert_int_equal(record_of(F)->total_cycles, UINT64_C(5000000000));
}

TEST(ticks_follow_a_change_of_clock)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    call(F, 1000);
    cysp_set_clock(RIG_HZ / 10);
    call(F, 1000);
    assert_int_equal(record_of(F)->total_ticks, 10 + 100);
    assert_int_equal(record_of(F)->flags, CYSP_FUNCTION_ESTIMATE);
}

TEST(with_no_clock_rate_ticks_are_flagged)
{
    SystemCoreClock = 0;
    rig_power_on(CYSP_CFG_EVENTS ? CYSP_SIM_M55 : CYSP_SIM_M4);
    omv_profiler_init();
    sim.cpu.access_cycles = 0;
    call(F, 1000);
    assert_int_equal(record_of(F)->total_cycles, 1000);
    assert_int_equal(record_of(F)->total_ticks, 0);
    assert_int_equal(record_of(F)->flags, CYSP_FUNCTION_LOWER_BOUND);
}

TEST(setting_an_event_resets_even_with_no_such_counter)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    call(F, 1);
    omv_profiler_set_event(UINT32_MAX, LOADS);
    assert_int_equal(omv_profiler_get_size(), 0);
}

#if CYSP_CFG_EVENTS
TEST(events_follow_the_mode)
{
    for (uint32_t mode = 0; mode < 2; mode++) {
        start_in(mode);
        omv_profiler_set_event(7, BUS_ACCESSES);
        omv_profiler_set_event(0, LOADS);
        assert_true(cysp_sim_set_rate(&sim, BUS_ACCESSES, 1, 10));
        assert_true(cysp_sim_set_rate(&sim, LOADS, 1, 4));
        three_calls();
        uint64_t cycles = mode == OMV_PROFILER_INCLUSIVE ? US(162) : US(60);
        assert_int_equal(record_of(F)->total_events[7], cycles / 10);
        assert_int_equal(record_of(F)->total_events[0], cycles / 4);
    }
}

TEST(an_event_counter_that_wraps_is_flagged_or_exact)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    omv_profiler_set_event(0, LOADS);
    assert_true(cysp_sim_set_rate(&sim, LOADS, 1, 1));
    call(F, 1000000);
    assert_int_equal(record_of(F)->flags, CYSP_FUNCTION_EVENTS_LOWER_BOUND);
    cysp_sim_cpu_set_handler(&sim, CYSP_SIM_DEBUG_MONITOR, rig_tick_handler, NULL);
    assert_int_equal(cysp_enable_overflow_interrupt(), CYSP_OK);
    call(G, 1000000);
    assert_int_equal(record_of(G)->total_events[0], 1000000);
    assert_int_equal(record_of(G)->flags, EXACT);
}
#endif

TEST(numbers_that_outgrow_a_record_stop_and_are_flagged)
{
    start_in(OMV_PROFILER_INCLUSIVE);
    enter(F);
    for (int i = 0; i < 110; i++) {
        work(4000000000);
        cysp_tick();
    }
    leave(F);
    assert_int_equal(record_of(F)->max_ticks, UINT32_MAX);
    assert_int_equal(record_of(F)->total_ticks, 4400000000);
    assert_true(record_of(F)->flags & CYSP_FUNCTION_LOWER_BOUND);
}

TEST(a_clock_that_is_off_or_a_rate_that_is_lost_flags_every_record)
{
    for (int cause = 0; cause < 3; cause++) {
        start_in(OMV_PROFILER_INCLUSIVE);
        call(F, US(5));
        if (cause == 2) {
            cysp_start(RIG_HZ / 2);
        } else {
            cysp_sim_write(&sim, CYSP_DWT_CTRL, 4, 0);
        }
        if (cause == 1) {
            cysp_stop();
        }
        assert_true(record_of(F)->flags & CYSP_FUNCTION_LOWER_BOUND);
        assert_int_equal(record_of(F)->total_ticks, cause == 2 ? 0 : 5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inclusive_mode_has_callees_in),
        cmocka_unit_test(exclusive_mode_has_its_own_extremes),
        cmocka_unit_test(records_come_in_order_of_first_return_with_the_latest_call_site),
        cmocka_unit_test(calls_go_on_being_counted_while_a_reader_has_the_lock),
        cmocka_unit_test(a_call_open_across_a_reset_has_no_extremes),
        cmocka_unit_test(an_interrupt_is_not_part_of_the_call),
        cmocka_unit_test(recursion_counts_once),
        cmocka_unit_test(calls_below_the_stack_are_counted_and_flagged),
        cmocka_unit_test(calls_left_by_a_jump_are_counted),
        cmocka_unit_test(a_call_may_outlast_the_clock),
        cmocka_unit_test(numbers_that_outgrow_a_record_stop_and_are_flagged),
        cmocka_unit_test(a_clock_that_is_off_or_a_rate_that_is_lost_flags_every_record),
        cmocka_unit_test(ticks_follow_a_change_of_clock),
        cmocka_unit_test(with_no_clock_rate_ticks_are_flagged),
        cmocka_unit_test(setting_an_event_resets_even_with_no_such_counter),
#if CYSP_CFG_EVENTS
        cmocka_unit_test(events_follow_the_mode),
        cmocka_unit_test(an_event_counter_that_wraps_is_flagged_or_exact),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
