/* SPDX-License-Identifier: MIT */
/* The models' registers, against the Armv6-M, Armv7-M and Armv8-M manuals and docs/simulator.md. */
#include "cold.h"

#define ALL      0xFFFFFFFFU
#define SCS      0xE000E000U
#define MPU      0xE000ED90U
#define ITM      0xE0000000U
#define DWT      0xE0001000U
#define PMU      0xE0003000U
#define SHCSR    0xE000ED24U
#define AIRCR    0xE000ED0CU
#define KEY      0xC5ACCE55U
#define UNMASKED ((struct cysp_sim_masks){0})

#define put(address, value)          cysp_sim_write(&sim, address, 4, value)
#define assert_reads(address, value) assert_int_equal(cysp_sim_read(&sim, address, 4), value)

static void power_on(enum cysp_sim_core core)
{
    cysp_sim_init(&sim, core);
    put(CYSP_DEMCR, 1U << 24);
}

CASE(each_register_keeps_only_its_own_bits)
{
    static const struct {
        enum cysp_sim_core core;
        uint32_t address, read; /* after all ones are written */
    } rows[] = {
        {CYSP_SIM_M0, SCS + 0x004, 0},
        {CYSP_SIM_M4, SCS + 0x004, 7},
        {CYSP_SIM_M0, SCS + 0x008, 0},
        {CYSP_SIM_M4, SCS + 0x01C, 0x40000000},
        {CYSP_SIM_M0, SCS + 0x100, ALL},
        {CYSP_SIM_M0, SCS + 0x104, 0},
        {CYSP_SIM_M4, SCS + 0x11C, 0xFFFF},
        {CYSP_SIM_M4, SCS + 0x17C, 0},
        {CYSP_SIM_M4, SCS + 0x180, 0},
        {CYSP_SIM_M4, SCS + 0x200, ALL},
        {CYSP_SIM_M4, SCS + 0x27C, 0},
        {CYSP_SIM_M4, SCS + 0x280, 0},
        {CYSP_SIM_M4, SCS + 0x300, 0},
        {CYSP_SIM_M4, SCS + 0x380, 0},
        {CYSP_SIM_M0, SCS + 0x400, 0xC0C0C0C0},
        {CYSP_SIM_M4, SCS + 0x5FC, 0},
        {CYSP_SIM_M0, SCS + 0xD08, 0},
        {CYSP_SIM_M4, SCS + 0xD08, 0xFFFFFF80},
        {CYSP_SIM_M4, AIRCR, 0xFA050000},
        {CYSP_SIM_M0, SCS + 0xD10, 0x16},
        {CYSP_SIM_M0, SCS + 0xD14, 0x208},
        {CYSP_SIM_M23, SCS + 0xD14, 0x209},
        {CYSP_SIM_M7, SCS + 0xD14, 0x7031B},
        {CYSP_SIM_M4, SCS + 0xD18, 0x00FFFFFF},
        {CYSP_SIM_M0, SCS + 0xD1C, 0xC0000000},
        {CYSP_SIM_M0, SCS + 0xD20, 0xC0C00000},
        {CYSP_SIM_M4, SHCSR, 0x7FD8B},
        {CYSP_SIM_M0, SHCSR, 0x8000},
        {CYSP_SIM_M23, SHCSR, 0x8C80},
        {CYSP_SIM_M4, SCS + 0xD30, 0},
        {CYSP_SIM_M4, SCS + 0xD34, ALL},
        {CYSP_SIM_M4, SCS + 0xD38, ALL},
        {CYSP_SIM_M4, SCS + 0xD44, 0x200},
        {CYSP_SIM_M7, SCS + 0xD84, 0xF},
        {CYSP_SIM_M3, SCS + 0xD88, 0},
        {CYSP_SIM_M4, SCS + 0xD88, 0x00F00000},
        {CYSP_SIM_M4, SCS + 0xD8C, 0},
        {CYSP_SIM_M33, SCS + 0xD8C, 0xCFF},
        {CYSP_SIM_M4, SCS + 0xF34, 0xC000017B},
        {CYSP_SIM_M4, SCS + 0xF38, 0xFFFFFFF8},
        {CYSP_SIM_M4, SCS + 0xF3C, 0x07C00000},
        {CYSP_SIM_M4, SCS + 0xF40, 0x10110021},
        {CYSP_SIM_M7, SCS + 0xF9C, ALL},
        {CYSP_SIM_M0, SCS + 0xF00, 0},
        {CYSP_SIM_M0, MPU, 0},
        {CYSP_SIM_M4, MPU, 0x800},
        {CYSP_SIM_M7, MPU, 0x1000},
        {CYSP_SIM_M0, MPU + 4, 0},
        {CYSP_SIM_M4, MPU + 0x30, 0},
        {CYSP_SIM_M33, MPU + 0x34, ALL},
        {CYSP_SIM_M0, ITM + 0xE00, 0},
        {CYSP_SIM_M4, ITM + 0xE00, 0},
        {CYSP_SIM_M33, ITM + 0xE00, ALL},
        {CYSP_SIM_M33, ITM + 0xE40, 0xF},
        {CYSP_SIM_M33, ITM + 0xF00, 0},
        {CYSP_SIM_M4, ITM + 0xFB4, 3},
        {CYSP_SIM_M4, ITM, 0},
        {CYSP_SIM_M33, ITM, 2},
        {CYSP_SIM_M4, DWT + 4, ALL},
        {CYSP_SIM_M4, DWT + 0x18, 0xFF},
        {CYSP_SIM_M4, DWT + 0x1C, 0},
        {CYSP_SIM_M4, DWT + 0x20, ALL},
        {CYSP_SIM_M55, PMU + 0x07C, ALL},
        {CYSP_SIM_M55, PMU + 0xC20, 0},
        {CYSP_SIM_M55, PMU + 0xC40, 0x800000FF},
        {CYSP_SIM_M55, PMU + 0xC60, 0},
        {CYSP_SIM_M55, PMU + 0xCC0, 0x800000FF},
        {CYSP_SIM_M55, PMU + 0xE04, 0xA21},
        {CYSP_SIM_M55, PMU + 0xFBC, 0x47700A06},
        {CYSP_SIM_M55, PMU + 0xFCC, 0x16},
        {CYSP_SIM_M55, PMU + 0x800, 0},
        {CYSP_SIM_M4, PMU + 0xC00, 0},
        {CYSP_SIM_M4, NPU_BASE + 0x1A0, ALL},
        {CYSP_SIM_M4, NPU_BASE + 0x1A4, 0xFFFF},
        {CYSP_SIM_M4, NPU_BASE + 0x30C, ALL},
        {CYSP_SIM_M4, NPU_BASE + 0x1A8, 0x03FF03FF},
        {CYSP_SIM_M4, NPU_BASE + 0x188, 0},
        {CYSP_SIM_M4, NPU_BASE + 0x310, 0},
        {CYSP_SIM_M4, 0x48000004, 0},
        {CYSP_SIM_M4, 0x48000008, 4},
        {CYSP_SIM_M4, CYSP_SIM_TIMER_BASE, ALL},
        {CYSP_SIM_M4, CYSP_SIM_TIMER_BASE + 4, ALL},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        power_on(rows[i].core);
        sim.features.npu = CYSP_SIM_NPU_U55;
        sim.features.cache_monitor = CYSP_SIM_CACHE_APOLLO4;
        put(rows[i].address, ALL);
        uint32_t read = cysp_sim_read(&sim, rows[i].address, 4);
        if (read != rows[i].read) {
            fail_msg("row %zu: %#x reads %#x, not %#x", i, rows[i].address, read, rows[i].read);
        }
    }
}

