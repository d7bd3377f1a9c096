/* SPDX-License-Identifier: MIT */
#include "machine/vectors.h"

#include "machine/cpu.h"

#include <string.h>

enum {
    VECTOR_ALIGNMENT = 128,
};

bool vectors_is_code_pointer(const struct image *image, uint32_t value)
{
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        if (segment->executable && (value & 1) &&
            value - segment->run_address < segment->file_size) {
            return true;
        }
    }
    return false;
}

static bool is_inside_constants(const struct image *image, uint32_t address)
{
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        if (!segment->writable && segment->load_address == segment->run_address &&
            address - 1 - segment->run_address < segment->file_size) {
            return true;
        }
    }
    return false;
}

/* C++ classes and C drivers have tables of functions too. But a stack is never among constants, and
 * a vector table comes before its code, unless it has a segment to itself. */
static bool is_program_data(const struct image *image, const struct image_segment *segment,
                            uint64_t offset, const uint32_t words[2])
{
    return is_inside_constants(image, words[0]) ||
           (segment->load_address + offset > words[1] && (offset != 0 || segment->writable));
}

/* How sure it is that these bytes begin a vector table; 0 for not at all. */
static int vector_table_score(const struct image *image, const struct image_segment *segment,
                              uint64_t offset)
{
    uint32_t words[4] = {0};
    uint64_t left = segment->file_size - offset;
    memcpy(words, segment->bytes + offset, left < sizeof words ? left : sizeof words);
    if (words[0] == 0 || words[0] % 4 != 0 || words[0] >= SYSTEM_SPACE ||
        !vectors_is_code_pointer(image, words[1])) {
        return 0;
    }
    if (words[1] == (image->entry | 1)) {
        return 3;
    }
    if (is_program_data(image, segment, offset, words)) {
        return 0;
    }
    if (image_function_at(image, segment->run_address + offset + 4) && offset != 0) {
        return 0; /* a literal pool */
    }
    if (vectors_is_code_pointer(image, words[2]) && vectors_is_code_pointer(image, words[3])) {
        return 2;
    }
    const struct image_function *reset = image_function_at(image, words[1]);
    return offset == 0 && (!reset || reset->address + 1 == words[1]);
}

bool vectors_find(const struct image *image, struct vectors *vectors)
{
    int best = 0;
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        uint64_t base = segment->load_address;
        for (uint64_t offset = 0; offset + 8 <= segment->file_size && best < 3;
             offset = roundup(base + offset + 1, (uint64_t)VECTOR_ALIGNMENT) - base) {
            int score = vector_table_score(image, segment, offset);
            if (score > best) {
                best = score;
                vectors->address = (uint32_t)(base + offset);
                memcpy(&vectors->initial_sp, segment->bytes + offset, 4);
                memcpy(&vectors->initial_pc, segment->bytes + offset + 4, 4);
            }
        }
    }
    return best > 0;
}
