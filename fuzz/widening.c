/* SPDX-License-Identifier: MIT */
/* Every narrow counter against plain 64-bit sums: the board's clocks of 8 to 32 bits, and two
 * snapshots of hardware events. The second byte chooses the events: see `setups`. */
#include "board.h"

#include "../core/src/cysp_dwt.h"

#include <cycspan/port.h>
#include <cycspan/snapshot.h>

enum {
    EVENTS = 5,
};

static const struct setup {
    unsigned bits;
    uint64_t safe_cycles; /* in a span of 8-bit counters, or between ticks: no doubt is allowed */
    uint32_t events[EVENTS], simulated[EVENTS];
    bool has_overflow_interrupt;
} setups[] = {
#define SAME(...) .events = {__VA_ARGS__}, .simulated = {__VA_ARGS__}
    {8, 255, .events = {CYSP_HW_DWT_CPI, CYSP_HW_DWT_EXC, CYSP_HW_DWT_LSU},
     .simulated = {CYSP_SIM_EVENT_CPI, CYSP_SIM_EVENT_EXC, CYSP_SIM_EVENT_LSU}},
    {16, 30000, SAME(0x08, 0x06, 0x07, 0x21, 0x3C)}, /* too many to chain them all */
    {16, UINT64_MAX, SAME(0x08, 0x06, 0x07, 0x21, 0x3C), .has_overflow_interrupt = true},
    {32, 2000000000, SAME(0x08, 0x06, 0x07, 0x21)},
};

static uint32_t events[EVENTS];
CYSP_SNAPSHOT(outer, "outer", events);
CYSP_SNAPSHOT(inner, "inner", events);

static struct truth {
    uint64_t spans, cycles, counts[EVENTS];
    uint64_t span_cycles;
    unsigned depth;
    bool may_doubt;
} truths[2];

static const struct setup *setup;
static struct cysp_snapshot snapshots[2];
static uint64_t elapsed, since_tick;
static bool is_stopped;

/* Each cycle has one event, or none if `event` is not one of them. */
static void count(unsigned event, uint64_t cycles)
{
    elapsed += is_stopped ? 0 : cycles;
    since_tick += cycles;
    for (struct truth *truth = truths; truth != truths + COUNT_OF(truths); truth++) {
        if (!truth->depth) {
            continue;
        }
        truth->cycles += cycles;
        if (event < snapshots[0].count) {
            truth->counts[event] += cycles;
        }
        truth->span_cycles += cycles;
        truth->may_doubt |=
            (setup->bits == 8 ? truth->span_cycles : since_tick) > setup->safe_cycles;
    }
}

/* An overflow interrupt at each wrap makes long stretches slow. */
static void act_work(unsigned action, unsigned argument)
{
    unsigned event = action - '0';
    bool has_event = event < snapshots[0].count;
    if (has_event) {
        cysp_sim_set_rate(&sim, setup->simulated[event], 1, 1);
        argument %= setup->has_overflow_interrupt ? 8 * 19 : 256;
    }
    count(event, board_act(action, argument));
    since_tick = action == 't' ? 0 : since_tick;
    if (has_event) {
        cysp_sim_set_rate(&sim, setup->simulated[event], 0, 1);
    }
}

static void check(unsigned index)
{
    const struct truth *truth = &truths[index];
    struct cysp_reading reading;
    cysp_snapshot_capture(&snapshots[index], &reading);
    if (truth->depth) {
        board_note_reading();
    }
    EXPECT(!reading.has_gap);
    REQUIRE(reading.spans, ==, truth->spans);
    REQUIRE(reading.cycles, ==, truth->cycles);
    for (size_t i = 0; truth->spans && i < snapshots[index].count; i++) {
        uint64_t number;
        enum cysp_hw_state state = cysp_reading_get(&reading, events[i], &number);
        /* The PMU stops the 8-bit counters, and must be on to be the clock. */
        bool is_pmu_on = cysp_sim_read(&sim, 0xE0003E04, 4) & 1;
        EXPECT(state != CYSP_HW_UNAVAILABLE || (setup->bits == 8 && is_pmu_on));
        REQUIRE_BOUND(number, state != CYSP_HW_EXACT, truth->counts[i]);
        EXPECT(state != CYSP_HW_IN_DOUBT || truth->may_doubt);
    }
}

