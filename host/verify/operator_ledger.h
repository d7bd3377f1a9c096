/* SPDX-License-Identifier: MIT */
/* What each row of operator events should hold, with no limit on memory. */
#ifndef CYCSPAN_VERIFY_OPERATOR_LEDGER_H
#define CYCSPAN_VERIFY_OPERATOR_LEDGER_H

#include "verify/verify.h"

#include <uthash.h>

struct operator_figures {
    uint64_t runs, unended, total, min, max;
};

struct operator_sum {
    uint32_t event;
    uint64_t samples, count;
};

struct operator_truth {
    char *key;
    struct operator_figures now, before_dump;
    ARRAY(struct operator_sum) sums;
    bool is_by_tag, is_reported;
    UT_hash_handle hh;
};

/* Starts zeroed. */
struct operator_ledger {
    struct operator_truth *rows;
    bool was_reset_in_dump; /* which then has rows from before and after */
    bool has_changed;       /* since the dump began */
    bool is_unsure; /* a reset broke into a call, which may have counted on either side of it */
};

/* `position` is PROFILE_NONE for the tag's row. The row lasts as long as the ledger. */
struct operator_truth *operator_ledger_row(struct operator_ledger *ledger, const char *profiler,
                                           uint32_t position, const char *tag);

void operator_truth_add_run(struct operator_truth *row, uint64_t cycles);
void operator_truth_add_sample(struct operator_truth *row, uint32_t event, uint64_t count);

void operator_ledger_reset(struct operator_ledger *ledger);
void operator_ledger_begin_dump(struct operator_ledger *ledger);
void operator_ledger_compare(struct operator_ledger *ledger, struct verdict *verdict);
void operator_ledger_free(struct operator_ledger *ledger);

#endif
