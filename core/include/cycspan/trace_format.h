/* SPDX-License-Identifier: MIT */
/* The trace ring's part of the capture format: see docs/capture.md. */
#ifndef CYSP_TRACE_FORMAT_H
#define CYSP_TRACE_FORMAT_H

enum cysp_trace_line_type {
    CYSP_LINE_LOOP = 'l',
    CYSP_LINE_ITERATION = 'i',
    CYSP_LINE_TRACE = 't',
    CYSP_LINE_LABEL = 'n', /* a label's address, and its text */
};

enum cysp_trace_kind {
    CYSP_TRACE_ENTER,
    CYSP_TRACE_EXIT,
    CYSP_TRACE_BEGIN, /* of an iteration, with the address that the call returned to */
    CYSP_TRACE_END,
    CYSP_TRACE_TASK_WAS, /* up to here */
    CYSP_TRACE_NAMED_TASK_WAS,
    CYSP_TRACE_TASK_IS, /* from here */
    CYSP_TRACE_NAMED_TASK_IS,
    CYSP_TRACE_MARK,
    CYSP_TRACE_SPAN_BEGIN,
    CYSP_TRACE_SPAN_END,
};

#define CYSP_TRACE_KIND_SHIFT 9
#define CYSP_TRACE_HAS_LABEL(kind)                                                                 \
    ((kind) == CYSP_TRACE_NAMED_TASK_WAS || (kind) >= CYSP_TRACE_NAMED_TASK_IS)

enum cysp_loop_field {
    CYSP_LOOP_ITERATIONS,
    CYSP_LOOP_BUDGET,
    CYSP_LOOP_OVERRUNS,
    CYSP_LOOP_SHORTEST,
    CYSP_LOOP_LONGEST,
    CYSP_LOOP_HOOK_COST,
    CYSP_LOOP_FIELDS,
};

enum cysp_iteration_field {
    CYSP_ITERATION_ROLE, /* 0 the worst, 1 the typical one */
    CYSP_ITERATION_NUMBER,
    CYSP_ITERATION_TIME,
    CYSP_ITERATION_LATE,
    CYSP_ITERATION_EVENTS,
    CYSP_ITERATION_WRAPPED,
    CYSP_ITERATION_MISSED, /* calls and labels in NMIs that found interrupts masked */
    CYSP_ITERATION_FIELDS,
};

enum cysp_trace_field {
    CYSP_TRACE_ROLE,
    CYSP_TRACE_FIRST,  /* the index of the line's first event */
    CYSP_TRACE_EVENTS, /* from here on, the fields below for each */
};

enum cysp_trace_event_field {
    CYSP_TRACE_TAG,
    CYSP_TRACE_SUBJECT,
    CYSP_TRACE_BEFORE_END, /* time until the iteration's end, modulo 2^32 */
    CYSP_TRACE_EVENT_FIELDS,
};

#endif
