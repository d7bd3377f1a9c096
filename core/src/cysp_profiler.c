/* SPDX-License-Identifier: MIT */
/* The function profiler as a part of the session: joining it, stopping, resuming and resetting. */
#include "cysp_profiler.h"
#include "cysp_clock.h"
#include "cysp_contexts.h"
#include "cysp_frames.h"
#include "cysp_time.h"

#if CYSP_CFG_ENABLE

CYSP_DATA_SECTION struct cysp_profiler cysp_profiler;

/* A skipped handler's calls are no loss. */
CYSP_INLINE uint32_t spilled_calls(const struct cysp_context *context)
{
    return CYSP_CFG_SKIP_HANDLERS && context->exception ? 0 : context->spilled;
}

/* Doubt falls on all of a context's frames at once. They must be slow. */
CYSP_INLINE bool may_have_closed_early(const struct cysp_context *context)
{
    return context->top != context->root && context->root[1].flags & CYSP_FRAME_DOUBTED;
}

/* An open call with no frame cannot be entered again, so its function must stay flagged. Which
 * those are is not known, but each is a lower bound now. */
CYSP_INLINE void keep_flags_of_frameless_calls(struct cysp_profiler *self)
{
    bool has_lost = false;
    uint32_t unprivileged = 0;
    for (unsigned i = 0; i < CYSP_ALL_CONTEXTS; i++) {
        has_lost |= spilled_calls(&self->contexts[i]) || may_have_closed_early(&self->contexts[i]);
        unprivileged += self->contexts[i].unprivileged_depth;
    }
    cysp_session.unprivileged_hooks += unprivileged;
    if (!has_lost && !unprivileged) {
        cysp_zero(&self->missed, sizeof self->missed);
    }
    for (unsigned i = 0; has_lost && i < CYSP_CFG_FUNCTIONS; i++) {
        if (self->highs[i].flags & CYSP_FUNCTION_LOWER_BOUND) {
            cysp_missed_add(self->records[i].slot.address);
        }
    }
}

/* Enters every open call again, at time 0. */
CYSP_INLINE void reopen_calls(struct cysp_profiler *self, struct cysp_context *context)
{
    struct cysp_frame *top = context->top;
    uint32_t depth = (uint32_t)(top - context->root);
    cysp_zero(context, offsetof(struct cysp_context, root));
    for (context->top = context->root; context->top != top;) {
        bool is_doubted = context->top[1].flags & CYSP_FRAME_DOUBTED;
        unsigned entry = context->top[1].flags & CYSP_FRAME_ENTERED_FAST;
        cysp_frame_open(context, ~context->top[1].function, 0);
        context->top->flags |= (CYSP_FRAME_PARTIAL | entry) & 0xFFU;
        if (is_doubted) {
            cysp_frame_doubt(context, context->top);
        }
        if (context->unprivileged_depth &&
            (uintptr_t)context->top <= (uintptr_t)context->unprivileged_caller) {
            cysp_record_flag(context->top->record, CYSP_FUNCTION_ESTIMATE);
        }
    }
    /* Unlinked, so that the slow path sees each new depth. */
    for (struct cysp_frame *frame = top; frame->next; frame++) {
        frame->next = NULL;
    }
    self->deepest = depth > self->deepest ? depth : self->deepest;
    self->losses[cysp_spill_loss(context)] += spilled_calls(context);
    self->losses[CYSP_LOSS_ABANDONED_CALL] += may_have_closed_early(context);
}

CYSP_CODE static void reset(bool recalibrate)
{
    struct cysp_profiler *self = &cysp_profiler;
    struct cysp_context *const end = self->contexts + CYSP_ALL_CONTEXTS;
    for (struct cysp_context *context = self->contexts; context != end; context++) {
        for (struct cysp_frame *frame = context->top; frame != context->root; frame--) {
            cysp_frame_make_slow(context, frame);
        }
    }
    keep_flags_of_frameless_calls(self);
    cysp_table_clear(&self->table);
    self->nmi_intruded = false;
    cysp_zero(cysp_untracked(), sizeof(struct cysp_record));
    cysp_zero(self->highs, sizeof self->highs);
    if (recalibrate) {
        cysp_calibrate();
    }
    cysp_zero(self->losses, sizeof self->losses);
    self->retired = 0;
    self->took_turns = self->switched_in_doubt = false;
    self->deepest = 0;
#if CYSP_CFG_CALL_DETAILS
    self->ordered = 0;
#endif

    for (struct cysp_context *context = self->contexts; context != end; context++) {
        reopen_calls(self, context);
    }
}

