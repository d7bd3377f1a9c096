/* SPDX-License-Identifier: MIT */
/* Where the adapters' text goes in firmware that has its own C library, TFLM or build ID. */
#include "core_checks.h"

#include <cycspan/operators.h>

#include <stdio.h>
#include <unistd.h>

static char logged[256];

/* TFLM's MicroPrintf. */
__attribute__((format(printf, 1, 2))) void micro_printf(const char *format,
                                                        ...) __asm__("_Z11MicroPrintfPKcz");

void micro_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(logged, sizeof logged, format, arguments);
    va_end(arguments);
}

/* A note's sizes and type, its owner, and 20 bytes. */
uint8_t cysp_build_id[] = "\4\0\0\0\24\0\0\0\3\0\0\0GNU\0\x01\x23\x45\x67\x89\xAB\xCD\xEF"
                          "0123456789:;";

TEST(standard_output_goes_by_putchar_and_others_by_write)
{
    int ends[2];
    char text[32] = "";
    int kept = dup(STDOUT_FILENO);
    assert_int_equal(pipe(ends) | fflush(stdout), 0);
    dup2(ends[1], STDOUT_FILENO);
    cysp_print("%s", "buffered");
    cysp_print_to(ends[1], "%s", "direct ");
    cysp_print_to(-1, "%s", "lost");
    fflush(stdout);
    dup2(kept, STDOUT_FILENO);
    assert_int_equal(read(ends[0], text, sizeof text), 15);
    assert_string_equal(text, "direct buffered");
}

TEST(operators_print_through_tflms_log)
{
    CYSP_OPERATOR_TABLE(net, 1, 0);
    static struct cysp_operator_event log[1];
    static struct cysp_operators recorder;
    start_on(CYSP_SIM_M4);
    cysp_operators_open(&recorder, &net, log, 1);
    cysp_operator_begin(&recorder, "%d");
    cysp_operators_print(&recorder, CYSP_OPERATOR_LOG);
    assert_string_equal(logged, "%d is still open.");
}

TEST(a_dump_has_the_build_id_if_the_note_is_gnus)
{
    start_on(CYSP_SIM_M4);
    dump();
    assert_string_equal(profile.build, "0123456789abcdef3031323334353637");
    cysp_build_id[4] = 3;
    dump();
    assert_string_equal(profile.build, "012345");
    for (size_t letter = 12; letter < 15; letter++) {
        cysp_build_id[letter]++;
        dump();
        assert_null(profile.build);
        cysp_build_id[letter]--;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(standard_output_goes_by_putchar_and_others_by_write),
        cmocka_unit_test(a_dump_has_the_build_id_if_the_note_is_gnus),
        cmocka_unit_test(operators_print_through_tflms_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
