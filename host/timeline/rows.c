/* SPDX-License-Identifier: MIT */
#include "timeline/rows.h"

#include "support/hash.h"

#include <stdlib.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

struct timeline_row {
    uint64_t key;
    uint32_t index;
    UT_hash_handle hh;
};

/* A bracketed name's first letter tells it from the others, and no address is this high. */
static uint64_t key_of(const char *bracketed_name, uint64_t address)
{
    return bracketed_name ? ~(uint64_t)(unsigned char)bracketed_name[1] : address;
}

static uint32_t find_or_add(struct timeline_rows *rows, const char *bracketed_name,
                            uint64_t address)
{
    struct timeline_row *row;
    for (; rows->indexed < rows->profile->functions.count; rows->indexed++) {
        const struct profile_function *function = &rows->profile->functions.items[rows->indexed];
        row = xmalloc(sizeof *row);
        row->key = key_of(profile_is_function(function) ? NULL : function->name, function->address);
        row->index = (uint32_t)rows->indexed;
        HASH_ADD(hh, rows->by_address, key, sizeof row->key, row);
    }
    uint64_t key = key_of(bracketed_name, address);
    HASH_FIND(hh, rows->by_address, &key, sizeof key, row);
    if (!row) {
        profile_add_function(rows->profile, bracketed_name, address);
    }
    return row ? row->index : (uint32_t)rows->indexed;
}

uint32_t timeline_row_at(struct timeline_rows *rows, uint64_t address)
{
    return find_or_add(rows, NULL, address);
}

uint32_t timeline_row_named(struct timeline_rows *rows, const char *bracketed_name)
{
    return find_or_add(rows, bracketed_name, 0);
}

uint32_t timeline_row_of(struct timeline_rows *rows, const char *bracketed_name, uint32_t function)
{
    return function && !bracketed_name
               ? timeline_row_at(rows, function)
               : timeline_row_named(rows, bracketed_name ? bracketed_name : PROFILE_ROW_UNTRACKED);
}

void timeline_rows_free(struct timeline_rows *rows)
{
    HASH_FREE_ALL(rows->by_address);
}
