/* SPDX-License-Identifier: MIT */
/* What the files of this folder share about an open image. */
#ifndef CYCSPAN_SYMBOLS_READER_H
#define CYCSPAN_SYMBOLS_READER_H

#include "symbols/image.h"

#include <gelf.h>

enum {
    IMAGE_MOST_LOADED_BYTES = 256 << 20,
    IMAGE_MOST_SEGMENTS = 256, /* Unicorn aborts at about 1,000 memories, and each may need three */
    IMAGE_MOST_SYMBOLS = 1 << 22,
    IMAGE_MOST_FUNCTIONS = 1 << 20,
};

struct image_reader {
    int descriptor;
    Elf *elf;
    bool is_arm;
    Elf_Data *symbols; /* NULL in a stripped file */
    size_t symbol_count, symbol_names;
    size_t *outer; /* per function: the last one before it that ends later */
    ARRAY(void *) owned;
    struct line_index *lines; /* NULL until a line is asked for */
};

/* Decodes the contents of an .ARM.attributes section. */
void attributes_read(struct image *image, const uint8_t *bytes, size_t size);

bool bare_read(struct image *image, const uint32_t *base, struct error *error);
bool image_refuse_base(const struct image *image, struct error *error);
/* For one more segment, which brings the bytes that are loaded to `total`. */
bool image_has_room(const struct image *image, uint64_t total, struct error *error);
void *image_own(struct image *image, void *memory); /* to be freed with it */

void functions_read(struct image *image);

void line_index_free(struct line_index *index);

#endif
