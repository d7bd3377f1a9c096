/* SPDX-License-Identifier: MIT */
#include "export/format.h"

#include "export/html/html.h"
#include "export/markdown.h"
#include "export/table.h"
#include "profile/json.h"

#include <fnmatch.h>
#include <string.h>

#include <libiberty/libiberty.h>

static void write_json(const struct profile *profile, const struct export_options *options,
                       FILE *stream)
{
    (void)options;
    profile_write_json(profile, stream);
}

const struct export_format export_formats[] = {
    {.name = "table", .files = {"*.txt", "*.log"}, .write = table_write},
    {.name = "json", .files = {"*.json"}, .write = write_json, .shows_source_lines = true},
    {.name = "html", .files = {"*.html", "*.htm"}, .write = html_write, .shows_source_lines = true},
    {.name = "markdown", .files = {"*.md", "*.markdown"}, .write = markdown_write},
    {0},
};

const struct export_format *export_format_of_path(const char *path)
{
    const char *name = path ? lbasename(path) : "";
    const struct export_format *best = strchr(name, '.') ? NULL : export_formats;
    size_t best_length = 0;
    for (const struct export_format *format = export_formats; format->name; format++) {
        for (size_t i = 0; i < COUNT_OF(format->files) && format->files[i]; i++) {
            size_t length = strlen(format->files[i]);
            if (length > best_length && fnmatch(format->files[i], name, FNM_CASEFOLD) == 0) {
                best = format;
                best_length = length;
            }
        }
    }
    return best;
}
