// SPDX-License-Identifier: MIT
// The function profiler, with the table that a few dozen functions leave.
#include "survey.h"

enum {
    FUNCTIONS = 50,
    IRQ = 16
};

static const char tasks[2];

#define FUNCTION(index) ((void *)(uintptr_t)(0x1001 + 32 * (index)))
#define ENTER(index)    __cyg_profile_func_enter(FUNCTION(index), FUNCTION(0))
#define EXIT(index)     __cyg_profile_func_exit(FUNCTION(index), FUNCTION(0))

RULER_PLAIN static void discard(void *context, const void *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
}

RULER_PLAIN static size_t take_all(void *context, const void *bytes, size_t size)
{
    (void)context, (void)bytes;
    return size;
}

WORKLOAD
{
    START();
    FIRST("the first hook, with calibration", ENTER(0));
    for (int i = 2; i < FUNCTIONS; i++) {
        ENTER(i);
        EXIT(i);
    }
    FIRST("enter + exit, a function's first call", ENTER(1); EXIT(1));
    USUAL("enter + exit", ENTER(1); EXIT(1));
    USUAL("enter + exit, recursive", ENTER(0); EXIT(0));
    RULER_EXCEPTION(IRQ);
    USUAL("enter + exit, a handler's outermost", ENTER(2); EXIT(2));
    RULER_EXCEPTION(0);
    USUAL("cysp_tick", cysp_tick());
    USUAL("cysp_task_switch, twice", cysp_task_switch(tasks, "a");
          cysp_task_switch(tasks + 1, "b"));
    USUAL("enter + exit, open in another task", ENTER(0); EXIT(0));
    FIRST("cysp_task_end", cysp_task_end(tasks));
    FIRST("cysp_set_clock", cysp_set_clock(CLOCK_HZ / 2));
    FIRST("cysp_dump", cysp_dump(discard, NULL));
    FIRST("cysp_dump_request", cysp_dump_request());
    FIRST("cysp_dump_step, until it is done", while (cysp_dump_step(take_all, NULL)){});
    FIRST("cysp_stop", cysp_stop());
    FIRST("cysp_start, again", cysp_start(CLOCK_HZ / 2));
    FIRST("cysp_reset", cysp_reset());
}
