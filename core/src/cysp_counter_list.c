/* SPDX-License-Identifier: MIT */
/* The list of named counters, and the pool. */
#include "cysp_counters.h"

#if CYSP_CFG_ENABLE

struct cysp_counters cysp_counters;

static struct cysp_counter_timed cysp_counter_pool[CYSP_CFG_COUNTERS];

CYSP_CODE static void join(struct cysp_counters *self)
{
    self->part.notify = cysp_counters_notify;
    self->part.read_line = cysp_counters_read_line;
    cysp_session_join(&self->part);
    if (cysp_session.started == CYSP_STARTED) {
        cysp_counters_notify(CYSP_RESUMED, 0);
        if (!cysp_session.running) {
            cysp_counters_notify(CYSP_STOPPING, 0);
        }
    }
}

CYSP_NO_INSTRUMENT bool cysp_counters_enter(uint32_t mask)
{
    if (!cysp_counters_may_enter(mask)) {
        cysp_counters.refusals[CYSP_COUNTER_POOL_UNPRIVILEGED]++;
        return false;
    }
    if (!cysp_counters.part.notify) {
        join(&cysp_counters);
    }
    return true;
}

CYSP_COLD_LANDMARK void cysp_counter_list(struct cysp_counter_head *head)
{
    cysp_counter_clear(head);
    head->is_listed = true;
    head->serial = ++cysp_counters.serial;
    head->older = cysp_counters.newest;
    cysp_counters.newest = head;
}

CYSP_CODE void cysp_counter_unlist(struct cysp_counter_head *head)
{
    struct cysp_counter_head **link = &cysp_counters.newest;
    while (*link != head) {
        link = &(*link)->older;
    }
    *link = head->older;
    head->key = 0;
    head->name = NULL;
    head->is_listed = false;
    head->flags = 0;
    head->generation = (head->generation + 1U) % CYSP_COUNTER_ALIGNMENT;
}

CYSP_CODE uintptr_t cysp_counter_next(struct cysp_counter_cursor *cursor)
{
    const struct cysp_counter_head *last = cursor->head;
    const struct cysp_counter_head *head = cysp_counters.newest;
    if (last && last->is_listed && last->serial == cursor->serial) {
        head = last->older;
    } else if (last) {
        while (head && (int32_t)(head->serial - cursor->serial) >= 0) {
            head = head->older;
        }
    }
    if (!head) {
        return 0;
    }
    cursor->head = head;
    cursor->serial = head->serial;
    return cysp_counter_handle(head);
}

CYSP_CODE static uintptr_t next_unlocked(struct cysp_counter_cursor *cursor)
{
    uint32_t mask = cysp_port_lock();
    uintptr_t handle = cysp_counter_next(cursor);
    cysp_port_unlock(mask);
    return handle;
}

CYSP_CODE void cysp_counters_visit(cysp_counter_visit_fn *visit, void *context)
{
    struct cysp_counter_cursor cursor;
    cysp_zero(&cursor, sizeof cursor);
    for (uintptr_t handle; visit && (handle = next_unlocked(&cursor));) {
        visit((cysp_counter_t)handle, context);
    }
}

CYSP_CODE static void reset_one(cysp_counter_t counter, void *unused)
{
    (void)unused;
    cysp_counter_reset(counter);
}

CYSP_CODE void cysp_counters_reset(void)
{
    cysp_counters_visit(reset_one, NULL);
}

/* Slots are taken in turn, so that a freed handle stays recognisable for as long as possible. */
CYSP_CODE static uintptr_t take_slot(enum cysp_counter_kind kind, const char *name)
{
    static uint32_t next;
    for (uint32_t tries = 0; tries < CYSP_CFG_COUNTERS; tries++) {
        struct cysp_counter_timed *slot = &cysp_counter_pool[next];
        next = next + 1 < CYSP_CFG_COUNTERS ? next + 1 : 0;
        if (!slot->head.is_listed) {
            slot->head.name = name;
            slot->head.kind = (uint8_t)kind;
            slot->watch = NULL;
            cysp_counter_list(&slot->head);
            return cysp_counter_handle(&slot->head);
        }
    }
    cysp_counters.refusals[CYSP_COUNTER_POOL_FULL]++;
    return 0;
}

CYSP_CODE static bool is_named(const struct cysp_counter_head *head, const char *name)
{
    const volatile char *own = head->name; /* or the loop becomes a call to strcmp */
    for (; *own == *name; own++, name++) {
        if (!*name) {
            return true;
        }
    }
    return false;
}

CYSP_CODE static cysp_counter_t allocate(enum cysp_counter_kind kind, const char *name, bool once)
{
    uintptr_t handle = 0;
    uint32_t mask = cysp_port_lock();
    if (name && (unsigned)kind <= CYSP_COUNTER_INTERVAL && cysp_counters_enter(mask)) {
        const struct cysp_counter_head *head = once ? cysp_counters.newest : NULL;
        while (head && !is_named(head, name)) {
            head = head->older;
        }
        handle = !head ? take_slot(kind, name) : head->kind == kind ? cysp_counter_handle(head) : 0;
    }
    cysp_port_unlock(mask);
    return (cysp_counter_t)handle;
}

CYSP_CODE cysp_counter_t cysp_counter_alloc(enum cysp_counter_kind kind, const char *name)
{
    return allocate(kind, name, false);
}

CYSP_CODE cysp_counter_t cysp_counter_alloc_once(enum cysp_counter_kind kind, const char *name)
{
    return allocate(kind, name, true);
}

CYSP_CODE uint32_t cysp_counters_refused(void)
{
    return cysp_counters.refusals[CYSP_COUNTER_POOL_FULL];
}

#endif
