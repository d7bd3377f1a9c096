/* SPDX-License-Identifier: MIT */
/* The default report: the answer first, then all that qualifies it. */
#ifndef CYCSPAN_EXPORT_TABLE_TABLE_H
#define CYCSPAN_EXPORT_TABLE_TABLE_H

#include "export/common/layout.h"
#include "export/format.h"

void table_write(const struct profile *profile, const struct export_options *options, FILE *stream);
void table_write_markdown(const struct profile *profile, const struct export_options *options,
                          FILE *stream);

/* Only the heading, and what qualifies the numbers. */
void table_write_remarks(const struct profile *profile, const struct page *page);

/* A line for each loss, with no heading. */
void table_list_losses(const struct profile *profile, const struct page *page);

/* Why the run or the capture ended, after `lead`, and the backtrace. */
void table_write_end(const struct profile *profile, const struct page *page, const char *lead);

#endif
