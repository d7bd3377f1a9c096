/* SPDX-License-Identifier: MIT */
/* DWARF, indexed by compilation unit and on demand. libdw's own look-up needs .debug_aranges, which
 * Clang leaves out, and takes the functions that --gc-sections dropped to lie at address 0, where
 * many chips have their flash. */
#ifndef CYCSPAN_SYMBOLS_UNITS_H
#define CYCSPAN_SYMBOLS_UNITS_H

#include "symbols/line_program.h"
#include "symbols/reader.h"

#include <elfutils/libdw.h>

#define NO_SPAN SIZE_MAX

/* A stretch of code, and the unit, function or inlined call that it belongs to. */
struct span {
    uint64_t start, end;
    Dwarf_Die die;
    size_t index; /* of the unit, or of the inlined call */
    size_t outer; /* among inlined calls: the last span before it that reaches past its start */
};

struct spans {
    ARRAY(struct span) list;
};

struct inlined_call {
    Dwarf_Die die;
    size_t caller; /* an earlier call, or NO_SPAN */
};

struct unit {
    Dwarf_Die die;
    uint64_t dropped_end; /* below this, its line table mixes live and dropped code */
    bool is_indexed, has_rows, has_calls;
    struct spans functions, inlined;
    ARRAY(struct inlined_call) calls;
    struct line_rows rows;
    ARRAY(const char *) paths; /* by file number; NULL until it is needed */
};

struct line_index {
    Dwarf *dwarf;
    ARRAY(struct unit) units;
    struct spans code;
    struct scoped_name *scoped_names;
};

/* With its functions indexed; or NULL. */
struct unit *unit_at(struct image *image, uint64_t address);
struct span *unit_function_at(const struct unit *unit, uint64_t address);

/* The innermost inlined call at the address, or NO_SPAN. */
size_t unit_call_at(const struct image *image, struct unit *unit, uint64_t address);

/* The units in order, each with its inlined calls indexed; NULL after the last. */
struct unit *unit_with_calls(struct image *image, size_t number);

/* The unit that the attribute is in, which after link-time optimisation may be another. */
struct unit *unit_of(const struct image *image, Dwarf_Attribute *attribute);

/* The contents, as libdw has inflated them, of the next section whose name matches the shell
 * pattern; NULL after the last. Begin with `*section` NULL. */
Elf_Data *unit_next_section(const struct image *image, const char *pattern, Elf_Scn **section);

/* The symbol of an inlined call's function, or else its name and scopes. It is the image's. */
const char *scopes_name_call(struct image *image, Dwarf_Die *call);
void scopes_free(struct line_index *index);

#endif
