/* SPDX-License-Identifier: MIT */
/* Every change to a named counter, on any clock and in 64 bits. */
#include "cysp_clock.h"
#include "cysp_counters.h"

#if CYSP_CFG_ENABLE

CYSP_CODE void cysp_counter_clear(struct cysp_counter_head *head)
{
    bool can_count = head->kind == CYSP_COUNTER_COUNT && !cysp_counters.is_stopped;
    cysp_counter_set_path(head, CYSP_COUNTER_SLOW);
    CYSP_BARRIER();
    head->words[0] = head->words[1] = 0;
    CYSP_BARRIER(); /* an NMI may count as soon as the path is open */
    cysp_counter_set_path(head, can_count ? CYSP_COUNTER_FAST_COUNT : CYSP_COUNTER_SLOW);
    head->opened = CYSP_SPAN_CLOSED;
    if (head->is_listed) { /* until then, a defined counter may have missed calls already */
        head->flags = 0;
    }
    if (head->kind != CYSP_COUNTER_COUNT) {
        struct cysp_counter_timed *timed = cysp_counter_timed(head);
        timed->hz = 0;
        cysp_stats_clear(&timed->samples);
        cysp_counter_watch_clear(timed->watch);
    }
}

CYSP_NO_INSTRUMENT static void add_unsampled(struct cysp_counter_head *head, unsigned flags)
{
    bool is_full = head->words[CYSP_COUNTER_UNSAMPLED] == UINT32_MAX;
    head->words[CYSP_COUNTER_UNSAMPLED] += !is_full;
    cysp_counter_flag(head, flags | (is_full ? CYSP_COUNTER_LOWER_BOUND : 0));
}

CYSP_INLINE void add_sample(struct cysp_counter_timed *timed, uint64_t sample)
{
    if (!cysp_stats_add(&timed->samples, sample)) {
        add_unsampled(&timed->head, CYSP_COUNTER_UNTIMED);
    } else if (timed->watch) {
        cysp_counter_watch_add(timed, sample);
    }
}

CYSP_NO_INSTRUMENT static bool may_be_fast(const struct cysp_counter_timed *timed)
{
    return CYSP_PORT_HAS_DWT && !CYSP_CFG_WALL_CLOCK && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
           cysp_counters.has_session_clock && cysp_clock.kind == CYSP_CLOCK_CYCCNT &&
           !timed->watch && timed->hz == cysp_counters.hz;
}

/* One event at `time`, on the clock that `base` stands for: it may end a span, begin one, or both.
 */
CYSP_INLINE void mark(struct cysp_counter_timed *timed, enum cysp_counter_request request,
                      uint32_t base, uint64_t time, uint32_t hz)
{
    struct cysp_counter_head *head = &timed->head;
    uint64_t moment = timed->hz == hz || !hz ? time : cysp_counter_units(timed, time, hz);
    if (request == CYSP_COUNTER_DO_BEGIN) {
        /* A begin only opens. */
    } else if (hz && head->opened == base) {
        add_sample(timed, moment - timed->start);
    } else if (head->opened < CYSP_SPAN_CLOSED) {
        add_unsampled(head, CYSP_COUNTER_UNTIMED);
    } else if (request != CYSP_COUNTER_DO_END) {
        add_unsampled(head, 0);
    }
    timed->start = moment;
    head->opened = request == CYSP_COUNTER_DO_END ? CYSP_SPAN_CLOSED
                   : hz                           ? base
                                                  : CYSP_SPAN_UNTIMED;
}

CYSP_NO_INSTRUMENT static void mark_now(struct cysp_counter_timed *timed,
                                        enum cysp_counter_request request)
{
    struct cysp_counter_head *head = &timed->head;
    if (request == CYSP_COUNTER_DO_BEGIN) {
        head->opened = CYSP_SPAN_CLOSED;
    } else if (request == CYSP_COUNTER_DO_END && head->opened >= CYSP_SPAN_CLOSED) {
        return;
    }
    uint64_t now = cysp_counters_now();
    if (CYSP_PORT_HAS_DWT) { /* otherwise there is no fast path */
        cysp_counter_settle(timed, now);
    }
    mark(timed, request, CYSP_SPAN_ON_CLOCK, now, cysp_counters.hz);
    if (may_be_fast(timed)) {
        cysp_counter_set_path(head, head->kind == CYSP_COUNTER_ELAPSED
                                        ? CYSP_COUNTER_FAST_ELAPSED
                                        : CYSP_COUNTER_FAST_INTERVAL);
        head->words[CYSP_COUNTER_STAMP] = (uint32_t)now;
        head->opened = request == CYSP_COUNTER_DO_END ? CYSP_SPAN_CLOSED : (uint32_t)(now >> 32);
    } else if (cysp_counters.hz && timed->hz % cysp_counters.hz == 0) {
        cysp_counter_set_path(head, CYSP_COUNTER_STEADY);
    }
}

