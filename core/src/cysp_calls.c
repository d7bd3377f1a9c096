/* SPDX-License-Identifier: MIT */
/* The hooks' slow paths: first calls, recursion, jumps, handlers, new windows and full tables. */
#include "cysp_clock.h"
#include "cysp_contexts.h"
#include "cysp_frames.h"
#include "cysp_registers.h"
#include "cysp_time.h"

#if CYSP_CFG_ENABLE

/* Beside the reading of extras, a call to pause or resume costs little. */
#define IS_TIMED_INLINE (!CYSP_HAS_EXTRAS)

CYSP_INLINE bool is_call_of(const struct cysp_frame *frame, uintptr_t function)
{
    return frame->function == function || frame->function == ~function;
}

CYSP_HOOK_CODE static void flag_missed_call(uintptr_t function, bool insert)
{
    const struct cysp_record *record = cysp_record_find(function, 0, insert);
    if (record) {
        cysp_record_flag(record, CYSP_FUNCTION_LOWER_BOUND);
    }
}

/* An NMI or a fault that finds interrupts masked may have broken into the core. Its calls are
 * counted as lost, and its time falls to the calls that are open. The gates stay shut, so that the
 * next hook flags those; the innermost may close before then. */
CYSP_INLINE void ignore_in_nmi(struct cysp_profiler *self, uintptr_t function, bool entering)
{
    if (!entering) {
        self->ignored_calls -= self->ignored_calls > 0;
        return;
    }
    self->ignored_calls++;
    self->fast.enter_gate = self->fast.exit_gate = 0;
    if (!cysp_session.running && !cysp_session.upheavals) { /* cysp_set_clock stops it briefly */
        return;
    }
    self->losses[CYSP_LOSS_NMI_IN_HOOK]++;
    self->nmi_intruded = true;
    if (self->fast.top) {
        cysp_record_flag(self->fast.top->record, CYSP_FUNCTION_ESTIMATE);
    }
    cysp_missed_add(function);
}

#if CYSP_CFG_SKIP_HANDLERS
CYSP_LANDMARK CYSP_CODE_SECTION bool cysp_skip_in_handler(bool entering)
{
    struct cysp_context *context = cysp_profiler.current;
    if (context != &cysp_profiler.contexts[CYSP_LOST_HANDLER] || context->spilled <= !entering) {
        return false;
    }
    context->spilled += entering ? 1 : UINT32_MAX;
    return true;
}
#endif

/* A handler's context is current only while it has a call open. */
CYSP_INLINE void leave_if_idle(const struct cysp_context *context)
{
    if (context->exception && context->top == context->root && !context->spilled) {
        cysp_context_leave_handler();
    }
}

/* Time stands still, so a call that was open at the stop can end with no change to its numbers. */
CYSP_INLINE void exit_while_stopped(struct cysp_profiler *self, uintptr_t function, uintptr_t stack,
                                    uint32_t exception)
{
    struct cysp_context *context = self->current;
    if (self->stopped_calls) {
        self->stopped_calls--;
        /* After a jump out of those calls, this may be the exit of one that has a frame. */
        const struct cysp_frame *top = context->top;
        stack -= self->fast.hook_frame_size;
        self->stacks_stale |=
            context->exception == exception &&
            (stack > top->stack || (stack == top->stack && is_call_of(top, function)));
    } else if (context->exception == exception && !context->spilled &&
               is_call_of(context->top, function)) {
        cysp_session_set_busy(true);
        cysp_frame_close(context, CYSP_FRAME_PARTIAL);
        leave_if_idle(context);
        cysp_session_set_busy(false);
    } else {
        self->stacks_stale = true;
    }
}

/* 0 if both guard words stand. */
CYSP_INLINE uint32_t damage(const struct cysp_profiler *self)
{
    return (self->head_intact ^ CYSP_INTACT) | (self->tail_intact ^ CYSP_INTACT);
}

CYSP_INLINE bool may_have_broken_in(uint32_t exception, uint32_t mask)
{
    return exception - 1 < CYSP_EXCEPTION_HARD_FAULT && mask;
}

