// SPDX-License-Identifier: MIT
// Every way through the function hooks that loses nothing.
#include "../../../core/src/cysp_profiler.h"
#include "sweep.h"

KEPT static void leaf(uint32_t turns)
{
    spin(turns);
}

KEPT static void branch(void)
{
    spin(3);
    leaf(5);
    leaf(7);
}

KEPT static void recurse(unsigned depth) // NOLINT(misc-no-recursion)
{
    spin(3);
    if (depth) {
        recurse(depth - 1);
    }
    spin(3);
}

#ifdef ON_TIMER
PLAIN static uint32_t read_timer(void)
{
    return MICROSECONDS;
}
#endif

#ifdef ON_SYSTICK
PLAIN void SysTick_Handler(void)
{
    cysp_tick();
}
#endif

PLAIN void scene_prepare(void)
{
#ifdef ON_TIMER
    static const struct cysp_timer timer = {.read = read_timer, .bits = 32, .hz = 1000000};
    require((CYSP_CFG_WALL_CLOCK ? cysp_use_wall_clock(&timer) : cysp_use_timer(&timer)) ==
            CYSP_OK);
#endif
#ifdef ON_SYSTICK
    board_start_systick(60000);
    require(cysp_use_clock(CYSP_CLOCK_SYSTICK) == CYSP_OK);
#endif
}

void scene_use(void)
{
    branch();
}

// It shares functions with the code that it breaks into, and brings one that has no row yet.
void scene_intrude(sweep_act *midway)
{
    branch();
    sweep_waits(500);
    midway();
    recurse(1);
}

PLAIN static void new_extremes(void)
{
    leaf(20);
    leaf(1);
}

PLAIN static void recursion(void)
{
    recurse(2);
    recurse(2);
}

KEPT static void long_call(void)
{
    leaf(3);
    sweep_waits(400000);
    leaf(3);
}

KEPT static void ticked(void)
{
    stage_in_handler(cysp_tick);
}

KEPT static void with_handler(void)
{
    ticked(); // an NMI flags the innermost call at once, so this has another around it
    stage_in_handler(branch);
    stage_in_handler(branch);
}

KEPT static void with_task(void)
{
    stage_in_new_task(branch);
    leaf(3);
}

KEPT static void with_dump(void)
{
    stage_dump();
}

KEPT static void with_reset(void)
{
    stage_reset();
    leaf(3);
}

KEPT static void stopping(void)
{
    stage_stop();
}

KEPT static void with_stop(void)
{
    stopping();
    leaf(3);
    stage_start();
}

PLAIN static void with_other_events(void)
{
    static const uint16_t stores = 0x07;
#if CYSP_CFG_CALL_DETAILS
    require(cysp_profiler_details(0)); // as OpenMV's adapter does
#endif
    if (cysp_select_events(&stores, 1) == CYSP_OK) {
        require(cysp_enable_overflow_interrupt() == CYSP_OK);
        long_call();
    }
}

PLAIN void DebugMon_Handler(void)
{
    cysp_tick();
}

sweep_act *const scene_acts[] = {scene_use,    new_extremes,      recursion, long_call,
                                 with_handler, with_task,         with_dump, with_reset,
                                 with_stop,    with_other_events, NULL};
