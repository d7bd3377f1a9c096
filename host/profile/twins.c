/* SPDX-License-Identifier: MIT */
#include "profile/twins.h"

#include <stdlib.h>
#include <string.h>

/* Only a bracketed row is sure to have a name yet. */
static int compare_rows(const void *left, const void *right)
{
    const struct profile_function *a = left;
    const struct profile_function *b = right;
    return a->address || b->address ? COMPARE(a->address, b->address)
                                    : strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

struct twins twins_index(const struct profile *profile)
{
    struct twins twins = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        *ARRAY_PUSH(twins.rows) = profile->functions.items[i];
    }
    ARRAY_SORT(twins.rows, compare_rows);
    return twins;
}

const struct profile_function *twins_find(const struct twins *twins,
                                          const struct profile_function *row)
{
    static const struct profile_function zeros;
    const struct profile_function *twin =
        twins->rows.count
            ? bsearch(row, twins->rows.items, twins->rows.count, sizeof *row, compare_rows)
            : NULL;
    return twin ? twin : &zeros;
}
