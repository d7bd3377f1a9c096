/* SPDX-License-Identifier: MIT */
/* Hardware units and readings at their edges: bad arguments, privilege and meddling firmware. */
#include "cold.h"

#include "../../core/src/cysp_clock.h"

static const uint32_t npu_events[] = {CYSP_HW_NPU_CYCLE, CYSP_HW_NPU_ACTIVE, CYSP_HW_NPU_ACTIVE,
                                      CYSP_HW_NPU_AXI1_WR_DATA_BEAT_WRITTEN, 0x40400};
static const uint32_t caches[] = {CYSP_CACHE_EVENTS};
static const uint32_t bytes[] = {CYSP_DWT_EVENTS};
static const uint32_t pmu[] = {0x09, 0x0A, 0x0C, 0x0D, 0x0E, 0x0F, 0x13, 0x14};
CYSP_SNAPSHOT(cached, "cached", caches);
CYSP_SNAPSHOT(brief, "brief", bytes);
CYSP_SNAPSHOT(eight, "eight", pmu);

static struct cysp_hw_mark marks[8];
static struct cysp_hw_count counts[8];

#define assert_count(index, value, how)                                                            \
    (assert_int_equal(counts[index].state, CYSP_HW_##how),                                         \
     assert_int_equal(counts[index].count, value))
#define put(address, value) cysp_sim_write(&sim, address, 4, value)

static void begin_on_npu(void)
{
    assert_int_equal(cysp_use_npu(CYSP_NPU_U55, NPU_BASE), CYSP_OK);
    assert_int_equal(cysp_hw_select(npu_events, 5), CYSP_ERR_NO_PMU);
    cysp_hw_begin(npu_events, marks, 5);
}

CASE(each_refusal_has_its_own_status)
{
    start_on(CYSP_SIM_M55);
    sim.features.npu = CYSP_SIM_NPU_U55;
    assert_int_equal(cysp_use_npu(CYSP_NPU_U85 + 1, NPU_BASE), -1);
    assert_int_equal(cysp_use_npu(CYSP_NPU_U55, NPU_BASE + 2), -1);
    assert_int_equal(cysp_use_cache_monitor(CYSP_CACHE_APOLLO4 + 1), -1);
    assert_int_equal(cysp_hw_select(NULL, 0), 0);
    assert_int_equal(cysp_hw_fit(NULL, 9), 9);
    unprivileged(assert_int_equal(cysp_use_npu(CYSP_NPU_U55, NPU_BASE), -8),
                 assert_int_equal(cysp_use_cache_monitor(CYSP_CACHE_APOLLO3), -8),
                 assert_int_equal(cysp_enable_overflow_interrupt(), -8),
                 assert_int_equal(cysp_hw_fit(pmu, 8), 8));
    assert_int_equal(sim.stats.unprivileged, 0);
    memset(counts, 0xFF, sizeof counts);
    memset(marks, 0xFF, sizeof marks);
    cysp_hw_end(NULL, counts, 2);
    cysp_hw_begin(NULL, marks, 2);
    assert_count(1, 0, UNAVAILABLE);
    assert_int_equal(marks[1].address, 0);

    const int statuses[] = {
        CYSP_ERR_NO_CLOCK,     CYSP_ERR_SYSTICK_SOURCE, CYSP_ERR_WALL_CLOCK,
        CYSP_ERR_STARTED,      CYSP_ERR_NO_PMU,         CYSP_ERR_DEBUGGER_ATTACHED,
        CYSP_ERR_UNPRIVILEGED, CYSP_ERR_NO_VTOR,        CYSP_ERR_TOO_MANY_INTERRUPTS};
    for (int i = 0; i < (int)COUNT_OF(statuses); i++) {
        assert_int_equal(statuses[i], -2 - i);
    }
}

CASE(only_the_m55_m85_and_m52_are_asked_for_a_pmu)
{
    for (uint32_t part = 0xD21; part <= 0xD25; part++) {
        rig_power_on(CYSP_SIM_M55);
        sim.features.cpuid = 0x410F0001 | part << 4;
        assert_int_equal(cysp_pmu_counters(), part == 0xD21 || part == 0xD25 ? 0 : 8);
    }
}

CASE(every_event_has_one_name_and_one_number)
{
    unsigned named = 0;
    for (uint32_t unit = 0; unit <= 0x40000; unit += unit == 0        ? 0x4000
                                                     : unit < 0x20000 ? 0x1C000
                                                                      : 0x10000) {
        for (uint32_t event = unit; event < unit + 0x400; event++) {
            const char *name = cysp_hw_name(event);
            named += name != NULL;
            assert_int_equal(cysp_hw_find(name), name ? event : 0x7FFFFFFF);
        }
    }
    assert_true(named > 50);
    assert_int_equal(cysp_hw_find("l1d_cache"), 4);
    assert_int_equal(cysp_hw_find("L1D_CACHE_"), CYSP_HW_UNKNOWN);
    assert_int_equal(cysp_hw_find("L1D\x7F"
                                  "CACHE"),
                     CYSP_HW_UNKNOWN);
}

CASE(an_npu_counts_each_event_once_across_its_wraps)
{
    start_on(CYSP_SIM_M55);
    sim.features.npu = CYSP_SIM_NPU_U55;
    cysp_sim_set_counter(&sim, CYSP_SIM_NPU_CYCLES, (UINT64_C(1) << 48) - 5);
    cysp_sim_set_counter(&sim, CYSP_SIM_NPU0, UINT32_MAX);
    begin_on_npu();
    assert_int_equal(sim.npu.pmu.enabled, 0x80000003);
    assert_int_equal(sim.npu.cycle_config, 0x11);
    assert_int_equal(cysp_hw_fit(npu_events, 5), 5);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_NPU + 0x23, 3);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_NPU + 0x187, 2);
    cysp_sim_cpu_sleep(&sim, WRAP + 2); /* time for the second to have wrapped, and not the first */
    cysp_hw_end(marks, counts, 5);
    assert_count(0, WRAP + 2, EXACT);
    assert_count(2, 3, EXACT);
    assert_count(3, 2, IN_DOUBT);
    assert_count(4, 0, UNAVAILABLE);
}

