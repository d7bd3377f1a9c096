/* SPDX-License-Identifier: MIT */
/* inih reads the keys. Headings are taken before it sees them, since it would cut a name at 49
 * bytes or at a bracket, and would not tell of an empty section. */
#include "diff/budget.h"
#include "support/file.h"
#include "support/number.h"
#include "support/suggest.h"

#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

#define BLANKS " \t"

enum {
    MOST_FILE_BYTES = 16 << 20,
    KIBIBYTE = 1024,
};

const char *const budget_key_names[] = {"worst_call", "share", "stack", "p99", "file", NULL};

static const struct kind {
    const char *name;
    const char *keys[3];
} kinds[] = {
    {"function", {"worst_call", "file"}},
    {"task", {"share", "stack"}},
    {"handler", {"share", "stack"}},
    {"counter", {"p99"}},
    {0},
};

struct reader {
    struct budgets *budgets;
    char *rest;
    const struct kind *kind; /* of the open section, or NULL */
    unsigned line;
    bool has_failed;
    struct error problem;
};

/* In place: without the blanks, and then any quotes, around it. */
static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size > 0 && strchr(BLANKS, text[size - 1])) {
        size--;
    }
    bool is_quoted = size > 1 && strchr("\"'", text[0]) && text[size - 1] == text[0];
    text[size - is_quoted] = '\0';
    return text + is_quoted;
}

/* Refuses what could be meant otherwise: 1m as a millisecond, and 12.000 as twelve thousand. */
static bool read_cycles(const char *text, uint64_t *cycles)
{
    return !strchr(text, 'm') && (!strchr(text, '.') || strpbrk(text, "kKMG")) &&
           number_read(text, "cycles", cycles);
}

static bool read_bytes(const char *text, uint64_t *bytes)
{
    char *unit = NULL;
    double number = strtod(text, &unit);
    if (unit == text + strspn(text, "0123456789.") && unit > text && number <= UINT32_MAX &&
        strcasecmp(unit + strspn(unit, BLANKS), "KiB") == 0) {
        *bytes = (uint64_t)(number * KIBIBYTE);
        return true;
    }
    return !strpbrk(text, ".kKmMgG") &&
           (number_read(text, "bytes", bytes) || number_read(text, "B", bytes));
}

static bool read_amount(const char *text, struct budget_limit *limit, struct error *error)
{
    if (limit->key == BUDGET_SHARE) {
        return number_read_percent(text, &limit->amount, error) &&
               (limit->amount <= 1 || error_set(error, "a share of %s is more than all", text));
    }
    uint64_t amount = 0;
    limit->is_time = limit->key != BUDGET_STACK && number_read_ns(text, &amount);

    bool is_read = limit->is_time || (limit->key == BUDGET_STACK && read_bytes(text, &amount)) ||
                   (limit->key == BUDGET_WORST_CALL && read_cycles(text, &amount));
    static const char *const forms[] = {
        [BUDGET_WORST_CALL] = "a number of cycles or a time, such as 1200, 8k cycles or 50us",
        [BUDGET_STACK] = "a size, such as 512, 512 bytes or 1.5 KiB",
        [BUDGET_P99] = "a time with its unit, such as 50us or 1.5ms",
    };
    limit->amount = (double)amount;
    return is_read || error_set(error, "'%s' is not %s", text, forms[limit->key]);
}

static bool read_key(struct reader *reader, const char *name, const char *text)
{
    struct error *problem = &reader->problem;
    if (!reader->kind) {
        return error_set(problem, "a heading must come first, such as [function control_step]");
    }
    struct error cause;
    const char *const *known = suggestion_choose(name, reader->kind->keys, sizeof *known, &cause);
    if (!known) {
        return error_set(problem, "in a %s's budget, the key %s", reader->kind->name, cause.text);
    }
    known = suggestion_choose(name, budget_key_names, sizeof *known, &cause);
    enum budget_key key = (enum budget_key)(known - budget_key_names);
    struct budget *budget = &ARRAY_LAST(reader->budgets->list);
    bool is_repeated = key == BUDGET_FILE && budget->file;
    for (size_t i = 0; i < budget->limits.count; i++) {
        is_repeated = is_repeated || budget->limits.items[i].key == key;
    }
    if (is_repeated || !*text) {
        return error_set(problem, "give %s one value in this section", *known);
    }
    if (key == BUDGET_FILE) {
        budget->file = xstrdup(text);
        return true;
    }
    struct budget_limit *limit = ARRAY_PUSH(budget->limits);
    *limit = (struct budget_limit){.key = key, .line = reader->line};
    return read_amount(text, limit, problem);
}

static int on_key(void *user, const char *section, const char *name, const char *value)
{
    (void)section;
    struct reader *reader = user;
    char *text = xstrdup(value);
    reader->has_failed = !read_key(reader, name, trim(text));
    free(text);
    return !reader->has_failed;
}

