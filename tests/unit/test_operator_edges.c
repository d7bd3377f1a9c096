/* SPDX-License-Identifier: MIT */
/* Operator events at their edges: several recorders, bad arguments, odd tags and sweeps. */
#include "cold.h"

#include <cycspan/operators.h>

CYSP_OPERATOR_TABLE(net, 2, 1);
CYSP_OPERATOR_TABLE(other, 4, 0);
static struct cysp_operator_event logs[3][8];
static struct cysp_operators recorders[256];
static struct cysp_operator_sweep sweep;
static struct cysp_operator_sum sums[CYSP_OPERATOR_ROWS(2, 1) * 256];
static uint32_t wanted[257] = {CYSP_HW_INST_RETIRED, CYSP_HW_LD_RETIRED};

#define FIRST (&recorders[0])
#define NET   ((uintptr_t)&net)

static void open_on(enum cysp_sim_core core)
{
    start_on(core);
    assert_int_equal(cysp_operators_open(FIRST, &net, logs[0], 8), CYSP_OK);
}

static void run(struct cysp_operators *recorder, const char *tag, uint32_t cycles)
{
    uint32_t handle = cysp_operator_begin(recorder, tag);
    execute(cycles, 0, 0, 0);
    cysp_operator_end(recorder, handle);
}

#define assert_prints(recorder, form, text)                                                        \
    (cysp_operators_print(recorder, CYSP_OPERATOR_##form), assert_printed(text))

#define TAGS "\"Unique Tag\",\"Total ticks across all events with that tag.\"\r\n"

CASE(lines_are_as_the_manual_has_them)
{
    open_on(CYSP_SIM_M55);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, wanted, 2, sums, 8), CYSP_OK);
    run(FIRST, "a", 3);
    cysp_operator_begin(FIRST, "a");
    run(FIRST, "foobar", 5);
    run(FIRST, "foobar", 6);
    run(FIRST, "b", 7);
    cysp_operator_end(FIRST, 0);
    assert_string_equal(dump_raw(), "HOQQOQQOQQOQQYHE");
    assert_line('O', 0, NULL, NET, 0, 0, 0xFFFF, 0x811C9DC5, 0, 1, 7, 7, 7, 49, 0);
    assert_line('O', 1, "a", NET, 1, 0, 0, 0xE40C292C, 0, 1, 3, 3, 3, 9, 0);
    assert_line('O', 2, "foobar", NET, 2, 0, 0xFFFF, 0xBF9CF968, 0, 2, 11, 5, 6, 61, 0);
    assert_line('O', 3, "a", NET, 3, 0, 1, 0xE40C292C, 1, 0, 0, 0, 0, 0, 0);
    assert_line('Q', 4, NULL, NET, 2, 8, 11, 2, 0);
    assert_line('Q', 5, NULL, NET, 2, 6, 0, 2, 0);
    assert_line('Y', 0, "net", NET, 0, 1, 0, 0);
    cysp_reset();
    run(FIRST, "c", 2);
    assert_string_equal(dump_raw(), "HOQQOQQOQQYHE");
    assert_line('O', 0, NULL, NET, 0, 0, 0xFFFF, ANY, 0, 0, 0, 0, 0, 0, 0);
    assert_line('Q', 2, NULL, NET, 1, 8, 2, 1, 0);
    assert_line('Q', 4, NULL, NET, 2, 8, 0, 0, 0);
    assert_line('Y', 0, "net", NET, 0, 0, 0, 0);
    assert_prints(FIRST, LOG, "a is still open.\r\nc took 2 ticks (0 ms).\r\n");
    assert_int_equal(cysp_operators_total(FIRST), 2);
}

