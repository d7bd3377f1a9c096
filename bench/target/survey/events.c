// SPDX-License-Identifier: MIT
// The function profiler with PMU events. M0 code finds no PMU.
// lint-flags: -DCYSP_CFG_EVENTS=8
#include "survey.h"

static const char tasks[2];

WORKLOAD
{
    static const uint16_t events[] = {8, 6, 7, 3, 1, 0x3C, 0x23, 0x24};
    START();
    CYSP_ENTER(_start);
    FIRST("cysp_select_events", cysp_select_events(events, 8));
    FIRST("cysp_enable_overflow_interrupt", cysp_enable_overflow_interrupt());
    USUAL("enter + exit", CYSP_ENTER(workload); CYSP_EXIT(workload));
    USUAL("enter + exit, recursive", CYSP_ENTER(_start); CYSP_EXIT(_start));
    USUAL("cysp_tick", cysp_tick());
    USUAL("cysp_task_switch, twice", cysp_task_switch(tasks, "a");
          cysp_task_switch(tasks + 1, "b"));
}
