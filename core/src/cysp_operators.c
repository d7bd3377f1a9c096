/* SPDX-License-Identifier: MIT */
/* A recorder's log. Only its owner moves `next`, so the fast path needs no lock. */
#include "cysp_operators.h"
#include "cysp_clock.h"
#include "cysp_registers.h"

#include <cycspan/trace.h>

#if CYSP_CFG_ENABLE

enum {
    MOST_OWNERS = 255
};

_Static_assert(CYSP_PORT_IS_HOST ||
                   offsetof(struct cysp_operators, owner) == CYSP_OPERATORS_OWNER_AT,
               "verify reads it");

/* Handles run on from one inference to the next, so that a stale one matches no event. */
CYSP_INLINE uint32_t handle_at(const struct cysp_operators *self, uint64_t position)
{
    return self->first_handle + (uint32_t)position * (uint32_t)sizeof *self->log;
}

CYSP_NO_INSTRUMENT static uint64_t session_time(struct cysp_operators *self)
{
    cysp_clock_now();
    if (self->disturbances != cysp_clock.disturbances) {
        self->disturbances = cysp_clock.disturbances;
        self->table->has_lost_time |= self->open_events && cysp_session.running;
    }
    return cysp_session_elapsed();
}

CYSP_CODE void cysp_operators_note_break(struct cysp_operators *self, bool is_reset)
{
    if (self->latest == self->next || (is_reset && self->straddler == self->next)) {
        self->latest = &self->nothing; /* so its end is slow */
        self->straddler = self->next;
        self->straddled_time = is_reset ? 0 : session_time(self);
        self->straddled_clock = (uint32_t)cysp_clock.main.counter.count;
    }
}

/* The session's time when the fast path began the event. It is `now` at the latest reading. */
CYSP_NO_INSTRUMENT static uint64_t start_of(struct cysp_operators *self,
                                            const struct cysp_operator_event *event, uint64_t now)
{
    uint32_t age = (uint32_t)cysp_clock.main.counter.count - event->clock.begin;
    if (event != self->straddler) {
        return now - age;
    }
    self->straddler = NULL;
    uint32_t before = self->straddled_clock - event->clock.begin;
    if (before <= age) {
        return self->straddled_time > before ? self->straddled_time - before : 0;
    }
    return now - self->straddled_time > age ? now - age : self->straddled_time;
}

CYSP_NO_INSTRUMENT void cysp_operators_widen(struct cysp_operators *self)
{
    const struct cysp_operator_event *next = self->next;
    for (; self->watched < next; self->watched++) {
        struct cysp_operator_event *event = self->watched;
        if (cysp_operator_is_fast(event)) {
            event->cycles = start_of(self, event, session_time(self));
            event->state = CYSP_OPERATOR_OPEN;
            self->open_events++;
        }
    }
}

CYSP_INLINE void set_gate(struct cysp_operators *self)
{
    bool is_open = CYSP_PORT_HAS_DWT && cysp_session.running && cysp_clock.kind <= CYSP_CLOCK_PMU &&
                   !self->table->sweep && !cysp_session.has_unprivileged_code && !CYSP_CFG_TRACE;
    if (is_open) {
        self->clock = cysp_clock.kind == CYSP_CLOCK_PMU ? CYSP_PMU_CCNTR : CYSP_DWT_CYCCNT;
    }
    self->limit = is_open ? self->log_end : NULL;
}

CYSP_CODE static void abandon(struct cysp_operators *self, struct cysp_operator_event *event)
{
    uint32_t mask = cysp_port_lock();
    struct cysp_operator_row *row = cysp_operator_row_of(self, event);
    row->abandoned += row->abandoned != UINT32_MAX;
    self->open_events -= event->state == CYSP_OPERATOR_OPEN;
    event->state = CYSP_OPERATOR_DROPPED;
    cysp_port_unlock(mask);
}

/* With interrupts masked: the event at `position` will go in `next`. */
CYSP_CODE static void rewind_log(struct cysp_operators *self, struct cysp_operator_event *next,
                                 uint64_t position)
{
    self->next = self->fresh = self->watched = self->settled = next;
    self->fresh_position = position;
    self->handle_offset = handle_at(self, position) - (uint32_t)(uintptr_t)next;
    self->latest = &self->nothing;
    self->straddler = NULL;
}

