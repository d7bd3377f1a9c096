/* SPDX-License-Identifier: MIT */
/* What the named counters' files share. Call everything here with interrupts masked, unless it
 * says otherwise. */
#ifndef CYSP_COUNTERS_INTERNAL_H
#define CYSP_COUNTERS_INTERNAL_H

#include "cysp_registers.h"
#include "cysp_session.h"

#include <cycspan/counters.h>

#define CYSP_US_HZ 1000000U
#define CYSP_NS_HZ 1000000000U

/* Where a walk of the list has got to. It starts zeroed, and outlives any change to the list. */
struct cysp_counter_cursor {
    const struct cysp_counter_head *head;
    uint32_t serial;
};

struct cysp_counters {
    struct cysp_part part;
    struct cysp_counter_head *newest;
    uint64_t (*early_clock)(void);
    uint32_t hz; /* of the clock in use; 0 if there is none */
    uint32_t serial, disturbances;
    uint32_t refusals[CYSP_COUNTER_POOL_FIELDS];
    bool is_started, is_stopped, has_session_clock;
};

extern struct cysp_counters cysp_counters;

#if CYSP_CFG_ENABLE

CYSP_INLINE struct cysp_counter_timed *cysp_counter_timed(const struct cysp_counter_head *head)
{
    return (struct cysp_counter_timed *)(uintptr_t)head;
}

CYSP_INLINE uintptr_t cysp_counter_handle(const struct cysp_counter_head *head)
{
    return (uintptr_t)head + head->generation;
}

/* NULL unless the handle is current. It needs no lock. */
CYSP_INLINE struct cysp_counter_head *cysp_counter_find(uintptr_t handle)
{
    struct cysp_counter_head *head = cysp_counter_at(handle);
    return head && head->name && cysp_counter_handle(head) == handle ? head : NULL;
}

CYSP_INLINE void cysp_counter_set_path(struct cysp_counter_head *head, enum cysp_counter_path path)
{
    head->key = cysp_counter_handle(head) ^ path;
}

/* An NMI that is refused sets a flag at any moment, which no needless store may undo. */
CYSP_INLINE void cysp_counter_flag(struct cysp_counter_head *head, unsigned flags)
{
    if (flags) {
        ONCE(head->flags) |= (uint8_t)flags;
    }
}

CYSP_INLINE bool cysp_counters_may_enter(uint32_t mask)
{
    return cysp_port_is_privileged() && !cysp_may_have_broken_in(mask);
}

#endif

/* cysp_counter_list.c */

/* Masks interrupts and joins the session, or else counts a refusal and returns false. `mask` is the
 * result of a lock that the caller has taken already. */
bool cysp_counters_enter(uint32_t mask);
void cysp_counter_list(struct cysp_counter_head *head);
void cysp_counter_unlist(struct cysp_counter_head *head);
/* Returns the next counter's handle, or 0. */
uintptr_t cysp_counter_next(struct cysp_counter_cursor *cursor);

/* cysp_counter_time.c */
uint64_t cysp_counters_now(void);
void cysp_counters_notify(enum cysp_notice notice, uintptr_t stack);
/* A moment on a clock of rate `hz`, in the counter's units, which become finer if they must. */
uint64_t cysp_counter_units(struct cysp_counter_timed *timed, uint64_t time, uint32_t hz);
/* Turns what the fast path left in `opened` into CYSP_SPAN_ON_CLOCK. */
void cysp_counter_settle(struct cysp_counter_timed *timed, uint64_t now);

/* cysp_counter_update.c. The first takes its own lock. */
void cysp_counter_request(uintptr_t handle, enum cysp_counter_request request, uint64_t value);
void cysp_counter_apply(uintptr_t handle, enum cysp_counter_request request, uint64_t value);
void cysp_counter_clear(struct cysp_counter_head *head);

/* cysp_counter_watch.c */
void cysp_counter_watch_add(struct cysp_counter_timed *timed, uint64_t sample);
void cysp_counter_watch_clear(struct cysp_counter_watch *watch);
void cysp_counter_watch_read(const struct cysp_counter_watch *watch,
                             struct cysp_counter_reading *reading);

/* cysp_counter_read.c */
bool cysp_counters_read_line(uint32_t index, struct cysp_line *line);

/* cysp_counter_print.c; it needs no lock. `average_unit` follows an interval counter's mean. */
int cysp_counter_format_with(char *buffer, size_t size, cysp_counter_t counter,
                             const char *average_unit);

#endif
