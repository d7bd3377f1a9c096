/* SPDX-License-Identifier: MIT */
/* Numbers as people read them, the same in every locale. */
#ifndef CYCSPAN_EXPORT_COMMON_FIGURES_H
#define CYCSPAN_EXPORT_COMMON_FIGURES_H

#include "profile/profile.h"

/* Returned by value, so that `figure_count(n).text` can be an argument to printf. */
struct figure {
    char text[40];
};

#define FIGURE_UNKNOWN ((struct figure){"-"})

struct figure figure_count(uint64_t count);                /* 1,234,567 */
struct figure figure_share(uint64_t part, uint64_t whole); /* 12.3% */
struct figure figure_rate(uint64_t hz);                    /* 168 MHz */
struct figure figure_flags(unsigned flags);                /* open,lower_bound */

struct figure figure_mean(uint64_t total, uint64_t count);  /* 1,235 */
struct figure figure_ratio(uint64_t total, uint64_t count); /* 2, 0.35 or 11.2 */

static inline uint64_t figure_rounded(uint64_t total, uint64_t count)
{
    return total / count + (total % count >= count - count / 2);
}

static inline const char *figure_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* 1.23 ms: from the cycles or from `ns`, whichever the profile's clock calls for. */
struct figure figure_time(const struct profile *profile, uint64_t cycles, uint64_t ns);

#endif
