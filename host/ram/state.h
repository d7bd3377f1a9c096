/* SPDX-License-Identifier: MIT */
/* What the files of this folder share about the core's state. */
#ifndef CYCSPAN_RAM_STATE_H
#define CYCSPAN_RAM_STATE_H

#include "ram/sandbox.h"

#include <cycspan/ram_format.h>

#define RAM_EVERY_LAYOUT(X)                                                                        \
    CYSP_SESSION_LAYOUT(X) CYSP_PROFILER_LAYOUT(X) CYSP_EVENT_TOTALS_LAYOUT(X) CYSP_TRACE_LAYOUT(X)

enum {
    RAM_MOST_STATE_BYTES = 32 << 20
};

/* What the build lacks is 0. */
struct ram_layout {
#define X(name, value) uint32_t name;
    RAM_EVERY_LAYOUT(X)
#undef X
};

struct ram_state {
    const struct ram_source *source;
    const struct image *image;
    struct sandbox *box;
    struct ram_layout at;
    uint32_t session, clock, profiler, trace; /* addresses; 0 if not linked */
    bool was_running, was_busy;
    uint64_t clock_count; /* the last moment that RAM knows of */
    uint8_t *row_flags;   /* enum cysp_function_flag for each record, if the profiler has joined */
    /* The running call, whose self time may show that more time has passed. */
    uint32_t running_record;
    bool may_be_later;
    bool *is_running_row; /* for each record: it has a call open in the running context */
    int64_t unspent;      /* of the last pair of hooks' cost, at the most */
    uint64_t taken_back;  /* from the running call, for that reason; it goes to [profiler] */
};

/* find.c. The address is 0 if the image has no core. */
bool ram_find_state(struct ram_state *state, struct ram_ranges *ranges, struct error *error);
uint32_t ram_signature_address(const struct image *image);

/* ram.c */
bool ram_is_signature(const struct cysp_signature *signature);

/* profiler.c: brings the function profiler to where a pause at that last moment would have. */
void ram_profiler_settle(struct ram_state *state);
void ram_profiler_advance(struct ram_state *state, uint64_t cycles);
void ram_profiler_lower_row(struct ram_state *state, uint32_t record, uint64_t *fields);
void ram_profiler_read_stacks(const struct ram_state *state, struct profile_halt *halt);

/* ring.c: readies the kept iterations for reading, and reads the ring in use. */
void ram_ring_read(const struct ram_state *state, struct profile_halt *halt);

#endif
