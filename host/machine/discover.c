/* SPDX-License-Identifier: MIT */
/* Finds the functions of an image that has no symbols, by following its code from the vector table
 * and from every word that points at code. A function reaches to the next one. */
#include "machine/timing/decode.h"
#include "machine/vectors.h"
#include "support/text.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TABLE_ENTRIES = 1024,
};

enum mark {
    INSTRUCTION = 1 << 0,
    INSIDE = 1 << 1, /* an instruction or a literal */
    ENTRY = 1 << 2,
    CASE_POINTER = 1 << 3,
};

struct jump {
    uint32_t from, to;
};

/* One executable segment. */
struct search {
    const uint8_t *bytes;
    uint32_t start, size;
    uint8_t *marks; /* for each halfword */
    ARRAY(uint32_t) queue;
    ARRAY(struct jump) jumps;
};

static bool holds(const struct search *search, uint32_t address, uint32_t size)
{
    return address - search->start < search->size &&
           size <= search->size - (address - search->start);
}

static uint8_t *mark_at(const struct search *search, uint32_t address)
{
    return &search->marks[(address - search->start) / 2];
}

static uint32_t number_at(const struct search *search, uint32_t address, uint32_t size)
{
    uint32_t number = 0;
    if (holds(search, address, size)) {
        memcpy(&number, search->bytes + (address - search->start), size);
    }
    return number;
}

static void put_mark(struct search *search, uint32_t address, unsigned mark)
{
    if (holds(search, address, 2)) {
        *mark_at(search, address) |= (uint8_t)mark;
    }
}

static void go_to(struct search *search, uint32_t address, unsigned mark)
{
    put_mark(search, address, mark);
    *ARRAY_PUSH(search->queue) = address;
}

static bool decode(const struct search *search, uint32_t address, struct thumb_insn *insn)
{
    uint32_t offset = address - search->start;
    return holds(search, address, 2) &&
           thumb_decode(search->bytes + offset, search->size - offset, address, insn) &&
           insn->op != THUMB_UNDEFINED && insn->op != THUMB_UDF;
}

/* A switch's table follows its branch, and ends where the first case begins. */
static void follow_table(struct search *search, const struct thumb_insn *insn)
{
    uint32_t table = insn->address + insn->size;
    table = insn->width == 4 ? roundup(table, 4U) : table;
    uint32_t end = table + MOST_TABLE_ENTRIES * insn->width;
    for (uint32_t at = table; at < end; at += insn->width) {
        uint32_t entry = number_at(search, at, insn->width);
        uint32_t target = insn->width == 4 ? entry - 1 : table + 2 * entry;
        if (!holds(search, target, 2) || target % 2 || (insn->width < 4 && target <= at)) {
            return;
        }
        end = target > at ? MIN(end, target) : end;
        put_mark(search, at, INSIDE | CASE_POINTER);
        go_to(search, target, 0);
    }
}

/* Returns whether the next instruction may run after this one, if it has no IT condition. */
static bool follow(struct search *search, const struct thumb_insn *insn)
{
    if (thumb_loads(insn) && insn->rn == THUMB_PC && insn->flow == THUMB_FLOW_NONE) {
        put_mark(search, insn->target, INSIDE);
        put_mark(search, insn->target + 2, INSIDE);
    }
    switch (insn->flow) {
    case THUMB_FLOW_BL:
        go_to(search, insn->target, ENTRY);
        return true;
    case THUMB_FLOW_B:
    case THUMB_FLOW_B_COND:
    case THUMB_FLOW_CBZ:
        *ARRAY_PUSH(search->jumps) = (struct jump){insn->address, insn->target};
        go_to(search, insn->target, 0);
        return insn->flow != THUMB_FLOW_B;
    case THUMB_FLOW_TABLE:
    case THUMB_FLOW_LDR_PC:
        if (insn->rm != THUMB_NO_REGISTER) {
            follow_table(search, insn);
        }
        return false;
    default:
        return insn->flow == THUMB_FLOW_NONE || insn->flow == THUMB_FLOW_BLX;
    }
}

static void explore(struct search *search)
{
    while (search->queue.count > 0) {
        uint32_t address = search->queue.items[--search->queue.count];
        struct thumb_insn insn;
        bool goes_on = true;
        for (unsigned conditional = 0;
             goes_on && decode(search, address, &insn) && !(*mark_at(search, address) & INSIDE);
             address += insn.size) {
            put_mark(search, address, INSTRUCTION | INSIDE);
            put_mark(search, address + insn.size - 2, INSIDE);
            goes_on = follow(search, &insn) || conditional > 0;
            conditional = insn.op == THUMB_IT ? insn.count : conditional - (conditional > 0);
        }
    }
}

