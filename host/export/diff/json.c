/* SPDX-License-Identifier: MIT */
/* A diff for scripts. docs/gate.md lists the keys. */
#include "export/common/json_text.h"
#include "export/diff/format.h"

#include <math.h>
#include <stdlib.h>

#include <jansson.h>

#define LARGEST_INTEGER 9e18

enum {
    DIGITS = 12
};

static json_t *of_number(double number)
{
    if (!isfinite(number)) {
        return json_null();
    }
    return number == round(number) && fabs(number) < LARGEST_INTEGER
               ? json_integer((json_int_t)number)
               : json_real(number);
}

static json_t *of_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

static json_t *of_flags(unsigned flags)
{
    json_t *list = json_array();
    for (unsigned bit = 0; profile_flag_names[bit]; bit++) {
        if (flags & 1U << bit) {
            json_array_append_new(list, json_string(profile_flag_names[bit]));
        }
    }
    return list;
}

static json_t *of_side(const struct diff *diff, const struct diff_row *row, enum diff_age age)
{
    const struct diff_side *side = &row->sides[age];
    bool is_untimed = diff->profiles[age]->untimed || (side->function && side->function->untimed);
    bool is_sampled = diff->profiles[age]->source == PROFILE_SAMPLED;
    if (!side->function && row != &diff->total) {
        return json_null();
    }
    return json_pack("{so* so* so* so}", "calls", is_sampled ? NULL : of_count(side->calls),
                     "self_cycles", is_untimed ? NULL : of_count(side->self_cycles),
                     "margin_cycles", is_sampled ? of_count(side->margin_cycles) : NULL, "flags",
                     of_flags(side->flags));
}

static json_t *of_row(const struct diff *diff, const struct diff_row *row)
{
    const char *partner = row->partner == PROFILE_NONE ? NULL : diff->rows.items[row->partner].name;
    return json_pack("{so so so so so so so so so so so ss ss}", "name", json_of_text(row->name),
                     "old_name", json_of_text(row->old_name), "old", of_side(diff, row, DIFF_OLD),
                     "new", of_side(diff, row, DIFF_NEW), "change", of_number(row->change), "moved",
                     of_number(row->moved), "moved_with", json_of_text(partner), "by_calls",
                     of_number(row->by_calls), "by_cost", of_number(row->by_cost), "pace",
                     of_number(row->pace), "growth", of_number(row->growth), "kind",
                     diff_kind_names[row->kind], "verdict", diff_verdict_names[row->verdict]);
}

static json_t *row_at(const struct diff *diff, size_t index)
{
    return of_row(diff, &diff->rows.items[index]);
}

static json_t *check_at(const struct diff *diff, size_t index)
{
    static const char *const units[] = {"cycles", "ns", "fraction", "bytes"};
    const struct diff_check *check = &diff->checks.items[index];
    return json_pack("{so ss ss so so so so so ss}", "subject", json_of_text(check->subject), "key",
                     check->key, "unit", units[check->unit], "limit", of_number(check->limit),
                     "found", of_number(check->has_found ? check->found : NAN), "flags",
                     of_flags(check->flags), "remark", json_of_text(check->remark), "line",
                     of_count(check->line), "verdict", diff_verdict_names[check->verdict]);
}

static json_t *doubt_at(const struct diff *diff, size_t index)
{
    const struct diff_doubt *doubt = &diff->doubts.items[index];
    return json_pack("{ss so sb}", "cause", doubt->cause, "text", json_of_text(doubt->text),
                     "accepted", doubt->is_accepted);
}

static json_t *note_at(const struct diff *diff, size_t index)
{
    return json_of_text(diff->notes.items[index]);
}

/* Takes the value. */
static void write_value(const char *before, json_t *value, FILE *stream)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS));
    fprintf(stream, "%s%s", before, text);
    free(text);
    json_decref(value);
}

static void write_list(const char *key, const struct diff *diff, size_t count,
                       json_t *(*item_at)(const struct diff *, size_t), FILE *stream)
{
    fprintf(stream, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        write_value(i ? ",\n    " : "\n    ", item_at(diff, i), stream);
    }
    fputs(count ? "\n  ]" : "]", stream);
}

void diff_write_json(const struct diff *diff, const struct export_options *options, FILE *stream)
{
    (void)options;
    write_value("{\n  \"diff_schema\": 1,\n  \"passed\": ",
                diff_is_gate(diff) ? json_boolean(!diff_count_failures(diff)) : json_null(),
                stream);
    write_value(",\n  \"fail_over\": ",
                of_number(diff->options.has_limit ? diff->options.limit : NAN), stream);
    write_value(",\n  \"total\": ",
                diff->profiles[DIFF_OLD] ? of_row(diff, &diff->total) : json_null(), stream);
    write_list("doubts", diff, diff->doubts.count, doubt_at, stream);
    write_list("notes", diff, diff->notes.count, note_at, stream);
    write_list("budgets", diff, diff->checks.count, check_at, stream);
    write_list("functions", diff, diff->rows.count, row_at, stream);
    fputs("\n}\n", stream);
}
