/* SPDX-License-Identifier: MIT */
/* Program counter samples, from the core or from SWO, as a profile's rows. */
#ifndef CYCSPAN_CAPTURE_SAMPLES_H
#define CYCSPAN_CAPTURE_SAMPLES_H

#include "capture/header.h"
#include "timeline/rows.h"

/* Set `rows.profile` and zero the rest. */
struct samples {
    struct timeline_rows rows;
    struct sampled_address *addresses;
};

/* Counts a sample in its function's row, or with no symbol for it in a row of its own. */
void samples_add(struct samples *samples, const struct image *image, uint64_t address);
void samples_free(struct samples *samples);

/* Shares `cycles` out among the rows and addresses by their samples, and gives each row its margin
 * of error. */
void samples_finish(struct profile *profile, uint64_t cycles);

/* Returns whether the dump had samples, and they became the rows. They do if it has no others. */
bool samples_read_dump(const struct dump *dump, const struct header *header,
                       const struct image *image, struct profile *profile);

#endif
