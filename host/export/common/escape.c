/* SPDX-License-Identifier: MIT */
#include "export/common/escape.h"

#include "support/put.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>

#define DIGITS "0123456789"

enum {
    MOST_TICKS = 16,   /* parsers give up on a long fence */
    SHORTEST_HASH = 7, /* of a commit */
};

static void write_fence(size_t length, FILE *stream)
{
    while (length--) {
        fputc('`', stream);
    }
}

/* Backslashes cannot stop a forge from linking @name, #1 or a commit's hash, but a span does. */
static void write_span(const char *text, bool is_in_table, FILE *stream)
{
    char *plain = text_printable(*text ? text : " ");
    size_t longest = 0;
    for (size_t i = 0, run = 0; plain[i]; i++) {
        run = plain[i] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    bool spells_ticks = longest > MOST_TICKS;
    size_t fence = spells_ticks ? 1 : longest + 1;
    bool is_blank = plain[strspn(plain, " ")] == '\0';
    const char *padding = longest > 0 || (plain[0] == ' ' && !is_blank) ? " " : "";
    write_fence(fence, stream);
    fputs(padding, stream);
    for (const char *at = plain; *at; at++) {
        /* Parsers differ on whether a backslash before an escaped bar undoes the escape. */
        if ((*at == '`' && spells_ticks) || (is_in_table && at[0] == '\\' && at[1] == '|')) {
            fprintf(stream, "\\x%02x", (unsigned)*at);
        } else if (is_in_table && *at == '|') {
            fputs("\\|", stream);
        } else {
            fputc(*at, stream);
        }
    }
    fputs(padding, stream);
    write_fence(fence, stream);
    free(plain);
}

void escape_markdown(const char *text, FILE *stream)
{
    write_span(text, false, stream);
}

void escape_markdown_cell(const char *text, FILE *stream)
{
    write_span(text, true, stream);
}

/* Not markup, nor a thing that a forge links, such as GH-1 or a commit's hash. */
static bool is_plain_word(const char *word)
{
    size_t size = strlen(word);
    bool is_figure = strspn(word, DIGITS ",.%<>=+-") == size;
    for (size_t i = 0, hex = 0; i < size; i++) {
        hex = isxdigit((unsigned char)word[i]) ? hex + 1 : 0;
        bool is_joint = strchr("'/-", word[i]) && !isdigit((unsigned char)word[i + 1]);
        if (hex >= SHORTEST_HASH || !(is_figure || is_joint || isalnum((unsigned char)word[i]))) {
            return false;
        }
    }
    return true;
}

/* Whether a paragraph that began so could be a list, a quotation or a heading's underline. */
static bool begins_block(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    return text[digits] && strchr(digits ? ".)" : "<>=+-", text[digits]);
}

void escape_markdown_prose(const char *text, bool is_in_table, FILE *stream)
{
    const char *first = text + strspn(text, " ");
    if (!*first && !is_in_table) {
        write_span(text, false, stream); /* a bare dash would make a heading of the line above */
    }
    for (const char *at = first; *at;) {
        size_t opening = at == first ? 0 : strspn(at, " ");
        opening += at != first && at[opening] == '(';
        const char *word = at + opening;
        size_t whole = strcspn(word, " ");
        size_t size = whole;
        while (size > 1 && strchr(".,:;)", word[size - 1])) {
            size--;
        }
        fwrite(at, 1, opening, stream);
        char *core = xstrndup(word, size);
        if (is_plain_word(core) && (at != first || is_in_table || !begins_block(first))) {
            fputs(core, stream);
        } else {
            write_span(core, is_in_table, stream);
        }
        free(core);
        fwrite(word + size, 1, whole - size, stream);
        at = word + whole;
    }
}

char *escape_for_line(const char *text, const char *special)
{
    char *plain = text_printable(text);
    const char *last_space = strrchr(plain, ' ');
    bool ends_in_number = last_space && !last_space[1 + strspn(last_space + 1, DIGITS ".")];
    char *escaped = xmalloc(strlen("\\xNN") * strlen(plain) + 1);
    char *out = escaped;
    for (const char *at = plain; *at; at++) {
        if (strchr(special, *at) || (at == plain && strchr(" #", *at)) ||
            (at == last_space && ends_in_number)) {
            out += snprintf(out, sizeof "\\xNN", "\\x%02x", (unsigned char)*at);
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
    free(plain);
    return escaped;
}

void escape_json(const char *text, FILE *stream)
{
    char *plain = text_printable(text);
    put_json(plain, stream);
    free(plain);
}

static bool begins_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

/* Where the comma is the decimal mark, a spreadsheet splits at `;`, whatever the quotes say. */
void escape_csv(const char *text, FILE *stream)
{
    char *plain = text_printable(text);
    fputc('"', stream);
    for (const char *at = plain; *at; at++) {
        if ((at == plain || at[-1] == ';') && begins_formula(at)) {
            fputc('\'', stream);
        }
        if (*at == '"') {
            fputc('"', stream);
        }
        fputc(*at, stream);
    }
    fputc('"', stream);
    free(plain);
}
