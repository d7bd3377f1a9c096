/* SPDX-License-Identifier: MIT */
/* What the libFuzzer targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

#define REQUIRE(left, relation, right)                                                             \
    __extension__({                                                                                \
        uint64_t left_side = (left);                                                               \
        uint64_t right_side = (right);                                                             \
        require(left_side relation right_side, left_side, right_side,                              \
                __FILE__ ": " #left " " #relation " " #right);                                     \
    })
#define EXPECT(condition) REQUIRE((bool)(condition), ==, true)

static inline void require(int holds, uint64_t left, uint64_t right, const char *claim)
{
    if (!holds) {
        fprintf(stderr, "%s fails, with %" PRIu64 " and %" PRIu64 "\n", claim, left, right);
        abort();
    }
}

struct input {
    const uint8_t *next, *end;
};

static inline bool has_more(const struct input *input)
{
    return input->next != input->end;
}

/* Zeros follow the input's end. */
static inline unsigned take_byte(struct input *input)
{
    return has_more(input) ? *input->next++ : 0;
}

/* Lowest byte first. */
static inline uint32_t take_number(struct input *input, unsigned bytes)
{
    uint32_t number = 0;
    for (unsigned i = 0; i < bytes; i++) {
        number |= take_byte(input) << 8 * i;
    }
    return number;
}

/* What comes before the next newline, which is taken too. */
static inline struct input take_line(struct input *input)
{
    struct input line = {input->next, input->next};
    while (has_more(input) && take_byte(input) != '\n') {
        line.end++;
    }
    return line;
}

static inline size_t input_size(struct input input)
{
    return (size_t)(input.end - input.next);
}

#endif
