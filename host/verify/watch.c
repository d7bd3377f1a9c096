/* SPDX-License-Identifier: MIT */
/* Follows the firmware's calls into the core and its readings, and hands each to its part. */
#include "machine/observer.h"
#include "verify/state.h"

#include <stdlib.h>

#include <libiberty/libiberty.h>

static const char *const landmark_names[LANDMARKS] = {
    "__cyg_profile_func_enter",
    "__cyg_profile_func_exit",
    "cysp_enter_slow",
    "cysp_exit_slow",
    "cysp_pause",
    "cysp_resume",
    "cysp_profiler_attach",
    "cysp_calibrate",
    "cysp_start",
    "cysp_stop",
    "cysp_session_reset",
    "cysp_task_switch",
    "cysp_task_end",
    "cysp_dump",
    "cysp_dump_step",
    "cysp_dump_open",
    "cysp_dump_close",
    "cysp_profiler_read_row",
    "cysp_handler_enter",
    "cysp_timer_now",
};

/* An open call of the firmware's that is, or is inside, a visit. */
struct activation {
    uint64_t id;
    struct visit *visit;
    struct visit own;
    UT_hash_handle hh;
};

static struct visit *visit_of(const struct verifier *self, uint64_t id)
{
    struct activation *activation;
    HASH_FIND(hh, self->activations, &id, sizeof id, activation);
    return activation ? activation->visit : NULL;
}

static bool is_upheaval(enum landmark landmark)
{
    return landmark == START || landmark == STOP || landmark == RESET;
}

/* A skipped call's time is untracked, like that of no function. */
static uint32_t function_of_hook(const struct verifier *self, const struct visit *hook)
{
    return self->skips_handlers && hook->exception ? 0 : hook->argument & ~1U;
}

/* An unprivileged exit has no moment of its own, and the call's work is done when it begins. */
static bool is_untimed(const struct verifier *self, const struct visit *slow)
{
    return !self->is_running ||
           (slow->landmark == EXIT_SLOW && !machine_is_privileged(self->machine));
}

static void begin_visit(struct verifier *self, struct visit *visit, const struct machine_call *call)
{
    uint64_t activation = call->caller;
    if (visit->landmark == HANDLER_ENTER) {
        visit->landmark = ENTER_HOOK;
        activation = LEDGER_WRAPPED;
    }
    switch (visit->landmark) {
    case ENTER_HOOK:
    case EXIT_HOOK:
        visit->call = (struct ledger_call){.function = function_of_hook(self, visit),
                                           .hook_return = machine_register(self->machine, 14),
                                           .activation = activation};
        visit->began_at = machine_cycles(self->machine);
        visit->interruptions = self->interruptions;
        break;
    case ENTER_SLOW:
    case EXIT_SLOW:
        if (visit->outer) {
            visit->outer->is_slow = true;
            self->idle = !self->idle && is_untimed(self, visit) ? visit->outer : self->idle;
            self->unbooked = self->unbooked == visit->outer ? NULL : self->unbooked;
        }
        break;
    case CALIBRATE:
        if (visit->outer && visit->outer->landmark == ATTACH) {
            hooks_end_pause(self, visit->outer);
        }
        self->is_calibrating = true;
        break;
    case RESET:
        hooks_book_fast(self);
        ledger_reset(&self->ledger);
        break;
    case DUMP_OPEN:
        sending_begin(self, visit->outer);
        break;
    case DUMP_CLOSE:
        self->dump.is_closed |= sending_is_by(self, visit->outer);
        break;
    case READ_ROW:
        if (sending_is_by(self, visit->outer)) {
            hooks_book_fast(self);
            sending_copy_row(&self->ledger, visit->argument & ~1U);
        }
        break;
    default:
        break;
    }
}

static void end_visit(struct verifier *self, struct visit *visit)
{
    switch (visit->landmark) {
    case ENTER_HOOK:
    case EXIT_HOOK:
        hooks_end(self, visit);
        break;
    case PAUSE:
        hooks_end_pause(self, visit);
        break;
    case RESUME:
        hooks_end_resume(self, visit);
        break;
    case CALIBRATE:
        self->is_calibrating = false;
        readings_load_costs(&self->readings, self->costs);
        break;
    case START:
        self->is_running |= !self->readings.has_clock && machine_register(self->machine, 0) == 0;
        break;
    default:
        hooks_book_request(self, visit, false);
        break;
    }
}

static enum landmark landmark_at(const struct verifier *self, uint32_t address)
{
    enum landmark landmark = ENTER_HOOK;
    while (landmark < LANDMARKS && self->landmarks[landmark] != address) {
        landmark++;
    }
    return landmark;
}

/* What the user's timer does, hooks and all, is part of the reading that the core is taking. */
static enum landmark landmark_of(struct verifier *self, const struct machine_call *call)
{
    uint32_t exception = machine_exception(self->machine);
    if (self->is_calibrating || (self->timer_call && self->timer_exception == exception)) {
        return LANDMARKS;
    }
    enum landmark landmark = landmark_at(self, call->function);
    if (landmark != READ_TIMER) {
        return landmark;
    }
    self->timer_call = call->id;
    self->timer_exception = exception;
    return LANDMARKS;
}

