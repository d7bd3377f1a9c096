/* SPDX-License-Identifier: MIT */
/* Consistent copies of a named counter, and its line in a capture. */
#include "cysp_counters.h"

#if CYSP_CFG_ENABLE

_Static_assert((int)CYSP_COUNTER_FIELDS <= (int)CYSP_LINE_FIELDS, "a counter fits a line");

CYSP_CODE static bool copy(uintptr_t handle, struct cysp_counter_reading *reading, bool with_watch)
{
    cysp_zero(reading, sizeof *reading);
    const struct cysp_counter_head *head = cysp_counter_find(handle);
    if (!head) {
        return false;
    }
    reading->name = head->name;
    reading->kind = (enum cysp_counter_kind)head->kind;
    reading->flags = head->flags;
    if (head->kind == CYSP_COUNTER_COUNT) {
        reading->events = cysp_stats_join(head->words);
        return true;
    }
    const struct cysp_counter_timed *timed = cysp_counter_timed(head);
    const struct cysp_counter_watch *watch = timed->watch;
    cysp_stats_copy(&reading->samples, &timed->samples);
    reading->events = cysp_stats_count(&reading->samples) + head->words[CYSP_COUNTER_UNSAMPLED];
    reading->hz = timed->hz;
    if (watch && with_watch) {
        cysp_counter_watch_read(watch, reading);
    }
    return true;
}

CYSP_CODE static bool are_equal(const struct cysp_counter_reading *a,
                                const struct cysp_counter_reading *b)
{
    unsigned differences = 0;
    for (size_t i = 0; i < sizeof *a; i++) {
        differences |= ((const volatile uint8_t *)a)[i] ^ ((const volatile uint8_t *)b)[i];
    }
    return !differences;
}

/* Without privilege the lock does nothing, so a copy stands only if the next one agrees. */
CYSP_CODE static bool read(cysp_counter_t counter, struct cysp_counter_reading *reading,
                           bool with_watch)
{
    for (;;) {
        uint32_t mask = cysp_port_lock();
        bool is_current = copy((uintptr_t)counter, reading, with_watch);
        cysp_port_unlock(mask);
        if (cysp_port_is_privileged()) {
            return is_current;
        }
        struct cysp_counter_reading again;
        copy((uintptr_t)counter, &again, with_watch);
        if (are_equal(reading, &again)) {
            return is_current;
        }
    }
}

CYSP_CODE bool cysp_counter_read(cysp_counter_t counter, struct cysp_counter_reading *reading)
{
    return reading && read(counter, reading, true);
}

CYSP_CODE uint64_t cysp_counter_events(cysp_counter_t counter)
{
    struct cysp_counter_reading reading;
    read(counter, &reading, false);
    return reading.events;
}

CYSP_CODE uint64_t cysp_counter_mean_ns(cysp_counter_t counter)
{
    struct cysp_counter_reading reading;
    read(counter, &reading, false);
    return cysp_stats_mean(&reading.samples, CYSP_NS_HZ, reading.hz);
}

void cysp_counter_read_row(uintptr_t handle, struct cysp_line *line);

CYSP_COLD_LANDMARK void cysp_counter_read_row(uintptr_t handle, struct cysp_line *line)
{
    struct cysp_counter_reading reading;
    copy(handle, &reading, true);
    uint64_t *fields = line->fields;
    line->type = CYSP_LINE_COUNTER;
    line->count = reading.kind == CYSP_COUNTER_COUNT ? CYSP_COUNTER_FIELD_HZ : CYSP_COUNTER_FIELDS;
    line->text = reading.name;
    fields[CYSP_COUNTER_FIELD_HANDLE] = handle;
    fields[CYSP_COUNTER_FIELD_KIND] = reading.kind;
    fields[CYSP_COUNTER_FIELD_FLAGS] = reading.flags;
    fields[CYSP_COUNTER_FIELD_EVENTS] = reading.events;
    fields[CYSP_COUNTER_FIELD_HZ] = reading.hz;
    cysp_stats_fields(&reading.samples, fields + CYSP_COUNTER_FIELD_SAMPLES);
    fields[CYSP_COUNTER_FIELD_BUDGET_US] = reading.budget_us;
    fields[CYSP_COUNTER_FIELD_OVERRUNS] = reading.overruns;
    for (unsigned i = 0; i < CYSP_COUNTER_PERCENTILES; i++) {
        fields[CYSP_COUNTER_FIELD_PERCENTILES_NS + i] =
            ((volatile uint64_t *)reading.percentiles_ns)[i];
    }
}

/* NULL unless the counter still exists, and has a histogram with samples. */
CYSP_INLINE const struct cysp_counter_histogram *histogram_of(uintptr_t handle)
{
    const struct cysp_counter_head *head = cysp_counter_find(handle);
    const struct cysp_counter_watch *watch =
        head && head->kind != CYSP_COUNTER_COUNT ? cysp_counter_timed(head)->watch : NULL;
    return watch && watch->histogram && watch->histogram->hz ? watch->histogram : NULL;
}

CYSP_CODE static void read_bins(uintptr_t handle, uint32_t first, struct cysp_line *line)
{
    const struct cysp_counter_histogram *histogram = histogram_of(handle);
    line->count = CYSP_BINS_COUNTS + CYSP_COUNTER_OCTAVE_BINS;
    line->fields[CYSP_BINS_HANDLE] = handle;
    line->fields[CYSP_BINS_HZ] = histogram->hz;
    line->fields[CYSP_BINS_FIRST] = first;
    for (uint32_t i = 0; i < CYSP_COUNTER_OCTAVE_BINS; i++) {
        uint64_t count = (uint64_t)histogram->high[first + i] << 32 | histogram->low[first + i];
        line->fields[CYSP_BINS_COUNTS + i] = count;
        line->type = count ? CYSP_LINE_COUNTER_BINS : line->type;
    }
}

/* A counter takes one index, and then one for each doubling of its histogram. */
CYSP_CODE bool cysp_counters_read_line(uint32_t index, struct cysp_line *line)
{
    static struct cysp_counter_cursor cursor;
    static uintptr_t handle;
    static uint32_t passed, next_bin;
    if (index <= passed) { /* a new dump, or one that another has broken into */
        cursor.head = NULL;
        handle = passed = 0;
    }
    if (index == 0) {
        line->type = CYSP_LINE_COUNTER_POOL;
        line->count = CYSP_COUNTER_POOL_FIELDS;
        line->fields[CYSP_COUNTER_POOL_FULL] = cysp_counters.refusals[CYSP_COUNTER_POOL_FULL];
        line->fields[CYSP_COUNTER_POOL_UNPRIVILEGED] =
            cysp_counters.refusals[CYSP_COUNTER_POOL_UNPRIVILEGED];
        return true;
    }
    for (; passed < index; passed++) {
        if (next_bin < CYSP_COUNTER_BINS && histogram_of(handle)) {
            next_bin += CYSP_COUNTER_OCTAVE_BINS;
        } else {
            handle = cysp_counter_next(&cursor);
            next_bin = 0;
        }
    }
    if (next_bin) {
        read_bins(handle, next_bin - CYSP_COUNTER_OCTAVE_BINS, line);
    } else if (handle) {
        cysp_counter_read_row(handle, line);
    }
    return handle != 0;
}

#endif
