/* SPDX-License-Identifier: MIT */
/* What DWARF says was inlined. A copy is known by its name's last word, which may be all it has. */
#ifndef CYCSPAN_DIFF_COPIES_H
#define CYCSPAN_DIFF_COPIES_H

#include "diff/diff.h"
#include "diff/pairs.h"

struct words {
    ARRAY(char *) list; /* sorted, each once */
};

/* The last words of all that was inlined in these profiles. */
struct words copies_list_words(const struct profile *profile, const struct profile *other);

/* The place of the source name's last word, or PROFILE_NONE. */
uint32_t copies_find_word(const struct words *words, const char *name);
void copies_free_words(struct words *words);

/* Whether cycles in `host` under a copy with this word are that copy's own. */
typedef bool copies_filter(void *user, uint32_t host, uint32_t word);

/* Cycles by host and word, each given to the innermost copy that the filter takes. A host is the
 * function's entry in `row_of`. */
struct pair *copies_sum(const struct profile *profile, const uint32_t *row_of,
                        const struct words *words, copies_filter *filter, void *user);

#endif