/* What mark_now comes to for a steady counter that begins, or whose span is on the clock. */
void cysp_counter_step(uintptr_t handle, enum cysp_counter_request request);

CYSP_LANDMARK void cysp_counter_step(uintptr_t handle, enum cysp_counter_request request)
{
    struct cysp_counter_timed *timed = cysp_counter_timed(cysp_counter_at(handle));
    if (request == CYSP_COUNTER_DO_BEGIN) {
        timed->head.opened = CYSP_SPAN_CLOSED;
    }
    uint64_t moment = cysp_counters_now();
    if (timed->hz != cysp_counters.hz) {
        moment *= timed->hz / cysp_counters.hz;
    }
    uint64_t sample = moment - timed->start;
    timed->start = moment;
    timed->head.opened = request == CYSP_COUNTER_DO_END ? CYSP_SPAN_CLOSED : CYSP_SPAN_ON_CLOCK;
    if (request != CYSP_COUNTER_DO_BEGIN) {
        add_sample(timed, sample);
    }
}

CYSP_INLINE bool may_step(const struct cysp_counter_head *head, uintptr_t handle,
                          enum cysp_counter_request request)
{
    return head->key == (handle ^ CYSP_COUNTER_STEADY) &&
           (request == CYSP_COUNTER_DO_COUNT) == (head->kind == CYSP_COUNTER_INTERVAL) &&
           (request == CYSP_COUNTER_DO_BEGIN || head->opened == CYSP_SPAN_ON_CLOCK);
}

CYSP_INLINE void update_count(struct cysp_counter_head *head, enum cysp_counter_request request,
                              uint64_t count)
{
    if (request != CYSP_COUNTER_DO_COUNT && request != CYSP_COUNTER_DO_SET_COUNT) {
        return;
    }
    cysp_counter_set_path(head, CYSP_COUNTER_SLOW); /* so an NMI is refused, not overwritten */
    CYSP_BARRIER();
    count = request == CYSP_COUNTER_DO_COUNT ? cysp_stats_join(head->words) + 1 : count;
    head->words[0] = (uint32_t)count;
    head->words[1] = (uint32_t)(count >> 32);
    CYSP_BARRIER();
    cysp_counter_set_path(head, CYSP_COUNTER_FAST_COUNT);
}

CYSP_INLINE void update_elapsed(struct cysp_counter_timed *timed, enum cysp_counter_request request,
                                uint64_t us)
{
    if (request == CYSP_COUNTER_DO_BEGIN || request == CYSP_COUNTER_DO_END) {
        mark_now(timed, request);
    } else if (request == CYSP_COUNTER_DO_CANCEL) {
        timed->head.opened = CYSP_SPAN_CLOSED;
    } else if (request == CYSP_COUNTER_DO_SET_ELAPSED && (int64_t)us >= 0) {
        timed->head.opened = CYSP_SPAN_CLOSED;
        add_sample(timed, cysp_counter_units(timed, us, CYSP_US_HZ));
    }
}

CYSP_INLINE void update_interval(struct cysp_counter_timed *timed,
                                 enum cysp_counter_request request, uint64_t now_us)
{
    if (request == CYSP_COUNTER_DO_COUNT) {
        mark_now(timed, request);
    } else if (request == CYSP_COUNTER_DO_COUNT_AT) {
        mark(timed, request, CYSP_SPAN_GIVEN, now_us, CYSP_US_HZ);
    }
}

