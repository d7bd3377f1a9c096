// SPDX-License-Identifier: MIT
#include "survey.h"

RULER_PLAIN static uint32_t read_timer(void)
{
    return 0;
}

WORKLOAD
{
    static const struct cysp_timer timer = {.read = read_timer, .bits = 16};
    FIRST("cysp_use_timer", cysp_use_timer(&timer));
    FIRST("cysp_use_wall_clock", cysp_use_wall_clock(&timer));
    FIRST("cysp_use_clock", cysp_use_clock(CYSP_CLOCK_CYCCNT));
    FIRST("cysp_start", START());
    USUAL("cysp_tick", cysp_tick());
    USUAL("cysp_reset", cysp_reset());
    FIRST("cysp_stop", cysp_stop());
}
