/* SPDX-License-Identifier: MIT */
/* The function profiler when hooks go missing: no privilege, NMIs, stops and ended tasks. It has
 * 4 functions, 32 frames and 3 contexts. */
#include "cold.h"

#include "../../core/src/cysp_profiler.h"

#include <cycspan/call_counts.h>
#include <cycspan/counters.h>

enum {
    DOUBTED = PROFILE_LOWER_BOUND | PROFILE_ESTIMATE
};

static const char tasks[8];

static void enter_many(uintptr_t function, unsigned calls)
{
    while (calls--) {
        enter(function);
    }
}

HANDLER(isr)
{
    call(ISR, 5);
}

HANDLER(stray_exit)
{
    __cyg_profile_func_exit((void *)ISR, NULL);
}

HANDLER(nesting_isr)
{
    enter(ISR);
    work(1);
    run_handler(CYSP_SIM_NMI, isr);
    leave(ISR);
}

CASE(a_stop_and_a_start_keep_an_open_call_unless_it_may_have_ended)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    enter(F);
    work(3);
    cysp_stop();
    call(G, 100);
    run_handler(IRQ, isr);
    cysp_task_switch(tasks, NULL);
    cysp_task_switch(NULL, NULL);
    cysp_start(RIG_HZ);
    work(4);
    dump();
    assert_row(F, 1, 7, 7, PROFILE_OPEN);
    cysp_stop();
    jump_out_of(1);
    leave(MAIN); /* not the innermost */
    cysp_start(RIG_HZ);
    work(100);
    dump();
    assert_row(F, 1, 7, 7, PROFILE_LOWER_BOUND);
    assert_row(MAIN, 1, 0, 7, PROFILE_LOWER_BOUND);
}

CASE(a_task_switch_inside_a_call_made_while_stopped_ends_the_open_calls)
{
    start_on(CYSP_SIM_M4);
    enter(F);
    cysp_stop();
    enter(G);
    cysp_task_switch(tasks, NULL);
    leave(G);
    cysp_reset();
    cysp_start(RIG_HZ);
    dump();
    assert_null(rig_row(F));
}

CASE(an_exit_in_a_handler_that_never_entered_is_a_loss)
{
    start_on(CYSP_SIM_M4);
    enter(F);
    run_handler(IRQ, stray_exit);
    work(2);
    leave(F);
    dump();
    assert_int_equal(rig_loss("unmatched_exit"), 1);
    assert_row(F, 1, 2, 2, EXACT);
    enter(F);
    cysp_stop();
    run_handler(IRQ, stray_exit);
    cysp_start(RIG_HZ);
    dump();
    assert_row(F, 2, 2, 2, PROFILE_LOWER_BOUND);
}

CASE(an_nmi_under_a_mask_is_no_loss_while_stopped)
{
    start_on(CYSP_SIM_M4);
    call(F, 1);
    cysp_stop();
    masked(run_handler(CYSP_SIM_NMI, isr));
    cysp_start(RIG_HZ);
    run_handler(IRQ, nesting_isr);
    dump();
    assert_row(ISR, 2, 6, 6, EXACT);
    assert_whole_run(7);
    enter(F);
    enter(G);
    masked(run_handler(CYSP_SIM_HARD_FAULT, isr));
    leave(G);
    leave(F);
    dump();
    assert_int_equal(rig_loss("nmi_in_hook"), 1);
    assert_row(G, 1, 5, 5, PROFILE_ESTIMATE);
    assert_row(F, 2, 1, 6, PROFILE_ESTIMATE);
    assert_row(ISR, 2, 6, 6, PROFILE_LOWER_BOUND);
    cysp_reset();
    call(ISR, 1);
    call(G, 1);
    dump();
    assert_row(ISR, 1, 1, 1, EXACT);
    assert_row(G, 1, 1, 1, EXACT);
}

CASE(an_unprivileged_call_flags_its_own_row_and_its_callers)
{
    start_on(CYSP_SIM_M4);
    unprivileged(call(G, 1), cysp_task_switch(tasks, "unseen"), cysp_task_end(NULL));
    call(G, 1);
    call(F, 1);
    enter(MAIN);
    unprivileged(call(G, 2), call(G, 2));
    leave(MAIN);
    cysp_stop();
    unprivileged(call(F, 1));
    dump();
    assert_int_equal(rig_loss("unprivileged_call"), 3);
    assert_int_equal(profile.contexts.count, 1);
    assert_row(G, 1, 1, 1, PROFILE_LOWER_BOUND);
    assert_row(F, 1, 1, 1, EXACT);
    assert_row(MAIN, 1, 4, 4, PROFILE_ESTIMATE);
}

