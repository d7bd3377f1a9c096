/* SPDX-License-Identifier: MIT */
/* The record of cost that moved between rows. Private to moves.c and replacements.c. */
#ifndef CYCSPAN_DIFF_BOOKS_H
#define CYCSPAN_DIFF_BOOKS_H

#include "diff/folds.h"
#include "diff/steps.h"

#define LEAST_UNLIKELY 0.75 /* of its cost must turn up, for a move that nothing shows */

struct books {
    struct diff *diff;
    double *most; /* for each row: its largest move */
};

/* Books nothing unless `cycles` is positive. */
void books_move(struct books *books, uint32_t from, uint32_t to, double cycles);

/* Not explained by the moves so far. */
static inline double books_gain(const struct books *books, uint32_t place)
{
    const struct diff_row *row = &books->diff->rows.items[place];
    return diff_extra_cycles(row) - row->moved;
}

/* A host's new callees take the place of those that have gone, whose folds hold what the host has
 * not spent itself. What each takes is deducted from its fold. */
void books_replace_callees(struct books *books, struct folds folds[DIFF_AGES]);

/* The same with no tree, once the folds have been booked. */
void books_replace_unplaced(struct books *books);

#endif
