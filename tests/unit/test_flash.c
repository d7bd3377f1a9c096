/* SPDX-License-Identifier: MIT */
#include "thumb_code.h"

#include "machine/timing/flash.h"

#include <stdlib.h>
#include <string.h>

#define ADD_W   0xF1020201U /* add.w r2, r2, #1 */
#define LITERAL 0x4B10U     /* ldr r3, [pc, #64] */
#define LINE    ADD_W, ADD_W, ADD_W, ADD_W

static struct flash *flash_with(uint32_t ways, struct flash_settings settings)
{
    struct flash_geometry geometry = {.size = 4096,
                                      .line_bytes = 16,
                                      .cache_lines = 4,
                                      .cache_ways = ways,
                                      .data_lines = 1,
                                      .system_fetch_cycles = 2};
    struct error error;
    struct flash *flash = flash_create(&geometry, &error);
    flash_configure(flash, &settings);
    return flash;
}

static uint32_t run(struct flash *flash, uint32_t address, const uint32_t *code)
{
    struct costed block = costed("m4", 0, address, code);
    struct flash_plan plan;
    flash_plan_block(flash, block.insns, block.costs, block.count, &plan);
    uint64_t *tally = calloc(plan.instructions, sizeof *tally);
    uint32_t extra = flash_run_block(flash, &plan, 0, plan.instructions, 0, tally);
    uint64_t waited = 0;
    uint64_t carry = 0;
    for (uint32_t i = plan.instructions; i-- > 0;) {
        waited += flash_waited(&plan, tally, i, &carry);
    }
    assert_int_equal(waited, extra);
    free(tally);
    flash_plan_free(&plan);
    return extra;
}

static void prefetch_hides_the_time_spent_in_a_line(void **state)
{
    (void)state;
    struct flash *flash = flash_with(0, (struct flash_settings){.wait_states = 5});
    assert_int_equal(run(flash, 0, CODE(LINE, LINE, LINE)), 5 + 5 + 5);
    flash_configure(flash, &(struct flash_settings){.wait_states = 5, .prefetch = true});
    assert_int_equal(run(flash, 0, CODE(LINE, LINE, LINE)), 5 + 2 + 2);
    flash_destroy(flash);
}

static void cache_drops_the_least_recently_used_of_a_set(void **state)
{
    (void)state;
    static const uint32_t lines[] = {0, 2, 0, 1, 4, 0, 2, 1};
    static const uint32_t waits[] = {3, 3, 0, 3, 3, 0, 3, 0};
    struct flash *flash = flash_with(2, (struct flash_settings){.wait_states = 3, .cache = true});
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(run(flash, 16 * lines[i], CODE(ADD_W)), waits[i]);
    }
    flash_invalidate(flash);
    assert_int_equal(run(flash, 0, CODE(ADD_W)), 3);
    flash_destroy(flash);
}

static void literals_wait_unless_cached(void **state)
{
    (void)state;
    struct flash *flash = flash_with(0, (struct flash_settings){.wait_states = 3});
    assert_int_equal(run(flash, 0, CODE(LITERAL, LITERAL)), 3 + 3 + 3);
    flash_configure(flash, &(struct flash_settings){.wait_states = 3, .data_cache = true});
    assert_int_equal(run(flash, 16, CODE(LITERAL, LITERAL)), 3 + 3);
    flash_destroy(flash);
}

static void sram_gives_a_word_every_two_cycles(void **state)
{
    (void)state;
    struct flash *flash = flash_with(0, (struct flash_settings){.wait_states = 3});
    assert_int_equal(run(flash, 0x20000000, CODE(LINE)), 4);
    assert_int_equal(run(flash, 0x20000000, CODE(0x3201, 0x3201)), 0);
    flash_destroy(flash);
}

static void an_impossible_line_is_refused(void **state)
{
    (void)state;
    struct error error;
    assert_null(flash_create(&(struct flash_geometry){.line_bytes = 12}, &error));
    assert_non_null(strstr(error.text, "power of two"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prefetch_hides_the_time_spent_in_a_line),
        cmocka_unit_test(cache_drops_the_least_recently_used_of_a_set),
        cmocka_unit_test(literals_wait_unless_cached),
        cmocka_unit_test(sram_gives_a_word_every_two_cycles),
        cmocka_unit_test(an_impossible_line_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