CASE(the_bus_refuses_odd_accesses_and_lists_its_windows)
{
    struct cysp_sim_window windows[CYSP_SIM_WINDOWS];
    power_on(CYSP_SIM_M4);
    assert_int_equal(cysp_sim_read(&sim, CYSP_CPUID, 3), 0);
    assert_int_equal(cysp_sim_read(&sim, CYSP_CPUID + 2, 4), 0);
    assert_int_equal(cysp_sim_read(&sim, CYSP_CPUID + 2, 2), 0x410F);
    assert_int_equal(sim.stats.bad_accesses, 2);
    sim.stats.bad_accesses = 0;
    sim.features.npu = CYSP_SIM_NPU_U85;
    assert_int_equal(cysp_sim_windows(&sim, windows), 2);
    assert_int_equal(windows[0].base, 0xE0000000);
    assert_int_equal(windows[1].size, 0x2000);
    cysp_sim_write(&sim, SCS + 0x401, 1, 0x40);
    assert_reads(SCS + 0x400, 0x4000);
    cysp_sim_write(&sim, SHCSR + 2, 1, 7);
    cysp_sim_write(&sim, SHCSR, 1, 0);
    cysp_sim_write(&sim, CYSP_DEMCR, 1, 1);
    assert_reads(SHCSR, 0x70000);
    assert_reads(CYSP_DEMCR, 0x01000001);
}

