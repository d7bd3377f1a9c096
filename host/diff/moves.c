/* SPDX-License-Identifier: MIT */
/* Decides how much cost moved at each fold. What a row gained beyond that is its own growth. */
#include "diff/folds.h"
#include "diff/steps.h"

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

#define LEAST_INLINED  0.25 /* of the calls' cost: a host that gains less has mostly saved it */
#define LEAST_UNLIKELY 0.75 /* likewise, for a move that DWARF does not show to be believed */

struct books {
    struct diff *diff;
    double *most; /* for each row: its largest move */
    /* By host: what it paid to functions that have gone, and has not spent itself. */
    ARRAY(struct fold) freed;
    size_t next_freed;
};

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

static void move(struct books *books, uint32_t from, uint32_t to, double cycles)
{
    cycles = round(cycles);
    if (cycles > 0) {
        note_move(books, from, to, -cycles);
        note_move(books, to, from, cycles);
    }
}

/* Not explained by the moves so far. */
static double own_gain(const struct books *books, uint32_t place)
{
    const struct diff_row *row = &books->diff->rows.items[place];
    return diff_extra_cycles(row) - row->moved;
}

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
static void book_copy(struct books *books, const struct fold *fold)
{
    move(books, fold->callee, fold->host, fold->inlined_cycles);
    move(books, fold->host, fold->callee,
         fmin(fold->inlined_cycles - fold->cycles, border_of(fold)));
}

/* What the callee saved may cover the host's gain, once all else has been booked. */
static void book_saving(struct books *books, const struct fold *fold)
{
    double saved = fmin(fold->cycles - fold->inlined_cycles, border_of(fold));
    move(books, fold->callee, fold->host, fmin(saved, own_gain(books, fold->host)));
}

static void book_copies(struct books *books, struct folds folds,
                        void (*book)(struct books *books, const struct fold *fold))
{
    for (size_t i = 0; i < folds.list.count; i++) {
        if (folds.list.items[i].evidence == FOLD_INLINED) {
            book(books, &folds.list.items[i]);
        }
    }
}

/* Returns the cycles of the fold that did not turn up in the host. */
static double book_inlining(struct books *books, const struct fold *fold)
{
    double gain = fmax(own_gain(books, fold->host), 0);
    double cycles = gain >= LEAST_INLINED * fold->cycles ? fold->cycles : gain;
    if (fold->evidence == FOLD_UNLIKELY && !is_believable(books, fold, gain)) {
        cycles = 0;
    }
    move(books, fold->callee, fold->host, cycles);
    return fold->cycles - cycles;
}

static void book_inlinings(struct books *books, struct folds folds)
{
    for (size_t i = 0; i < folds.list.count; i++) {
        const struct fold *fold = &folds.list.items[i];
        double rest = fold->evidence == FOLD_INLINED ? 0 : book_inlining(books, fold);
        if (rest > 0 && !books->diff->rows.items[fold->callee].sides[DIFF_NEW].function) {
            *ARRAY_PUSH(books->freed) =
                (struct fold){.host = fold->host, .callee = fold->callee, .cycles = rest};
        }
    }
}

/* The host is charged for the price of the calls, so that it is judged as the whole that it was. */
static double outlined_cycles(const struct books *books, const struct fold *fold)
{
    double calls = CALL_CYCLES * fold->calls;
    if (fold->evidence == FOLD_INLINED) {
        return fmin(fold->cycles, (1 + BORDER_SHARE) * fold->inlined_cycles + calls);
    }
    double fall = fmax(-own_gain(books, fold->host), 0);
    if (fold->evidence == FOLD_UNLIKELY && !is_believable(books, fold, fall)) {
        return 0;
    }
    return fmin(fold->cycles, CALLED_FACTOR * fall + fmin(calls, 2 * fall));
}

/* A new function may take the place of one that has gone. That is drawn on before the host is
 * charged with more than it lost. */