CASE(the_fast_path_reads_the_clock_and_no_more)
{
    rig_power_on(CYSP_SIM_M55);
    cysp_use_clock(CYSP_CLOCK_PMU);
    rig_start();
    cysp_operators_open(FIRST, &other, logs[0], 8);
    for (int inference = 0; inference < 3; inference++) {
        run(FIRST, "a", 1);
        assert_steps(2, run(FIRST, "b", 2));
        assert_steps(2, run(FIRST, "c", 4));
        if (inference) { /* with the rows guessed, one lock settles all three */
            assert_steps(inference == 1 ? 6 : 4, assert_int_equal(cysp_operators_total(FIRST), 7));
        }
        cysp_operators_next_inference(FIRST);
    }
    uint32_t outer = cysp_operator_begin(FIRST, "outer");
    run(FIRST, "inner", 8);
    cysp_operator_end(FIRST, outer);
    assert_prints(FIRST, CSV, "\"Event\",\"Tag\",\"Ticks\"\r\n0,outer,8\r\n1,inner,8\r\n");
}

CASE(each_recorder_has_rows_of_its_own)
{
    start_on(CYSP_SIM_M4);
    cysp_operators_open(&recorders[2], &net, logs[2], 8);
    for (uint32_t i = 0; i < 2; i++) {
        cysp_operators_open(&recorders[i], &other, logs[i], 8);
    }
    for (int inference = 0; inference < 2; inference++) {
        for (uint32_t i = 0; i < 3; i++) {
            cysp_operators_next_inference(&recorders[i]);
            uint32_t outer = cysp_operator_begin(&recorders[i], "outer");
            run(&recorders[i], NULL, 10 + i);
            cysp_operators_total(&recorders[i]);
            cysp_operator_end(&recorders[i], outer);
        }
    }
    cysp_operators_next_inference(FIRST);
    assert_prints(&recorders[1], TAG_CSV,
                  TAGS "outer, 11\r\n, 11\r\n\"total number of ticks\", 22\r\n");
    run(FIRST, "", 0);
    cysp_operators_close(&recorders[1]);
    cysp_operators_open(FIRST, &other, logs[0], 8);
    cysp_operators_open(&recorders[1], &other, logs[1], 8);
    cysp_operators_close(FIRST);
    run(&recorders[1], "outer", 1);
    assert_string_equal(dump_raw(), "HOOOYOOOOOYHE");
    assert_line('O', 5, "outer", (uintptr_t)&other, 2, 0, 0, ANY, 0, 2, 20, 10, 10, 200, 0);
    assert_line('O', 7, "outer", (uintptr_t)&other, 4, 1, 0, ANY, 0, 3, 23, 1, 11, 243, 0);
}

CASE(a_table_takes_255_recorders)
{
    start_on(CYSP_SIM_M4);
    for (size_t i = 0; i < COUNT_OF(recorders); i++) {
        assert_int_equal(cysp_operators_open(&recorders[i], &net, logs[0], 1), -(i == 255));
    }
    assert_int_equal(cysp_operator_begin(&recorders[255], "a"), CYSP_OPERATOR_NO_EVENT);
}

CASE(bad_arguments_are_refused)
{
    struct cysp_operator_table rowless = {0};
    start_on(CYSP_SIM_M55);
    assert_int_equal(cysp_operators_open(NULL, &net, logs[0], 1), -1);
    assert_int_equal(cysp_operators_open(FIRST, NULL, logs[0], 1), -1);
    assert_int_equal(cysp_operators_open(FIRST, &rowless, logs[0], 1), -1);
    assert_int_equal(cysp_operators_open(FIRST, &net, NULL, 1), -1);
    assert_int_equal(cysp_operator_begin_inline(FIRST, "a"), CYSP_OPERATOR_NO_EVENT);
    cysp_operator_end_inline(FIRST, 4);
    for (size_t i = 0; i < 2; i++) {
        cysp_operators_next_inference(i ? FIRST : NULL);
        assert_int_equal(cysp_operators_total(i ? FIRST : NULL), 0);
        assert_prints(i ? FIRST : NULL, CSV, "");
    }
    cysp_operators_open(FIRST, &net, logs[0], 1);
    assert_prints(FIRST, REPORT + 1, "");

    for (uint32_t i = 0; i < COUNT_OF(wanted); i++) {
        wanted[i] = i;
    }
    assert_int_equal(cysp_operators_sweep(NULL, &sweep, wanted, 1, sums, 4), -1);
    assert_int_equal(cysp_operators_sweep(&net, NULL, wanted, 1, sums, 4), -1);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, NULL, 1, sums, 4), -1);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, wanted, 0, sums, 4), -1);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, wanted, 1, NULL, 4), -1);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, wanted, 2, sums, 7), -1);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, wanted, 257, sums, 9999), -1);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, (const uint32_t[]){8, 8}, 2, sums, 8), -1);
    memset(sums, 0xFF, sizeof sums);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, wanted, 256, sums, 1024), 0);
    assert_int_equal(sums[1023].count, 0);
    assert_int_equal(cysp_operators_sweep(&net, &sweep, wanted, 1, sums, 4), -1);
}

