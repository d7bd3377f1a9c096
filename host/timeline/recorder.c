/* SPDX-License-Identifier: MIT */
#include "timeline/recorder.h"

#include "machine/observer.h"
#include "timeline/rows.h"
#include "timeline/timeline.h"

#include <cycspan/choice.h>

#include <stdlib.h>

#include <libiberty/libiberty.h>

struct event {
    enum {
        ENTERED,
        LEFT,
        BOOKED
    } kind;
    uint32_t context, function;
    const char *bracketed_row;
    uint64_t cycles;
};

struct recording {
    uint64_t number, cycles, unrecorded_cycles;
    ARRAY(struct event) events;
};

struct recorder {
    struct machine *machine;
    uint32_t function;
    uint64_t call; /* the iteration under way, or 0 */
    struct cysp_choice choice;
    struct recording recordings[3];
    struct recording *current, *worst, *typical;
};

static void record(struct recorder *self, struct event event)
{
    struct recording *recording = self->current;
    if (!self->call) {
        return;
    }
    recording->cycles += event.cycles;
    if (recording->events.count < RECORDER_MAX_EVENTS) {
        *ARRAY_PUSH(recording->events) = event;
    } else {
        recording->unrecorded_cycles += event.cycles;
    }
}

static void on_entered(void *user, const struct machine_call *call)
{
    struct recorder *self = user;
    if (!self->call && call->function == self->function && machine_is_measuring(self->machine)) {
        self->call = call->id;
        self->current = self->recordings;
        while (self->current == self->worst || self->current == self->typical) {
            self->current++;
        }
        self->current->events.count = self->current->cycles = self->current->unrecorded_cycles = 0;
    }
    record(self,
           (struct event){.kind = ENTERED, .context = call->context, .function = call->function});
}

static void on_left(void *user, const struct machine_call *call, bool abandoned)
{
    (void)abandoned;
    struct recorder *self = user;
    record(self,
           (struct event){.kind = LEFT, .context = call->context, .function = call->function});
    if (call->id == self->call) {
        struct recording *ended = self->current;
        self->worst = cysp_choice_add(&self->choice, ended->cycles) ? ended : self->worst;
        self->typical =
            cysp_choice_is_typical(&self->choice, ended->cycles) ? ended : self->typical;
        ended->number = self->choice.count;
        self->call = 0;
    }
}

static void on_booked(void *user, uint32_t context, uint32_t function, const char *bracketed_row,
                      uint64_t cycles)
{
    record(user, (struct event){BOOKED, context, function, bracketed_row, cycles});
}

struct recorder *recorder_create(struct machine *machine, uint32_t function, uint64_t budget_cycles)
{
    struct recorder *self = xcalloc(1, sizeof *self);
    self->machine = machine;
    self->function = function;
    self->choice.budget = budget_cycles;
    machine_observe(machine,
                    &(struct machine_observer){
                        .user = self, .entered = on_entered, .left = on_left, .booked = on_booked});
    return self;
}

static void add_iteration(const struct recording *recording, struct timeline_rows *rows)
{
    struct profile_iteration *iteration = ARRAY_PUSH(rows->profile->loop.iterations);
    *iteration = (struct profile_iteration){.number = recording->number,
                                            .cycles = recording->cycles,
                                            .unrecorded_cycles = recording->unrecorded_cycles,
                                            .context = recording->events.items[0].context};
    struct timeline timeline = {.iteration = iteration};
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct event *event = &recording->events.items[i];
        struct timeline_subject subject = {
            timeline_row_of(rows, event->bracketed_row, event->function), NULL};
        if (event->kind == ENTERED) {
            timeline_enter(&timeline, event->context, subject, true);
        } else if (event->kind == LEFT) {
            timeline_exit(&timeline, event->context, subject);
        } else {
            timeline_spend(&timeline, event->context, subject, event->cycles);
        }
    }
    uint32_t untracked = PROFILE_NONE; /* every slice above has a subject */
    if (recording->unrecorded_cycles) {
        untracked = timeline_row_named(rows, PROFILE_ROW_UNTRACKED);
        timeline_spend(&timeline, iteration->context, (struct timeline_subject){untracked, NULL},
                       recording->unrecorded_cycles);
        profile_add_loss(rows->profile, "timeline_full", 1);
    }
    timeline_finish(&timeline, untracked);
}

void recorder_finish(struct recorder *self, struct profile *profile)
{
    const struct cysp_choice *choice = &self->choice;
    profile->loop = (struct profile_loop){.count = choice->count,
                                          .budget_cycles = choice->budget,
                                          .overruns = choice->overruns,
                                          .shortest_cycles = choice->shortest,
                                          .longest_cycles = choice->longest};
    if (choice->count) {
        struct timeline_rows rows = {.profile = profile};
        add_iteration(self->worst, &rows);
        add_iteration(self->typical, &rows);
        timeline_rows_free(&rows);
        timeline_find_causes(&profile->loop);
    } else {
        profile_add_note(profile, "No call of the --iteration function returned: name the function "
                                  "that a loop calls once a turn.");
    }
    machine_observe(self->machine, NULL);
    for (size_t i = 0; i < COUNT_OF(self->recordings); i++) {
        free(self->recordings[i].events.items);
    }
    free(self);
}
