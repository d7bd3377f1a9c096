/* SPDX-License-Identifier: MIT */
/* The trace ring, of 18 events. In a line, an event is its tag, subject and time before the end. */
#include "cold.h"

#include "../../core/src/cysp_trace.h"

#include <cycspan/operators.h>
#include <cycspan/trace.h>

#define AT(text) ((uintptr_t)(text))

enum {
    ENTER = 0,
    EXIT = 0x200,
    BEGIN = 0x400,
    END = 0x600,
    WAS = 0x800,
    NAMED_WAS = 0xA00,
    IS = 0xC00,
    NAMED_IS = 0xE00,
    MARK = 0x1000,
    SPAN = 0x1200,
    SPAN_END = 0x1400,
};

static const char label[] = "label", name[] = "name";

static void iterate(uint64_t cycles)
{
    cysp_iteration_begin();
    call(F, cycles);
    cysp_iteration_end();
}

HANDLER(isr)
{
    call(ISR, 4);
}

CASE(an_iteration_has_each_kind_of_event)
{
    start_on(CYSP_SIM_M4);
    cysp_iteration_begin();
    work(1);
    enter(F);
    cysp_trace_span_begin(label);
    work(2);
    run_handler(IRQ, isr);
    cysp_trace_span_end(label);
    cysp_trace_mark(name);
    cysp_task_switch(&sim, name);
    cysp_task_switch(&sim, label);
    work(8);
    cysp_task_switch(NULL, NULL);
    cysp_task_end(&sim);
    leave(F);
    work(16);
    cysp_iteration_end();
    assert_string_equal(dump_raw(), "HlittttnnnnnittttnnnnnHE");
    assert_line('l', 0, NULL, 1, 0, 0, 31, 31, 0);
    for (unsigned role = 0; role < 2; role++) {
        assert_line('i', role, NULL, role, 1, 31, 0, 14, 0, 0);
        assert_line('t', 4 * role, NULL, role, 0, BEGIN, ANY, 31, ENTER, F, 30, SPAN, AT(label), 30,
                    ENTER + IRQ, ISR, 28);
        assert_line('t', 4 * role + 1, NULL, role, 4, EXIT + IRQ, ISR, 24, SPAN_END, AT(label), 24,
                    MARK, AT(name), 24, WAS, 0, 24);
        assert_line('t', 4 * role + 2, NULL, role, 8, NAMED_IS, AT(name), 24, NAMED_WAS, AT(name),
                    16, IS, 0, 16, EXIT, F, 16);
        assert_line('t', 4 * role + 3, NULL, role, 12, WAS, 0, 0, END, ANY, 0);
    }
    assert_line('n', 0, "label", AT(label));
    assert_line('n', 4, "name", AT(name));
}

CASE(a_label_that_repeats_is_written_once)
{
    start_on(CYSP_SIM_M4);
    cysp_trace_mark(label);
    cysp_iteration_begin();
    cysp_trace_mark(label);
    cysp_trace_mark(label);
    cysp_trace_mark(name);
    cysp_trace_span_begin(label);
    cysp_iteration_end();
    assert_string_equal(dump_raw(), "HlittnnnnittnnnnHE");
}

CASE(a_full_ring_keeps_the_last_events)
{
    start_on(CYSP_SIM_M4);
    for (unsigned marks = 0; marks < 2; marks++) {
        for (uint64_t calls = 7; calls < 30; calls++) {
            cysp_reset();
            cysp_iteration_begin();
            for (uintptr_t i = 0; i < calls; i++) {
                call(F + i, 10);
            }
            if (marks) {
                cysp_trace_mark(label);
            }
            cysp_iteration_end();
            dump_raw();
            bool is_full = 2 * calls + marks + 3 >= 18;
            assert_line('i', 0, NULL, 0, 1, 10 * calls, 0, is_full ? 18 : 17, is_full, 0);
            if (is_full && !marks) {
                assert_line('t', 0, NULL, 0, 0, ENTER, F + calls - 8, 80, EXIT, F + calls - 8, 70,
                            ENTER, F + calls - 7, 70, EXIT, F + calls - 7, 60);
                assert_line('t', 4, NULL, 0, 16, WAS, 0, 0, END, ANY, 0);
            }
        }
    }
}