CASE(an_armv7_mpu_selects_regions_by_rbar)
{
    power_on(CYSP_SIM_M4);
    put(MPU + 4, 5);
    put(MPU + 0x0C, 0x20000000 | 0x10 | 3);
    put(MPU + 0x10, 0x0300001F);
    put(MPU + 0x14, 0x08000000 | 0x10 | 4);
    assert_reads(MPU + 8, 4);
    put(MPU + 8, 3);
    put(MPU + 0x0C, 0x20001000 | 7); /* with VALID clear, the region is RNR's */
    assert_reads(MPU + 0x0C, 0x20001003);
    assert_reads(MPU + 0x18, 0x0300001F);
    assert_reads(MPU + 4, 5);
    put(MPU + 8, 8);
    put(MPU + 0x10, 1);
    assert_reads(MPU + 0x10, 0);
}

CASE(an_armv8_mpus_aliases_reach_the_neighbouring_regions)
{
    power_on(CYSP_SIM_M33);
    put(MPU + 8, 5);
    put(MPU + 0x1C, 0x20000013);
    put(MPU + 8, 6);
    assert_reads(MPU + 0x0C, 0x20000013);
}

CASE(active_exceptions_show_as_each_architecture_has_them)
{
    static const uint32_t shown[][3] = {
        {CYSP_SIM_M0, 0, 0}, {CYSP_SIM_M4, 2, 0}, {CYSP_SIM_M23, 2, 0x200020}};
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        power_on((enum cysp_sim_core)shown[i][0]);
        cysp_sim_advance(&sim, 7);
        assert_int_equal(cysp_sim_acknowledge(&sim, IRQ + 1), 7);
        cysp_sim_acknowledge(&sim, CYSP_SIM_NMI);
        cysp_sim_pend(&sim, CYSP_SIM_HARD_FAULT);
        assert_reads(SCS + 0x300, shown[i][1]);
        assert_reads(SHCSR, shown[i][2]);
        assert_reads(CYSP_ICSR, 0x3002);
        assert_false(cysp_sim_return(&sim, IRQ, 0));
        put(CYSP_ICSR, 1U << 31);
        put(CYSP_ICSR, 1U << 30);
        assert_int_equal(cysp_sim_is_pending(&sim, CYSP_SIM_NMI), shown[i][0] != CYSP_SIM_M23);
    }
}

CASE(aircr_groups_priorities_and_asks_for_a_reset)
{
    power_on(CYSP_SIM_M0);
    put(AIRCR, 0x05FA0504);
    put(AIRCR, 0x05FA0000);
    assert_reads(AIRCR, 0xFA050000);
    assert_true(sim.scb.reset_requested);
    put(SCS + 0xD10, 0x10);
    cysp_sim_pend(&sim, IRQ);
    cysp_sim_pend(&sim, IRQ + 1);
    assert_true(sim.nvic.event);
}

CASE(only_mainline_has_faultmask_and_basepri)
{
    const struct cysp_sim_masks masks = {.faultmask = true, .basepri = 0x40};
    power_on(CYSP_SIM_M4);
    assert_int_equal(cysp_sim_execution_priority(&sim, masks), -1);
    power_on(CYSP_SIM_M0);
    assert_int_equal(cysp_sim_execution_priority(&sim, masks), CYSP_SIM_THREAD_PRIORITY);
}

CASE(a_fault_escalates_unless_it_is_enabled_and_can_preempt)
{
    power_on(CYSP_SIM_M4);
    put(SHCSR, 1 << 18);
    assert_int_equal(cysp_sim_fault(&sim, CYSP_SIM_USAGE_FAULT, 0, UNMASKED), 6);
    assert_int_equal(cysp_sim_fault(&sim, CYSP_SIM_DEBUG_MONITOR, 0, UNMASKED), 3);
    assert_reads(SCS + 0xD2C, 0x80000000);
    put(CYSP_DEMCR, 1 << 16);
    assert_int_equal(cysp_sim_fault(&sim, CYSP_SIM_DEBUG_MONITOR, 0, UNMASKED), 12);
    assert_int_equal(
        cysp_sim_fault(&sim, CYSP_SIM_USAGE_FAULT, 0, (struct cysp_sim_masks){.primask = true}), 3);
    assert_reads(SCS + 0xD2C, 0xC0000000);
}

