/* SPDX-License-Identifier: MIT */
/* A core with room for 4 functions, 32 open calls and 3 contexts. */
#include "core_checks.h"

static void descend(uintptr_t function, int depth)
{
    for (int i = 0; i < depth; i++) {
        enter(function);
        work(10);
    }
}

static void ascend(uintptr_t function, int depth)
{
    for (int i = 0; i < depth; i++) {
        leave(function);
    }
}

TEST(calls_beyond_the_stack_are_still_counted)
{
    start_on(CYSP_SIM_M4);
    descend(F, 40);
    ascend(F, 40);
    call(G, 5);
    dump();
    assert_row(F, 40, 320, 400, PROFILE_LOWER_BOUND);
    assert_row(G, 1, 5, 5, EXACT);
    assert_int_equal(rig_cycles_in(PROFILE_ROW_UNTRACKED), 80);
    assert_int_equal(rig_loss("stack_too_deep"), 8);
    assert_int_equal(rig_statistic("deepest_stack"), 40);
    assert_int_equal(profile.cycles, 405);
}

TEST(a_stack_that_is_just_full_loses_nothing)
{
    start_on(CYSP_SIM_M4);
    descend(F, 32);
    ascend(F, 32);
    dump();
    assert_row(F, 32, 320, 320, EXACT);
    assert_whole_run(320);
}

TEST(a_jump_from_beyond_the_stack_recovers)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    descend(F, 40);
    jump_out_of(40);
    leave(MAIN);
    call(G, 5);
    dump();
    assert_row(MAIN, 1, 0, 400, PROFILE_LOWER_BOUND);
    assert_row(G, 1, 5, 5, EXACT);
    assert_int_equal(rig_loss("abandoned_call"), 40);
}

TEST(a_full_table_keeps_its_rows_exact)
{
    const uintptr_t same_home = 0x1000;
    start_on(CYSP_SIM_M4);
    for (int round = 0; round < 3; round++) {
        for (uintptr_t i = 1; i <= 6; i++) {
            enter(i * same_home);
            work(i);
        }
        for (uintptr_t i = 6; i >= 1; i--) {
            leave(i * same_home);
        }
    }
    dump();
    assert_row(same_home, 3, 3, 63, EXACT);
    assert_row(4 * same_home, 3, 12, 45, EXACT);
    assert_null(rig_row(5 * same_home));
    assert_int_equal(rig_cycles_in(PROFILE_ROW_UNTRACKED), 33);
    assert_int_equal(rig_loss("table_full"), 6);
    assert_int_equal(rig_statistic("table_slots"), 4);
    assert_int_equal(rig_statistic("table_used"), 4);
    assert_int_equal(rig_statistic("table_collisions"), 3);
}

TEST(a_task_with_no_context_is_charged_to_nobody)
{
    static const char tasks[3];
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    for (int i = 0; i < 3; i++) {
        cysp_task_switch(&tasks[i], NULL);
        call(i < 2 ? F : G, 100);
    }
    cysp_task_end(&tasks[0]);
    cysp_task_switch(NULL, NULL);
    cysp_task_switch(&tasks[2], NULL);
    call(F, 100);
    cysp_task_switch(NULL, NULL);
    dump();
    assert_row(MAIN, 1, 0, 0, PROFILE_OPEN);
    assert_row(F, 3, 300, 300, EXACT);
    assert_row(G, 1, 0, 0, PROFILE_LOWER_BOUND);
    assert_int_equal(rig_loss("contexts_full"), 1);
    assert_int_equal(profile.cycles, 400);
}

HANDLER(isr)
{
    call(ISR, 50);
}

TEST(idle_handlers_share_a_context)
{
    start_on(CYSP_SIM_M4);
    enter(MAIN);
    for (unsigned irq = IRQ; irq < IRQ + 20; irq++) {
        cysp_sim_cpu_set_handler(&sim, irq, isr, NULL);
        cysp_sim_cpu_raise(&sim, irq);
    }
    dump();
    assert_row(ISR, 20, 1000, 1000, EXACT);
    assert_whole_run(1000);
    assert_int_equal(profile.contexts.count, 1);
    assert_true(rig_has_note("took turns"));

    cysp_reset();
    cysp_sim_cpu_raise(&sim, IRQ + 19);
    dump();
    assert_false(rig_has_note("took turns"));
}

