/* SPDX-License-Identifier: MIT */
/* Seeded programs of calls, recursion, handlers and tasks, whose every number is summed by hand as
 * they run. Built with each kind of event counter, a wall clock and each call's details. */
#include "cold.h"

#include "../../core/src/cysp_header.h"
#include "../../core/src/cysp_profiler.h"

#include <cycspan/counters.h>
#include <cycspan/operators.h>

enum {
    FUNCTIONS = 6,
    EXTRAS = CYSP_CFG_EVENTS + CYSP_CFG_WALL_CLOCK,
    BRIEF = 40, /* microseconds; longer work is broken by ticks, if there are any */
    US = 100    /* cycles; all work is in whole microseconds */
};

/* Three share a home in the table. */
static const uintptr_t addresses[FUNCTIONS] = {F, G, F + 0x2000, MAIN, F + 0x4000, ISR};

static struct {
    uint64_t calls, self, total, min, max, min_self, max_self, call_site, order;
} truth[FUNCTIONS];

static uint64_t functions_ended;

static uint32_t seed;
static bool has_contexts, has_ticks;

static uint32_t pick(uint32_t choices)
{
    seed = seed * 1664525 + 1013904223;
    return (seed >> 12) % choices;
}

/* Event n happens n + 1 times in each microsecond of work. */
static uint64_t work_for(uint64_t us)
{
    for (uint64_t left = us, step; left; left -= step) {
        /* Too short for an event to wrap unseen, at two a cycle. */
        step = !CYSP_CFG_EVENTS ? 30000000 : CYSP_CFG_CHAIN_EVENTS ? 21000000 : 150;
        step = step < left ? step : left;
        for (uint32_t event = 0; event != CYSP_CFG_EVENTS; event++) {
            cysp_sim_count(&sim, 0x100 + event, step * (event + 1));
        }
        work(step * US);
        if (has_ticks && us >= BRIEF) {
            cysp_tick();
        }
    }
    return us;
}

/* NOLINTBEGIN(misc-no-recursion) */
static uint64_t random_call(unsigned depth, unsigned open);

HANDLER(isr)
{
    random_call(3, 0);
}

static void intrude(void)
{
    static const char task;
    static bool is_in_task;
    if (cysp_sim_cpu_ipsr(&sim)) {
        run_handler(cysp_sim_cpu_ipsr(&sim) == IRQ ? CYSP_SIM_NMI : 0, isr);
    } else if (pick(2) || is_in_task) {
        run_handler(IRQ, isr);
    } else {
        is_in_task = true;
        cysp_task_switch(&task, NULL);
        random_call(2, 0);
        cysp_task_switch(NULL, NULL);
        is_in_task = false;
    }
}

/* `open` has a bit for each function that this context is in. Returns the call's microseconds. */
static uint64_t random_call(unsigned depth, unsigned open)
{
    const uint64_t longest[2][2] = {{170, 3000}, {20000, 100000000}};
    unsigned index = pick(FUNCTIONS);
    uint64_t own = 0, callees = 0;
    enter(addresses[index]);
    for (uint32_t steps = 1 + pick(4); steps--;) {
        own += work_for(pick(30) ? pick(BRIEF)
                                 : pick(1000) * longest[CYSP_CFG_CHAIN_EVENTS][has_ticks] / 1000);
        if (has_contexts && !pick(12)) {
            intrude();
        } else if (depth < 5 && pick(2)) {
            callees += random_call(depth + 1, open | 1U << index);
        }
    }
    leave(addresses[index]);
    uint64_t span = own + callees;
    if (!truth[index].calls) {
        truth[index].order = ++functions_ended;
        truth[index].min_self = own;
    }
    truth[index].min_self = own < truth[index].min_self ? own : truth[index].min_self;
    truth[index].max_self = own > truth[index].max_self ? own : truth[index].max_self;
    truth[index].call_site = rig_stack;
    truth[index].self += own;
    truth[index].total += open >> index & 1 ? 0 : span;
    truth[index].min = !truth[index].calls++ || span < truth[index].min ? span : truth[index].min;
    truth[index].max = span > truth[index].max ? span : truth[index].max;
    return span;
}
/* NOLINTEND(misc-no-recursion) */

static void start_with_cost(uint32_t access_cycles)
{
    rig_power_on(CYSP_SIM_M55);
    cysp_use_wall_clock(&(struct cysp_timer){.read = rig_read_timer, .hz = 1000000, .bits = 32});
    cysp_select_events((const uint16_t[]){0x100, 0x101, 0x102, 0x103, 0x104, 0x105, 0x106, 0x107},
                       CYSP_CFG_EVENTS);
    assert_int_equal(rig_start(), CYSP_OK);
    sim.cpu.access_cycles = access_cycles;
    for (uint32_t event = 0; event != CYSP_CFG_EVENTS; event++) { /* the hooks' own, and work's */
        cysp_sim_set_rate(&sim, 0x100 + event, access_cycles ? event + 1 : 0, US);
    }
}

static void compare_details(size_t index)
{
#if CYSP_CFG_CALL_DETAILS
    const struct cysp_call_details details = cysp_record_find(addresses[index], 0, false)->details;
    assert_int_equal(~details.min_self_inverted, truth[index].min_self * US);
    assert_int_equal(details.max_self, truth[index].max_self * US);
    assert_int_equal(details.call_site, truth[index].call_site);
    assert_int_equal(details.order, truth[index].order);
#endif
    (void)index;
}

