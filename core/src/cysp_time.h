/* SPDX-License-Identifier: MIT */
/* Each context's own time. What passes between a pause and a resume is the profiler's. */
#ifndef CYSP_TIME_H
#define CYSP_TIME_H

#include "cysp_clock.h"
#include "cysp_profiler.h"
#include "cysp_registers.h"

/* `cost` is the pair of hooks that has just ended, or NULL. */
void cysp_pause(void);
void cysp_resume(const struct cysp_cost *cost);

/* The rest of a pause in a new window, on a slow clock, or after something has gone amiss. */
void cysp_pause_in_full(uint32_t reading);

/* Flags the open calls if an NMI has left them some of its time. It follows the last reading. */
void cysp_flag_intrusion(struct cysp_profiler *self);

/* False if the fast path cannot use the clock. The enter gate opens with the next resume. */
bool cysp_open_gates(void);

void cysp_context_advance(struct cysp_context *context, uint64_t step);

#if CYSP_HAS_EXTRAS
/* cysp_extras.c */
void cysp_extras_pause(void);
void cysp_extras_resume(const struct cysp_cost *cost);

/* While the gates are open, the sweep keeps up with small steps, as it does with the fast path. */
CYSP_INLINE void cysp_extra_charge(struct cysp_context *context, unsigned extra, uint64_t step)
{
    struct cysp_record *record = context->spilled ? cysp_untracked() : context->top->record;
    if (CYSP_UNLIKELY(step + CYSP_WINDOW >= 2ULL * CYSP_WINDOW || !cysp_gates_are_open())) {
        cysp_record_add_extra(record, extra, CYSP_SELF, step);
    } else {
        record->extras[CYSP_SELF][extra] += (uint32_t)step;
    }
#if CYSP_EXTRA_TOTALS
    context->extra_time[extra] += step;
#endif
}
#else
#define cysp_extras_pause()      (void)0
#define cysp_extras_resume(cost) (void)0
#endif

CYSP_INLINE uint32_t cysp_time_in_window(const struct cysp_context *context)
{
    return (uint32_t)context->time % CYSP_WINDOW;
}

CYSP_INLINE void cysp_move_in_window(struct cysp_context *context, uint32_t in_window)
{
    context->time ^= ((uint32_t)context->time ^ in_window) % CYSP_WINDOW;
}

/* Takes the hooks' cost out of the call that is ending. */
CYSP_INLINE void cysp_context_discount(struct cysp_context *context, const struct cysp_cost *cost)
{
    uint32_t in_window = cysp_time_in_window(context) - cost->inside;
    if (in_window >> CYSP_WINDOW_BITS | context->spilled) {
        cysp_context_advance(context, -(uint64_t)cost->inside);
    } else {
        cysp_move_in_window(context, in_window);
    }
#if CYSP_HAS_EXTRAS
    for (unsigned extra = 0; extra < CYSP_EXTRAS; extra++) {
        cysp_extra_charge(context, extra, -(uint64_t)cost[1 + extra].inside);
    }
#endif
}

CYSP_INLINE void cysp_take_stack_from_fast_path(struct cysp_profiler *self)
{
    self->current->top = self->fast.top;
    cysp_session_set_busy(true);
#if CYSP_CFG_EVENTS && CYSP_EXTRA_TOTALS
    for (unsigned event = 0; event < CYSP_CFG_EVENTS; event++) {
        uint64_t *time = &self->current->extra_time[event];
        *time = cysp_widen_nearest(*time, self->fast.event_time[event], UINT32_MAX);
    }
#endif
}

/* cysp_pause while the gates are open. A missed hook shuts them, as does an NMI, which may come
 * just before the reading. */
CYSP_INLINE void cysp_pause_quickly(struct cysp_profiler *self)
{
    cysp_take_stack_from_fast_path(self);
    struct cysp_context *context = self->current;
    uint32_t now = cysp_clock_read_fast(CYSP_DWT_CYCCNT);
    uint32_t in_window = now - self->fast.offset;
    if ((in_window | (now ^ self->swept_at)) >> CYSP_WINDOW_BITS | context->spilled ||
        !cysp_gates_are_open() || (CYSP_CFG_PROTECTED_RAM && cysp_port_control() & 1U) ||
        (!CYSP_PORT_HAS_DWT &&
         (self->disturbances != cysp_clock.disturbances || cysp_clock.recovered))) {
        cysp_pause_in_full(now);
        return;
    }
    if (CYSP_PORT_HAS_DWT) {
        cysp_clock_take(now);
    }
    cysp_move_in_window(context, in_window);
    cysp_extras_pause();
    if (CYSP_HAS_EXTRAS && !cysp_gates_are_open()) { /* it came before the extras were read */
        cysp_flag_intrusion(self);
    }
}

CYSP_INLINE uint32_t cysp_enter_gate(const struct cysp_context *context)
{
    uint32_t exception = context->exception;
    return CYSP_GATE_OPEN + (exception ? cysp_mode(exception, cysp_port_control()) : 0);
}

/* Returns how far the offset is to lie ahead of the clock. The rest of a pair's cost is still to
 * come, so time starts that much behind. */
CYSP_INLINE uint32_t cysp_give_stack_to_fast_path(struct cysp_profiler *self,
                                                  const struct cysp_cost *cost)
{
    self->fast.top = self->current->top;
    cysp_extras_resume(cost);
    return (cost ? (uint32_t)(cost->pair - cost->inside) : 0) - cysp_time_in_window(self->current);
}

CYSP_INLINE void cysp_run_from(struct cysp_profiler *self, uint32_t now, uint32_t lead)
{
    uint64_t known = cysp_clock.main.counter.count;
    self->fast.offset = now + lead;
    self->offset = known + (uint64_t)(int32_t)(now + lead - (uint32_t)known);
#if CYSP_CFG_EVENTS
    self->resumed_at = cysp_widen(known, now, UINT32_MAX);
    self->fast.last_clock = now;
#endif
    cysp_session_set_busy(false);
}

/* cysp_resume while the gates are open. */
CYSP_INLINE void cysp_resume_quickly(struct cysp_profiler *self, const struct cysp_cost *cost)
{
    uint32_t lead = cysp_give_stack_to_fast_path(self, cost);
    self->fast.enter_gate = cysp_enter_gate(self->current);
    uint32_t now = cysp_clock_read_fast(CYSP_DWT_CYCCNT);
    if (!CYSP_PORT_HAS_DWT) {
        self->disturbances = cysp_clock.disturbances;
    }
    cysp_run_from(self, now, lead);
}

#endif
