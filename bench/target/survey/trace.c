// SPDX-License-Identifier: MIT
// lint-flags: -DCYSP_CFG_TRACE=256
#include "survey.h"

#include <cycspan/trace.h>

static const char tasks[2];

WORKLOAD
{
    START();
    USUAL("cysp_iteration_set_deadline", cysp_iteration_set_deadline(100000, 0));
    USUAL("cysp_iteration_begin + end", cysp_iteration_begin(); cysp_iteration_end());
    cysp_iteration_begin();
    USUAL("enter + exit", CYSP_ENTER(_start); CYSP_EXIT(_start));
    USUAL("cysp_trace_mark", cysp_trace_mark("mark"));
    USUAL("cysp_trace_span_begin + end", cysp_trace_span_begin("span");
          cysp_trace_span_end("span"));
    USUAL("cysp_task_switch, twice", cysp_task_switch(tasks, "a");
          cysp_task_switch(tasks + 1, "b"));
    USUAL("cysp_tick", cysp_tick());
    FIRST("cysp_iteration_end, of the slowest yet", cysp_iteration_end());
}
