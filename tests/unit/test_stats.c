/* SPDX-License-Identifier: MIT */
/* The statistics and the formatter, against 128-bit arithmetic and the C library. */
#include "cold.h"

#include <cycspan/choice.h>

#include <math.h>

__extension__ typedef unsigned __int128 wide;

static uint64_t random_bits(unsigned bits)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return bits ? (state ^ state >> 29) >> (64 - bits) : 0;
}

struct truth {
    uint64_t count, total, min, max;
    wide squares;
};

static void add(struct cysp_stats *stats, struct truth *truth, uint64_t sample)
{
    assert_true(cysp_stats_add(stats, sample));
    truth->min = !truth->count++ || sample < truth->min ? sample : truth->min;
    truth->max = sample > truth->max ? sample : truth->max;
    truth->total += sample;
    truth->squares += (wide)sample * sample;
}

static void assert_fields(const struct cysp_stats *stats, const struct truth *truth)
{
    const uint64_t expected[] = {truth->count,
                                 truth->total,
                                 truth->min,
                                 truth->max,
                                 (uint64_t)truth->squares,
                                 (uint64_t)(truth->squares >> 64)};
    uint64_t fields[COUNT_OF(expected)];
    struct cysp_stats copies[2];
    memset(copies, 0xA5, sizeof copies);
    cysp_stats_copy(copies, stats);
    assert_int_equal(*(const uint8_t *)&copies[1], 0xA5);
    cysp_stats_fields(copies, fields);
    assert_memory_equal(fields, expected, sizeof expected);
}

static uint64_t rounded(wide above, wide below)
{
    wide quotient = (2 * above + below) / (2 * below);
    return quotient > UINT64_MAX ? UINT64_MAX : (uint64_t)quotient;
}

CASE(series_of_every_width_are_exact)
{
    rig_power_on(CYSP_SIM_M4);
    for (unsigned round = 0; round < 1200; round++) {
        struct cysp_stats stats = {0};
        struct truth truth = {0};
        unsigned bits = round % 57;
        for (unsigned left = 1 + round % 11; left--;) {
            add(&stats, &truth, random_bits(random_bits(2) ? bits : bits / 2));
            assert_fields(&stats, &truth);
        }
        uint32_t multiplier = (uint32_t)random_bits(round % 33) | 1;
        uint32_t divisor = (uint32_t)random_bits(round % 31) + 1;
        wide above = (wide)truth.total * multiplier, below = (wide)truth.count * divisor;
        assert_int_equal(cysp_stats_mean(&stats, multiplier, divisor),
                         above / below >> 63 ? UINT64_MAX : rounded(above, below));
        assert_int_equal(cysp_stats_convert(truth.total, multiplier, divisor),
                         rounded(above, divisor));

        wide spread = truth.count * truth.squares - (wide)truth.total * truth.total;
        long double deviation =
            sqrtl((long double)spread / (truth.count * (truth.count - 1))) * multiplier / divisor;
        uint64_t found = cysp_stats_deviation(&stats, multiplier, divisor);
        assert_true(truth.count == 1 ? found == 0
                    : deviation >= 0x1p63L
                        ? found == UINT64_MAX
                        : fabsl(found - deviation) <= 0.5L + deviation / 0x1p61L);

        uint32_t factor = 1 + (uint32_t)random_bits(bits < 27 ? 31 : 58 - bits);
        assert_true(cysp_stats_scale(&stats, factor));
        truth = (struct truth){truth.count, truth.total * factor, truth.min * factor,
                               truth.max * factor, truth.squares * factor * factor};
        add(&stats, &truth, random_bits(31));
        assert_fields(&stats, &truth);
    }
}

CASE(every_word_carries)
{
    rig_power_on(CYSP_SIM_M4);
    struct cysp_stats stats = {0};
    struct truth truth = {0};
    add(&stats, &truth, (UINT64_C(1) << 47) - 1); /* its square is just under 2^94 */
    stats.count[0] = UINT32_MAX;
    truth.count = UINT32_MAX;
    for (uint64_t i = 0; i < 40; i++) {
        add(&stats, &truth, 0x7FFFFFFF + i % 8 / 7);
        assert_fields(&stats, &truth);
    }
    assert_int_equal(cysp_stats_mean(&stats, 1000, 1),
                     rounded((wide)truth.total * 1000, truth.count));
}

