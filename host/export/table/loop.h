/* SPDX-License-Identifier: MIT */
#ifndef CYCSPAN_EXPORT_TABLE_LOOP_H
#define CYCSPAN_EXPORT_TABLE_LOOP_H

#include "export/common/layout.h"
#include "profile/profile.h"

/* The table's section on the worst iteration, if the profile has one. */
void table_write_loop(const struct profile *profile, const struct page *page);

/* Its sentences alone. The profile must have an iteration. */
void loop_write_summary(const struct profile *profile, const struct page *page);

/* Where most of the worst iteration's extra time went, as a sentence; NULL if it had none. The
 * caller frees it. */
char *loop_main_cause(const struct profile *profile);

#endif
