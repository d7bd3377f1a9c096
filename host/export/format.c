/* SPDX-License-Identifier: MIT */
#include "export/format.h"

#include "export/html/html.h"
#include "export/table/table.h"
#include "export/tools/tools.h"
#include "export/views/views.h"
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
    {.name = "table",
     .files = {"*.txt", "*.log"},
     .write = table_write,
     .has_views = true,
     .accepts = views_accept},
    {.name = "json", .files = {"*.json"}, .write = write_json, .shows_source_lines = true},
    {.name = "html",
     .files = {"*.html", "*.htm"},
     .write = html_write,
     .shows_source_lines = true,
     /* A watched run cannot skip its waiting loops, so it is not watched for long. */
     .timeline = {.kept = 20000, .followed = 5000000}},
    {.name = "markdown",
     .files = {"*.md", "*.markdown"},
     .write = table_write_markdown,
     .has_views = true,
     .accepts = views_accept},
    {.name = "csv",
     .files = {"*.csv"},
     .accepts = csv_accepts,
     .write = csv_write,
     .ranks_rows = true,
     .shows_source_lines = true},
    {.name = "folded", .files = {"*.folded", "*.collapsed"}, .write = folded_write},
    {.name = "callgrind",
     .files = {"callgrind.out", "callgrind.out.*", "*.callgrind"},
     .write = callgrind_write,
     .shows_source_lines = true},
    {.name = "pprof",
     .files = {"*.pb.gz", "*.pprof", "*.pprof.gz"},
     .accepts = pprof_accepts,
     .write = pprof_write,
     .is_binary = true,
     .shows_source_lines = true},
    {.name = "speedscope",
     .files = {"*.speedscope.json", "*.speedscope"},
     .write = speedscope_write,
     .shows_source_lines = true},
    {.name = "trace",
     .files = {"*.trace.json", "*.trace"},
     .accepts = trace_accepts,
     .write = trace_write,
     .timeline = {.kept = 100000}},
    {.name = "gmon",
     .files = {"gmon.out", "*.gmon"},
     .accepts = gmon_accepts,
     .write = gmon_write,
     .is_binary = true,
     .shows_source_lines = true},
    {0},
};

const struct export_format *export_format_of_path(const char *path)
{
    const char *name = path ? lbasename(path) : "";
    const struct export_format *best = strchr(name, '.') ? NULL : export_formats;
    size_t best_length = 0;
    for (const struct export_format *format = export_formats; format->name; format++) {
        for (size_t i = 0; i < COUNT_OF(format->files) && format->files[i]; i++) {
            /* An ending counts for more than a beginning: callgrind.out.json is JSON. */
            size_t length = strlen(format->files[i]);
            length = format->files[i][length - 1] == '*' ? 1 : length;
            if (length > best_length && fnmatch(format->files[i], name, FNM_CASEFOLD) == 0) {
                best = format;
                best_length = length;
            }
        }
    }
    return best;
}