CASE(an_open_unprivileged_call_keeps_its_flags_across_a_reset)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    unprivileged(enter(G));
    enter(F); /* as a system call would */
    cysp_reset();
    work(2);
    call(G, 1);
    dump();
    assert_int_equal(rig_loss("unprivileged_call"), 1);
    assert_row(MAIN, 1, 0, 3, PROFILE_ESTIMATE | PROFILE_OPEN);
    assert_row(F, 1, 2, 3, PROFILE_OPEN);
    assert_row(G, 1, 1, 1, PROFILE_LOWER_BOUND);
    leave(F);
    unprivileged(leave(G));
    cysp_reset();
    call(G, 1);
    dump();
    assert_row(MAIN, 1, 0, 1, PROFILE_OPEN);
    assert_row(G, 1, 1, 1, EXACT);
    assert_int_equal(profile.losses.count, 0);
}

CASE(one_missed_function_flags_no_neighbour)
{
    start_on(CYSP_SIM_M4);
    for (uintptr_t missed = F; missed < F + 16 * 70; missed += 16) {
        cysp_reset();
        unprivileged(call(missed, 1));
        const uintptr_t functions[] = {missed, missed + 16, missed - 16, missed + 512};
        for (size_t i = 0; i < COUNT_OF(functions); i++) {
            call(functions[i], 1);
        }
        dump();
        for (size_t i = 0; i < COUNT_OF(functions); i++) {
            assert_row(functions[i], 1, 1, 1, i ? EXACT : PROFILE_LOWER_BOUND);
        }
    }
}

CASE(a_task_that_ends_leaves_its_time_and_closes_its_calls)
{
    rig_power_on(CYSP_SIM_M4);
    cysp_task_switch(tasks, "early");
    cysp_task_end(tasks + 1);
    rig_start();
    enter(F);
    work(3);
    cysp_task_switch(tasks, "renamed");
    cysp_task_switch(tasks + 1, "second");
    cysp_task_end(tasks + 2);
    work(4);
    dump_raw();
    unsigned first = raw_field('C', 0, 1) != (uintptr_t)tasks;
    assert_line('C', first, "early", 0, (uintptr_t)tasks, 3, 0);
    assert_line('C', !first, "second", 0, (uintptr_t)tasks + 1, 4, 0);
    cysp_stop();
    cysp_task_end(tasks);
    dump();
    assert_row(F, 1, 3, 3, EXACT);
    assert_false(rig_row(F)->has_extremes);
    assert_int_equal(rig_cycles_in(PROFILE_ROW_UNTRACKED), 4);
    assert_whole_run(7);
}

CASE(nested_handlers_with_no_context_share_the_lost_one)
{
    start_on(CYSP_SIM_M4);
    cysp_task_switch(tasks, NULL);
    cysp_task_switch(tasks + 1, NULL);
    enter(F);
    run_handler(IRQ, nesting_isr);
    work(2);
    leave(F);
    dump();
    assert_int_equal(rig_loss("contexts_full"), 2);
    assert_row(F, 1, 2, 2, EXACT);
    assert_row(ISR, 2, 0, 0, PROFILE_LOWER_BOUND);
    assert_int_equal(rig_statistic("deepest_stack"), 1);
}

CASE(a_reset_leaves_only_the_depth_of_the_calls_still_open)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    enter(F);
    call(F, 1);
    leave(F);
    cysp_reset();
    dump();
    assert_int_equal(rig_statistic("deepest_stack"), 1);
    leave(MAIN);
    cysp_reset();
    dump();
    assert_int_equal(rig_statistic("deepest_stack"), 0);
}

HANDLER(return_after_a_jump)
{
    enter(ISR);
    jump_out_of(1);
}

static void lose_time_to_a_handler_that_has_returned(void)
{
    start_on(CYSP_SIM_M4);
    cysp_task_switch(tasks, NULL);
    enter(F);
    run_handler(IRQ, return_after_a_jump);
    work(100);
}

CASE(a_task_is_flagged_if_it_is_switched_out_before_a_handlers_jump_shows)
{
    lose_time_to_a_handler_that_has_returned();
    cysp_task_switch(NULL, NULL);
    call(G, 5);
    dump();
    assert_row(F, 1, 0, 0, PROFILE_LOWER_BOUND | PROFILE_OPEN);
    assert_row(G, 1, 5, 5, EXACT);
}

CASE(a_task_that_was_switched_out_before_a_handlers_jump_is_exact)
{
    start_on(CYSP_SIM_M4);
    enter(F);
    work(7);
    cysp_task_switch(tasks, NULL);
    run_handler(IRQ, return_after_a_jump);
    call(G, 5);
    dump();
    assert_row(F, 1, 7, 7, PROFILE_OPEN);
}

