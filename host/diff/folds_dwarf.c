/* SPDX-License-Identifier: MIT */
/* Measures each fold's inlined copy, by the instructions that DWARF says are its own. */
#include "diff/copies.h"
#include "diff/search.h"
#include "diff/symbol.h"
#include "support/hash.h"

#include <math.h>

#include <libiberty/libiberty.h>

struct inquiry {
    struct search *search;
    struct words words;
    uint32_t *word_of_row;
    uint32_t *callee_of_word;   /* with no trees: the row that lost the most cycles */
    struct pair *asked;         /* with trees: the folds' cycles, by host and word */
    const struct fold **folded; /* with trees, for each row: the largest fold of it, or NULL */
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

static bool is_asked_of_host(void *user, uint32_t row, uint32_t word)
{
    const struct inquiry *self = user;
    return self->folded[row] && is_asked(user, self->folded[row]->host, word);
}

static struct pair *sum_copies(struct inquiry *self, enum diff_age age, copies_filter *filter)
{
    const struct diff *diff = self->search->diff;
    struct pair *sums =
        copies_sum(diff->profiles[age], diff->row_of[age], &self->words, filter, self);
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

/* A callee that is folded brings along the copies that it held. Those are part of its own cost. */
static void return_nested_copies(struct inquiry *self, struct pair **copies)
{
    struct pair *nested = sum_copies(self, self->search->apart, is_asked_of_host);
    for (const struct pair *held = nested; held; held = held->hh.next) {
        const struct fold *fold = self->folded[held->key.host];
        struct pair *inner = pairs_find(*copies, fold->host, held->key.callee);
        struct pair *outer = pairs_find(*copies, fold->host, self->word_of_row[fold->callee]);
        double all = (double)side_of(self->search, self->search->apart, fold->callee)->self_cycles;
        if (inner && outer && all > 0) {
            double cycles =
                fmin(held->cycles * fmin(fold->cycles / all, 1), fmax(inner->cycles, 0));
            inner->cycles -= cycles;
            outer->cycles += cycles;
        }
    }
    HASH_FREE_ALL(nested);
}

static void weigh_fold(const struct inquiry *self, struct fold *fold, struct pair *copies)
{
    const struct search *search = self->search;
    uint32_t word = self->word_of_row[fold->callee];
    const struct pair *copy = pairs_find(copies, fold->host, word);
    if (copy && copy->cycles > 0) {
        fold->evidence = FOLD_INLINED;
        /* Overloads share a word. */
        fold->inlined_cycles =
            copy->cycles * fold->cycles / pairs_find(self->asked, fold->host, word)->cycles;
    } else if (side_of(search, search->joined, fold->host)->function->file &&
               !symbol_is_builtin(search->diff->rows.items[fold->callee].name)) {
        fold->evidence = FOLD_UNLIKELY;
    }
}

static void weigh_folds(struct inquiry *self)
{
    struct folds *folds = &self->search->folds;
    self->folded = xcalloc(self->search->diff->rows.count + 1, sizeof(struct fold *));
    for (size_t i = 0; i < folds->list.count; i++) {
        const struct fold *fold = &folds->list.items[i];
        const struct fold **largest = &self->folded[fold->callee];
        pairs_add(&self->asked, (struct pair_key){fold->host, self->word_of_row[fold->callee]}, 0,
                  fold->cycles);
        *largest = *largest && (*largest)->cycles >= fold->cycles ? *largest : fold;
    }
    struct pair *copies = sum_new_copies(self, is_asked);
    return_nested_copies(self, &copies);
    for (size_t i = 0; i < folds->list.count; i++) {
        weigh_fold(self, &folds->list.items[i], copies);
    }
    HASH_FREE_ALL(copies);
    HASH_FREE_ALL(self->asked);
    free(self->folded);
}

static void find_folds(struct inquiry *self)
{
    struct search *search = self->search;
    size_t bytes = (self->words.list.count + 1) * sizeof(uint32_t);
    uint32_t *callees = self->callee_of_word = memset(xmalloc(bytes), 0xFF, bytes);
    for (uint32_t row = 0; row < search->diff->rows.count; row++) {
        uint32_t word = self->word_of_row[row];
        if (word != PROFILE_NONE && is_function(search, search->apart, row) &&
            lost_cycles(search, row) >
                (callees[word] == PROFILE_NONE ? 0 : lost_cycles(search, callees[word]))) {
            callees[word] = row;
        }
    }
    struct pair *copies = sum_new_copies(self, has_lost_cycles);
    double *inlined = xcalloc(self->words.list.count + 1, sizeof *inlined);
    for (const struct pair *copy = copies; copy; copy = copy->hh.next) {
        inlined[copy->key.callee] += fmax(copy->cycles, 0);
    }
    for (const struct pair *copy = copies; copy; copy = copy->hh.next) {
        uint32_t callee = callees[copy->key.callee];
        if (copy->cycles > 0) {
            double cycles = lost_cycles(search, callee) * copy->cycles / inlined[copy->key.callee];
            *ARRAY_PUSH(search->folds.list) =
                (struct fold){copy->key.host, callee, 0, cycles, FOLD_INLINED, copy->cycles};
        }
    }
    free(inlined);
    free(callees);
    HASH_FREE_ALL(copies);
}

void folds_consult_dwarf(struct search *search, bool has_trees)
{
    const struct diff *diff = search->diff;
    struct inquiry self = {
        .search = search,
        .words = copies_list_words(diff->profiles[DIFF_OLD], diff->profiles[DIFF_NEW]),
        .word_of_row = xcalloc(diff->rows.count + 1, sizeof(uint32_t)),
    };
    for (uint32_t row = 0; row < diff->rows.count; row++) {
        const struct profile_function *function = side_of(search, search->apart, row)->function;
        self.word_of_row[row] =
            function ? copies_find_word(&self.words, function->name) : PROFILE_NONE;
    }
    (has_trees ? weigh_folds : find_folds)(&self);
    copies_free_words(&self.words);
    free(self.word_of_row);
}
