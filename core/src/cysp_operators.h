/* SPDX-License-Identifier: MIT */
/* What the files of operator events share. Call with interrupts masked, unless noted. */
#ifndef CYSP_OPERATORS_INTERNAL_H
#define CYSP_OPERATORS_INTERNAL_H

#include "cysp_session.h"

#include <cycspan/operators.h>

/* Reached only through a table's sweep, so that firmware without one links no counter driver. */
struct cysp_sweep_calls {
    void (*begin)(struct cysp_operators *self, uint32_t handle);
    /* Reads the counters, then has the event tallied. */
    void (*end)(struct cysp_operators *self, uint32_t handle, struct cysp_operator_event *event);
    void (*next_inference)(struct cysp_operator_sweep *sweep);
    void (*reset)(struct cysp_operator_table *table);
    /* The counters run on through a stop or a reset, so events open across one give no sample. */
    void (*drop_spans)(struct cysp_operator_sweep *sweep);
};

CYSP_INLINE bool cysp_operator_is_fast(const struct cysp_operator_event *event)
{
    return event->state % 4 == 0;
}

CYSP_INLINE bool cysp_operator_is_open(const struct cysp_operator_event *event)
{
    return cysp_operator_is_fast(event) || event->state == CYSP_OPERATOR_OPEN;
}

CYSP_INLINE uint64_t cysp_operator_position(const struct cysp_operators *self,
                                            const struct cysp_operator_event *event)
{
    return event < self->fresh ? event->position
                               : self->fresh_position + (size_t)(event - self->fresh);
}

/* Row 0 is for the tags that found no room. */
CYSP_INLINE uint32_t cysp_operator_rows_used(const struct cysp_operator_table *table)
{
    return CYSP_OPERATOR_ROWS((uint32_t)table->operators, table->tags);
}

/* ---- cysp_operators.c: the log ---- */

/* Takes every open event off the fast path, and gives it a 64-bit beginning. */
void cysp_operators_widen(struct cysp_operators *self);
/* At a stop or a reset, which may have broken into a begin. */
void cysp_operators_note_break(struct cysp_operators *self, bool is_reset);

/* ---- cysp_operator_rows.c: the table ---- */

bool cysp_operator_tags_match(const char *first, const char *second);

/* The event's row, made if need be. */
struct cysp_operator_row *cysp_operator_row_of(struct cysp_operators *self,
                                               const struct cysp_operator_event *event);

/* Adds an event that lasted `event->cycles` to its row, and returns that. */
struct cysp_operator_row *cysp_operator_tally(struct cysp_operators *self,
                                              struct cysp_operator_event *event);

/* Likewise, if the fast path has ended it and nothing has tallied it yet. */
void cysp_operator_tally_if_ended(struct cysp_operators *self, struct cysp_operator_event *event);

/* For the recorder's owner: tallies all that the fast path has ended, and says if a fresh event is
 * open. It masks interrupts itself, a few events at a time. */
bool cysp_operators_settle(struct cysp_operators *self);

/* Likewise before the log is emptied, and forgets the rows' sums for this inference. */
bool cysp_operators_end_inference(struct cysp_operators *self);

/* ---- cysp_operator_part.c: the session ---- */

void cysp_operator_table_join(struct cysp_operator_table *table);

/* Whether the recorder is open. It masks interrupts itself, and does not look at `self`. */
bool cysp_operators_is_listed(const struct cysp_operators *self);

/* Whether the clock may have wrapped unseen, or was disturbed, during the table's events. */
bool cysp_operator_table_in_doubt(const struct cysp_operator_table *table);

#endif