/* With interrupts masked: drops the ended events from `from` on, and moves the open ones down. */
CYSP_NO_INSTRUMENT static void drop_ended(struct cysp_operators *self,
                                          struct cysp_operator_event *from)
{
    uint64_t position = cysp_operator_position(self, self->next);
    for (struct cysp_operator_event *event = self->fresh; event < from; event++) {
        event->position = cysp_operator_position(self, event);
    }
    struct cysp_operator_event *kept = from;
    uint32_t dropped = 0;
    for (const struct cysp_operator_event *event = from; event != self->next; event++) {
        dropped += event->state == CYSP_OPERATOR_TALLIED;
        if (event->state == CYSP_OPERATOR_OPEN) {
            kept->position = cysp_operator_position(self, event);
            kept->tag = event->tag;
            kept->cycles = event->cycles;
            kept++->state = CYSP_OPERATOR_OPEN;
        }
    }
    self->unlisted += dropped;
    self->table->unlisted += dropped;
    rewind_log(self, kept, position);
}

/* A full log keeps its first events, and reuses its last quarter. Open events go last of all. */
CYSP_NO_INSTRUMENT static void make_room(struct cysp_operators *self)
{
    struct cysp_operator_event *tail = self->log_end - (self->log_end - self->log + 3) / 4;
    bool has_open = cysp_operators_settle(self);
    uint32_t mask = cysp_port_lock();
    if (has_open) {
        cysp_operators_widen(self);
    }
    drop_ended(self, tail);
    if (self->next == self->log_end) {
        drop_ended(self, self->log);
    }
    if (self->next == self->log_end) {
        abandon(self, self->next - 1);
        self->unlisted++;
        self->table->unlisted++;
        drop_ended(self, self->next - 1);
    }
    cysp_port_unlock(mask);
}

CYSP_LANDMARK uint32_t cysp_operator_begin_slow(struct cysp_operators *self, const char *tag)
{
    if (!self->table) {
        return CYSP_OPERATOR_NO_EVENT;
    }
    cysp_session_start_unasked();
    if (!cysp_port_is_privileged() || !cysp_session.running) {
        self->table->unrecorded += cysp_session.started != CYSP_STARTED || cysp_session.running;
        return CYSP_OPERATOR_NO_EVENT;
    }
    if (self->next == self->log_end) {
        make_room(self);
    }
    uint32_t mask = cysp_port_lock();
    set_gate(self);
    struct cysp_operator_event *event = self->next++;
    uint32_t handle = self->handle_offset + (uint32_t)(uintptr_t)event;
    event->tag = tag;
    cysp_trace_span_begin(tag);
    if (self->limit) {
        self->latest = event;
        event->state = handle;
        event->clock.begin = cysp_port_read(self->clock);
    } else {
        event->state = CYSP_OPERATOR_OPEN;
        if (self->table->sweep) {
            self->table->sweep->calls->begin(self, handle);
        }
        event->cycles = session_time(self);
        self->open_events++;
    }
    cysp_port_unlock(mask);
    return handle;
}

/* NULL unless the handle is an open event's. */
CYSP_INLINE struct cysp_operator_event *find_open(struct cysp_operators *self, uint32_t handle)
{
    uint32_t offset = handle - self->handle_offset - (uint32_t)(uintptr_t)self->fresh;
    if (offset < (uintptr_t)self->next - (uintptr_t)self->fresh) {
        struct cysp_operator_event *event = self->fresh + offset / sizeof *event;
        return offset % sizeof *event == 0 && cysp_operator_is_open(event) ? event : NULL;
    }
    for (struct cysp_operator_event *event = self->fresh; event != self->log;) {
        event--;
        if (event->state == CYSP_OPERATOR_OPEN && handle_at(self, event->position) == handle) {
            return event;
        }
    }
    return NULL;
}

CYSP_LANDMARK void cysp_operator_end_slow(struct cysp_operators *self, uint32_t handle)
{
    uint32_t mask;
    if (handle == CYSP_OPERATOR_NO_EVENT || !self->table || !cysp_session_lock(&mask)) {
        return;
    }
    uint64_t now = session_time(self);
    struct cysp_operator_event *event = find_open(self, handle);
    if (!event) {
        self->table->bad_handles++;
    } else if (cysp_operator_is_fast(event)) {
        event->cycles = now - start_of(self, event, now);
        cysp_operator_tally(self, event);
    } else {
        event->cycles = now - event->cycles;
        self->open_events--;
        if (self->table->sweep) {
            self->table->sweep->calls->end(self, handle, event);
        } else {
            cysp_operator_tally(self, event);
        }
        cysp_trace_span_end(event->tag);
    }
    cysp_port_unlock(mask);
}

