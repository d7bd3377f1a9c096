/* SPDX-License-Identifier: MIT */
/* Replays the trace ring's events, working out which context ran between them. */
#include "capture/trace.h"

#include "support/hash.h"
#include "timeline/rows.h"
#include "timeline/timeline.h"

#include <cycspan/trace_format.h>

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

struct event {
    enum cysp_trace_kind kind;
    uint32_t exception;
    uint64_t subject;
    uint32_t before_end;
};

/* A label's text, or a context's index, by address or by exception number. */
struct known {
    uint64_t key;
    const char *text;
    uint32_t context;
    /* A handler's calls that began among the events, and the last exit of one that did not. */
    size_t open_calls;
    const struct event *last_old_exit;
    UT_hash_handle hh;
};

struct replay {
    const struct dump *dump;
    const struct header *header;
    const struct image *image;
    struct profile *profile;
    struct timeline_rows rows;
    struct known *known;
    uint64_t hook_cost;
    ARRAY(struct event) events;
    struct timeline timeline;
    uint32_t task;            /* a context */
    ARRAY(uint32_t) handlers; /* contexts, innermost last */
};

static struct known *look_up(struct replay *self, uint64_t key)
{
    struct known *known;
    HASH_FIND(hh, self->known, &key, sizeof key, known);
    if (!known) {
        known = xcalloc(1, sizeof *known);
        known->key = key;
        known->context = PROFILE_NONE;
        HASH_ADD(hh, self->known, key, sizeof key, known);
    }
    return known;
}

static struct known *look_up_handler(struct replay *self, uint32_t exception)
{
    return look_up(self, ~(uint64_t)exception);
}

static uint32_t context_for(struct replay *self, uint32_t exception, uint64_t task)
{
    struct known *known = exception ? look_up_handler(self, exception) : look_up(self, task);
    if (known->context == PROFILE_NONE) {
        known->context = (uint32_t)self->profile->contexts.count;
        *ARRAY_PUSH(self->profile->contexts) = header_context(exception, task, known->text);
    }
    return known->context;
}

static struct timeline_subject subject_of(struct replay *self, const struct event *event)
{
    if (event->kind >= CYSP_TRACE_MARK) {
        const char *text = look_up(self, event->subject)->text;
        return (struct timeline_subject){PROFILE_NONE, text ? text : "(unnamed)"};
    }
    uint64_t address = header_code_address(self->header, event->subject);
    if (event->kind == CYSP_TRACE_BEGIN && self->image) {
        const struct image_function *function = image_function_at(self->image, address - 1);
        address = function ? function->address : address;
    }
    return (struct timeline_subject){timeline_row_at(&self->rows, address), NULL};
}

/* After a lost line nothing is known of the stacks, so only the longest unbroken run is used. */
static void gather_events(struct replay *self, uint64_t role)
{
    size_t best = 0;
    uint64_t expected = 0;
    self->events.count = 0;
    for (size_t i = 0; i <= self->dump->lines.count; i++) {
        const struct dump_line *line =
            i < self->dump->lines.count ? &self->dump->lines.items[i] : NULL;
        if (line && (line->type != CYSP_LINE_TRACE ||
                     dump_field(self->dump, line, CYSP_TRACE_ROLE) != role)) {
            continue;
        }
        if (!line || dump_field(self->dump, line, CYSP_TRACE_FIRST) != expected) {
            size_t run = self->events.count - best;
            if (run > best) {
                memmove(self->events.items, self->events.items + best,
                        run * sizeof *self->events.items);
            }
            self->events.count = best = MAX(run, best);
        }
        expected = line ? dump_field(self->dump, line, CYSP_TRACE_FIRST) : 0;
        for (size_t at = CYSP_TRACE_EVENTS; line && at < line->count;
             at += CYSP_TRACE_EVENT_FIELDS, expected++) {
            uint32_t tag = (uint32_t)dump_field(self->dump, line, at + CYSP_TRACE_TAG);
            *ARRAY_PUSH(self->events) =
                (struct event){(enum cysp_trace_kind)(tag >> CYSP_TRACE_KIND_SHIFT),
                               tag % (1U << CYSP_TRACE_KIND_SHIFT),
                               dump_field(self->dump, line, at + CYSP_TRACE_SUBJECT),
                               (uint32_t)dump_field(self->dump, line, at + CYSP_TRACE_BEFORE_END)};
        }
    }
}

