/* SPDX-License-Identifier: MIT */
/* The shadow stack, while time is paused. What most slow hooks do is inline. */
#ifndef CYSP_FRAMES_H
#define CYSP_FRAMES_H

#include "cysp_profiler.h"

uint64_t cysp_frame_span(const struct cysp_context *context, const struct cysp_frame *frame);
uint64_t cysp_frame_extra_span(const struct cysp_context *context, const struct cysp_frame *frame,
                               unsigned extra);
void cysp_frame_make_slow(const struct cysp_context *context, struct cysp_frame *frame);
void cysp_frame_close(struct cysp_context *context, unsigned frame_flags);
/* Closes the calls above `keep`, whose exits never came. */
void cysp_frames_abandon(struct cysp_context *context, const struct cysp_frame *keep,
                         unsigned function_flags);
/* Abandons the calls that a jump must have left, since the stack pointer is now `stack`. */
void cysp_frames_unwind(struct cysp_context *context, uintptr_t stack);
void cysp_frame_doubt(const struct cysp_context *context, struct cysp_frame *frame);
/* For when the context's calls may close early. */
void cysp_frames_doubt(const struct cysp_context *context);
void cysp_frames_flag(const struct cysp_context *context, unsigned function_flags);
/* For when a handler may have ended unseen. */
void cysp_frames_flag_beneath(const struct cysp_context *handler);

/* The rare cases of the functions below. */
struct cysp_record *cysp_frame_find_record(uintptr_t function, uintptr_t call_site);
bool cysp_frame_share_record(const struct cysp_context *context, struct cysp_record *record);
void cysp_frame_book_in_full(const struct cysp_frame *frame, uint64_t span);

/* Starts are 56 bits wide, and a span may be a little below zero. */
CYSP_INLINE uint64_t cysp_slow_frame_span(const struct cysp_context *context,
                                          const struct cysp_frame *frame)
{
    uint64_t start = (uint64_t)frame->start_high << 32 | frame->start;
    return (uint64_t)((int64_t)((context->time - start) << 8) >> 8);
}

/* Gives the frame full-width starts: those that it has if it is fast, or else the present. */
CYSP_INLINE void cysp_frame_widen(const struct cysp_context *context, struct cysp_frame *frame,
                                  unsigned flags)
{
    const bool is_fast = flags & CYSP_FRAME_ENTERED_FAST;
#if CYSP_EXTRA_TOTALS
    for (unsigned extra = 0; extra < CYSP_EXTRAS; extra++) {
        uint64_t start = context->extra_time[extra] -
                         (is_fast ? cysp_frame_extra_span(context, frame, extra) : 0);
        frame->extra_start[extra] = (uint32_t)start;
        frame->extra_start_high[extra] = (uint32_t)(start >> 32);
    }
#endif
    uint64_t start = context->time - (is_fast ? cysp_frame_span(context, frame) : 0);
    frame->start = (uint32_t)start;
    frame->start_high = start >> 32 & 0xFFFFFFU;
    frame->flags = flags & 0xFFU;
    frame->function = ~frame->function;
}

/* Notes one more open call of the record. Returns whether it is open in this context already. */
CYSP_INLINE bool cysp_frame_claim(const struct cysp_context *context, struct cysp_record *record)
{
    if (record->key == record->slot.address) {
        record->key = cysp_busy_key(1);
        return false;
    }
    /* A fast call further out in this context ends after this one, so it can stay fast. */
    uintptr_t root = (uintptr_t)context->root;
    return record->key - root <= (uintptr_t)context->top - root ||
           cysp_frame_share_record(context, record);
}

/* The context must have room. The caller sets `stack` and `callee_hook`. */
CYSP_INLINE void cysp_frame_open(struct cysp_context *context, uintptr_t function,
                                 uintptr_t call_site)
{
    struct cysp_record *records = cysp_profiler.records;
    struct cysp_record *record = &records[CYSP_TABLE_HOME(function, CYSP_CFG_FUNCTIONS)];
    if (CYSP_UNLIKELY(record->slot.address != function) && record->slot.next) {
        record = &records[record->slot.next - 1];
    }
    if (record->slot.address != function || !function) {
        record = cysp_frame_find_record(function, call_site);
    }
    bool nested = !record || cysp_frame_claim(context, record);
    struct cysp_frame *frame = context->top + 1;
    frame->record = record ? record : cysp_untracked();
    frame->function = function;
    cysp_details_open(frame, call_site);
    cysp_frame_widen(context, frame, nested ? CYSP_FRAME_NESTED : 0);
    CYSP_BARRIER();
    frame[-1].next = frame;
    context->top = frame;
}

/* The outermost call's total covers a nested one, which adds to self time alone. A short call
 * needs only the low words, unless their count could outrun the sweep of a slow clock. */
CYSP_INLINE void cysp_frame_book(const struct cysp_frame *frame, uint64_t span)
{
    struct cysp_record *record = frame->record;
    if (span >= CYSP_WINDOW || (int32_t)span < record->min || (int32_t)span > record->max ||
        !(uint16_t)record->calls) {
        cysp_frame_book_in_full(frame, span);
        return;
    }
    if (frame->flags & CYSP_FRAME_NESTED) {
        record->children -= (uint32_t)span;
    } else {
        record->total += (uint32_t)span;
    }
    frame[-1].record->children += (uint32_t)span;
    record->calls++;
}

CYSP_INLINE void cysp_slow_frame_close(struct cysp_context *context)
{
    struct cysp_frame *frame = context->top--;
    uint64_t span = cysp_slow_frame_span(context, frame);
    cysp_frame_book(frame, span);
    cysp_details_close(frame, (int64_t)span, !(frame->flags & CYSP_FRAME_PARTIAL));
    if (frame->flags & CYSP_FRAME_NESTED) {
        return;
    }
    struct cysp_record *record = frame->record;
#if CYSP_EXTRA_TOTALS
    for (unsigned extra = 0; extra < CYSP_EXTRAS; extra++) {
        cysp_record_add_extra(record, extra, CYSP_TOTAL,
                              cysp_frame_extra_span(context, frame, extra));
    }
#endif
    record->key = record->key == cysp_busy_key(1) ? record->slot.address : record->key - 1;
}

#endif
