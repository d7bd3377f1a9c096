/* SPDX-License-Identifier: MIT */
/* neuralSPOT's adapter, built for an Apollo4 Plus. Only one test starts a session. */
#include "snapshot_checks.h"

#include <ns_perf_profile.h>

static ns_perf_counters_t counters;

/* Leaves accesses free, once the first start has seen CYCCNT move. */
static void power_on(enum cysp_sim_core core)
{
    rig_power_on(core);
    sim.features.cache_monitor = CYSP_SIM_CACHE_APOLLO4;
    ns_start_perf_profiler();
    sim.cpu.access_cycles = 0;
    ns_init_perf_profiler();
}

static void capture_and_print(void)
{
    ns_capture_perf_profiler(&counters);
    ns_print_perf_profile(&counters);
}

TEST(a_short_span_prints_the_originals_lines)
{
    power_on(CYSP_SIM_M4);
    cysp_declare_cyccnt(CYSP_CYCCNT_RUNS_IN_SLEEP);
    ns_start_perf_profiler();
    execute(150, 30, 20, 4);
    ns_stop_perf_profiler();
    work(1000);
    capture_and_print();
    assert_printed("Summary: 196 cycles, 150 instructions\n"
                   "Details\n"
                   "Cycle Count: 196\n"
                   "CPI Count: 30\n"
                   "Exception Entry/Exits Count: 0\n"
                   "Sleep Cycles Count: 0\n"
                   "Load/Store Wait Count: 20\n"
                   "Folded (cycles saved by zero-cycle instructions) Count: 4\n");
}

/* The original's formula gives 100,000 - 32 - 136 = 99,832 here. */
TEST(wrapped_counters_give_no_instructions)
{
    power_on(CYSP_SIM_M4);
    ns_start_perf_profiler();
    execute(75000, 20000, 5000, 0);
    capture_and_print();
    assert_printed(
        "Summary: 100000 cycles, unknown instructions\n"
        "Details\n"
        "Cycle Count: 100000\n"
        "CPI Count: 32 (may have wrapped)\n"
        "Exception Entry/Exits Count: 0 (may have wrapped)\n"
        "Sleep Cycles Count: 0 (may have wrapped)\n"
        "Load/Store Wait Count: 136 (may have wrapped)\n"
        "Folded (cycles saved by zero-cycle instructions) Count: 0 (may have wrapped)\n");
}

TEST(a_second_of_sleep_gives_no_instructions)
{
    power_on(CYSP_SIM_M4);
    ns_start_perf_profiler();
    execute(1000, 0, 0, 0);
    cysp_sim_cpu_sleep(&sim, RIG_HZ + 1);
    capture_and_print();
    assert_non_null(strstr(printed, "Summary: 1000 cycles, unknown instructions\n"));
    assert_non_null(strstr(printed, "Sleep Cycles Count: 1 (may have wrapped)\n"));
}

TEST(it_is_a_stopwatch_that_leaves_the_shared_clock_alone)
{
    power_on(CYSP_SIM_M4);
    sim.cpu.access_cycles = 1;
    rig_start();
    enter(F);
    ns_start_perf_profiler();
    execute(10, 5, 0, 0);
    ns_reset_perf_counters();
    execute(20, 200, 0, 0);
    ns_start_perf_profiler();
    ns_stop_perf_profiler();
    execute(1000, 1, 0, 0);
    ns_stop_perf_profiler();
    ns_start_perf_profiler();
    execute(30, 100, 0, 0);
    ns_capture_perf_profiler(&counters);
    assert_memory_equal(&counters, (&(ns_perf_counters_t){350, 300 % 256, 0, 0, 0, 0}),
                        sizeof counters);
    ns_init_perf_profiler();
    work(34);
    ns_capture_perf_profiler(&counters);
    assert_int_equal(counters.cyccnt, 0);
    leave(F);
    dump();
    assert_row(F, 1, 1400, 1400, EXACT);
    assert_int_equal(sim.stats.cyccnt_writes, 0);
}

