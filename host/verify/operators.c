/* SPDX-License-Identifier: MIT */
#include "verify/operators.h"

#include "capture/operators.h"
#include "verify/operator_ledger.h"
#include "verify/readings.h"

#include <cycspan/operators.h>
#include <cycspan_sim.h>

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum role {
    BEGIN,
    END,
    END_SLOW,
    SAMPLE,
    OPEN,
    CLOSE,
    NEXT_INFERENCE,
    START,
    STOP,
    RESET,
    DUMP,
};

enum {
    RECORDER_IN_OBJECT = 8, /* after a C++ profiler's pointer to its virtual table */
    EVENT_ROWS = 2,
    LONGEST_TAG = 4096,
};

static const struct {
    const char *name;
    enum role role;
    uint32_t offset; /* from its first argument to the recorder */
} landmarks[] = {
    {"cysp_operators_open", OPEN, 0},
    {"cysp_operators_close", CLOSE, 0},
    {"cysp_operators_next_inference", NEXT_INFERENCE, 0},
    {"cysp_operator_begin", BEGIN, 0},
    {"cysp_operator_end", END, 0},
    {"cysp_operator_end_slow", END_SLOW, 0},
    {"_ZN7cycspan8Profiler10BeginEventEPKc", BEGIN, RECORDER_IN_OBJECT},
    {"_ZN7cycspan8Profiler8EndEventEm", END, RECORDER_IN_OBJECT},
    {"_ZN7cycspan8Profiler8EndEventEj", END, RECORDER_IN_OBJECT},
    {"cysp_hw_begin", SAMPLE, 0},
    {"cysp_hw_end", SAMPLE, 0},
    {"cysp_start", START, 0},
    {"cysp_stop", STOP, 0},
    {"cysp_session_reset", RESET, 0},
    {"cysp_dump_open", DUMP, 0},
};

/* Where one of the PMU's counters stood when an event began. */
struct mark {
    bool is_set;
    uint32_t event;
    uint64_t total;
};

struct event {
    uint32_t handle;
    uint64_t time;
    struct operator_truth *rows[EVENT_ROWS]; /* the tag's, and the operator's if it can have one */
    struct mark marks[CYSP_SIM_MAX_COUNTERS];
};

struct recorder {
    uint32_t address;
    char *name;
    uint64_t position;
    ARRAY(struct event) open;
};

/* A call of a landmark that has yet to return. */
struct visit {
    enum role role;
    uint64_t id, innermost; /* its activation, and the one that now runs on its behalf */
    uint64_t sampler;       /* the activation that reads hardware events for it */
    uint32_t recorder, argument;
    bool was_running, is_slow, has_time, is_booked;
    struct event event;
};

struct operator_watch {
    struct machine *machine;
    uint64_t addresses[COUNT_OF(landmarks)];
    ARRAY(struct visit) visits;
    ARRAY(struct recorder) recorders;
    struct operator_ledger ledger;
    bool has_started, is_running;
    uint64_t stopped_at, stopped_for; /* on the clock */
};

struct operator_watch *operator_watch_create(struct machine *machine, const struct image *image)
{
    struct operator_watch watch = {.machine = machine};
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        watch.addresses[i] = UINT64_MAX;
        image_find_symbol(image, landmarks[i].name, &watch.addresses[i], NULL);
    }
    return watch.addresses[0] == UINT64_MAX ? NULL : xmemdup(&watch, sizeof watch, sizeof watch);
}

static void remove_recorder(struct operator_watch *self, struct recorder *recorder)
{
    free(recorder->name);
    free(recorder->open.items);
    *recorder = self->recorders.items[--self->recorders.count];
}

void operator_watch_destroy(struct operator_watch *self)
{
    if (self) {
        while (self->recorders.count) {
            remove_recorder(self, &ARRAY_LAST(self->recorders));
        }
        operator_ledger_free(&self->ledger);
        free(self->recorders.items);
        free(self->visits.items);
        free(self);
    }
}

static struct recorder *find_recorder(const struct operator_watch *self, uint32_t address)
{
    for (size_t i = 0; i < self->recorders.count; i++) {
        if (self->recorders.items[i].address == address) {
            return &self->recorders.items[i];
        }
    }
    return NULL;
}

