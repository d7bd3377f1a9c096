/* SPDX-License-Identifier: MIT */
/* The function profiler at a halt, which may have come at any instruction.
 *
 * A fast entry takes effect in its store to `top`. A fast exit stores `top` first and the sums
 * afterwards, and leaves no sign of how far it got. The slow path says that it is busy. */
#include "capture/header.h"
#include "profile/names.h"
#include "ram/state.h"
#include "support/text.h"

#include <inttypes.h>

#include <libiberty/libiberty.h>

static uint32_t word(const struct ram_state *state, uint32_t address)
{
    return sandbox_word(state->box, address);
}

static uint32_t index_in(const struct ram_state *state, uint32_t pointer, uint32_t first,
                         uint32_t size, uint32_t count)
{
    uint32_t offset = pointer - first;
    bool is_inside = size && offset % size == 0 && offset / size < count;
    sandbox_expect(state->box, is_inside, "a pointer leaves its table");
    return is_inside ? offset / size : 0;
}

static uint32_t record_of(const struct ram_state *state, uint32_t frame)
{
    const struct ram_layout *at = &state->at;
    return index_in(state, word(state, frame + at->frame_record), state->profiler + at->records,
                    at->record_size, at->record_count);
}

static uint32_t context_at(const struct ram_state *state, uint32_t index)
{
    return state->profiler + state->at.contexts + index * state->at.context_size;
}

static uint32_t current_context(const struct ram_state *state)
{
    const struct ram_layout *at = &state->at;
    return context_at(state, index_in(state, word(state, state->profiler + at->current),
                                      context_at(state, 0), at->context_size, at->context_count));
}

static uint32_t capacity_of(const struct ram_state *state, uint32_t context)
{
    return (uint32_t)sandbox_get(state->box, context + state->at.context_capacity, 2);
}

static uint32_t frame_at(const struct ram_state *state, uint32_t context, uint32_t depth)
{
    return word(state, context + state->at.context_root) + depth * state->at.frame_size;
}

static uint32_t depth_of(const struct ram_state *state, uint32_t context)
{
    return index_in(state, word(state, context + state->at.context_top),
                    frame_at(state, context, 0), state->at.frame_size,
                    capacity_of(state, context) + 1);
}

static bool is_fast(const struct ram_state *state, uint32_t frame)
{
    return word(state, word(state, frame + state->at.frame_record) + state->at.record_key) == frame;
}

/* The frame above the top, which holds the call that ended last; 0 if it was never used. */
static uint32_t last_callee(const struct ram_state *state, uint32_t context)
{
    uint32_t depth = depth_of(state, context);
    uint32_t frame = frame_at(state, context, depth + 1);
    bool is_linked = word(state, frame_at(state, context, depth) + state->at.frame_next) == frame;
    return is_linked && word(state, frame + state->at.frame_record) ? frame : 0;
}

static void flag_open_calls(struct ram_state *state, uint32_t context, uint8_t flags)
{
    for (uint32_t depth = depth_of(state, context) + 1; depth--;) {
        state->row_flags[record_of(state, frame_at(state, context, depth))] |= flags;
    }
}

/* The slow path changes only rows that are on a stack, or have just left one. */
static void doubt_slow_path(struct ram_state *state, uint32_t context)
{
    flag_open_calls(state, context, CYSP_FUNCTION_ESTIMATE);
    uint32_t callee = last_callee(state, context);
    if (callee) {
        state->row_flags[record_of(state, callee)] |= CYSP_FUNCTION_ESTIMATE;
    }
    /* A frame on its way from fast to slow may have its wide start already. */
    for (uint32_t depth = depth_of(state, context); depth; depth--) {
        uint32_t frame = frame_at(state, context, depth);
        uint32_t start = frame + state->at.frame_start;
        if (is_fast(state, frame)) {
            sandbox_set(state->box, start, 4, word(state, start) % state->at.window);
        }
    }
}

static uint64_t widen_nearest(uint64_t known, uint32_t reading)
{
    return known + (uint64_t)(int32_t)(reading - (uint32_t)known);
}

