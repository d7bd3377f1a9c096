/* SPDX-License-Identifier: MIT */
/* Measures each fold's inlined copy, by the instructions that DWARF says are its own. */
#include "diff/copies.h"
#include "diff/search.h"
#include "support/hash.h"
#include "symbols/symbol.h"

#include <math.h>

#include <libiberty/libiberty.h>

/* One for inlining, and one for outlining. */
struct inquiry {
    struct search *search;
    struct inquiry *other;
    const struct words *words;
    uint32_t *word_of_row;
    uint32_t *callee_of_word; /* for each word: a folded row that has it, or PROFILE_NONE */
    struct pair *asked;       /* by host and word: the folds' cycles */
    struct pair *copies;      /* by host and word: the copies' cycles */
};

static bool has_lost_cycles(void *user, uint32_t host, uint32_t word)
{
    const struct inquiry *self = user;
    return self->callee_of_word[word] != PROFILE_NONE && self->callee_of_word[word] != host;
}

static bool is_asked(void *user, uint32_t host, uint32_t word)
{
    const struct inquiry *self = user;
    return pairs_find(self->asked, host, word) != NULL;
}

static bool is_ever_asked(void *user, uint32_t row, uint32_t word)
{
    const struct inquiry *self = user;
    return self->word_of_row[row] != word && (self->callee_of_word[word] != PROFILE_NONE ||
                                              self->other->callee_of_word[word] != PROFILE_NONE);
}

static struct pair *sum_copies(struct inquiry *self, enum diff_age age, copies_filter *filter)
{
    const struct diff *diff = self->search->diff;
    struct pair *sums =
        copies_sum(diff->profiles[age], diff->row_of[age], self->words, filter, self);
    for (struct pair *sum = sums; sum; sum = sum->hh.next) {
        sum->cycles *= scale_of(self->search, age, sum->key.host);
    }
    return sums;
}

/* By host and word: the cycles in copies, less those that both builds have inlined. */
static struct pair *sum_new_copies(struct inquiry *self, copies_filter *filter)
{
    struct pair *sums = sum_copies(self, self->search->joined, filter);
    struct pair *before = sum_copies(self, self->search->apart, filter);
    for (const struct pair *copy = before; copy; copy = copy->hh.next) {
        pairs_add(&sums, copy->key, 0, -copy->cycles);
    }
    HASH_FREE_ALL(before);
    return sums;
}

/* The folded callee held a copy of a third function, whose cycles are part of its own. That one is
 * either folded into the same host, or now called by it. */
static void pass_on_copy(struct inquiry *self, const struct fold *fold, const struct pair *held)
{
    double all = (double)side_of(self->search, self->search->apart, fold->callee)->self_cycles;
    double cycles = held->cycles * fmin(fold->cycles / fmax(all, 1), 1);
    struct pair_key inner = {fold->host, held->key.callee};
    if (is_asked(self->other, inner.host, inner.callee)) {
        pairs_add(&self->other->copies, inner, 0, cycles);
    } else if (is_asked(self, inner.host, inner.callee)) {
        pairs_add(&self->copies, inner, 0, -cycles);
    } else {
        return;
    }
    pairs_add(&self->copies, (struct pair_key){fold->host, self->word_of_row[fold->callee]}, 0,
              cycles);
}

static int by_callee(const void *left, const void *right)
{
    const struct fold *a = left;
    const struct fold *b = right;
    return COMPARE(a->callee, b->callee);
}

static void pass_on_copies(struct inquiry *self)
{
    struct folds *folds = &self->search->folds;
    size_t *ends = xcalloc(self->search->diff->rows.count + 1, sizeof *ends);
    ARRAY_SORT(folds->list, by_callee);
    for (size_t i = 0; i < folds->list.count; i++) {
        ends[folds->list.items[i].callee] = i + 1;
    }
    struct pair *nested = sum_copies(self, self->search->apart, is_ever_asked);
    for (const struct pair *held = nested; held; held = held->hh.next) {
        uint32_t row = held->key.host;
        for (size_t i = ends[row]; i-- > 0 && folds->list.items[i].callee == row;) {
            pass_on_copy(self, &folds->list.items[i], held);
        }
    }
    HASH_FREE_ALL(nested);
    free(ends);
}

static void weigh_fold(const struct inquiry *self, struct fold *fold)
{
    const struct search *search = self->search;
    uint32_t word = self->word_of_row[fold->callee];
    const struct pair *copy = pairs_find(self->copies, fold->host, word);
    if (word != PROFILE_NONE && copy && copy->cycles > 0) {
        fold->evidence = FOLD_INLINED;
        /* Overloads share a word. */
        fold->inlined_cycles =
            copy->cycles * fold->cycles / pairs_find(self->asked, fold->host, word)->cycles;
    } else if (side_of(search, search->joined, fold->host)->function->file &&
               !symbol_is_builtin(search->diff->rows.items[fold->callee].name)) {
        fold->evidence = FOLD_UNLIKELY;
    }
}

