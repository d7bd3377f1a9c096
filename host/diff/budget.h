/* SPDX-License-Identifier: MIT */
/* A budget file: limits that one profile must keep. docs/gate.md has its form. */
#ifndef CYCSPAN_DIFF_BUDGET_H
#define CYCSPAN_DIFF_BUDGET_H

#include "diff/diff.h"
#include "support/error.h"

enum budget_key {
    BUDGET_WORST_CALL,
    BUDGET_SHARE,
    BUDGET_STACK,
    BUDGET_P99,
    BUDGET_FILE, /* no limit: it picks among functions of one name */
};

struct budget_limit {
    enum budget_key key;
    double amount; /* cycles or nanoseconds; a fraction; bytes; nanoseconds */
    bool is_time;
    unsigned line;
};

struct budget {
    const char *kind; /* "function", "task", "handler" or "counter" */
    char *name;
    char *file; /* the end of a function's path, or NULL */
    unsigned line;
    ARRAY(struct budget_limit) limits;
};

struct budgets {
    ARRAY(struct budget) list;
};

extern const char *const budget_key_names[];

/* Each adds to `budgets`, which start zeroed and need freeing even after a failure. The bytes may
 * be any, and need no zero after them. `name` is the file's, for messages. */
bool budgets_read(const char *name, const char *bytes, size_t size, struct budgets *budgets,
                  struct error *error);
bool budgets_load(const char *path, struct budgets *budgets, struct error *error);
void budgets_free(struct budgets *budgets);

/* Adds a check of the new profile to the diff for each limit. */
void budgets_check(const struct budgets *budgets, struct diff *diff);

#endif