static uint32_t running_context(const struct replay *self)
{
    return self->handlers.count ? self->handlers.items[self->handlers.count - 1] : self->task;
}

/* Makes the event's context the running one. */
static uint32_t follow(struct replay *self, const struct event *event)
{
    uint32_t context = event->exception ? context_for(self, event->exception, 0) : self->task;
    size_t depth = self->handlers.count;
    while (depth && self->handlers.items[depth - 1] != context) {
        depth--;
    }
    if (depth || !event->exception) {
        self->handlers.count = depth;
    } else {
        *ARRAY_PUSH(self->handlers) = context;
    }
    return context;
}

/* A handler that was entered before the first event runs until its last exit that has no entry. */
static void find_old_handlers(struct replay *self)
{
    for (struct known *known = self->known; known; known = known->hh.next) {
        known->open_calls = 0;
        known->last_old_exit = NULL;
    }
    size_t count = 0;
    for (; count < self->events.count && self->events.items[count].exception; count++) {
        const struct event *event = &self->events.items[count];
        struct known *handler = look_up_handler(self, event->exception);
        handler->open_calls += event->kind == CYSP_TRACE_ENTER;
        if (event->kind == CYSP_TRACE_EXIT && handler->open_calls) {
            handler->open_calls--;
        } else if (event->kind == CYSP_TRACE_EXIT) {
            handler->last_old_exit = event;
        }
    }
    while (count--) {
        const struct event *event = &self->events.items[count];
        if (look_up_handler(self, event->exception)->last_old_exit == event) {
            follow(self, event);
        }
    }
}

static bool is_in_old_call(struct replay *self, const struct event *event)
{
    const struct event *exit = look_up_handler(self, event->exception)->last_old_exit;
    return exit && exit > event;
}

static void apply(struct replay *self, const struct event *event)
{
    struct timeline *timeline = &self->timeline;
    uint32_t context = follow(self, event);
    if (event->kind == CYSP_TRACE_ENTER || event->kind == CYSP_TRACE_SPAN_BEGIN) {
        timeline_enter(timeline, context, subject_of(self, event), true);
    } else if (event->kind == CYSP_TRACE_EXIT || event->kind == CYSP_TRACE_SPAN_END) {
        timeline_exit(timeline, context, subject_of(self, event));
    } else if (event->kind == CYSP_TRACE_MARK) {
        timeline_mark(timeline, context, subject_of(self, event).label);
    } else if (event->kind == CYSP_TRACE_BEGIN && !timeline_is_inside_call(timeline, context)) {
        timeline_enter(timeline, context, subject_of(self, event), false);
    } else if (event->kind == CYSP_TRACE_TASK_IS || event->kind == CYSP_TRACE_NAMED_TASK_IS) {
        self->task = context_for(self, 0, event->subject);
    }
    if (event->kind == CYSP_TRACE_BEGIN || event->kind == CYSP_TRACE_END) {
        timeline->iteration->context = context;
    }
    if (event->exception && !timeline_is_inside_call(timeline, context) &&
        !is_in_old_call(self, event)) {
        self->handlers.count--;
    }
}

static void spend_aside(struct replay *self, const char *row, uint64_t cycles)
{
    if (cycles) {
        timeline_spend(&self->timeline, running_context(self),
                       (struct timeline_subject){timeline_row_named(&self->rows, row), NULL},
                       cycles);
    }
}

