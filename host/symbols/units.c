/* SPDX-License-Identifier: MIT */
#include "symbols/units.h"

#include <fnmatch.h>
#include <stdlib.h>

#include <dwarf.h>
#include <libiberty/libiberty.h>

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->index, b->index);
}

static struct span *span_at(const struct spans *spans, uint64_t address)
{
    size_t below = ARRAY_COUNT_UP_TO(spans->list, start, address);
    return below && address < spans->list.items[below - 1].end ? &spans->list.items[below - 1]
                                                               : NULL;
}

/* Linkers move dropped code to 0 or 1. Live code starts there only if a function does, and then a
 * function's ends with that one, and a unit's with that or a later one. */
static bool is_dropped(const struct image *image, Dwarf_Die *die, uint64_t start, uint64_t end)
{
    const struct image_function *first = start <= 1 ? image_function_at(image, 0) : NULL;
    const struct image_function *last = first && dwarf_tag(die) == DW_TAG_compile_unit
                                            ? image_function_at(image, end - start - 1)
                                            : first;
    return start <= 1 && !(last && last->address + last->size == end - start);
}

/* Adds the entry's live ranges. Returns how far its dropped ones reach. */
static uint64_t add_spans(const struct image *image, struct spans *spans, Dwarf_Die *die,
                          size_t index)
{
    bool is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine; /* in a function that is live */
    uint64_t dropped_end = 0;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (!is_inlined && is_dropped(image, die, start, end)) {
            dropped_end = MAX(dropped_end, end);
        } else if (start < end) {
            /* The assembler gives a function's start with its Thumb bit. */
            start &= ~(uint64_t)image->reader->is_arm;
            *ARRAY_PUSH(spans->list) = (struct span){start, end, *die, index, NO_SPAN};
        }
    }
    return dropped_end;
}

Elf_Data *unit_next_section(const struct image *image, const char *pattern, Elf_Scn **section)
{
    Elf *elf = image->reader->elf;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    while ((*section = elf_nextscn(elf, *section))) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(*section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        Elf_Data *data = name && !fnmatch(pattern, name, 0) ? elf_getdata(*section, NULL) : NULL;
        if (data && data->d_buf && data->d_size) {
            return data;
        }
    }
    return NULL;
}

/* libdw does not check that a string ends inside its section, so a zero is put after each section
 * that may hold one. */
static void terminate_strings(struct image *image)
{
    static const char *const patterns[] = {"*debug_*str*", "*debug_info*", "*debug_types*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        Elf_Scn *section = NULL;
        for (Elf_Data *data; (data = unit_next_section(image, patterns[i], &section));) {
            if (((const char *)data->d_buf)[data->d_size - 1]) {
                data->d_buf =
                    image_own(image, xmemdup(data->d_buf, data->d_size, data->d_size + 1));
            }
        }
    }
}

static struct line_index *index_units(struct image *image)
{
    struct line_index *index = xcalloc(1, sizeof *index);
    index->dwarf = dwarf_begin_elf(image->reader->elf, DWARF_C_READ, NULL);
    terminate_strings(image);
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(index->dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
        if (dwarf_tag(&die) != DW_TAG_type_unit) {
            uint64_t dropped_end = add_spans(image, &index->code, &die, index->units.count);
            *ARRAY_PUSH(index->units) = (struct unit){.die = die, .dropped_end = dropped_end};
        }
    }
    ARRAY_SORT(index->code.list, compare_spans);
    return index;
}

struct visit {
    const struct image *image;
    struct unit *unit;
};

static int index_function(Dwarf_Die *die, void *argument)
{
    const struct visit *visit = argument;
    struct unit *unit = visit->unit;
    uint64_t dropped_end = add_spans(visit->image, &unit->functions, die, 0);
    unit->dropped_end = MAX(unit->dropped_end, dropped_end);
    return DWARF_CB_OK;
}

static struct line_index *units_of(struct image *image)
{
    if (!image->reader->lines) {
        image->reader->lines = index_units(image);
    }
    return image->reader->lines;
}

