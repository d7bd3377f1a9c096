/* SPDX-License-Identifier: MIT */
/* Recording into the trace ring, and choosing which iterations to keep. */
#include "cysp_trace.h"
#include "cysp_clock.h"
#include "cysp_registers.h"

#include <cycspan/trace.h>

#if CYSP_CFG_ENABLE && CYSP_CFG_TRACE

CYSP_DATA_SECTION struct cysp_trace cysp_trace;

/* Apart from the rings, since it may be set before cysp_start clears their section. */
static struct {
    uint32_t budget, period;
} deadline;

CYSP_NO_INSTRUMENT static void use_free_ring(void)
{
    struct cysp_trace *trace = &cysp_trace;
    struct cysp_trace_ring *ring = trace->rings;
    /* A dump holds the typical ring still, so these name at most three. */
    while (ring == trace->kept[0] || ring == trace->kept[1] || ring == trace->shown[0] ||
           ring == trace->shown[1]) {
        ring++;
    }
    trace->wrapped = NULL;
    trace->missed = 0;
    CYSP_BARRIER();
    trace->ring = ring;
    trace->cursor = trace->first = ring->events;
    trace->end = ring->events + CYSP_CFG_TRACE;
}

CYSP_CODE static void set_gate(bool is_running)
{
    bool is_fast = cysp_clock.kind == CYSP_CLOCK_CYCCNT && !cysp_session.has_unprivileged_code;
    cysp_trace.gate = is_running && is_fast ? CYSP_TRACE_GATE_OPEN : 0;
}

CYSP_CODE static void notify(enum cysp_notice notice, uintptr_t stack)
{
    (void)stack;
    struct cysp_trace *trace = &cysp_trace;
    if (notice == CYSP_SYNC) {
        return;
    }
    if (notice == CYSP_DUMPING) {
        trace->shown[0] = trace->kept[0];
        trace->shown[1] = trace->kept[1];
        trace->unread = 0;
        return;
    }
    if (notice >= CYSP_RESET) {
        cysp_zero(&trace->choice, sizeof trace->choice);
        trace->kept[0] = trace->kept[1] = trace->shown[0] = trace->shown[1] = NULL;
    }
    /* An iteration that was not watched throughout is left out. */
    trace->is_in_iteration = trace->has_begun = false;
    if (notice != CYSP_STOPPING) {
        use_free_ring();
    }
    set_gate(cysp_session.running && notice != CYSP_STOPPING);
}

/* What one hook adds to the time between two events, at the leanest call site. */
CYSP_LANDMARK static void cysp_trace_calibrate(void *function)
{
    struct cysp_trace *trace = &cysp_trace;
    const struct cysp_trace_event *events = trace->cursor;
    /* An NMI may spoil one try. */
    for (unsigned tries = 0; tries < 2; tries++) {
        trace->masked_gate = trace->gate;
        __cyg_profile_func_enter(function, function);
        __cyg_profile_func_enter(function, function); /* the first has warmed the caches */
        __cyg_profile_func_enter(function, function);
        trace->masked_gate = 0;
        uint32_t cost = events[2].time - events[1].time;
        bool is_clean =
            events[1].subject == (uintptr_t)function && events[2].subject == (uintptr_t)function;
        if (is_clean && (!trace->hook_cost || cost < trace->hook_cost)) {
            trace->hook_cost = cost;
        }
        use_free_ring();
    }
}

CYSP_CODE static void join(void)
{
    static struct cysp_part part;
    part.notify = notify;
    part.read_line = cysp_trace_read_line;
    cysp_session_begin_upheaval();
    cysp_session_join(&part);
    notify(CYSP_RESUMED, 0);
    cysp_trace_calibrate(&part);
    cysp_session_end_upheaval();
}

CYSP_NO_INSTRUMENT uint64_t cysp_trace_record(enum cysp_trace_kind kind, uintptr_t subject)
{
    struct cysp_trace *trace = &cysp_trace;
    struct cysp_session *session = &cysp_session;
    if (session->started != CYSP_STARTED || !session->running || cysp_clock.timer_reader) {
        return 0;
    }
    if (!cysp_port_is_privileged()) {
        session->has_unprivileged_code = true;
        session->unprivileged_hooks += kind == CYSP_TRACE_ENTER;
        trace->gate = 0;
        return 0;
    }
    if (!trace->ring) {
        join();
    }
    uint64_t now = cysp_clock_now();
    struct cysp_trace_event *event = trace->cursor;
    event->time = (uint32_t)now;
    event->subject = subject;
    event->tag = cysp_port_exception() | (uint32_t)kind << CYSP_TRACE_KIND_SHIFT;
    CYSP_BARRIER();
    trace->cursor = event + 1;
    if (trace->cursor >= trace->end) {
        cysp_trace_wrap(trace);
    }
    return now | (uint64_t)1 << 63;
}

CYSP_NO_INSTRUMENT void cysp_trace_trust_task(void)
{
    if (CYSP_PORT_HAS_DWT && cysp_session.running && cysp_trace.ring && !cysp_port_exception() &&
        cysp_port_is_privileged()) {
        set_gate(true);
    }
}

