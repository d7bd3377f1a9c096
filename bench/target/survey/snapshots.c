// SPDX-License-Identifier: MIT
#include "survey.h"

#include <cycspan/snapshot.h>

static const uint32_t bytes[] = {CYSP_DWT_EVENTS};
static const uint32_t events[] = {CYSP_HW_INST_RETIRED, CYSP_HW_LD_RETIRED, CYSP_HW_STALL,
                                  CYSP_HW_L1D_CACHE_REFILL};
CYSP_SNAPSHOT(on_dwt, "DWT", bytes);
CYSP_SNAPSHOT(on_pmu, "PMU", events);
static struct cysp_reading reading;
static struct cysp_hw_mark marks[4];
static struct cysp_hw_count counts[4];

WORKLOAD
{
    START();
    USUAL("cysp_declare_cyccnt", cysp_declare_cyccnt(CYSP_CYCCNT_RUNS_IN_SLEEP));
    USUAL("cysp_snapshot_start + stop, the DWT's events", cysp_snapshot_start(&on_dwt);
          cysp_snapshot_stop(&on_dwt));
    USUAL("cysp_snapshot_start + stop, 4 PMU events", cysp_snapshot_start(&on_pmu);
          cysp_snapshot_stop(&on_pmu));
    USUAL("cysp_snapshot_capture", cysp_snapshot_capture(&on_pmu, &reading));
    USUAL("cysp_reading_get", cysp_reading_get(&reading, CYSP_HW_STALL, NULL));
    USUAL("cysp_reading_hit_rate", cysp_reading_hit_rate(&reading, CYSP_HW_DCACHE_ACCESSES));
    USUAL("cysp_reading_print", cysp_reading_print(&reading));
    USUAL("cysp_reading_delta", cysp_reading_delta(&reading, &reading, &reading));
    USUAL("cysp_snapshot_reset", cysp_snapshot_reset(&on_pmu));
    USUAL("cysp_hw_fit, of 4", cysp_hw_fit(events, 4));
    USUAL("cysp_hw_select, of 4", cysp_hw_select(events, 4));
    USUAL("cysp_hw_begin + end, of 4", cysp_hw_begin(events, marks, 4);
          cysp_hw_end(marks, counts, 4));
    USUAL("cysp_hw_find", cysp_hw_find("STALL"));
    USUAL("cysp_hw_name", cysp_hw_name(CYSP_HW_STALL));
    FIRST("cysp_use_npu, which is absent", cysp_use_npu(CYSP_NPU_U55, 0x20100000));
}