CYSP_RARE_CODE static bool admit_with_care(uintptr_t function, uintptr_t exit_stack, uint32_t mask)
{
    const bool entering = !exit_stack;
    struct cysp_profiler *self = &cysp_profiler;
    struct cysp_session *session = &cysp_session;
    uint32_t exception = cysp_port_exception();
    if (session->started != CYSP_STARTED || (session->functions && damage(self))) {
        /* After a warm reset, start-up code may be clearing RAM under gates that are still open. */
        self->fast.enter_gate = self->fast.exit_gate = 0;
        return false;
    }
    if (cysp_clock.timer_reader == exception + 1) {
        return false;
    }
    if (!cysp_port_is_privileged()) {
        cysp_missed_unprivileged(function, entering);
        return false;
    }
    if (!session->functions) {
        if (may_have_broken_in(exception, mask)) {
            ignore_in_nmi(self, function, entering);
        } else if (session->running) {
            cysp_profiler_attach();
        }
        return session->functions;
    }
    if (self->ignored_calls ||
        (may_have_broken_in(exception, mask) && self->current->exception != exception)) {
        ignore_in_nmi(self, function, entering);
        return false;
    }
    if (!session->running) {
        if (entering) {
            self->stopped_calls++;
        } else {
            exit_while_stopped(self, function, exit_stack, exception);
        }
        return false;
    }
#if CYSP_CFG_SKIP_HANDLERS
    if (exception && cysp_skip_in_handler(entering)) {
        return false;
    }
#endif
    cysp_pause();
    return true;
}

/* Whether the hook has work to do. If so, time is paused. An open gate rules out most doubts.
 * Calibration may run in any handler, and must take the same way as a thread's hooks do.
 * `exit_stack` is 0 in an enter hook. */
CYSP_INLINE bool admit(uintptr_t function, uintptr_t exit_stack, uint32_t mask, uint32_t exception)
{
    struct cysp_profiler *self = &cysp_profiler;
    if (!IS_TIMED_INLINE || !cysp_gates_are_open() || damage(self) ||
        cysp_session.started != CYSP_STARTED || !cysp_port_is_locked() ||
        (self->current->exception != exception && may_have_broken_in(exception, mask)) ||
        (CYSP_CFG_SKIP_HANDLERS && self->current == &self->contexts[CYSP_LOST_HANDLER])) {
        return admit_with_care(function, exit_stack, mask);
    }
    cysp_pause_quickly(self);
    return true;
}

CYSP_INLINE void resume(const struct cysp_cost *cost)
{
    if (IS_TIMED_INLINE && (cysp_gates_are_open() || cysp_open_gates())) {
        cysp_resume_quickly(&cysp_profiler, cost);
    } else {
        cysp_resume(cost);
    }
}

/* A call with no room on the stack is counted, and its time is left untracked. */
CYSP_INLINE void spill(struct cysp_context *context, uintptr_t function, uintptr_t call_site,
                       uintptr_t stack)
{
    if (CYSP_CFG_SKIP_HANDLERS && context->exception) {
        context->spilled++;
        return;
    }
    struct cysp_record *record = cysp_record_find(function, call_site, true);
    if (record) {
        cysp_details_note_call(record, call_site);
        cysp_record_count(record, 1);
        cysp_record_flag(record, CYSP_FUNCTION_LOWER_BOUND);
    } else {
        cysp_missed_add(function); /* after a reset it may get a row */
    }
    cysp_profiler.losses[cysp_spill_loss(context)]++;
    if (!context->spilled++) {
        cysp_frame_make_slow(context, context->top); /* so that no fast exit takes it for its own */
        context->spill_stack = stack;
        context->spill_function = function;
        context->spill_call_site = call_site;
    } else if (stack == context->spill_stack && call_site != context->spill_call_site) {
        context->spill_call_site = 0; /* after a jump, another may be the outermost */
    }
}

