/* SPDX-License-Identifier: MIT */
/* Numbers that others fix: the manual's defaults, the formats' and Arm's. */
#include "cold.h"

CASE(settings_have_the_manuals_defaults)
{
    const unsigned found[] = {
        CYSP_CFG_FUNCTIONS,     CYSP_CFG_DEPTH,      CYSP_CFG_CONTEXTS,      CYSP_CFG_EVENT_TOTALS,
        CYSP_CFG_CALL_DETAILS,  CYSP_CFG_CHECK_CODE, CYSP_CFG_INTERRUPTS,    CYSP_SNAPSHOT_EVENTS,
        CYSP_CFG_CALL_COUNTS,   CYSP_CFG_ARCS,       CYSP_CFG_SAMPLES,       CYSP_CFG_COUNTERS,
        CYSP_CFG_SKIP_HANDLERS, CYSP_CFG_WALL_CLOCK, CYSP_CFG_PROTECTED_RAM, CYSP_DUMP_PIECE};
    const unsigned stated[] = {256, 64, 8, 0, 0, 1, 240, 24, 512, 0, 2048, 64, 0, 0, 0, 128};
    assert_memory_equal(found, stated, sizeof stated);
}

CASE(statuses_keep_their_numbers)
{
    const int statuses[] = {CYSP_OK,
                            CYSP_ERR_ARGUMENT,
                            CYSP_ERR_NO_CLOCK,
                            CYSP_ERR_SYSTICK_SOURCE,
                            CYSP_ERR_WALL_CLOCK,
                            CYSP_ERR_STARTED,
                            CYSP_ERR_NO_PMU,
                            CYSP_ERR_DEBUGGER_ATTACHED,
                            CYSP_ERR_UNPRIVILEGED,
                            CYSP_ERR_NO_VTOR,
                            CYSP_ERR_TOO_MANY_INTERRUPTS};
    for (int i = 0; i < (int)COUNT_OF(statuses); i++) {
        assert_int_equal(statuses[i], -i);
    }
}

CASE(ram_has_the_signature_that_saved_dumps_have)
{
    start_on(CYSP_SIM_M4);
    assert_int_equal(cysp_session.signature.magic, 0xC1C59A5E);
    assert_int_equal(cysp_session.signature.version, 1);
}

CASE(events_have_the_numbers_in_arms_and_ambiqs_manuals)
{
    /* A name with no number follows the one before. */
    char listed[] =
        "SW_INCR=0 L1I_CACHE_REFILL L1D_CACHE_REFILL=3 L1D_CACHE LD_RETIRED=6 ST_RETIRED "
        "INST_RETIRED EXC_TAKEN EXC_RETURN PC_WRITE_RETIRED=c BR_IMMED_RETIRED BR_RETURN_RETIRED "
        "UNALIGNED_LDST_RETIRED CPU_CYCLES=11 MEM_ACCESS=13 L1I_CACHE L1D_CACHE_WB BUS_ACCESS=19 "
        "BUS_CYCLES=1d BR_RETIRED=21 BR_MIS_PRED_RETIRED STALL_FRONTEND STALL_BACKEND "
        "L1D_CACHE_MISS_RD=39 STALL=3c L1D_CACHE_RD=40 LE_RETIRED=100 LE_CANCEL=108 "
        "MVE_INST_RETIRED=200 MVE_FP_RETIRED=204 MVE_FP_MAC_RETIRED=214 MVE_INT_RETIRED=224 "
        "MVE_INT_MAC_RETIRED=228 MVE_LDST_RETIRED=238 MVE_LD_RETIRED=23c MVE_ST_RETIRED=240 "
        "MVE_PRED=2b8 MVE_STALL=2cc MVE_STALL_RESOURCE_MEM=2ce MVE_STALL_DEPENDENCY=2d4 "
        "ITCM_ACCESS=4007 DTCM_ACCESS AXI_WRITE_ACCESS=c302 AXI_READ_ACCESS "
        "DWT_CPI=20000 DWT_EXC DWT_SLEEP DWT_LSU DWT_FOLD DWT_INSTRUCTIONS "
        "DCACHE_ACCESSES=30000 DCACHE_LOOKUPS DCACHE_LOOKUP_HITS DCACHE_LINE_HITS ICACHE_ACCESSES "
        "ICACHE_LOOKUPS ICACHE_LOOKUP_HITS ICACHE_LINE_HITS NPU_CYCLE=40011 NPU_IDLE=40020 "
        "NPU_CC_STALLED_ON_BLOCKDEP NPU_ACTIVE=40023 NPU_MAC_ACTIVE=40030 NPU_AO_ACTIVE=40040 "
        "NPU_WD_ACTIVE=40050 NPU_WD_STALLED NPU_AXI0_RD_DATA_BEAT_RECEIVED=40082 "
        "NPU_AXI0_RD_TRAN_REQ_STALLED NPU_AXI0_WR_DATA_BEAT_WRITTEN=40087 "
        "NPU_AXI_LATENCY_ANY=400a0 "
        "NPU_AXI1_RD_DATA_BEAT_RECEIVED=40182 NPU_AXI1_WR_DATA_BEAT_WRITTEN=40187";
    uint32_t event = 0;
    for (char *rest = listed, *number; (number = strsep(&rest, " "));) {
        const char *name = strsep(&number, "=");
        event = number ? (uint32_t)strtoul(number, NULL, 16) : event + 1;
        assert_int_equal(cysp_hw_find(name), event);
        assert_string_equal(cysp_hw_name(event), name);
    }
}

/* The simulator has its own copy of each address and bit. */
CASE(the_registers_that_only_firmware_uses_are_the_simulators)
{
    rig_power_on(CYSP_SIM_M7);
    cysp_sim_write(&sim, CYSP_VTOR, 4, 0x20000200);
    cysp_sim_write(&sim, CYSP_CCR, 4, CYSP_CCR_DC);
    assert_int_equal(sim.scb.ccr, 0x10000);
    cysp_sim_write(&sim, CYSP_CCR, 4, CYSP_CCR_IC);
    assert_int_equal(sim.scb.ccr, 0x20000);
    assert_int_equal(sim.scb.vtor, 0x20000200);
    cysp_sim_write(&sim, CYSP_NVIC_IPR, 4, 0x40);
    assert_int_equal(sim.nvic.priority[CYSP_EXCEPTION_IRQ0], 0x40);
    assert_int_equal(CYSP_EXCEPTION_NMI, CYSP_SIM_NMI);
}

CASE(on_a_host_handlers_cannot_be_wrapped_and_the_clock_is_real_time)
{
    assert_int_equal(cysp_wrap_handlers(), CYSP_ERR_NO_VTOR);
    assert_int_equal(cysp_wrap_handler(IRQ, true), CYSP_ERR_NO_VTOR);
    assert_int_equal(cysp_start(RIG_HZ / 2), CYSP_OK);
    assert_int_equal(cysp_port_read(CYSP_SIM_TIMER_BASE + 4), RIG_HZ / 2);
}
