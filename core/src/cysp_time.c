/* SPDX-License-Identifier: MIT */
#include "cysp_time.h"
#include "cysp_frames.h"

#if CYSP_CFG_ENABLE

CYSP_RARE_CODE void cysp_context_advance(struct cysp_context *context, uint64_t step)
{
    if (context->time % CYSP_WINDOW + step >= CYSP_WINDOW) {
        for (struct cysp_frame *frame = context->top; frame != context->root; frame--) {
            cysp_frame_make_slow(context, frame);
        }
    }
    context->time += step;
    if (context->spilled) {
        cysp_record_add(context->top->record, 0, step);
        cysp_record_add(cysp_untracked(), 0, -step);
#if CYSP_CFG_CALL_DETAILS
        context->top->children += (int64_t)step;
#endif
    }
}

/* The fast path's last hook ran within its window, which leaves almost a whole wrap for silence
 * since. The clock's count was widened from a reading that may be older than that. */
CYSP_INLINE uint64_t catch_up_with_fast_path(struct cysp_profiler *self)
{
    self->offset = cysp_widen_nearest(self->offset, self->fast.offset, UINT32_MAX);
    uint64_t *count = &cysp_clock.main.counter.count;
    uint64_t reached = self->offset - UINT16_MAX;
    if ((int64_t)(reached - *count) > 0 && CYSP_PORT_HAS_DWT &&
        cysp_clock.kind == CYSP_CLOCK_CYCCNT) {
        *count = cysp_widen(reached, (uint32_t)*count, UINT32_MAX);
    }
    return *count;
}

CYSP_RARE_CODE void cysp_flag_intrusion(struct cysp_profiler *self)
{
    if (self->nmi_intruded) {
        self->nmi_intruded = false;
        cysp_frames_flag(self->current, CYSP_FUNCTION_ESTIMATE);
    }
}

CYSP_RARE_CODE void cysp_pause_in_full(uint32_t reading)
{
    struct cysp_profiler *self = &cysp_profiler;
    struct cysp_context *context = self->current;
    cysp_clock_take(reading);
    uint64_t now = catch_up_with_fast_path(self);
    uint64_t step = now - self->offset - context->time % CYSP_WINDOW;
    if (cysp_clock.recovered && context->exception == CYSP_EXCEPTION_SYSTICK) {
        /* A whole SysTick period passed in silence before this handler began. */
        step -= cysp_clock.recovered;
        cysp_context_advance(cysp_context_beneath(context), cysp_clock.recovered);
    }
    cysp_context_advance(context, step);
    cysp_extras_pause();
    if (self->disturbances != cysp_clock.disturbances) {
        self->losses[CYSP_LOSS_CLOCK_DISTURBED]++;
        cysp_frames_flag(context, CYSP_FUNCTION_LOWER_BOUND);
    }
    if (self->thread->has_missed_hook || (CYSP_CFG_PROTECTED_RAM && cysp_port_control() & 1U)) {
        cysp_missed_settle();
    }
    cysp_flag_intrusion(self);
    cysp_records_sweep((uint32_t)now);
}

CYSP_RARE_CODE static void pause_behind_shut_gates(struct cysp_profiler *self)
{
    cysp_take_stack_from_fast_path(self);
    cysp_pause_in_full((uint32_t)cysp_clock_now());
}

CYSP_LANDMARK CYSP_CODE_SECTION void cysp_pause(void)
{
    if (cysp_gates_are_open()) {
        cysp_pause_quickly(&cysp_profiler);
    } else {
        pause_behind_shut_gates(&cysp_profiler);
    }
}

CYSP_RARE_CODE bool cysp_open_gates(void)
{
    enum cysp_clock_kind fast_clock = CYSP_PORT_HAS_DWT ? CYSP_CLOCK_CYCCNT : CYSP_CLOCK_SYSTICK;
    bool can = !CYSP_CFG_WALL_CLOCK && cysp_clock.kind == fast_clock;
    cysp_profiler.fast.exit_gate = can ? CYSP_GATE_OPEN : 0;
    return can;
}

CYSP_RARE_CODE static void resume_on_slow_clock(struct cysp_profiler *self,
                                                const struct cysp_cost *cost)
{
    uint32_t lead = cysp_give_stack_to_fast_path(self, cost);
    uint32_t now = (uint32_t)cysp_clock_now();
    self->disturbances = cysp_clock.disturbances;
    cysp_run_from(self, now, lead);
}

CYSP_LANDMARK CYSP_CODE_SECTION void cysp_resume(const struct cysp_cost *cost)
{
    if (cysp_gates_are_open() || cysp_open_gates()) {
        cysp_resume_quickly(&cysp_profiler, cost);
    } else {
        resume_on_slow_clock(&cysp_profiler, cost);
    }
}

#endif