static struct unit *with_functions(const struct image *image, struct unit *unit)
{
    if (!unit->is_indexed) {
        dwarf_getfuncs(&unit->die, index_function, &(struct visit){image, unit}, 0);
        ARRAY_SORT(unit->functions.list, compare_spans);
        unit->is_indexed = true;
    }
    return unit;
}

struct unit *unit_at(struct image *image, uint64_t address)
{
    struct line_index *index = units_of(image);
    const struct span *span = span_at(&index->code, address);
    return span ? with_functions(image, &index->units.items[span->index]) : NULL;
}

struct span *unit_function_at(const struct unit *unit, uint64_t address)
{
    return span_at(&unit->functions, address);
}

static int compare_units(const void *left, const void *right)
{
    return COMPARE(dwarf_dieoffset(&((struct unit *)left)->die),
                   dwarf_dieoffset(&((struct unit *)right)->die));
}

struct unit *unit_of(const struct image *image, Dwarf_Attribute *attribute)
{
    const struct line_index *index = image->reader->lines;
    struct unit key;
    return dwarf_cu_die(attribute->cu, &key.die, NULL, NULL, NULL, NULL, NULL, NULL)
               ? bsearch(&key, index->units.items, index->units.count, sizeof key, compare_units)
               : NULL;
}

static void add_calls(const struct image *image, struct unit *unit, Dwarf_Die function)
{
    ARRAY(struct inlined_call) scopes = {0}; /* each with the call that its children are in */
    *ARRAY_PUSH(scopes) = (struct inlined_call){function, NO_SPAN};
    while (scopes.count > 0) {
        struct inlined_call scope = scopes.items[--scopes.count];
        Dwarf_Die die;
        for (int end = dwarf_child(&scope.die, &die); !end; end = dwarf_siblingof(&die, &die)) {
            if (dwarf_tag(&die) == DW_TAG_lexical_block) {
                *ARRAY_PUSH(scopes) = (struct inlined_call){die, scope.caller};
            } else if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
                add_spans(image, &unit->inlined, &die, unit->calls.count);
                *ARRAY_PUSH(scopes) = (struct inlined_call){die, unit->calls.count};
                *ARRAY_PUSH(unit->calls) = (struct inlined_call){die, scope.caller};
            }
        }
    }
    free(scopes.items);
}

static void index_calls(const struct image *image, struct unit *unit)
{
    for (size_t i = 0; i < unit->functions.list.count; i++) {
        add_calls(image, unit, unit->functions.list.items[i].die);
    }
    ARRAY_SORT(unit->inlined.list, compare_spans);
    struct span *spans = unit->inlined.list.items;
    for (size_t i = 1; i < unit->inlined.list.count; i++) {
        size_t outer = i - 1;
        while (outer != NO_SPAN && spans[outer].end <= spans[i].start) {
            outer = spans[outer].outer;
        }
        spans[i].outer = outer;
    }
    unit->has_calls = true;
}

struct unit *unit_with_calls(struct image *image, size_t number)
{
    struct line_index *index = units_of(image);
    struct unit *unit = number < index->units.count ? &index->units.items[number] : NULL;
    if (unit && !unit->has_calls) {
        index_calls(image, with_functions(image, unit));
    }
    return unit;
}

size_t unit_call_at(const struct image *image, struct unit *unit, uint64_t address)
{
    if (!unit->has_calls) {
        index_calls(image, unit);
    }
    const struct span *spans = unit->inlined.list.items;
    size_t call = NO_SPAN;
    for (size_t i = ARRAY_COUNT_UP_TO(unit->inlined.list, start, address) - 1; i != NO_SPAN;
         i = spans[i].outer) {
        if (address < spans[i].end && (call == NO_SPAN || spans[i].index > call)) {
            call = spans[i].index;
        }
    }
    return call;
}

void line_index_free(struct line_index *index)
{
    if (!index) {
        return;
    }
    for (size_t i = 0; i < index->units.count; i++) {
        struct unit *unit = &index->units.items[i];
        free(unit->functions.list.items);
        free(unit->inlined.list.items);
        free(unit->calls.items);
        free(unit->rows.list.items);
        free(unit->paths.items);
    }
    scopes_free(index);
    free(index->units.items);
    free(index->code.list.items);
    dwarf_end(index->dwarf);
    free(index);
}
