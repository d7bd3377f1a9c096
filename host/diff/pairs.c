/* SPDX-License-Identifier: MIT */
#include "diff/pairs.h"

#include <libiberty/libiberty.h>

struct pair *pairs_find(struct pair *table, uint32_t host, uint32_t callee)
{
    struct pair_key key = {host, callee};
    struct pair *pair = NULL;
    HASH_FIND(hh, table, &key, sizeof key, pair);
    return pair;
}

void pairs_add(struct pair **table, struct pair_key key, double calls, double cycles)
{
    struct pair *pair = pairs_find(*table, key.host, key.callee);
    if (!pair) {
        pair = xcalloc(1, sizeof *pair);
        pair->key = key;
        HASH_ADD(hh, *table, key, sizeof key, pair);
    }
    pair->calls += calls;
    pair->cycles += cycles;
}
