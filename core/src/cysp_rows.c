/* SPDX-License-Identifier: MIT */
/* The function profiler's lines of a capture. */
#include "cysp_frames.h"
#include "cysp_time.h"

#if CYSP_CFG_ENABLE

_Static_assert((int)CYSP_HOOKS_FIELDS <= (int)CYSP_LINE_FIELDS, "the hooks' line must fit");

/* A sum modulo 2^52 as a number. The top sixteenth stands for the little below zero that a
 * calibration can leave. */
CYSP_CODE static uint64_t from_modular(uint64_t sum)
{
    const uint64_t margin = UINT64_C(1) << 48;
    return ((sum + margin) & ((UINT64_C(1) << 52) - 1)) - margin;
}

/* Adds the time so far of the record's open calls, as closing them would. */
CYSP_INLINE void add_open_calls(const struct cysp_record *record,
                                const struct cysp_context *context, uint64_t *fields)
{
    for (const struct cysp_frame *frame = context->root; frame <= context->top; frame++) {
        if (frame->record != record) {
            continue;
        }
        uint64_t span = cysp_frame_span(context, frame);
        fields[CYSP_FUNCTION_FLAGS] |= CYSP_FUNCTION_OPEN;
        fields[CYSP_FUNCTION_CALLS]++;
        fields[CYSP_FUNCTION_SELF] +=
            span - (frame == context->top ? 0 : cysp_frame_span(context, frame + 1));
        if (!cysp_frame_is_nested(frame)) {
            fields[CYSP_FUNCTION_TOTAL] += span;
#if CYSP_EXTRA_TOTALS
            for (unsigned extra = 0; extra < CYSP_EXTRAS; extra++) {
                fields[CYSP_FUNCTION_FIELDS + 2 * extra + CYSP_TOTAL] +=
                    cysp_frame_extra_span(context, frame, extra);
            }
#endif
        }
    }
}

/* Time must be paused or stopped. `function` is the record's, or 0 for the untracked one. */
CYSP_COLD_LANDMARK void cysp_profiler_read_row(uintptr_t function, struct cysp_record *record,
                                               struct cysp_line *line)
{
    const struct cysp_record_high *high = cysp_record_high(record);
    uint64_t *fields = line->fields;
    struct cysp_sums sums = cysp_record_add(record, 0, 0);
    line->type = CYSP_LINE_FUNCTION;
    line->count = CYSP_FUNCTION_FIELDS + 2 * CYSP_EXTRAS;
    fields[CYSP_FUNCTION_ADDRESS] = function;
    fields[CYSP_FUNCTION_CALL_SITE] = high->call_site;
    fields[CYSP_FUNCTION_FLAGS] =
        high->flags | (cysp_missed_includes(function) ? CYSP_FUNCTION_LOWER_BOUND : 0);
    fields[CYSP_FUNCTION_CALLS] = cysp_record_count(record, 0);
    fields[CYSP_FUNCTION_MIN] = cysp_record_extreme(record->min, high->min);
    fields[CYSP_FUNCTION_MAX] = cysp_record_extreme(record->max, high->max);
    fields[CYSP_FUNCTION_SELF] = sums.total - sums.children;
    fields[CYSP_FUNCTION_TOTAL] = sums.total;
    if (fields[CYSP_FUNCTION_MIN] > fields[CYSP_FUNCTION_MAX]) {
        fields[CYSP_FUNCTION_MIN] = 0;
        fields[CYSP_FUNCTION_FLAGS] |= CYSP_FUNCTION_NO_EXTREMES;
    }
#if CYSP_HAS_EXTRAS
    for (unsigned extra = 0; extra < CYSP_EXTRAS; extra++) {
        uint64_t *pair = &fields[CYSP_FUNCTION_FIELDS + 2 * extra];
        pair[CYSP_SELF] = cysp_record_add_extra(record, extra, CYSP_SELF, 0);
        pair[CYSP_TOTAL] =
            CYSP_EXTRA_TOTALS ? cysp_record_add_extra(record, extra, CYSP_TOTAL, 0) : 0;
    }
#endif
    for (unsigned i = 0; i < CYSP_ALL_CONTEXTS && (!function || record->key != function); i++) {
        add_open_calls(record, &cysp_profiler.contexts[i], fields);
    }
    for (unsigned i = CYSP_FUNCTION_SELF; i < line->count; i++) {
        fields[i] = from_modular(fields[i]);
    }
    if (cysp_session.flags & CYSP_HEADER_RATE_CHANGED) {
        const int64_t *corrections = cysp_session.row_corrections[record - cysp_profiler.records];
        fields[line->count++] = (uint64_t)corrections[CYSP_SELF];
        fields[line->count++] = (uint64_t)corrections[CYSP_TOTAL];
    }
}

