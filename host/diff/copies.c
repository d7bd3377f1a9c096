/* SPDX-License-Identifier: MIT */
#include "diff/copies.h"

#include "symbols/symbol.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    DEEPEST_COPY = 256 /* of copies within copies: far above any compiler's limit */
};

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void add_words(struct words *words, const struct profile *profile)
{
    for (size_t i = 0; i < profile->code.locations.count; i++) {
        const char *name = profile->code.locations.items[i].inlined;
        if (name) {
            *ARRAY_PUSH(words->list) = symbol_last_word(name);
        }
    }
}

struct words copies_list_words(const struct profile *profile, const struct profile *other)
{
    struct words words = {0};
    add_words(&words, profile);
    add_words(&words, other);
    ARRAY_SORT(words.list, by_text);
    size_t count = 0;
    for (size_t i = 0; i < words.list.count; i++) {
        char *word = words.list.items[i];
        if (count > 0 && strcmp(word, words.list.items[count - 1]) == 0) {
            free(word);
        } else {
            words.list.items[count++] = word;
        }
    }
    words.list.count = count;
    return words;
}

uint32_t copies_find_word(const struct words *words, const char *name)
{
    if (!words->list.count) {
        return PROFILE_NONE;
    }
    char *word = symbol_last_word(name);
    char **found = bsearch(&word, words->list.items, words->list.count, sizeof word, by_text);
    free(word);
    return found ? (uint32_t)(found - words->list.items) : PROFILE_NONE;
}

void copies_free_words(struct words *words)
{
    for (size_t i = 0; i < words->list.count; i++) {
        free(words->list.items[i]);
    }
    free(words->list.items);
}

struct pair *copies_sum(const struct profile *profile, const uint32_t *row_of,
                        const struct words *words, copies_filter *filter, void *user)
{
    const struct profile_location *locations = profile->code.locations.items;
    uint32_t *word_at = xcalloc(profile->code.locations.count + 1, sizeof *word_at);
    for (size_t i = 0; i < profile->code.locations.count; i++) {
        word_at[i] =
            locations[i].inlined ? copies_find_word(words, locations[i].inlined) : PROFILE_NONE;
    }
    struct pair *sums = NULL;
    for (size_t i = 0; i < profile->code.addresses.count; i++) {
        const struct profile_address *address = &profile->code.addresses.items[i];
        uint32_t host = row_of[address->function];
        uint32_t at = address->location;
        for (int depth = 0;
             depth < DEEPEST_COPY && at != PROFILE_NONE && word_at[at] != PROFILE_NONE; depth++) {
            if (filter(user, host, word_at[at])) {
                pairs_add(&sums, (struct pair_key){host, word_at[at]}, 0, (double)address->cycles);
                break;
            }
            at = locations[at].inlined_at;
        }
    }
    free(word_at);
    return sums;
}
