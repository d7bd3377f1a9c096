/* SPDX-License-Identifier: MIT */
/* A diff as a comment on a pull request: the verdict first, and never more than a forge takes. */
#include "export/common/escape.h"
#include "export/diff/format.h"
#include "export/diff/wording.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

/* GitHub takes 65,536 characters. A list ends once it has passed its mark, by one item at most. */
enum {
    DOUBTS_END = 10000,
    CHECKS_END = 30000,
    ROWS_END = 55000,
    LONGEST_TEXT = 400, /* bytes, before escaping */
};

static void write_code(const char *before, const char *text, bool is_in_table, FILE *stream)
{
    char *plain = text_printable(text);
    if (strlen(plain) > LONGEST_TEXT) {
        size_t size = LONGEST_TEXT - strlen("...");
        while ((plain[size] & 0xC0) == 0x80) { /* within a character */
            size--;
        }
        memcpy(plain + size, "...", sizeof "...");
    }
    fputs(before, stream);
    (is_in_table ? escape_markdown_cell : escape_markdown)(plain, stream);
    free(plain);
}

static void write_rest(size_t count, const char *what, FILE *stream)
{
    if (count) {
        fprintf(stream, "\n%s more %s not listed.\n", figure_count(count).text, what);
    }
}

static void write_verdict(enum diff_verdict verdict, FILE *stream)
{
    const char *stress = diff_fails(verdict) ? "**" : "";
    fprintf(stream, "| %s%s%s ", stress, diff_wording_of_verdict(verdict), stress);
}

/* A figure's ~ would pair with another to strike out the text between them. */
static void write_figure(struct figure figure, FILE *stream)
{
    fputs("| ", stream);
    escape_markdown_prose(figure.text, true, stream);
    fputc(' ', stream);
}

static void write_doubts(const struct diff *diff, FILE *stream)
{
    size_t shown = 0;
    for (; shown < diff->doubts.count && ftell(stream) < DOUBTS_END; shown++) {
        const struct diff_doubt *doubt = &diff->doubts.items[shown];
        fprintf(stream, "\n**%s (%s):**", doubt->is_accepted ? "Accepted doubt" : "Doubt",
                doubt->cause);
        write_code(" ", doubt->text, false, stream);
        fputc('\n', stream);
    }
    write_rest(diff->doubts.count - shown, "doubts are", stream);
    for (size_t i = 0; i < diff->notes.count; i++) {
        write_code("\nNote: ", diff->notes.items[i], false, stream);
        fputc('\n', stream);
    }
}

static void write_checks(const struct diff *diff, FILE *stream)
{
    fputs("\n| gate | budget | of | found | limit | remark |\n|---|---|---|--:|--:|---|\n", stream);
    size_t shown = 0;
    for (; shown < diff->checks.count && ftell(stream) < CHECKS_END; shown++) {
        const struct diff_check *check = &diff->checks.items[shown];
        write_verdict(check->verdict, stream);
        write_code("| ", check->key, true, stream);
        write_code(" | ", check->subject, true, stream);
        fputc(' ', stream);
        write_figure(diff_figure_found(check), stream);
        write_figure(diff_figure_limit(check), stream);
        fputc('|', stream);
        if (check->remark) {
            write_code(" ", check->remark, true, stream);
        }
        fputs(" |\n", stream);
    }
    write_rest(diff->checks.count - shown, "budgets are", stream);
}

static void write_row(const struct diff *diff, const struct diff_row *row, FILE *stream)
{
    if (diff->options.has_limit) {
        write_verdict(row->verdict, stream);
    }
    write_code("| ", row->name, true, stream);
    fputc(' ', stream);
    write_figure(diff_figure_cycles(row, DIFF_OLD), stream);
    write_figure(diff_figure_cycles(row, DIFF_NEW), stream);
    write_figure(diff_figure_change(row->change), stream);
    write_figure(diff_figure_growth(row), stream);
    char *why = diff_explain(diff, row);
    if (row->old_name || row->partner != PROFILE_NONE) {
        write_code("| ", why, true, stream);
    } else {
        fprintf(stream, "| %s", why);
    }
    fputs(" |\n", stream);
    free(why);
}

static void write_rows(const struct diff *diff, uint64_t top, FILE *stream)
{
    size_t shown = 0;
    size_t hidden = 0;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (!diff_is_listed(row, shown, top) || ftell(stream) >= ROWS_END) {
            hidden += diff_is_notable(row);
            continue;
        }
        if (shown++ == 0) {
            fprintf(stream,
                    "\n%s| function | old | new | change | growth | why |\n"
                    "%s|---|--:|--:|--:|--:|---|\n",
                    diff->options.has_limit ? "| gate " : "",
                    diff->options.has_limit ? "|---" : "");
        }
        write_row(diff, row, stream);
    }
    fputs(shown + hidden ? "" : "\nNo function changed.\n", stream);
    write_rest(hidden, "functions that changed are", stream);
}

void diff_write_markdown(const struct diff *diff, const struct export_options *options,
                         FILE *stream)
{
    char *text = NULL;
    size_t size = 0;
    FILE *comment = open_memstream(&text, &size);
    if (!comment) {
        xmalloc_failed(BUFSIZ);
    }
    char *headline = diff_headline(diff);
    char *conclusion = diff_conclusion(diff);
    const char *firmware = diff->profiles[DIFF_NEW]->firmware;
    fputs("### Cycles", comment);
    if (firmware) {
        write_code(" of ", firmware, false, comment);
    }
    if (conclusion) {
        fprintf(comment, "\n\n**%s**", conclusion);
    }
    fputs("\n\n", comment);
    escape_markdown_prose(headline, false, comment);
    fputc('\n', comment);
    write_doubts(diff, comment);
    if (diff->checks.count) {
        write_checks(diff, comment);
    }
    if (diff->profiles[DIFF_OLD]) {
        write_rows(diff, options->top, comment);
    }
    fclose(comment);
    fwrite(text, 1, size, stream);
    free(conclusion);
    free(headline);
    free(text);
}