/* The task that the first event to tell of one says was running. */
static uint32_t first_task(struct replay *self)
{
    for (size_t i = 0; i < self->events.count; i++) {
        enum cysp_trace_kind kind = self->events.items[i].kind;
        if (kind == CYSP_TRACE_TASK_WAS || kind == CYSP_TRACE_NAMED_TASK_WAS) {
            return context_for(self, 0, self->events.items[i].subject);
        }
    }
    return context_for(self, 0, 0);
}

static uint32_t gap_before(const struct replay *self, size_t index)
{
    const struct event *events = self->events.items;
    return index ? events[index - 1].before_end - events[index].before_end : 0;
}

/* Events hold 32 bits of time, so the gaps between them may fall short of a long iteration. Gives
 * what they lack after its beginning, and that event's index. `time` is the first event's. */
static uint64_t find_wraps(const struct replay *self, const struct profile_iteration *iteration,
                           int64_t time, size_t *begin)
{
    uint64_t wraps = 0;
    for (size_t i = 0; iteration->cycles > UINT32_MAX && i < self->events.count; i++) {
        time += gap_before(self, i);
        if (self->events.items[i].kind == CYSP_TRACE_BEGIN) {
            *begin = i;
            wraps = (uint64_t)MAX(time, 0) - MIN((uint64_t)MAX(time, 0), iteration->late_cycles);
        }
    }
    return wraps;
}

static void replay_iteration(struct replay *self, struct profile_iteration *iteration)
{
    const struct event *events = self->events.items;
    size_t count = self->events.count;
    uint64_t after_last = count ? events[count - 1].before_end : iteration->cycles;
    int64_t first = (int64_t)(iteration->cycles - MIN(after_last, iteration->cycles));
    for (size_t i = 1; i < count; i++) {
        first -= gap_before(self, i);
    }
    size_t begin = 0;
    uint64_t wraps = find_wraps(self, iteration, first, &begin);
    first -= (int64_t)wraps;
    self->timeline = (struct timeline){.iteration = iteration, .now = MIN(first, 0)};
    self->handlers.count = 0;
    iteration->context = self->task = first_task(self);
    spend_aside(self, PROFILE_ROW_UNTRACKED, (uint64_t)MAX(first, 0));
    find_old_handlers(self);
    for (size_t i = 0; i < count; i++) {
        uint64_t gap = gap_before(self, i);
        /* An exit shows that its handler was running already. */
        if (events[i].kind == CYSP_TRACE_EXIT) {
            follow(self, &events[i]);
        }
        timeline_spend(&self->timeline, running_context(self), TIMELINE_RUNNING,
                       gap - MIN(gap, self->hook_cost));
        spend_aside(self, PROFILE_ROW_PROFILER, MIN(gap, self->hook_cost));
        apply(self, &events[i]);
        spend_aside(self, PROFILE_ROW_UNTRACKED, i == begin ? wraps : 0);
    }
    spend_aside(self, PROFILE_ROW_UNTRACKED, MIN(after_last, iteration->cycles));
    iteration->unrecorded_cycles =
        (uint64_t)MAX(first, 0) + wraps + MIN(after_last, iteration->cycles);
    timeline_finish(&self->timeline, timeline_row_named(&self->rows, PROFILE_ROW_UNTRACKED));
}

static void add_iteration(struct replay *self, const struct dump_line *line)
{
    const struct dump *dump = self->dump;
    struct profile_iteration *iteration = ARRAY_PUSH(self->profile->loop.iterations);
    iteration->number = dump_field(dump, line, CYSP_ITERATION_NUMBER);
    iteration->cycles = dump_field(dump, line, CYSP_ITERATION_TIME) & INT64_MAX >> 1;
    iteration->late_cycles = dump_field(dump, line, CYSP_ITERATION_LATE);
    gather_events(self, dump_field(dump, line, CYSP_ITERATION_ROLE));
    replay_iteration(self, iteration);
    bool has_wrapped = dump_field(dump, line, CYSP_ITERATION_WRAPPED);
    profile_add_loss(self->profile, "ring_overrun", has_wrapped && iteration->unrecorded_cycles);
    profile_add_loss(self->profile, "nmi_in_hook", dump_field(dump, line, CYSP_ITERATION_MISSED));
    if (!has_wrapped && self->events.count == dump_field(dump, line, CYSP_ITERATION_EVENTS)) {
        iteration->unrecorded_cycles = 0; /* nothing is lost: no hook ran in that time */
    }
}