static void catch_up_events(struct ram_state *state, uint32_t context)
{
    for (uint32_t i = 0; i < state->at.totalled_events; i++) {
        uint32_t wide = context + state->at.context_extra_time + 8 * i;
        uint32_t narrow = word(state, state->profiler + state->at.fast_event_time + 4 * i);
        sandbox_set(state->box, wide, 8, widen_nearest(sandbox_get(state->box, wide, 8), narrow));
    }
}

static uint32_t time_in_window(const struct ram_state *state, uint32_t context)
{
    return word(state, context + state->at.context_time) % state->at.window;
}

/* The fast path never leaves its window. */
void ram_profiler_advance(struct ram_state *state, uint64_t cycles)
{
    uint32_t context = current_context(state);
    uint32_t time = context + state->at.context_time;
    cycles = MIN(cycles, state->at.window - 1 - time_in_window(state, context));
    sandbox_set(state->box, time, 8, sandbox_get(state->box, time, 8) + cycles);
    state->clock_count += state->was_busy ? 0 : cycles;
}

static void advance_to_entry(struct ram_state *state, uint32_t context, uint32_t frame)
{
    uint32_t start = word(state, frame + state->at.frame_start);
    uint32_t now = time_in_window(state, context);
    if (start > now && start < state->at.window) {
        ram_profiler_advance(state, start - now);
    }
}

/* An exit records no moment, so the running context is known only up to its last entry. */
static void catch_up_with_fast_path(struct ram_state *state, uint32_t context)
{
    const struct ram_layout *at = &state->at;
    uint32_t top = word(state, state->profiler + at->fast_top);
    sandbox_set(state->box, context + at->context_top, 4, top);
    catch_up_events(state, context);

    /* Each fast exit adds a pair's cost to the offset, some of it in advance. */
    uint32_t pair = word(state, state->profiler + at->fast_cost) >> 16;
    uint64_t resumed = sandbox_get(state->box, state->profiler + at->offset, 8);
    uint64_t offset = widen_nearest(resumed, word(state, state->profiler + at->fast_offset));
    uint32_t paused_at = time_in_window(state, context);
    int64_t ahead = (int64_t)(resumed + paused_at - state->clock_count); /* after a slow exit */
    state->unspent = MIN(MAX(ahead, 0), UINT32_MAX) + (offset == resumed ? 0 : pair);
    state->clock_count = offset + paused_at - (offset == resumed ? 0 : pair);
    state->may_be_later = offset != resumed || !pair;

    uint32_t callee = state->may_be_later ? last_callee(state, context) : 0;
    bool is_top_fast = is_fast(state, top);
    uint8_t *top_flags = &state->row_flags[record_of(state, top)];
    if (is_top_fast && at->totalled_events) {
        *top_flags |= CYSP_FUNCTION_ESTIMATE; /* their starts are stored after `top` */
    }
    if (!callee) {
        return;
    }
    state->row_flags[record_of(state, callee)] |= CYSP_FUNCTION_LOWER_BOUND;
    /* If that call spanned the pause and is not yet booked, its time passes for its caller's. */
    bool was_top_open = !is_top_fast || word(state, top + at->frame_start) <= paused_at;
    bool was_callee_fast = word(state, callee + at->frame_function) & 1;
    if (was_top_open && was_callee_fast && word(state, callee + at->frame_start) < paused_at) {
        *top_flags |= CYSP_FUNCTION_ESTIMATE;
    }
    /* Above a fast frame, it may be a leftover from another window. */
    if (!is_top_fast && offset != resumed) {
        advance_to_entry(state, context, callee);
    }
}

/* Hooks that could not mask interrupts leave notes for the next pause. */
static void settle_missed_hooks(struct ram_state *state, uint32_t context)
{
    uint32_t thread = word(state, state->profiler + state->at.thread);
    uint64_t settle = 0;
    if (sandbox_get(state->box, thread + state->at.context_has_missed_hook, 1)) {
        image_find_symbol(state->image, "cysp_missed_settle", &settle, NULL);
        sandbox_call(state->box, (uint32_t)settle | 1, 0, 0);
    }
    if (sandbox_get(state->box, state->profiler + state->at.nmi_intruded, 1)) {
        flag_open_calls(state, context, CYSP_FUNCTION_ESTIMATE);
    }
}

