// SPDX-License-Identifier: MIT
// The trace ring. Every iteration makes the same calls, and a strike makes its own the worst.
// lint-flags: -DCYSP_CFG_TRACE=32
#include "sweep.h"

#include <cycspan/trace.h>

KEPT static void leaf(void)
{
    spin(5);
}

KEPT static void branch(void)
{
    leaf();
    leaf();
}

KEPT static void slow(void)
{
    sweep_waits(20000);
}

PLAIN void scene_prepare(void)
{
    cysp_iteration_set_deadline(0, 0);
}

PLAIN static void iterate(void)
{
    cysp_iteration_begin();
    cysp_trace_span_begin("span");
    branch();
    cysp_trace_mark("mark");
    cysp_trace_span_end("span");
    cysp_iteration_end();
}

PLAIN void scene_use(void)
{
    stage_count(iterate);
}

void scene_intrude(sweep_act *midway)
{
    slow();
    midway();
}

// The ring then wraps inside the iteration: at a hook, and at a label.
PLAIN static void wrap(void)
{
    for (int short_of_end = 2; short_of_end <= 4; short_of_end += 2) {
        for (int i = 0; i < CYSP_CFG_TRACE - short_of_end; i += 2) {
            leaf();
        }
        scene_use();
    }
}

PLAIN static void in_other_task(void)
{
    stage_in_new_task(leaf);
    scene_use();
}

sweep_act *const scene_acts[] = {scene_use, wrap, in_other_task, NULL};
