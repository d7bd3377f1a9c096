/* SPDX-License-Identifier: MIT */
/* What a reader must know to trust a file for another tool, a line each. */
#ifndef CYCSPAN_EXPORT_TOOLS_REMARKS_H
#define CYCSPAN_EXPORT_TOOLS_REMARKS_H

#include "export/format.h"

struct remarks {
    const struct export_options *options;
    ARRAY(char *) lines; /* printable */
};

enum remarks_place {
    REMARKS_IN_FILE,
    REMARKS_AS_WARNINGS, /* the format has no place for them */
};

/* The source, flags, losses, notes and ending, in the table's words. */
struct remarks remarks_of(const struct profile *profile, const struct export_options *options,
                          enum remarks_place place);

/* What this format cannot show of this profile. It is always a warning too. */
void remarks_add(struct remarks *remarks, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For a format that has only functions: remarks on the profile's other lists. */
void remarks_add_other_lists(struct remarks *remarks, const struct profile *profile);

/* For a format that weighs by cycles: remarks on any rows that have only calls. */
void remarks_add_untimed(struct remarks *remarks, const struct profile *profile);

/* Such as "app.elf, modelled cycles, Fault", for a viewer's title. The caller frees it. */
char *remarks_title(const struct profile *profile);

void remarks_free(struct remarks *remarks);

#endif
