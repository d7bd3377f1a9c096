/* SPDX-License-Identifier: MIT */
/* The trace ring's lines of a capture. */
#include "cysp_trace.h"

#if CYSP_CFG_ENABLE && CYSP_CFG_TRACE

enum {
    EVENTS_IN_A_LINE = 4,
    EVENT_LINES = (CYSP_CFG_TRACE + EVENTS_IN_A_LINE - 1) / EVENTS_IN_A_LINE,
    RING_LINES = 1 + EVENT_LINES + CYSP_CFG_TRACE,
};

_Static_assert(CYSP_TRACE_EVENTS + EVENTS_IN_A_LINE * CYSP_TRACE_EVENT_FIELDS <= CYSP_LINE_FIELDS,
               "a line of events must fit");

CYSP_INLINE uint32_t event_count(const struct cysp_trace_ring *ring)
{
    return ring->has_wrapped ? CYSP_CFG_TRACE : ring->next;
}

/* Counting from the oldest. */
CYSP_CODE static const struct cysp_trace_event *event_at(const struct cysp_trace_ring *ring,
                                                         uint32_t index)
{
    index += ring->has_wrapped ? ring->next : 0;
    return &ring->events[index < CYSP_CFG_TRACE ? index : index - CYSP_CFG_TRACE];
}

CYSP_INLINE void read_loop(struct cysp_line *line)
{
    const struct cysp_choice *choice = &cysp_trace.choice;
    line->type = CYSP_LINE_LOOP;
    line->count = CYSP_LOOP_FIELDS;
    line->fields[CYSP_LOOP_ITERATIONS] = choice->count;
    line->fields[CYSP_LOOP_BUDGET] = choice->budget;
    line->fields[CYSP_LOOP_OVERRUNS] = choice->overruns;
    line->fields[CYSP_LOOP_SHORTEST] = choice->shortest;
    line->fields[CYSP_LOOP_LONGEST] = choice->longest;
    line->fields[CYSP_LOOP_HOOK_COST] = cysp_trace.hook_cost;
}

CYSP_INLINE void read_iteration(const struct cysp_trace_ring *ring, struct cysp_line *line)
{
    line->type = CYSP_LINE_ITERATION;
    line->count = CYSP_ITERATION_FIELDS;
    line->fields[CYSP_ITERATION_NUMBER] = ring->number;
    line->fields[CYSP_ITERATION_TIME] = ring->time;
    line->fields[CYSP_ITERATION_LATE] = ring->late;
    line->fields[CYSP_ITERATION_EVENTS] = event_count(ring);
    line->fields[CYSP_ITERATION_WRAPPED] = ring->has_wrapped;
    line->fields[CYSP_ITERATION_MISSED] = ring->missed;
}

CYSP_INLINE void read_events(const struct cysp_trace_ring *ring, uint32_t first,
                             struct cysp_line *line)
{
    uint32_t end = event_at(ring, event_count(ring) - 1)->time;
    line->type = first < event_count(ring) ? CYSP_LINE_TRACE : 0;
    line->count = CYSP_TRACE_EVENTS;
    line->fields[CYSP_TRACE_FIRST] = first;
    for (uint32_t i = first; i < first + EVENTS_IN_A_LINE && i < event_count(ring); i++) {
        const struct cysp_trace_event *event = event_at(ring, i);
        uint64_t *fields = &line->fields[line->count];
        fields[CYSP_TRACE_TAG] = event->tag;
        fields[CYSP_TRACE_SUBJECT] = event->subject;
        fields[CYSP_TRACE_BEFORE_END] = end - event->time;
        line->count += CYSP_TRACE_EVENT_FIELDS;
    }
}

/* A label that repeats the one of two events back, as in a loop, is not written again. */
CYSP_INLINE void read_label(const struct cysp_trace_ring *ring, uint32_t index,
                            struct cysp_line *line)
{
    const struct cysp_trace_event *event = event_at(ring, index);
    if (index >= event_count(ring) || !CYSP_TRACE_HAS_LABEL(event->tag >> CYSP_TRACE_KIND_SHIFT)) {
        return;
    }
    const struct cysp_trace_event *earlier = index >= 2 ? event_at(ring, index - 2) : NULL;
    if (!earlier || earlier->subject != event->subject || earlier->tag != event->tag) {
        line->type = CYSP_LINE_LABEL;
        line->count = 1;
        line->fields[0] = event->subject;
        line->text = (const char *)event->subject;
    }
}

/* The loop; then for each kept iteration its figures, its events and their labels. */
CYSP_CODE bool cysp_trace_read_line(uint32_t index, struct cysp_line *line)
{
    cysp_trace.unread = 0;
    if (!index--) {
        read_loop(line);
        return true;
    }
    uint32_t role = index >= RING_LINES;
    index -= role ? RING_LINES : 0;
    const struct cysp_trace_ring *ring = cysp_trace.shown[role];
    if (!ring || index == RING_LINES) {
        cysp_trace.shown[0] = cysp_trace.shown[1] = NULL;
        return false;
    }
    if (index > EVENT_LINES) {
        read_label(ring, index - 1 - EVENT_LINES, line);
        return true;
    }
    if (index) {
        read_events(ring, (index - 1) * EVENTS_IN_A_LINE, line);
    } else {
        read_iteration(ring, line);
    }
    line->fields[0] = role;
    return true;
}

#endif
