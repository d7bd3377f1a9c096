/* SPDX-License-Identifier: MIT */
/* Follows the firmware's calls into the core, and tells the ledger what each should have done. */
#include "verify/verify.h"

#include "capture/capture.h"
#include "machine/observer.h"
#include "profile/names.h"
#include "ram/ram.h"
#include "verify/calls.h"
#include "verify/compare.h"
#include "verify/counters.h"
#include "verify/operators.h"
#include "verify/readings.h"
#include "verify/snapshots.h"

#include <cycspan.h>
#include <cycspan/format.h>
#include <cycspan_sim.h>

#include <stdlib.h>

#include <libiberty/libiberty.h>

/* The core's functions that keep their names and arguments in every build. */
enum landmark {
    ENTER_HOOK,
    EXIT_HOOK,
    ENTER_SLOW,
    EXIT_SLOW,
    PAUSE,
    RESUME,
    ATTACH,
    CALIBRATE,
    START,
    STOP,
    RESET,
    TASK_SWITCH,
    TASK_END,
    DUMP,
    DUMP_STEP,
    DUMP_OPEN,
    DUMP_CLOSE,
    READ_ROW,
    HANDLER_ENTER, /* the trampoline's enter hook */
    READ_TIMER,
    LANDMARKS
};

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

/* One call of a landmark, with all that it calls in turn. */
struct visit {
    enum landmark landmark;
    struct visit *outer;
    uint32_t argument, exception;
    /* Of a hook. */
    struct ledger_call call;
    bool is_slow, is_booked;
    uint64_t began_at, interruptions;
    int64_t taken_out;
    /* Of a stop. */
    bool has_paused; /* or of a reset, whether it has read the clock */
    struct counts paused_at;
};

/* The latest dump, which has ended any before it. */
struct sending {
    struct capture *capture;
    const struct visit *sender; /* its cysp_dump, or NULL if it goes out in steps */
    bool is_closed;             /* only its last line is left */
    uint64_t offer;             /* the open call that may take some of these bytes, or 0 */
    char offered[CYSP_DUMP_PIECE];
    uint32_t offered_size;
};

/* An open call of the firmware's that is, or is inside, a visit. */
struct activation {
    uint64_t id;
    struct visit *visit;
    struct visit own;
    UT_hash_handle hh;
};

struct verifier {
    struct machine *machine;
    const struct image *image;
    uint32_t landmarks[LANDMARKS];
    uint64_t trampoline;
    struct activation *activations;
    struct readings readings;
    struct ledger ledger;
    struct call_watch *calls;
    struct operator_watch *operators;
    struct counter_watch *counters;
    struct snapshot_watch *snapshots;
    struct visit *unbooked; /* a hook that has read the clock, and may yet take its slow path */
    bool is_running, is_calibrating;
    bool has_ended_task, skips_handlers, has_ring;
    uint64_t timer_call; /* the core's open call of the user's timer, or 0 */
    uint32_t timer_exception;
    uint64_t interruptions;
    unsigned upheavals; /* starts, stops and resets that are under way */
    struct hook_cost costs[CYSP_PAIRS];
    struct sending dump;
    struct verdict verdict;
    struct error failure;
};

static struct visit *visit_of(const struct verifier *self, uint64_t id)
{
    struct activation *activation;
    HASH_FIND(hh, self->activations, &id, sizeof id, activation);
    return activation ? activation->visit : NULL;
}

static bool is_hook(const struct visit *visit)
{
    return visit && visit->landmark <= EXIT_HOOK;
}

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

/* Interrupts are masked from a hook's reading to its choice of path, so any other reading, or its
 * return, shows that it took the fast one. */
static void book_fast_hook(struct verifier *self)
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

/* Does what a call asks, once: in its pause if it has one, or else when it returns. */
static void book_request(struct verifier *self, struct visit *visit, bool is_timed)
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

/* Other parts may read the clock in a stop, before the reading that ends the functions' time. */
static void undo_stop(struct verifier *self, struct visit *stop)
{
    if (stop && stop->has_paused) {
        stop->has_paused = false;
        ledger_resume(&self->ledger, &stop->paused_at);
    }
}

static void end_pause(struct verifier *self, const struct visit *pause)
{
    struct visit *client = client_of(pause);
    undo_stop(self, client);
    ledger_pause(&self->ledger, &self->readings.latest);
    if (client) {
        client->taken_out -= self->readings.latest.of[0];
    }
    book_request(self, client, true);
}

static void end_resume(struct verifier *self, const struct visit *resume)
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

static bool is_upheaval(enum landmark landmark)
{
    return landmark == START || landmark == STOP || landmark == RESET;
}