CASE(the_worst_and_a_typical_iteration_are_kept)
{
    start_on(CYSP_SIM_M4);
    for (uint64_t number = 1; number <= 40; number++) {
        iterate(number == 23 ? 900 : number == 40 ? 300 : 100);
    }
    dump_raw();
    assert_line('l', 0, NULL, 40, 0, 0, 100, 900, ANY);
    assert_line('i', 0, NULL, 0, 23, 900, 0, 5, 0, 0);
    assert_line('i', 1, NULL, 1, 39, 100, 0, 5, 0, 0);
    assert_int_equal(raw_field('t', 0, 4), 900);
    assert_int_equal(raw_field('t', 2, 4), 100);
    cysp_reset();
    assert_string_equal(dump_raw(), "HlHE");
    assert_line('l', 0, NULL, 0, 0, 0, 0, 0, ANY);
}

static uint64_t late_after(uint64_t cycles, uint64_t pause)
{
    cysp_reset();
    work(5000);
    iterate(cycles);
    work(pause);
    iterate(3000);
    dump_raw();
    assert_line('l', 0, NULL, 2, 2500, 1, cycles, 3000 + raw_field('i', 0, 3), ANY);
    return raw_field('i', 0, 3);
}

CASE(an_iteration_is_late_from_when_it_was_due)
{
    start_on(CYSP_SIM_M4);
    cysp_iteration_set_deadline(2500, 1000);
    assert_int_equal(late_after(100, 800), 0);
    assert_int_equal(late_after(100, 930), 30);
    assert_int_equal(late_after(1200, 7), 7);
    cysp_iteration_set_deadline(2500, 0);
    assert_int_equal(late_after(100, 930), 0);
}

CASE(an_iteration_that_was_not_watched_throughout_is_left_out)
{
    rig_power_on(CYSP_SIM_M4);
    iterate(1);
    rig_start();
    cysp_iteration_set_deadline(0, 10);
    cysp_iteration_begin();
    cysp_stop();
    enter(F);
    leave(F);
    iterate(2);
    cysp_start(RIG_HZ);
    cysp_iteration_end();
    cysp_iteration_begin();
    work(500);
    cysp_tick();
    cysp_iteration_begin(); /* with no end between, it is not late */
    cysp_tick();
    work(3);
    cysp_iteration_end();
    cysp_iteration_end();
    dump_raw();
    assert_line('l', 0, NULL, 1, 0, 0, 3, 3, ANY);
}

CASE(hooks_are_fast_only_on_cyccnt_in_a_task_known_to_be_privileged)
{
    start_on(CYSP_SIM_M4);
    cysp_iteration_begin();
    cysp_task_switch(&sim, NULL);
    run_handler(IRQ, isr);
    unprivileged(call(F, 1), cysp_iteration_end());
    call(G, 2);
    cysp_iteration_end();
    dump_raw();
    assert_int_equal(raw_field('H', 0, 10), 1);
    assert_line('i', 0, NULL, 0, 1, 7, 0, 9, 0, 0);
    unprivileged(call(F, 1));
    dump_raw();
    assert_int_equal(raw_field('H', 0, 10), 2);
}

CASE(systick_times_events_too)
{
    start_on(CYSP_SIM_M0);
    iterate(5);
    iterate(77);
    dump_raw();
    assert_line('t', 0, NULL, 0, 0, BEGIN, ANY, 77, ENTER, F, 77, EXIT, F, 0, WAS, 0, 0);
}

static unsigned iterations_meanwhile;

static void write_slowly(void *context, const void *bytes, size_t size)
{
    for (unsigned i = 0; i < iterations_meanwhile; i++) {
        iterate(1000 + sim.now);
    }
    keep_raw(context, bytes, size);
}

CASE(a_dump_is_not_torn_by_worse_iterations)
{
    start_on(CYSP_SIM_M4);
    iterate(10);
    iterate(500);
    iterate(10);
    iterations_meanwhile = 1;
    cysp_dump(write_slowly, NULL);
    assert_string_equal(raw_types(), "HlittittHE");
    assert_line('i', 0, NULL, 0, 2, 500, 0, 5, 0, 0);
    assert_line('t', 2, NULL, 1, 0, BEGIN, ANY, 10, ENTER, F, 10, EXIT, F, 0, WAS, 0, 0);
    assert_line('E', 0, NULL, ANY, 0);
    dump_raw();
    assert_int_equal(raw_field('i', 0, 1), 13);
}

