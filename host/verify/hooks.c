/* SPDX-License-Identifier: MIT */
/* Tells the ledger what each hook, pause, task switch and jump should have done. */
#include "verify/state.h"

#include <cycspan_sim.h>

/* The hook, or the public call, on whose behalf a pause or a resume runs. */
static struct visit *client_of(const struct visit *visit)
{
    struct visit *outer = visit->outer;
    return outer && (outer->landmark == ENTER_SLOW || outer->landmark == EXIT_SLOW) ? outer->outer
                                                                                    : outer;
}

/* `is_timed` is false if the core let the hook pass without looking at the clock. */
static void book_hook(struct verifier *self, struct visit *hook, bool is_timed)
{
    hook->is_booked = true;
    if (hook->landmark == ENTER_HOOK) {
        hook->call.entered_fast = !hook->is_slow;
        hook->call.entry_cost =
            is_timed ? &self->costs[hook->is_slow ? CYSP_PAIR_SLOW : CYSP_PAIR_FAST].inside : NULL;
        ledger_enter(&self->ledger, hook->exception, hook->call, is_timed || self->is_running);
        return;
    }
    const struct ledger_call *open =
        ledger_open_call(&self->ledger, hook->exception, hook->call.function);
    if (open) {
        hook->call.entered_fast = open->entered_fast;
        hook->call.entry = open->entry;
    }
    const struct hook_cost *costs[] = {
        &self->costs[CYSP_PAIR_SLOW],
        &self->costs[hook->is_slow ? CYSP_PAIR_SLOW_EXIT : CYSP_PAIR_FAST]};
    const struct hook_cost *cost =
        ledger_exit(&self->ledger, hook->exception, hook->call.function, is_timed ? costs : NULL);
    hook->taken_out += cost ? cost->inside.of[0] + cost->outside.of[0] : 0;
}

void hooks_book_fast(struct verifier *self)
{
    if (self->unbooked) {
        ledger_pause(&self->ledger, &self->readings.latest);
        book_hook(self, self->unbooked, true);
        ledger_resume(&self->ledger, &self->readings.latest);
        self->unbooked = NULL;
    }
}

static void switch_task(struct verifier *self, uint32_t task)
{
    if (self->has_ended_task && task != self->ledger.task) {
        ledger_end_task(&self->ledger, self->ledger.task);
        self->has_ended_task = false;
    }
    self->ledger.task = task;
}

void hooks_book_request(struct verifier *self, struct visit *visit, bool is_timed)
{
    if (!visit || visit->is_booked) {
        return;
    }
    visit->is_booked = true;
    if (is_hook(visit)) {
        book_hook(self, visit, is_timed);
    } else if (visit->landmark == TASK_SWITCH) {
        switch_task(self, visit->argument);
    } else if (visit->landmark == TASK_END && visit->argument == self->ledger.task) {
        self->has_ended_task = true;
    } else if (visit->landmark == TASK_END) {
        ledger_end_task(&self->ledger, visit->argument);
    }
}

void hooks_undo_stop(struct verifier *self, struct visit *stop)
{
    if (stop && stop->has_paused) {
        stop->has_paused = false;
        ledger_resume(&self->ledger, &stop->paused_at);
    }
}

void hooks_end_pause(struct verifier *self, const struct visit *pause)
{
    struct visit *client = client_of(pause);
    self->is_pausing = false;
    hooks_undo_stop(self, client);
    ledger_pause(&self->ledger, &self->readings.latest);
    if (client) {
        client->taken_out -= self->readings.latest.of[0];
    }
    hooks_book_request(self, client, true);
}

void hooks_end_resume(struct verifier *self, const struct visit *resume)
{
    struct visit *client = client_of(resume);
    ledger_resume(&self->ledger, &self->readings.latest);
    if (client) {
        client->taken_out += self->readings.latest.of[0];
    }
}

/* The core calibrates pairs, and takes out most of an entry's cost at the exit. */
static void note_hook_time(struct verifier *self, const struct visit *hook)
{
    struct hook_time time = {true, hook->taken_out, machine_cycles(self->machine) - hook->began_at};
    if (hook->landmark == ENTER_HOOK) {
        struct ledger_call *call =
            ledger_open_call(&self->ledger, hook->exception, hook->call.function);
        if (call) {
            call->entry = time;
        }
    } else if (hook->call.entry.is_known) {
        bool is_fast = hook->call.entered_fast && !hook->is_slow;
        struct verify_hook_cost *cost = is_fast ? &self->verdict.fast : &self->verdict.slow;
        cost->hooks += 2;
        cost->taken_out += (uint64_t)(hook->call.entry.taken_out + time.taken_out);
        cost->spent += hook->call.entry.spent + time.spent;
    }
}

static bool is_unmaskable(uint32_t exception)
{
    return exception == CYSP_SIM_NMI || exception == CYSP_SIM_HARD_FAULT;
}

void hooks_end(struct verifier *self, struct visit *hook)
{
    bool was_timed = hook->is_booked || self->unbooked == hook;
    if (!was_timed && self->unbooked && is_unmaskable(hook->exception)) {
        hooks_book_request(self, hook,
                           false); /* the hook that it broke into has yet to choose a path */
        return;
    }
    hooks_book_fast(self);
    if (!was_timed && self->upheavals && is_unmaskable(hook->exception)) {
        return; /* it may as well have come before the start or the reset, or after the stop */
    }
    if (!was_timed && self->ledger.is_counting && !self->is_pausing) {
        /* The core missed it, in unprivileged code say. The truth goes on all the same. */
        struct counts now = readings_now(&self->readings);
        ledger_pause(&self->ledger, &now);
        ledger_resume(&self->ledger, &now);
    }
    hooks_book_request(self, hook, false);
    if (was_timed && hook->interruptions == self->interruptions) {
        note_hook_time(self, hook);
    }
}

/* A slow path is masked until its work is done, so the handler finds that call begun or ended. */
void hooks_interrupt(struct verifier *self)
{
    if (!is_unmaskable(machine_exception(self->machine))) {
        hooks_book_request(self, self->idle, false);
        self->idle = NULL;
    }
}

void hooks_abandon(struct verifier *self, uint64_t id, bool has_returned)
{
    uint32_t exception = machine_exception(self->machine);
    hooks_book_fast(self);
    if (ledger_has_calls_in(&self->ledger, exception, id)) {
        bool was_counting = self->ledger.is_counting;
        struct counts now = readings_now(&self->readings);
        ledger_pause(&self->ledger, &now);
        ledger_abandon(&self->ledger, exception, id, has_returned);
        if (was_counting) {
            ledger_resume(&self->ledger, &now);
        }
    }
}