/* Code that is known already is another function's, unless a call that never returns ran into it.
 */
static bool may_be_entry(const struct search *search, uint32_t address, bool must_push)
{
    struct thumb_insn insn;
    if (!decode(search, address, &insn)) {
        return false;
    }
    uint8_t mark = *mark_at(search, address);
    bool pushes = insn.op == THUMB_STORE_MULTI && insn.rn == THUMB_SP;
    bool saves_link = pushes && (insn.reads & THUMB_BIT(THUMB_LR));
    return mark & INSIDE ? (mark & INSTRUCTION) && saves_link : pushes || !must_push;
}

static void follow_pointers(struct search *search, const struct image_segment *segment,
                            bool must_push)
{
    for (uint64_t offset = 0; offset + 4 <= segment->file_size; offset += 4) {
        uint32_t place = (uint32_t)(segment->run_address + offset);
        uint32_t word;
        memcpy(&word, segment->bytes + offset, sizeof word);
        bool is_data =
            !holds(search, place, 2) || !(*mark_at(search, place) & (INSTRUCTION | CASE_POINTER));
        if (is_data && word % 2 && may_be_entry(search, word - 1, must_push)) {
            go_to(search, word - 1, ENTRY);
            explore(search);
        }
    }
}

/* A jump past the start of another function is a tail call. */
static void mark_tail_calls(struct search *search)
{
    uint32_t *owners = xcalloc(search->size / 2 + 1, sizeof *owners);
    for (uint32_t i = 0, owner = 0; i < search->size / 2; i++) {
        owner += (search->marks[i] & ENTRY) != 0;
        owners[i] = owner;
    }
    for (size_t i = 0; i < search->jumps.count; i++) {
        struct jump jump = search->jumps.items[i];
        if (holds(search, jump.to, 2) &&
            owners[(jump.from - search->start) / 2] != owners[(jump.to - search->start) / 2]) {
            put_mark(search, jump.to, ENTRY);
        }
    }
    free(owners);
}

static void name_entries(const struct search *search, struct image *image)
{
    uint32_t end = search->start + search->size;
    for (uint32_t i = search->size / 2; i-- > 0;) {
        uint32_t address = search->start + 2 * i;
        if (search->marks[i] & ENTRY) {
            image_add_function(image, text_format("0x%08x", address), address, end - address);
            end = address;
        }
    }
}

/* `vectors` is NULL if the image has none. */
static void follow_vectors(struct search *search, const struct image *image,
                           const struct vectors *vectors)
{
    if (!vectors) {
        go_to(search, (uint32_t)image->entry & ~1U, image->entry ? ENTRY : 0);
        return;
    }
    go_to(search, vectors->initial_pc - 1, ENTRY);
    for (uint32_t at = vectors->address + 4; holds(search, at, 4); at += 4) {
        uint32_t handler = number_at(search, at, 4);
        if (handler && !vectors_is_code_pointer(image, handler)) {
            break;
        }
        put_mark(search, at, INSIDE);
        put_mark(search, at + 2, INSIDE);
        go_to(search, handler - 1, ENTRY);
    }
}

void discover_functions(struct image *image)
{
    struct vectors vectors; /* found first: no function can be looked up until they are sorted */
    bool has_vectors = vectors_find(image, &vectors);
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        if (!segment->executable) {
            continue;
        }
        struct search search = {.bytes = segment->bytes,
                                .start = (uint32_t)segment->run_address,
                                .size = (uint32_t)segment->file_size,
                                .marks = xcalloc(segment->file_size / 2 + 1, 1)};
        follow_vectors(&search, image, has_vectors ? &vectors : NULL);
        explore(&search);
        /* The surest go first, so that a switch's cases are known before its table is reached. */
        for (size_t j = 0, count = image->segments.count; j < 2 * count; j++) {
            follow_pointers(&search, &image->segments.items[j % count], j < count);
        }
        mark_tail_calls(&search);
        name_entries(&search, image);
        free(search.marks);
        free(search.queue.items);
        free(search.jumps.items);
    }
    image_sort_functions(image);
}