CYSP_LANDMARK void cysp_trace_record_slowly(uintptr_t subject, enum cysp_trace_kind kind)
{
    uint32_t mask = cysp_port_lock();
    if (cysp_may_have_broken_in(mask)) {
        cysp_trace.missed += kind != CYSP_TRACE_EXIT && kind != CYSP_TRACE_SPAN_END;
    } else if (cysp_trace_record(kind, subject) && CYSP_PORT_HAS_DWT && kind <= CYSP_TRACE_EXIT) {
        cysp_trace_trust_task();
    }
    cysp_port_unlock(mask);
}

CYSP_NO_INSTRUMENT void cysp_trace_mark(const char *label)
{
    cysp_trace_record_slowly((uintptr_t)label, CYSP_TRACE_MARK);
}

CYSP_NO_INSTRUMENT void cysp_trace_span_begin(const char *label)
{
    cysp_trace_record_slowly((uintptr_t)label, CYSP_TRACE_SPAN_BEGIN);
}

CYSP_NO_INSTRUMENT void cysp_trace_span_end(const char *label)
{
    cysp_trace_record_slowly((uintptr_t)label, CYSP_TRACE_SPAN_END);
}

/* Says which task runs, by its name if it has one. */
CYSP_NO_INSTRUMENT static void record_task(enum cysp_trace_kind unnamed)
{
    const char *name = cysp_session.task_name;
    cysp_trace_record((enum cysp_trace_kind)(unnamed + (name != NULL)),
                      (uintptr_t)(name ? name : cysp_session.task));
}

CYSP_LANDMARK void cysp_task_switch(const void *task, const char *name)
{
    uint32_t mask = cysp_port_lock();
    if (task != cysp_session.task) {
        record_task(CYSP_TRACE_TASK_WAS);
        cysp_session.task = task;
        cysp_session.task_name = name;
        record_task(CYSP_TRACE_TASK_IS);
        cysp_trace.gate = 0; /* the fast hooks do not check the new task's privilege */
    }
    cysp_port_unlock(mask);
}

CYSP_LANDMARK void cysp_task_end(const void *task)
{
    (void)task; /* the ring holds nothing for it */
}

CYSP_CODE void cysp_iteration_set_deadline(uint32_t budget, uint32_t period)
{
    uint32_t mask = cysp_port_lock();
    deadline.budget = budget;
    deadline.period = period;
    cysp_port_unlock(mask);
}

CYSP_LANDMARK void cysp_iteration_begin(void)
{
    struct cysp_trace *trace = &cysp_trace;
    uint32_t mask = cysp_port_lock();
    if (cysp_session.started == CYSP_STARTED) {
        cysp_trace_trust_task(); /* before the iteration's time starts */
    }
    uint64_t now = cysp_trace_record(CYSP_TRACE_BEGIN, (uintptr_t)__builtin_return_address(0));
    if (CYSP_UNLIKELY(now - trace->ended_at > UINT32_MAX) && now && deadline.period &&
        trace->has_begun && !trace->is_in_iteration) {
        /* With 32 bits of time, the events since then could not be placed in the delay. */
        use_free_ring();
        now = cysp_trace_record(CYSP_TRACE_BEGIN, (uintptr_t)__builtin_return_address(0));
    }
    if (now) {
        /* It cannot have been due before the last one ended. */
        uint64_t due = trace->began_at + deadline.period;
        due = due < trace->ended_at ? trace->ended_at : due;
        trace->late = deadline.period && trace->has_begun && !trace->is_in_iteration && now > due
                          ? now - due
                          : 0;
        trace->began_at = now;
        trace->is_in_iteration = trace->has_begun = true;
    }
    cysp_port_unlock(mask);
}

CYSP_NO_INSTRUMENT static void finish_iteration(uint64_t now)
{
    struct cysp_trace *trace = &cysp_trace;
    struct cysp_trace_ring *ring = trace->ring;
    cysp_session_set_busy(true);
    trace->is_in_iteration = false;
    trace->ended_at = now;
    ring->late = trace->late;
    ring->time = now - trace->began_at + trace->late;
    ring->has_wrapped = trace->wrapped;
    ring->missed = trace->missed;
    ring->next = (uint32_t)(trace->cursor - ring->events);
    trace->choice.budget = deadline.budget;
    if (cysp_choice_add(&trace->choice, ring->time)) {
        trace->kept[0] = ring;
    }
    if (trace->shown[1] && !++trace->unread) {
        /* The dump is abandoned, or so stalled that it may as well start again. */
        trace->shown[0] = trace->shown[1] = NULL;
        cysp_session.dumps++;
    }
    if (!trace->shown[1] && cysp_choice_is_typical(&trace->choice, ring->time)) {
        trace->kept[1] = ring;
    }
    ring->number = trace->choice.count;
    use_free_ring();
    cysp_session_set_busy(false);
}

CYSP_LANDMARK void cysp_iteration_end(void)
{
    uint32_t mask = cysp_port_lock();
    if (cysp_trace.is_in_iteration) {
        record_task(CYSP_TRACE_TASK_WAS); /* for a ring that holds no switch */
        uint64_t now = cysp_trace_record(CYSP_TRACE_END, (uintptr_t)__builtin_return_address(0));
        if (now) {
            finish_iteration(now);
        }
    }
    cysp_port_unlock(mask);
}

#endif
