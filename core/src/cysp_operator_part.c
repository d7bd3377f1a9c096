/* SPDX-License-Identifier: MIT */
/* Operator tables as a part of the session: its notices, and their lines in a dump. */
#include "cysp_clock.h"
#include "cysp_operators.h"

#if CYSP_CFG_ENABLE

static struct cysp_operator_table *tables;

/* A dump takes one step with interrupts masked: an event, or a line. A recorder may be closed
 * between steps, so it is known by its number. */
static struct {
    struct cysp_operator_table *table;
    uint32_t owner, event, row, column;
} cursor;

CYSP_CODE bool cysp_operators_is_listed(const struct cysp_operators *self)
{
    bool is_listed = false;
    uint32_t mask = cysp_port_lock();
    for (const struct cysp_operator_table *table = tables; table; table = table->next) {
        for (const struct cysp_operators *other = table->recorders; other; other = other->sibling) {
            is_listed |= other == self;
        }
    }
    cysp_port_unlock(mask);
    return is_listed;
}

CYSP_CODE bool cysp_operator_table_in_doubt(const struct cysp_operator_table *table)
{
    bool is_narrow = cysp_clock.kind > CYSP_CLOCK_PMU && cysp_clock.main.counter.period;
    return table->has_lost_time || (is_narrow && !(cysp_session.flags & CYSP_HEADER_TICKED));
}

/* Open events carry on, timed from now. */
CYSP_CODE static void reset_recorder(struct cysp_operators *self)
{
    for (struct cysp_operator_event *event = self->log; event != self->next; event++) {
        event->state = cysp_operator_is_open(event) ? CYSP_OPERATOR_OPEN : CYSP_OPERATOR_DROPPED;
        event->cycles = 0;
    }
    self->total_cycles = self->unlisted = 0;
    self->last_row = self->table->rows;
}

CYSP_CODE static void reset_table(struct cysp_operator_table *table)
{
    if (table->sweep) {
        table->sweep->calls->reset(table);
    }
    cysp_zero(table->rows, sizeof *table->rows);
    table->operators = table->tags = table->positions = 0;
    table->unlisted = 0;
    *(volatile __typeof__(table->bad_handles) *)&table->bad_handles = 0; /* volatile: no memset */
    table->unrecorded = 0;
    table->has_lost_time = false;
}

CYSP_NO_INSTRUMENT static void notify(enum cysp_notice notice, uintptr_t stack)
{
    (void)stack;
    bool is_reset = notice == CYSP_RESET || notice == CYSP_EVENTS_CHANGED;
    for (struct cysp_operator_table *table = tables; table; table = table->next) {
        for (struct cysp_operators *self = table->recorders; self; self = self->sibling) {
            cysp_operators_widen(self);
            if (is_reset || notice == CYSP_STOPPING) {
                cysp_operators_note_break(self, is_reset);
            }
            if (is_reset) {
                reset_recorder(self);
            } else if (notice == CYSP_STOPPING) {
                self->limit = NULL;
            }
        }
        if (table->sweep && (is_reset || notice == CYSP_STOPPING)) {
            table->sweep->calls->drop_spans(table->sweep);
        }
        if (is_reset) {
            reset_table(table);
        }
        for (uint32_t row = 0; notice == CYSP_DUMPING && row < cysp_operator_rows_used(table);
             row++) {
            table->rows[row].open = 0; /* an unfinished dump may have counted them */
        }
    }
}

/* Tallies one event, or notes that it is open. False when the table's logs hold no more. */
CYSP_CODE static bool take_event(void)
{
    struct cysp_operators *self = cursor.table->recorders;
    while (self && self->owner < cursor.owner) {
        self = self->sibling;
    }
    if (!self) {
        cursor.owner = UINT32_MAX;
        return false;
    }
    cursor.event = self->owner == cursor.owner ? cursor.event : 0;
    cursor.owner = self->owner;
    if (cursor.event >= (size_t)(self->next - self->log)) {
        cursor.owner++;
        cursor.event = 0;
        return true;
    }
    struct cysp_operator_event *event = &self->log[cursor.event++];
    cysp_operator_tally_if_ended(self, event);
    if (cysp_operator_is_open(event)) {
        struct cysp_operator_row *row = cysp_operator_row_of(self, event);
        row->open = (uint16_t)(row->open + (row->open != UINT16_MAX));
    }
    return true;
}

