/* SPDX-License-Identifier: MIT */
#include "verify/operator_ledger.h"

#include "capture/header.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct operator_truth *operator_ledger_row(struct operator_ledger *ledger, const char *profiler,
                                           uint32_t position, const char *tag)
{
    char *key = position == PROFILE_NONE
                    ? text_format("tag %s of %s", tag, profiler)
                    : text_format("operator %" PRIu32 ", %s, of %s", position, tag, profiler);
    struct operator_truth *row;
    HASH_FIND_STR(ledger->rows, key, row);
    if (row) {
        free(key);
        return row;
    }
    row = xcalloc(1, sizeof *row);
    row->key = key;
    row->is_by_tag = position == PROFILE_NONE;
    HASH_ADD_KEYPTR(hh, ledger->rows, key, strlen(key), row);
    return row;
}

void operator_truth_add_run(struct operator_truth *row, uint64_t cycles)
{
    struct operator_figures *now = &row->now;
    now->min = now->runs ? MIN(now->min, cycles) : cycles;
    now->max = MAX(now->max, cycles);
    now->total += cycles;
    now->runs++;
    now->unended--;
}

void operator_truth_add_sample(struct operator_truth *row, uint32_t event, uint64_t count)
{
    size_t i = 0;
    while (i < row->sums.count && row->sums.items[i].event != event) {
        i++;
    }
    struct operator_sum *sum = i < row->sums.count ? &row->sums.items[i] : ARRAY_PUSH(row->sums);
    sum->event = event;
    sum->samples++;
    sum->count += count;
}

void operator_ledger_reset(struct operator_ledger *ledger)
{
    for (struct operator_truth *row = ledger->rows; row; row = row->hh.next) {
        row->now = row->before_dump = (struct operator_figures){0};
        row->sums.count = 0;
    }
    ledger->has_changed = ledger->was_reset_in_dump = true;
}

void operator_ledger_begin_dump(struct operator_ledger *ledger)
{
    for (struct operator_truth *row = ledger->rows; row; row = row->hh.next) {
        row->before_dump = row->now;
        row->is_reported = false;
    }
    ledger->has_changed = ledger->was_reset_in_dump = false;
}

static void check(struct verdict *verdict, const struct operator_truth *row, const char *quantity,
                  uint64_t reported, uint64_t least, uint64_t most)
{
    if (reported < least || reported > most) {
        const char *bound = reported < least ? "at least" : "at most";
        *ARRAY_PUSH(verdict->differences) = (struct verify_difference){
            xstrdup(row->key), xstrdup(quantity), reported, reported < least ? least : most,
            least == most ? "equal" : bound};
    }
}

/* The core gives up a sample that a stop or deep nesting spoils, and then the sums cannot match. */
static void compare_sums(struct verdict *verdict, const struct profile_operator *row,
                         const struct operator_truth *truth)
{
    for (size_t i = 0; i < truth->sums.count; i++) {
        const struct operator_sum *sum = &truth->sums.items[i];
        char *name = header_event_name(sum->event);
        const struct profile_operator_event *event = profile_operator_event(row, name, i);
        if (event && event->samples >= sum->samples) {
            check(verdict, truth, "samples", event->samples, sum->samples, sum->samples);
            check(verdict, truth, name, event->count, event->lower_bound ? 0 : sum->count,
                  sum->count);
            verdict->operator_sums++;
        }
        free(name);
    }
}

/* Events during a dump may or may not be in it. */
static void compare_row(struct operator_ledger *ledger, struct verdict *verdict,
                        const struct profile_operator *row)
{
    struct operator_truth *truth =
        operator_ledger_row(ledger, row->profiler, row->position, row->tag);
    truth->is_reported = true;
    if (row->flags & PROFILE_ESTIMATE ||
        (strcmp(row->tag, PROFILE_OTHER_TAGS) == 0 && !truth->now.runs)) {
        return;
    }
    const struct operator_figures nothing = {0};
    const struct operator_figures *most = &truth->now;
    const struct operator_figures *least =
        row->flags & PROFILE_LOWER_BOUND ? &nothing : &truth->before_dump;
    check(verdict, truth, "runs", row->runs, least->runs, most->runs);
    check(verdict, truth, "total_cycles", row->total_cycles, least->total, most->total);
    check(verdict, truth, "max_cycles", row->max_cycles, least->max, most->max);
    if (least != &nothing && !ledger->has_changed) {
        check(verdict, truth, "min_cycles", row->min_cycles, most->min, most->min);
        check(verdict, truth, "unended", row->unended, most->unended, most->unended);
        compare_sums(verdict, row, truth);
        verdict->exact_operators++;
    } else {
        verdict->bounded_operators++;
    }
}

void operator_ledger_compare(struct operator_ledger *ledger, struct verdict *verdict)
{
    const struct profile *profile = &verdict->profile;
    verdict->exact_operators = verdict->bounded_operators = verdict->operator_sums = 0;
    if (ledger->is_unsure || ledger->was_reset_in_dump) {
        profile_add_note(&verdict->profile, "Operator events were not checked: a reset or the dump "
                                            "broke into a call of the core's.");
        return;
    }
    for (size_t i = 0; i < profile->operators.count; i++) {
        compare_row(ledger, verdict, &profile->operators.items[i]);
    }
    for (size_t i = 0; i < profile->operator_tags.count; i++) {
        compare_row(ledger, verdict, &profile->operator_tags.items[i]);
    }
    bool may_lack_any = profile_has_loss(profile, "operator_unrecorded");
    bool may_lack_tags = may_lack_any || profile_has_loss(profile, "operator_tags_full");
    bool may_lack_operators = may_lack_any || profile_has_loss(profile, "operator_rows_full");
    for (const struct operator_truth *row = ledger->rows; row; row = row->hh.next) {
        if (!row->is_reported && !(row->is_by_tag ? may_lack_tags : may_lack_operators)) {
            uint64_t events = row->before_dump.runs + row->before_dump.unended;
            check(verdict, row, "events", 0, events, events);
        }
    }
}

void operator_ledger_free(struct operator_ledger *ledger)
{
    struct operator_truth *row = ledger->rows;
    HASH_CLEAR(hh, ledger->rows);
    for (struct operator_truth *next; row; row = next) {
        next = row->hh.next;
        free(row->key);
        free(row->sums.items);
        free(row);
    }
}
