/* SPDX-License-Identifier: MIT */
#include "timeline/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>

enum {
    MOST_OUTLIVING = 16
};

static struct timeline_stack *stack_of(struct timeline *timeline, uint32_t context)
{
    while (timeline->stacks.count <= context) {
        (void)ARRAY_PUSH(timeline->stacks);
    }
    return &timeline->stacks.items[context];
}

static struct profile_slice *slice_at(struct timeline *timeline, const struct timeline_stack *stack,
                                      size_t depth)
{
    return &timeline->iteration->slices.items[stack->slices.items[depth]];
}

static struct profile_slice *top_slice(struct timeline *timeline, uint32_t context)
{
    const struct timeline_stack *stack = stack_of(timeline, context);
    return stack->slices.count ? slice_at(timeline, stack, stack->slices.count - 1) : NULL;
}

static bool is_unknown(const struct profile_slice *slice)
{
    return slice->function == PROFILE_NONE && !slice->label;
}

static bool is_of(const struct profile_slice *slice, struct timeline_subject subject)
{
    return subject.label ? slice->label && strcmp(slice->label, subject.label) == 0
                         : slice->function == subject.function;
}

static void name_slice(struct profile_slice *slice, struct timeline_subject subject)
{
    slice->function = subject.function;
    slice->label = subject.label ? xstrdup(subject.label) : NULL;
}

static uint64_t clipped(int64_t time)
{
    return (uint64_t)MAX(time, 0);
}

void timeline_enter(struct timeline *timeline, uint32_t context, struct timeline_subject subject,
                    bool is_call)
{
    const struct profile_slice *top = top_slice(timeline, context);
    uint32_t caller = top ? top->function : PROFILE_NONE;
    uint32_t depth = (uint32_t)stack_of(timeline, context)->slices.count;
    *ARRAY_PUSH(stack_of(timeline, context)->slices) = timeline->iteration->slices.count;
    struct profile_slice *slice = ARRAY_PUSH(timeline->iteration->slices);
    *slice = (struct profile_slice){.context = context,
                                    .caller = caller,
                                    .depth = depth,
                                    .start = clipped(timeline->now),
                                    .is_call = is_call && timeline->now >= 0};
    name_slice(slice, subject);
}

static void close_slices(struct timeline *timeline, uint32_t context, size_t keep)
{
    struct timeline_stack *stack = stack_of(timeline, context);
    while (stack->slices.count > keep) {
        slice_at(timeline, stack, --stack->slices.count)->end = clipped(timeline->now);
    }
}

/* Spans need not nest with calls: a constructor may begin one, and a destructor end it. So what the
 * slice at `depth` cuts short by ending is opened again, unless a function's exit ends a call. */
static void close_and_reopen(struct timeline *timeline, uint32_t context, size_t depth)
{
    const struct timeline_stack *stack = stack_of(timeline, context);
    bool ends_span = slice_at(timeline, stack, depth)->label;
    struct timeline_subject outliving[MOST_OUTLIVING];
    size_t count = 0;
    for (size_t i = depth + 1; i < stack->slices.count && i <= depth + MOST_OUTLIVING; i++) {
        struct profile_slice *slice = slice_at(timeline, stack, i);
        if (ends_span || slice->label) {
            slice->is_cut = true;
            outliving[count++] = (struct timeline_subject){slice->function, slice->label};
        }
    }
    close_slices(timeline, context, depth);
    for (size_t i = 0; i < count && (ends_span || timeline_is_inside_call(timeline, context));
         i++) {
        timeline_enter(timeline, context, outliving[i], false);
        top_slice(timeline, context)->is_resumed = true;
    }
}

void timeline_exit(struct timeline *timeline, uint32_t context, struct timeline_subject subject)
{
    const struct timeline_stack *stack = stack_of(timeline, context);
    size_t depth = stack->slices.count;
    while (depth && !is_of(slice_at(timeline, stack, depth - 1), subject)) {
        depth--;
    }
    if (depth) {
        close_and_reopen(timeline, context, depth - 1);
        return;
    }
    /* A call that began before the events did: it is what the context has been running. */
    if (stack->slices.count && is_unknown(slice_at(timeline, stack, 0))) {
        name_slice(slice_at(timeline, stack, 0), subject);
    }
    close_slices(timeline, context, 0);
}

void timeline_mark(struct timeline *timeline, uint32_t context, const char *label)
{
    struct timeline_subject subject = {PROFILE_NONE, label};
    timeline_enter(timeline, context, subject, true);
    top_slice(timeline, context)->is_mark = true;
    timeline_exit(timeline, context, subject);
}

static void add_turn(struct profile_iteration *iteration, uint32_t context, uint64_t from,
                     uint64_t to)
{
    if (iteration->turns.count && ARRAY_LAST(iteration->turns).context == context) {
        ARRAY_LAST(iteration->turns).end = to;
    } else if (to > from) {
        *ARRAY_PUSH(iteration->turns) =
            (struct profile_slice){.context = context, .start = from, .end = to};
    }
}

void timeline_spend(struct timeline *timeline, uint32_t context, struct timeline_subject subject,
                    uint64_t cycles)
{
    const struct profile_slice *top = top_slice(timeline, context);
    bool is_aside = top && subject.function != PROFILE_NONE && !is_of(top, subject);
    if (!top || is_aside) {
        timeline_enter(timeline, context, subject, false);
    }
    struct profile_slice *slice = top_slice(timeline, context);
    uint64_t from = clipped(timeline->now);
    timeline->now += (int64_t)cycles;
    uint64_t to = clipped(timeline->now);
    uint64_t late = timeline->iteration->late_cycles;
    slice->self_cycles += to - from;
    slice->late_cycles += MIN(to, late) - MIN(from, late);
    add_turn(timeline->iteration, context, from, to);
    if (is_aside || (!top && subject.function != PROFILE_NONE)) {
        timeline_exit(timeline, context, subject);
    }
}

bool timeline_is_inside_call(struct timeline *timeline, uint32_t context)
{
    const struct profile_slice *top = top_slice(timeline, context);
    return top && !is_unknown(top);
}

void timeline_finish(struct timeline *timeline, uint32_t untracked)
{
    for (uint32_t context = 0; context < timeline->stacks.count; context++) {
        close_slices(timeline, context, 0);
        free(timeline->stacks.items[context].slices.items);
    }
    free(timeline->stacks.items);

    struct profile_iteration *iteration = timeline->iteration;
    size_t kept = 0;
    for (size_t i = 0; i < iteration->slices.count; i++) {
        struct profile_slice slice = iteration->slices.items[i];
        slice.function = is_unknown(&slice) ? untracked : slice.function;
        if (slice.is_call || slice.end > slice.start) {
            iteration->slices.items[kept++] = slice;
        } else {
            free(slice.label);
        }
    }
    iteration->slices.count = kept;
}
