/* SPDX-License-Identifier: MIT */
/* What the session tells its parts, and the marks that it leaves meanwhile for a reader of RAM. */
#include "cold.h"

#include <cycspan/call_counts.h>

enum {
    EMPTY_LINES = 50
};

static char heard[512];
static unsigned reads_since_notice, most_reads_since_notice;

/* A letter for the notice, then '^' if it has the caller's stack and '!' in an upheaval. */
static void listen(enum cysp_notice notice, uintptr_t stack)
{
    const size_t length = strlen(heard);
    assert_true(sim.cpu.masks.primask);
    assert_true(!stack || stack == rig_stack);
    snprintf(heard + length, sizeof heard - length, "%c%s%s", "RSDyZE"[notice], stack ? "^" : "",
             cysp_session.upheavals ? "!" : "");
    reads_since_notice = 0;
}

static bool read_nothing(uint32_t index, struct cysp_line *line)
{
    static const struct cysp_line zeros;
    assert_true(sim.cpu.masks.primask);
    assert_memory_equal(line, &zeros, sizeof zeros);
    most_reads_since_notice += ++reads_since_notice > most_reads_since_notice;
    return index < EMPTY_LINES;
}

static void start_listening(void)
{
    static struct cysp_part part = {NULL, listen, read_nothing};
    rig_power_on(CYSP_SIM_M55);
    cysp_session_join(&part);
}

#define assert_heard(notices, ...)                                                                 \
    (heard[0] = '\0', __VA_ARGS__, assert_string_equal(heard, notices))

CASE(each_call_sends_its_notices_once)
{
    start_listening();
    assert_heard("", cysp_tick(), cysp_reset(), cysp_stop(), cysp_set_clock(1));
    assert_heard("Z!R!", cysp_start(RIG_HZ));
    assert_heard("", cysp_start(RIG_HZ), cysp_set_clock(RIG_HZ), cysp_set_clock(0));
    assert_heard("", unprivileged(cysp_tick(), cysp_reset(), cysp_stop(), cysp_set_clock(1)));
    assert_heard("y", cysp_tick());
    assert_heard("y", masked(cysp_tick()));
    assert_heard("y^Z!", cysp_reset());
    assert_heard("y!", cysp_set_clock(RIG_HZ / 2));
    assert_heard("y!", cysp_start(RIG_HZ));
    assert_heard(CYSP_CFG_EVENTS ? "y^E!" : "", cysp_select_events(NULL, 0));
    assert_heard("S^!", cysp_stop(), cysp_stop());
    assert_heard("R!", cysp_start(RIG_HZ));
    assert_heard("", cysp_session_start_unasked());
}

CASE(a_dump_takes_in_16_bit_counters_even_while_it_writes_nothing)
{
    start_listening();
    rig_start();
    heard[0] = '\0';
    dump_raw();
    if (CYSP_CFG_CHAIN_EVENTS) {
        assert_string_equal(heard, "D^Dy");
    } else {
        assert_int_equal(most_reads_since_notice, 4);
    }
}

static unsigned marks_seen;

HANDLER(look_as_a_debugger_would)
{
    marks_seen |= (unsigned)cysp_session.is_busy | (cysp_session.upheavals ? 2U : 0);
}

/* Gives 1 if rows are marked as half updated at any access, and adds 2 for an upheaval. */
static unsigned marks_during(void (*action)(void))
{
    marks_seen = 0;
    for (uint64_t step = 1;; step++) {
        start_on(CYSP_SIM_M55);
        call(G, 1);
        cysp_sim_cpu_set_handler(&sim, CYSP_SIM_NMI, look_as_a_debugger_would, NULL);
        cysp_sim_cpu_raise_before(&sim, CYSP_SIM_NMI, step);
        action();
        assert_int_equal(is_at_rest(NULL), 0);
        if (sim.cpu.raise_in) {
            return marks_seen;
        }
    }
}

static void call_again(void)
{
    call(G, 1);
}

static void call_another(void)
{
    call(F, 1);
}

static void switch_task(void)
{
    cysp_task_switch(&sim, NULL);
}

static void change_rate(void)
{
    cysp_set_clock(RIG_HZ / 2);
}

CASE(ram_is_marked_while_a_slow_path_runs_and_not_afterwards)
{
    assert_int_equal(marks_during(call_again), 0);
    assert_int_equal(marks_during(call_another), 1);
    assert_int_equal(marks_during(switch_task), 1);
    assert_int_equal(marks_during(cysp_tick), 1);
    assert_int_equal(marks_during(cysp_stop), 3);
    assert_int_equal(marks_during(cysp_reset), 3);
    assert_int_equal(marks_during(change_rate), 3);
}

CASE(calls_made_while_stopped_leave_no_mark_and_read_no_register)
{
    start_on(CYSP_SIM_M55);
    enter(F);
    cysp_stop();
    const uint64_t reads = sim.stats.reads;
    leave(F);
    assert_int_equal(is_at_rest(NULL), 0);
    call(F, 1);
    switch_task();
    assert_int_equal(is_at_rest(NULL), 0);
    cysp_task_end(NULL);
    assert_int_equal(sim.stats.reads, reads);
}