static size_t take_all(void *context, const void *bytes, size_t size)
{
    keep_raw(context, bytes, size);
    return size;
}

CASE(a_dump_that_stalls_for_65536_iterations_starts_again)
{
    start_on(CYSP_SIM_M4);
    iterate(10);
    cysp_dump_request();
    while (!raw_size) {
        cysp_dump_step(take_all, NULL);
    }
    for (int i = 0; i < 65536; i++) {
        assert_int_equal(cysp_session.dumps, 1);
        cysp_iteration_begin();
        cysp_iteration_end();
    }
    for (raw_size = 0; cysp_dump_step(take_all, NULL);) {
    }
    assert_string_equal(raw_types(), "HlittitHE");
}

CASE(an_operator_is_a_span)
{
    CYSP_OPERATOR_TABLE(net, 1, 0);
    static struct cysp_operator_event log[1];
    static struct cysp_operators recorder;
    start_on(CYSP_SIM_M4);
    cysp_operators_open(&recorder, &net, log, 1);
    cysp_iteration_begin();
    uint32_t handle = cysp_operator_begin(&recorder, label);
    work(6);
    cysp_operator_end(&recorder, handle);
    cysp_iteration_end();
    dump_raw();
    assert_line('t', 0, NULL, 0, 0, BEGIN, ANY, 6, SPAN, AT(label), 6, SPAN_END, AT(label), 0, WAS,
                0, 0);
}

HANDLER(call_and_span)
{
    call(ISR, 4);
    cysp_trace_span_begin(label);
    cysp_trace_span_end(label);
}

CASE(an_nmi_under_a_mask_is_counted_and_not_recorded)
{
    start_on(CYSP_SIM_M4);
    cysp_iteration_begin();
    masked(run_handler(CYSP_SIM_NMI, call_and_span), call(F, 1));
    cysp_iteration_end();
    dump_raw();
    assert_line('i', 0, NULL, 0, 1, 5, 0, 5, 0, 2);
    iterate(9);
    dump_raw();
    assert_line('i', 0, NULL, 0, 2, 9, 0, 5, 0, 0);
}

CASE(hooks_read_the_clock_only_while_running_and_are_fast_again_at_once)
{
    start_on(CYSP_SIM_M4);
    iterate(1);
    assert_steps(6, call(F, 1));
    cysp_reset();
    assert_steps(6, call(F, 1));
    cysp_stop();
    const uint64_t reads = sim.stats.reads;
    call(F, 1);
    assert_int_equal(sim.stats.reads, reads);
    cysp_start(RIG_HZ);
    assert_steps(6, call(F, 1));
    cysp_task_switch(&sim, NULL);
    enter(F);
    assert_steps(3, leave(F));
    masked(assert_steps(10, call(F, 1)));
}

CASE(events_from_a_delay_of_over_32_bits_are_left_out)
{
    start_on(CYSP_SIM_M4);
    for (unsigned round = 0; round < 8; round++) {
        const uint32_t period = round & 1 ? 10 : 0;
        const uint64_t delay = round & 2 ? WRAP : WRAP - 1;
        const bool is_first = round & 4;
        cysp_iteration_set_deadline(0, period);
        cysp_reset();
        if (!is_first) {
            iterate(10);
        }
        call(G, WRAP / 2);
        cysp_tick();
        work(delay - WRAP / 2);
        iterate(20);
        dump_raw();
        const uint64_t late = period && !is_first ? delay : 0;
        assert_line('i', 0, NULL, 0, 2 - is_first, 20 + late, late, late == WRAP ? 5 : 7, 0, 0);
    }
}

CASE(a_hooks_cost_is_its_one_reading_wherever_an_nmi_falls)
{
    for (uint64_t step = 1; step < 40; step++) {
        start_on(CYSP_SIM_M4);
        memset(&cysp_trace, 0, sizeof cysp_trace);
        sim.cpu.access_cycles = 3;
        cysp_sim_cpu_set_handler(&sim, CYSP_SIM_NMI, isr, NULL);
        cysp_sim_cpu_raise_before(&sim, CYSP_SIM_NMI, step);
        iterate(1);
        cysp_sim_cpu_raise_before(&sim, CYSP_SIM_NMI, 0);
        dump_raw();
        assert_int_equal(raw_field('l', 0, 5), 3);
    }
}