TEST(a_delta_crosses_wraps_and_may_overwrite_its_start)
{
    ns_perf_counters_t end;
    power_on(CYSP_SIM_M4);
    ns_start_perf_profiler();
    execute(UINT32_MAX - 260, 250, 0, 0);
    ns_capture_perf_profiler(&counters);
    execute(40, 10, 3, 1);
    ns_capture_perf_profiler(&end);
    ns_delta_perf(&counters, &end, &counters);
    assert_memory_equal(&counters, (&(ns_perf_counters_t){52, 10, 0, 0, 3, 1}), sizeof counters);
    ns_print_perf_profile(&counters);
    assert_non_null(strstr(printed, "Summary: 52 cycles, 40 instructions\n"));
    ns_print_perf_profile(&end);
    assert_non_null(strstr(printed, "Summary: 4294967337 cycles, unknown instructions\n"));
}

TEST(sums_of_the_callers_own_prove_nothing)
{
    power_on(CYSP_SIM_M4);
    ns_print_perf_profile(&(ns_perf_counters_t){.cyccnt = 200, .cpicnt = 300});
    assert_non_null(strstr(printed, "unknown instructions"));
    assert_non_null(strstr(printed, "CPI Count: 300 (may have wrapped)\n"));
}

TEST(the_pmu_makes_the_bytes_unavailable)
{
    ns_perf_counters_t start;
    power_on(CYSP_SIM_M55);
    ns_start_perf_profiler();
    ns_capture_perf_profiler(&start);
    cysp_sim_write(&sim, CYSP_PMU_CTRL, 4, CYSP_PMU_CTRL_ENABLE);
    execute(10, 5, 0, 0);
    ns_capture_perf_profiler(&counters);
    ns_delta_perf(&start, &counters, &counters);
    ns_print_perf_profile(&counters);
    assert_non_null(strstr(printed, "Summary: 15 cycles, unknown instructions\n"));
    assert_non_null(strstr(printed, "CPI Count: unavailable\n"));
}

TEST(no_cyccnt_or_no_privilege_makes_all_unavailable)
{
    power_on(CYSP_SIM_M23);
    ns_start_perf_profiler();
    capture_and_print();
    assert_non_null(strstr(printed, "Cycle Count: unavailable\nCPI Count: unavailable\n"));

    power_on(CYSP_SIM_M4);
    ns_start_perf_profiler();
    sim.cpu.unprivileged = true;
    uint64_t before = sim.now;
    sim.cpu.access_cycles = 1;
    ns_stop_perf_profiler();
    ns_reset_perf_counters();
    ns_start_perf_profiler();
    ns_capture_perf_profiler(&counters);
    assert_int_equal(counters.cyccnt, CYSP_NS_UNAVAILABLE);
    assert_int_equal(sim.now, before);
}

TEST(the_cache_monitor_prints_the_originals_lines)
{
    ns_cache_dump_t start, end;
    power_on(CYSP_SIM_M4);
    ns_capture_cache_stats(&start);
    ns_print_cache_stats(&start);
    assert_non_null(strstr(printed, "****** Dcache Accesses :         unavailable\r\n"));
    printed[0] = '\0';

    assert_int_equal(ns_cache_profiler_init(&(ns_cache_config_t){true}), 0);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_CACHE, UINT32_MAX);
    ns_capture_cache_stats(&start);
    for (uint32_t i = 0; i < 8; i++) {
        cysp_sim_count(&sim, CYSP_SIM_EVENT_CACHE + i, i == 7 ? 3000000000 : 10 + i);
    }
    ns_cache_profiler_init(&(ns_cache_config_t){false});
    cysp_sim_count(&sim, CYSP_SIM_EVENT_CACHE, 500);
    ns_capture_cache_stats(&end);
    ns_print_cache_stats_delta(&start, &end);
    assert_printed("****** Delta Dcache Accesses :         10\r\n"
                   "****** Delta Dcache Tag Lookups :      11\r\n"
                   "****** Delta Dcache hits for lookups : 12\r\n"
                   "****** Delta Dcache hits for lines :   13\r\n"
                   "****** Delta Icache Accesses :         14\r\n"
                   "****** Delta Icache Tag Lookups :      15\r\n"
                   "****** Delta Icache hits for lookups : 16\r\n"
                   "****** Delta Icache hits for lines :   3000000000\r\n");
}

