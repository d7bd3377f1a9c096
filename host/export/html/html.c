/* SPDX-License-Identifier: MIT */
/* The page holds the saved profile as it is, and beside that the words that go with it. */
#include "export/html/html.h"

#include "export/common/json_text.h"
#include "export/common/quotes.h"
#include "export/common/ranking.h"
#include "export/common/wording.h"
#include "export/html/changes.h"
#include "export/html/page.h"
#include "export/table/loop.h"
#include "profile/json.h"
#include "support/put.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    MOST_EXACT_DIGITS = 15 /* in a JavaScript number */
};

/* A stream into memory. */
struct block {
    FILE *stream;
    char *text;
    size_t size;
};

static FILE *block_open(struct block *block)
{
    block->stream = open_memstream(&block->text, &block->size);
    if (!block->stream) {
        xmalloc_failed(BUFSIZ);
    }
    return block->stream;
}

static void block_close(struct block *block)
{
    if (ferror(block->stream) || fclose(block->stream) != 0) {
        xmalloc_failed(block->size);
    }
}

/* Only of the rows whose names do not tell them apart. */
static json_t *labels_of(const struct profile *profile)
{
    json_t *object = json_object();
    char **labels = ranking_labels(profile);
    for (size_t i = 0; labels[i]; i++) {
        if (strcmp(labels[i], profile->functions.items[i].name) != 0) {
            char *key = text_format("%zu", i);
            json_object_set_new(object, key, json_of_text(labels[i]));
            free(key);
        }
    }
    freeargv(labels);
    return object;
}

static json_t *flag_meanings(void)
{
    json_t *object = json_object();
    for (unsigned bit = 0; profile_flag_names[bit]; bit++) {
        json_object_set_new(object, profile_flag_names[bit], json_string(wording_of_flag(bit)));
    }
    return object;
}

static json_t *loss_meanings(const struct profile *profile)
{
    json_t *object = json_object();
    for (size_t i = 0; i < profile->losses.count; i++) {
        char *cause = text_to_utf8(profile->losses.items[i].name);
        json_object_set_new(object, cause, json_string(wording_of_loss(cause)));
        free(cause);
    }
    return object;
}

static json_t *loop_summary(const struct profile *profile)
{
    struct block block;
    struct page page = {.stream = block_open(&block)};
    if (profile->loop.iterations.count) {
        loop_write_summary(profile, &page);
    }
    block_close(&block);
    json_t *text = json_of_text(block.text);
    free(block.text);
    return text;
}

static json_t *quoted_files(const struct quotes *quotes)
{
    json_t *list = json_array();
    for (size_t i = 0; quotes && i < quotes->files.count; i++) {
        const struct quoted_file *file = &quotes->files.items[i];
        json_t *lines = json_array();
        for (size_t j = 0; j < file->lines.count; j++) {
            const struct quoted_line *line = &file->lines.items[j];
            json_array_append_new(
                lines, json_pack("[Io]", (json_int_t)line->number, json_of_text(line->text)));
        }
        json_array_append_new(list, json_pack("{so so sb so}", "file", json_of_text(file->name),
                                              "read_from", json_of_text(file->path), "is_doubtful",
                                              file->is_doubtful, "lines", lines));
    }
    return list;
}

static void write_extras(const struct profile *profile, const struct quotes *quotes,
                         const struct diff *diff, FILE *stream)
{
    json_t *extras =
        json_pack("{ss ss ss so so so so so}", "version", CYCSPAN_VERSION, "source",
                  wording_of_source(profile->source), "end", wording_of_end(profile->end), "flags",
                  flag_meanings(), "losses", loss_meanings(profile), "loop", loop_summary(profile),
                  "labels", labels_of(profile), "sources", quoted_files(quotes));
    if (diff) {
        json_object_set_new(extras, "diff", html_changes(diff));
    }
    json_dumpf(extras, stream, JSON_COMPACT);
    json_decref(extras);
}

/* Rows of numbers, not objects, since there are many: see `Run` in page/types.d.ts. */
static void write_slices(const char *key, const struct profile_slice *slices, size_t count,
                         FILE *stream)
{
    fprintf(stream, ",\"%s\":[", key);
    for (size_t i = 0; i < count; i++) {
        put_count(i ? ",[" : "[", slices[i].context, stream);
        put_count(",", slices[i].start, stream);
        put_count(",", slices[i].end, stream);
        put_count(",", slices[i].function, stream);
        put_count(",", slices[i].depth, stream);
        put_count(",", slices[i].self_cycles, stream);
        put_text("]", stream);
    }
    put_text("]", stream);
}

static void write_run(const struct profile_timeline *run, FILE *stream)
{
    put_count("{\"cycles\":", run->cycles, stream);
    put_count(",\"whole_until\":", run->whole_until, stream);
    put_count(",\"left_out\":", run->left_out, stream);
    put_count(",\"longest_left_out\":", run->longest_left_out, stream);
    write_slices("turns", run->turns.items, run->turns.count, stream);
    write_slices("slices", run->slices.items, run->slices.count, stream);
    put_text("}", stream);
}

/* Copies a JSON string from after its opening quote, and returns what follows it. With no `<` left
 * in it, no name can end the element that holds it. */
static const char *copy_string(const char *at, FILE *stream)
{
    for (;;) {
        size_t size = strcspn(at, "\"\\<");
        bool is_last = at[size] == '"';
        size += at[size] == '\\' ? 2 : is_last;
        fwrite_unlocked(at, 1, size, stream);
        at += size;
        if (is_last || !*at) {
            return at;
        }
        if (*at == '<') {
            fputs("\\u003c", stream);
            at++;
        }
    }
}

/* Takes the block. A whole number that a double would round becomes a string, as one of 2^63 or
 * more already is. */
static void write_data(const char *id, struct block *json, FILE *stream)
{
    block_close(json);
    fprintf(stream, "<script type=\"application/json\" id=\"%s\">", id);
    for (const char *at = json->text; *at;) {
        size_t size = strspn(at, "-+.0123456789eE");
        if (size) {
            bool is_long = size > MOST_EXACT_DIGITS && strspn(at, "-0123456789") == size;
            fputs_unlocked(is_long ? "\"" : "", stream);
            fwrite_unlocked(at, 1, size, stream);
            fputs_unlocked(is_long ? "\"" : "", stream);
            at += size;
        } else if (*at == ' ') {
            at++;
        } else {
            fputc_unlocked(*at, stream);
            at = *at == '"' ? copy_string(at + 1, stream) : at + 1;
        }
    }
    fputs("</script>\n", stream);
    free(json->text);
}

static void write_report(const struct profile *profile, const struct quotes *quotes,
                         const struct diff *diff, FILE *stream)
{
    struct block block;
    fputs((const char *)html_before_data, stream);
    profile_write_json(profile, block_open(&block));
    write_data("profile", &block, stream);
    write_extras(profile, quotes, diff, block_open(&block));
    write_data("extras", &block, stream);
    if (profile->timeline.cycles) {
        write_run(&profile->timeline, block_open(&block));
        write_data("run", &block, stream);
    }
    fputs((const char *)html_after_data, stream);
}

void html_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    write_report(profile, options->quotes, NULL, stream);
}

void html_write_diff(const struct diff *diff, const struct export_options *options, FILE *stream)
{
    write_report(diff->profiles[DIFF_NEW], options->quotes, diff, stream);
}
