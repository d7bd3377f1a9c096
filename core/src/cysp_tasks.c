/* SPDX-License-Identifier: MIT */
/* What the scheduler tells us. */
#include "cysp_contexts.h"
#include "cysp_frames.h"
#include "cysp_time.h"

#if CYSP_CFG_ENABLE && !CYSP_CFG_TRACE

/* Returns whether there are contexts to act on. If so, time stands still until `finish`. */
CYSP_NO_INSTRUMENT static bool begin(void)
{
    if (!cysp_session.running) {
        cysp_session_set_busy(cysp_session.functions);
        return cysp_session.functions;
    }
    if (cysp_session.functions) {
        cysp_pause();
    } else {
        cysp_profiler_attach();
    }
    return true;
}

CYSP_NO_INSTRUMENT static void finish(void)
{
    if (cysp_session.running) {
        cysp_resume(NULL);
    } else {
        cysp_session_set_busy(false);
    }
}

/* A scheduler runs above no other handler. So one that looks open may have ended after a jump, and
 * taken the task's time since. */
CYSP_INLINE bool may_be_beneath_ended_handler(void)
{
    const struct cysp_context *current = cysp_profiler.current;
    return current->exception &&
           (current->exception != cysp_port_exception() || current->interrupted ||
            (!CYSP_CFG_SKIP_HANDLERS && !current->capacity));
}

CYSP_CODE static void release_task(struct cysp_context *task)
{
    if (may_be_beneath_ended_handler()) { /* the hook that shows it would come too late */
        cysp_frames_flag(task, CYSP_FUNCTION_LOWER_BOUND);
    }
    cysp_context_release(task);
}

CYSP_LANDMARK void cysp_task_switch(const void *task, const char *name)
{
    struct cysp_profiler *self = &cysp_profiler;
    if (!cysp_port_is_privileged()) {
        return;
    }
    uint32_t mask = cysp_port_lock();
    bool is_other = task != cysp_session.task || (cysp_session.functions && self->thread->ended);
    if (is_other && begin()) {
        if (self->thread->ended) {
            release_task(self->thread);
        }
        struct cysp_context *context = cysp_context_find(task, 0, true);
        self->thread = context ? context : &self->contexts[CYSP_LOST_TASK];
        self->thread->name = name;
        if (!self->current->exception) {
            self->current = self->thread;
        } else if (may_be_beneath_ended_handler()) {
            self->switched_in_doubt = true;
        }
        /* While stopped, one count of open calls serves all tasks. */
        self->stacks_stale |= !cysp_session.running && self->stopped_calls;
        finish();
    }
    cysp_session.task = task;
    cysp_session.task_name = name;
    cysp_port_unlock(mask);
}

CYSP_LANDMARK void cysp_task_end(const void *task)
{
    if (!cysp_port_is_privileged()) {
        return;
    }
    uint32_t mask = cysp_port_lock();
    if (begin()) {
        struct cysp_context *context = cysp_context_search(task, 0, false);
        if (context == cysp_profiler.thread) {
            context->ended = true; /* it runs on until the next switch */
            context->name = NULL;
        } else if (context) {
            release_task(context);
        }
        finish();
    }
    cysp_port_unlock(mask);
}

#endif
