/* SPDX-License-Identifier: MIT */
#include "cysp_contexts.h"
#include "cysp_frames.h"

#if CYSP_CFG_ENABLE

CYSP_HOOK_CODE void cysp_context_release(struct cysp_context *context)
{
    context->spilled = context->unprivileged_depth = 0;
    while (context->top != context->root) {
        cysp_frame_close(context, CYSP_FRAME_PARTIAL);
    }
    cysp_profiler.retired += context->time;
    cysp_record_add(cysp_untracked(), context->time, 0);
    cysp_zero(context, offsetof(struct cysp_context, root));
    context->name = NULL;
    context->interrupted = NULL; /* a task may have it next */
    context->in_use = context->ended = false;
}

CYSP_RARE_CODE struct cysp_context *cysp_context_search(const void *task, uint32_t exception,
                                                        bool create)
{
    struct cysp_context *spare = NULL;
    for (uint32_t i = 0; i < CYSP_CFG_CONTEXTS; i++) {
        struct cysp_context *context = &cysp_profiler.contexts[i];
        if (cysp_context_is(context, task, exception)) {
            return *cysp_context_hint(task, exception) = context;
        }
        if (context->in_use ? !spare && context->exception && !context->handling
                            : !spare || spare->in_use) {
            spare = context;
        }
    }
    if (!create || !spare) {
        return NULL;
    }
    cysp_profiler.took_turns |= spare->in_use;
    cysp_context_release(spare);
    spare->in_use = true;
    spare->task = task;
    spare->exception = (uint16_t)exception;
    return *cysp_context_hint(task, exception) = spare;
}

CYSP_RARE_CODE bool cysp_context_change(uint32_t exception, bool entering)
{
    struct cysp_profiler *self = &cysp_profiler;
    struct cysp_context *const lost = &self->contexts[CYSP_LOST_HANDLER];
    const struct cysp_context *known = self->current;
    while (known->exception != exception && known->interrupted) {
        known = known->interrupted;
    }
    if (known->exception == exception || !exception) {
        /* Handlers above it, if any, have returned without their exit hooks. */
        while (self->current->exception != exception) {
            cysp_frames_abandon(self->current, self->current->root, CYSP_FUNCTION_ESTIMATE);
            cysp_context_leave_handler();
        }
        return true;
    }
    if (self->current == lost) {
        return true; /* it serves every handler that nests above it */
    }
    if (entering) {
        struct cysp_context *context =
            CYSP_CFG_SKIP_HANDLERS ? NULL : cysp_context_search(NULL, exception, true);
        context = context ? context : lost;
        context->exception = (uint16_t)exception;
        cysp_context_enter_handler(context);
    }
    return entering;
}

#endif
