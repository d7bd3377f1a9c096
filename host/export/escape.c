/* SPDX-License-Identifier: MIT */
#include "export/escape.h"

#include "support/text.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_TICKS = 16 /* parsers give up on a long fence */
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
