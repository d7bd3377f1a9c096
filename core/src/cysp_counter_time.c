/* SPDX-License-Identifier: MIT */
/* The named counters' clock and units. A counter's unit divides every unit that it has been given
 * samples in, so microseconds and cycles at several rates add up with no rounding. */
#include "cysp_clock.h"
#include "cysp_counters.h"

#if CYSP_CFG_ENABLE

CYSP_INLINE bool is_on_clock(const struct cysp_counter_head *head)
{
    return head->kind != CYSP_COUNTER_COUNT &&
           (head->opened == CYSP_SPAN_ON_CLOCK || head->opened < CYSP_SPAN_UNTIMED);
}

CYSP_CODE static void flag_open_spans(void)
{
    for (struct cysp_counter_head *head = cysp_counters.newest; head; head = head->older) {
        cysp_counter_flag(head, is_on_clock(head) ? CYSP_COUNTER_LOWER_BOUND : 0);
    }
}

#if CYSP_CFG_WALL_CLOCK
#define SESSION_HZ    cysp_clock.wall.timer.hz
#define SESSION_NOW() cysp_clock.wall.now(&cysp_clock.wall)
#else
#define SESSION_HZ    cysp_clock.hz
#define SESSION_NOW() cysp_clock_now()
#endif

CYSP_NO_INSTRUMENT uint64_t cysp_counters_now(void)
{
    struct cysp_counters *self = &cysp_counters;
    if (!self->has_session_clock) {
        return self->early_clock ? self->early_clock() : 0;
    }
    uint64_t now = SESSION_NOW();
    if (!CYSP_CFG_WALL_CLOCK && self->disturbances != cysp_clock.disturbances) {
        self->disturbances = cysp_clock.disturbances;
        flag_open_spans();
    }
    return now;
}