CYSP_LANDMARK void cysp_counter_apply(uintptr_t handle, enum cysp_counter_request request,
                                      uint64_t value)
{
    struct cysp_counter_head *head = cysp_counter_find(handle);
    if (!head) {
        return;
    }
    if (!head->is_listed) {
        cysp_counter_list(head);
    }
    struct cysp_counter_timed *timed = cysp_counter_timed(head);
    if (request == CYSP_COUNTER_DO_RESET) {
        cysp_counter_clear(head);
    } else if (request == CYSP_COUNTER_DO_FREE) {
        cysp_counter_unlist(head);
    } else if (request == CYSP_COUNTER_DO_WATCH && head->kind != CYSP_COUNTER_COUNT) {
        timed->watch = (struct cysp_counter_watch *)(uintptr_t)value;
        cysp_counter_clear(head);
    } else if (cysp_counters.is_stopped) {
        return;
    } else if (head->kind == CYSP_COUNTER_COUNT) {
        update_count(head, request, value);
    } else if (head->kind == CYSP_COUNTER_ELAPSED) {
        update_elapsed(timed, request, value);
    } else {
        update_interval(timed, request, value);
    }
}

/* With no lock that holds, so by single stores alone. The span that this call would have ended or
 * restarted must not run on. */
CYSP_CODE static void note_refusal(uintptr_t handle)
{
    volatile struct cysp_counter_head *head = cysp_counter_find(handle);
    if (head && !cysp_counters.is_stopped) {
        head->flags |= CYSP_COUNTER_LOWER_BOUND;
        head->opened = CYSP_SPAN_CLOSED;
    }
}

CYSP_NO_INSTRUMENT void cysp_counter_request(uintptr_t handle, enum cysp_counter_request request,
                                             uint64_t value)
{
    if (!cysp_counter_at(handle)) {
        return;
    }
    uint32_t mask = cysp_port_lock();
    if (cysp_counters_enter(mask)) {
        cysp_counter_apply(handle, request, value);
    } else {
        note_refusal(handle);
    }
    cysp_port_unlock(mask);
}

CYSP_NO_INSTRUMENT void cysp_counter_slow(struct cysp_counter_head *head, uintptr_t generation,
                                          enum cysp_counter_request request)
{
    uintptr_t handle = (uintptr_t)head + generation % CYSP_COUNTER_ALIGNMENT;
    uint32_t mask = cysp_port_lock();
    if (may_step(head, handle, request) && cysp_counters_may_enter(mask)) {
        cysp_counter_step(handle, request);
        cysp_port_unlock(mask);
    } else {
        cysp_port_unlock(mask);
        cysp_counter_request(handle, request, 0);
    }
}

CYSP_NO_INSTRUMENT void cysp_counter_count_at(cysp_counter_t counter, uint64_t now_us)
{
    cysp_counter_request((uintptr_t)counter, CYSP_COUNTER_DO_COUNT_AT, now_us);
}

CYSP_NO_INSTRUMENT void cysp_counter_set_count(cysp_counter_t counter, uint64_t count)
{
    cysp_counter_request((uintptr_t)counter, CYSP_COUNTER_DO_SET_COUNT, count);
}

CYSP_NO_INSTRUMENT void cysp_counter_cancel(cysp_counter_t counter)
{
    cysp_counter_request((uintptr_t)counter, CYSP_COUNTER_DO_CANCEL, 0);
}

CYSP_NO_INSTRUMENT void cysp_counter_set_elapsed(cysp_counter_t counter, int64_t us)
{
    cysp_counter_request((uintptr_t)counter, CYSP_COUNTER_DO_SET_ELAPSED, (uint64_t)us);
}

CYSP_CODE void cysp_counter_reset(cysp_counter_t counter)
{
    cysp_counter_request((uintptr_t)counter, CYSP_COUNTER_DO_RESET, 0);
}

CYSP_CODE void cysp_counter_set_watch(cysp_counter_t counter, struct cysp_counter_watch *watch)
{
    cysp_counter_request((uintptr_t)counter, CYSP_COUNTER_DO_WATCH, (uintptr_t)watch);
}

CYSP_CODE void cysp_counter_free(cysp_counter_t counter)
{
    cysp_counter_request((uintptr_t)counter, CYSP_COUNTER_DO_FREE, 0);
}

#endif
