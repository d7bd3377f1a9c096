/* SPDX-License-Identifier: MIT */
/* Serves the parked machine: resets, exceptions, sleep, and the limits of the run. */
#include "machine/state.h"

#include "support/text.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <time.h>

enum {
    DEFAULT_SECONDS = 3600,
    DEFAULT_TRAFFIC_MIB = 1024,
    PROGRESS_INTERVAL_MS = 200,
    MAX_NOTES = 32,
    MAX_OVERTIME = 100000,
    MAX_RESETS_BY_FAULT = 3,
};

#define DEFAULT_AWAKE_CYCLES (UINT64_C(1) << 31)

void run_end(struct machine *machine, enum profile_end end, const char *format, ...)
{
    if (machine->has_ended) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    free(machine->end_reason);
    machine->end_reason = text_vformat(format, arguments);
    va_end(arguments);
    machine->end = end;
    machine->has_ended = true;
}

void run_note(struct machine *machine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = text_vformat(format, arguments);
    va_end(arguments);
    bool is_new = machine->notes.count < MAX_NOTES;
    for (size_t i = 0; is_new && i < machine->notes.count; i++) {
        is_new = strcmp(machine->notes.items[i], note) != 0;
    }
    if (is_new) {
        *ARRAY_PUSH(machine->notes) = note;
    } else {
        free(note);
    }
}

void run_count_traffic(struct machine *machine, size_t size)
{
    machine->traffic_bytes += size;
    if (!machine->options.max_cycles && machine->traffic_bytes > (uint64_t)DEFAULT_TRAFFIC_MIB
                                                                     << 20) {
        run_end(machine, PROFILE_END_CUT_SHORT,
                "endless output or input: stopped at the default limit of %d MiB; --max-cycles "
                "lifts it",
                DEFAULT_TRAFFIC_MIB);
    }
}

void run_print(struct machine *machine, const void *bytes, size_t size)
{
    run_count_traffic(machine, size);
    if (machine->options.console) {
        machine->options.console(machine->options.user, bytes, size);
    }
}

static bool has_default_limits(const struct machine *machine)
{
    return (!machine->options.max_cycles && !machine->options.until_function) ||
           machine->from_row != PROFILE_NONE;
}

static uint64_t time_limit(const struct machine *machine)
{
    if (has_default_limits(machine)) {
        return machine->first_cycle + DEFAULT_SECONDS * machine->options.clock_hz;
    }
    return machine->options.max_cycles ? machine->first_cycle + machine->options.max_cycles : NEVER;
}

static uint64_t awake_limit(const struct machine *machine)
{
    return has_default_limits(machine)
               ? machine->first_cycle + (machine->sim.slept_cycles - machine->first_slept) +
                     DEFAULT_AWAKE_CYCLES
               : NEVER;
}

static uint64_t end_of_run(const struct machine *machine)
{
    uint64_t limit = earlier(time_limit(machine), awake_limit(machine));
    return limit == NEVER ? NEVER : limit + machine->overtime;
}

static void end_at_limit(struct machine *machine)
{
    if (machine->has_ended || machine->cycles < end_of_run(machine)) {
        return;
    }
    const struct machine_observer *observer = &machine->observer;
    if (observer->delays_end && machine->overtime < MAX_OVERTIME &&
        observer->delays_end(observer->user)) {
        machine->overtime += machine->cycles + 1 - end_of_run(machine);
        return;
    }
    machine->hit_limit = true;
    if (has_default_limits(machine)) {
        run_end(machine, PROFILE_END_CUT_SHORT,
                "stopped at the default limit of %s; --max-cycles or --until sets another",
                machine->cycles < time_limit(machine) ? "2^31 awake cycles"
                                                      : "an hour of firmware time");
    } else {
        run_end(machine, PROFILE_END_WHOLE, "reached the limit of %" PRIu64 " cycles",
                machine->options.max_cycles);
    }
}

void run_set_deadline(struct machine *machine)
{
    bool needs_every_block = machine->stop != STOP_NONE || machine->idle.phase != IDLE_OFF ||
                             machine->counts_events || exception_owes_fp_stacking(machine) ||
                             watch_is_wanted(machine) || machine->retry.blocks_left;
    machine->deadline = needs_every_block ? 0 : earlier(machine->due, machine->idle.next_try);
}

/* Every source of timed events is asked here. */
static uint64_t next_exception(struct machine *machine, bool asleep)
{
    uint64_t cycles = cysp_sim_cycles_until_exception(&machine->sim, asleep);
    return earlier(cycles == NEVER ? NEVER : machine->sim.now + cycles,
                   timers_next_interrupt(machine));
}

void run_plan(struct machine *machine)
{
    machine->has_pending = cysp_sim_pending(&machine->sim);
    machine->exception_due = next_exception(machine, false);
    machine->due = earlier(machine->exception_due, end_of_run(machine));
    if (machine->alarm_due != NEVER) {
        /* No core runs more than two instructions in a cycle. */
        uint64_t left = machine->alarm_due - earlier(machine->alarm_due, machine->instructions);
        machine->due = earlier(machine->due, machine->cycles + (left > 2 ? left / 2 : 1));
    }
    run_set_deadline(machine);
}