static void read_text(struct machine *machine, uint32_t address, char text[LONGEST_TAG])
{
    size_t length = 0;
    while (address && length < LONGEST_TAG - 1 &&
           machine_read_memory(machine, address++, &text[length], 1) && text[length]) {
        length++;
    }
    text[length] = '\0';
}

static void add_recorder(struct operator_watch *self, uint32_t address, uint32_t table)
{
    struct recorder recorder = {.address = address};
    uint8_t owner = 0;
    machine_read_memory(self->machine, address + CYSP_OPERATORS_OWNER_AT, &owner, sizeof owner);
    uint32_t name_address = 0; /* the table's first member */
    char name[LONGEST_TAG];
    machine_read_memory(self->machine, table, &name_address, sizeof name_address);
    read_text(self->machine, name_address, name);
    recorder.name = operators_profiler_name(name, owner);
    *ARRAY_PUSH(self->recorders) = recorder;
}

static void count_as_unended(const struct event *event)
{
    for (size_t i = 0; i < EVENT_ROWS && event->rows[i]; i++) {
        event->rows[i]->now.unended++;
    }
}

static void book_begin(struct operator_watch *self, struct recorder *recorder, struct visit *visit)
{
    char text[LONGEST_TAG];
    read_text(self->machine, visit->argument, text);
    char *tag = operators_tag_name(text);
    struct event *event = &visit->event;
    event->handle = machine_register(self->machine, 0);
    event->rows[0] = operator_ledger_row(&self->ledger, recorder->name, PROFILE_NONE, tag);
    if (recorder->position < CYSP_OPERATOR_BY_TAG) {
        event->rows[1] =
            operator_ledger_row(&self->ledger, recorder->name, (uint32_t)recorder->position, tag);
    }
    free(tag);
    recorder->position++;
    count_as_unended(event);
    *ARRAY_PUSH(recorder->open) = *event;
    self->ledger.has_changed = true;
}

/* Leaves the event's rows and marks in the visit, for the samples that may follow. */
static void book_end(struct operator_watch *self, struct visit *visit)
{
    struct recorder *recorder = find_recorder(self, visit->recorder);
    size_t at = recorder && !visit->is_booked && visit->has_time ? recorder->open.count : 0;
    visit->is_booked = true;
    while (at && recorder->open.items[at - 1].handle != visit->argument) {
        at--;
    }
    if (at--) {
        uint64_t cycles = visit->event.time - recorder->open.items[at].time;
        visit->event = recorder->open.items[at];
        recorder->open.items[at] = recorder->open.items[--recorder->open.count];
        for (size_t i = 0; i < EVENT_ROWS && visit->event.rows[i]; i++) {
            operator_truth_add_run(visit->event.rows[i], cycles);
        }
        self->ledger.has_changed = true;
    }
}

/* Open events carry on, timed from now. */
static void reset(struct operator_watch *self, uint64_t time)
{
    operator_ledger_reset(&self->ledger);
    for (size_t i = 0; i < self->recorders.count; i++) {
        const struct recorder *recorder = &self->recorders.items[i];
        for (size_t j = 0; j < recorder->open.count; j++) {
            recorder->open.items[j].time = time;
            count_as_unended(&recorder->open.items[j]);
        }
    }
}

/* Whether something has broken into a call that may have taken effect, and is not yet booked. */
static bool is_in_mid_call(const struct operator_watch *self)
{
    for (size_t i = 0; i < self->visits.count; i++) {
        const struct visit *visit = &self->visits.items[i];
        if ((visit->role <= END && visit->has_time && !visit->is_booked && self->has_started) ||
            visit->role == NEXT_INFERENCE) {
            return true;
        }
    }
    return false;
}

static void take_time(struct operator_watch *self, struct visit *visit, uint64_t clock)
{
    /* The first start has a reset of its own, which may come inside the first begin. */
    bool is_first_start = visit->role == RESET && !self->has_started;
    if (is_first_start) {
        self->has_started = self->is_running = true;
    } else if (visit->role == STOP) {
        self->is_running = false;
        self->stopped_at = clock;
    } else if (visit->role == START && self->has_started && !self->is_running) {
        self->is_running = true;
        self->stopped_for += clock - self->stopped_at;
    }
    uint64_t time = (self->is_running ? clock : self->stopped_at) - self->stopped_for;
    if (visit->role == RESET && !visit->has_time) {
        self->ledger.is_unsure = !is_first_start && is_in_mid_call(self);
        reset(self, time);
    }
    visit->has_time = true;
    visit->event.time = time;
    if (visit->is_slow) {
        book_end(self, visit);
    }
}

