/* SPDX-License-Identifier: MIT */
/* The checksums of code, which a host build leaves out, on an array that stands in for flash. */
#include "cold.h"

#include "../../core/src/cysp_dump.h"

#include <cycspan/trace_format.h>

#include <sys/mman.h>

static uint8_t *flash;

/* At an address of 32 bits, as the core expects. */
__attribute__((constructor)) static void map_flash(void)
{
    flash = mmap((void *)0x10000000, 1 << 16, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

#define AT(offset) ((uintptr_t)flash + (offset))

#undef CYSP_CHECKS_CODE
#define CYSP_CHECKS_CODE 1
#define cysp_dump        (flash + 1024)
#include "../../core/src/cysp_dump_code.c" /* NOLINT(bugprone-suspicious-include) */

static struct cysp_code_pages pages;

static void survey(char type, uintptr_t address)
{
    cysp_code_pages_survey(&pages,
                           &(struct cysp_line){{address, AT(9000)}, NULL, (uint8_t)type, 2});
}

/* Each block's last byte is its number, and the rest 0, so that is its sum. */
CASE(each_page_with_a_function_is_summed_once_and_the_lowest_function_again)
{
    for (size_t block = 0; block < 32; block++) {
        flash[64 * block + 63] = (uint8_t)block;
    }
    flash[512 + 64 + 1] = flash[512 + 3 * 64 + 63] = 0xBE; /* breakpoints */
    flash[1024 + 62] = 0xBE;                               /* the low byte of something else */
    survey('F', AT(1025));
    survey('G', AT(512 + 401));
    survey('F', AT(1535));
    survey('F', AT(1536));
    survey('F', AT(1600));
    survey('F', 0);
    survey('p', AT(3000));
    survey('F', AT(1024 + (1 << 24)));
    assert_int_equal(pages.count, 3);

    struct cysp_line line = {0};
    for (uint32_t index = 0; index < 3; index++) {
        assert_int_equal(line.type, 0);
        cysp_code_pages_read(&pages, index, &line);
    }
    const uint64_t expected[] = {AT(1024), 0xFF, 0x1716151413121105,
                                 AT(512),  0xF5, 0x0F0E0D0C000A0008,
                                 AT(1536), 0xFF, 0x1F1E1D1C1B1A1918};
    assert_int_equal(line.type, 'K');
    assert_int_equal(line.count, COUNT_OF(expected));
    assert_memory_equal(line.fields, expected, sizeof expected);

    line = (struct cysp_line){0};
    flash[512 + 399] = 7; /* just before the function */
    cysp_code_pages_read(&pages, 3, &line);
    assert_int_equal(line.type, 'K');
    assert_memory_equal(line.fields, ((const uint64_t[]){AT(912), 3, 0x0F0E}),
                        3 * sizeof(uint64_t));
}

CASE(a_dump_sums_32_pages_at_most)
{
    for (uintptr_t page = 40; page--;) {
        cysp_code_pages_add(&pages, AT(512 * page));
    }
    assert_int_equal(pages.count, 32);
    assert_int_equal(pages.lowest, AT(0));
}

CASE(of_a_rings_events_only_entries_name_code)
{
    const struct cysp_line line = {
        {0, 0, 15, AT(0), 0, 0x200, AT(512), 0, 0, AT(2048), 0, 0, AT(4096)}, NULL, 't', 11};
    cysp_code_pages_survey(&pages, &line);
    assert_int_equal(pages.count, 2);
    assert_int_equal(pages.distances[1], 2);
}