void ram_profiler_settle(struct ram_state *state)
{
    const struct ram_layout *at = &state->at;
    uint32_t head = word(state, state->profiler + at->head_intact);
    if (!sandbox_expect(state->box,
                        head && head == word(state, state->profiler + at->tail_intact) &&
                            at->window && at->record_count,
                        "a guard word has changed")) {
        return;
    }
    state->row_flags = xcalloc(at->record_count, 1);
    uint32_t context = current_context(state);
    for (uint32_t i = 0; state->was_busy && i < at->context_count; i++) {
        doubt_slow_path(state, context_at(state, i));
    }
    if (!state->was_running) {
        return;
    }
    state->may_be_later = state->was_busy;
    if (!state->was_busy) {
        catch_up_with_fast_path(state, context);
    }
    uint32_t top = frame_at(state, context, depth_of(state, context));
    if (is_fast(state, top)) {
        advance_to_entry(state, context, top);
    }
    state->running_record = record_of(state, top);
    flag_open_calls(state, context, CYSP_FUNCTION_LOWER_BOUND);
    state->is_running_row = xcalloc(at->record_count, sizeof *state->is_running_row);
    for (uint32_t depth = depth_of(state, context) + 1; depth--;) {
        state->is_running_row[record_of(state, frame_at(state, context, depth))] = true;
    }
    settle_missed_hooks(state, context);
}

/* An exit takes the rest of its pair's cost out of the calls that stay open, as if it had been
 * spent already. The halt may have come sooner, so their bounds do without it. */
void ram_profiler_lower_row(struct ram_state *state, uint32_t record, uint64_t *fields)
{
    if (!state->unspent || !state->is_running_row[record]) {
        return;
    }
    int64_t self = MAX((int64_t)fields[CYSP_FUNCTION_SELF], 0);
    int64_t own = record == state->running_record ? MIN(state->unspent, self) : 0;
    fields[CYSP_FUNCTION_SELF] -= (uint64_t)own;
    int64_t total = MAX((int64_t)fields[CYSP_FUNCTION_TOTAL], 0);
    fields[CYSP_FUNCTION_TOTAL] = (uint64_t)MAX(self - own, total - state->unspent);
    state->taken_back += (uint64_t)own;
}

static char *name_of_call(const struct ram_state *state, uint32_t frame)
{
    const struct ram_layout *at = &state->at;
    uint32_t function = word(state, word(state, frame + at->frame_record) + at->record_address);
    if (!function) {
        function = word(state, frame + at->frame_function); /* it found the table full */
        function = function & 1 ? function : ~function;
    }
    return profile_name_of(state->image, function & ~1U);
}

static void read_stack(const struct ram_state *state, uint32_t context, bool is_current,
                       struct profile_halt *halt)
{
    const struct ram_layout *at = &state->at;
    uint32_t depth = depth_of(state, context);
    uint32_t spilled = word(state, context + at->context_spilled);
    if (!depth && !spilled) {
        return;
    }
    char text[CYSP_TEXT_LIMIT + 1];
    struct profile_stack *stack = ARRAY_PUSH(halt->stacks);
    stack->was_running = is_current;
    stack->context =
        header_context(
            sandbox_get(state->box, context + at->context_exception, 2),
            word(state, context + at->context_task),
            sandbox_text(state->box, word(state, context + at->context_name), text, sizeof text))
            .name;
    if (spilled) {
        *ARRAY_PUSH(stack->calls) = text_format("[calls with no room: %" PRIu32 "]", spilled);
    }
    for (; depth && sandbox_is_sound(state->box); depth--) {
        *ARRAY_PUSH(stack->calls) = name_of_call(state, frame_at(state, context, depth));
    }
}

void ram_profiler_read_stacks(const struct ram_state *state, struct profile_halt *halt)
{
    uint32_t current = current_context(state);
    read_stack(state, current, true, halt);
    for (uint32_t i = 0; i < state->at.context_count; i++) {
        if (context_at(state, i) != current) {
            read_stack(state, context_at(state, i), false, halt);
        }
    }
}