static void read_loop(struct replay *self, const struct dump_line *line)
{
    struct profile_loop *loop = &self->profile->loop;
    loop->count = dump_field(self->dump, line, CYSP_LOOP_ITERATIONS);
    loop->budget_cycles = dump_field(self->dump, line, CYSP_LOOP_BUDGET);
    loop->overruns = dump_field(self->dump, line, CYSP_LOOP_OVERRUNS);
    loop->shortest_cycles = dump_field(self->dump, line, CYSP_LOOP_SHORTEST);
    loop->longest_cycles = dump_field(self->dump, line, CYSP_LOOP_LONGEST);
    self->hook_cost = dump_field(self->dump, line, CYSP_LOOP_HOOK_COST);
    if (!loop->count) {
        profile_add_note(self->profile,
                         "The trace ring saw no whole iteration: put cysp_iteration_begin and "
                         "cysp_iteration_end round the loop's body.");
    }
}

static void describe_worst(struct replay *self, bool has_missed_calls)
{
    struct profile *profile = self->profile;
    const struct profile_iteration *worst = profile->loop.iterations.items;
    timeline_find_causes(&profile->loop);
    timeline_fill_rows(profile, worst, timeline_row_named(&self->rows, PROFILE_ROW_UNTRACKED));
    profile_add_note(profile,
                     "The functions' figures are those of iteration %" PRIu64 " alone, the worst.",
                     worst->number);
    /* Events hold 32 bits of time, and rates are not followed within an iteration. */
    unsigned flags =
        worst->cycles > UINT32_MAX || worst->unrecorded_cycles ? PROFILE_LOWER_BOUND : 0;
    /* Calls are missing, and any function may have their time. */
    flags |= has_missed_calls ? PROFILE_LOWER_BOUND | PROFILE_ESTIMATE : 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *row = &profile->functions.items[i];
        row->flags |= profile_is_function(row) ? flags : 0;
    }
    profile->time = profile->time == PROFILE_TIME_ONE_RATE ? profile->time : PROFILE_TIME_UNKNOWN;
}

bool trace_to_profile(const struct dump *dump, const struct header *header,
                      const struct image *image, struct profile *profile)
{
    struct replay self = {dump, header, image, profile, .rows = {.profile = profile}};
    const struct dump_line *kept[2] = {NULL, NULL};
    for (size_t i = 0; i < dump->lines.count; i++) {
        const struct dump_line *line = &dump->lines.items[i];
        if (line->type == CYSP_LINE_LABEL) {
            look_up(&self, dump_field(dump, line, 0))->text = line->text;
        } else if (line->type == CYSP_LINE_LOOP) {
            read_loop(&self, line);
        } else if (line->type == CYSP_LINE_ITERATION) {
            kept[dump_field(dump, line, CYSP_ITERATION_ROLE) != 0] = line;
        }
    }
    /* The loop's line has the hooks' cost, without which the times would be too long. */
    bool has_iterations = profile->loop.count && kept[0] && kept[1];
    if (has_iterations) {
        add_iteration(&self, kept[0]);
        add_iteration(&self, kept[1]);
        describe_worst(&self, dump_field(dump, kept[0], CYSP_ITERATION_MISSED));
    }

    HASH_FREE_ALL(self.known);
    timeline_rows_free(&self.rows);
    free(self.events.items);
    free(self.handlers.items);
    return has_iterations;
}