static bool end_section(struct reader *reader)
{
    if (!reader->kind || ARRAY_LAST(reader->budgets->list).limits.count) {
        return true;
    }
    reader->line = ARRAY_LAST(reader->budgets->list).line;
    return error_set(&reader->problem, "this section sets no limit: add %s = ...",
                     reader->kind->keys[0]);
}

/* The bracket that pairs with the first and ends the line but for a comment; or else the last. */
static char *end_of_heading(char *heading)
{
    char *last = NULL;
    long depth = 0;
    for (char *at = heading; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (*at == ']' && strchr(";#", at[1 + strspn(at + 1, BLANKS)])) {
            last = at;
            if (depth == 0) {
                break;
            }
        }
    }
    return last;
}

static bool begin_section(struct reader *reader, char *heading)
{
    char *end = end_of_heading(heading);
    if (!end_section(reader)) {
        return false;
    }
    if (!end) {
        return error_set(&reader->problem, "end the heading with ], on a line of its own");
    }
    *end = '\0';
    char *word = heading + 1 + strspn(heading + 1, BLANKS);
    char *after = word + strcspn(word, BLANKS ":");
    char *name = trim(after + (*after != '\0'));
    *after = '\0';
    struct error cause;
    reader->kind = suggestion_choose(word, kinds, sizeof *kinds, &cause);
    if (!reader->kind) {
        return error_set(&reader->problem, "the kind of section %s, and then give a name",
                         cause.text);
    }
    *ARRAY_PUSH(reader->budgets->list) =
        (struct budget){.kind = reader->kind->name, .name = xstrdup(name), .line = reader->line};
    return *name || error_set(&reader->problem, "say which: [%s NAME]", reader->kind->name);
}

/* Gives inih a line with no indent, which it would take for more of the last value. */
static char *next_line(char *line, int capacity, void *user)
{
    struct reader *reader = user;
    if (reader->has_failed || !*reader->rest) {
        return NULL;
    }
    char *start = reader->rest + strspn(reader->rest, BLANKS);
    char *end = start + strcspn(start, "\r\n");
    reader->rest = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    reader->line++;
    size_t size = *start == '[' ? 0 : strcspn(start, ";#");
    if (*start == '[') {
        reader->has_failed = !begin_section(reader, start);
    } else if (size >= (size_t)capacity - 1) {
        reader->has_failed = true;
        error_set(&reader->problem, "keep a key and its value within %d bytes", capacity - 2);
    }
    if (reader->has_failed) {
        return NULL;
    }
    line[size] = '\0';
    return memcpy(line, start, size);
}

/* Text from a web page may have no-break spaces. */
static char *plain_copy(const char *bytes, size_t size)
{
    char *text = xmemdup(bytes, size, size + 1);
    char *to = text;
    for (const char *from = text_after_bom(text); *from; from++) {
        bool is_no_break = strncmp(from, "\xc2\xa0", 2) == 0;
        *to++ = (char)(is_no_break ? ' ' : *from);
        from += is_no_break;
    }
    *to = '\0';
    return text;
}

bool budgets_read(const char *name, const char *bytes, size_t size, struct budgets *budgets,
                  struct error *error)
{
    if (memchr(bytes, '\0', size)) {
        return error_set(error, "%s is not text: save it as UTF-8", name);
    }
    char *text = plain_copy(bytes, size);
    struct reader reader = {.budgets = budgets, .rest = text};
    int bad_line = ini_parse_stream(next_line, &reader, on_key, &reader);
    free(text);
    /* A section whose one line is bad is reported as empty too, on the line before. */
    bool is_empty = reader.kind && !ARRAY_LAST(budgets->list).limits.count &&
                    reader.line == ARRAY_LAST(budgets->list).line;
    if (bad_line > 0 && (!reader.has_failed || is_empty || (unsigned)bad_line < reader.line)) {
        return error_set(error, "%s:%d: write [KIND NAME], KEY = VALUE, or a comment after #", name,
                         bad_line);
    }
    if (reader.has_failed || !end_section(&reader)) {
        return error_set(error, "%s:%u: %s", name, reader.line, reader.problem.text);
    }
    return reader.kind ||
           error_set(error, "%s sets no limit: add [function NAME], and worst_call = 1200 below it",
                     name);
}

bool budgets_load(const char *path, struct budgets *budgets, struct error *error)
{
    size_t size = 0;
    char *bytes = file_read(path, MOST_FILE_BYTES, &size, error);
    bool is_read = bytes && budgets_read(path, bytes, size, budgets, error);
    free(bytes);
    return is_read;
}

void budgets_free(struct budgets *budgets)
{
    for (size_t i = 0; i < budgets->list.count; i++) {
        struct budget *budget = &budgets->list.items[i];

        free(budget->limits.items);
        free(budget->name);
        free(budget->file);
    }
    free(budgets->list.items);
    *budgets = (struct budgets){0};
}