HANDLER(end_the_task)
{
    enter(G);
    cysp_task_end(tasks);
    cysp_task_switch(NULL, NULL);
    leave(G);
}

CASE(a_task_is_flagged_if_it_ends_before_a_handlers_jump_shows)
{
    for (int is_in_handler = 0; is_in_handler < 2; is_in_handler++) {
        lose_time_to_a_handler_that_has_returned();
        if (is_in_handler) {
            run_handler(IRQ + 1, end_the_task);
        } else {
            cysp_task_end(tasks);
            cysp_task_switch(NULL, NULL);
        }
        dump();
        assert_row(F, 1, 0, 0, PROFILE_LOWER_BOUND);
    }
}

CASE(a_task_that_a_handler_ends_is_exact)
{
    start_on(CYSP_SIM_M4);
    cysp_task_switch(tasks, NULL);
    enter(F);
    work(100);
    run_handler(IRQ, end_the_task);
    dump();
    assert_row(F, 1, 100, 100, EXACT);
}

CASE(a_jump_within_the_spilled_calls_ends_at_the_outermost)
{
    start_on(CYSP_SIM_M4);
    enter_many(F, 32);
    enter(G);
    enter(MAIN);
    work(5);
    jump_out_of(1);
    leave_by_tail_call(G);
    for (int i = 0; i < 32; i++) {
        work(1);
        leave(F);
    }
    dump();
    assert_int_equal(rig_loss("stack_too_deep"), 2);
    assert_int_equal(rig_loss("unmatched_exit"), 0);
    assert_int_equal(rig_statistic("deepest_stack"), 34);
    assert_int_equal(rig_row(F)->calls, 32);
    assert_int_equal(rig_row(F)->total_cycles, 37);
}

CASE(an_exit_that_may_be_a_spilled_calls_casts_doubt_past_a_reset)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    enter_many(F, 31);
    enter(G);
    jump_out_of(1);
    enter(F);
    leave_by_tail_call(F);
    cysp_reset();
    dump();
    assert_int_equal(rig_row(MAIN)->flags, DOUBTED | PROFILE_OPEN);
    assert_int_equal(rig_statistic("deepest_stack"), 31);
}

CASE(a_call_that_was_closed_early_stays_flagged_past_a_reset)
{
    start_on(CYSP_SIM_M4);
    enter_many(MAIN, 31);
    enter(F);
    enter(G);
    jump_out_of(1);
    enter(F);
    leave_by_tail_call(F); /* which looks like the exit of the first */
    cysp_reset();
    work(100);
    call(F, 1);
    dump();
    assert_row(F, 1, 1, 1, PROFILE_LOWER_BOUND);
    assert_int_equal(rig_loss("abandoned_call"), 1);
}

CASE(a_jump_between_spilled_calls_flags_their_caller)
{
    start_on(CYSP_SIM_M4);
    enter_many(MAIN, 31);
    enter(ISR);
    enter(F);
    enter(G);
    jump_out_of(1);
    leave(F);
    work(100);
    enter(F);
    dump();
    assert_int_equal(rig_row(ISR)->flags, PROFILE_LOWER_BOUND | PROFILE_OPEN);
}

CASE(an_exit_that_is_no_tail_call_ends_the_frame_after_a_jump_out_of_spilled_calls)
{
    start_on(CYSP_SIM_M4);
    enter_many(MAIN, 30);
    enter(ISR);
    enter(F);
    enter(F);
    enter(G);
    jump_out_of(2);
    leave(F);
    work(100);
    enter(G);
    dump();
    assert_row(ISR, 1, 100, 100, PROFILE_OPEN);
    assert_row(F, 2, 0, 0, PROFILE_LOWER_BOUND);
}

CASE(a_spilled_calls_tail_call_ends_no_call_that_stands_beneath_what_jumps_left)
{
    start_on(CYSP_SIM_M4);
    enter_many(MAIN, 29);
    enter(F);
    enter(G);
    jump_out_of(1);
    enter(ISR);
    jump_out_of(1);
    enter(F);
    leave_by_tail_call(F);
    cysp_reset();
    work(100);
    leave(F);
    dump();
    assert_int_equal(rig_row(F)->calls, 1);
    assert_int_equal(rig_row(F)->total_cycles, 100);
    assert_int_equal(rig_loss("unmatched_exit"), 0);
}

