/* SPDX-License-Identifier: MIT */
#include "support/suggest.h"

#include "support/array.h"

#include <ctype.h>
#include <libiberty/libiberty.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_WORD = 128
};

#define BEFORE_CHOICES "; choose from "

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
            }
        }
    }
    return rows[a_size % 3][b_size];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_size = strlen(suggestion->typed);
    size_t size = strlen(candidate);
    if (typed_size > LONGEST_WORD || size > LONGEST_WORD) {
        return;
    }
    size_t limit = (typed_size + 1) / 3;
    size_t distance = edit_distance(suggestion->typed, typed_size, candidate, size);
    if (typed_size >= 3 && strncasecmp(suggestion->typed, candidate, typed_size) == 0) {
        distance = MIN(distance, limit);
    }
    if (distance <= limit && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
        snprintf(suggestion->hint, sizeof suggestion->hint, " (did you mean %s?)", candidate);
    }
}

const void *suggestion_choose(const char *text, const void *table, size_t entry_size,
                              struct error *error)
{
    struct suggestion suggestion = {.typed = text};
    char *names = NULL;
    for (const char *entry = table; *(const char *const *)entry; entry += entry_size) {
        const char *name = *(const char *const *)entry;
        if (strcasecmp(name, text) == 0) {
            free(names);
            return entry;
        }
        suggestion_consider(&suggestion, name);
        names = reconcat(names, names ? names : "", names ? ", " : "", name, NULL);
    }
    error_set(error, "'%s' is unknown%s" BEFORE_CHOICES "%s", text, suggestion.hint,
              names ? names : "none");
    free(names);
    return NULL;
}

const char *suggestion_choices_in(const struct error *error)
{
    const char *list = strstr(error->text, BEFORE_CHOICES);
    return list ? list + strlen(BEFORE_CHOICES) : "";
}
