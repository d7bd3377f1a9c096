/* SPDX-License-Identifier: MIT */
/* Finds a function's row in another reading of the same board. */
#ifndef CYCSPAN_PROFILE_TWINS_H
#define CYCSPAN_PROFILE_TWINS_H

#include "profile/profile.h"

struct twins {
    ARRAY(struct profile_function) rows; /* shallow copies, in order. The caller frees the items. */
};

struct twins twins_index(const struct profile *profile);

/* A row of zeros if the indexed profile has none. */
const struct profile_function *twins_find(const struct twins *twins,
                                          const struct profile_function *row);

#endif
