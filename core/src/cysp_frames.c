/* SPDX-License-Identifier: MIT */
#include "cysp_frames.h"
#include "cysp_time.h"

#if CYSP_CFG_ENABLE

CYSP_HOOK_CODE uint64_t cysp_frame_span(const struct cysp_context *context,
                                        const struct cysp_frame *frame)
{
    return cysp_frame_is_fast(frame) ? (uint64_t)cysp_time_in_window(context) - frame->start
                                     : cysp_slow_frame_span(context, frame);
}

#if CYSP_EXTRA_TOTALS
CYSP_HOT_CODE uint64_t cysp_frame_extra_span(const struct cysp_context *context,
                                             const struct cysp_frame *frame, unsigned extra)
{
    uint64_t span = context->extra_time[extra] - frame->extra_start[extra];
    return cysp_frame_is_fast(frame) ? (uint64_t)(int32_t)span
                                     : span - ((uint64_t)frame->extra_start_high[extra] << 32);
}
#endif

CYSP_RARE_CODE void cysp_frame_make_slow(const struct cysp_context *context,
                                         struct cysp_frame *frame)
{
    if (cysp_frame_is_fast(frame)) {
        cysp_frame_widen(context, frame, CYSP_FRAME_ENTERED_FAST);
        CYSP_BARRIER();
        frame->record->key = cysp_busy_key(1);
    }
}

CYSP_RARE_CODE bool cysp_frame_share_record(const struct cysp_context *context,
                                            struct cysp_record *record)
{
    struct cysp_profiler *self = &cysp_profiler;
    uintptr_t place = record->key - (uintptr_t)self->stacks;
    if (place < sizeof self->stacks) {
        cysp_frame_make_slow(&self->contexts[place / sizeof *self->stacks],
                             (struct cysp_frame *)record->key);
    }
    for (const struct cysp_frame *frame = context->top; frame != context->root; frame--) {
        if (frame->record == record) {
            return true;
        }
    }
    record->key++;
    return false;
}

CYSP_RARE_CODE struct cysp_record *cysp_frame_find_record(uintptr_t function, uintptr_t call_site)
{
    struct cysp_record *record = cysp_record_find(function, call_site, true);
    if (!record) {
        cysp_profiler.losses[CYSP_LOSS_TABLE_FULL]++;
    }
    return record;
}

CYSP_RARE_CODE void cysp_frame_book_in_full(const struct cysp_frame *frame, uint64_t span)
{
    bool nested = frame->flags & CYSP_FRAME_NESTED;
    cysp_record_add(frame->record, nested ? 0 : span, nested ? -span : 0);
    cysp_record_add(frame[-1].record, 0, span);
    if (!(frame->flags & CYSP_FRAME_PARTIAL)) {
        cysp_record_note_extremes(frame->record, span);
    }
    cysp_record_count(frame->record, 1);
}

CYSP_RARE_CODE void cysp_frame_close(struct cysp_context *context, unsigned frame_flags)
{
    cysp_frame_make_slow(context, context->top);
    context->top->flags |= frame_flags & 0xFFU;
    cysp_slow_frame_close(context);
}

CYSP_HOOK_CODE void cysp_frames_abandon(struct cysp_context *context, const struct cysp_frame *keep,
                                        unsigned function_flags)
{
    uint32_t count = (uint32_t)(context->top - keep) + context->spilled;
    if (!count) {
        return;
    }
    cysp_profiler.losses[CYSP_LOSS_ABANDONED_CALL] += count;
    /* A call that a jump left ran one hook, which costs what lies between a pair's readings. */
    bool was_jump = function_flags & CYSP_FUNCTION_ESTIMATE;
    for (; was_jump && context->spilled; context->spilled--) {
        cysp_context_discount(context, cysp_hook_costs[CYSP_PAIR_SLOW]);
    }
    context->spilled = 0;
    while (context->top != keep) {
        cysp_frame_make_slow(context, context->top);
        if (was_jump) {
            bool is_fast = context->top->flags & CYSP_FRAME_ENTERED_FAST;
            cysp_context_discount(context,
                                  cysp_hook_costs[is_fast ? CYSP_PAIR_FAST : CYSP_PAIR_SLOW]);
        }
        cysp_record_flag(context->top->record, function_flags);
        cysp_frame_close(context, CYSP_FRAME_PARTIAL);
    }
    /* Some of the time charged above may have been its own. */
    cysp_record_flag(keep->record, CYSP_FUNCTION_LOWER_BOUND);
    if (keep == context->root && context->handling) {
        cysp_frames_flag_beneath(context);
    }
}

/* Outside its instrumented calls, a handler's time is that of the code it interrupted. */
CYSP_CODE void cysp_frames_flag_beneath(const struct cysp_context *handler)
{
    cysp_frames_flag(cysp_context_beneath(handler), CYSP_FUNCTION_LOWER_BOUND);
    for (unsigned i = 0; cysp_profiler.switched_in_doubt && i < CYSP_CFG_CONTEXTS; i++) {
        if (!cysp_profiler.contexts[i].exception) {
            cysp_frames_flag(&cysp_profiler.contexts[i], CYSP_FUNCTION_LOWER_BOUND);
        }
    }
}

CYSP_HOOK_CODE void cysp_frames_unwind(struct cysp_context *context, uintptr_t stack)
{
    if (context->spilled && (stack <= context->spill_stack || !context->capacity)) {
        return;
    }
    const struct cysp_frame *keep = context->top;
    while (keep->stack < stack) {
        keep--;
    }
    cysp_frames_abandon(context, keep, CYSP_FUNCTION_ESTIMATE);
}

CYSP_HOOK_CODE void cysp_frames_flag(const struct cysp_context *context, unsigned function_flags)
{
    for (const struct cysp_frame *frame = context->root; frame <= context->top; frame++) {
        cysp_record_flag(frame->record, function_flags);
    }
}

CYSP_CODE void cysp_frame_doubt(const struct cysp_context *context, struct cysp_frame *frame)
{
    cysp_frame_make_slow(context, frame);
    frame->flags |= CYSP_FRAME_DOUBTED;
    cysp_record_flag(frame->record, CYSP_FUNCTION_LOWER_BOUND | CYSP_FUNCTION_ESTIMATE);
}

/* The rest of a handler's time would go to the code that it interrupted, or switches to. */
CYSP_CODE void cysp_frames_doubt(const struct cysp_context *context)
{
    for (unsigned i = 0; i < CYSP_CFG_CONTEXTS; i++) {
        const struct cysp_context *each = &cysp_profiler.contexts[i];
        for (struct cysp_frame *frame = each->top;
             frame != each->root && (each == context || context->handling); frame--) {
            cysp_frame_doubt(each, frame);
        }
    }
}

#endif
