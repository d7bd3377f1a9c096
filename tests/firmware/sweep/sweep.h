// SPDX-License-Identifier: MIT
// What a scene of the sweep gives to stage.c, and gets from it.
#ifndef SWEEP_H
#define SWEEP_H

#include "../core_test.h"

#define PLAIN CYSP_NO_INSTRUMENT __attribute__((noinline))

typedef void sweep_act(void);

// The scene's own acts, which follow the start. The list ends with NULL.
extern sweep_act *const scene_acts[];

// Before the start.
void scene_prepare(void);

// Ordinary use of the scene's part of the core, between other acts and after the last.
void scene_use(void);

// What a strike does. An intruding task is switched out in `midway`, and finishes much later.
void scene_intrude(sweep_act *midway);

// Takes two instructions a turn, which the sweep skips.
void sweep_waits(uint32_t turns);

// Runs something that the core counts. `sweep_own` tells the host how many of them it must show.
void stage_count(sweep_act *act);

// Set from a jump until a hook has shown it. The core cannot dump or reset rightly meanwhile.
extern volatile bool stage_hides_jump;

void stage_start(void);
void stage_stop(void);
void stage_reset(void);
void stage_dump(void);
void stage_in_handler(sweep_act *act);
void stage_in_new_task(sweep_act *act);
void stage_unprivileged(sweep_act *act);

HIDDEN bool is_in_nmi(void)
{
    uint32_t exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    return exception == 2;
}

#endif
