/* SPDX-License-Identifier: MIT */
/* New functions take over the cost of those that have gone: a split, a merge or a rewrite. */
#include "diff/books.h"

#include <math.h>
#include <stdlib.h>

struct party {
    ARRAY(struct amount) list;
    double cycles;
};

static void join(struct party *party, uint32_t row, double cycles)
{
    if (cycles > 0) {
        *ARRAY_PUSH(party->list) = (struct amount){row, cycles};
        party->cycles += cycles;
    }
}

/* Moves up to `most`, and frees both parties. Each taker gets the same part of its cost, which is
 * returned, so that the smallest piece of a split does not bear all of its price. */
static double share_out(struct books *books, struct party givers, struct party takers, double most)
{
    double cycles = fmin(most, fmin(givers.cycles, takers.cycles));
    double part = cycles > 0 ? cycles / takers.cycles : 0;
    for (size_t from = 0, to = 0; part > 0 && from < givers.list.count && to < takers.list.count;) {
        struct amount *giver = &givers.list.items[from];
        struct amount *taker = &takers.list.items[to];
        double wanted = taker->cycles * part;
        books_move(books, giver->row, taker->row, fmin(giver->cycles, wanted));
        if (giver->cycles < wanted) {
            taker->cycles -= giver->cycles / part;
            from++;
        } else {
            giver->cycles -= wanted;
            to++;
        }
    }
    free(givers.list.items);
    free(takers.list.items);
    return part;
}

static bool is_only_in(const struct books *books, uint32_t place, enum diff_age age)
{
    const struct diff_side *sides = books->diff->rows.items[place].sides;
    return !sides[!age].function && profile_is_function(sides[age].function);
}

static bool takes_part(const struct books *books, const struct fold *fold, enum diff_age age)
{
    return fold->evidence != FOLD_INLINED && is_only_in(books, fold->callee, age);
}

/* Of the host's folds, which begin at or after `*next`. That is moved past them. */
static struct party gather_callees(const struct books *books, const struct folds *folds,
                                   enum diff_age age, uint32_t host, size_t *next)
{
    struct party party = {0};
    for (; *next < folds->list.count && folds->list.items[*next].host <= host; ++*next) {
        const struct fold *fold = &folds->list.items[*next];
        if (fold->host == host && takes_part(books, fold, age)) {
            join(&party, fold->callee, fold->cycles);
        }
    }
    return party;
}

void books_replace_callees(struct books *books, struct folds folds[DIFF_AGES])
{
    struct fold *added = folds[DIFF_NEW].list.items;
    for (size_t gone = 0, first = 0, end = 0; end < folds[DIFF_NEW].list.count;) {
        uint32_t host = added[first].host;
        struct party givers = gather_callees(books, &folds[DIFF_OLD], DIFF_OLD, host, &gone);
        struct party takers = gather_callees(books, &folds[DIFF_NEW], DIFF_NEW, host, &end);
        /* What the host lost may have been outlined, and comes first. */
        bool may_give = added[end - 1].evidence == FOLD_POSSIBLE;
        double fall = may_give ? fmax(-books_gain(books, host), 0) : 0;
        double part = share_out(books, givers, takers, takers.cycles - fall);
        for (; first < end; first++) {
            added[first].is_replacement = part > 0 && takes_part(books, &added[first], DIFF_NEW);
            added[first].cycles *= added[first].is_replacement ? 1 - part : 1;
        }
    }
}

/* Those that only this age has, with what they cost beyond the moves so far. */
static struct party gather_unbooked(const struct books *books, enum diff_age age, bool has_moved,
                                    double least)
{
    struct party party = {0};
    for (uint32_t i = 0; i < books->diff->rows.count; i++) {
        const struct diff_row *row = &books->diff->rows.items[i];
        if (is_only_in(books, i, age) && (!has_moved || row->moved != 0) &&
            (double)row->sides[age].self_cycles > least) {
            join(&party, i, age == DIFF_NEW ? books_gain(books, i) : -books_gain(books, i));
        }
    }
    return party;
}

/* The most by which the callees of one function have grown, moves aside. */
static double largest_rise(const struct diff *diff)
{
    double rise = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (row->sides[DIFF_OLD].function && row->sides[DIFF_NEW].function) {
            rise = fmax(rise, diff_extra_callee_cycles(row) + row->moved);
        }
    }
    return rise;
}

void books_replace_unplaced(struct books *books)
{
    /* One that went into its caller may leave a new one behind, and one that came out of its caller
     * may take one in. */
    for (enum diff_age moved = DIFF_OLD; moved < DIFF_AGES; moved++) {
        share_out(books, gather_unbooked(books, DIFF_OLD, moved == DIFF_OLD, 0),
                  gather_unbooked(books, DIFF_NEW, moved == DIFF_NEW, 0), INFINITY);
    }
    /* A new function that stands where none has gone adds its cost to its caller's callees. With no
     * totals to show that, the amounts must agree. */
    bool has_totals = books->diff->has_totals;
    double least = has_totals ? largest_rise(books->diff) / LEAST_UNLIKELY : 0;
    struct party givers = gather_unbooked(books, DIFF_OLD, false, 0);
    struct party takers = gather_unbooked(books, DIFF_NEW, false, least);
    share_out(books, givers, takers,
              has_totals || takers.cycles >= LEAST_UNLIKELY * givers.cycles ? INFINITY : 0);
}
