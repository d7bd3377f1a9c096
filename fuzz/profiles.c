/* SPDX-License-Identifier: MIT */
/* Whatever a reader accepts goes on to the exporters, which trust it. */
#include "export/common/quotes.h"
#include "export/diff/format.h"
#include "export/tools/tools.h"
#include "profile/names.h"
#include "readers.h"

#include <zlib.h>

#define SOURCE_FOLDER PROJECT_ROOT "/fuzz/firmware" /* no other source is quoted */

enum {
    EXCERPT = 300,
    THOROUGH_PROFILES = 32, /* more than any target has seeds */
    TURNS = 23,             /* at least as many as there are comparisons */
};

/* Making every output takes ten times as long as reading. So only a process's first profiles get
 * all the comparisons: the seeds, or a failure that is run again. Later ones get one each. */
struct rota {
    bool is_thorough;
    unsigned chosen, next;
};

static bool is_due(struct rota *rota)
{
    REQUIRE(rota->next, <, TURNS);
    return rota->next++ == rota->chosen || rota->is_thorough;
}

struct output {
    char *bytes;
    size_t size;
};

static struct output export(const struct export_format *format, const struct profile *profile,
                            const struct export_options *options)
{
    struct output output;
    FILE *stream = open_memstream(&output.bytes, &output.size);
    struct error error = {0};
    if (!format->accepts || check_outcome(format->accepts(profile, options, &error), &error)) {
        format->write(profile, options, stream);
    }
    fclose(stream);
    return output;
}

static struct output save(const struct profile *profile)
{
    return export(export_format_of_path("saved.json"), profile, &(struct export_options){0});
}

/* Frees both. */
static void require_same(const char *format, struct output before, struct output after)
{
    if (before.size != after.size || memcmp(before.bytes, after.bytes, before.size) != 0) {
        size_t same = 0;
        while (same < MIN(before.size, after.size) && before.bytes[same] == after.bytes[same]) {
            same++;
        }
        same -= MIN(same, EXCERPT / 2);
        fprintf(stderr, "In %s:\n%.*s\nThe second time, that is:\n%.*s\n", format, EXCERPT,
                before.bytes + same, EXCERPT, after.bytes + same);
        abort();
    }
    free(before.bytes);
    free(after.bytes);
}

void require_same_profile(const struct profile *first, const struct profile *second)
{
    require_same("json", save(first), save(second));
}

struct feeder {
    struct input rest;
    size_t piece;
};

static size_t feed(void *buffer, size_t size, void *user)
{
    struct feeder *feeder = user;
    size = MIN(MIN(size, feeder->piece), input_size(feeder->rest));
    memcpy(buffer, feeder->rest.next, size);
    feeder->rest.next += size;
    return size;
}

enum profile_reading read_profile(const void *text, size_t size, struct profile *profile,
                                  struct error *error)
{
    struct feeder feeder = {{text, (const uint8_t *)text + size}, size % 2 ? SIZE_MAX : 61};
    struct json_source source = {.feed = feed, .user = &feeder};
    enum profile_reading reading = profile_read_json(&source, "saved", profile, error);
    EXPECT(reading != PROFILE_NOT_JSON || source.syntax.text[0]);
    check_outcome(reading != PROFILE_REFUSED, error);
    return reading;
}

/* Returns a hash of the JSON. */
static uint32_t read_back(const struct profile *profile, struct profile *copy)
{
    struct output saved = save(profile);
    struct error error = {"it is not JSON"};
    if (read_profile(saved.bytes, saved.size, copy, &error) != PROFILE_READ) {
        fprintf(stderr, "%s\nThis does not read back: %s\n", saved.bytes, error.text);
        abort();
    }
    uint32_t hash = (uint32_t)crc32_z(0, (const Bytef *)saved.bytes, saved.size);
    require_same("json", saved, save(copy));
    return hash;
}

void write_diff(const struct diff *diff)
{
    for (const struct diff_format *format = diff_formats; format->name; format++) {
        struct output output;
        FILE *stream = open_memstream(&output.bytes, &output.size);
        format->write(diff, &(struct export_options){.top = 3, .width = 60}, stream);
        fclose(stream);
        free(output.bytes);
    }
}

/* Nothing has changed, so nothing may be said to have grown. */
static void compare_in_diff(const struct profile *profile, const struct profile *copy)
{
    struct diff diff = diff_make(profile, copy, &(struct diff_options){.has_limit = true});
    for (size_t i = 0; i < diff.rows.count; i++) {
        EXPECT(diff.rows.items[i].verdict != DIFF_FAIL);
    }
    write_diff(&diff);
    diff_free(&diff);
}

static void compare(const struct export_format *format, const struct profile *profile,
                    const struct profile *copy, const struct export_options *options)
{
    require_same(format->name, export(format, profile, options), export(format, copy, options));
}

/* The views that `choice` picks, of one of the rows. */
static void compare_views(const struct profile *profile, const struct profile *copy, size_t choice,
                          struct rota *rota)
{
    size_t count = profile->functions.count;
    const char *name = count ? profile->functions.items[choice % count].name : "main";
    const char *patterns[] = {"*e*", "file:b"};
    struct export_options options = {
        .top = choice % 4,
        .width = choice % 3 * 40,
        .has_colour = choice % 2,
        .rows.sort = (enum sort_key)(choice % (SORT_NAME + 1)),
    };
    options.rows.wanted.list.items = &patterns[0];
    options.rows.wanted.list.count = choice % 7 == 0;
    options.rows.excluded.list.items = &patterns[1];
    options.rows.excluded.list.count = choice % 11 == 0;
    const struct view_choice views[] = {
        {0},
        {.tree = true, .inlined = true, .group = (enum group_key)(choice / 3 % 4)},
        {.callers = name, .callees = name},
        {.annotate = name, .source_folder = SOURCE_FOLDER},
    };
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        options.views = views[i];
        if (is_due(rota)) {
            compare(export_formats, profile, copy, &options);
        }
    }
}

static void compare_formats(const struct profile *profile, const struct profile *copy,
                            struct rota *rota)
{
    for (const struct export_format *format = export_formats; format->name; format++) {
        if (is_due(rota)) {
            struct quotes quotes = quotes_gather(profile, SOURCE_FOLDER);
            compare(format, profile, copy, &(struct export_options){.quotes = &quotes});
            quotes_free(&quotes);
        }
    }
    for (const char *const *section = csv_sections; *section; section++) {
        if (is_due(rota)) {
            compare(export_format_of_path("rows.csv"), profile, copy,
                    &(struct export_options){.section = *section});
        }
    }
}

void check_profile(struct profile *profile, struct image *image)
{
    static uint64_t checked;
    profile_name_functions(profile, image);
    profile_locate_functions(profile, image);
    struct profile copy = {0};
    uint32_t hash = read_back(profile, &copy);
    struct rota rota = {.is_thorough = checked++ < THOROUGH_PROFILES, .chosen = hash % TURNS};
    compare_formats(profile, &copy, &rota);
    compare_views(profile, &copy, hash / TURNS, &rota);
    if (is_due(&rota)) {
        compare_in_diff(profile, &copy);
    }
    profile_free(&copy);
    profile_free(profile);
}
