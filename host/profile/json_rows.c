/* SPDX-License-Identifier: MIT */
/* Only the punctuation around the rows is read here. Jansson reads every value. */
#include "profile/json_rows.h"

#include "support/array.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    BLOCK_SIZE = 4096
};

/* Jansson reads past a value's end, but by less than a block: so one spare block is kept. */
struct scanner {
    struct json_source *source;
    const char *const *path;
    size_t depth;
    json_row_taker *take;
    void *user;
    char text[2 * BLOCK_SIZE];
    size_t size, next;    /* of the text, and of its first unread byte */
    size_t lent;          /* to Jansson, for the present value */
    uint64_t lines_ended; /* before the text */
};

static uint64_t count_newlines(const char *text, size_t size)
{
    uint64_t count = 0;
    for (const char *at = text; (at = memchr(at, '\n', size - (size_t)(at - text))); at++) {
        count++;
    }
    return count;
}

static bool has_more(struct scanner *scanner)
{
    if (scanner->next < scanner->size) {
        return true;
    }
    size_t dropped = scanner->size - MIN(scanner->size, BLOCK_SIZE);
    scanner->lines_ended += count_newlines(scanner->text, dropped);
    scanner->size = scanner->next = scanner->size - dropped;
    memmove(scanner->text, scanner->text + dropped, scanner->size);
    size_t size =
        scanner->source->feed(scanner->text + scanner->size, BLOCK_SIZE, scanner->source->user);
    scanner->size += size == (size_t)-1 ? 0 : size;
    return scanner->next < scanner->size;
}

static size_t lend(void *buffer, size_t size, void *user)
{
    struct scanner *scanner = user;
    /* Jansson reports its position as an int. */
    if (scanner->lent > INT_MAX - BLOCK_SIZE || !has_more(scanner)) {
        return 0;
    }
    size = MIN(MIN(size, BLOCK_SIZE / 2), scanner->size - scanner->next);
    memcpy(buffer, scanner->text + scanner->next, size);
    scanner->next += size;
    scanner->lent += size;
    return size;
}

/* The next byte that is not blank, or EOF. */
static int peek(struct scanner *scanner)
{
    for (; has_more(scanner); scanner->next++) {
        unsigned char byte = (unsigned char)scanner->text[scanner->next];
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t') {
            return byte;
        }
    }
    return EOF;
}

static bool skip(struct scanner *scanner, char mark)
{
    bool is_there = peek(scanner) == mark;
    scanner->next += is_there;
    return is_there;
}

static bool fail(struct scanner *scanner, const char *problem)
{
    json_error_t *syntax = &scanner->source->syntax;
    if (problem) {
        snprintf(syntax->text, sizeof syntax->text, "%s%s", problem,
                 peek(scanner) == EOF ? " near end of file" : "");
    }
    uint64_t line = 1 + scanner->lines_ended + count_newlines(scanner->text, scanner->next);
    syntax->line = (int)MIN(line, INT_MAX);
    return false;
}

static json_t *read_value(struct scanner *scanner)
{
    json_error_t *syntax = &scanner->source->syntax;
    scanner->lent = 0;
    json_t *value = json_load_callback(
        lend, scanner, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, syntax);
    scanner->next -= MIN(scanner->lent - (size_t)syntax->position, scanner->next);
    if (!value) {
        fail(scanner, NULL);
    }
    return value;
}

/* NOLINTBEGIN(misc-no-recursion): only as deep as the path */

static bool read_members(struct scanner *scanner, json_t *object);

static json_t *read_value_of(struct scanner *scanner, const char *key)
{
    const char *step = scanner->path[scanner->depth];
    if (!step || strcmp(step, key) != 0 || !skip(scanner, '{')) {
        return read_value(scanner);
    }
    json_t *object = json_object();
    scanner->depth++;
    bool is_read = read_members(scanner, object);
    scanner->depth--;
    if (!is_read) {
        json_decref(object);
    }
    return is_read ? object : NULL;
}

static bool read_rows(struct scanner *scanner, const char *key, json_t *list)
{
    if (skip(scanner, ']')) {
        return true;
    }
    do {
        json_t *row = read_value_of(scanner, key);
        if (!row) {
            return false;
        }
        if (json_array_size(list) > 0 || !scanner->take(scanner->user, scanner->depth, key, row)) {
            json_array_append(list, row);
        }
        json_decref(row);
    } while (skip(scanner, ','));
    return skip(scanner, ']') || fail(scanner, "']' expected");
}

static bool read_member(struct scanner *scanner, const char *key, json_t *object)
{
    if (json_object_get(object, key)) {
        return fail(scanner, "duplicate object key");
    }
    if (!skip(scanner, ':')) {
        return fail(scanner, "':' expected");
    }
    bool is_list = skip(scanner, '[');
    json_t *value = is_list ? json_array() : read_value_of(scanner, key);
    return value && json_object_set_new(object, key, value) == 0 &&
           (!is_list || read_rows(scanner, key, value));
}

static bool read_members(struct scanner *scanner, json_t *object)
{
    if (skip(scanner, '}')) {
        return true;
    }
    do {
        if (peek(scanner) != '"') {
            return fail(scanner, "string or '}' expected");
        }
        json_t *key = read_value(scanner);
        bool is_read = key && read_member(scanner, json_string_value(key), object);
        json_decref(key);
        if (!is_read) {
            return false;
        }
    } while (skip(scanner, ','));
    return skip(scanner, '}') || fail(scanner, "'}' expected");
}

/* NOLINTEND(misc-no-recursion) */

json_t *json_load_rows(struct json_source *source, const char *const *path, json_row_taker *take,
                       void *user)
{
    struct scanner scanner = {.source = source, .path = path, .take = take, .user = user};
    json_t *object = json_object();
    if ((skip(&scanner, '{') || fail(&scanner, "'{' expected")) && read_members(&scanner, object) &&
        (peek(&scanner) == EOF || fail(&scanner, "end of file expected"))) {
        return object;
    }
    json_decref(object);
    return NULL;
}
