/* SPDX-License-Identifier: MIT */
/* Once there are too many slices, the shorter half goes. A call lasts at least as long as those
 * inside it, so what is left still has every caller. */
#include "timeline/tracer.h"

#include "machine/observer.h"
#include "timeline/rows.h"

#include <stdlib.h>

#include <libiberty/libiberty.h>

/* A call, a stretch of a bracketed row, or a context's turn on the core. */
struct span {
    uint64_t number; /* in order of beginning; 0 if there is no span */
    uint64_t call;
    uint64_t start, end, self_cycles;
    const char *bracketed_row;
    uint32_t context, function, depth;
    bool is_turn;
};

struct spans {
    ARRAY(struct span) all;
};

struct tracer {
    struct machine *machine;
    struct profile_timeline_limits limits;
    bool is_measuring;
    uint64_t now, begun;
    ARRAY(struct spans) stacks; /* of each context's open calls */
    struct span turn, aside;    /* under way */
    struct spans first, later;
    struct profile_timeline timeline;
};

static uint64_t length_of(const struct span *span)
{
    return span->end - span->start;
}

static int compare_lengths(const void *left, const void *right)
{
    return COMPARE(length_of(right), length_of(left));
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(((const struct span *)left)->number, ((const struct span *)right)->number);
}

static void drop_shorter_half(struct tracer *self)
{
    struct spans *later = &self->later;
    ARRAY_SORT(later->all, compare_lengths);
    self->timeline.longest_left_out = length_of(&later->all.items[later->all.count / 2]);
    while (later->all.count > 0 &&
           length_of(&ARRAY_LAST(later->all)) <= self->timeline.longest_left_out) {
        later->all.count--;
        self->timeline.left_out++;
    }
}

static struct span begin(struct tracer *self, struct span span)
{
    span.number = ++self->begun;
    span.start = self->now;
    span.self_cycles = 0;
    if (span.number == self->limits.kept + 1) {
        self->timeline.whole_until = self->now;
    }
    return span;
}

static void end(struct tracer *self, struct span *span)
{
    if (span->number == 0) {
        return;
    }
    span->end = self->now;
    if (span->number <= self->limits.kept) {
        *ARRAY_PUSH(self->first.all) = *span;
    } else if (self->timeline.left_out > 0 && length_of(span) <= self->timeline.longest_left_out) {
        self->timeline.left_out++;
    } else {
        *ARRAY_PUSH(self->later.all) = *span;
    }
    if (self->later.all.count > self->limits.kept) {
        drop_shorter_half(self);
    }
    span->number = 0;
}

/* Forgets what came before --from. The calls that are open begin again. */
static void notice_start(struct tracer *self)
{
    if (self->is_measuring || !machine_is_measuring(self->machine)) {
        return;
    }
    self->is_measuring = true;
    self->now = self->begun = self->turn.number = self->aside.number = 0;
    self->first.all.count = self->later.all.count = 0;
    self->timeline = (struct profile_timeline){0};
    for (size_t i = 0; i < self->stacks.count; i++) {
        struct spans *stack = &self->stacks.items[i];
        for (size_t depth = 0; depth < stack->all.count; depth++) {
            stack->all.items[depth] = begin(self, stack->all.items[depth]);
        }
    }
}

static struct spans *stack_of(struct tracer *self, uint32_t context)
{
    notice_start(self);
    while (self->stacks.count <= context) {
        (void)ARRAY_PUSH(self->stacks);
    }
    return &self->stacks.items[context];
}

static void on_entered(void *user, const struct machine_call *call)
{
    struct tracer *self = user;
    struct spans *stack = stack_of(self, call->context);
    end(self, &self->aside);
    struct span span = begin(self, (struct span){.call = call->id,
                                                 .context = call->context,
                                                 .function = call->function,
                                                 .depth = (uint32_t)stack->all.count});
    *ARRAY_PUSH(stack->all) = span;
}

/* In a long chain of tail calls, one can end below others. Those end too, and begin again. */
static void on_left(void *user, const struct machine_call *call, bool abandoned)
{
    (void)abandoned;
    struct tracer *self = user;
    struct spans *stack = stack_of(self, call->context);
    end(self, &self->aside);
    size_t depth = stack->all.count;
    do {
        end(self, &stack->all.items[--depth]);
    } while (stack->all.items[depth].call != call->id);
    for (stack->all.count--; depth < stack->all.count; depth++) {
        stack->all.items[depth] = begin(self, stack->all.items[depth + 1]);
        stack->all.items[depth].depth = (uint32_t)depth;
    }
}

static void on_booked(void *user, uint32_t context, uint32_t function, const char *bracketed_row,
                      uint64_t cycles)
{
    struct tracer *self = user;
    struct spans *stack = stack_of(self, context);
    if (self->turn.number == 0 || self->turn.context != context) {
        end(self, &self->aside);
        end(self, &self->turn);
        self->turn = begin(self, (struct span){.context = context, .is_turn = true});
    }
    struct span *top = stack->all.count ? &ARRAY_LAST(stack->all) : NULL;
    bool is_aside = bracketed_row || !top || top->function != function;
    if (!is_aside || self->aside.bracketed_row != bracketed_row ||
        self->aside.function != function) {
        end(self, &self->aside);
    }
    if (is_aside && self->aside.number == 0) {
        self->aside = begin(self, (struct span){.bracketed_row = bracketed_row,
                                                .context = context,
                                                .function = function,
                                                .depth = (uint32_t)stack->all.count});
    }
    (is_aside ? &self->aside : top)->self_cycles += cycles;
    self->now += cycles;
    if (self->is_measuring && self->limits.followed && self->begun >= self->limits.followed) {
        machine_observe(self->machine, NULL);
    }
}

struct tracer *tracer_create(struct machine *machine, struct profile_timeline_limits limits)
{
    struct tracer *self = xcalloc(1, sizeof *self);
    self->machine = machine;
    self->limits = limits;
    machine_observe(machine,
                    &(struct machine_observer){
                        .user = self, .entered = on_entered, .left = on_left, .booked = on_booked});
    return self;
}

static void add_spans(struct spans *spans, struct timeline_rows *rows)
{
    struct profile_timeline *timeline = &rows->profile->timeline;
    ARRAY_SORT(spans->all, compare_numbers);
    for (size_t i = 0; i < spans->all.count; i++) {
        const struct span *span = &spans->all.items[i];
        struct profile_slice slice = {.context = span->context,
                                      .depth = span->depth,
                                      .start = span->start,
                                      .end = span->end,
                                      .self_cycles = span->self_cycles};
        if (span->is_turn) {
            *ARRAY_PUSH(timeline->turns) = slice;
        } else {
            slice.function = timeline_row_of(rows, span->bracketed_row, span->function);
            *ARRAY_PUSH(timeline->slices) = slice;
        }
    }
    free(spans->all.items);
}

void tracer_finish(struct tracer *self, struct profile *profile)
{
    notice_start(self);
    end(self, &self->aside);
    end(self, &self->turn);
    for (size_t i = 0; i < self->stacks.count; i++) {
        struct spans *stack = &self->stacks.items[i];
        for (size_t depth = 0; depth < stack->all.count; depth++) {
            end(self, &stack->all.items[depth]);
        }
        free(stack->all.items);
    }
    profile->timeline = self->timeline;
    profile->timeline.cycles = self->now;
    struct timeline_rows rows = {.profile = profile};
    add_spans(&self->first, &rows);
    add_spans(&self->later, &rows);
    timeline_rows_free(&rows);
    machine_observe(self->machine, NULL);
    free(self->stacks.items);
    free(self);
}
