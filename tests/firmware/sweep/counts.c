// SPDX-License-Identifier: MIT
// Call counts: this file is compiled with -pg.
#include "sweep.h"

#include <cycspan/call_counts.h>

KEPT static void leaf(void)
{
    spin(1);
}

KEPT static void other(void)
{
    spin(2);
}

KEPT static void newcomer(void)
{
    spin(3);
}

PLAIN void scene_prepare(void)
{
    cysp_call_counts_start();
    leaf();
}

void scene_use(void)
{
    leaf();
    other();
    leaf();
}

void scene_intrude(sweep_act *midway)
{
    scene_use();
    midway();
    newcomer();
    leaf();
}

PLAIN static void take(void)
{
    struct cysp_call_count count;
    for (uint32_t cursor = 0; cysp_call_counts_take(&cursor, &count);) {
    }
    cysp_call_counts_take_lost(CYSP_CALL_LOSS_NMI);
}

PLAIN static void without_privilege(void)
{
#ifndef __ARM_ARCH_6M__
    stage_unprivileged(newcomer);
#endif
}

sweep_act *const scene_acts[] = {scene_use, take, without_privilege, NULL};
