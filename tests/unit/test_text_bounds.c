/* SPDX-License-Identifier: MIT */
/* The core's text for every byte, width and length, against the C library. */
#include "cold.h"

#include "../../core/src/cysp_dump.h"

#include <cycspan/counters.h>
#include <cycspan/operators.h>

#include <ctype.h>
#include <inttypes.h>

CYSP_OPERATOR_TABLE(net, 0, 0);
static struct cysp_operator_event events[1];
static struct cysp_operators recorder;
static char expected[512];

#define expecting(...) (snprintf(expected, sizeof expected, __VA_ARGS__), expected)

/* Returns the event's line, which follows the heading in CSV. */
static const char *print_event(const char *tag, uint64_t cycles, enum cysp_operator_form form)
{
    printed[0] = '\0';
    cysp_operators_open(&recorder, &net, events, 1);
    uint32_t handle = cysp_operator_begin(&recorder, tag);
    work(cycles);
    cysp_operator_end(&recorder, handle);
    cysp_operators_print(&recorder, form);
    return form == CYSP_OPERATOR_CSV ? strchr(printed, '\n') + 1 : printed;
}

CASE(a_tag_has_each_control_character_escaped_and_no_other)
{
    start_on(CYSP_SIM_M4);
    for (int byte = 1; byte < 256; byte++) {
        const char *line = print_event((char[]){'a', (char)byte, 'z', 0}, 0, CYSP_OPERATOR_LOG);
        assert_string_equal(line, iscntrl(byte)
                                      ? expecting("a\\x%02xz took 0 ticks (0 ms).\r\n", byte)
                                      : expecting("a%cz took 0 ticks (0 ms).\r\n", byte));
    }
    for (int second = 0x7E; second < 256; second += second == 0x7E ? 2 : 1) {
        const char *line =
            print_event((char[]){'\xC2', (char)second, 'z', 0}, 0, CYSP_OPERATOR_CSV);
        assert_string_equal(line, second >= 0x80 && second <= 0x9F /* Unicode's C1 controls */
                                      ? expecting("0,\\xc2\\x%02xz,0\r\n", second)
                                      : expecting("0,\xC2%cz,0\r\n", second));
    }
}

CASE(a_long_tag_is_cut_with_its_quotes_closed_and_fits_tflms_buffer)
{
    char tag[300] = "";
    start_on(CYSP_SIM_M4);
    for (size_t length = 1; length < sizeof tag; length++) {
        memset(tag, '=', length);
        assert_string_equal(print_event(tag, 0, CYSP_OPERATOR_CSV),
                            expecting("0,\"'%.148s%s\",0\r\n", tag, length > 148 ? "..." : ""));
        tag[length - 1] = '\n';
        const char *line = print_event(tag, 7, CYSP_OPERATOR_CSV);
        assert_true(strlen(line) < 256);
        assert_string_equal(line + strlen(line) - 3, "7\r\n");
    }
}

CASE(an_operators_milliseconds_are_rounded_down)
{
    start_on(CYSP_SIM_M4);
    for (uint64_t ms = 1; ms < 40000; ms = ms * 10 + 3) {
        for (uint64_t short_by = 0; short_by < 2; short_by++) {
            const uint64_t cycles = ms * (RIG_HZ / 1000) - short_by;
            assert_string_equal(
                print_event("a", cycles, CYSP_OPERATOR_LOG),
                expecting("a took %" PRIu64 " ticks (%" PRIu64 " ms).\r\n", cycles, ms - short_by));
        }
    }
}

CASE(a_counters_line_is_cut_as_snprintf_would_at_every_size)
{
    static const char whole[] =
        "job: 3 events, 3704us elapsed, 1234.67us avg, min 1001us max 1702us 404.723us rms";
    CYSP_DEFINE_ELAPSED(job, "job");
    start_on(CYSP_SIM_M4);
    cysp_counter_set_elapsed(job, 1001);
    cysp_counter_set_elapsed(job, 1702);
    cysp_counter_set_elapsed(job, 1001);
    for (size_t size = 0; size <= sizeof whole + 1; size++) {
        char ours[sizeof whole + 2], theirs[sizeof ours];
        memset(ours, '#', sizeof ours);
        memset(theirs, '#', sizeof theirs);
        assert_int_equal(cysp_counter_format(ours, size, job), snprintf(theirs, size, "%s", whole));
        assert_memory_equal(ours, theirs, sizeof ours);
    }
}

