// SPDX-License-Identifier: MIT
// Snapshots, and the units that count their events. Plain RAM stands in for an NPU.
#include "sweep.h"

#include "../../../core/src/cysp_hw.h"

#include <cycspan/snapshot.h>

enum {
    NPU_CONTROL = 0x180 / 4,
    NPU_FOUR_COUNTERS = 4 << 11,
};

static const uint32_t events[] = {CYSP_HW_INST_RETIRED, CYSP_HW_DWT_CPI, CYSP_HW_ICACHE_ACCESSES,
                                  CYSP_HW_ICACHE_LOOKUP_HITS, CYSP_HW_ICACHE_LINE_HITS};
CYSP_SNAPSHOT(shared, "shared", events);
CYSP_SNAPSHOT(own, "the strike's", events);

void scene_prepare(void)
{
    cysp_declare_cyccnt(CYSP_CYCCNT_RUNS_IN_SLEEP);
    require(cysp_use_cache_monitor(CYSP_CACHE_APOLLO4) == CYSP_OK);
}

void scene_use(void)
{
    cysp_snapshot_start(&shared);
    spin(5);
    cysp_snapshot_stop(&shared);
}

void scene_intrude(sweep_act *midway)
{
    if (is_in_nmi()) {
        return; // it may only tick
    }
    cysp_snapshot_start(&own);
    scene_use();
    midway();
    cysp_snapshot_stop(&own);
}

static void read_and_print(void)
{
    static struct cysp_reading before;
    static struct cysp_reading after;
    cysp_snapshot_start(&shared);
    cysp_snapshot_capture(&shared, &before);
    cysp_tick();
    cysp_snapshot_capture(&shared, &after);
    cysp_reading_delta(&before, &after, &after);
    cysp_reading_get(&after, CYSP_HW_DWT_CPI, NULL);
    cysp_reading_hit_rate(&after, CYSP_HW_ICACHE_ACCESSES);
    (cysp_reading_print)(&after);
    cysp_snapshot_reset(&shared);
    cysp_snapshot_stop(&shared);
}

static void count_with_dwt_alone(void)
{
    static const uint32_t bytes[] = {CYSP_DWT_EVENTS};
    CYSP_SNAPSHOT(narrow, "narrow", bytes);
    cysp_snapshot_start(&narrow);
    cysp_snapshot_stop(&narrow);
}

static void use_npu(void)
{
    static const uint32_t wanted[] = {CYSP_HW_NPU_ACTIVE, CYSP_HW_NPU_CYCLE};
    static volatile uint32_t registers[0x400 / 4] = {[NPU_CONTROL] = NPU_FOUR_COUNTERS};
    struct cysp_hw_mark marks[2];
    struct cysp_hw_count counts[2];
    require(cysp_use_npu(CYSP_NPU_U55, (uintptr_t)registers) == CYSP_OK);
    require(cysp_hw_fit(wanted, 2) == 2);
    cysp_hw_select(wanted, 2);
    cysp_hw_begin(wanted, marks, 2);
    cysp_hw_end(marks, counts, 2);
}

static void look_up_names(void)
{
    require(cysp_cache_counters(CYSP_CACHE_APOLLO4)); // as neuralSPOT's adapter does
    require(cysp_hw_find(cysp_hw_name(CYSP_HW_L1I_CACHE_REFILL)) == CYSP_HW_L1I_CACHE_REFILL);
}

sweep_act *const scene_acts[] = {scene_use, read_and_print, count_with_dwt_alone,
                                 use_npu,   look_up_names,  NULL};