CYSP_LANDMARK uint32_t cysp_operator_begin(struct cysp_operators *self, const char *tag)
{
    return self && self->table ? cysp_operator_begin_inline(self, tag) : CYSP_OPERATOR_NO_EVENT;
}

CYSP_LANDMARK void cysp_operator_end(struct cysp_operators *self, uint32_t handle)
{
    if (self && self->table) {
        cysp_operator_end_inline(self, handle);
    }
}

CYSP_LANDMARK void cysp_operators_next_inference(struct cysp_operators *self)
{
    if (!self || !self->table) {
        return;
    }
    struct cysp_operator_table *table = self->table;
    bool has_open = cysp_operators_end_inference(self) || self->open_events;
    for (struct cysp_operator_event *event = self->log; has_open && event != self->next; event++) {
        if (cysp_operator_is_open(event)) {
            abandon(self, event);
        }
    }
    uint32_t mask = cysp_port_lock();
    uint64_t events = cysp_operator_position(self, self->next);
    if (events && table->sweep) {
        table->sweep->calls->next_inference(table->sweep);
    }
    self->first_handle = handle_at(self, events);
    self->total_cycles = self->unlisted = 0;
    self->open_events = 0;
    rewind_log(self, self->log, 0);
    cysp_port_unlock(mask);
}

CYSP_CODE uint64_t cysp_operators_total(struct cysp_operators *self)
{
    if (!self || !self->table) {
        return 0;
    }
    cysp_operators_settle(self);
    uint32_t mask = cysp_port_lock();
    uint64_t total = self->total_cycles;
    cysp_port_unlock(mask);
    return total;
}

/* With interrupts masked. A table's recorders are in the order of their numbers. */
CYSP_CODE static bool take_lowest_number(struct cysp_operators *self,
                                         struct cysp_operator_table *table)
{
    struct cysp_operators **link = &table->recorders;
    uint32_t number = 0;
    for (; *link && (*link)->owner == number; link = &(*link)->sibling) {
        number++;
    }
    if (number == MOST_OWNERS) {
        return false;
    }
    self->owner = (uint8_t)number;
    self->table = table;
    self->sibling = *link;
    *link = self;
    return true;
}

CYSP_COLD_LANDMARK enum cysp_status cysp_operators_open(struct cysp_operators *self,
                                                        struct cysp_operator_table *table,
                                                        struct cysp_operator_event *log,
                                                        size_t capacity)
{
    static uint32_t opened;
    if (!self) {
        return CYSP_ERR_ARGUMENT;
    }
    if (cysp_operators_is_listed(self)) {
        cysp_operators_close(self);
    }
    cysp_zero(self, sizeof *self);
    self->nothing.state = CYSP_OPERATOR_DROPPED;
    self->latest = &self->nothing;
    /* An end reads this before it knows whether it needs a clock. */
    self->clock = CYSP_PORT_IS_HOST ? CYSP_CPUID : (uintptr_t)&self->clock;
    if (!table || !table->rows || !log || !capacity) {
        return CYSP_ERR_ARGUMENT;
    }
    uint32_t mask = cysp_port_lock();
    /* Far from 0 and from each other, so that neither an index nor another's handle matches. */
    self->first_handle = ++opened * 0x9E3779B4U;
    self->last_row = table->rows;
    self->log = log;
    self->log_end = log + capacity;
    rewind_log(self, log, 0);
    cysp_operator_table_join(table);
    bool has_number = take_lowest_number(self, table);
    cysp_port_unlock(mask);
    return has_number ? CYSP_OK : CYSP_ERR_ARGUMENT;
}

CYSP_COLD_LANDMARK void cysp_operators_close(struct cysp_operators *self)
{
    if (!cysp_operators_is_listed(self)) {
        return;
    }
    cysp_operators_next_inference(self);
    uint32_t mask = cysp_port_lock();
    struct cysp_operators **link = &self->table->recorders;
    while (*link != self) {
        link = &(*link)->sibling;
    }
    *link = self->sibling;
    self->table = NULL;
    self->limit = NULL;
    cysp_port_unlock(mask);
}

#endif