CASE(events_without_privilege_or_a_clock_are_counted)
{
    rig_power_on(CYSP_SIM_M0);
    sim.features.systick = false;
    cysp_operators_open(FIRST, &net, logs[0], 8);
    unprivileged(run(FIRST, "a", 1));
    assert_prints(FIRST, TAG_CSV,
                  TAGS "\"total number of ticks\", 0\r\n"
                       "\"Events not recorded for lack of a clock or of privilege: 1\"\r\n");
    sim.features.systick = true;
    rig_start();
    cysp_tick();
    uint32_t handle = cysp_operator_begin(FIRST, "b");
    unprivileged(cysp_operator_end(FIRST, handle), run(FIRST, "a", 1));
    assert_prints(FIRST, LOG,
                  "b is still open.\r\n"
                  "Events not recorded for lack of a clock or of privilege: 1\r\n");
}

CASE(a_change_of_systick_is_a_doubt_only_in_an_event)
{
    open_on(CYSP_SIM_M0);
    cysp_tick();
    run(FIRST, "a", 1);
    rig_run_systick(1000, NULL);
    uint32_t handle = cysp_operator_begin(FIRST, "b");
    cysp_stop();
    rig_run_systick(2000, NULL);
    cysp_operator_end(FIRST, handle);
    dump_raw();
    assert_line('Y', 0, "net", NET, 0, 0, 0, 0);
    cysp_start(RIG_HZ);
    handle = cysp_operator_begin(FIRST, "c");
    rig_run_systick(3000, NULL);
    cysp_operator_end(FIRST, handle);
    dump_raw();
    assert_line('Y', 0, "net", NET, 0, 0, 0, 1);
    cysp_reset();
    assert_prints(FIRST, LOG, "");
}

CASE(milliseconds_need_one_known_rate)
{
    rig_power_on(CYSP_SIM_M4);
    cysp_operators_open(FIRST, &net, logs[0], 8);
    cysp_operator_begin(FIRST, "starts");
    sim.cpu.access_cycles = 0;
    cysp_reset();
    cysp_operators_next_inference(FIRST);
    run(FIRST, "a", 1999999);
    assert_prints(FIRST, LOG, "a took 1999999 ticks (? ms).\r\n");
    cysp_start(1000000);
    assert_prints(FIRST, LOG, "a took 1999999 ticks (1999 ms).\r\n");
    cysp_set_clock(RIG_HZ);
    assert_prints(FIRST, LOG, "a took 1999999 ticks (? ms).\r\n");
}

CASE(tags_steer_neither_a_terminal_nor_a_spreadsheet)
{
    char long_tag[300] = "";
    memset(long_tag, ',', sizeof long_tag - 1);
    open_on(CYSP_SIM_M4);
    run(FIRST, "  -1", 1);
    run(FIRST, "\x1F\x7F~\xC2\x9F\xC2\xA0\xC2\x80;", 2);
    run(FIRST, "\"", 3);
    assert_prints(FIRST, CSV,
                  "\"Event\",\"Tag\",\"Ticks\"\r\n0,\"'  -1\",1\r\n"
                  "1,\"\\x1f\\x7f~\\xc2\\x9f\xC2\xA0\\xc2\\x80;\",2\r\n2,\"\"\"\",3\r\n");
    cysp_operators_next_inference(FIRST);
    run(FIRST, "=\"", 4);
    assert_prints(FIRST, LOG, "=\" took 4 ticks (0 ms).\r\n");
    cysp_operators_next_inference(FIRST);
    run(FIRST, long_tag, 5);
    cysp_operators_print(FIRST, CYSP_OPERATOR_CSV);
    const char *tag = strstr(printed, "0,\"") + 3;
    assert_int_equal(strspn(tag, ","), 149);
    assert_string_equal(tag + 149, "...\",5\r\n");
}