TEST(a_handler_with_no_context_is_charged_to_nobody)
{
    static const char tasks[2];
    start_on(CYSP_SIM_M4);
    cysp_sim_cpu_set_handler(&sim, IRQ, isr, NULL);
    cysp_task_switch(&tasks[0], NULL);
    cysp_task_switch(&tasks[1], NULL);
    enter(F);
    cysp_sim_cpu_raise(&sim, IRQ);
    work(10);
    leave(F);
    dump();
    assert_row(F, 1, 10, 10, EXACT);
    assert_row(ISR, 1, 0, 0, PROFILE_LOWER_BOUND);
    assert_int_equal(rig_loss("contexts_full"), 1);
    assert_int_equal(profile.cycles, 60);
}

HANDLER(preempted_isr)
{
    enter(G);
    cysp_sim_cpu_raise(&sim, URGENT_IRQ);
    work(7);
    leave(G);
}

TEST(a_task_may_take_over_the_context_of_a_nested_handler)
{
    static const char tasks[32]; /* enough that the search meets either handler's first */
    for (size_t i = 0; i < sizeof tasks; i++) {
        start_on(CYSP_SIM_M4);
        cysp_sim_cpu_set_handler(&sim, IRQ, preempted_isr, NULL);
        cysp_sim_cpu_set_handler(&sim, URGENT_IRQ, isr, NULL);
        sim.nvic.priority[IRQ] = 0x80;
        cysp_sim_cpu_raise(&sim, IRQ);
        cysp_task_switch(&tasks[i], NULL);
        enter(F);
        cysp_sim_cpu_raise(&sim, IRQ);
        work(10);
        leave(F);
        dump();
        assert_row(F, 1, 10, 10, EXACT);
        assert_row(G, 2, 14, 14, EXACT);
    }
}

TEST(a_call_beyond_the_stack_stays_flagged_across_resets)
{
    start_on(CYSP_SIM_M4);
    call(MAIN, 1);
    descend(F, 33);
    enter(G);
    for (int i = 0; i < 2; i++) {
        cysp_reset();
        work(100);
        dump();
        assert_row(F, 32, 0, 100, PROFILE_LOWER_BOUND | PROFILE_OPEN);
        assert_int_equal(rig_loss("stack_too_deep"), 2);
    }
    leave(G);
    ascend(F, 33);
    call(G, 5);
    call(MAIN, 7);
    dump();
    assert_row(G, 1, 5, 5, PROFILE_LOWER_BOUND);
    assert_row(MAIN, 1, 7, 7, EXACT);
    cysp_reset();
    call(F, 5);
    dump();
    assert_row(F, 1, 5, 5, EXACT);
}

TEST(a_call_in_a_task_with_no_context_stays_flagged_across_a_reset)
{
    static const char tasks[CYSP_CFG_CONTEXTS];
    start_on(CYSP_SIM_M4);
    for (uintptr_t i = 0; i < CYSP_CFG_FUNCTIONS; i++) {
        call(0x9000 + 32 * i, 1); /* so G has no row to be flagged in */
    }
    for (int i = 0; i < CYSP_CFG_CONTEXTS; i++) {
        cysp_task_switch(&tasks[i], NULL);
    }
    enter(G);
    cysp_task_switch(&tasks[0], NULL);
    cysp_reset();
    call(F, 3);
    call(G, 5);
    dump();
    assert_row(F, 1, 3, 3, EXACT);
    assert_row(G, 1, 5, 5, PROFILE_LOWER_BOUND);
    assert_int_equal(rig_loss("contexts_full"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_beyond_the_stack_are_still_counted),
        cmocka_unit_test(a_stack_that_is_just_full_loses_nothing),
        cmocka_unit_test(a_jump_from_beyond_the_stack_recovers),
        cmocka_unit_test(a_full_table_keeps_its_rows_exact),
        cmocka_unit_test(a_task_with_no_context_is_charged_to_nobody),
        cmocka_unit_test(idle_handlers_share_a_context),
        cmocka_unit_test(a_handler_with_no_context_is_charged_to_nobody),
        cmocka_unit_test(a_task_may_take_over_the_context_of_a_nested_handler),
        cmocka_unit_test(a_call_beyond_the_stack_stays_flagged_across_resets),
        cmocka_unit_test(a_call_in_a_task_with_no_context_stays_flagged_across_a_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