static void end_hook(struct verifier *self, struct visit *hook)
{
    bool was_timed = hook->is_booked || self->unbooked == hook;
    if (!was_timed && self->unbooked && is_unmaskable(hook->exception)) {
        book_request(self, hook, false); /* the hook that it broke into has yet to choose a path */
        return;
    }
    book_fast_hook(self);
    if (!was_timed && self->upheavals && is_unmaskable(hook->exception)) {
        return; /* it may as well have come before the start or the reset, or after the stop */
    }
    if (!was_timed && self->ledger.is_counting) {
        /* The core missed it, in unprivileged code say. The truth goes on all the same. */
        struct counts now = readings_now(&self->readings);
        ledger_pause(&self->ledger, &now);
        ledger_resume(&self->ledger, &now);
    }
    book_request(self, hook, false);
    if (was_timed && hook->interruptions == self->interruptions) {
        note_hook_time(self, hook);
    }
}

static void forget_dump(struct verifier *self)
{
    if (self->dump.capture) {
        capture_destroy(self->dump.capture);
    }
    self->dump = (struct sending){0};
}

static void end_dump(struct verifier *self)
{
    struct verdict *verdict = &self->verdict;
    struct profile profile = {0};
    if (!verdict->differences.count && capture_finish(self->dump.capture, "the firmware's output",
                                                      self->image, &profile, &self->failure)) {
        profile_free(&verdict->profile);
        verdict->profile = profile;
        verdict->dumps++;
        readings_events(&self->readings, self->ledger.events);
        if (self->has_ring) {
            profile_name_functions(&verdict->profile, self->image);
            profile_add_note(&verdict->profile, "The trace ring's timeline was not checked.");
        } else {
            compare_dump(&self->ledger, self->image, READINGS_TIMER_HZ, verdict);
        }
        call_watch_compare(self->calls, verdict);
        operator_watch_compare(self->operators, verdict);
        counter_watch_compare(self->counters, verdict);
        snapshot_watch_compare(self->snapshots, self->readings.counters[0], verdict);
    } else {
        profile_free(&profile);
    }
    forget_dump(self);
}

static bool is_sending(const struct verifier *self, const struct visit *visit)
{
    return visit && self->dump.capture &&
           (self->dump.sender ? visit == self->dump.sender : visit->landmark == DUMP_STEP);
}

/* The last line is taken as soon as it is offered, since the account may move on before it goes. */
static void offer_dump_bytes(struct verifier *self, uint64_t call)
{
    struct sending *dump = &self->dump;
    dump->offered_size = machine_register(self->machine, 2);
    if (dump->offered_size > sizeof dump->offered ||
        !machine_read_memory(self->machine, machine_register(self->machine, 1), dump->offered,
                             dump->offered_size)) {
        return;
    }
    if (dump->sender || dump->is_closed) {
        capture_feed(dump->capture, dump->offered, dump->offered_size);
    } else {
        dump->offer = call;
    }
    if (dump->is_closed) {
        end_dump(self);
    }
}

static void take_dump_bytes(struct verifier *self)
{
    uint32_t taken = machine_register(self->machine, 0);
    self->dump.offer = 0;
    if (taken <= self->dump.offered_size) {
        capture_feed(self->dump.capture, self->dump.offered, taken);
    }
}

static void copy_row(struct ledger *ledger, uint32_t function)
{
    struct ledger_row *row = ledger_row(ledger, function);
    row->copied = ledger_read(ledger, row);
    row->copied_in_dump = ledger->dumps;
}

/* A skipped call's time is untracked, like that of no function. */
static uint32_t function_of_hook(const struct verifier *self, const struct visit *hook)
{
    return self->skips_handlers && hook->exception ? 0 : hook->argument & ~1U;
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
            self->unbooked = self->unbooked == visit->outer ? NULL : self->unbooked;
        }
        break;
    case CALIBRATE:
        if (visit->outer && visit->outer->landmark == ATTACH) {
            end_pause(self, visit->outer);
        }
        self->is_calibrating = true;
        break;
    case RESET:
        book_fast_hook(self);
        ledger_reset(&self->ledger);
        break;
    case DUMP_OPEN:
        forget_dump(self);
        self->dump.capture = capture_create();
        self->dump.sender = visit->outer && visit->outer->landmark == DUMP ? visit->outer : NULL;
        self->ledger.dumps++;
        break;
    case DUMP_CLOSE:
        self->dump.is_closed |= is_sending(self, visit->outer);
        break;
    case READ_ROW:
        if (is_sending(self, visit->outer)) {
            book_fast_hook(self);
            copy_row(&self->ledger, visit->argument & ~1U);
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
        end_hook(self, visit);
        break;
    case PAUSE:
        end_pause(self, visit);
        break;
    case RESUME:
        end_resume(self, visit);
        break;
    case CALIBRATE:
        self->is_calibrating = false;
        readings_load_costs(&self->readings, self->costs);
        break;
    case START:
        self->is_running |= !self->readings.has_clock && machine_register(self->machine, 0) == 0;
        break;
    default:
        book_request(self, visit, false);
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
    self->interruptions += !call->maker;
    call_watch_entered(self->calls, call);
    operator_watch_entered(self->operators, call);
    counter_watch_entered(self->counters, call);
    snapshot_watch_entered(self->snapshots, call);
    if (is_sending(self, outer) && call->function == (outer->argument & ~1U)) {
        offer_dump_bytes(self, call->id);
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
        forget_dump(self);
    }
    self->unbooked = self->unbooked == &activation->own ? NULL : self->unbooked;
    self->upheavals -=
        activation->visit == &activation->own && is_upheaval(activation->own.landmark);
    free(activation);
}