CASE(a_full_log_reuses_its_last_quarter)
{
    start_on(CYSP_SIM_M4);
    cysp_operators_open(FIRST, &net, logs[0], 5);
    for (uint32_t i = 0; i < 6; i++) {
        run(FIRST, "a", i);
    }
    assert_prints(FIRST, CSV,
                  "\"Event\",\"Tag\",\"Ticks\"\r\n0,a,0\r\n1,a,1\r\n2,a,2\r\n5,a,5\r\n"
                  "\"Events in the totals but not listed: 2\"\r\n");
    cysp_operators_open(FIRST, &net, logs[0], 2);
    cysp_reset();
    uint32_t handle = cysp_operator_begin(FIRST, "kept");
    cysp_operator_begin(FIRST, "given up");
    run(FIRST, "a", 1);
    cysp_operator_end(FIRST, handle);
    assert_prints(FIRST, LOG,
                  "kept took 1 ticks (0 ms).\r\na took 1 ticks (0 ms).\r\n"
                  "Events in the totals but not listed: 1\r\n");
    dump_raw();
    assert_line('Y', 0, "net", NET, 1, 0, 0, 0);
}

CASE(a_sweep_counts_the_three_innermost_events_and_none_across_a_stop)
{
    uint32_t handles[5];
    start_on(CYSP_SIM_M55);
    cysp_operators_open(FIRST, &other, logs[0], 8);
    run(FIRST, "a", 1);
    cysp_operators_next_inference(FIRST);
    cysp_reset();
    cysp_operators_sweep(&other, &sweep, wanted, 1, sums, 5);
    for (size_t i = 0; i < 5; i++) {
        handles[i] = cysp_operator_begin(FIRST, "a");
        execute(1, 0, 0, 0);
    }
    for (size_t i = 0; i < 4; i++) {
        cysp_operator_end(FIRST, handles[i]);
    }
    cysp_stop();
    cysp_start(RIG_HZ);
    cysp_operator_end(FIRST, handles[4]);
    dump_raw();
    for (unsigned row = 0; row < 5; row++) {
        assert_line('Q', row, NULL, ANY, row, 8, row < 3 ? 0 : 6 - row, row >= 3, 0);
    }
}

static bool resets;

HANDLER(take_a_break)
{
    cysp_stop();
    work(100);
    if (resets) {
        cysp_reset();
    }
    cysp_start(RIG_HZ);
}

CASE(a_stop_or_a_reset_may_fall_inside_a_fast_beginning)
{
    open_on(CYSP_SIM_M4);
    cysp_sim_cpu_set_handler(&sim, IRQ, take_a_break, NULL);
    for (int round = 0; round < 4; round++) {
        resets = round % 2;
        run(FIRST, "opens the gate", 7);
        cysp_operators_next_inference(FIRST);
        cysp_sim_cpu_raise_before(&sim, IRQ, 1);
        run(FIRST, "a", 10);
        assert_int_equal(cysp_operators_total(FIRST), 10);
    }
}

CASE(an_event_that_a_tick_has_widened_is_given_up_with_its_inference)
{
    open_on(CYSP_SIM_M4);
    cysp_operator_begin(FIRST, "a");
    cysp_tick();
    assert_prints(FIRST, CSV, "\"Event\",\"Tag\",\"Ticks\"\r\n0,a,open\r\n");
    cysp_operators_next_inference(FIRST);
    dump_raw();
    assert_line('O', 1, "a", NET, 1, 0, 0, ANY, 1, 0, 0, 0, 0, 0, 0);
}
