/* SPDX-License-Identifier: MIT */
/* The trace ring's state. Events go round one of four rings. An iteration is kept by leaving its
 * ring alone and moving on to a free one. Call everything here with interrupts masked. */
#ifndef CYSP_TRACE_STATE_H
#define CYSP_TRACE_STATE_H

#include "cysp_session.h"

#include <cycspan/choice.h>
#include <cycspan/trace_format.h>

#if CYSP_CFG_TRACE

#define CYSP_TRACE_GATE_OPEN 0x6D6D6D6DU /* one Thumb-2 immediate */

struct cysp_trace_event {
    uint32_t time;
    uintptr_t subject; /* a function, a label or a task */
    uint32_t tag;      /* the exception number, and enum cysp_trace_kind above it */
};

struct cysp_trace_ring {
    uint64_t number, time, late; /* of the iteration that it holds; `time` includes `late` */
    uint32_t next;               /* once the iteration has ended: where the next event would go */
    uint32_t missed;
    bool has_wrapped;
    struct cysp_trace_event
        events[CYSP_CFG_TRACE + 1]; /* the last is for an NMI just before a wrap */
};

/* The worst iteration, and then the typical one. */
enum {
    CYSP_TRACE_KEPT = 2,
    CYSP_TRACE_RINGS = 4
};

struct cysp_trace {
    /* First, so that clearing RAM shuts them. The second is for a caller that has interrupts
     * masked, as an NMI inside the core does, and is open only while calibrating. */
    uint32_t gate, masked_gate;
    struct cysp_trace_event *cursor, *first, *end;
    struct cysp_trace_event *wrapped; /* NULL until it has: a pointer is at hand, where 1 is not */
    struct cysp_trace_ring *ring, *kept[CYSP_TRACE_KEPT];
    struct cysp_choice choice;
    /* What a dump in progress is writing. Its rings are not reused. */
    struct cysp_trace_ring *shown[CYSP_TRACE_KEPT];
    uint64_t began_at, ended_at, late;
    uint32_t hook_cost;
    uint32_t missed; /* calls and labels in NMIs, since this ring began */
    uint16_t unread; /* iterations since that dump last read a line */
    bool is_in_iteration, has_begun;
    struct cysp_trace_ring rings[CYSP_TRACE_RINGS];
};

extern struct cysp_trace cysp_trace;

/* Opens the gate that a task switch shut, if the caller is a task with privilege. */
void cysp_trace_trust_task(void);

/* Writes an event whatever the clock, if the session is running. Returns the time with bit 63
 * set, or else 0. */
uint64_t cysp_trace_record(enum cysp_trace_kind kind, uintptr_t subject);

/* As cysp_trace_record, for a hook or a label. It takes its own lock. */
void cysp_trace_record_slowly(uintptr_t subject, enum cysp_trace_kind kind);

CYSP_INLINE void cysp_trace_wrap(struct cysp_trace *trace)
{
    trace->cursor = trace->wrapped = trace->first;
}

bool cysp_trace_read_line(uint32_t index, struct cysp_line *line);

#endif

#endif
