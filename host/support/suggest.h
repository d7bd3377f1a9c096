/* SPDX-License-Identifier: MIT */
/* Finds the word that a mistyped one was meant to be. */
#ifndef CYCSPAN_SUPPORT_SUGGEST_H
#define CYCSPAN_SUPPORT_SUGGEST_H

#include "support/error.h"

#include <stddef.h>

/* Set `typed` and zero the rest; then offer each candidate. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate is close enough */
    size_t distance;
    char hint[160]; /* " (did you mean BEST?)", or empty */
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* Finds the text in a table whose entries start with a name, and whose last name is NULL. */
const void *suggestion_choose(const char *text, const void *table, size_t entry_size,
                              struct error *error);

/* The names that suggestion_choose listed in the error, with commas between; or "". */
const char *suggestion_choices_in(const struct error *error);

#endif
