/* SPDX-License-Identifier: MIT */
/* Decides how much cost moved at each fold. What a row gained beyond that is its own growth. */
#include "diff/books.h"

#include <math.h>
#include <stdlib.h>

#include <libiberty/libiberty.h>

/* Code is scheduled and given registers together with its host, so DWARF's border is not sharp. */
#define BORDER_SHARE  0.1
#define BORDER_CYCLES 4.0 /* for each call */

/* A function of its own also saves registers, and no longer knows its arguments. */
#define CALL_CYCLES   24.0
#define CALLED_FACTOR 1.25

/* So much of that is held only against the total. Beyond it, outlining has made the code slow. */
#define EXCUSED_CYCLES 16.0
#define EXCUSED_SHARE  0.25

#define LEAST_INLINED 0.25 /* of the calls' cost: a host that gains less has mostly saved it */

static double margin_of(const struct books *books, uint32_t place)
{
    const struct diff_side *sides = books->diff->rows.items[place].sides;
    return (double)sides[DIFF_OLD].margin_cycles + (double)sides[DIFF_NEW].margin_cycles;
}

static bool is_believable(const struct books *books, const struct fold *fold, double cycles)
{
    double margin = margin_of(books, fold->host) + margin_of(books, fold->callee);
    return cycles > 0 &&
           cycles + margin >= LEAST_UNLIKELY * fold->cycles - CALL_CYCLES * fold->calls;
}

static double border_of(const struct fold *fold)
{
    return fmin(BORDER_SHARE * fold->inlined_cycles + BORDER_CYCLES * fold->calls, fold->cycles);
}

/* A little that the callee lost in its copy is the host's to bear, as they are now one. */
static void book_copy(struct books *books, struct fold *fold)
{
    books_move(books, fold->callee, fold->host, fold->inlined_cycles);
    books_move(books, fold->host, fold->callee,
               fmin(fold->inlined_cycles - fold->cycles, border_of(fold)));
}

/* What the callee saved may cover the host's gain, once all else has been booked. */
static void book_saving(struct books *books, struct fold *fold)
{
    double saved = fmin(fold->cycles - fold->inlined_cycles, border_of(fold));
    books_move(books, fold->callee, fold->host, fmin(saved, books_gain(books, fold->host)));
}

/* Leaves in the fold the cycles that did not turn up in the host. */
static void book_inlining(struct books *books, struct fold *fold)
{
    double gain = fmax(books_gain(books, fold->host), 0);
    double cycles = gain >= LEAST_INLINED * fold->cycles ? fold->cycles : gain;
    if (fold->evidence == FOLD_UNLIKELY && !is_believable(books, fold, gain)) {
        cycles = 0;
    }
    books_move(books, fold->callee, fold->host, cycles);
    fold->cycles -= cycles;
}

/* The host is charged for the price of the calls, so that it is judged as the whole that it was. */
static double outlined_cycles(const struct books *books, const struct fold *fold)
{
    double calls = CALL_CYCLES * fold->calls;
    if (fold->evidence == FOLD_INLINED) {
        return fmin(fold->cycles, (1 + BORDER_SHARE) * fold->inlined_cycles + calls);
    }
    double fall = fmax(-books_gain(books, fold->host), 0);
    if (fold->evidence == FOLD_UNLIKELY && !is_believable(books, fold, fall)) {
        return 0;
    }
    /* A callee that mostly replaces another bears its own price, unless the host is larger. */
    const struct diff_row *callee = &books->diff->rows.items[fold->callee];
    if (fold->is_replacement &&
        callee->received >
            (double)books->diff->rows.items[fold->host].sides[DIFF_OLD].self_cycles) {
        return fmin(fold->cycles, fall);
    }
    return fmin(fold->cycles, CALLED_FACTOR * fall + fmin(calls, 2 * fall));
}

static void book_outlining(struct books *books, struct fold *fold)
{
    double cycles = outlined_cycles(books, fold);
    books_move(books, fold->host, fold->callee, cycles);
    books->diff->rows.items[fold->host].call_price +=
        fmin(EXCUSED_CYCLES * fold->calls, EXCUSED_SHARE * cycles);
}

/* Those whose copy DWARF shows, or else the others. */
static void book_each(struct books *books, struct folds folds, bool has_copy,
                      void (*book)(struct books *books, struct fold *fold))
{
    for (size_t i = 0; i < folds.list.count; i++) {
        if ((folds.list.items[i].evidence == FOLD_INLINED) == has_copy) {
            book(books, &folds.list.items[i]);
        }
    }
}

void diff_find_moves(struct diff *diff)
{
    struct books books = {diff, xcalloc(diff->rows.count + 1, sizeof *books.most)};
    struct folds folds[DIFF_AGES];
    folds_find(diff, folds);
    book_each(&books, folds[DIFF_OLD], true, book_copy);
    book_each(&books, folds[DIFF_OLD], false, book_inlining);
    book_each(&books, folds[DIFF_NEW], true, book_outlining);
    books_replace_callees(&books, folds);
    book_each(&books, folds[DIFF_NEW], false, book_outlining);
    book_each(&books, folds[DIFF_OLD], true, book_saving);
    if (!diff_has_trees(diff)) {
        books_replace_unplaced(&books);
    }
    free(folds[DIFF_OLD].list.items);
    free(folds[DIFF_NEW].list.items);
    free(books.most);
}