CASE(events_past_the_count_are_not_selected)
{
    start_on(CYSP_SIM_M55);
    sim.features.npu = CYSP_SIM_NPU_U55;
    assert_int_equal(cysp_use_npu(CYSP_NPU_U55, NPU_BASE), CYSP_OK);
    assert_int_equal(cysp_hw_select(npu_events, 3), CYSP_OK);
    assert_int_equal(sim.npu.pmu.enabled, 0x80000001);
}

CASE(an_npu_that_its_driver_has_touched_is_unavailable)
{
    static const uint32_t meddling[][2] = {{0x180, 0},        {0x188, 1}, {0x188, 2},
                                           {0x188, 1U << 31}, {0x384, 1}, {0x180, 5}};
    start_on(CYSP_SIM_M55);
    sim.features.npu = CYSP_SIM_NPU_U55;
    for (size_t i = 0; i < COUNT_OF(meddling); i++) {
        work(9);
        begin_on_npu();
        put(NPU_BASE + meddling[i][0], meddling[i][1]);
        cysp_hw_end(marks, counts, 5);
        assert_count(1, 0, UNAVAILABLE);
    }
}

CASE(a_pmu_that_the_firmware_has_touched_is_unavailable)
{
    static const uint32_t meddling[][2] = {{0xE04, 0}, {0xC20, 1 << 6}, {0x418, 0x0A}};
    start_on(CYSP_SIM_M55);
    for (size_t i = 0; i < COUNT_OF(meddling); i++) {
        cysp_hw_select(pmu, 1);
        assert_int_equal(sim.pmu.enabled, 0xC0);
        cysp_hw_begin(pmu, marks, 1);
        put(0xE0003000 + meddling[i][0], meddling[i][1]);
        cysp_hw_end(marks, counts, 1);
        assert_count(0, 0, UNAVAILABLE);
    }
}

