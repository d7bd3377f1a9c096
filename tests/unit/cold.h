/* SPDX-License-Identifier: MIT */
/* A suite whose cases each start from a cold boot, and which can read a dump's lines as they were
 * written. It supplies `main`, which runs every CASE. */
#ifndef COLD_H
#define COLD_H

#include "snapshot_checks.h"

#include "../../core/src/cysp_session.h"

#include <zlib.h>

#define WRAP (UINT64_C(1) << 32)
#define ANY  UINT64_C(0x7E57A11A7E57A11A) /* in place of an expected field */

static struct CMUnitTest cases[64];
static size_t case_count;

/* Whatever the core was asked, it must not leave interrupts masked or its state half updated. */
static int is_at_rest(void **state)
{
    (void)state;
    return -(sim.cpu.masks.primask || cysp_session.is_busy || cysp_session.upheavals ||
             cysp_session.is_in_blocking_dump || sim.stats.bad_accesses);
}

#define CASE(name)                                                                                 \
    static void name(void **state);                                                                \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        cases[case_count++] = (struct CMUnitTest)cmocka_unit_test_teardown(name, is_at_rest);      \
    }                                                                                              \
    TEST(name)

#define unprivileged(...) (sim.cpu.unprivileged = true, __VA_ARGS__, sim.cpu.unprivileged = false)
#define masked(...)       (sim.cpu.masks.primask = true, __VA_ARGS__, sim.cpu.masks.primask = false)

/* A fast path is known by its few register accesses and changes of mask. */
#define assert_steps(count, ...)                                                                   \
    (sim.cpu.steps = 0, __VA_ARGS__, assert_int_equal(sim.cpu.steps, count))

static inline void run_handler(unsigned exception, cysp_sim_handler *handler)
{
    cysp_sim_cpu_set_handler(&sim, exception, handler, NULL);
    cysp_sim_cpu_raise(&sim, exception);
}

static char raw[1 << 16];
static size_t raw_size;

static inline void keep_raw(void *context, const void *bytes, size_t size)
{
    (void)context;
    assert_in_range(size, 1, 128);
    assert_true(raw_size + size < sizeof raw);
    memcpy(raw + raw_size, bytes, size);
    raw[raw_size += size] = '\0';
}

/* Checks each line's number and checksum, and returns their types. */
static inline const char *raw_types(void)
{
    static char types[1024];
    size_t count = 0;
    for (char *line = raw, *at; *line; line = strchr(line, '\n') + 1) {
        const char *star = strchr(line, '*');
        assert_memory_equal(line, "@cysp1 ", 7);
        assert_int_equal(strtoul(strchr(line + 7, ' '), &at, 16), count);
        assert_int_equal(strtoul(star + 1, NULL, 16),
                         crc32(0, (const Bytef *)line, (uInt)(star - line)));
        assert_int_equal(star[9], '\n');
        types[count++] = at[1];
    }
    types[count] = '\0';
    return types;
}

static inline const char *dump_raw(void)
{
    raw_size = 0;
    cysp_dump(keep_raw, NULL);
    return raw_types();
}

/* What follows the type in its `nth` line, from 0. */
static inline char *raw_line(char type, unsigned nth)
{
    for (char *line = raw; *line; line = strchr(line, '\n') + 1) {
        char *at = strchr(strchr(line + 7, ' ') + 1, ' ') + 1;
        if (*at == type && !nth--) {
            return at + 1;
        }
    }
    fail_msg("too few lines of type %c in\n%s", type, raw);
    return raw;
}

static inline uint64_t raw_field(char type, unsigned nth, unsigned index)
{
    char *at = raw_line(type, nth);
    while (index--) {
        strtoull(at, &at, 16);
    }
    return strtoull(at, NULL, 16);
}

static inline bool has_fields(char *line, const char *text, const uint64_t *fields, size_t count)
{
    char *at = line;
    bool agrees = true;
    for (size_t i = 0; i < count; i++) {
        agrees &= *at == ' ' && (strtoull(at, &at, 16) == fields[i] || fields[i] == ANY);
    }
    char ending[400];
    snprintf(ending, sizeof ending, "%s%s*", text ? " =" : "", text ? text : "");
    agrees &= strncmp(at, ending, strlen(ending)) == 0;
    if (!agrees) {
        print_error("the line is%.*s\n", (int)strcspn(line, "\n"), line);
    }
    return agrees;
}

/* The whole of a line, with its fields as docs/capture.md orders them. */
#define assert_line(type, nth, text, ...)                                                          \
    assert_true(has_fields(raw_line(type, nth), text, (const uint64_t[]){__VA_ARGS__},             \
                           COUNT_OF(((const uint64_t[]){__VA_ARGS__}))))

/* NOLINTNEXTLINE(misc-definitions-in-headers): each suite is one file */
int main(void)
{
    return run_from_cold(cases, case_count);
}

#endif