CYSP_RARE_CODE static bool make_room(struct cysp_context *context, uintptr_t function,
                                     uintptr_t call_site, uintptr_t stack)
{
    uint32_t depth = (uint32_t)(context->top - context->root) + context->spilled + 1;
    if (depth > cysp_profiler.deepest && context->capacity) {
        cysp_profiler.deepest = depth;
    }
    if (depth > context->capacity) {
        spill(context, function, call_site, stack);
    }
    return depth <= context->capacity;
}

CYSP_INLINE void begin_call(struct cysp_context *context, uintptr_t function, uintptr_t call_site,
                            uintptr_t stack, uintptr_t hook_return)
{
    if (context->top->stack < stack || context->spilled) {
        cysp_frames_unwind(context, stack);
    }
    /* The same call, from the same place, on the same stack: the first has been left. */
    for (const struct cysp_frame *frame = context->top; frame->stack == stack; frame--) {
        if (frame[-1].callee_hook == hook_return && is_call_of(frame, function)) {
            cysp_frames_abandon(context, frame - 1, CYSP_FUNCTION_ESTIMATE);
            break;
        }
    }
    struct cysp_frame *caller = context->top;
    if (caller->next || make_room(context, function, call_site, stack)) {
        cysp_frame_open(context, function, call_site);
        caller[1].stack = stack;
        caller[1].call_site = call_site;
        caller->callee_hook = hook_return;
    }
}

CYSP_LANDMARK CYSP_CODE_SECTION void cysp_enter_slow(uintptr_t function, uintptr_t call_site,
                                                     uintptr_t stack_and_mask,
                                                     uintptr_t hook_return)
{
    struct cysp_profiler *self = &cysp_profiler;
    const uint32_t mask = stack_and_mask & 1U;
    const uint32_t exception = cysp_port_exception();
    if (admit(function, 0, mask, exception)) {
        cysp_context_follow(exception, true);
        if (!exception || !self->take_over || !self->take_over(function, call_site)) {
            begin_call(self->current, function, call_site, stack_and_mask - mask, hook_return);
        }
        resume(NULL);
    }
    cysp_port_unlock(mask);
}

/* The innermost call of the function whose stack frame still stands, unless the hook was reached by
 * a tail call: then it returns to the call site of the outermost one whose stack frame has gone. */
CYSP_INLINE struct cysp_frame *exiting_frame(const struct cysp_context *context, uintptr_t function,
                                             uintptr_t stack, uintptr_t hook_return)
{
    struct cysp_frame *match = NULL;
    for (struct cysp_frame *frame = context->top; frame != context->root; frame--) {
        if (match && frame->stack >= stack && match->call_site == hook_return) {
            break;
        }
        if (is_call_of(frame, function)) {
            match = frame;
            if (frame->stack >= stack || !cysp_frame_is_nested(frame)) {
                break;
            }
        }
    }
    return match;
}

/* From above the spilled calls, only the outermost exits, by a tail call. After a jump that can
 * look like the exit of its function's call that has a frame. The frame then closes, since a reset
 * would count a call that closed late again. */
CYSP_INLINE bool ends_spilled_call(const struct cysp_context *context, uintptr_t function,
                                   uintptr_t stack, uintptr_t hook_return)
{
    if (stack <= context->spill_stack || function != context->spill_function) {
        return stack <= context->spill_stack;
    }
    const struct cysp_frame *frame = context->top;
    /* A tail call comes only from a call whose stack frame has gone. */
    const uintptr_t highest = stack - (hook_return == context->spill_call_site);
    while (frame->stack <= highest && !is_call_of(frame, function)) {
        frame--;
    }
    return frame->stack > highest;
}

/* Of the pair of hooks that ends the innermost call, which is slow. */
CYSP_INLINE const struct cysp_cost *cost_of_top_call(const struct cysp_context *context)
{
    bool entered_fast = context->top->flags & CYSP_FRAME_ENTERED_FAST;
    return cysp_hook_costs[entered_fast ? CYSP_PAIR_SLOW_EXIT : CYSP_PAIR_SLOW];
}