/* A reading that is taken with a tick held off, and with events, up to four overflows too. */
static void check_while_masked(bool has_events, unsigned argument)
{
    uint64_t cycles = MIN(board_slack() / 255, has_events ? 1031 : UINT64_MAX) * argument;
    uint32_t mask = cysp_port_lock();
    cysp_sim_set_rate(&sim, setup->simulated[0], has_events, 1);
    board_work(cycles);
    cysp_sim_set_rate(&sim, setup->simulated[0], 0, 1);
    count(has_events ? 0 : EVENTS, cycles);
    for (unsigned i = 0; i < COUNT_OF(truths); i++) {
        truths[i].may_doubt |= setup->has_overflow_interrupt;
        check(i);
    }
    cysp_port_unlock(mask);
}

static void clear(struct truth *truth)
{
    *truth = (struct truth){.depth = truth->depth, .spans = truth->depth > 0};
}

/* A row holds only the spans that have ended. */
static void check_row(const struct profile_snapshot *row)
{
    const struct truth *truth = &truths[strcmp(row->name, "inner") == 0];
    if (truth->depth) {
        return;
    }
    REQUIRE(row->spans, ==, truth->spans);
    REQUIRE(row->cycles, ==, truth->cycles);
    for (size_t i = 0; i < row->events.count; i++) {
        const struct profile_snapshot_event *event = &row->events.items[i];
        REQUIRE_BOUND(event->count, !event->available || event->flags & PROFILE_LOWER_BOUND,
                      truth->counts[i]);
    }
}

static void check_dump(void)
{
    EXPECT(rig_dump(0));
    REQUIRE(profile.cycles, ==, elapsed);
    REQUIRE(profile.losses.count, ==, 0);
    REQUIRE(profile.snapshots.count, >=,
            (truths[0].spans > truths[0].depth) + (truths[1].spans > truths[1].depth));
    for (size_t i = 0; i < profile.snapshots.count; i++) {
        check_row(&profile.snapshots.items[i]);
    }
    check(0);
    check(1);
}

static void act(unsigned action, unsigned argument)
{
    struct truth *truth = &truths[argument % 2];
    switch (action) {
    case '(':
        cysp_snapshot_start(&snapshots[argument % 2]);
        if (!is_stopped && !truth->depth++) {
            truth->spans++;
            truth->span_cycles = 0;
            board_note_reading();
        }
        break;
    case ')':
        cysp_snapshot_stop(&snapshots[argument % 2]);
        truth->depth -= truth->depth > 0;
        break;
    case 'z':
        cysp_snapshot_reset(&snapshots[argument % 2]);
        clear(truth);
        break;
    case 'r':
        cysp_reset();
        elapsed = 0;
        clear(&truths[0]);
        clear(&truths[1]);
        break;
    case '-':
        cysp_stop();
        is_stopped = true;
        truths[0].depth = truths[1].depth = 0;
        break;
    case '+':
        cysp_start(RIG_HZ);
        is_stopped = false;
        break;
    case 'c':
        check(argument % 2);
        break;
    case 'm':
    case 'M':
        check_while_masked(action == 'M', argument);
        break;
    case 'd':
        check_dump();
        break;
    default:
        act_work(action, argument);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    board_power_on(data, size);
    setup = &setups[take_byte(&input) % COUNT_OF(setups)];
    /* The core first proves that the DWT counts, which needs accesses that take time. */
    sim.cpu.access_cycles = 1;
    cysp_dwt_start();
    sim.cpu.access_cycles = 0;
    cysp_tick();
    cysp_reset();
    memcpy(events, setup->events, sizeof events);
    snapshots[0] = outer;
    snapshots[1] = inner;
    while (!events[snapshots[0].count - 1]) {
        snapshots[1].count = --snapshots[0].count;
    }
    if (setup->has_overflow_interrupt) {
        cysp_sim_cpu_set_handler(&sim, CYSP_SIM_DEBUG_MONITOR, rig_tick_handler, NULL);
        EXPECT(cysp_enable_overflow_interrupt() == CYSP_OK);
    }
    while (has_more(&input)) {
        unsigned action = take_byte(&input);
        act(action, take_byte(&input));
    }
    check_dump();
    return 0;
}