CASE(a_plain_exit_ends_the_frame_when_one_spilled_call_is_left_over_from_a_jump)
{
    start_on(CYSP_SIM_M4);
    enter_many(MAIN, 30);
    enter_many(F, 3);
    enter(G);
    jump_out_of(1);
    leave(F);
    leave(F);
    enter(G);
    cysp_reset();
    dump();
    assert_int_equal(rig_row(F)->calls, 1);
}

CASE(a_reset_does_not_count_a_call_whose_exit_looked_like_a_spilled_calls)
{
    start_on(CYSP_SIM_M4);
    enter_many(MAIN, 30);
    enter(F);
    enter(ISR);
    jump_out_of(1);
    enter(F);
    enter(G);
    jump_out_of(1);
    leave(F);
    leave(F);
    enter(G);
    cysp_reset();
    call(F, 5);
    dump();
    assert_int_equal(rig_row(F)->calls, 1);
}

HANDLER(end_early_and_work)
{
    enter(ISR);
    enter_many(F, 31);
    enter(G);
    jump_out_of(1);
    enter(ISR);
    leave_by_tail_call(ISR);
    work(100);
    jump_out_of(31);
    leave(ISR);
}

CASE(a_handler_that_may_have_closed_early_casts_doubt_on_what_it_interrupted)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    run_handler(IRQ, end_early_and_work);
    dump();
    assert_true(rig_row(MAIN)->flags & PROFILE_ESTIMATE);
}

CASE(an_exit_after_a_jump_while_stopped_is_not_counted_again_by_a_reset)
{
    start_on(CYSP_SIM_M4);
    for (int is_tail_call = 0; is_tail_call < 2; is_tail_call++) {
        enter(F);
        cysp_stop();
        enter(G);
        jump_out_of(1);
        (is_tail_call ? leave_by_tail_call : leave)(F);
        cysp_reset();
        cysp_start(RIG_HZ);
        call(F, 5);
        dump();
        assert_row(F, 1, 5, 5, EXACT);
    }
}

CASE(recursion_may_end_by_tail_calls)
{
    start_on(CYSP_SIM_M4);
    for (int round = 0; round < 2; round++) {
        enter_many(F, 3);
        for (int i = 0; i < 3; i++) {
            work(1);
            leave_by_tail_call(F);
        }
    }
    dump();
    assert_row(F, 6, 6, 6, EXACT);
    assert_extremes(F, 1, 3);
}

CASE(a_repeated_call_takes_the_fast_path_after_any_upheaval)
{
    start_on(CYSP_SIM_M4);
    for (int upheaval = 0; upheaval < 4; upheaval++) {
        enter(F);
        if (upheaval == 1) {
            call(F, 1);
        } else if (upheaval == 2) {
            cysp_task_switch(tasks, NULL);
            call(F, 1);
            cysp_task_switch(NULL, NULL);
        } else if (upheaval == 3) {
            work(WRAP / 2);
        }
        leave(F);
        assert_steps(6, call(F, 1));
    }
}

HANDLER(count_call)
{
    cysp_count_call(F, MAIN);
}

CASE(call_counts_join_only_a_running_session_and_only_when_it_is_safe)
{
    uint32_t cursor = 0;
    struct cysp_call_count taken;
    rig_power_on(CYSP_SIM_M4);
    unprivileged(cysp_call_counts_start());
    rig_start();
    cysp_call_counts_start();
    cysp_stop();
    cysp_count_call(F, MAIN);
    assert_string_equal(dump_raw(), "HHE");
    cysp_start(RIG_HZ);
    unprivileged(cysp_count_call(F, MAIN));
    masked(run_handler(CYSP_SIM_NMI, count_call), run_handler(CYSP_SIM_HARD_FAULT, count_call));
    masked(cysp_count_call(F, MAIN));
    cysp_count_call(F, MAIN);
    assert_string_equal(dump_raw(), "HGMHE");
    assert_int_equal(raw_field('H', 0, 10), 1);
    assert_line('G', 0, NULL, F, 2);
    assert_line('M', 0, NULL, 512, 1, 0, 0, 0, 0, 2, 0, 0);
    unprivileged(assert_false(cysp_call_counts_take(&cursor, &taken)));
    assert_int_equal(cursor, 512);
    call(G, 1);
    cysp_reset();
    dump();
    assert_null(rig_row(F));
}

HANDLER(mask_and_use_the_core)
{
    CYSP_DEFINE_COUNT(faults, "faults");
    masked(cysp_count_call(G, ISR), call(ISR, 3), cysp_counter_count(faults), cysp_tick());
}

