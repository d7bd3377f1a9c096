// SPDX-License-Identifier: MIT
// The function hooks past each limit, without privilege, and after jumps.
#include "sweep.h"

#define FUNCTION(name)                                                                             \
    KEPT static void name(void)                                                                    \
    {                                                                                              \
        spin(sizeof #name);                                                                        \
    }
#define FOUR(name)      FUNCTION(name##0) FUNCTION(name##1) FUNCTION(name##2) FUNCTION(name##3)
#define CALL_FOUR(name) (name##0(), name##1(), name##2(), name##3())

FUNCTION(leaf)
FOUR(a)
FOUR(bb)
FOUR(ccc)
FOUR(dddd)

static void *landing[5];

// NOLINTNEXTLINE(misc-no-recursion)
KEPT static void dive(unsigned depth, sweep_act *at_bottom)
{
    spin(3);
    if (depth) {
        dive(depth - 1, at_bottom);
    } else {
        at_bottom();
    }
    spin(3);
}

PLAIN void scene_prepare(void)
{
}

void scene_use(void)
{
    dive(1, leaf);
}

void scene_intrude(sweep_act *midway)
{
    sweep_waits(500);
    midway();
    dive(0, leaf);
}

PLAIN static void jump(void)
{
    stage_hides_jump = true;
    __builtin_longjmp(landing, 1);
}

KEPT static void jump_from(unsigned depth, sweep_act *then)
{
    if (!__builtin_setjmp(landing)) {
        dive(depth, jump);
    }
    if (then) {
        then();
    }
}

// Beyond the stack, two calls from different places leave the core unsure which one an exit ends.
// NOLINTNEXTLINE(misc-no-recursion)
KEPT static void catch_at_each_depth(unsigned depth, bool leaves)
{
    if (leaves) {
        jump();
    }
    if (depth) {
        if (!__builtin_setjmp(landing)) {
            catch_at_each_depth(0, true);
        }
        catch_at_each_depth(depth - 1, false);
    }
}

PLAIN static void jumps(void)
{
    jump_from(2, leaf);
    stage_hides_jump = false;
    jump_from(CYSP_CFG_DEPTH + 1, leaf);
    stage_hides_jump = false;
    jump_from(CYSP_CFG_DEPTH + 1, NULL);
    stage_hides_jump = false;
    catch_at_each_depth(CYSP_CFG_DEPTH + 1, false);
    stage_hides_jump = false;
}

PLAIN static void catch_in_plain_handler(void)
{
    if (!__builtin_setjmp(landing)) {
        dive(0, jump);
    }
}

PLAIN static void jump_in_handler(void)
{
    stage_in_handler(catch_in_plain_handler);
    leaf();
    stage_hides_jump = false;
}

PLAIN static void too_deep(void)
{
    dive(CYSP_CFG_DEPTH + 1, leaf);
    dive(CYSP_CFG_DEPTH + 1, stage_reset);
}

KEPT static void without_privilege(void)
{
#ifndef __ARM_ARCH_6M__
    stage_unprivileged(scene_use);
#endif
    leaf();
}

KEPT static void started_inside(void)
{
    stage_start();
}

KEPT static void stale_calls(void)
{
    stage_stop();
    started_inside();
}

PLAIN static void wrapped(void)
{
    cysp_wrap_handler(16 + 5, true); // an M0 cannot
    stage_in_handler(leaf);
}

PLAIN static void full_table(void)
{
    for (int round = 0; round < 2; round++) {
        CALL_FOUR(a), CALL_FOUR(bb), CALL_FOUR(ccc), CALL_FOUR(dddd);
    }
}

sweep_act *const scene_acts[] = {jumps,       jump_in_handler, too_deep,   without_privilege,
                                 stale_calls, wrapped,         full_table, NULL};
