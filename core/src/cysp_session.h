/* SPDX-License-Identifier: MIT */
/* The profiling session, and the parts that take their orders from it.
 *
 * The session names no part. Each joins when it is first used, so the linker drops the others. */
#ifndef CYSP_SESSION_H
#define CYSP_SESSION_H

#include "cysp_internal.h"
#include "cysp_registers.h"

#include <cycspan/ram_format.h>

enum cysp_notice {
    CYSP_RESUMED,
    CYSP_STOPPING,       /* with the caller's stack pointer */
    CYSP_DUMPING,        /* likewise */
    CYSP_SYNC,           /* take in the counters before they wrap; likewise, or with 0 */
    CYSP_RESET,          /* zero every number */
    CYSP_EVENTS_CHANGED, /* as CYSP_RESET, with other events */
};

/* What is counted beside cycles: each event, then the wall clock. */
#define CYSP_EXTRAS       (CYSP_CFG_EVENTS + CYSP_CFG_WALL_CLOCK)
#define CYSP_HAS_EXTRAS   (CYSP_EXTRAS > 0)
#define CYSP_EXTRA_TOTALS (CYSP_CFG_WALL_CLOCK || (CYSP_CFG_EVENTS && CYSP_CFG_EVENT_TOTALS))

enum {
    CYSP_ROW_FIELDS = CYSP_FUNCTION_FIELDS + 2 * CYSP_EXTRAS + 2,
    CYSP_LINE_FIELDS = CYSP_ROW_FIELDS > 16 ? CYSP_ROW_FIELDS : 16,
};

struct cysp_line {
    uint64_t fields[CYSP_LINE_FIELDS];
    const char *text; /* may be NULL */
    uint8_t type;     /* enum cysp_line_type, or 0 for no line */
    uint8_t count;
};

struct cysp_part {
    struct cysp_part *next;
    /* Both run with interrupts masked. */
    void (*notify)(enum cysp_notice notice, uintptr_t stack);
    /* Fills a zeroed line, or leaves it empty. Returns false when `index` is past the last. */
    bool (*read_line)(uint32_t index, struct cysp_line *line);
};

struct cysp_session {
    uintptr_t started; /* CYSP_STARTED, or anything else: hooks may run before RAM is cleared */
    struct cysp_part *parts;
    const struct cysp_part *functions; /* the function profiler, once it has joined */
    uint64_t elapsed, resumed_at; /* on the clock; `elapsed` leaves out the stretch now running */
    int64_t ns_correction;        /* added to elapsed / hz; see rates.c */
    int64_t (*row_corrections)[2];
    const void *task; /* the running one, which the scheduler may name before cysp_start */
    const char *task_name;
    uint32_t dumps, changes, unprivileged_hooks;
    uint8_t flags; /* enum cysp_header_flag */
    bool running;
    bool counts_calls;          /* the call counts have joined */
    bool is_unasked;            /* an adapter started it, and the firmware has yet to */
    bool lacks_rate;            /* likewise, and nothing has given the rate */
    bool is_in_blocking_dump;   /* so cysp_dump_step waits */
    bool has_unprivileged_code; /* so no hook may touch a register before it has checked */
    /* For a reader of RAM. */
    bool is_busy;      /* a few rows are half updated */
    uint8_t upheavals; /* starts, stops, resets and changes of rate that are under way */
    struct cysp_signature signature;
};

extern struct cysp_session cysp_session;

CYSP_INLINE void cysp_session_set_busy(bool is_busy)
{
    CYSP_BARRIER();
    cysp_session.is_busy = is_busy;
    CYSP_BARRIER();
}

CYSP_INLINE void cysp_session_begin_upheaval(void)
{
    cysp_session.upheavals++;
    CYSP_BARRIER();
}

CYSP_INLINE void cysp_session_end_upheaval(void)
{
    CYSP_BARRIER();
    cysp_session.upheavals--;
}

/* An NMI or a fault that finds interrupts masked may have broken into the core itself. */
CYSP_INLINE bool cysp_may_have_broken_in(uint32_t mask)
{
    return mask && cysp_port_exception() - 1 < CYSP_EXCEPTION_HARD_FAULT;
}

/* It differs between builds, as RAM may outlive the firmware that filled it. */
#define CYSP_STARTED ((uintptr_t)cysp_session_notify ^ 0xC1C59A00U)

/* Masks interrupts if there is a session for this caller to act on. */
bool cysp_session_lock(uint32_t *mask);

/* For adapters whose originals need no start: starts the session unless it ever has been. */
void cysp_session_start_unasked(void);

/* Call these with interrupts masked. */
void cysp_session_join(struct cysp_part *part);
void cysp_session_notify(enum cysp_notice notice, uintptr_t stack);
void cysp_session_reset(enum cysp_notice notice);

/* Time spent running since the last reset, up to the clock's latest reading. */
uint64_t cysp_session_elapsed(void);

#endif
