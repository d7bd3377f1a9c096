/* SPDX-License-Identifier: MIT */
/* With CYSP_CFG_PROTECTED_RAM, unprivileged code touches neither the core's RAM nor a register. */
#include "cold.h"

#include <cycspan/operators.h>

CASE(unprivileged_hooks_leave_no_trace_and_every_row_says_so)
{
    start_on(CYSP_SIM_M4);
    call(F, 1);
    call(F, 1);
    assert_steps(0, unprivileged(call(F, 5)));
    dump_raw();
    assert_int_equal(raw_field('H', 0, 3) & 0x800, 0x800);
    dump();
    assert_row(F, 2, 2, 2, PROFILE_LOWER_BOUND);
}

CASE(privileged_calls_are_not_taken_for_estimates)
{
    start_on(CYSP_SIM_M4);
    call(F, WRAP / 2);
    assert_steps(6, call(F, 1));
    dump_raw();
    assert_line('F', 0, NULL, F, ANY, 0, 2, 1, WRAP / 2, WRAP / 2 + 1, WRAP / 2 + 1);
}

CASE(an_operator_that_ends_without_privilege_stays_open)
{
    CYSP_OPERATOR_TABLE(net, 2, 0);
    static struct cysp_operator_event log[4];
    static struct cysp_operators recorder;
    start_on(CYSP_SIM_M4);
    cysp_operators_open(&recorder, &net, log, COUNT_OF(log));
    cysp_operator_end(&recorder, cysp_operator_begin(&recorder, "a"));
    uint32_t handle = cysp_operator_begin(&recorder, "b");
    assert_steps(
        0, unprivileged(cysp_operator_end(&recorder, handle), cysp_operator_begin(&recorder, "c")));
    cysp_operators_print(&recorder, CYSP_OPERATOR_LOG);
    assert_printed("a took 0 ticks (0 ms).\r\nb is still open.\r\n"
                   "Events not recorded for lack of a clock or of privilege: 1\r\n");
}
