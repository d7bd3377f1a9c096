/* SPDX-License-Identifier: MIT */
/* The session and its dumps, line by line, against docs/capture.md and docs/transport.md. */
#include "cold.h"

#include "../../core/src/cysp_clock.h"
#include "../../core/src/cysp_header.h"

#include <cycspan/sampling.h>

/* The header's flags. */
enum {
    STARTED = 0x201, /* on a host */
    RUNNING = 2,
    TICKED = 4,
    SLEEP = 8,
    OWN_RATE = 0x10,
    RATE_CHANGED = 0x20,
    RATE_LOST = 0x40,
    HALTED = 0x80,
    RATE_UNKNOWN = 0x400,
};

#define assert_flags(flags) (dump_raw(), assert_int_equal(raw_field('H', 0, 3), flags))

static void start_with_calls(void)
{
    start_on(CYSP_SIM_M4);
    call(F, 7);
    call(F, 9);
    cysp_stop();
}

CASE(a_dump_is_as_the_manual_has_it)
{
    start_on(CYSP_SIM_M4);
    work(1);
    enter(MAIN);
    call(F, 0x100000007 - WRAP);
    call(F, 0x10000000);
    cysp_tick();
    const char *types = dump_raw();
    assert_string_equal(types, "HFFFCSHE");
    assert_int_equal(strcspn(raw + 7, " "), 7);
    assert_int_equal(raw[7], '1');
    for (unsigned i = 0; i < 2; i++) {
        assert_line('H', i, NULL, 0, RIG_HZ, WRAP, STARTED | RUNNING | TICKED, 0x410FC241,
                    (uintptr_t)cysp_dump, (uintptr_t)&cysp_session, 0x10000008, 0, 0, 0, 2);
    }
    unsigned first = raw_field('F', 0, 0) == F;
    assert_line('F', first, NULL, MAIN, RIG_STACK_TOP, 0x18, 1, 0, 0, 0, 0x10000007);
    assert_line('F', !first, NULL, F, RIG_STACK_TOP - RIG_FRAME_BYTES, 0, 2, 7, 0x10000000,
                0x10000007, 0x10000007);
    assert_line('F', 2, NULL, 0, 0, ANY, ANY, ANY, ANY, 1, ANY);
    assert_line('C', 0, NULL, 0, 0, 0x10000008, 0);
    assert_line('S', 0, NULL, 0, 256, 2, 0, 2, ANY, 0, 0, 0, 0, 0, 0, 0);
    assert_line('E', 0, NULL, 0x10000008, 0);
    assert_non_null(strstr(raw, " H 0 5f5e100 100000000 207 "));
}

CASE(with_no_session_a_dump_says_only_that)
{
    rig_power_on(CYSP_SIM_M4);
    cysp_stop(), cysp_reset(), cysp_tick(), cysp_set_clock(1), cysp_dump(NULL, NULL);
    assert_string_equal(dump_raw(), "HE");
    assert_line('H', 0, NULL, 0, 0, 0, 0, 0, ANY, ANY, 0, 0, 0, 0, 0);
    rig_start();
    unprivileged(assert_string_equal(dump_raw(), "HE"));
    assert_int_equal(sim.stats.unprivileged, 0);
}

CASE(a_name_is_escaped_and_cut)
{
    start_on(CYSP_SIM_M4);
    cysp_task_switch(&sim, " !%*@~\x7F\xFF\x01-- thirty-two bytes ok|and no more");
    dump_raw();
    assert_non_null(strstr(raw, " =%20!%25%2a%40~%7f%ff%01--%20thirty-two%20bytes%20ok|*"));
}

static uint64_t fingerprint_after(uint64_t cycles, uintptr_t function)
{
    start_on(CYSP_SIM_M4);
    call(function, 5);
    work(cycles);
    dump_raw();
    return strtoull(raw + 7, NULL, 16);
}

