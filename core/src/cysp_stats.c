/* SPDX-License-Identifier: MIT */
#include "cysp_internal.h"

#include <cycspan/stats.h>

#if CYSP_CFG_ENABLE

enum {
    MIN,
    MAX,
    SQUARES_WORDS = 4,
    BIG_WORDS = 11 /* 64 bits squared, times two counts and a 32-bit divisor squared */
};

/* An unsigned integer, low word first. Words from `length` on are not kept. */
struct big {
    uint32_t words[BIG_WORDS + 2];
    unsigned length;
};

/* sum += words * factor, modulo the sum's length. */
CYSP_NO_INSTRUMENT static void multiply_add(uint32_t *sum, unsigned sum_length,
                                            const uint32_t *words, unsigned length, uint64_t factor)
{
    for (unsigned shift = 0; factor; shift++, factor >>= 32) {
        uint64_t carry = 0;
        for (unsigned i = 0; i + shift < sum_length; i++, carry >>= 32) {
            carry += sum[i + shift];
            carry += i < length ? (uint64_t)words[i] * (uint32_t)factor : 0;
            sum[i + shift] = (uint32_t)carry;
        }
    }
}

/* As one plain number. */
CYSP_CODE static void get_squares(const struct cysp_stats *stats, uint32_t words[SQUARES_WORDS])
{
    words[0] = stats->squares[0];
    words[1] = stats->squares[1];
    words[2] = words[3] = 0;
    multiply_add(words, SQUARES_WORDS, stats->squares + 2, 2, UINT64_C(1) << 62);
}

CYSP_CODE static void set_squares(struct cysp_stats *stats, const uint32_t words[SQUARES_WORDS])
{
    stats->squares[0] = words[0];
    stats->squares[1] = words[1] << 2 >> 2;
    stats->squares[2] = words[1] >> 30 | words[2] << 2;
    stats->squares[3] = words[2] >> 30 | words[3] << 2;
}

/* big = words * factor. `words` may be the big's own. */
CYSP_CODE static void big_set(struct big *big, const uint32_t *words, unsigned length,
                              uint64_t factor)
{
    volatile uint32_t *result = big->words; /* or the loop becomes a call to memcpy */
    uint32_t product[BIG_WORDS + 2];
    cysp_zero(product, (length + 2) * sizeof *product);
    multiply_add(product, length + 2, words, length, factor);
    big->length = 0;
    for (unsigned i = 0; i < length + 2; i++) {
        result[i] = product[i];
        big->length = product[i] ? i + 1 : big->length;
    }
}

CYSP_CODE static void big_multiply(struct big *big, uint64_t factor)
{
    big_set(big, big->words, big->length, factor);
}

CYSP_CODE static bool big_exceeds(const struct big *a, const struct big *b)
{
    if (a->length != b->length) {
        return a->length > b->length;
    }
    for (unsigned i = a->length; i--;) {
        if (a->words[i] != b->words[i]) {
            return a->words[i] > b->words[i];
        }
    }
    return false;
}

/* Of a number that is not 0. */
CYSP_CODE static unsigned big_bits(const struct big *big)
{
    unsigned bits = 32 * (big->length - 1);
    for (uint32_t top = big->words[big->length - 1]; top; top >>= 1) {
        bits++;
    }
    return bits;
}

/* `a` is not less than `b`. */
CYSP_CODE static void big_subtract(struct big *a, const struct big *b)
{
    uint32_t borrow = 0;
    for (unsigned i = 0; i < a->length; i++) {
        uint64_t word = (uint64_t)a->words[i] - (i < b->length ? b->words[i] : 0) - borrow;
        a->words[i] = (uint32_t)word;
        borrow = (uint32_t)(word >> 63);
    }
}

/* The `power`th root of above / below, times multiplier / divisor. It is found doubled, a bit at
 * a time, and then halved to round it. */
CYSP_CODE static uint64_t root(struct big *above, struct big *below, unsigned power,
                               uint32_t multiplier, uint32_t divisor)
{
    for (unsigned i = 0; i < power; i++) {
        big_multiply(above, 2 * (uint64_t)multiplier);
        big_multiply(below, divisor);
    }
    if (!below->length || big_exceeds(below, above)) {
        return 0;
    }
    unsigned bits = (big_bits(above) - big_bits(below)) / power + 1;
    uint64_t doubled = 0;
    for (uint64_t bit = UINT64_C(1) << (bits < 64 ? bits - 1 : 63); bit; bit >>= 1) {
        struct big trial;
        big_set(&trial, below->words, below->length, doubled | bit);
        if (power == 2) {
            big_multiply(&trial, doubled | bit);
        }
        doubled |= big_exceeds(&trial, above) ? 0 : bit;
    }
    return doubled == UINT64_MAX ? doubled : doubled / 2 + doubled % 2;
}

CYSP_CODE uint64_t cysp_stats_mean(const struct cysp_stats *stats, uint32_t multiplier,
                                   uint32_t divisor)
{
    struct big total, count;
    big_set(&total, stats->total, 2, 1);
    big_set(&count, stats->count, 2, 1);
    return root(&total, &count, 1, multiplier, divisor);
}

