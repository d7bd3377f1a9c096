/* SPDX-License-Identifier: MIT */
#ifndef CYCSPAN_EXPORT_TABLE_HALT_H
#define CYCSPAN_EXPORT_TABLE_HALT_H

#include "export/common/layout.h"
#include "profile/profile.h"

/* The call stacks and the last events of a halted board, if the profile has any. */
void halt_write_table(const struct profile *profile, const struct page *page);

#endif