CASE(two_boots_dumps_have_one_id_only_if_they_tell_the_same)
{
    uint64_t id = fingerprint_after(1, F);
    assert_int_equal(id >> 24, 1);
    assert_int_equal(fingerprint_after(1, F), id);
    assert_int_not_equal(fingerprint_after(2, F), id);
    for (unsigned bit = 13; bit < 63; bit++) {
        assert_int_not_equal(fingerprint_after(1, F | (uintptr_t)1 << bit), id);
    }
}

static size_t link_room;
static unsigned link_calls;

static size_t try_write(void *context, const void *bytes, size_t size)
{
    link_calls++;
    assert_true(cysp_dump_step(try_write, context)); /* it waits its turn */
    if (link_calls % 5 < 2) {
        return link_calls % 5 ? 0 : (size_t)-1;
    }
    size = size < link_room ? size : link_room;
    keep_raw(context, bytes, size);
    return size;
}

static void finish_steps(void)
{
    for (bool has_more = true; has_more;) {
        unsigned before = link_calls;
        has_more = cysp_dump_step(try_write, NULL);
        assert_in_range(link_calls - before, 0, 1);
    }
}

CASE(steps_send_the_same_dump_through_any_link)
{
    static char whole[sizeof raw];
    start_with_calls();
    dump_raw();
    memcpy(whole, raw, sizeof raw);
    for (link_room = 1; link_room < 200; link_room *= 3) {
        start_with_calls();
        raw_size = 0;
        assert_false(cysp_dump_step(try_write, NULL));
        cysp_dump_request();
        assert_false(cysp_dump_step(NULL, NULL));
        finish_steps();
        assert_string_equal(raw, whole);
    }
}

static void step_until_sent(size_t size)
{
    link_room = 128;
    cysp_dump_request();
    while (raw_size < size) {
        assert_true(cysp_dump_step(try_write, NULL));
    }
}

CASE(a_request_in_mid_dump_brings_another_after_it)
{
    start_with_calls();
    step_until_sent(1);
    cysp_dump_request();
    finish_steps();
    assert_line('E', 0, NULL, 16, 0);
    assert_line('E', 1, NULL, 16, 0);
}

static void step_meanwhile(void *context, const void *bytes, size_t size)
{
    unsigned before = link_calls;
    assert_true(cysp_dump_step(try_write, NULL));
    assert_int_equal(link_calls, before);
    keep_raw(context, bytes, size);
}

CASE(steps_wait_for_a_blocking_dump_and_start_again)
{
    start_with_calls();
    step_until_sent(150);
    cysp_dump(step_meanwhile, NULL);
    raw_size = 0;
    finish_steps();
    assert_string_equal(raw_types(), "HFFCSHE");
    assert_int_equal(raw[7], '3');
}

CASE(an_unprivileged_step_leaves_its_row_for_the_next)
{
    start_with_calls();
    step_until_sent(1);
    for (int i = 0; i < 2000; i++) {
        unprivileged(assert_true(cysp_dump_step(try_write, NULL)));
    }
    finish_steps();
    assert_string_equal(raw_types(), "HFFCSHE");
}

static void ignore(void *context, const void *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
}

static void dump_and_reset_meanwhile(void *context, const void *bytes, size_t size)
{
    if (!raw_size) {
        cysp_dump(ignore, NULL);
        cysp_reset();
        work(3);
    }
    keep_raw(context, bytes, size);
}

CASE(a_dump_that_another_breaks_into_ends_and_says_so)
{
    start_on(CYSP_SIM_M4);
    call(F, 1);
    cysp_dump(dump_and_reset_meanwhile, NULL);
    assert_string_equal(raw_types(), "HE");
    assert_line('E', 0, NULL, 3, 2);
}

CASE(flags_follow_the_rate_and_the_clock)
{
    start_on(CYSP_SIM_M4);
    cysp_stop();
    cysp_stop();
    cysp_start(RIG_HZ / 2); /* no time has been counted at the old rate */
    assert_flags(STARTED | RUNNING);
    cysp_start(RIG_HZ);
    assert_flags(STARTED | RUNNING | RATE_LOST);
    cysp_tick();
    cysp_reset();
    work(1000);
    cysp_set_clock(0);
    cysp_set_clock(RIG_HZ);
    assert_flags(STARTED | RUNNING | TICKED);
    cysp_set_clock(RIG_HZ / 4);
    assert_flags(STARTED | RUNNING | TICKED | RATE_CHANGED);
    assert_line('H', 0, NULL, 0, RIG_HZ / 4, WRAP, ANY, ANY, ANY, ANY, 1000, (uint64_t)-30000, 0, 0,
                4);
    cysp_sim_write(&sim, CYSP_DEMCR, 4, 0);
    cysp_stop();
    assert_flags(STARTED | TICKED | RATE_CHANGED | HALTED);
}

