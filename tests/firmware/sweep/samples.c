// SPDX-License-Identifier: MIT
// Samples, until the reservoir has overflowed.
#include "sweep.h"

#include <cycspan/sampling.h>

static void sample(void)
{
    cysp_sample_at((uintptr_t)sample, 1000);
}

void IRQ6_Handler(void)
{
    cysp_sample(1000);
}

static void sample_in_handler(void)
{
    raise_irq(6);
}

void scene_prepare(void)
{
    BOARD_REGISTER(0xE000E404U) |= 0x80U << 16; // so that a strike can preempt it
}

void scene_use(void)
{
    stage_count(sample_in_handler);
}

void scene_intrude(sweep_act *midway)
{
    if (is_in_nmi()) {
        return; // it may only tick
    }
    stage_count(sample);
    midway();
    stage_count(sample);
}

static void overflow(void)
{
    for (int i = 0; i < CYSP_CFG_SAMPLES + 2; i++) {
        stage_count(sample);
    }
}

sweep_act *const scene_acts[] = {scene_use, stage_dump, overflow, NULL};
