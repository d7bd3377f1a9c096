/* SPDX-License-Identifier: MIT */
/* The chip's timers and --irq's pulses. A count is worked out from the clock when it is needed. */
#include "machine/state.h"
#include "support/arithmetic.h"

#define WORD_RANGE (UINT64_C(1) << 32)

static uint64_t setting(const struct machine *machine, const struct timer *timer, enum chip_key key,
                        uint64_t if_absent)
{
    return registers_value(machine, &timer->device->values[key], if_absent);
}

static uint64_t timer_hz(const struct machine *machine, const struct timer *timer)
{
    return setting(machine, timer, CHIP_CLOCK, machine->options.clock_hz);
}

static uint64_t ticks_so_far(const struct machine *machine, const struct timer *timer)
{
    if (!timer->is_running) {
        return 0;
    }
    return (uint64_t)((uint128)(machine->sim.now - timer->since) * timer_hz(machine, timer) /
                      ((uint128)machine->options.clock_hz * timer->prescaler));
}

static uint64_t count_now(const struct machine *machine, const struct timer *timer)
{
    uint64_t count = timer->count_then + ticks_so_far(machine, timer);
    return timer->period ? count % timer->period : count;
}

/* The flag rises when the count reaches `compare`, or with none, when it wraps. */
static void plan(const struct machine *machine, struct timer *timer)
{
    timer->due = NEVER;
    if (timer->is_running) {
        uint64_t range = timer->period ? timer->period : WORD_RANGE;
        uint64_t target = setting(machine, timer, TIMER_COMPARE, 0) % range;
        uint64_t left = range - (count_now(machine, timer) % range + range - target) % range;
        uint128 scaled = (uint128)(ticks_so_far(machine, timer) + left) * timer->prescaler *
                         machine->options.clock_hz;
        uint64_t hz = timer_hz(machine, timer);
        timer->due = (uint64_t)MIN(timer->since + (scaled + hz - 1) / hz, (uint128)NEVER);
    }
}

static uint64_t period_of(const struct machine *machine, const struct timer *timer)
{
    const struct chip_value *values = timer->device->values;
    struct chip_field counter = values[TIMER_COUNTER].field;
    uint64_t period = setting(machine, timer, TIMER_PERIOD, 0);
    if (setting(machine, timer, TIMER_CLEAR_ON_MATCH, 0)) {
        period = setting(machine, timer, TIMER_COMPARE, 0);
    }
    if (period || chip_has(&values[TIMER_COUNTER_HIGH])) {
        return period;
    }
    return counter.mask ? (counter.mask >> chip_shift(counter)) + UINT64_C(1) : WORD_RANGE;
}

static void count_from(const struct machine *machine, struct timer *timer, uint64_t count)
{
    timer->since = machine->sim.now;
    timer->count_then = count;
}

static void follow_settings(const struct machine *machine, struct timer *timer)
{
    bool is_running = setting(machine, timer, TIMER_ENABLE, 1);
    uint64_t prescaler = MAX(setting(machine, timer, TIMER_PRESCALER, 1), 1);
    uint64_t period = period_of(machine, timer);
    if (is_running != timer->is_running || prescaler != timer->prescaler ||
        period != timer->period) {
        count_from(machine, timer, count_now(machine, timer));
        timer->is_running = is_running;
        timer->prescaler = prescaler;
        timer->period = period;
    }
}

/* From a count to what the counter shows, and back. */
static uint64_t as_shown(const struct machine *machine, const struct timer *timer, uint64_t count)
{
    bool is_down = setting(machine, timer, TIMER_COUNTS_DOWN, 0) && timer->period;
    return is_down ? timer->period - 1 - count % timer->period : count;
}

bool timers_written(struct machine *machine, uint32_t address, uint32_t mask, uint32_t word)
{
    bool has_restarted = false;
    for (size_t i = 0; i < machine->peripherals.timers.count; i++) {
        struct timer *timer = &machine->peripherals.timers.items[i];
        const struct chip_value *values = timer->device->values;
        follow_settings(machine, timer);
        if (field_is_touched(&values[TIMER_RESTART], address, mask & word)) {
            count_from(machine, timer, 0);
            has_restarted = true;
        } else if (field_is_touched(&values[TIMER_COUNTER], address, mask)) {
            count_from(machine, timer,
                       as_shown(machine, timer, setting(machine, timer, TIMER_COUNTER, 0)));
            has_restarted = true;
        }
        plan(machine, timer);
    }
    return has_restarted;
}

bool timers_show(struct machine *machine, uint32_t address)
{
    bool is_moving = false;
    for (size_t i = 0; i < machine->peripherals.timers.count; i++) {
        const struct timer *timer = &machine->peripherals.timers.items[i];
        const struct chip_value *values = timer->device->values;
        if (field_is_touched(&values[TIMER_COUNTER], address, UINT32_MAX) ||
            field_is_touched(&values[TIMER_COUNTER_HIGH], address, UINT32_MAX)) {
            uint64_t shown = as_shown(machine, timer, count_now(machine, timer));
            registers_put(machine, &values[TIMER_COUNTER], (uint32_t)shown);
            registers_put(machine, &values[TIMER_COUNTER_HIGH], (uint32_t)(shown >> 32));
            is_moving |= timer->is_running;
        }
    }
    return is_moving;
}

