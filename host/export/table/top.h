/* SPDX-License-Identifier: MIT */
/* The view of what a board did between two readings. */
#ifndef CYCSPAN_EXPORT_TABLE_TOP_H
#define CYCSPAN_EXPORT_TABLE_TOP_H

#include "export/format.h"

/* `before` was read `span_ms` earlier. If it is NULL, or the counts have restarted since, the view
 * is of all that `now` holds. Both have their names. */
void top_write(const struct profile *before, const struct profile *now, uint64_t span_ms,
               const struct export_options *options, FILE *stream);

#endif
