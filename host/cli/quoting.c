/* SPDX-License-Identifier: MIT */
#include "cli/quoting.h"

#include <stdlib.h>
#include <sys/stat.h>

bool quoting_parse_folder(const char *text, void *target, struct error *error)
{
    struct stat status;
    if (stat(text, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return error_set(error, "'%s' is not a folder: name the top of the firmware's sources",
                         text);
    }
    return cli_parse_text(text, target, error);
}

void quoting_check(const char *folder, bool is_html)
{
    if (folder && !is_html) {
        cli_fail("--embed-source is for a web page: add -o report.html");
    }
}

struct quotes quoting_gather(const struct profile *profile, const char *folder)
{
    if (!folder) {
        return (struct quotes){0};
    }
    struct quotes quotes = quotes_gather(profile, folder);
    for (size_t i = 0; i < quotes.files.count; i++) {
        const struct quoted_file *file = &quotes.files.items[i];
        cli_say("the page quotes %zu line%s of %s%s", file->lines.count,
                file->lines.count == 1 ? "" : "s", file->path,
                file->is_doubtful ? ", which seems to have changed since the build" : "");
    }
    if (quotes.files_left_out) {
        cli_say("%zu of the profile's files %s not quoted: no such source file is under %s",
                quotes.files_left_out, quotes.files_left_out == 1 ? "is" : "are", folder);
    } else if (!quotes.files.count) {
        cli_say("nothing is quoted, since the profile has no source lines: build with -g, and give "
                "a dump its --elf");
    }
    return quotes;
}
