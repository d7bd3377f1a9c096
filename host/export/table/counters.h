/* SPDX-License-Identifier: MIT */
#ifndef CYCSPAN_EXPORT_TABLE_COUNTERS_H
#define CYCSPAN_EXPORT_TABLE_COUNTERS_H

#include "export/common/layout.h"
#include "profile/profile.h"

/* The table's sections on named counters and latency, if the profile has any. */
void counters_write_table(const struct profile *profile, const struct page *page);

#endif
