/* SPDX-License-Identifier: MIT */
/* Calls and cycles, summed for pairs of numbers such as a caller and a callee. */
#ifndef CYCSPAN_DIFF_PAIRS_H
#define CYCSPAN_DIFF_PAIRS_H

#include <stdint.h>

#include <uthash.h>

/* A table is a pointer to its first pair: NULL while empty. HASH_FREE_ALL frees it. */
struct pair {
    struct pair_key {
        uint32_t host, callee;
    } key;
    double calls, cycles;
    UT_hash_handle hh;
};

struct pair *pairs_find(struct pair *table, uint32_t host, uint32_t callee);
void pairs_add(struct pair **table, struct pair_key key, double calls, double cycles);

#endif