static void on_entered(void *user, const struct machine_call *call)
{
    struct verifier *self = user;
    struct visit *outer = visit_of(self, call->maker);
    enum landmark landmark = landmark_of(self, call);
    if (!call->maker) {
        self->interruptions++;
        hooks_interrupt(self);
    }
    call_watch_entered(self->calls, call);
    operator_watch_entered(self->operators, call);
    counter_watch_entered(self->counters, call);
    snapshot_watch_entered(self->snapshots, call);
    if (sending_is_by(self, outer) && call->function == (outer->argument & ~1U)) {
        sending_offer_bytes(self, call->id);
    }
    if (landmark == LANDMARKS && !outer) {
        return;
    }
    struct activation *activation = xmalloc(sizeof *activation);
    activation->id = call->id;
    activation->visit = landmark == LANDMARKS ? outer : &activation->own;
    HASH_ADD(hh, self->activations, id, sizeof activation->id, activation);
    if (landmark != LANDMARKS) {
        activation->own = (struct visit){.landmark = landmark,
                                         .outer = outer,
                                         .argument = machine_register(self->machine, 0),
                                         .exception = machine_exception(self->machine)};
        self->upheavals += is_upheaval(landmark);
        begin_visit(self, &activation->own, call);
    }
}

static void forget(struct verifier *self, struct activation *activation)
{
    if (self->dump.sender == &activation->own) {
        sending_forget(self);
    }
    self->unbooked = self->unbooked == &activation->own ? NULL : self->unbooked;
    self->idle = self->idle == &activation->own ? NULL : self->idle;
    self->upheavals -=
        activation->visit == &activation->own && is_upheaval(activation->own.landmark);
    free(activation);
}

static void on_left(void *user, const struct machine_call *call, bool abandoned)
{
    struct verifier *self = user;
    struct activation *activation;
    call_watch_left(self->calls, call);
    operator_watch_left(self->operators, call);
    counter_watch_left(self->counters, call);
    snapshot_watch_left(self->snapshots, call);
    if (call->id == self->dump.offer) {
        sending_take_bytes(self);
    }
    self->timer_call = call->id == self->timer_call ? 0 : self->timer_call;
    HASH_FIND(hh, self->activations, &call->id, sizeof call->id, activation);
    if (call->function == self->trampoline) {
        hooks_abandon(self, LEDGER_WRAPPED, false); /* if the handler returned without it */
    } else if (abandoned) {
        hooks_abandon(self, call->id, false);
    } else if (activation && activation->visit == &activation->own) {
        end_visit(self, activation->visit);
    } else if (ledger_has_calls_in(&self->ledger, machine_exception(self->machine), call->id)) {
        hooks_abandon(self, call->id, true);
    }
    if (activation) {
        HASH_DEL(self->activations, activation);
        forget(self, activation);
    }
}

static void on_register_read(void *user, uint32_t address, uint32_t value)
{
    struct verifier *self = user;
    if (counter_watch_read(self->counters, address, value)) {
        return;
    }
    struct visit *visit =
        self->is_calibrating ? NULL : visit_of(self, machine_running_call(self->machine));
    operator_watch_read(self->operators, address);
    if (snapshot_watch_read(self->snapshots, address) || !visit || !readings_is_counter(address)) {
        return;
    }
    if (visit != self->unbooked) {
        hooks_book_fast(self);
    }
    enum landmark landmark = visit->landmark;
    readings_take(&self->readings, address, landmark == RESET);
    if (is_hook(visit)) {
        self->unbooked = visit;
    } else if (landmark == PAUSE) {
        self->is_pausing = true;
    } else if ((landmark == ENTER_SLOW || landmark == EXIT_SLOW) && self->ledger.is_counting) {
        hooks_end_pause(self,
                        &(struct visit){.outer = visit}); /* they may pause and resume inline */
    } else if (landmark == ENTER_SLOW || landmark == EXIT_SLOW) {
        hooks_end_resume(self, &(struct visit){.outer = visit});
    } else if (landmark == DUMP_OPEN && self->ledger.is_counting) {
        /* With no hooks, the untracked time is the header's. */
        ledger_pause(&self->ledger, &self->readings.latest);
        ledger_resume(&self->ledger, &self->readings.latest);
        sending_copy_row(&self->ledger, 0);
    } else if (landmark == STOP) {
        hooks_undo_stop(self, visit);
        visit->has_paused = self->ledger.is_counting;
        visit->paused_at = self->readings.latest;
        ledger_pause(&self->ledger, &self->readings.latest);
        ledger_stop(&self->ledger);
        self->is_running = false;
    } else if (landmark == START && self->readings.has_clock && !self->is_running) {
        ledger_start(&self->ledger);
        ledger_resume(&self->ledger, &self->readings.latest);
        self->is_running = true;
    } else if (landmark == RESET && self->ledger.is_counting &&
               (!visit->has_paused || self->calls)) { /* which begin again once they are clear */
        ledger_resume(&self->ledger, &self->readings.latest);
        visit->has_paused = true;
    }
}

bool watch_is_in_core(const struct verifier *self)
{
    return self->is_running && (!self->ledger.is_counting ||
                                visit_of(self, machine_running_call(self->machine)) != NULL);
}

static void on_interrupted(void *user, uint32_t address)
{
    struct verifier *self = user;
    counter_watch_interrupted(self->counters, address);
}

static bool delays_end(void *user)
{
    const struct verifier *self = user;
    return !self->verdict.dumps && self->ledger.rows && watch_is_in_core(self);
}

void watch_find_landmarks(struct verifier *self)
{
    for (size_t i = 0; i < LANDMARKS; i++) {
        uint64_t address;
        self->landmarks[i] = image_find_symbol(self->image, landmark_names[i], &address, NULL)
                                 ? (uint32_t)address
                                 : UINT32_MAX;
    }
}

void watch_begin(struct verifier *self)
{
    machine_observe(self->machine,
                    &(struct machine_observer){self, on_entered, on_left, on_register_read, NULL,
                                               delays_end, on_interrupted});
}

void watch_end(struct verifier *self)
{
    machine_observe(self->machine, NULL);
    struct activation *activation = self->activations;
    HASH_CLEAR(hh, self->activations);
    for (struct activation *next; activation; activation = next) {
        next = activation->hh.next;
        forget(self, activation);
    }
}
