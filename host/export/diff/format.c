/* SPDX-License-Identifier: MIT */
#include "export/diff/format.h"

#include "export/html/html.h"

#include <string.h>

#include <libiberty/libiberty.h>

const struct diff_format diff_formats[] = {
    {"table", {"txt", "log"}, diff_write_table},
    {"html", {"html", "htm"}, html_write_diff},
    {"markdown", {"md", "markdown"}, diff_write_markdown},
    {"junit", {"xml"}, diff_write_junit},
    {"json", {"json"}, diff_write_json},
    {0},
};

const struct diff_format *diff_format_of_path(const char *path)
{
    const char *dot = path ? strrchr(lbasename(path), '.') : NULL;
    for (const struct diff_format *format = diff_formats; format->name; format++) {
        const char *const *known = format->extensions;
        if (!dot || strcasecmp(dot + 1, known[0]) == 0 ||
            (known[1] && strcasecmp(dot + 1, known[1]) == 0)) {
            return format;
        }
    }
    return NULL;
}