CASE(events_are_chained_while_that_leaves_each_a_counter)
{
    static const uint32_t chains[] = {0x80, 0xA0, 0xA8, 0xAA, 0xA8, 0xA0, 0x80, 0};
    start_on(CYSP_SIM_M55);
    cysp_enable_overflow_interrupt();
    for (size_t count = 1; count <= 8; count++) {
        assert_int_equal(cysp_hw_select(pmu, count), CYSP_OK);
        uint32_t found = 0;
        for (unsigned n = 0; n < 8; n++) {
            found |= (sim.pmu.enabled >> n & (sim.pmu.types[n] == 0x1E)) << n;
        }
        assert_int_equal(found, chains[count - 1]);
        assert_int_equal(sim.pmu.interrupts, sim.pmu.enabled & ~(found | found >> 1));
    }
}

CASE(the_pmu_stays_on_if_it_is_the_clock_or_the_firmware_counts_with_it)
{
    start_on(CYSP_SIM_M55);
    sim.cpu.access_cycles = 1;
    cysp_hw_select(pmu, 1);
    put(0xE0003C00, 1);
    cysp_snapshot_start(&brief);
    cysp_snapshot_stop(&brief);
    assert_int_equal(sim.pmu.enabled, 1);
    assert_int_equal(sim.pmu.ctrl, 1);
    cysp_clock.kind = CYSP_CLOCK_PMU;
    cysp_hw_select(pmu, 1);
    cysp_snapshot_start(&brief);
    assert_int_equal(sim.pmu.enabled, 0xC1);
}

CASE(lines_are_as_the_manual_has_them)
{
    start_on(CYSP_SIM_M55);
    for (uint64_t i = 2; i < 4; i++) {
        cysp_snapshot_start(&eight);
        cysp_sim_count(&sim, 0x14, 10 * i);
        work(i);
        cysp_snapshot_stop(&eight);
    }
    assert_string_equal(dump_raw(), "HWXXXXXXXXHE");
    assert_line('W', 0, "eight", (uintptr_t)&eight, 0, 2, 5, 2, 3, 13, 0);
    assert_line('X', 7, NULL, (uintptr_t)&eight, 2, 0x14, 2, 50);
    unprivileged(cysp_snapshot_start(&eight));
    cysp_snapshot_start(&eight);
    dump_raw();
    assert_int_equal(raw_field('W', 0, 1), 9);
    struct cysp_reading reading;
    cysp_snapshot_capture(&eight, &reading);
    cysp_reading_print(&reading);
    assert_memory_equal(printed, "eight: >=5 cycles in 3 spans\n", 29);
    assert_non_null(strstr(printed, " >=50\n"));
    cysp_snapshot_stop(&eight);
    cysp_reset();
    dump_raw();
    assert_line('W', 0, "eight", ANY, 0, 0, 0, 0, 0, 0, 0);
    assert_line('X', 7, NULL, ANY, 0, 0x14, 0, 0);
}

CASE(the_8_bit_counters_prove_no_more_than_255_issues)
{
    struct cysp_reading reading;
    rig_power_on(CYSP_SIM_M4);
    cysp_use_clock(CYSP_CLOCK_SYSTICK);
    rig_run_systick(1 << 24, rig_tick_handler);
    cysp_start(RIG_HZ);
    const uint64_t spans[] = {200, WRAP + 200, 255 - 13, 256 - 13};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        cysp_snapshot_reset(&brief);
        cysp_snapshot_start(&brief);
        work(spans[i]); /* a sample adds 7 cycles, and its readings lie 6 apart */
        cysp_snapshot_stop(&brief);
        cysp_snapshot_capture(&brief, &reading);
        assert_int_equal(reading.counts[1].state, i % 2 ? CYSP_HW_IN_DOUBT : CYSP_HW_EXACT);
    }
}

