/* SPDX-License-Identifier: MIT */
#ifndef CYCSPAN_EXPORT_TABLE_OPERATORS_H
#define CYCSPAN_EXPORT_TABLE_OPERATORS_H

#include "export/common/layout.h"
#include "profile/profile.h"

/* For each profiler: every operator in the order of the network, then the tags. */
void operators_write_table(const struct profile *profile, const struct page *page);

#endif