CASE(a_handler_that_a_mask_can_hold_off_may_mask_and_use_the_core)
{
    start_on(CYSP_SIM_M4);
    cysp_sim_write(&sim, 0xE000ED24, 4, 1 << 16);
    run_handler(CYSP_SIM_MEM_MANAGE, mask_and_use_the_core);
    dump();
    assert_row(ISR, 1, 3, 3, EXACT);
    assert_whole_run(3);
    assert_false(rig_has_note("cysp_tick never ran"));
}

CASE(hooks_that_run_faster_than_calibrated_give_no_negative_extremes)
{
    rig_power_on(CYSP_SIM_M4);
    sim.cpu.access_cycles = 10;
    cysp_start(RIG_HZ);
    call(F, 50);
    sim.cpu.access_cycles = 1;
    call(F, 2);
    for (int i = 0; i < 2; i++) {
        call(G, 2);
    }
    dump();
    assert_extremes(F, 0, 50);
    assert_extremes(G, 0, 0);
}

CASE(a_cost_too_large_to_be_believed_is_not_taken_out)
{
    for (uint32_t cost = 16383; cost <= 16384; cost++) { /* a fast pair reads the clock twice */
        rig_power_on(CYSP_SIM_M4);
        sim.cpu.access_cycles = cost;
        cysp_start(RIG_HZ);
        call(F, 1);
        dump();
        assert_int_equal(rig_statistic("hook_pair_cycles"), cost == 16383 ? 32766 : 0);
    }
}

CASE(a_missed_call_that_another_task_may_have_overwritten_flags_every_row)
{
    start_on(CYSP_SIM_M4);
    call(F, 1);
    cysp_profiler.missed.includes_all = true; /* only a switch between two stores sets it */
    dump();
    assert_row(F, 1, 1, 1, PROFILE_LOWER_BOUND);
}

CASE(a_jump_within_a_recursion_ends_the_call_whose_stack_it_is)
{
    for (int by_tail_call = 0; by_tail_call < 2; by_tail_call++) {
        start_on(CYSP_SIM_M4);
        enter_many(F, 4);
        work(1);
        jump_out_of(2);
        (by_tail_call ? leave_by_tail_call : leave)(F);
        work(2);
        leave(F);
        dump();
        assert_int_equal(rig_loss("abandoned_call"), 2);
        assert_int_equal(profile.losses.count, 1);
        assert_extremes(F, 1, 3);
    }
}

HANDLER(enter_and_never_exit)
{
    enter(URGENT_ISR);
    jump_out_of(1);
}

HANDLER(be_interrupted_by_that)
{
    enter(ISR);
    run_handler(CYSP_SIM_NMI, enter_and_never_exit);
    leave(ISR);
}

CASE(a_nested_handler_may_return_without_its_exit_hook)
{
    start_on(CYSP_SIM_M4);
    enter(F);
    run_handler(IRQ, be_interrupted_by_that);
    work(4);
    leave(F);
    dump();
    assert_int_equal(rig_loss("abandoned_call"), 1);
    assert_row(F, 1, 4, 4, EXACT);
    assert_row(ISR, 1, 0, 0, PROFILE_LOWER_BOUND);
    assert_row(URGENT_ISR, 1, 0, 0, PROFILE_ESTIMATE);
}

CASE(every_row_follows_a_change_of_rate_and_forgets_it_at_a_reset)
{
    const uintptr_t functions[] = {MAIN, F, G, ISR};
    start_on(CYSP_SIM_M4);
    for (unsigned round = 0; round < 2; round++) {
        for (uint32_t hz = RIG_HZ; hz >= RIG_HZ / 2; hz /= 2) {
            cysp_set_clock(hz);
            for (size_t i = 0; i < COUNT_OF(functions); i++) {
                call(functions[i], 100);
            }
        }
        dump();
        for (size_t i = 0; i < COUNT_OF(functions); i++) {
            assert_int_equal(rig_row(functions[i])->self_ns, 1000 + 2000);
        }
        cysp_reset();
    }
}

CASE(an_unprivileged_call_flags_no_call_that_begins_after_it)
{
    start_on(CYSP_SIM_M4);
    call(MAIN, 1);
    unprivileged(call(G, 2));
    enter(F);
    cysp_tick();
    call(MAIN, 3);
    leave(F);
    dump();
    assert_row(F, 1, 0, 3, EXACT);
}

CASE(the_end_of_a_task_that_never_ran_takes_no_handlers_context)
{
    start_on(CYSP_SIM_M4);
    run_handler(CYSP_SIM_IRQ0, isr);
    run_handler(CYSP_SIM_IRQ0 + 1, isr);
    cysp_task_end(tasks);
    dump();
    assert_int_equal(profile.contexts.count, 3);
}