static bool wakes(struct machine *machine, struct cysp_sim_masks masks, bool for_event)
{
    struct cysp_sim *sim = &machine->sim;
    if (!for_event) {
        return cysp_sim_wakes(sim, masks);
    }
    bool has_event = machine->event_register || sim->nvic.event;
    machine->event_register = sim->nvic.event = false;
    return has_event || cysp_sim_preempting(sim, masks);
}

void run_sleep(struct machine *machine, bool for_event)
{
    struct cysp_sim_masks masks = cpu_masks(machine->uc);
    machine_book(machine);
    system_sync(machine);
    while (!machine->has_ended && !wakes(machine, masks, for_event)) {
        uint64_t due = next_exception(machine, true);
        if (due == NEVER) {
            if (!wait_wants_another_turn(machine)) {
                run_end(machine, PROFILE_END_HANG, "asleep with no interrupt to wake it");
            }
            return;
        }
        idle_give_up(machine);
        if (!machine->asleep) {
            machine->asleep = account_add_context(&machine->account, PROFILE_ASLEEP, 0);
        }
        due = earlier(due, time_limit(machine) == NEVER ? NEVER
                                                        : time_limit(machine) + machine->overtime);
        if (due > machine->sim.now) {
            cysp_sim_sleep(&machine->sim, due - machine->sim.now);
            account_book_extra(&machine->account, machine->asleep, ACCOUNT_SLEEP,
                               due - machine->cycles);
            machine->cycles = due;
        }
        system_sync(machine);
        end_at_limit(machine);
    }
}

void run_start_at(struct machine *machine, struct context *context, uint32_t address)
{
    struct block *block = block_find(machine, address & ~1U, TIMING_STATE_START, 0);
    machine->account.context = context;
    context->stack_top = cpu_get(machine->uc, UC_ARM_REG_SP);
    context->exception_frame = 0;
    calls_begin(machine, block, cpu_get(machine->uc, UC_ARM_REG_LR) & ~1U, context->stack_top);
    follow_arrive(machine, block);
}

/* Memory keeps what it holds, as on a warm reset. */
void run_reset(struct machine *machine)
{
    const struct memory *memory = &machine->memory;
    machine_book(machine);
    for (size_t i = 0; i < machine->account.contexts.count; i++) {
        account_return(&machine->account, machine->account.contexts.items[i], 0, true);
        machine->account.contexts.items[i]->exception_frame = 0;
    }
    machine->faults.handler = 0;
    cysp_sim_reset(&machine->sim);
    bus_reset(machine);
    machine->sim.scb.vtor = memory->vector_table;
    uc_context_restore(machine->uc, machine->reset_registers);
    cpu_set_mode(machine->uc, (struct cpu_mode){.msp = memory->initial_sp});
    cpu_set(machine->uc, UC_ARM_REG_LR,
            memory->has_vector_table && !machine->entry ? UINT32_MAX : MEMORY_RETURN_ADDRESS | 1);
    idle_expect_wait(machine);
    run_start_at(machine, machine->main, machine->entry ? machine->entry : memory->initial_pc);
}

static void reset_on_request(struct machine *machine)
{
    if (machine->faults.handler && ++machine->faults.resets == MAX_RESETS_BY_FAULT) {
        fault_end(machine, "reset");
        return;
    }
    run_note(machine, "The firmware reset itself, and the profile runs on through the reset.");
    run_reset(machine);
}

static void tend_user(struct machine *machine)
{
    const struct machine_options *options = &machine->options;
    if (options->cancel && *options->cancel) {
        run_end(machine, PROFILE_END_CUT_SHORT, "interrupted by the user");
    }
    struct timespec now;
    if (options->progress && clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0) {
        int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
        if (now_ms >= machine->progress_at_ms) {
            if (machine->progress_at_ms) {
                options->progress(options->user, machine->cycles);
            }
            machine->progress_at_ms = now_ms + PROGRESS_INTERVAL_MS;
        }
    }
}

static void ring_alarm(struct machine *machine)
{
    struct machine_alarm *alarm = machine->alarm;
    alarm->instructions = machine->instructions;
    alarm->ring(alarm, machine, cursor_address(machine->at));
    machine->alarm_due = alarm->instructions > machine->instructions ? alarm->instructions : NEVER;
}

void run_to_end(struct machine *machine)
{
    for (;;) {
        system_sync(machine);
        end_at_limit(machine);
        tend_user(machine);
        if (machine->has_ended) {
            break;
        }
        if (machine->sim.scb.reset_requested) {
            reset_on_request(machine);
        } else if (exception_take_pending(machine)) {
            continue;
        } else if (machine->instructions >= machine->alarm_due) {
            ring_alarm(machine);
        } else {
            if (machine->cycles >= machine->idle.next_try && machine->at.index == 0) {
                idle_begin(machine);
            }
            run_plan(machine);
            execute(machine);
        }
    }
    machine_book(machine);
}
