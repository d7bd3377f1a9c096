/* SPDX-License-Identifier: MIT */
/* The table's sections for hardware snapshots. */
#ifndef CYCSPAN_EXPORT_TABLE_SNAPSHOTS_H
#define CYCSPAN_EXPORT_TABLE_SNAPSHOTS_H

#include "export/common/layout.h"
#include "profile/profile.h"

void snapshots_write_table(const struct profile *profile, const struct page *page);

#endif
