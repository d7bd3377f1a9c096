/* SPDX-License-Identifier: MIT */
/* The option that puts source text in a web page. */
#ifndef CYCSPAN_CLI_QUOTING_H
#define CYCSPAN_CLI_QUOTING_H

#include "cli/cli.h"
#include "export/common/quotes.h"

/* For a list of cli_option. Its target is a `const char *`. */
#define QUOTING_OPTION(offset)                                                                     \
    {                                                                                              \
        "embed-source", "DIR", "html: quote the lines that ran, from source files in here",        \
            quoting_parse_folder, offset, 0                                                        \
    }

bool quoting_parse_folder(const char *text, void *target, struct error *error);

/* Exits if a folder was named for a report that is no web page. */
void quoting_check(const char *folder, bool is_html);

/* Names each file that it quotes on standard error. With a NULL folder, it quotes none. */
struct quotes quoting_gather(const struct profile *profile, const char *folder);

#endif
