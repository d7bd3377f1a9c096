/* SPDX-License-Identifier: MIT */
/* The source lines that a page quotes. A profile may come from anyone, so the paths in it only
 * choose among the source files under a folder that the user has named. */
#ifndef CYCSPAN_EXPORT_COMMON_QUOTES_H
#define CYCSPAN_EXPORT_COMMON_QUOTES_H

#include "profile/profile.h"

struct quoted_line {
    uint32_t number;
    char *text;
};

struct quoted_file {
    const char *name; /* the profile's own string */
    char *path;       /* of the file that was read, from the folder */
    bool is_doubtful; /* its functions are not where the profile has them */
    ARRAY(struct quoted_line) lines;
};

struct quotes {
    ARRAY(struct quoted_file) files;
    size_t files_left_out;
};

/* Each line that has cycles or defines a function, and a few around it. */
struct quotes quotes_gather(const struct profile *profile, const char *folder);
void quotes_free(struct quotes *quotes);

#endif