/* Calls may have ended or begun unseen while stopped: then none of the open ones can go on. */
CYSP_CODE static void drop_stale_calls(struct cysp_profiler *self)
{
    if (self->stacks_stale || self->stopped_calls) {
        for (unsigned i = 0; i < CYSP_ALL_CONTEXTS; i++) {
            struct cysp_context *context = &self->contexts[i];
            cysp_frames_abandon(context, context->root, CYSP_FUNCTION_LOWER_BOUND);
            context->handling = false;
        }
        self->current = self->thread;
    }
    self->stacks_stale = false;
    self->stopped_calls = 0;
}

CYSP_CODE static void notify(enum cysp_notice notice, uintptr_t stack)
{
    struct cysp_profiler *self = &cysp_profiler;
    if (notice == CYSP_RESUMED) {
        drop_stale_calls(self);
    } else if (notice >= CYSP_RESET) {
        if (self->stacks_stale) {
            drop_stale_calls(self); /* or those that have ended would be entered again */
        }
        reset(notice == CYSP_EVENTS_CHANGED);
    } else if (cysp_session.running) {
        cysp_pause();
        if (stack) {
            cysp_context_follow(cysp_port_exception(), false);
        }
        /* With no frames, it cannot tell that a handler has ended after a jump, and would have
         * taken the interrupted code's time since. */
        if (stack && self->current == &self->contexts[CYSP_LOST_HANDLER]) {
            cysp_frames_flag_beneath(self->current);
        }
        if (stack && self->current->exception == cysp_port_exception()) {
            cysp_frames_unwind(self->current, stack - self->fast.hook_frame_size);
        }
    }
    if (cysp_session.running && notice != CYSP_STOPPING) {
        cysp_resume(NULL);
    } else {
        self->fast.enter_gate = self->fast.exit_gate = 0;
        self->fast.top = self->lost_roots; /* for an enter hook that has just passed its gate */
        cysp_session_set_busy(false);
    }
}

/* The state is all zeros here, so this is quick however large the tables are. */
CYSP_COLD_LANDMARK void cysp_profiler_attach(void)
{
    static struct cysp_part part;
    struct cysp_profiler *self = &cysp_profiler;
    cysp_session_begin_upheaval();
    self->table.records = self->records;
    self->table.record_size = sizeof *self->records;
    self->table.capacity = CYSP_CFG_FUNCTIONS;
    for (unsigned i = 0; i < CYSP_ALL_CONTEXTS; i++) {
        struct cysp_context *context = &self->contexts[i];
        bool has_stack = i < CYSP_CFG_CONTEXTS;
        context->capacity = has_stack ? CYSP_CFG_DEPTH : 0;
        context->root = context->top =
            has_stack ? self->stacks[i] : &self->lost_roots[i - CYSP_CFG_CONTEXTS];
        context->root->record = cysp_untracked();
        context->root->stack = UINTPTR_MAX;
    }
    for (unsigned i = 0; i < CYSP_CONTEXT_HINTS; i++) {
        self->hints[i] = &self->contexts[CYSP_LOST_TASK]; /* which matches nothing */
    }
    self->current = self->thread = cysp_context_search(cysp_session.task, 0, true);
    self->thread->name = cysp_session.task_name;
    self->head_intact = self->tail_intact = CYSP_INTACT;
    part.notify = notify;
    part.read_line = cysp_profiler_read_line;
    cysp_session_join(&part);
    cysp_session.functions = &part;

    cysp_clock_now();
    self->thread->time = cysp_session_elapsed(); /* all of it untracked */
    /* The first reading always counts as one. */
    self->losses[CYSP_LOSS_CLOCK_DISTURBED] += cysp_clock.disturbances > 1;
    if (cysp_session.row_corrections) {
        cysp_session.row_corrections[CYSP_UNTRACKED][CYSP_SELF] = cysp_session.ns_correction;
    }
    cysp_calibrate();
    cysp_session_set_busy(true); /* as after cysp_pause */
    cysp_session_end_upheaval();
}

#endif