static struct cysp_reading cache_reading(uint64_t all, uint64_t lookups, uint64_t lines)
{
    return (struct cysp_reading){&cached,
                                 1,
                                 10,
                                 false,
                                 {{all, CYSP_HW_EXACT},
                                  {0, CYSP_HW_EXACT},
                                  {lookups, CYSP_HW_EXACT},
                                  {lines, CYSP_HW_EXACT}}};
}

CASE(a_hit_rate_needs_three_exact_counts)
{
    static const uint64_t rows[][4] = {
        {4, 1, 2, 7500}, {4, 3, 2, 10000},          {0, 0, 0, UINT64_MAX},
        {3, 0, 0, 0},    {WRAP, WRAP / 2, 0, 5000}, {WRAP << 9, WRAP << 6, WRAP << 7, 3750}};
    struct cysp_reading reading;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        reading = cache_reading(rows[i][0], rows[i][1], rows[i][2]);
        assert_int_equal(cysp_reading_hit_rate(&reading, CYSP_HW_DCACHE_ACCESSES), rows[i][3]);
        assert_int_equal(cysp_reading_hit_rate(&reading, CYSP_HW_DCACHE_LOOKUPS), -1);
    }
    for (size_t i = 0; i < 4; i++) {
        reading = cache_reading(3, 0, 0);
        reading.counts[i].state = CYSP_HW_IN_DOUBT;
        assert_int_equal(cysp_reading_hit_rate(&reading, CYSP_HW_DCACHE_ACCESSES), i == 1 ? 0 : -1);
    }
    reading = cache_reading(3, 0, 0);
    cysp_reading_print(&reading);
    assert_non_null(strstr(printed, " 0.00%\n"));
}

CASE(a_delta_is_as_good_as_the_worse_of_its_ends)
{
    struct cysp_reading start = cache_reading(100, 9, 1), end = cache_reading(900, 8, 5), delta;
    start.counts[0].state = CYSP_HW_IN_DOUBT;
    start.counts[3].state = CYSP_HW_UNAVAILABLE;
    cysp_reading_delta(&start, &end, &delta);
    memcpy(counts, delta.counts, 4 * sizeof *counts);
    assert_count(0, 800, IN_DOUBT);
    assert_count(2, 0, EXACT);
    assert_count(3, 0, UNAVAILABLE);
    assert_int_equal(delta.spans | delta.cycles, 0);
    start.spans = 0; /* nothing had been counted */
    cysp_reading_delta(&start, &end, &delta);
    assert_int_equal(delta.counts[3].state, CYSP_HW_EXACT);

    const struct cysp_reading none = {0},
                              of_another = {.snapshot = &brief, .spans = 1, .cycles = 10};
    const struct cysp_reading *pairs[][2] = {
        {&start, NULL}, {&none, &none}, {&start, &of_another}, {&end, &start}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        delta = end;
        cysp_reading_delta(pairs[i][0], pairs[i][1], &delta);
        assert_null(delta.snapshot);
    }
}

CASE(the_cache_monitor_is_set_up_once_and_counts_to_31_bits_between_ticks)
{
    start_on(CYSP_SIM_M4);
    sim.features.cache_monitor = CYSP_SIM_CACHE_APOLLO4;
    assert_int_equal(cysp_use_cache_monitor(CYSP_CACHE_APOLLO4), CYSP_OK);
    cysp_hw_begin(caches, marks, 8);
    assert_int_equal(cysp_use_cache_monitor(CYSP_CACHE_APOLLO4), CYSP_OK);
    assert_int_equal(cysp_hw_fit(caches, 8), 8);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_CACHE + 7, INT32_MAX);
    cysp_hw_end(marks, counts, 8);
    assert_count(7, INT32_MAX, EXACT);
    put(0x48000000, 0);
    cysp_hw_end(marks, counts, 8);
    assert_count(7, 0, UNAVAILABLE);
    assert_int_equal(cysp_use_cache_monitor(CYSP_CACHE_APOLLO4), CYSP_OK);
}

