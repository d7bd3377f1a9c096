/* SPDX-License-Identifier: MIT */
/* Keeps every part of the core busy for ever, so that ram.c can take its memory at any moment. */
#include <board.h>
#include <cycspan/counters.h>
#include <cycspan/operators.h>
#include <cycspan/snapshot.h>
#include <cycspan/trace.h>

static const uint32_t events[] = {CYSP_HW_DWT_LSU};
CYSP_SNAPSHOT(frame, "frame", events);
CYSP_OPERATOR_TABLE(network, 2, 1);
CYSP_DEFINE_INTERVAL(ticks, "ticks");
static struct cysp_operator_event event_log[3];
static struct cysp_operators recorder;
static char task_name[] = "motor";

void SysTick_Handler(void)
{
    cysp_tick();
    cysp_counter_count(ticks);
}

/* NOLINTNEXTLINE(misc-no-recursion): deep enough to overflow the core's stack */
__attribute__((noinline)) static void layer(unsigned depth)
{
    uint32_t handle = cysp_operator_begin(&recorder, depth % 2 ? "CONV_2D" : "ADD");
    if (depth) {
        layer(depth - 1);
    }
    cysp_operator_end(&recorder, handle);
}

static void step(unsigned number, cysp_counter_t span)
{
    cysp_task_switch(number % 2 ? task_name : NULL, task_name);
    cysp_iteration_begin();
    cysp_counter_begin(span);
    cysp_snapshot_start(&frame);
    cysp_trace_span_begin("inference");
    cysp_operators_next_inference(&recorder);
    layer(number % 6);
    cysp_trace_span_end("inference");
    cysp_trace_mark("done");
    cysp_snapshot_stop(&frame);
    cysp_counter_end(span);
    cysp_iteration_end();
    cysp_task_switch(NULL, NULL);
}

CYSP_NO_INSTRUMENT int main(void)
{
    cysp_start(168000000);
    cysp_operators_open(&recorder, &network, event_log, CYSP_LENGTH(event_log));
    cysp_counter_t span = cysp_counter_alloc(CYSP_COUNTER_ELAPSED, "step");
    board_start_systick(9000);
    for (unsigned number = 0;; number++) {
        step(number, span);
    }
}
