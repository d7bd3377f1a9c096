/* SPDX-License-Identifier: MIT */
/* Which context runs: the thread, or the innermost of a chain of handlers above it. */
#ifndef CYSP_CONTEXTS_H
#define CYSP_CONTEXTS_H

#include "cysp_profiler.h"

/* With no free context to create, an idle handler gives up its own. NULL if that fails too. */
struct cysp_context *cysp_context_search(const void *task, uint32_t exception, bool create);
void cysp_context_release(struct cysp_context *context);
bool cysp_context_change(uint32_t exception, bool entering);

CYSP_INLINE struct cysp_context **cysp_context_hint(const void *task, uint32_t exception)
{
    uint32_t hash = exception ? exception : (uint32_t)(uintptr_t)task * 0x9E3779B1U >> 28;
    return &cysp_profiler.hints[hash % CYSP_CONTEXT_HINTS];
}

CYSP_INLINE bool cysp_context_is(const struct cysp_context *context, const void *task,
                                 uint32_t exception)
{
    return context->exception == exception && context->task == task && context->in_use &&
           !context->ended;
}

CYSP_INLINE struct cysp_context *cysp_context_find(const void *task, uint32_t exception,
                                                   bool create)
{
    struct cysp_context *hint = *cysp_context_hint(task, exception);
    return cysp_context_is(hint, task, exception) ? hint
                                                  : cysp_context_search(task, exception, create);
}

CYSP_INLINE void cysp_context_enter_handler(struct cysp_context *context)
{
    struct cysp_profiler *self = &cysp_profiler;
    context->handling = true;
    context->interrupted = self->current->exception ? self->current : NULL;
    self->current = context;
}

CYSP_INLINE void cysp_context_leave_handler(void)
{
    struct cysp_profiler *self = &cysp_profiler;
    self->current->handling = false;
    self->current = cysp_context_beneath(self->current);
}

/* Makes the running exception's context current. False if an exit finds that it has none. */
CYSP_INLINE bool cysp_context_follow(uint32_t exception, bool entering)
{
    const struct cysp_context *current = cysp_profiler.current;
    if (current->exception == exception) {
        return true;
    }
    /* A handler's context keeps its number until another takes it over. */
    struct cysp_context *hint = *cysp_context_hint(NULL, exception);
    if (entering && exception && hint->exception == exception && !hint->handling &&
        current != &cysp_profiler.contexts[CYSP_LOST_HANDLER]) {
        cysp_context_enter_handler(hint);
        return true;
    }
    return cysp_context_change(exception, entering);
}

#endif
