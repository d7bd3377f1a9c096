/* SPDX-License-Identifier: MIT */
#include "diff/books.h"

#include <math.h>

static void note_move(struct books *books, uint32_t place, uint32_t partner, double cycles)
{
    struct diff_row *row = &books->diff->rows.items[place];
    row->has_more_partners |= row->partner != PROFILE_NONE && row->partner != partner;
    row->moved += cycles;
    row->received += fmax(cycles, 0);
    if (fabs(cycles) > books->most[place]) {
        books->most[place] = fabs(cycles);
        row->partner = partner;
    }
}

void books_move(struct books *books, uint32_t from, uint32_t to, double cycles)
{
    cycles = round(cycles);
    if (cycles > 0) {
        note_move(books, from, to, -cycles);
        note_move(books, to, from, cycles);
    }
}
