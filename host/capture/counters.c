/* SPDX-License-Identifier: MIT */
#include "capture/counters.h"

#include "support/arithmetic.h"
#include "support/text.h"

#include <cycspan/counter_layout.h>

#include <math.h>

#include <libiberty/libiberty.h>

static uint64_t fraction_to_ns(long double units, uint64_t hz)
{
    long double ns = roundl(units * NS_IN_A_SECOND / (long double)hz);
    return ns < (long double)UINT64_MAX ? (uint64_t)ns : UINT64_MAX;
}

static void read_samples(const uint64_t *fields, struct profile_counter *row)
{
    row->samples = fields[CYSP_STATS_COUNT];
    row->total = fields[CYSP_STATS_TOTAL];
    row->min = fields[CYSP_STATS_MIN];
    row->max = fields[CYSP_STATS_MAX];
    long double count = (long double)row->samples;
    row->mean_ns = fraction_to_ns((long double)row->total / count, row->hz);

    /* Subtracted in integers, since the two terms may agree in all but their last digits. */
    uint128 squares =
        (uint128)fields[CYSP_STATS_SQUARES_HIGH] << 64 | fields[CYSP_STATS_SQUARES_LOW];
    uint128 squared = (uint128)row->total * row->total;
    uint128 excess = squares - squared / row->samples;
    long double spread = (long double)excess - (long double)(squared % row->samples) / count;
    row->deviation_ns =
        row->samples > 1 && spread > 0 ? fraction_to_ns(sqrtl(spread / (count - 1)), row->hz) : 0;
}

/* Returns whether the counter has events that no clock timed. */
static bool add_counter(const struct dump *dump, const struct dump_line *line,
                        uint64_t header_flags, struct profile *profile)
{
    uint64_t fields[CYSP_COUNTER_FIELDS];
    for (size_t i = 0; i < CYSP_COUNTER_FIELDS; i++) {
        fields[i] = dump_field(dump, line, i);
    }
    if (fields[CYSP_COUNTER_FIELD_KIND] > PROFILE_INTERVAL) {
        profile_add_loss(profile, "damaged_line", 1);
        return false;
    }
    uint64_t flags = fields[CYSP_COUNTER_FIELD_FLAGS];
    const uint64_t *percentiles = fields + CYSP_COUNTER_FIELD_PERCENTILES_NS;
    struct profile_counter *row = ARRAY_PUSH(profile->counters);
    *row = (struct profile_counter){
        .name = xstrdup(line->text ? line->text : ""),
        .kind = (enum profile_counter_kind)fields[CYSP_COUNTER_FIELD_KIND],
        .handle = fields[CYSP_COUNTER_FIELD_HANDLE],
        .events = fields[CYSP_COUNTER_FIELD_EVENTS],
        .hz = fields[CYSP_COUNTER_FIELD_HZ],
        .budget_us = fields[CYSP_COUNTER_FIELD_BUDGET_US],
        .overruns = fields[CYSP_COUNTER_FIELD_OVERRUNS],
        .has_percentiles = flags & CYSP_COUNTER_HAS_PERCENTILES,
        .p50_ns = percentiles[0],
        .p99_ns = percentiles[1],
        .p999_ns = percentiles[2],
        .flags =
            (flags & (CYSP_COUNTER_LOWER_BOUND | CYSP_COUNTER_UNTIMED) ? PROFILE_LOWER_BOUND : 0) |
            (flags & CYSP_COUNTER_ESTIMATE ? PROFILE_ESTIMATE : 0),
    };
    if (row->hz && fields[CYSP_COUNTER_FIELD_SAMPLES + CYSP_STATS_COUNT]) {
        read_samples(fields + CYSP_COUNTER_FIELD_SAMPLES, row);
        row->flags |= header_flags & CYSP_HEADER_CLOCK_HALTED ? PROFILE_LOWER_BOUND : 0;
        row->flags |= header_flags & CYSP_HEADER_RATE_LOST ? PROFILE_ESTIMATE : 0;
    }
    return flags & CYSP_COUNTER_UNTIMED;
}

/* The first two doublings have bins one unit uint128. */
static uint64_t start_of_bin(uint64_t bin)
{
    const uint64_t octave = CYSP_COUNTER_OCTAVE_BINS;
    return bin < octave ? bin : (octave + bin % octave) << (bin / octave - 1);
}

/* Bins are dropped if their counter's line was lost, or it was reset to other units meanwhile. */
static void add_bins(const struct dump *dump, const struct dump_line *line, struct profile *profile)
{
    struct profile_counter *row = profile->counters.count ? &ARRAY_LAST(profile->counters) : NULL;
    uint64_t hz = dump_field(dump, line, CYSP_BINS_HZ);
    uint64_t first = dump_field(dump, line, CYSP_BINS_FIRST);
    if (!hz || first > CYSP_COUNTER_BINS - CYSP_COUNTER_OCTAVE_BINS) {
        profile_add_loss(profile, "damaged_line", 1);
        return;
    }
    if (!row || row->handle != dump_field(dump, line, CYSP_BINS_HANDLE) ||
        (row->histogram_hz && row->histogram_hz != hz)) {
        return;
    }
    row->histogram_hz = hz;
    for (size_t i = 0; i < CYSP_COUNTER_OCTAVE_BINS; i++) {
        uint64_t count = dump_field(dump, line, CYSP_BINS_COUNTS + i);
        if (count) {
            *ARRAY_PUSH(row->histogram) =
                (struct profile_bin){start_of_bin(first + i), start_of_bin(first + i + 1), count};
        }
    }
}

static void add_latency(const struct dump *dump, const struct dump_line *line,
                        struct profile *profile)
{
    static const unsigned limits[] = {CYSP_LATENCY_LIMITS_US};
    for (size_t i = 0; i < CYSP_LATENCY_BUCKETS; i++) {
        bool is_last = i == COUNT_OF(limits);
        *ARRAY_PUSH(profile->latency) = (struct profile_tally){
            text_format("%s_%u_us", is_last ? "over" : "up_to", limits[i - is_last]),
            dump_field(dump, line, i)};
    }
}

void counters_read_dump(const struct dump *dump, const struct header *header,
                        struct profile *profile)
{
    bool has_untimed = false;
    for (size_t i = 0; i < dump->lines.count; i++) {
        const struct dump_line *line = &dump->lines.items[i];
        if (line->type == CYSP_LINE_COUNTER) {
            has_untimed |= add_counter(dump, line, header->flags, profile);
        } else if (line->type == CYSP_LINE_COUNTER_BINS) {
            add_bins(dump, line, profile);
        } else if (line->type == CYSP_LINE_LATENCY && !profile->latency.count) {
            add_latency(dump, line, profile);
        } else if (line->type == CYSP_LINE_COUNTER_POOL) {
            profile_add_loss(profile, "counter_pool_full",
                             dump_field(dump, line, CYSP_COUNTER_POOL_FULL));
            profile_add_loss(profile, "counter_call_refused",
                             dump_field(dump, line, CYSP_COUNTER_POOL_UNPRIVILEGED));
        }
    }
    if (has_untimed) {
        profile_add_note(
            profile,
            "Some named counters have events that were not timed: they came before "
            "cysp_start, or their given times ran backwards or were mixed with the clock's.");
    }
}