static void run_and_compare(unsigned rounds)
{
    for (unsigned round = 0; round < rounds; round++) {
        memset(truth, 0, sizeof truth);
        functions_ended = 0;
        cysp_reset();
        for (int i = 0; i < 25; i++) {
            random_call(0, 0);
        }
        dump();
        assert_int_equal(profile.losses.count, 0);
        for (size_t i = 0; i < FUNCTIONS; i++) {
            uintptr_t at = addresses[i];
            assert_row(at, truth[i].calls, truth[i].self * US, truth[i].total * US, EXACT);
            assert_extremes(at, truth[i].min * US, truth[i].max * US);
            compare_details(i);
            for (uint64_t extra = 0; extra != EXTRAS; extra++) {
                uint64_t rate = CYSP_CFG_WALL_CLOCK ? 1000 : (extra + 1) << !!sim.cpu.access_cycles;
                /* Clearing a 16-bit counter's overflow flag is an access that is not calibrated. */
                uint64_t slack = !CYSP_CFG_CHAIN_EVENTS && sim.cpu.access_cycles ? 4 * rate : 0;
                assert_in_range(rig_row(at)->events[extra].self - truth[i].self * rate, 0, slack);
                assert_in_range(rig_row(at)->events[extra].total -
                                    (CYSP_EXTRA_TOTALS ? truth[i].total * rate : 0),
                                0, slack);
            }
        }
    }
}

CASE(with_handlers_tasks_and_long_calls)
{
    start_with_cost(0);
    has_contexts = has_ticks = true;
    run_and_compare(4);
}

CASE(with_hooks_that_cost_time_and_events)
{
    start_with_cost(US);
    run_and_compare(3);
}

#if CYSP_CFG_EVENTS

CASE(events_have_their_defaults_and_their_lines)
{
    static const uint64_t defaults[] = {0x08, 0x06, 0x07, 0x21, 0x3C, 0x03, 0x01, 0x22};
    start_on(CYSP_SIM_M55);
    dump_raw();
    for (unsigned i = 0; i < CYSP_CFG_EVENTS; i++) {
        assert_line('V', i, NULL, i, defaults[i], 1, 0);
        assert_int_equal(cysp_hw_fit((const uint32_t[]){(uint32_t)defaults[i]}, 1), 1);
        assert_int_equal(cysp_hw_select((const uint32_t[]){(uint32_t)defaults[i]}, 1), CYSP_OK);
    }
    assert_int_equal(cysp_select_events(NULL, 1), CYSP_ERR_ARGUMENT);
    unprivileged(assert_int_equal(cysp_select_events(NULL, 0), CYSP_ERR_UNPRIVILEGED));
    assert_int_equal(cysp_select_events((const uint16_t[]){9}, 1), CYSP_OK);
    assert_int_equal(sim.pmu.enabled, CYSP_CFG_CHAIN_EVENTS ? 3 : 1);
    dump_raw();
    assert_line('V', 0, NULL, 0, 9, 1, 0);
    assert_line('V', 1, NULL, 1, 0x10001, 0, 0);
    assert_int_equal(cysp_select_events(NULL, 0), CYSP_OK);
    for (uint32_t index = 0; index <= EXTRAS; index++) { /* as a reader of RAM has them */
        struct cysp_line line = {0};
        assert_int_equal(cysp_header_read_line(index, &line), index < EXTRAS);
        assert_int_equal(line.type, index ? 'V' : 'H');
        assert_int_equal(line.fields[0], index ? index - 1 : 0);
    }
}

#if !CYSP_CFG_CHAIN_EVENTS
CASE(a_wrap_of_any_16_bit_event_in_a_silent_call_is_flagged)
{
    start_with_cost(0);
    for (uint32_t event = 0; event < CYSP_CFG_EVENTS; event++) {
        cysp_reset();
        enter(F);
        cysp_sim_count(&sim, 0x100 + event, 65536 + 5);
        work(100000);
        leave(F);
        dump_raw();
        assert_int_equal(raw_field('F', 0, 2), 4); /* its events are lower bounds */
    }
}
#endif

CASE(a_change_of_events_resets_every_part)
{
    static const uint32_t events[] = {CYSP_HW_INST_RETIRED};
    static uint32_t buckets[CYSP_LATENCY_BUCKETS];
    CYSP_SNAPSHOT(frame, "frame", events);
    CYSP_DEFINE_COUNT(count, "count");
    CYSP_OPERATOR_TABLE(net, 1, 0);
    static struct cysp_operator_event log[1];
    static struct cysp_operators recorder;
    start_on(CYSP_SIM_M55);
    cysp_operators_open(&recorder, &net, log, 1);
    cysp_operator_end(&recorder, cysp_operator_begin(&recorder, "a"));
    cysp_snapshot_start(&frame), cysp_snapshot_stop(&frame);
    cysp_counter_count(count), cysp_latency_add(buckets, 0);
    cysp_select_events((const uint16_t[]){9}, 1);
    dump();
    assert_int_equal(profile.operators.count + profile.snapshots.items->spans +
                         profile.counters.items->events + buckets[0],
                     0);
}

#elif CYSP_CFG_WALL_CLOCK

CASE(the_wall_clock_has_its_line_and_times_named_counters)
{
    CYSP_DEFINE_ELAPSED(nap, "nap");
    assert_int_equal(cysp_use_wall_clock(NULL), CYSP_ERR_ARGUMENT);
    start_with_cost(0);
    cysp_counter_begin(nap);
    for (int i = 0; i < 3; i++) {
        cysp_sim_cpu_sleep(&sim, UINT64_C(3000000000) * US);
        cysp_tick();
    }
    cysp_counter_end(nap);
    assert_int_equal(cysp_counter_mean_ns(nap), 9000000000000);
    dump_raw();
    assert_line('V', 0, NULL, 0, 0x10000, 1, 1000000);
}

#endif
