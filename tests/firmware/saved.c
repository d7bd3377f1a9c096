// SPDX-License-Identifier: MIT
// Makes the files under tests/saved: it uses every part of the core, a known number of times, then
// writes a dump and its RAM to the console.
#include "core_test.h"

#include <cycspan/call_counts.h>
#include <cycspan/counters.h>
#include <cycspan/operators.h>
#include <cycspan/sampling.h>
#include <cycspan/snapshot.h>
#include <cycspan/trace.h>

extern char board_data_start[], board_bss_end[];

static const uint32_t events[] = {CYSP_HW_INST_RETIRED};
CYSP_SNAPSHOT(frame, "frame", events);
CYSP_OPERATOR_TABLE(network, 2, 1);
static struct cysp_operators recorder;
static char task_name[] = "motor";

KEPT static void leaf(uint32_t turns)
{
    spin(turns);
}

void IRQ0_Handler(void)
{
    leaf(50);
}

KEPT static void layer(const char *tag, uint32_t turns)
{
    uint32_t handle = cysp_operator_begin(&recorder, tag);
    leaf(turns);
    cysp_operator_end(&recorder, handle);
}

KEPT static void step(unsigned number)
{
    cysp_operators_next_inference(&recorder);
    layer("CONV_2D", 1000 * number);
    layer("SOFTMAX", 100);
    if (number == 7) {
        cysp_trace_mark("seventh");
        raise_irq(0);
    }
}

HIDDEN void count_by_hand(unsigned number)
{
    static uint32_t latency[CYSP_LATENCY_BUCKETS];
    cysp_counter_t given = cysp_counter_alloc_once(CYSP_COUNTER_ELAPSED, "given");
    cysp_counter_set_elapsed(given, 100 * (int64_t)number);
    cysp_counter_count(cysp_counter_alloc_once(CYSP_COUNTER_COUNT, "steps"));
    cysp_counter_count_at(cysp_counter_alloc_once(CYSP_COUNTER_INTERVAL, "period"),
                          2500 * (uint64_t)number);
    cysp_latency_add(latency, number);
    cysp_count_call((uintptr_t)leaf + 2, (uintptr_t)layer + 4);
    cysp_sample_at(number % 5 ? (uintptr_t)leaf : (uintptr_t)step, 1000);
}

CYSP_NO_INSTRUMENT int main(void)
{
    static struct cysp_operator_event log[4];
    start();
    cysp_operators_open(&recorder, &network, log, CYSP_LENGTH(log));
#if CYSP_CFG_EVENTS
    cysp_select_events((const uint16_t[]){CYSP_HW_INST_RETIRED}, 1);
#else // a sweep takes the PMU from the snapshot
    static struct cysp_operator_sweep sweep;
    static struct cysp_operator_sum sums[CYSP_OPERATOR_ROWS(2, 1)];
    cysp_operators_sweep(&network, &sweep, events, 1, sums, CYSP_LENGTH(sums));
#endif
    cysp_task_switch(task_name, task_name);
    for (unsigned number = 1; number <= 10; number++) {
        cysp_iteration_begin();
        cysp_snapshot_start(&frame);
        step(number);
        cysp_snapshot_stop(&frame);
        cysp_iteration_end();
        count_by_hand(number);
    }
    finish();
    board_write(NULL, board_data_start, (uintptr_t)board_bss_end - (uintptr_t)board_data_start);
    return 0;
}