/* Ends the calls that the activation has open. If it has returned, a jump left them earlier. */
static void abandon(struct verifier *self, uint64_t id, bool has_returned)
{
    uint32_t exception = machine_exception(self->machine);
    book_fast_hook(self);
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

static void on_left(void *user, const struct machine_call *call, bool abandoned)
{
    struct verifier *self = user;
    struct activation *activation;
    call_watch_left(self->calls, call);
    operator_watch_left(self->operators, call);
    counter_watch_left(self->counters, call);
    snapshot_watch_left(self->snapshots, call);
    if (call->id == self->dump.offer) {
        take_dump_bytes(self);
    }
    self->timer_call = call->id == self->timer_call ? 0 : self->timer_call;
    HASH_FIND(hh, self->activations, &call->id, sizeof call->id, activation);
    if (call->function == self->trampoline) {
        abandon(self, LEDGER_WRAPPED, false); /* if the handler returned without it */
    } else if (abandoned) {
        abandon(self, call->id, false);
    } else if (activation && activation->visit == &activation->own) {
        end_visit(self, activation->visit);
    } else if (ledger_has_calls_in(&self->ledger, machine_exception(self->machine), call->id)) {
        abandon(self, call->id, true);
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
        book_fast_hook(self);
    }
    enum landmark landmark = visit->landmark;
    readings_take(&self->readings, address, landmark == RESET);
    if (is_hook(visit)) {
        self->unbooked = visit;
    } else if ((landmark == ENTER_SLOW || landmark == EXIT_SLOW) && self->ledger.is_counting) {
        end_pause(self, &(struct visit){.outer = visit}); /* they may pause and resume inline */
    } else if (landmark == ENTER_SLOW || landmark == EXIT_SLOW) {
        end_resume(self, &(struct visit){.outer = visit});
    } else if (landmark == DUMP_OPEN && self->ledger.is_counting) {
        /* With no hooks, the untracked time is the header's. */
        ledger_pause(&self->ledger, &self->readings.latest);
        ledger_resume(&self->ledger, &self->readings.latest);
        copy_row(&self->ledger, 0);
    } else if (landmark == STOP) {
        undo_stop(self, visit);
        visit->has_paused = self->ledger.is_counting;
        visit->paused_at = self->readings.latest;
        ledger_pause(&self->ledger, &self->readings.latest);
        ledger_stop(&self->ledger);
        self->is_running = false;
    } else if (landmark == START && self->readings.has_clock && !self->is_running) {
        ledger_resume(&self->ledger, &self->readings.latest);
        self->is_running = true;
    } else if (landmark == RESET && self->ledger.is_counting &&
               (!visit->has_paused || self->calls)) { /* which begin again once they are clear */
        ledger_resume(&self->ledger, &self->readings.latest);
        visit->has_paused = true;
    }
}

/* Whether memory may be half updated. */
static bool is_in_core(const struct verifier *self)
{
    return self->is_running && (!self->ledger.is_counting ||
                                visit_of(self, machine_running_call(self->machine)) != NULL);
}

static bool delays_end(void *user)
{
    const struct verifier *self = user;
    return !self->verdict.dumps && self->ledger.rows && is_in_core(self);
}

struct verifier *verifier_create(struct machine *machine, const struct image *image,
                                 struct error *error)
{
    struct verifier *self = xcalloc(1, sizeof *self);
    self->machine = machine;
    self->image = image;
    for (size_t i = 0; i < LANDMARKS; i++) {
        uint64_t address;
        self->landmarks[i] = image_find_symbol(image, landmark_names[i], &address, NULL)
                                 ? (uint32_t)address
                                 : UINT32_MAX;
    }
    if (self->landmarks[START] == UINT32_MAX) {
        error_set(
            error,
            "%s has nothing to verify: link the core, call cysp_start, and do not strip the ELF",
            image->path);
        free(self);
        return NULL;
    }
    self->skips_handlers = image_find_symbol(image, "cysp_skip_in_handler", &(uint64_t){0}, NULL);
    self->has_ring = image_find_symbol(image, "cysp_trace_calibrate", &(uint64_t){0}, NULL);
    self->trampoline = UINT64_MAX;
    image_find_symbol(image, "cysp_trampoline", &self->trampoline, NULL);
    self->calls = call_watch_create(machine, image);
    self->operators = operator_watch_create(machine, image);
    self->counters = counter_watch_create(machine, image);
    self->snapshots = snapshot_watch_create(machine, image);
    if (self->landmarks[ENTER_SLOW] == UINT32_MAX && !self->calls && !self->operators &&
        !self->snapshots && !self->counters) {
        error_set(error, "%s has nothing to verify: %s", image->path,
                  self->has_ring ? "a trace ring is not checked, so build without CYSP_CFG_TRACE"
                                 : "compile the code of interest with -finstrument-functions");
        free(self);
        return NULL;
    }
    readings_init(&self->readings, machine, image);
    error_set(
        &self->failure,
        "%s finished no dump in this run: call cysp_dump or cysp_stop sooner, or run for longer",
        image->path);
    machine_observe(machine, &(struct machine_observer){self, on_entered, on_left, on_register_read,
                                                        NULL, delays_end});
    return self;
}

static bool read_machine(void *user, uint32_t address, void *bytes, size_t size)
{
    return machine_read_memory(user, address, bytes, size);
}

static void end_ledger(struct verifier *self)
{
    book_fast_hook(self);
    if (self->ledger.is_counting) {
        struct counts now = readings_now(&self->readings);
        ledger_pause(&self->ledger, &now);
    }
}

/* For firmware that made no dump. */
static void check_memory(struct verifier *self)
{
    end_ledger(self);
    struct verdict *verdict = &self->verdict;
    const struct ram_source source = {"the firmware's memory", read_machine, self->machine,
                                      .is_outside_core = true};
    struct error ignored; /* the reason that there was no dump says more */
    if (!ram_to_profile(&source, self->image, &verdict->profile, &ignored)) {
        return;
    }
    verdict->dumps++;
    self->ledger.dumps++;
    readings_events(&self->readings, self->ledger.events);
    compare_dump(&self->ledger, self->image, READINGS_TIMER_HZ, verdict);
    profile_add_note(&verdict->profile, "The firmware made no dump, so its functions, and nothing "
                                        "else, were checked in its memory at the end.");
}

struct verdict *verifier_finish(struct verifier *self, struct error *error)
{
    if (!self->verdict.dumps && !is_in_core(self) && self->ledger.rows && !self->has_ring) {
        check_memory(self);
    }
    if (!self->verdict.dumps) {
        *error = self->failure;
        return NULL;
    }
    if (!self->verdict.slow.hooks && !self->calls && !self->snapshots && !self->counters &&
        !self->verdict.exact_rows && !self->verdict.bounded_rows &&
        !self->verdict.profile.operator_tags.count && !self->verdict.differences.count) {
        error_set(error,
                  "%s has nothing to verify: no function hook ran between cysp_start and "
                  "cysp_dump; start sooner, or instrument more",
                  self->image->path);
        return NULL;
    }
    if (!self->readings.has_clock) {
        error_set(error,
                  "%s counts with a timer that the machine does not model: verify a build that "
                  "uses CYCCNT or SysTick",
                  self->image->path);
        return NULL;
    }
    self->verdict.counts_cycles = readings_count_cycles(&self->readings);
    return &self->verdict;
}

void verifier_destroy(struct verifier *self)
{
    machine_observe(self->machine, NULL);
    struct activation *activation = self->activations;
    HASH_CLEAR(hh, self->activations);
    for (struct activation *next; activation; activation = next) {
        next = activation->hh.next;
        forget(self, activation);
    }
    for (size_t i = 0; i < self->verdict.differences.count; i++) {
        free(self->verdict.differences.items[i].function);
        free(self->verdict.differences.items[i].quantity);
    }
    free(self->verdict.differences.items);
    profile_free(&self->verdict.profile);
    forget_dump(self);
    ledger_free(&self->ledger);
    call_watch_destroy(self->calls);
    operator_watch_destroy(self->operators);
    counter_watch_destroy(self->counters);
    snapshot_watch_destroy(self->snapshots);
    free(self);
}