/* Returns the cost of the pair of hooks, or NULL if this exit has no entry. */
CYSP_INLINE const struct cysp_cost *end_any_call(struct cysp_context *context, uintptr_t function,
                                                 uintptr_t stack, uintptr_t hook_return)
{
    const struct cysp_cost *cost = cysp_hook_costs[CYSP_PAIR_SLOW];
    if (!context->capacity ||
        (context->spilled && ends_spilled_call(context, function, stack, hook_return))) {
        cysp_context_discount(context, cost);
        flag_missed_call(function, true); /* a reset may have cleared the flag from its entry */
        bool is_outermost = context->capacity && stack > context->spill_stack;
        context->spilled -= context->spilled != 0;
        if (is_outermost) {
            cysp_frames_abandon(context, context->top, CYSP_FUNCTION_ESTIMATE);
        } else if (context->spilled && stack == context->spill_stack &&
                   function == context->spill_function) {
            /* A recursive call's tail call, or the outermost's exit after a jump. If it is that,
             * the caller's time goes untracked. */
            cysp_record_flag(context->top->record, CYSP_FUNCTION_LOWER_BOUND);
        }
        return cost;
    }
    struct cysp_frame *frame = exiting_frame(context, function, stack, hook_return);
    if (!frame) {
        cysp_frames_unwind(context, stack);
        return NULL;
    }
    cysp_frame_make_slow(context, frame);
    if (context->spilled &&
        (!context->spill_call_site || hook_return == context->spill_call_site) &&
        (cysp_record_high(frame->record)->flags & CYSP_FUNCTION_LOWER_BOUND ||
         cysp_missed_includes(function))) {
        /* The function has spilled. After a jump this may be the spilled call's tail call, which
         * would close the others early. */
        cysp_frames_doubt(context);
    }
    cysp_frames_abandon(context, frame, CYSP_FUNCTION_ESTIMATE);
    cost = cost_of_top_call(context);
    cysp_context_discount(context, cost);
    cysp_frame_close(context, 0);
    return cost;
}

CYSP_RARE_CODE static const struct cysp_cost *exit_with_care(uintptr_t function, uintptr_t stack,
                                                             uintptr_t hook_return)
{
    struct cysp_profiler *self = &cysp_profiler;
    const struct cysp_cost *cost = NULL;
    if (cysp_context_follow(cysp_port_exception(), false)) {
        cost = end_any_call(self->current, function, stack, hook_return);
        leave_if_idle(self->current);
    }
    if (!cost) {
        self->losses[CYSP_LOSS_UNMATCHED_EXIT]++;
        flag_missed_call(function, false);
    }
    return cost;
}

/* Whether nothing hints at a jump: the innermost call is this one, and no outer call could be. */
CYSP_INLINE bool is_plain_exit(const struct cysp_context *context, uintptr_t function,
                               uintptr_t stack, uintptr_t hook_return)
{
    const struct cysp_frame *top = context->top;
    return top->function == ~function && !context->spilled &&
           (top->stack >= stack || !(top->flags & CYSP_FRAME_NESTED) ||
            (top[-1].stack >= stack && top->call_site == hook_return));
}

CYSP_LANDMARK CYSP_CODE_SECTION void cysp_exit_slow(uintptr_t function, uintptr_t stack,
                                                    uint32_t mask, uintptr_t hook_return)
{
    struct cysp_profiler *self = &cysp_profiler;
    const uint32_t exception = cysp_port_exception();
    if (admit(function, stack, mask, exception)) {
        struct cysp_context *context = self->current;
        const struct cysp_cost *cost;
        stack -= self->fast.hook_frame_size;
        if (context->exception == exception &&
            is_plain_exit(context, function, stack, hook_return)) {
            cost = cost_of_top_call(context);
            cysp_context_discount(context, cost);
            cysp_slow_frame_close(context);
            leave_if_idle(context);
        } else {
            cost = exit_with_care(function, stack, hook_return);
        }
        resume(cost);
    }
    cysp_port_unlock(mask);
}

#endif