CYSP_CODE uint64_t cysp_stats_deviation(const struct cysp_stats *stats, uint32_t multiplier,
                                        uint32_t divisor)
{
    /* The variance is (n * squares - total^2) / (n * (n - 1)). */
    struct big spread, other;
    uint32_t squares[SQUARES_WORDS];
    get_squares(stats, squares);
    big_set(&spread, squares, SQUARES_WORDS, cysp_stats_count(stats));
    big_set(&other, stats->total, 2, cysp_stats_total(stats));
    big_subtract(&spread, &other);
    big_set(&other, stats->count, 2, cysp_stats_count(stats) - 1);
    return root(&spread, &other, 2, multiplier, divisor);
}

CYSP_CODE uint64_t cysp_stats_convert(uint64_t value, uint32_t multiplier, uint32_t divisor)
{
    if (!divisor) {
        return 0;
    }
    uint64_t whole = value, part = 0;
    if (multiplier % divisor) {
        whole = value / divisor;
        part = (value % divisor * multiplier + divisor / 2) / divisor;
    } else {
        multiplier /= divisor;
    }
    uint64_t low = (whole & UINT32_MAX) * multiplier + part;
    uint64_t high = (whole >> 32) * multiplier + (low >> 32);
    return high >> 32 ? UINT64_MAX : high << 32 | (uint32_t)low;
}

CYSP_INLINE uint64_t from_key(uint32_t key, uint32_t low)
{
    return key < CYSP_STATS_NARROW ? key : (uint64_t)(key - CYSP_STATS_NARROW) << 32 | low;
}

CYSP_INLINE uint32_t to_key(uint64_t value)
{
    return value < CYSP_STATS_NARROW ? (uint32_t)value
                                     : CYSP_STATS_NARROW + (uint32_t)(value >> 32);
}

CYSP_CODE uint64_t cysp_stats_min(const struct cysp_stats *stats)
{
    return cysp_stats_count(stats) ? from_key(~stats->not_min_key, stats->wide_lows[MIN]) : 0;
}

CYSP_CODE uint64_t cysp_stats_max(const struct cysp_stats *stats)
{
    return from_key(stats->max_key, stats->wide_lows[MAX]);
}

CYSP_INLINE void split(uint32_t words[2], uint64_t value)
{
    words[0] = (uint32_t)value;
    words[1] = (uint32_t)(value >> 32);
}

CYSP_CODE static void set_extremes(struct cysp_stats *stats, uint64_t min, uint64_t max)
{
    stats->not_min_key = ~to_key(min);
    stats->max_key = to_key(max);
    stats->wide_lows[MIN] = (uint32_t)min;
    stats->wide_lows[MAX] = (uint32_t)max;
}

CYSP_NO_INSTRUMENT bool cysp_stats_add(struct cysp_stats *stats, uint64_t sample)
{
    uint64_t total = cysp_stats_total(stats) + sample;
    if ((total | sample) > CYSP_STATS_LARGEST) {
        return false;
    }
    if (sample < CYSP_STATS_NARROW) {
        cysp_stats_add_narrow(stats, (uint32_t)sample);
        return true;
    }
    uint64_t count = cysp_stats_count(stats);
    uint64_t min = cysp_stats_min(stats), max = cysp_stats_max(stats);
    set_extremes(stats, count && min < sample ? min : sample, max > sample ? max : sample);
    split(stats->count, count + 1);
    split(stats->total, total);
    uint32_t words[2], squares[SQUARES_WORDS];
    split(words, sample);
    get_squares(stats, squares);
    multiply_add(squares, SQUARES_WORDS, words, 2, sample);
    set_squares(stats, squares);
    return true;
}

CYSP_CODE bool cysp_stats_scale(struct cysp_stats *stats, uint32_t factor)
{
    uint64_t total = cysp_stats_convert(cysp_stats_total(stats), factor, 1);
    if (total > CYSP_STATS_LARGEST) {
        return false;
    }
    if (total) {
        set_extremes(stats, cysp_stats_min(stats) * factor, cysp_stats_max(stats) * factor);
        split(stats->total, total);
        uint32_t squares[SQUARES_WORDS], scaled[SQUARES_WORDS];
        get_squares(stats, squares);
        cysp_zero(scaled, sizeof scaled);
        multiply_add(scaled, SQUARES_WORDS, squares, SQUARES_WORDS, (uint64_t)factor * factor);
        set_squares(stats, scaled);
    }
    return true;
}

CYSP_CODE void cysp_stats_clear(struct cysp_stats *stats)
{
    cysp_zero(stats, sizeof *stats);
}

CYSP_CODE void cysp_stats_copy(struct cysp_stats *to, const struct cysp_stats *from)
{
    typedef volatile uint32_t __attribute__((may_alias)) word;
    uint32_t mask = cysp_port_lock();
    for (size_t i = 0; i < sizeof *to / sizeof(word); i++) {
        ((word *)to)[i] = ((const word *)from)[i];
    }
    cysp_port_unlock(mask);
}

CYSP_CODE void cysp_stats_fields(const struct cysp_stats *stats, uint64_t *fields)
{
    uint32_t squares[SQUARES_WORDS];
    get_squares(stats, squares);
    fields[CYSP_STATS_COUNT] = cysp_stats_count(stats);
    fields[CYSP_STATS_TOTAL] = cysp_stats_total(stats);
    fields[CYSP_STATS_MIN] = cysp_stats_min(stats);
    fields[CYSP_STATS_MAX] = cysp_stats_max(stats);
    fields[CYSP_STATS_SQUARES_LOW] = cysp_stats_join(squares);
    fields[CYSP_STATS_SQUARES_HIGH] = cysp_stats_join(squares + 2);
}

#endif
