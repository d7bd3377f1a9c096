/* SPDX-License-Identifier: MIT */
#include "board.h"

#include <cycspan/port.h>

#define WRAP_32 (UINT64_C(1) << 32)

enum {
    TICK_IRQ = CYSP_SIM_IRQ0 + 16
};

static const struct clock {
    uint64_t period;
    enum cysp_clock_kind kind;
    uint8_t bits; /* of a timer that gives no period */
    bool counts_down, has_handler;
} clocks[] = {
    {WRAP_32, .kind = CYSP_CLOCK_CYCCNT},
    {WRAP_32, .kind = CYSP_CLOCK_CYCCNT},
    {WRAP_32, .kind = CYSP_CLOCK_CYCCNT},
    {1 << 22, .kind = CYSP_CLOCK_SYSTICK, .has_handler = true},
    {WRAP_32, .kind = CYSP_CLOCK_CYCCNT},
    {WRAP_32, .kind = CYSP_CLOCK_PMU},
    {1 << 24, .kind = CYSP_CLOCK_SYSTICK},
    {48000, .kind = CYSP_CLOCK_SYSTICK, .has_handler = true},
    {1 << 8, .kind = CYSP_CLOCK_TIMER, .bits = 8},
    {1 << 16, .kind = CYSP_CLOCK_TIMER, .bits = 16},
    {1 << 24, .kind = CYSP_CLOCK_TIMER, .bits = 24, .counts_down = true},
    {WRAP_32, .kind = CYSP_CLOCK_TIMER, .bits = 32},
    {WRAP_32, .kind = CYSP_CLOCK_TIMER, .bits = 64, .counts_down = true},
    {1000, .kind = CYSP_CLOCK_TIMER, .counts_down = true},
    {4000000000, .kind = CYSP_CLOCK_TIMER},
    {1 << 24, .kind = CYSP_CLOCK_SYSTICK, .has_handler = true},
};

struct input input;
static const struct clock *clock_in_use;
static uint64_t silence; /* since the core was last sure to read its clock */

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's names */
extern char __start_board_ram[], __stop_board_ram[];

/* Not memset, which would object to the sanitizer's gaps between the variables. */
__attribute__((no_sanitize("address", "undefined", "coverage"))) static void clear_ram(void)
{
    for (volatile char *byte = __start_board_ram; byte != __stop_board_ram; byte++) {
        *byte = 0;
    }
}

/* The bits above its width are not zeros. */
static uint32_t read_timer(void)
{
    rig_read_timer(); /* takes time while the core is proving that the clock moves */
    uint64_t phase = sim.now % clock_in_use->period;
    phase = clock_in_use->counts_down ? clock_in_use->period - 1 - phase : phase;
    return (uint32_t)(phase + (clock_in_use->bits ? 5 * clock_in_use->period : 0));
}

void board_power_on(const uint8_t *data, size_t size)
{
    profile_free(&profile);
    clear_ram();
    input = (struct input){data, data + size};
    unsigned setting = take_byte(&input);
    const struct clock *clock = &clocks[setting % COUNT_OF(clocks)];
    bool needs_dwt = clock->kind == CYSP_CLOCK_CYCCNT || clock->kind == CYSP_CLOCK_PMU;
    clock_in_use = clock = needs_dwt && !CYSP_PORT_HAS_DWT ? clocks + COUNT_OF(clocks) - 1 : clock;
    rig_power_on(CYSP_PORT_HAS_DWT ? CYSP_SIM_M55 : CYSP_SIM_M0PLUS);
    cysp_sim_cpu_set_handler(&sim, TICK_IRQ, rig_tick_handler, NULL);
    if (clock->kind == CYSP_CLOCK_SYSTICK) {
        rig_run_systick((uint32_t)clock->period, clock->has_handler ? rig_tick_handler : NULL);
    }
    const struct cysp_timer timer = {
        read_timer,         0,    clock->bits ? 0 : (uint32_t)clock->period, clock->bits,
        clock->counts_down, false};
    EXPECT(CYSP_OK == (clock->kind == CYSP_CLOCK_TIMER ? cysp_use_timer(&timer)
                                                       : cysp_use_clock(clock->kind)));
    EXPECT(rig_start() == CYSP_OK);
    if (needs_dwt && CYSP_PORT_HAS_DWT) {
        cysp_sim_set_counter(&sim, CYSP_SIM_CYCCNT, UINT32_MAX - setting);
    }
    cysp_reset();
}

void board_note_reading(void)
{
    silence = 0;
}

bool board_is_narrow(void)
{
    return clock_in_use->period < WRAP_32;
}

/* docs/core.md asks for a reading within each wrap, and within 99.9% of CYCCNT's. */
uint64_t board_slack(void)
{
    uint64_t period = clock_in_use->period;
    bool is_cyccnt = clock_in_use->kind == CYSP_CLOCK_CYCCNT;
    return (is_cyccnt ? period / 1000 * 999 : period - 1) - silence;
}

void board_work(uint64_t cycles)
{
    while (!clock_in_use->has_handler && cycles > board_slack()) {
        cycles -= board_slack();
        work(board_slack());
        cysp_tick();
        silence = 0;
    }
    silence += clock_in_use->has_handler ? 0 : cycles;
    work(cycles);
}

uint64_t board_act(unsigned action, unsigned argument)
{
    if (action == 't') {
        cysp_tick();
        silence = 0;
        return 0;
    }
    if (action == '!') {
        cysp_sim_cpu_raise_before(&sim, TICK_IRQ, argument % 32);
        return 0;
    }
    unsigned width = 64 - (unsigned)__builtin_clzll(clock_in_use->period - 1);
    uint64_t cycles = action == '~' ? board_slack() - MIN(argument, board_slack())
                                    : (uint64_t)(argument % 8) << (argument / 8 % width);
    board_work(cycles);
    return cycles;
}

void board_set_handlers(unsigned levels, cysp_sim_handler *handler)
{
    for (unsigned irq = 0; irq < 2 * levels; irq++) {
        cysp_sim_cpu_set_handler(&sim, CYSP_SIM_IRQ0 + irq, handler, NULL);
        sim.nvic.priority[CYSP_SIM_IRQ0 + irq] = (uint8_t)(0xC0 - irq / 2 * 0x40);
    }
}

void board_interrupt(unsigned level, unsigned choice)
{
    cysp_sim_cpu_raise(&sim, CYSP_SIM_IRQ0 + 2 * level + choice % 2);
}