CASE(the_formatter_pads_every_width_and_prints_every_size)
{
    char ours[200];
    for (int width = 0; width < 64; width++) {
        const long long number = (long long)((UINT64_C(1) << width) - 1) * (width % 2 ? -1 : 1);
#define ALL                                                                                        \
    "%*lld|%-*llx|%0*d|%*s|%zu%%%c", width % 24, number, width % 19, (unsigned long long)number,   \
        width % 13, (int)number, width % 5, "ab", (size_t)number, 'A' + width
        const int length = cysp_format(ours, sizeof ours, ALL);
        assert_string_equal(ours, expecting(ALL));
        assert_int_equal(length, strlen(expected));
    }
}

static void write_line(const struct cysp_line *line)
{
    struct cysp_writer writer = {.line = *line};
    for (raw_size = 0; writer.line.type; writer.length = 0) {
        cysp_dump_format(&writer);
        keep_raw(NULL, writer.piece, writer.length);
    }
    assert_string_equal(raw_types(), "N");
    *strchr(raw, '*') = '\0';
}

CASE(a_dumps_fields_have_no_spare_digit_and_never_overfill_a_piece)
{
    for (unsigned round = 0; round < 2 * 64; round++) {
        const uint64_t size = (UINT64_C(1) << round / 2) - round % 2;
        struct cysp_line line = {.type = 'N', .count = 10};
        const uint64_t widest = -(uint64_t)INT64_MAX;
        for (size_t i = 0; i < line.count; i++) {
            line.fields[i] = i ? widest : size;
        }
        write_line(&line);
        expecting("@cysp1 0 0 N %s%" PRIx64 " -7fffffffffffffff ", size >> 63 ? "-" : "", size);
        assert_memory_equal(raw, expected, strlen(expected));
        assert_int_equal(strlen(raw), strlen(expected) - 1 + 8 * strlen(" -7fffffffffffffff"));
    }
}

CASE(a_dumps_text_has_each_byte_plain_or_escaped)
{
    for (int byte = 1; byte < 256; byte++) {
        write_line(&(struct cysp_line){.type = 'N', .text = (char[]){(char)byte, 0}});
        assert_string_equal(raw, isgraph(byte) && !strchr("%*@", byte)
                                     ? expecting("@cysp1 0 0 N =%c", byte)
                                     : expecting("@cysp1 0 0 N =%%%02x", byte));
    }
}

CASE(an_events_name_matches_in_either_case_and_with_no_other_byte)
{
    static const char name[] = "ARM_PMU_L1D_CACHE_WB";
    for (size_t at = 0; at < sizeof name - 1; at++) {
        for (int byte = 1; byte < 256; byte++) {
            expecting("%s", name)[at] = (char)byte;
            assert_int_equal(cysp_hw_find(expected) == 0x15, toupper(byte) == name[at]);
        }
    }
}

static uint64_t id_of_dump(void)
{
    dump_raw();
    return strtoull(raw + strlen("@cysp1"), NULL, 16) & 0xFFFFFF;
}

CASE(a_dumps_fingerprint_follows_each_bit_of_a_lines_last_field)
{
    CYSP_DEFINE_COUNT(count, "count");
    uint64_t ids[64];
    start_on(CYSP_SIM_M4);
    for (size_t bit = 0; bit < COUNT_OF(ids); bit++) {
        cysp_counter_set_count(count, UINT64_C(1) << bit);
        ids[bit] = id_of_dump();
        assert_int_equal(id_of_dump(), ids[bit]);
        for (size_t earlier = 0; earlier < bit; earlier++) {
            assert_int_not_equal(ids[earlier], ids[bit]);
        }
    }
}
