/* SPDX-License-Identifier: MIT */
/* Calls and cycles, summed for pairs of numbers such as a caller and a callee. */
#ifndef CYCSPAN_DIFF_PAIRS_H
#define CYCSPAN_DIFF_PAIRS_H

#include <stdint.h>

static inline unsigned pairs_hash(const uint32_t key[2])
{
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    return (unsigned)(((key[0] * odd >> 32) ^ key[1]) * odd >> 32);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = pairs_hash((const uint32_t *)(key)))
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