CYSP_CODE static void read_row(struct cysp_operator_row *row, struct cysp_line *line)
{
    line->type = CYSP_LINE_OPERATOR;
    line->count = CYSP_OPERATOR_FIELDS;
    line->text = row->tag;
    line->fields[CYSP_OPERATOR_OWNER] = row->owner;
    line->fields[CYSP_OPERATOR_POSITION] = cursor.row ? row->position : CYSP_OPERATOR_BY_TAG;
    line->fields[CYSP_OPERATOR_TAG_HASH] = cysp_text_hash(row->tag);
    line->fields[CYSP_OPERATOR_UNENDED] = (uint64_t)row->abandoned + row->open;
    cysp_stats_fields(&row->stats, &line->fields[CYSP_OPERATOR_STATS]);
    row->open = 0;
}

CYSP_CODE static void read_sum(const struct cysp_operator_sweep *sweep, uint32_t column,
                               struct cysp_line *line)
{
    const struct cysp_operator_sum *sum = &sweep->sums[cursor.row * sweep->count + column];
    line->type = CYSP_LINE_OPERATOR_SUM;
    line->count = CYSP_SUM_FIELDS;
    line->fields[CYSP_SUM_EVENT] = sweep->events[column];
    line->fields[CYSP_SUM_COUNT] = sum->count;
    line->fields[CYSP_SUM_SAMPLES] = sum->samples;
    line->fields[CYSP_SUM_IN_DOUBT] = sum->in_doubt;
}

CYSP_CODE static void read_table(const struct cysp_operator_table *table, struct cysp_line *line)
{
    line->type = CYSP_LINE_OPERATOR_TABLE;
    line->count = CYSP_OPERATOR_TABLE_FIELDS;
    line->text = table->name;
    line->fields[CYSP_OPERATOR_TABLE_UNLISTED] = table->unlisted;
    line->fields[CYSP_OPERATOR_TABLE_BAD_HANDLES] = table->bad_handles;
    line->fields[CYSP_OPERATOR_TABLE_UNRECORDED] = table->unrecorded;
    line->fields[CYSP_OPERATOR_TABLE_IN_DOUBT] = cysp_operator_table_in_doubt(table);
}

CYSP_CODE static void move_to(struct cysp_operator_table *table)
{
    cysp_zero(&cursor, sizeof cursor);
    cursor.table = table;
}

CYSP_CODE static bool read_line(uint32_t index, struct cysp_line *line)
{
    if (!index) {
        move_to(tables);
    }
    struct cysp_operator_table *table = cursor.table;
    if (!table || take_event()) {
        return table;
    }
    line->fields[CYSP_OPERATOR_TABLE_ADDRESS] = (uintptr_t)table;
    if (cursor.row >= cysp_operator_rows_used(table)) {
        read_table(table, line);
        move_to(table->next);
        return true;
    }
    line->fields[CYSP_OPERATOR_ROW] = cursor.row;
    if (cursor.column) {
        read_sum(table->sweep, cursor.column - 1, line);
    } else {
        read_row(&table->rows[cursor.row], line);
    }
    if (cursor.column++ == (table->sweep ? table->sweep->count : 0U)) {
        cursor.column = 0;
        cursor.row++;
    }
    return true;
}

CYSP_CODE void cysp_operator_table_join(struct cysp_operator_table *table)
{
    static struct cysp_part part;
    if (!tables) {
        part.notify = notify;
        part.read_line = read_line;
        cysp_session_join(&part);
    }
    struct cysp_operator_table **link = &tables;
    while (*link && *link != table) {
        link = &(*link)->next;
    }
    *link = table;
}

#endif