TEST(pc_sampling_keeps_the_counters_running)
{
    power_on(CYSP_SIM_M55);
    sim.cpu.access_cycles = 1;
    assert_int_equal(ns_perf_enable_pcsamp(), 0);
    assert_int_equal(sim.dwt.ctrl, 1 << 12 | 1 << 10 | 1 << 9 | 3 << 1 | 1);
    ns_start_perf_profiler();
    ns_perf_enable_pcsamp();
    assert_int_equal(sim.dwt.ctrl >> 17, 0x1F);
    assert_int_equal(sim.itm.tcr & 0xF, 0xD);
}

TEST(null_does_no_harm)
{
    ns_cache_dump_t dump = {0};
    power_on(CYSP_SIM_M4);
    assert_int_equal(ns_cache_profiler_init(NULL), 1);
    ns_capture_cache_stats(NULL);
    ns_print_cache_stats(NULL);
    ns_print_cache_stats_delta(NULL, &dump);
    ns_delta_cache(&dump, &dump, NULL);
    ns_delta_cache(NULL, &dump, &dump);
    ns_capture_perf_profiler(NULL);
    ns_print_perf_profile(NULL);
    ns_delta_perf(&counters, &counters, NULL);
    ns_delta_perf(&counters, NULL, &counters);
    assert_printed("");
    assert_int_equal(dump.daccess & counters.cyccnt, CYSP_NS_UNAVAILABLE);
}

TEST(a_delta_of_the_callers_own_counts_wraps_and_lacks_what_either_lacks)
{
    const uint32_t none = CYSP_NS_UNAVAILABLE;
    ns_perf_counters_t start = {none, 250, none, 0, 0, 0}, end = {9, 4, 1, none, 0, 0};
    ns_perf_counters_t nothing = {none, none, none, none, none, none};
    power_on(CYSP_SIM_M4);
    for (int i = 0; i < 9; i++) {
        ns_capture_perf_profiler(&counters);
    }
    ns_delta_perf(&start, &end, &counters);
    assert_memory_equal(&counters, (&(ns_perf_counters_t){10, 10, none, none, 0, 0}), sizeof end);
    ns_delta_perf(&nothing, &end, &counters);
    assert_memory_equal(&counters, &nothing, sizeof end);
    ns_delta_perf(&start, &nothing, &end);
    assert_memory_equal(&end, &nothing, sizeof end);
}

TEST(it_times_with_cyccnt_beside_another_clock)
{
    power_on(CYSP_SIM_M4);
    cysp_use_clock(CYSP_CLOCK_SYSTICK);
    ns_start_perf_profiler();
    work(70);
    ns_capture_perf_profiler(&counters);
    assert_int_equal(counters.cyccnt, 70);
    sim.cpu.unprivileged = true;
    ns_perf_enable_pcsamp();
    assert_int_equal(sim.stats.unprivileged, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_span_prints_the_originals_lines),
        cmocka_unit_test(wrapped_counters_give_no_instructions),
        cmocka_unit_test(a_second_of_sleep_gives_no_instructions),
        cmocka_unit_test(it_is_a_stopwatch_that_leaves_the_shared_clock_alone),
        cmocka_unit_test(a_delta_crosses_wraps_and_may_overwrite_its_start),
        cmocka_unit_test(sums_of_the_callers_own_prove_nothing),
        cmocka_unit_test(the_pmu_makes_the_bytes_unavailable),
        cmocka_unit_test(no_cyccnt_or_no_privilege_makes_all_unavailable),
        cmocka_unit_test(the_cache_monitor_prints_the_originals_lines),
        cmocka_unit_test(pc_sampling_keeps_the_counters_running),
        cmocka_unit_test(a_delta_of_the_callers_own_counts_wraps_and_lacks_what_either_lacks),
        cmocka_unit_test(it_times_with_cyccnt_beside_another_clock),
        cmocka_unit_test(null_does_no_harm),
    };
    return run_from_cold(tests, CYSP_LENGTH(tests));
}