static void take_sample(struct operator_watch *self, struct visit *visit, unsigned counter)
{
    struct cysp_sim *sim = machine_sim(self->machine);
    uint32_t event = sim->pmu.types[counter - CYSP_SIM_PMU0];
    uint64_t total = cysp_sim_total(sim, counter);
    struct mark *mark = &visit->event.marks[counter - CYSP_SIM_PMU0];
    if (visit->role == BEGIN) {
        *mark = (struct mark){true, event, total};
    } else if (mark->is_set && mark->event == event) {
        for (size_t i = 0; i < EVENT_ROWS && visit->event.rows[i]; i++) {
            operator_truth_add_sample(visit->event.rows[i], event, total - mark->total);
        }
        mark->is_set = false;
    }
}

void operator_watch_read(struct operator_watch *self, uint32_t address)
{
    if (!self || !readings_is_counter(address)) {
        return;
    }
    unsigned counter = readings_counter_at(address);
    uint64_t running = machine_running_call(self->machine);
    for (size_t i = 0; i < self->visits.count; i++) {
        struct visit *visit = &self->visits.items[i];
        if (visit->innermost == running && counter < CYSP_SIM_PMU0) {
            take_time(self, visit, cysp_sim_total(machine_sim(self->machine), counter));
        } else if (visit->sampler == running && visit->role <= END) {
            take_sample(self, visit, counter);
        }
    }
}

void operator_watch_entered(struct operator_watch *self, const struct machine_call *call)
{
    if (!self) {
        return;
    }
    size_t found = 0;
    while (found < COUNT_OF(landmarks) && self->addresses[found] != call->function) {
        found++;
    }
    bool is_landmark = found < COUNT_OF(landmarks);
    for (size_t i = 0; i < self->visits.count; i++) {
        struct visit *visit = &self->visits.items[i];
        if (visit->innermost == call->maker) {
            visit->innermost = call->id;
            visit->is_slow |= is_landmark && landmarks[found].role == END_SLOW;
            visit->sampler =
                is_landmark && landmarks[found].role == SAMPLE ? call->id : visit->sampler;
        }
    }
    if (!is_landmark) {
        return;
    }
    if (landmarks[found].role == DUMP) {
        operator_ledger_begin_dump(&self->ledger);
    }
    *ARRAY_PUSH(self->visits) =
        (struct visit){.role = landmarks[found].role,
                       .id = call->id,
                       .innermost = call->id,
                       .recorder = machine_register(self->machine, 0) + landmarks[found].offset,
                       .argument = machine_register(self->machine, 1),
                       .was_running = self->is_running};
}

static void end_visit(struct operator_watch *self, struct visit *visit)
{
    struct recorder *recorder = find_recorder(self, visit->recorder);
    uint32_t result = machine_register(self->machine, 0);
    if (visit->role == BEGIN && recorder &&
        (result != CYSP_OPERATOR_NO_EVENT || (visit->was_running && self->is_running))) {
        book_begin(self, recorder, visit);
    } else if (visit->role == END) {
        book_end(self, visit);
    } else if (visit->role == OPEN && result == CYSP_OK) {
        add_recorder(self, visit->recorder, visit->argument);
    } else if (visit->role == CLOSE && recorder) {
        remove_recorder(self, recorder);
    } else if (visit->role == NEXT_INFERENCE && recorder) {
        recorder->position = recorder->open.count = 0;
    }
}

void operator_watch_left(struct operator_watch *self, const struct machine_call *call)
{
    for (size_t i = self ? self->visits.count : 0; i--;) {
        struct visit *visit = &self->visits.items[i];
        if (visit->id == call->id) {
            end_visit(self, visit);
            *visit = self->visits.items[--self->visits.count];
        } else if (visit->innermost == call->id) {
            visit->innermost = call->maker;
        }
    }
}

void operator_watch_compare(struct operator_watch *self, struct verdict *verdict)
{
    if (self) {
        bool was_unsure = self->ledger.is_unsure;
        self->ledger.is_unsure |= is_in_mid_call(self);
        operator_ledger_compare(&self->ledger, verdict);
        self->ledger.is_unsure = was_unsure;
    }
}
