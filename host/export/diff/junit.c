/* SPDX-License-Identifier: MIT */
/* A diff as JUnit XML: a case for the total, each judged function, each budget and each doubt. */
#include "export/diff/format.h"
#include "export/diff/wording.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct test_case {
    const char *group;
    char *name, *message;
    const char *failure; /* its type, or NULL */
};

struct suite {
    ARRAY(struct test_case) cases;
    size_t failures;
};

/* Takes the name and the message. */
static void add_case(struct suite *suite, const char *group, char *name, char *message,
                     enum diff_verdict verdict)
{
    struct test_case *added = ARRAY_PUSH(suite->cases);
    added->group = group;
    added->name = name;
    added->message = message;
    added->failure = diff_fails(verdict) ? diff_verdict_names[verdict] : NULL;
    suite->failures += diff_fails(verdict);
}

static void add_rows(struct suite *suite, const struct diff *diff)
{
    add_case(suite, "total", xstrdup("awake cycles"), diff_headline(diff), diff->total.verdict);
    double least = DIFF_LEAST_SHARE * (double)diff->total.sides[DIFF_NEW].self_cycles;
    for (size_t i = 0; i < diff->rows.count; i++) {
        const struct diff_row *row = &diff->rows.items[i];
        if (row->verdict != DIFF_PASS ||
            (!row->is_spare && (double)row->sides[DIFF_NEW].self_cycles >= least)) {
            char *why = diff_explain(diff, row);
            add_case(suite, "functions", xstrdup(row->name),
                     text_format("%s -> %s cycles, %s: %s", diff_figure_cycles(row, DIFF_OLD).text,
                                 diff_figure_cycles(row, DIFF_NEW).text,
                                 diff_figure_growth(row).text, why),
                     row->verdict);
            free(why);
        }
    }
}

static struct suite make_suite(const struct diff *diff)
{
    struct suite suite = {0};
    for (size_t i = 0; i < diff->doubts.count; i++) {
        const struct diff_doubt *doubt = &diff->doubts.items[i];
        add_case(&suite, "doubts", text_format("%zu: %s", i + 1, doubt->cause),
                 xstrdup(doubt->text),
                 diff_is_gate(diff) && !doubt->is_accepted ? DIFF_UNPROVEN : DIFF_PASS);
    }
    if (diff->profiles[DIFF_OLD]) {
        add_rows(&suite, diff);
    }
    for (size_t i = 0; i < diff->checks.count; i++) {
        const struct diff_check *check = &diff->checks.items[i];
        add_case(&suite, "budgets", concat(check->key, " of ", check->subject, NULL),
                 concat("found ", diff_figure_found(check).text, ", limit ",
                        diff_figure_limit(check).text, check->remark ? ": " : NULL, check->remark,
                        NULL),
                 check->verdict);
    }
    return suite;
}

/* XML has no way at all to write a control code, U+FFFE or U+FFFF. */
static void write_text(const char *before, const char *text, FILE *stream)
{
    char *plain = text_printable(text);
    fputs(before, stream);
    for (const char *at = plain; *at; at++) {
        if (strncmp(at, "\xef\xbf", 2) == 0 && (at[2] == '\xbe' || at[2] == '\xbf')) {
            fprintf(stream, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
            at += 2;
        } else if (strchr("<>&\"", *at)) {
            fprintf(stream, "&#%d;", *at);
        } else {
            fputc(*at, stream);
        }
    }
    free(plain);
}

void diff_write_junit(const struct diff *diff, const struct export_options *options, FILE *stream)
{
    (void)options;
    struct suite suite = make_suite(diff);
    const char *firmware = diff->profiles[DIFF_NEW]->firmware;
    firmware = firmware ? firmware : "cycspan";
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", stream);
    write_text("  <testsuite name=\"", firmware, stream);
    fprintf(stream, "\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"0\" time=\"0\">\n",
            suite.cases.count, suite.failures);
    for (size_t i = 0; i < suite.cases.count; i++) {
        struct test_case *test = &suite.cases.items[i];
        write_text("    <testcase classname=\"", firmware, stream);
        write_text(".", test->group, stream);
        write_text("\" name=\"", test->name, stream);
        if (test->failure) {
            write_text("\"><failure type=\"", test->failure, stream);
            write_text("\" message=\"", test->message, stream);
        }
        write_text(test->failure ? "\">" : "\"><system-out>", test->message, stream);
        fprintf(stream, "</%s></testcase>\n", test->failure ? "failure" : "system-out");
        free(test->name);
        free(test->message);
    }
    fputs("  </testsuite>\n</testsuites>\n", stream);
    free(suite.cases.items);
}
