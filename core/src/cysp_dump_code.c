/* SPDX-License-Identifier: MIT */
/* Checksums of the firmware's code, by which the host knows the ELF when there is no build ID.
 *
 * Nothing says where the code ends, and a read past it may fault, even in erased flash. So this
 * reads only pages that hold a function which ran, in the same memory as cysp_dump. */
#include "cysp_dump.h"

#include <cycspan/trace_format.h>

#if CYSP_CFG_ENABLE && CYSP_CHECKS_CODE

enum {
    PAGES_IN_A_LINE = 3,
    NULL_GUARD_SIZE = 256, /* an MPU region may catch null pointers */
    BKPT_HIGH_BYTE = 0xBE,
};

CYSP_INLINE int32_t page_of(uintptr_t address)
{
    return (int32_t)(address / CYSP_PAGE_SIZE);
}

CYSP_CODE void cysp_code_pages_add(struct cysp_code_pages *pages, uintptr_t code)
{
    int32_t distance = page_of(code) - page_of((uintptr_t)cysp_dump);
    if (!code || distance != (int16_t)distance) {
        return;
    }
    pages->lowest = pages->count && pages->lowest < code ? pages->lowest : code & ~(uintptr_t)1;
    for (uint32_t i = 0; i < pages->count; i++) {
        if (pages->distances[i] == distance) {
            return;
        }
    }
    if (pages->count < CYSP_MOST_CODE_PAGES) {
        pages->distances[pages->count++] = (int16_t)distance;
    }
}

/* Not call sites, as a task's first may be anything; nor samples, which may be of protected code.
 */
CYSP_CODE void cysp_code_pages_survey(struct cysp_code_pages *pages, const struct cysp_line *line)
{
    if (line->type == CYSP_LINE_FUNCTION || line->type == CYSP_LINE_CALL_COUNT) {
        cysp_code_pages_add(pages, (uintptr_t)line->fields[0]);
    }
#if CYSP_CFG_TRACE
    for (unsigned i = CYSP_TRACE_EVENTS; line->type == CYSP_LINE_TRACE && i < line->count;
         i += CYSP_TRACE_EVENT_FIELDS) {
        if (line->fields[i + CYSP_TRACE_TAG] >> CYSP_TRACE_KIND_SHIFT == CYSP_TRACE_ENTER) {
            cysp_code_pages_add(pages, (uintptr_t)line->fields[i + CYSP_TRACE_SUBJECT]);
        }
    }
#endif
}

/* A debugger may have written one over the code. */
CYSP_INLINE bool has_breakpoint(const uint8_t *code, uint32_t size)
{
    for (uint32_t i = 1; i < size; i += 2) {
        if (code[i] == BKPT_HIGH_BYTE) {
            return true;
        }
    }
    return false;
}

/* The lowest function comes once more, from its own start: its block may begin with the vectors. */
CYSP_CODE void cysp_code_pages_read(const struct cysp_code_pages *pages, uint32_t index,
                                    struct cysp_line *line)
{
    bool is_last = index == pages->count;
    uintptr_t start =
        is_last
            ? pages->lowest
            : (uintptr_t)(page_of((uintptr_t)cysp_dump) + pages->distances[index]) * CYSP_PAGE_SIZE;
    uint32_t summed = 0;
    uint64_t sums = 0;
    for (uintptr_t end = (start | (CYSP_PAGE_SIZE - 1)) + 1; end > start; end -= CYSP_BLOCK_SIZE) {
        uint32_t size = end - start < CYSP_BLOCK_SIZE ? (uint32_t)(end - start) : CYSP_BLOCK_SIZE;
        const uint8_t *code = (const uint8_t *)(end - size);
        bool is_read = (is_last || end > NULL_GUARD_SIZE) && !has_breakpoint(code, size);
        summed = summed << 1 | is_read;
        sums = sums << 8 | (is_read ? cysp_block_sum(code, size) : 0U);
    }
    uint64_t *fields = &line->fields[line->count];
    fields[CYSP_PAGE_START] = start;
    fields[CYSP_PAGE_SUMMED] = summed;
    fields[CYSP_PAGE_SUMS] = sums;
    line->count += CYSP_PAGE_FIELDS;
    if (line->count == PAGES_IN_A_LINE * CYSP_PAGE_FIELDS || is_last) {
        line->type = CYSP_LINE_CODE;
    }
}

#endif
