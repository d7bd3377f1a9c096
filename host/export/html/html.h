/* SPDX-License-Identifier: MIT */
/* The report as one web page, which holds its data, its style and its script. */
#ifndef CYCSPAN_EXPORT_HTML_HTML_H
#define CYCSPAN_EXPORT_HTML_HTML_H

#include "export/diff/format.h"

void html_write(const struct profile *profile, const struct export_options *options, FILE *stream);

/* The changes, and then every view of the new profile. */
diff_writer html_write_diff;

#endif
