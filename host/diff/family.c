/* SPDX-License-Identifier: MIT */
#include "diff/family.h"

#include "symbols/symbol.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct member {
    const struct profile_function *row;
    char *name;
    enum symbol_form form;
};

static int by_name(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->row->name, b->row->name);
}

static int by_address(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    return a->row->address == b->row->address ? COMPARE(a->row, b->row)
                                              : COMPARE(a->row->address, b->row->address);
}

/* Compares from the end, and counts the parts of a path that it takes to tell them apart. */
static int compare_ends(const char *a, const char *b, unsigned *parts)
{
    size_t i = strlen(a);
    size_t j = strlen(b);
    for (*parts = 1; i > 0 && j > 0 && a[i - 1] == b[j - 1]; i--, j--) {
        *parts += a[i - 1] == '/' || a[i - 1] == '\\';
    }
    return i > 0 && j > 0 ? COMPARE(a[i - 1], b[j - 1]) : COMPARE(i, j);
}

static int by_file(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = compare_ends(a->row->file, b->row->file, &(unsigned){0});
    return order ? order : by_address(a, b);
}

/* Of rows with one source name, and no files: a name has one whole, and each clone once. */
static bool are_several(const struct member *members, size_t count)
{
    size_t wholes = 0;
    for (size_t i = 0; i < count; i++) {
        wholes += members[i].form == SYMBOL_WHOLE;
        if (i > 0 && strcmp(members[i].row->name, members[i - 1].row->name) == 0) {
            return true;
        }
    }
    return wholes > 1;
}

static double longest_call(const struct profile_function *row)
{
    double longest = (double)MAX(row->max_cycles, row->open_cycles);
    bool is_known = row->has_extremes && !(row->flags & PROFILE_LOWER_BOUND) &&
                    longest * (double)row->calls >= (double)row->self_cycles;
    return is_known ? longest : INFINITY;
}

static void add_family(struct families *families, const struct profile *profile,
                       const struct member *members, size_t count, bool has_namesake)
{
    struct family *family = ARRAY_PUSH(families->list);
    *family = (struct family){
        xstrdup(members->name), {.function = members->row}, has_namesake, 1, PROFILE_NONE};
    struct diff_side *side = &family->side;
    struct diff_side pieces = {0};
    for (size_t i = 0; i < count; i++) {
        const struct profile_function *row = members[i].row;
        families->of_function[row - profile->functions.items] = (uint32_t)families->list.count - 1;
        side->function = row->self_cycles > side->function->self_cycles ? row : side->function;
        side->self_cycles += row->self_cycles;
        side->margin_cycles += row->margin_cycles;
        side->self_instructions += row->self_instructions;
        side->longest_call = fmax(side->longest_call, longest_call(row));
        side->flags |= row->flags;
        struct diff_side *sum = members[i].form == SYMBOL_PIECE ? &pieces : side;
        sum->calls += row->calls;
        sum->total_cycles += row->total_cycles;
    }
    /* A piece is called from its function, unless the rest of that was inlined. */
    side->calls = MAX(side->calls, pieces.calls);
    side->total_cycles = MAX(side->total_cycles, pieces.total_cycles);
}

/* Splits rows of one source name: by file, or else by address, where a piece precedes its whole. */
static void add_namesakes(struct families *families, const struct profile *profile,
                          struct member *members, size_t count)
{
    bool has_files = true;
    for (size_t i = 0; i < count; i++) {
        has_files = has_files && members[i].row->file;
    }
    bool is_split = !has_files && are_several(members, count);
    array_sort(members, count, sizeof *members, has_files ? by_file : by_address);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count ||
            (has_files ? strcmp(members[first].row->file, members[end].row->file) != 0
                       : is_split && members[end - 1].form != SYMBOL_PIECE)) {
            add_family(families, profile, members + first, end - first, end - first < count);
            if (has_files && first > 0) {
                struct family *last = &ARRAY_LAST(families->list);
                compare_ends(members[first - 1].row->file, members[first].row->file,
                             &last->path_parts);
                last[-1].path_parts = MAX(last[-1].path_parts, last->path_parts);
            }
            first = end;
        }
    }
}

static void find_callers(struct families *families, const struct profile *profile)
{
    uint64_t *most = xcalloc(families->list.count + 1, sizeof *most);
    for (size_t i = 0; i < profile->nodes.count && families->list.items; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        uint32_t callee = families->of_function[node->function];
        uint32_t caller = node->parent == PROFILE_NONE
                              ? callee
                              : families->of_function[profile->nodes.items[node->parent].function];
        if (caller != callee && node->self_cycles >= most[callee]) {
            most[callee] = node->self_cycles;
            families->list.items[callee].caller = caller;
        }
    }
    free(most);
}

struct families families_make(const struct profile *profile)
{
    size_t count = profile->functions.count;
    struct families families = {.of_function = xcalloc(count + 1, sizeof(uint32_t))};
    struct member *members = xcalloc(count + 1, sizeof *members);
    for (size_t i = 0; i < count; i++) {
        members[i].row = &profile->functions.items[i];
        members[i].name = symbol_source_name(members[i].row->name, &members[i].form);
    }
    array_sort(members, count, sizeof *members, by_name);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || strcmp(members[first].name, members[end].name) != 0) {
            add_namesakes(&families, profile, members + first, end - first);
            first = end;
        }
    }
    for (size_t i = 0; i < count; i++) {
        free(members[i].name);
    }
    free(members);
    find_callers(&families, profile);
    return families;
}

void families_free(struct families *families)
{
    for (size_t i = 0; i < families->list.count; i++) {
        free(families->list.items[i].name);
    }
    free(families->list.items);
    free(families->of_function);
}
