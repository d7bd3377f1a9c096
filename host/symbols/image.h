/* SPDX-License-Identifier: MIT */
/* A firmware file: its bytes, architecture, functions and source lines. */
#ifndef CYCSPAN_SYMBOLS_IMAGE_H
#define CYCSPAN_SYMBOLS_IMAGE_H

#include "support/array.h"
#include "support/error.h"

#include <stdint.h>

enum image_architecture {
    IMAGE_FOREIGN, /* not Arm: good for names only, as a host build of the core is */
    IMAGE_ARM_UNKNOWN,
    IMAGE_ARM_NOT_M,
    IMAGE_ARMV6_M,
    IMAGE_ARMV7_M,
    IMAGE_ARMV7E_M,
    IMAGE_ARMV8_M_BASELINE,
    IMAGE_ARMV8_M_MAINLINE,
    IMAGE_ARMV8_1_M,
};

struct image_segment {
    uint64_t load_address, run_address;
    uint64_t file_size, memory_size;
    const uint8_t *bytes; /* file_size of them */
    bool writable, executable;
};

struct image_function {
    const char *name; /* as in the symbol table; the best of its aliases */
    uint64_t address; /* without the Thumb bit */
    uint64_t size;    /* a symbol with no size reaches to the next one */
    bool has_size;
};

struct image {
    char *path;
    enum image_architecture architecture;
    char *cpu_name; /* Tag_CPU_name, or NULL */
    bool has_double_fpu, has_mve;
    bool is_base_assumed; /* a raw image, placed by its reset vector */
    uint64_t entry;
    char *build_id; /* in hex, or NULL */
    ARRAY(struct image_segment) segments;
    ARRAY(struct image_function) functions; /* by address, one for each address */
    struct image_reader *reader;            /* private */
};

/* Returns NULL for anything but a linked ELF. DWARF is not read until a line is asked for. */
struct image *image_open(const char *path, struct error *error);

/* Also takes an Intel HEX file or a raw image, whose address is `base` unless that is NULL. */
struct image *image_open_firmware(const char *path, const uint32_t *base, struct error *error);
void image_close(struct image *image);

/* For functions that the symbols lack. The image takes the name. Sort after adding the last. */
void image_add_function(struct image *image, char *name, uint64_t address, uint64_t size);
void image_sort_functions(struct image *image);

/* The function that starts last at or below the address and covers it, or NULL. */
const struct image_function *image_function_at(const struct image *image, uint64_t address);

/* The bytes at a run address, or NULL unless exactly one section has them all. */
const uint8_t *image_section_bytes(const struct image *image, uint64_t address, uint64_t size);

/* Finds any defined symbol. A function's address has no Thumb bit. `size` may be NULL. */
bool image_find_symbol(const struct image *image, const char *name, uint64_t *address,
                       uint64_t *size);

/* The symbol of the highest variable that ends above `low` and below `high`, or NULL. */
const char *image_variable_ending_between(const struct image *image, uint64_t low, uint64_t high);

/* Calls `found` for each defined symbol whose name has the prefix, with the rest of the name. */
void image_find_prefixed(const struct image *image, const char *prefix,
                         void (*found)(void *user, const char *rest, uint64_t address), void *user);

/* The file name belongs to the image. */
bool image_source_line(struct image *image, uint64_t address, const char **file, uint32_t *line);

/* Where the function at the address is defined, whatever is inlined at its first instruction. */
bool image_definition_line(struct image *image, uint64_t address, const char **file,
                           uint32_t *line);

/* Its texts belong to the image. */
struct image_frame {
    const char *file;       /* NULL if unknown */
    uint32_t line;          /* 0 if unknown */
    const char *inlined;    /* the symbol of the function that the line is in; NULL in the last */
    const char *defined_in; /* and where that function begins, or NULL and 0 */
    uint32_t defined_at;
};

struct image_frames {
    ARRAY(struct image_frame) list;
};

/* Replaces `frames` with the address's line, and then the line of each inlined call that it is in.
 * There are none if DWARF does not say. */
void image_frames_at(struct image *image, uint64_t address, struct image_frames *frames);

/* Calls `found` for each inlined call in the firmware, with the text that its frames have. */
void image_find_inlined(struct image *image, void (*found)(void *user, const char *symbol),
                        void *user);

/* The name as people read it, demangled. The caller frees it. */
char *image_demangle(const char *symbol);
char *image_display_name(const struct image_function *function);

#endif