CASE(rows_have_corrections_to_the_nanosecond)
{
    const int64_t cycles = 3 * WRAP + 0x87654321;
    start_on(CYSP_SIM_M4);
    work(100);
    enter(F);
    for (int i = 0; i < 5; i++) {
        call(G, (uint64_t)cycles / 5);
    }
    work(30);
    leave(F);
    cysp_stop();
    cysp_set_clock(1024000000 / 5); /* a cycle is 625/128 ns, and was 10 */
    dump();
    assert_in_range(rig_row(G)->self_ns - (uint64_t)cycles / 5 * 50 + 1, 0, 2);
    assert_in_range(rig_row(F)->self_ns, 299, 301);
    assert_int_equal(rig_row(F)->total_ns / 10, (uint64_t)cycles / 5 * 5 + 30);
    assert_in_range(rig_row(0)->self_ns, 999, 1001);
}

CASE(an_adapters_start_has_no_rate_until_the_firmware_gives_one)
{
    rig_power_on(CYSP_SIM_M0);
    sim.features.systick = false;
    cysp_session_start_unasked();
    assert_false(cysp_session.lacks_rate || cysp_session.is_unasked);
    rig_power_on(CYSP_SIM_M4);
    cysp_session_start_unasked();
    assert_flags(STARTED | RUNNING | RATE_UNKNOWN);
    cysp_start(64000000);
    assert_flags(STARTED | RUNNING);
    assert_int_equal(raw_field('H', 0, 1), 64000000);
}

CASE(a_timer_is_checked_and_chosen_before_the_start)
{
    struct cysp_timer timer = {rig_read_timer, 1000000, 0, 65, false, true};
    rig_power_on(CYSP_SIM_M4);
    assert_int_equal(cysp_use_timer(NULL), -1);
    assert_int_equal(cysp_use_timer(&timer), -1);
    assert_int_equal(cysp_use_clock(CYSP_CLOCK_TIMER), -1);
    timer.bits = 64;
    assert_int_equal(cysp_use_timer(&timer), 0);
    timer.bits = 31;
    assert_int_equal(cysp_use_timer(&timer), 0);
    rig_start();
    cysp_start(RIG_HZ / 2);
    assert_flags(STARTED | RUNNING | SLEEP | OWN_RATE);
    assert_line('H', 0, NULL, 3, 1000000, WRAP / 2, ANY, ANY, ANY, ANY, 0, 0, 0, 0, 2);
    assert_int_equal(cysp_use_timer(&timer), -5);
}

HANDLER(tick)
{
    cysp_tick();
}

CASE(a_tick_that_may_have_broken_into_the_core_does_nothing)
{
    start_on(CYSP_SIM_M4);
    masked(run_handler(CYSP_SIM_NMI, tick), run_handler(CYSP_SIM_HARD_FAULT, tick));
    assert_flags(STARTED | RUNNING);
    masked(cysp_tick());
    assert_flags(STARTED | RUNNING | TICKED);
    start_on(CYSP_SIM_M4);
    run_handler(CYSP_SIM_NMI, tick);
    assert_flags(STARTED | RUNNING | TICKED);
}

CASE(ticks_carry_the_clock_with_no_hooks_and_through_a_stop)
{
    start_on(CYSP_SIM_M4);
    rig_run_systick(1 << 24, tick);
    work(2 * WRAP);
    call(F, 1);
    cysp_stop();
    work(3 * WRAP);
    assert_int_equal(cysp_clock.main.counter.count >> 32, 5);
    dump();
    assert_whole_run(2 * WRAP + 1);
}