static double book_replacement(struct books *books, const struct fold *fold)
{
    if (books->diff->rows.items[fold->callee].sides[DIFF_OLD].function ||
        fold->evidence == FOLD_INLINED) {
        return 0;
    }
    double fall = fold->evidence == FOLD_POSSIBLE ? fmax(-own_gain(books, fold->host), 0) : 0;
    double wanted = fmax(fold->cycles - fall, 0);
    double needed = wanted;
    while (needed > 0 && books->next_freed < books->freed.count &&
           books->freed.items[books->next_freed].host <= fold->host) {
        struct fold *freed = &books->freed.items[books->next_freed];
        double cycles = freed->host == fold->host ? fmin(freed->cycles, needed) : 0;
        move(books, freed->callee, fold->callee, cycles);
        freed->cycles -= cycles;
        needed -= cycles;
        books->next_freed += needed > 0;
    }
    return wanted - needed;
}

static void book_outlinings(struct books *books, struct folds folds)
{
    for (size_t i = 0; i < folds.list.count; i++) {
        struct fold *fold = &folds.list.items[i];
        fold->cycles -= book_replacement(books, fold);
        double cycles = outlined_cycles(books, fold);
        move(books, fold->host, fold->callee, cycles);
        books->diff->rows.items[fold->host].call_price +=
            fmin(EXCUSED_CYCLES * fold->calls, EXCUSED_SHARE * cycles);
    }
}

/* What a function that has gone, or is new, cost beyond the moves so far. */
static double unbooked(const struct books *books, uint32_t place, enum diff_age age)
{
    const struct diff_row *row = &books->diff->rows.items[place];
    if (row->sides[!age].function || !profile_is_function(row->sides[age].function)) {
        return 0;
    }
    return fmax(age == DIFF_NEW ? own_gain(books, place) : -own_gain(books, place), 0);
}

/* With no tree to show it: the cost above which a new function must stand where one that has gone
 * stood. Were it elsewhere, its caller's callees would cost that much more. */
static double least_replacement(const struct books *books)
{
    const struct diff *diff = books->diff;
    double left = 0;
    double needed = 0;
    double rise = 0;
    for (uint32_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        left += unbooked(books, i, DIFF_OLD);
        needed += unbooked(books, i, DIFF_NEW);
        if (row->sides[DIFF_OLD].function && row->sides[DIFF_NEW].function) {
            rise = fmax(rise, diff_extra_callee_cycles(row) + row->moved);
        }
    }
    if (!diff->has_totals) {
        return needed >= LEAST_UNLIKELY * left ? 0 : INFINITY;
    }
    return rise / LEAST_UNLIKELY;
}

/* Gives what is left of those that have gone to those that are new and cost more than `least`.
 * Unless `moved` is DIFF_AGES, the one of that age must have moved already: a function that went
 * into its caller may leave a new one behind, and one that came out of its caller may take one in.
 */
static void book_remnants(struct books *books, enum diff_age moved, double least)
{
    const struct diff *diff = books->diff;
    for (uint32_t from = 0, to = 0; from < diff->rows.count && to < diff->rows.count;) {
        const struct diff_row *added = &diff->rows.items[to];
        bool gives = moved != DIFF_OLD || diff->rows.items[from].moved != 0;
        bool takes = (moved != DIFF_NEW || added->moved != 0) && diff_extra_cycles(added) > least;
        double left = gives ? unbooked(books, from, DIFF_OLD) : 0;
        double needed = takes ? unbooked(books, to, DIFF_NEW) : 0;
        move(books, from, to, fmin(left, needed));
        if (needed > 0 && left <= needed) {
            from++;
        } else {
            to++;
        }
    }
}

void diff_find_moves(struct diff *diff)
{
    struct books books = {.diff = diff, .most = xcalloc(diff->rows.count + 1, sizeof *books.most)};
    struct folds folds[DIFF_AGES];
    folds_find(diff, folds);
    book_copies(&books, folds[DIFF_OLD], book_copy);
    book_inlinings(&books, folds[DIFF_OLD]);
    book_outlinings(&books, folds[DIFF_NEW]);
    book_copies(&books, folds[DIFF_OLD], book_saving);
    if (!diff_has_trees(diff)) {
        book_remnants(&books, DIFF_OLD, 0);
        book_remnants(&books, DIFF_NEW, 0);
        book_remnants(&books, DIFF_AGES, least_replacement(&books));
    }
    free(folds[DIFF_OLD].list.items);
    free(folds[DIFF_NEW].list.items);
    free(books.most);
    free(books.freed.items);
}
