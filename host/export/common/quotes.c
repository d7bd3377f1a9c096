/* SPDX-License-Identifier: MIT */
#include "export/common/quotes.h"

#include "support/file.h"
#include "support/text.h"
#include "symbols/symbol.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <libiberty/libiberty.h>

enum {
    LINES_AROUND = 3,
    MOST_LINE_BYTES = 500,
    MOST_FILE_BYTES = 64 << 20,
};

/* A line that the profile speaks of. */
struct mention {
    const char *file;
    uint32_t line;
    const char *function; /* the one that is defined there, or NULL */
};

/* Those of one file, by line. */
struct mentions {
    const struct mention *first, *end;
};

struct source {
    char *path, *text;
    ARRAY(const char *) lines;
};

struct search {
    const char *folder;
    ARRAY(char *) build_folders; /* where the folder has proved to be when the firmware was built */
    struct quotes quotes;
};

static int compare_mentions(const void *left, const void *right)
{
    const struct mention *a = left;
    const struct mention *b = right;
    int order = a->file == b->file ? 0 : strcmp(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}

/* The real path from the folder; NULL unless that is a source file inside it, and not hidden. */
static char *admit(const char *folder, const char *path)
{
    static const char sources[] = "*.@(c|h|cc|cp|cpp|cxx|c++|hh|hpp|hxx|h++|ipp|tcc|tpp|inc|inl|"
                                  "ino|def|s|sx|asm|rs|zig|ad[bs])";
    char *real = realpath(path, NULL);
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    struct stat status;
    bool is_admitted = real && strncmp(real, folder, length) == 0 && real[length] == '/' &&
                       !strstr(real + length, "/.") &&
                       fnmatch(sources, real, FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
                       stat(real, &status) == 0 && S_ISREG(status.st_mode);
    char *inside = is_admitted ? xstrdup(real + length + 1) : NULL;
    free(real);
    return inside;
}

static void source_free(struct source *source)
{
    free(source->path);
    free(source->text);
    free(source->lines.items);
}

/* It has no text if it may not, or cannot, be read. Lines end as they do for a compiler. */
static struct source source_read(const char *folder, const char *path)
{
    struct source source = {.path = admit(folder, path)};
    struct error error;
    size_t size = 0;
    source.text = source.path ? file_read(path, MOST_FILE_BYTES, &size, &error) : NULL;
    char *at = source.text ? source.text + (text_after_bom(source.text) - source.text) : NULL;
    while (at && *at) {
        *ARRAY_PUSH(source.lines) = at;
        char *end = at + strcspn(at, "\r\n");
        at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
    }
    return source;
}

/* Above 0 if most functions are named on the lines that the profile gives; below 0 if most are
 * not, or a line is past the end. */
static int64_t weigh_evidence(const struct source *source, struct mentions mentions)
{
    if (mentions.end[-1].line > source->lines.count) {
        return -1;
    }
    int64_t weight = 0;
    for (const struct mention *mention = mentions.first; mention < mentions.end; mention++) {
        if (mention->function) {
            char *name = symbol_source_name(mention->function, NULL);
            char *word = symbol_last_word(name);
            weight += *word && strstr(source->lines.items[mention->line - 1], word) ? 1 : -1;
            free(word);
            free(name);
        }
    }
    return weight;
}

static void quote(struct search *search, const struct source *source, struct mentions mentions,
                  bool is_doubtful)
{
    struct quoted_file *file = ARRAY_PUSH(search->quotes.files);
    file->name = mentions.first->file;
    file->path = xstrdup(source->path);
    file->is_doubtful = is_doubtful;
    size_t next = 1;
    for (const struct mention *mention = mentions.first; mention < mentions.end; mention++) {
        size_t line = mention->line;
        size_t last = MIN(line + LINES_AROUND, source->lines.count);
        /* What stands before a function is not its own. */
        size_t first = mention->function || line <= LINES_AROUND ? line : line - LINES_AROUND;
        for (next = MAX(next, first); next <= last; next++) {
            const char *text = source->lines.items[next - 1];
            bool is_cut = strlen(text) > MOST_LINE_BYTES;
            *ARRAY_PUSH(file->lines) = (struct quoted_line){
                (uint32_t)next, text_format("%.*s%s", MOST_LINE_BYTES, text, is_cut ? "..." : "")};
        }
    }
}

static bool is_build_folder(const struct search *search, const char *name, size_t length)
{
    for (size_t i = 0; i < search->build_folders.count; i++) {
        const char *known = search->build_folders.items[i];
        if (strlen(known) == length && strncmp(known, name, length) == 0) {
            return true;
        }
    }
    return false;
}

/* Tries the name from `skipped` on. A file that was built elsewhere, as in CI, must show that it is
 * the same one, since many share a name. */
static bool try_to_quote(struct search *search, struct mentions mentions, const char *name,
                         size_t skipped)
{
    bool is_absolute = skipped == 0 && *name == '/';
    char *path = is_absolute ? xstrdup(name) : concat(search->folder, "/", name + skipped, NULL);
    struct source source = source_read(search->folder, path);
    bool is_in_place = skipped == 0 || is_build_folder(search, name, skipped);
    int64_t weight = source.text ? weigh_evidence(&source, mentions) : 0;
    bool is_found = source.text && (is_in_place || weight > 0);
    if (is_found) {
        quote(search, &source, mentions, weight < 0);
    }
    if (is_found && !is_in_place) {
        *ARRAY_PUSH(search->build_folders) = xstrndup(name, skipped);
    }
    source_free(&source);
    free(path);
    return is_found;
}

static bool find_and_quote(struct search *search, struct mentions mentions)
{
    char *name = xstrndup(mentions.first->file, PATH_MAX);
    for (char *at = name; (at = strchr(at, '\\'));) {
        *at = '/';
    }
    bool is_found = false;
    for (size_t skipped = 0; !is_found && name[skipped]; skipped++) {
        is_found = (skipped == 0 || name[skipped - 1] == '/') &&
                   try_to_quote(search, mentions, name, skipped);
    }
    free(name);
    return is_found;
}

static void quote_all(struct search *search, const struct mention *first, const struct mention *end)
{
    /* A header may define no function, and is then found only once another file has shown where
     * the build was. */
    ARRAY(struct mentions) missing = {0};
    for (struct mentions file = {first, first}; file.first < end; file.first = file.end) {
        while (file.end < end && strcmp(file.end->file, file.first->file) == 0) {
            file.end++;
        }
        if (!find_and_quote(search, file)) {
            *ARRAY_PUSH(missing) = file;
        }
    }
    for (size_t i = 0; i < missing.count; i++) {
        search->quotes.files_left_out +=
            !search->build_folders.count || !find_and_quote(search, missing.items[i]);
    }
    free(missing.items);
}

struct quotes quotes_gather(const struct profile *profile, const char *folder)
{
    ARRAY(struct mention) mentions = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        if (row->file && row->line) {
            *ARRAY_PUSH(mentions) = (struct mention){row->file, row->line, row->name};
        }
    }
    for (size_t i = 0; i < profile->code.locations.count; i++) {
        const struct profile_location *location = &profile->code.locations.items[i];
        if (location->file != PROFILE_NONE && location->line) {
            *ARRAY_PUSH(mentions) =
                (struct mention){profile->code.files.items[location->file], location->line, NULL};
        }
    }
    ARRAY_SORT(mentions, compare_mentions);
    char *real_folder = realpath(folder, NULL);
    struct search search = {.folder = real_folder};
    if (real_folder && mentions.count) {
        quote_all(&search, mentions.items, mentions.items + mentions.count);
    }
    for (size_t i = 0; i < search.build_folders.count; i++) {
        free(search.build_folders.items[i]);
    }
    free(search.build_folders.items);
    free(mentions.items);
    free(real_folder);
    return search.quotes;
}

void quotes_free(struct quotes *quotes)
{
    for (size_t i = 0; i < quotes->files.count; i++) {
        struct quoted_file *file = &quotes->files.items[i];
        for (size_t j = 0; j < file->lines.count; j++) {
            free(file->lines.items[j].text);
        }
        free(file->lines.items);
        free(file->path);
    }
    free(quotes->files.items);
}
