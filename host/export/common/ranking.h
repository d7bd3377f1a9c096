/* SPDX-License-Identifier: MIT */
/* The rows that a report for people lists, in order and under names that tell them apart. */
#ifndef CYCSPAN_EXPORT_COMMON_RANKING_H
#define CYCSPAN_EXPORT_COMMON_RANKING_H

#include "export/format.h"

struct ranked_row {
    const struct profile_function *function;
    char *label; /* the name, and the address if another row has the same name */
};

/* Rows that are not listed, and their self cycles or whatever else shares are of. */
struct ranking_part {
    uint64_t count, weight;
};

struct ranking {
    ARRAY(struct ranked_row) rows; /* all that the filters leave, in the order that was asked for */
    size_t shown;
    struct ranking_part filtered;
};

/* Each row's label, by its index in the profile, and then NULL. Free them with freeargv. */
char **ranking_labels(const struct profile *profile);

struct ranking_name {
    char **label; /* holds an allocated name, which may be replaced */
    uint64_t address;
};

/* Adds its address to each name that another shares. */
void ranking_tell_apart(struct ranking_name *names, size_t count);

/* The rows that have cycles; and the others, which come by calls or by name. */
struct ranking ranking_make(const struct profile *profile, const struct export_options *options);
struct ranking ranking_make_untimed(const struct profile *profile,
                                    const struct export_options *options);
void ranking_free(struct ranking *ranking);

/* To rank other rows than a profile's: offer each to a zeroed ranking, and then order it. */
void ranking_offer(struct ranking *ranking, const struct export_options *options,
                   const struct profile_function *row, const char *label);
void ranking_order(struct ranking *ranking, const struct export_options *options);

bool ranking_matches(const struct patterns *patterns, const struct profile_function *row,
                     const char *label);
bool ranking_chooses(const struct export_options *options, const struct profile_function *row,
                     const char *label);
bool ranking_filters_by_source(const struct row_choice *rows); /* which needs DWARF */

/* Why the rows cannot be sorted or filtered as asked; or NULL. */
const char *ranking_obstacle(const struct profile *profile, const struct row_choice *rows);

/* How many of `count` rows are listed. */
size_t ranking_limit(const struct export_options *options, size_t count);

/* For a list that keeps its own order: which rows are listed. The caller frees the result. */
bool *ranking_heaviest(const struct export_options *options, const uint64_t *weights, size_t count,
                       struct ranking_part *cut);

static inline void ranking_count(struct ranking_part *part, uint64_t weight)
{
    part->count++;
    part->weight += weight;
}

/* What --top and the filters have left out of a list. */
struct ranking_rest {
    struct ranking_part cut, filtered;
    uint64_t whole;
};

/* Such as "... and 3 more rows with 1.2%", if `noun` is "row". */
void ranking_write_rest(const struct ranking_rest *rest, const char *noun, const struct page *page);
void ranking_write_left_out(const struct ranking *ranking, uint64_t cycles,
                            const struct page *page);

/* One row's figures and flags, as a sentence. */
void ranking_write_summary(const struct profile *profile, const struct profile_function *row,
                           const struct page *page);

/* The row's own flags, and lower_bound if one of its event counts is one. */
unsigned ranking_flags(const struct profile *profile, const struct profile_function *function);

#endif
