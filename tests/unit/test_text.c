/* SPDX-License-Identifier: MIT */
#include "export/common/figures.h"
#include "support/suggest.h"
#include "support/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>
#include <jansson.h>

static void expect_printable(const char *text, const char *expected)
{
    char *printable = text_printable(text);
    assert_string_equal(printable, expected);
    free(printable);
}

static void only_harmless_text_is_printed_as_it_is(void **state)
{
    (void)state;
    expect_printable("größe<温度>", "größe<温度>");
    expect_printable("a\033[2J\r\n\177", "a\\x1b[2J\\x0d\\x0a\\x7f");
    expect_printable("\xc2\x9b", "\\xc2\\x9b");          /* CSI */
    expect_printable("\xe2\x80\xa8", "\\xe2\\x80\\xa8"); /* line separator */
    expect_printable("\xc0\x9b", "\\xc0\\x9b");          /* an overlong ESC */
    expect_printable("\xed\xa0\x80", "\\xed\\xa0\\x80"); /* a surrogate */
    expect_printable("cut\xe2\x82", "cut\\xe2\\x82");
}

static void any_bytes_survive_the_trip_through_utf8(void **state)
{
    (void)state;
    static const char alphabet[] = "\\\\xx5ce90\xc3\xa9\xe2\xed\xa0\xf0\xf4\x90\x80\xff";
    unsigned seed = 1;
    for (int round = 0; round < 50000; round++) {
        char text[9] = {0};
        for (size_t i = 0; i + 1 < sizeof text; i++) {
            text[i] = alphabet[(size_t)rand_r(&seed) % (sizeof alphabet - 1)];
        }
        char *utf8 = text_to_utf8(text);
        json_t *checked = json_string(utf8);
        assert_non_null(checked);
        char *back = text_from_utf8(utf8);
        assert_string_equal(back, text);
        json_decref(checked);
        free(back);
        free(utf8);
    }
}

static void text_is_cut_between_characters(void **state)
{
    (void)state;
    assert_int_equal(text_width("ö温a"), 4);
    assert_int_equal(text_fit("ö温a", 2), 2);
    assert_int_equal(text_fit("ö温a", 3), 5);
}

static const char *suggest(const char *typed)
{
    static const char *const words[] = {"run", "report", "max-cycles", "json"};
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        suggestion_consider(&suggestion, words[i]);
    }
    return suggestion.best;
}

static void only_near_words_are_suggested(void **state)
{
    (void)state;
    assert_string_equal(suggest("rnu"), "run");
    assert_string_equal(suggest("REPROT"), "report");
    assert_string_equal(suggest("max_cycle"), "max-cycles");
    assert_string_equal(suggest("max"), "max-cycles");
    assert_null(suggest("flame"));
    assert_null(suggest(""));
}

static void figures_read_well_at_their_edges(void **state)
{
    (void)state;
    const struct profile gigahertz = {.time = PROFILE_TIME_ONE_RATE, .clock_hz = 1000000000};
    assert_string_equal(figure_count(999).text, "999");
    assert_string_equal(figure_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(figure_share(1, 100000).text, "<0.1%");
    assert_string_equal(figure_share(0, 0).text, "-");
    assert_string_equal(figure_rate(32768).text, "32.768 kHz");
    assert_string_equal(figure_time(&gigahertz, 999499, 0).text, "999 us");
    assert_string_equal(figure_time(&gigahertz, 999999, 0).text, "1.00 ms");
    assert_string_equal(figure_time(&gigahertz, 3600000000000, 0).text, "3600 s");
    assert_string_equal(figure_time(&(struct profile){0}, 5, 5).text, "-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_harmless_text_is_printed_as_it_is),
        cmocka_unit_test(any_bytes_survive_the_trip_through_utf8),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(only_near_words_are_suggested),
        cmocka_unit_test(figures_read_well_at_their_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
