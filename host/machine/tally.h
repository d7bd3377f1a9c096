/* SPDX-License-Identifier: MIT */
/* Costs by instruction. A block counts only how it was left, and the few costs that were not known
 * ahead of time. Each count follows a change to the machine's cycles, so the two always agree. */
#ifndef CYCSPAN_MACHINE_TALLY_H
#define CYCSPAN_MACHINE_TALLY_H

#include "machine/block.h"
#include "profile/profile.h"

/* The counts of some blocks as they once were. Start it zeroed. */
struct tally_copy {
    ARRAY(struct tally_copied { struct block *block; }) blocks;
    ARRAY(uint64_t) counts;
};

void tally_copy_clear(struct tally_copy *copy);
void tally_copy_add(struct tally_copy *copy, struct block *block); /* unless it is there */
void tally_copy_free(struct tally_copy *copy);

/* Counts all that has happened since the copy that many times more. -1 takes it back. */
void tally_repeat(const struct tally_copy *copy, int64_t times);

void tally_restart(struct block *blocks);

/* `places` has the profile's row for each of the accountant's, or PROFILE_NONE. */
void tally_fill_profile(const struct block *blocks, const uint32_t *places,
                        struct profile_code *code);

#endif