/* At two events a cycle a second wrap needs 32,768 cycles, less 1,000 for the readings. */
CASE(a_wrap_is_in_doubt_only_if_there_was_time_for_another)
{
    start_on(CYSP_SIM_M55);
    for (uint64_t more = 0; more < 2; more++) {
        cysp_hw_select(pmu, 8);
        cysp_sim_count(&sim, pmu[0], 65530);
        cysp_hw_begin(pmu, marks, 8);
        cysp_sim_count(&sim, pmu[0], 11);
        work((65535 + 11) / 2 - 1000 + more);
        cysp_hw_end(marks, counts, 8);
        assert_int_equal(counts[0].count, 11);
        assert_int_equal(counts[0].state, more ? CYSP_HW_IN_DOUBT : CYSP_HW_EXACT);
    }
}

CASE(an_interrupt_that_comes_4096_events_late_may_have_missed_a_wrap)
{
    start_on(CYSP_SIM_M55);
    cysp_sim_cpu_set_handler(&sim, CYSP_SIM_DEBUG_MONITOR, rig_tick_handler, NULL);
    cysp_enable_overflow_interrupt();
    for (uint64_t late = 4095; late <= 4096; late++) {
        cysp_hw_select(pmu, 8);
        cysp_hw_begin(pmu, marks, 8);
        work(1000000);
        cysp_sim_count(&sim, pmu[0], 65536 + late);
        cysp_hw_end(marks, counts, 8);
        assert_int_equal(counts[0].count, 65536 + late);
        assert_int_equal(counts[0].state, late == 4096 ? CYSP_HW_IN_DOUBT : CYSP_HW_EXACT);
    }
}

CASE(the_8_bit_counters_start_beside_the_dwts_other_settings)
{
    start_on(CYSP_SIM_M4);
    sim.cpu.access_cycles = 1;
    put(CYSP_DWT_CTRL, 0x1607); /* sampling the program counter */
    cysp_snapshot_start(&brief);
    assert_int_equal(sim.dwt.ctrl, 0x3E1607);
}

CASE(the_8_bit_counters_are_unavailable_if_a_debugger_switches_trace_off)
{
    struct cysp_reading reading;
    start_on(CYSP_SIM_M4);
    cysp_snapshot_start(&brief);
    work(10);
    put(CYSP_DEMCR, 0);
    cysp_snapshot_stop(&brief);
    cysp_snapshot_capture(&brief, &reading);
    assert_int_equal(reading.counts[1].state, CYSP_HW_UNAVAILABLE);
}

CASE(the_8_bit_counters_are_unavailable_while_the_pmu_is_the_clock)
{
    struct cysp_reading reading;
    rig_power_on(CYSP_SIM_M55);
    cysp_use_clock(CYSP_CLOCK_PMU);
    assert_int_equal(rig_start(), CYSP_OK);
    cysp_snapshot_start(&brief);
    work(10);
    cysp_snapshot_stop(&brief);
    cysp_snapshot_capture(&brief, &reading);
    assert_int_equal(reading.cycles, 10);
    assert_int_equal(reading.counts[1].state, CYSP_HW_UNAVAILABLE);
}

CASE(a_chain_may_carry_between_the_readings_of_its_halves)
{
    start_on(CYSP_SIM_M55);
    cysp_hw_select(pmu, 1);
    for (uint64_t events = 65536 - 200; events < 65536; events++) {
        cysp_sim_set_counter(&sim, CYSP_SIM_PMU0 + 6, 0);
        cysp_hw_begin(pmu, marks, 1);
        cysp_sim_count(&sim, pmu[0], events);
        cysp_sim_set_rate(&sim, pmu[0], 5, 1);
        sim.cpu.access_cycles = 1;
        cysp_hw_end(marks, counts, 1);
        sim.cpu.access_cycles = 0;
        assert_in_range(counts[0].count, events, events + 200);
    }
}
