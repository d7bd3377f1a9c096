/* SPDX-License-Identifier: MIT */
/* A diff in the words that every format uses. Each string returned here is the caller's. */
#ifndef CYCSPAN_EXPORT_DIFF_WORDING_H
#define CYCSPAN_EXPORT_DIFF_WORDING_H

#include "diff/diff.h"
#include "export/common/figures.h"

struct figure diff_figure_change(double cycles);              /* +1,234 */
struct figure diff_figure_growth(const struct diff_row *row); /* +3.2%, or new */

/* Self cycles, after >= if they are a lower bound and ~ if an estimate; - if it did not run. */
struct figure diff_figure_cycles(const struct diff_row *row, enum diff_age age);

/* Such as 1,200 cycles, 50 us, 30% or 512 bytes; what was found is marked likewise. */
struct figure diff_figure_limit(const struct diff_check *check);
struct figure diff_figure_found(const struct diff_check *check);

/* FAIL, UNPROVEN, noise or ok. */
const char *diff_wording_of_verdict(enum diff_verdict verdict);

/* Such as "more calls: 100 -> 120; dearer calls: 50 -> 55 cycles each". */
char *diff_explain(const struct diff *diff, const struct diff_row *row);

/* The total, old against new, as a sentence. */
char *diff_headline(const struct diff *diff);

/* Whether the gate passed, and why not, as a sentence; NULL if it is no gate. */
char *diff_conclusion(const struct diff *diff);

/* Whether the row changed, was renamed or did not pass. */
bool diff_is_notable(const struct diff_row *row);

/* Whether a list for people that has `shown` rows takes this one too. */
bool diff_is_listed(const struct diff_row *row, size_t shown, uint64_t top);

#endif