CASE(a_total_stops_short_of_63_bits)
{
    rig_power_on(CYSP_SIM_M4);
    struct cysp_stats stats = {0};
    struct truth truth = {0};
    assert_true(cysp_stats_scale(&stats, 7));
    assert_fields(&stats, &truth);
    assert_int_equal(cysp_stats_mean(&stats, 1, 1), 0);
    add(&stats, &truth, INT64_MAX - 1);
    assert_false(cysp_stats_add(&stats, UINT64_MAX));
    add(&stats, &truth, 1);
    assert_false(cysp_stats_add(&stats, 1));
    assert_false(cysp_stats_scale(&stats, 2));
    assert_true(cysp_stats_scale(&stats, 1));
    assert_fields(&stats, &truth);
    assert_int_equal(cysp_stats_deviation(&stats, UINT32_MAX, UINT32_MAX),
                     6521908912666391104); /* 2^63 - 3 over the root of 2 */
    assert_int_equal(cysp_stats_convert(5, 1, 0), 0);
}

#define assert_formats(...)                                                                        \
    (assert_int_equal(cysp_format(ours, sizeof ours, __VA_ARGS__),                                 \
                      snprintf(theirs, sizeof theirs, __VA_ARGS__)),                               \
     assert_string_equal(ours, theirs))

CASE(the_formatter_agrees_with_the_c_library)
{
    char ours[200], theirs[200];
    assert_formats("%19d|%109u", 0, 4000000000U);
    assert_formats("%10s|%-10d|%2s|%d|%ld|%lx|%05d|%03u", "a", -3, "long", INT32_MIN, -(1L << 40),
                   1UL << 40, 12, 0U);
    assert_formats("%lld %llu %i", 0LL, 1ULL << 63, INT32_MAX);
    assert_int_equal(cysp_format(ours, sizeof ours, "cut%fhere", 1.0), 3);
    assert_string_equal(ours, "cut");
    assert_int_equal(cysp_format(ours, 0, "abcd"), 4);
    assert_int_equal(cysp_format(NULL, 9, "abcd"), 4);
    assert_string_equal(ours, "cut");
    cysp_print("%s", "");
    cysp_print("%300d", 1);
    assert_int_equal(strspn(printed, " "), 299);
    assert_string_equal(printed + 299, "1");
}

CASE(names_have_their_fnv_1a_hash_and_code_its_rotating_sum)
{
    assert_int_equal(cysp_text_hash(NULL), 0x811C9DC5);
    assert_int_equal(cysp_text_hash("foobar"), 0xBF9CF968);
    /* 0x81 turns to 0x0C, and 0x0E to 0x70. */
    assert_int_equal(cysp_block_sum((const uint8_t[]){0x81, 0x02, 0x03, 0xFF}, 3), 0x73);
}

CASE(the_worst_iteration_is_the_slowest_or_the_first_over_budget)
{
    static const uint64_t times[] = {50, 50, 100, 20, 101, 300, 20};
    for (uint64_t budget = 0; budget <= 100; budget += 100) {
        struct cysp_choice choice = {.budget = budget};
        char marks[COUNT_OF(times) + 1] = "";
        for (size_t i = 0; i < COUNT_OF(times); i++) {
            marks[i] = cysp_choice_add(&choice, times[i]) ? 'w' : '.';
        }
        assert_string_equal(marks, budget ? "w.w.w.." : "w.w.ww.");
        assert_int_equal(choice.overruns, budget ? 2 : 0);
        assert_int_equal(choice.shortest, 20);
        assert_int_equal(choice.longest, 300);
    }
}

CASE(the_median_leaves_a_cold_start_in_halves_and_then_creeps)
{
    static const uint64_t medians[] = {6400, 3199, 1599, 799, 640};
    struct cysp_choice choice = {0};
    for (size_t i = 0; i < 14; i++) {
        cysp_choice_add(&choice, i ? 640 : 6400);
        assert_int_equal(choice.median, medians[i < 4 ? i : 4]);
        assert_int_equal(cysp_choice_is_typical(&choice, i ? 640 : 6400), true);
    }
    cysp_choice_add(&choice, 1000000);
    assert_int_equal(choice.median, 640 + 321);
    cysp_choice_add(&choice, 1000000);
    assert_int_equal(choice.median, 961 + 16);
    assert_false(cysp_choice_is_typical(&choice, 1000000));
    assert_int_equal(choice.typical, 640);
}

CASE(a_second_iteration_that_is_far_off_is_not_the_typical_one)
{
    struct cysp_choice choice = {0};
    cysp_choice_add(&choice, 100);
    assert_true(cysp_choice_is_typical(&choice, 100));
    cysp_choice_add(&choice, 1000);
    assert_false(cysp_choice_is_typical(&choice, 1000));
}
