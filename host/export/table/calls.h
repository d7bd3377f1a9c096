/* SPDX-License-Identifier: MIT */
/* The table's sections for functions that were counted and not timed, and for arcs. */
#ifndef CYCSPAN_EXPORT_TABLE_CALLS_H
#define CYCSPAN_EXPORT_TABLE_CALLS_H

#include "export/common/layout.h"
#include "export/format.h"

void calls_write_table(const struct profile *profile, const struct export_options *options,
                       const struct page *page);

#endif