CASE(the_itm_is_ready_once_unlocked_and_enabled)
{
    power_on(CYSP_SIM_M4);
    put(ITM + 0xFB0, KEY);
    put(ITM + 0xE00, 2);
    assert_reads(ITM + 4, 0);
    put(ITM + 0xE80, 1);
    assert_reads(ITM + 0xFB4, 1);
    sim.cpu.unprivileged = true;
    cysp_sim_cpu_write(&sim, ITM + 4, 4, 'x');
    assert_int_equal(cysp_sim_cpu_read(&sim, ITM + 4, 4), 1);
    put(CYSP_DEMCR, 0);
    assert_reads(ITM + 4, 0);
}

static void start_pmu(uint32_t control, uint32_t counters, uint32_t interrupts)
{
    put(CYSP_DEMCR, 1 << 24 | 1 << 16);
    put(PMU + 0xC00, counters);
    put(PMU + 0xC40, interrupts);
    put(PMU + 0xE04, control);
}

CASE(the_pmus_cycle_counter_interrupts_at_its_wrap)
{
    power_on(CYSP_SIM_M55);
    put(PMU + 0x07C, 0xFFFFFF00);
    start_pmu(1, 1U << 31, 1U << 31);
    assert_int_equal(cysp_sim_cycles_until_exception(&sim, false), 256);
    cysp_sim_cpu_run(&sim, 256);
    assert_reads(PMU + 0xCC0, 1U << 31);
    assert_int_equal(sim.stats.unhandled, 1);
    put(CYSP_DEMCR, 0);
    assert_reads(PMU + 0xE04, 0);
    assert_reads(PMU + 0xE00, 0x00A05F08);
}

CASE(a_freeze_puts_off_another_counters_interrupt)
{
    power_on(CYSP_SIM_M55);
    put(PMU + 0x400, 8);
    put(PMU + 0x404, 8);
    put(PMU, 0xFFF0);
    start_pmu(0x201, 3, 2);
    cysp_sim_set_rate(&sim, 8, 1, 1);
    assert_int_equal(cysp_sim_cycles_until_exception(&sim, false), CYSP_SIM_NEVER);
    assert_int_equal(cysp_sim_events_until_exception(&sim, 8), CYSP_SIM_NEVER);
}

CASE(the_pmu_counts_cycles_asleep_only_if_cyccnt_does)
{
    power_on(CYSP_SIM_M55);
    put(PMU + 0x400, 0x11);
    put(PMU + 0x404, 8);
    cysp_sim_set_rate(&sim, 8, 1, 1);
    start_pmu(1, 3, 3);
    assert_int_equal(cysp_sim_cycles_until_exception(&sim, true), CYSP_SIM_NEVER);
    cysp_sim_sleep(&sim, 100);
    sim.features.cyccnt_in_sleep = true;
    cysp_sim_sleep(&sim, 30);
    assert_reads(PMU, 30);
    assert_reads(PMU + 4, 0);
    assert_int_equal(cysp_sim_cycles_until_exception(&sim, true), 65536 - 30);
}

CASE(counters_are_cut_to_their_widths_from_outside)
{
    static const uint64_t widths[][2] = {{CYSP_SIM_NPU0 + 7, ALL},
                                         {CYSP_SIM_NPU_CYCLES, 0xFFFFFFFFFFFF},
                                         {CYSP_SIM_DWT0 + 4, 0xFF},
                                         {CYSP_SIM_COUNTERS, 0}};
    power_on(CYSP_SIM_M55);
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        cysp_sim_set_counter(&sim, (unsigned)widths[i][0], UINT64_MAX);
        assert_int_equal(cysp_sim_counter(&sim, (unsigned)widths[i][0]), widths[i][1]);
        assert_int_equal(cysp_sim_total(&sim, (unsigned)widths[i][0]), 0);
    }
}

CASE(settings_that_make_no_sense_are_refused)
{
    power_on(CYSP_SIM_M4);
    assert_false(cysp_sim_set_rate(&sim, 1, 1, 0));
    for (uint32_t event = 0; event <= CYSP_SIM_RATES; event++) {
        assert_int_equal(cysp_sim_set_rate(&sim, event, 1, 1), event < CYSP_SIM_RATES);
    }
    cysp_sim_set_clock(&sim, 0);
    assert_int_equal(sim.clock_hz, 100000000);
    cysp_sim_cpu_set_handler(&sim, CYSP_SIM_EXCEPTIONS, rig_tick_handler, NULL);
    assert_false(cysp_sim_is_enabled(&sim, CYSP_SIM_EXCEPTIONS));
    sim.features.systick_divider = 0;
    assert_reads(CYSP_SYST_CSR, 4); /* with no reference clock, CLKSOURCE is fixed */
}