CASE(ram_is_signed_and_its_header_can_be_read_again)
{
    struct cysp_line line = {0};
    start_on(CYSP_SIM_M7);
    const struct cysp_signature *signature = &cysp_session.signature;
    assert_int_equal(signature->check ^ signature->magic, (uint32_t)(uintptr_t)signature);
    assert_false(cysp_header_read_line(0, &line));
    assert_int_equal(line.type, 'H');
    assert_int_equal(line.fields[4], 0x411FC272);
}

CASE(samples_are_kept_while_running)
{
    rig_power_on(CYSP_SIM_M4);
    assert_int_equal(cysp_sample_at(F, 1000), 1000);
    rig_start();
    cysp_sample_at(G, 1000);
    cysp_sample_at(0, 1000);
    cysp_reset();
    for (uintptr_t address = 0; address <= 13; address++) {
        cysp_sample_at(address, 1000);
    }
    cysp_stop();
    cysp_sample_at(G, 1000);
    assert_string_equal(dump_raw(), "HppsHE");
    assert_line('p', 0, NULL, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    assert_line('p', 1, NULL, 13);
    assert_line('s', 0, NULL, 13, 1);
}

CASE(the_period_is_jittered_evenly_by_a_half_each_way)
{
    unsigned seen[12] = {0};
    start_on(CYSP_SIM_M4);
    for (int i = 0; i < 7000; i++) {
        seen[cysp_sample_at(F, 7) % 12]++;
        assert_true(cysp_sample_at(F, UINT32_MAX - 1) >= INT32_MAX);
    }
    for (unsigned period = 0; period < COUNT_OF(seen); period++) {
        bool is_near = period >= 4 && period <= 10;
        assert_in_range(seen[period], is_near ? 880 : 0, is_near ? 1120 : 0);
    }
}

CASE(the_samples_kept_are_an_even_choice)
{
    start_on(CYSP_SIM_M4);
    for (uintptr_t i = 0; i < 40000; i++) {
        cysp_sample_at(F + 0x100 * (i / 10000), 1000);
    }
    dump();
    assert_int_equal(rig_statistic("samples"), 2048);
    assert_int_equal(rig_statistic("samples_taken"), 40000);
    for (uintptr_t quarter = 0; quarter < 4; quarter++) { /* three deviations are 59 */
        assert_in_range(rig_row(F + 0x100 * quarter)->samples, 512 - 59, 512 + 59);
    }
}

/* Its chance is 2,048 in 2,049. */
CASE(the_first_sample_with_no_room_may_replace_another)
{
    start_on(CYSP_SIM_M4);
    for (int i = 0; i < 2048; i++) {
        cysp_sample_at(F, 1000);
    }
    cysp_sample_at(G, 1000);
    dump();
    assert_int_equal(rig_row(F)->samples, 2047);
    assert_int_equal(rig_row(G)->samples, 1);
}

CASE(a_reload_value_that_changes_with_a_wrap_pending_counts_no_wrap)
{
    rig_power_on(CYSP_SIM_M0);
    rig_run_systick(1000, tick);
    rig_start();
    masked(work(1500), rig_run_systick(300, tick), cysp_clock_now());
    uint64_t before = cysp_clock.main.counter.count;
    work(650);
    assert_int_equal(cysp_clock_now() - before, 650);
}

CASE(a_silence_of_under_a_wrap_may_follow_any_run_of_fast_hooks)
{
    rig_power_on(CYSP_SIM_M4);
    sim.cpu.access_cycles = 16000; /* the hooks' own cost moves their window along */
    cysp_start(RIG_HZ);
    cysp_reset();
    uint64_t began_at = sim.now;
    for (uint64_t i = 0; i < 10000; i++) {
        call(F, 1);
    }
    work(WRAP - 2000000);
    uint64_t cycles = sim.now - began_at;
    sim.cpu.access_cycles = 0;
    cysp_stop();
    dump();
    assert_true(cycles > WRAP);
    assert_in_range(profile.cycles, cycles, cycles + 2 * UINT64_C(16000));
    assert_int_equal(rig_row(F)->calls, 10000);
}