static unsigned exception_of(const struct chip_device *device)
{
    return (unsigned)(CYSP_SIM_IRQ0 + device->irq);
}

/* A line is a level: it pends its interrupt unless that one's handler is running. */
static void drive_line(struct machine *machine, const struct chip_device *device, bool is_raised,
                       uint64_t since)
{
    if (is_raised && device->irq != CHIP_NO_IRQ) {
        machine->peripherals.has_raised_line = true;
        if (!cysp_sim_is_active(&machine->sim, exception_of(device))) {
            cysp_sim_pend_at(&machine->sim, exception_of(device), since);
        }
    }
}

static void advance_timer(struct machine *machine, struct timer *timer)
{
    const struct chip_device *device = timer->device;
    uint64_t since = earlier(timer->due, machine->sim.now);
    bool has_flag = chip_has(&device->values[TIMER_FLAG]);
    if (timer->due <= machine->sim.now) {
        registers_put(machine, &device->values[TIMER_FLAG], UINT32_MAX);
        if (!has_flag && device->irq != CHIP_NO_IRQ &&
            setting(machine, timer, TIMER_IRQ_ENABLE, 1)) {
            cysp_sim_pend_at(&machine->sim, exception_of(device), since);
        }
        plan(machine, timer);
    }
    bool is_raised =
        setting(machine, timer, TIMER_FLAG, 0) && setting(machine, timer, TIMER_IRQ_ENABLE, 1);
    drive_line(machine, device, is_raised || setting(machine, timer, TIMER_FORCE, 0), since);
}

static void advance_pulse(struct machine *machine, struct pulse *pulse)
{
    if (pulse->due <= machine->sim.now) {
        if (cysp_sim_is_enabled(&machine->sim, pulse->exception)) {
            cysp_sim_pend_at(&machine->sim, pulse->exception, pulse->due);
        }
        pulse->due = (machine->sim.now / pulse->period + 1) * pulse->period;
    }
}

void timers_advance(struct machine *machine)
{
    struct peripherals *peripherals = &machine->peripherals;
    uint64_t next = uart_next_input(machine);
    peripherals->has_raised_line = false;
    for (size_t i = 0; i < peripherals->timers.count; i++) {
        advance_timer(machine, &peripherals->timers.items[i]);
        next = earlier(next, peripherals->timers.items[i].due);
    }
    for (size_t i = 0; i < peripherals->pulses.count; i++) {
        advance_pulse(machine, &peripherals->pulses.items[i]);
        next = earlier(next, peripherals->pulses.items[i].due);
    }
    for (size_t i = 0; i < machine->chip->uarts.count; i++) {
        const struct chip_device *uart = &machine->chip->uarts.items[i];
        drive_line(machine, uart, uart_requests_interrupt(machine, uart), machine->sim.now);
    }
    peripherals->next_change = next;
}

static bool may_interrupt(const struct machine *machine, const struct chip_device *device,
                          enum chip_key enable, uint64_t if_absent)
{
    return device->irq != CHIP_NO_IRQ &&
           !cysp_sim_is_pending(&machine->sim, exception_of(device)) &&
           registers_value(machine, &device->values[enable], if_absent);
}

uint64_t timers_next_interrupt(const struct machine *machine)
{
    const struct peripherals *peripherals = &machine->peripherals;
    uint64_t next = NEVER;
    for (size_t i = 0; i < peripherals->timers.count; i++) {
        const struct timer *timer = &peripherals->timers.items[i];
        if (timer->due < next && may_interrupt(machine, timer->device, TIMER_IRQ_ENABLE, 1) &&
            !setting(machine, timer, TIMER_FLAG, 0)) {
            next = timer->due;
        }
    }
    for (size_t i = 0; i < peripherals->pulses.count; i++) {
        const struct pulse *pulse = &peripherals->pulses.items[i];
        if (cysp_sim_is_enabled(&machine->sim, pulse->exception) &&
            !cysp_sim_is_pending(&machine->sim, pulse->exception)) {
            next = earlier(next, pulse->due);
        }
    }
    uint64_t input = uart_next_input(machine);
    for (size_t i = 0; input < next && i < machine->chip->uarts.count; i++) {
        if (may_interrupt(machine, &machine->chip->uarts.items[i], UART_IRQ_ON_INPUT, 0)) {
            next = input;
        }
    }
    return next;
}

void timers_reset(struct machine *machine)
{
    struct peripherals *peripherals = &machine->peripherals;
    peripherals->timers.count = 0;
    for (size_t i = 0; i < machine->chip->timers.count; i++) {
        struct timer *timer = ARRAY_PUSH(peripherals->timers);
        *timer = (struct timer){.device = &machine->chip->timers.items[i]};
        follow_settings(machine, timer);
        plan(machine, timer);
    }
    timers_advance(machine);
}