#if CYSP_CFG_CALL_DETAILS
CYSP_CODE const struct cysp_call_details *cysp_profiler_details(uint32_t index)
{
    return &cysp_profiler.records[index].details;
}
#endif

CYSP_INLINE void read_context(const struct cysp_context *context, struct cysp_line *line)
{
    line->type = CYSP_LINE_CONTEXT;
    line->count = CYSP_CONTEXT_FIELDS;
    line->text = context->name;
    line->fields[CYSP_CONTEXT_EXCEPTION] = context->exception;
    line->fields[CYSP_CONTEXT_TASK] = (uintptr_t)context->task;
    line->fields[CYSP_CONTEXT_TIME] = context->time;
    line->fields[CYSP_CONTEXT_TOOK_TURNS] = cysp_profiler.took_turns;
}

CYSP_INLINE void read_summary(const struct cysp_profiler *self, struct cysp_line *line)
{
    uint64_t *fields = line->fields;
    line->type = CYSP_LINE_HOOKS;
    line->count = CYSP_HOOKS_FIELDS;
    fields[CYSP_HOOKS_PROFILER] = cysp_session_elapsed() - self->retired;
    for (unsigned i = 0; i < CYSP_ALL_CONTEXTS; i++) {
        fields[CYSP_HOOKS_PROFILER] -= self->contexts[i].time;
    }
    fields[CYSP_HOOKS_SLOTS] = self->table.capacity;
    fields[CYSP_HOOKS_USED] = self->table.used;
    fields[CYSP_HOOKS_COLLISIONS] = self->table.collisions;
    fields[CYSP_HOOKS_DEEPEST] = self->deepest;
    fields[CYSP_HOOKS_PAIR_COST] = cysp_hook_costs[CYSP_PAIR_FAST][0].pair;
    for (unsigned loss = 0; loss < CYSP_LOSSES; loss++) {
        ((volatile uint64_t *)fields)[CYSP_HOOKS_LOSSES + loss] =
            self->losses[loss]; /* no memcpy */
    }
}

/* Each record, then each context, then the summary. */
CYSP_CODE bool cysp_profiler_read_line(uint32_t index, struct cysp_line *line)
{
    struct cysp_profiler *self = &cysp_profiler;
    uint32_t context = index - (CYSP_UNTRACKED + 1);
    if (index < CYSP_UNTRACKED && !self->records[index].slot.address) {
        return true;
    }
    if (cysp_session.running) {
        cysp_pause();
    }
    if (index <= CYSP_UNTRACKED) {
        cysp_profiler_read_row(self->records[index].slot.address, &self->records[index], line);
    } else if (context == CYSP_CFG_CONTEXTS) {
        read_summary(self, line);
    } else if (context < CYSP_CFG_CONTEXTS && self->contexts[context].in_use) {
        read_context(&self->contexts[context], line);
    }
    if (cysp_session.running) {
        cysp_resume(NULL);
    }
    return index <= CYSP_UNTRACKED + 1 + CYSP_CFG_CONTEXTS;
}

#endif