CYSP_CODE static uint32_t common_factor(uint32_t a, uint32_t b)
{
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

CYSP_CODE static void refine(struct cysp_counter_timed *timed, uint32_t hz)
{
    uint32_t factor = hz / common_factor(timed->hz, hz);
    if (factor > UINT32_MAX / timed->hz) {
        factor = UINT32_MAX / timed->hz; /* the finest there is: under half a nanosecond */
    }
    if (factor > 1 && cysp_stats_scale(&timed->samples, factor)) {
        timed->hz *= factor;
        timed->start *= factor;
    }
    cysp_counter_flag(&timed->head, timed->hz % hz ? CYSP_COUNTER_ESTIMATE : 0);
}

CYSP_NO_INSTRUMENT uint64_t cysp_counter_units(struct cysp_counter_timed *timed, uint64_t time,
                                               uint32_t hz)
{
    if (timed->hz == hz) {
        return time;
    }
    if (!timed->hz ||
        (timed->head.opened >= CYSP_SPAN_CLOSED && !cysp_stats_count(&timed->samples))) {
        timed->hz = hz;
        cysp_counter_set_path(&timed->head, CYSP_COUNTER_SLOW);
    } else if (timed->hz % hz) {
        refine(timed, hz);
        cysp_counter_set_path(&timed->head, CYSP_COUNTER_SLOW);
    }
    return cysp_stats_convert(time, timed->hz, hz);
}

CYSP_NO_INSTRUMENT void cysp_counter_settle(struct cysp_counter_timed *timed, uint64_t now)
{
    struct cysp_counter_head *head = &timed->head;
    if (head->opened < CYSP_SPAN_UNTIMED) {
        uint64_t stamp = (uint64_t)head->opened << 32 | head->words[CYSP_COUNTER_STAMP];
        /* A begin does not move the clock on, which may since have missed a wrap. */
        uint64_t age = stamp <= now ? now - stamp : (uint32_t)(now - stamp);
        uint64_t moment = cysp_counter_units(timed, now, cysp_counters.hz);
        timed->start = moment - cysp_counter_units(timed, age, cysp_counters.hz);
        head->opened = CYSP_SPAN_ON_CLOCK;
    }
}

/* Before the clock is read for a change, so that no NMI begins a span after that reading. */
CYSP_CODE static void shut_timed_paths(void)
{
    for (struct cysp_counter_head *head = cysp_counters.newest; head; head = head->older) {
        cysp_counter_set_path(head, head->kind == CYSP_COUNTER_COUNT ? CYSP_COUNTER_FAST_COUNT
                                                                     : CYSP_COUNTER_SLOW);
    }
}

/* Carries the open spans over to a clock of rate `hz`, on which `now` is what `then` was. */
CYSP_CODE static void change_clock(uint64_t then, uint64_t now, uint32_t hz)
{
    for (struct cysp_counter_head *head = cysp_counters.newest; head; head = head->older) {
        if (is_on_clock(head)) {
            struct cysp_counter_timed *timed = cysp_counter_timed(head);
            cysp_counter_settle(timed, then);
            uint64_t moment = cysp_counter_units(timed, now, hz);
            timed->start += moment - cysp_stats_convert(then, timed->hz, cysp_counters.hz);
        }
    }
    cysp_counters.hz = hz;
}

/* Another adapter may have started the session for itself. That must not cost the counters the
 * firmware's own clock, which may count sleep, nor time them at a rate that nobody gave. */
CYSP_INLINE bool wants_session_clock(const struct cysp_counters *self)
{
    return self->has_session_clock || CYSP_CFG_WALL_CLOCK ||
           !(cysp_session.lacks_rate || (cysp_session.is_unasked && self->early_clock));
}

CYSP_CODE static void take_session_clock(struct cysp_counters *self)
{
    if (wants_session_clock(self)) {
        shut_timed_paths();
        uint64_t then = self->has_session_clock ? 0 : cysp_counters_now();
        self->disturbances = cysp_clock.disturbances;
        self->has_session_clock = true;
        if (CYSP_PORT_HAS_DWT && cysp_clock.kind == CYSP_CLOCK_CYCCNT) {
            cysp_clock.main.counter.phase = UINT32_MAX; /* for cysp_counter_sample */
        }
        change_clock(then, self->newest ? cysp_counters_now() : 0, SESSION_HZ);
    }
}

CYSP_LANDMARK void cysp_counters_notify(enum cysp_notice notice, uintptr_t stack)
{
    (void)stack;
    struct cysp_counters *self = &cysp_counters;
    if (notice == CYSP_RESUMED) {
        self->is_started = true;
        self->is_stopped = false;
        take_session_clock(self);
    } else if (notice == CYSP_STOPPING) {
        self->is_stopped = true;
        for (struct cysp_counter_head *head = self->newest; head; head = head->older) {
            cysp_counter_set_path(head, CYSP_COUNTER_SLOW);
            head->opened = CYSP_SPAN_CLOSED;
        }
    } else if (!self->is_started) {
        /* The first cysp_start resets the session, but what was counted before it stands. */
    } else if (notice == CYSP_RESET || notice == CYSP_EVENTS_CHANGED) {
        self->refusals[CYSP_COUNTER_POOL_UNPRIVILEGED] = 0;
        for (struct cysp_counter_head *head = self->newest; head; head = head->older) {
            cysp_counter_clear(head);
        }
    } else if (!self->has_session_clock) {
        take_session_clock(self);
    } else if (!self->is_stopped && self->hz != SESSION_HZ) {
        shut_timed_paths();
        uint64_t now = cysp_counters_now();
        change_clock(now, now, SESSION_HZ);
    } else if (!self->is_stopped && CYSP_CFG_WALL_CLOCK) {
        cysp_counters_now();
    }
}

CYSP_CODE void cysp_counters_use_early_clock(uint64_t (*now_us)(void))
{
    struct cysp_counters *self = &cysp_counters;
    uint32_t mask = cysp_port_lock();
    if (now_us && !self->hz && cysp_counters_may_enter(mask)) {
        self->early_clock = now_us;
        self->hz = CYSP_US_HZ;
        cysp_counters_enter(mask);
    }
    cysp_port_unlock(mask);
}

#endif
