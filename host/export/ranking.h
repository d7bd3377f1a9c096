/* SPDX-License-Identifier: MIT */
/* The rows that a report for people lists, in order and under names that tell them apart. */
#ifndef CYCSPAN_EXPORT_RANKING_H
#define CYCSPAN_EXPORT_RANKING_H

#include "export/format.h"

struct ranked_row {
    const struct profile_function *function;
    char *label; /* the name, and the address if another row has the same name */
};

struct ranking {
    ARRAY(struct ranked_row) rows; /* all of them, by self cycles */
    size_t shown;
};

/* Each row's label, by its index in the profile, and then NULL. Free them with freeargv. */
char **ranking_labels(const struct profile *profile);

struct ranking_name {
    char **label; /* holds an allocated name, which may be replaced */
    uint64_t address;
};

/* Adds its address to each name that another shares. */
void ranking_tell_apart(struct ranking_name *names, size_t count);

/* The rows that have cycles; and the others, which come by name. */
struct ranking ranking_make(const struct profile *profile, const struct export_options *options);
struct ranking ranking_make_untimed(const struct profile *profile,
                                    const struct export_options *options);
void ranking_free(struct ranking *ranking);

/* The row's own flags, and lower_bound if one of its event counts is one. */
unsigned ranking_flags(const struct profile *profile, const struct profile_function *function);

#endif
