/* SPDX-License-Identifier: MIT */
/* What the targets of the host's readers share. */
#ifndef FUZZ_READERS_H
#define FUZZ_READERS_H

#include "diff/diff.h"
#include "fuzz.h"
#include "profile/json.h"
#include "support/error.h"
#include "symbols/image.h"

#ifndef PROJECT_ROOT /* the build gives the whole path */
#define PROJECT_ROOT "."
#endif

/* The path of a file in memory with these bytes. The next call replaces them. */
const char *scratch_file(const void *bytes, size_t size);

/* A raw image at `base`: a vector table, then `code`. */
struct image *scratch_image(uint32_t base, uint32_t stack, const void *code, size_t size);

static inline size_t pick(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

/* For mutators: a neighbour of the number, or one at which arithmetic tends to go wrong. */
uint64_t vary_number(uint64_t number, unsigned *seed);

/* A reader gives either a result or a message. Returns `is_read`. */
bool check_outcome(bool is_read, const struct error *error);

/* The text as Windows saves it, with a byte order mark and CRLF. The caller frees it. */
char *resave_text(const uint8_t *data, size_t size, size_t *new_size);

enum profile_reading read_profile(const void *text, size_t size, struct profile *profile,
                                  struct error *error);

/* In every format. */
void write_diff(const struct diff *diff);

void require_same_profile(const struct profile *first, const struct profile *second);

/* Saves the profile, reads it back, and requires the same output of both. Names its rows first, as
 * the command does, and frees it. */
void check_profile(struct profile *profile, struct image *image);

#endif
