/* SPDX-License-Identifier: MIT */
#include "export/tools/remarks.h"

#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/common/wording.h"
#include "export/table/table.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    MOST_NAMED = 10
};

static void add_line(struct remarks *remarks, const char *text, bool warns)
{
    *ARRAY_PUSH(remarks->lines) = text_printable(text);
    if (warns && remarks->options->warn) {
        remarks->options->warn(ARRAY_LAST(remarks->lines));
    }
}

static void name_flagged(const struct profile *profile, unsigned bit, const struct page *page)
{
    char *names = NULL;
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        if (ranking_flags(profile, row) & 1U << bit && count++ < MOST_NAMED) {
            names = reconcat(names, names ? names : "", names ? ", " : "", row->name, NULL);
        }
    }
    if (names) {
        page_paragraph(page, "", "Flagged %s: %s%s", profile_flag_names[bit], names,
                       count > MOST_NAMED ? ", and others that the table lists" : "");
    }
    free(names);
}

struct remarks remarks_of(const struct profile *profile, const struct export_options *options,
                          enum remarks_place place)
{
    char *text = NULL;
    size_t size = 0;
    struct page page = {.stream = open_memstream(&text, &size)};
    if (!page.stream) {
        xmalloc_failed(BUFSIZ);
    }
    table_write_remarks(profile, &page);
    for (unsigned bit = 0; profile_flag_names[bit]; bit++) {
        name_flagged(profile, bit, &page);
    }
    if (profile->end != PROFILE_END_WHOLE && (place == REMARKS_IN_FILE || !options->has_told_end)) {
        table_write_end(profile, &page, "");
    }
    fclose(page.stream);

    struct remarks remarks = {.options = options};
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        bool is_signpost = !strchr(line, ' ') || strstr(line, ": see below.");
        if (!is_signpost) {
            add_line(&remarks, line + (strncmp(line, "- ", 2) == 0 ? 2 : 0),
                     place == REMARKS_AS_WARNINGS);
        }
    }
    free(text);
    return remarks;
}

void remarks_add(struct remarks *remarks, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    add_line(remarks, text, true);
    free(text);
}

void remarks_add_other_lists(struct remarks *remarks, const struct profile *profile)
{
    const struct {
        const char *name;
        size_t count;
    } lists[] = {{"operators", profile->operators.count + profile->operator_tags.count},
                 {"counters", profile->counters.count},
                 {"snapshots", profile->snapshots.count}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i].count > 0) {
            remarks_add(remarks,
                        "The profile's %s are left out: the table, html and csv have them.",
                        lists[i].name);
        }
    }
}

void remarks_add_untimed(struct remarks *remarks, const struct profile *profile)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        count += profile->functions.items[i].untimed;
    }
    if (count > 0 && !profile_has_only_calls(profile)) {
        remarks_add(remarks,
                    "Functions whose calls were counted but not timed (%s) have no cycles here.",
                    figure_count(count).text);
    }
}

char *remarks_title(const struct profile *profile)
{
    bool is_whole = profile->end == PROFILE_END_WHOLE;
    return text_format("%s, %s %s%s%s%s", profile->firmware ? profile->firmware : "Profile",
                       profile_source_names[profile->source],
                       profile_has_only_calls(profile) ? "calls" : "cycles", is_whole ? "" : ", ",
                       is_whole ? "" : wording_of_end(profile->end),
                       profile->losses.count ? ", some data lost" : "");
}

void remarks_free(struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->lines.count; i++) {
        free(remarks->lines.items[i]);
    }
    free(remarks->lines.items);
}