static void ask_about_folds(struct inquiry *self)
{
    const struct folds *folds = &self->search->folds;
    for (size_t i = 0; i < folds->list.count; i++) {
        const struct fold *fold = &folds->list.items[i];
        uint32_t word = self->word_of_row[fold->callee];
        if (word != PROFILE_NONE) {
            pairs_add(&self->asked, (struct pair_key){fold->host, word}, 0, fold->cycles);
            self->callee_of_word[word] = fold->callee;
        }
    }
    self->copies = sum_new_copies(self, is_asked);
}

static void weigh_folds(struct inquiry inquiries[DIFF_AGES])
{
    ask_about_folds(&inquiries[DIFF_OLD]);
    ask_about_folds(&inquiries[DIFF_NEW]);
    pass_on_copies(&inquiries[DIFF_OLD]);
    pass_on_copies(&inquiries[DIFF_NEW]);
    for (struct inquiry *self = inquiries; self < inquiries + DIFF_AGES; self++) {
        for (size_t i = 0; i < self->search->folds.list.count; i++) {
            weigh_fold(self, &self->search->folds.list.items[i]);
        }
    }
}

static void find_folds(struct inquiry *self)
{
    struct search *search = self->search;
    uint32_t *callees = self->callee_of_word;
    for (uint32_t row = 0; row < search->diff->rows.count; row++) {
        uint32_t word = self->word_of_row[row];
        if (word != PROFILE_NONE && is_function(search, search->apart, row) &&
            lost_cycles(search, row) >
                (callees[word] == PROFILE_NONE ? 0 : lost_cycles(search, callees[word]))) {
            callees[word] = row;
        }
    }
    struct pair *copies = sum_new_copies(self, has_lost_cycles);
    double *inlined = xcalloc(self->words->list.count + 1, sizeof *inlined);
    for (const struct pair *copy = copies; copy; copy = copy->hh.next) {
        inlined[copy->key.callee] += fmax(copy->cycles, 0);
    }
    for (const struct pair *copy = copies; copy; copy = copy->hh.next) {
        uint32_t callee = callees[copy->key.callee];
        if (copy->cycles > 0) {
            double cycles = lost_cycles(search, callee) * copy->cycles / inlined[copy->key.callee];
            *ARRAY_PUSH(search->folds.list) =
                (struct fold){copy->key.host, callee, 0, cycles, FOLD_INLINED, copy->cycles, false};
        }
    }
    free(inlined);
    HASH_FREE_ALL(copies);
}

static struct inquiry begin_inquiry(struct search *search, const struct words *words,
                                    struct inquiry *other)
{
    size_t bytes = (words->list.count + 1) * sizeof(uint32_t);
    struct inquiry self = {
        .search = search,
        .other = other,
        .words = words,
        .word_of_row = xcalloc(search->diff->rows.count + 1, sizeof(uint32_t)),
        .callee_of_word = memset(xmalloc(bytes), 0xFF, bytes),
    };
    for (uint32_t row = 0; row < search->diff->rows.count; row++) {
        const struct profile_function *function = side_of(search, search->apart, row)->function;
        self.word_of_row[row] = function ? copies_find_word(words, function->name) : PROFILE_NONE;
    }
    return self;
}

void folds_consult_dwarf(struct search searches[DIFF_AGES], bool has_trees)
{
    const struct profile *const *profiles = searches->diff->profiles;
    struct words words = copies_list_words(profiles[DIFF_OLD], profiles[DIFF_NEW]);
    struct inquiry inquiries[DIFF_AGES];
    inquiries[DIFF_OLD] = begin_inquiry(&searches[DIFF_OLD], &words, &inquiries[DIFF_NEW]);
    inquiries[DIFF_NEW] = begin_inquiry(&searches[DIFF_NEW], &words, &inquiries[DIFF_OLD]);
    if (has_trees) {
        weigh_folds(inquiries);
    } else {
        find_folds(&inquiries[DIFF_OLD]);
        find_folds(&inquiries[DIFF_NEW]);
    }
    for (struct inquiry *self = inquiries; self < inquiries + DIFF_AGES; self++) {
        HASH_FREE_ALL(self->asked);
        HASH_FREE_ALL(self->copies);
        free(self->word_of_row);
        free(self->callee_of_word);
    }
    copies_free_words(&words);
}
