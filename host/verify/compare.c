/* SPDX-License-Identifier: MIT */
/* The promise, as rules: an unflagged number equals the truth, and a flagged one bounds it. */
#include "verify/compare.h"

#include "capture/header.h"
#include "profile/names.h"
#include "support/arithmetic.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>

enum rule {
    EQUAL,
    AT_MOST,
    AT_LEAST,
    UNBOUNDED
};

struct comparison {
    struct verdict *verdict;
    const char *function;
    const struct ledger *ledger;
};

static void check(const struct comparison *self, const char *quantity, const char *suffix,
                  uint64_t reported, enum rule rule, uint64_t truth)
{
    static const char *const words[] = {"equal", "at most", "at least"};
    bool holds = rule == EQUAL      ? reported == truth
                 : rule == AT_MOST  ? reported <= truth
                 : rule == AT_LEAST ? reported >= truth
                                    : true;
    if (!holds) {
        *ARRAY_PUSH(self->verdict->differences) = (struct verify_difference){
            xstrdup(self->function), text_format("%s%s", quantity, suffix), reported, truth,
            words[rule]};
    }
}

/* An estimate's calls were closed late, so its total is too high, and its self time could be
 * either. */
static enum rule rule_for(bool is_lower_bound, bool is_estimate, bool is_total)
{
    if (is_estimate) {
        return is_total && !is_lower_bound ? AT_LEAST : UNBOUNDED;
    }
    return is_lower_bound ? AT_MOST : EQUAL;
}

/* Whether the counter behind this column was set to the event that the dump names. */
static bool counts_as_named(const struct comparison *self, size_t index)
{
    uint32_t number = self->ledger->events[1 + index];
    char *name = header_event_name(number);
    bool is_same = strcmp(name, self->verdict->profile.events.items[index].name) == 0;
    free(name);
    return is_same || number == CYSP_EVENT_NONE;
}

/* For a lower bound, without what calibration alone has taken off. */
static uint64_t true_self(const struct ledger_figures *truth, size_t channel, enum rule rule)
{
    int64_t self = truth->self.of[channel];
    if (rule == AT_MOST) {
        self = MAX(self + (channel ? 0 : truth->overdrawn), truth->self_at_stop.of[channel]);
    }
    return at_least_zero(self);
}

static uint64_t true_total(const struct ledger_figures *truth, size_t channel, enum rule rule)
{
    int64_t total = truth->total.of[channel];
    if (rule == AT_MOST) {
        total = MAX(total + (channel ? 0 : truth->overdrawn), truth->total_at_stop.of[channel]);
    }
    return at_least_zero(total);
}

static void compare_events(const struct comparison *self, const struct profile_function *row,
                           const struct ledger_figures *truth, uint64_t wall_hz)
{
    const struct profile *profile = &self->verdict->profile;
    bool is_estimate = row->flags & PROFILE_ESTIMATE;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        const struct profile_event_count *count = &row->events[i];
        uint64_t scale =
            strcmp(event->name, PROFILE_EVENT_WALL) == 0 ? NS_IN_A_SECOND / wall_hz : 1;
        if (event->available) {
            check(self, event->name, " is the event counted", counts_as_named(self, i), EQUAL,
                  true);
            enum rule rule = rule_for(count->lower_bound, is_estimate, false);
            check(self, event->name, " self", count->self, rule,
                  scale * true_self(truth, 1 + i, rule));
        }
        if (event->available && !profile->events_lack_totals) {
            enum rule rule = rule_for(count->lower_bound, is_estimate, true);
            check(self, event->name, " total", count->total, rule,
                  scale * true_total(truth, 1 + i, rule));
        }
    }
}

static void compare_function(const struct comparison *self, const struct profile_function *row,
                             const struct ledger_figures *truth, uint64_t wall_hz)
{
    bool is_lower_bound = row->flags & PROFILE_LOWER_BOUND;
    bool is_estimate = row->flags & PROFILE_ESTIMATE;
    bool is_exact = !is_lower_bound && !is_estimate;
    *(is_exact ? &self->verdict->exact_rows : &self->verdict->bounded_rows) += 1;
    check(self, "calls", "", row->calls, is_lower_bound ? AT_MOST : EQUAL, truth->calls);
    if (truth->is_inexact) {
        check(self, "flagged for a jump", "", !is_exact, EQUAL, true);
        return;
    }
    uint64_t self_cycles = true_self(truth, 0, rule_for(is_lower_bound, is_estimate, false));
    check(self, "self_cycles", "", row->self_cycles, rule_for(is_lower_bound, is_estimate, false),
          self_cycles);
    enum rule total_rule = rule_for(is_lower_bound, is_estimate, true);
    check(self, "total_cycles", "", row->total_cycles, total_rule,
          MAX(self_cycles, true_total(truth, 0, total_rule)));
    check(self, "max_cycles", "", row->max_cycles, rule_for(is_lower_bound, is_estimate, false),
          at_least_zero(truth->max));
    if (is_exact) {
        check(self, "min_cycles", "", row->min_cycles, EQUAL, at_least_zero(truth->min));
        check(self, "open", "", (row->flags & PROFILE_OPEN) != 0, EQUAL, truth->is_open);
    }
    compare_events(self, row, truth, wall_hz);
}

/* A function that was called before the dump began must have a row, or a loss must say why not. */
static void find_missing_rows(struct ledger *ledger, const struct image *image,
                              struct verdict *verdict)
{
    const struct profile *profile = &verdict->profile;
    if (profile_has_loss(profile, "table_full") || profile_has_loss(profile, "nmi_in_hook") ||
        profile_has_loss(profile, "unprivileged_call") ||
        profile_has_loss(profile, "protected_ram")) {
        return;
    }
    /* A reset cannot enter again a call that had no frame. */
    bool has_lost = profile_has_loss(profile, "stack_too_deep") ||
                    profile_has_loss(profile, "contexts_full") ||
                    profile_has_loss(profile, "abandoned_call");
    struct profile missing = {0};
    for (const struct ledger_row *row = ledger->rows; row; row = row->hh.next) {
        if (row->function && row->figures.calls > (has_lost ? row->reopened_calls : 0) &&
            row->first_dump < ledger->dumps && !row->is_reported) {
            profile_add_function(&missing, NULL, row->function)->calls = row->figures.calls;
        }
    }
    profile_name_functions(&missing, image);
    for (size_t i = 0; i < missing.functions.count; i++) {
        const struct profile_function *row = &missing.functions.items[i];
        check(&(struct comparison){verdict, row->name, ledger}, "calls", "", 0, EQUAL, row->calls);
    }
    profile_free(&missing);
}

void compare_dump(struct ledger *ledger, const struct image *image, uint64_t wall_hz,
                  struct verdict *verdict)
{
    struct profile *profile = &verdict->profile;
    profile_name_functions(profile, image);
    verdict->exact_rows = verdict->bounded_rows = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        ledger_row(ledger, (uint32_t)profile->functions.items[i].address)->last_place = i;
    }
    bool was_reset = ledger->reset_in_dump > ledger->dumps;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        const struct comparison self = {verdict, row->name, ledger};
        if (row->untimed || strcmp(row->name, PROFILE_ROW_PROFILER) == 0) {
            continue;
        }
        struct ledger_row *truth = ledger_row(ledger, (uint32_t)row->address);
        if (truth->copied_in_dump != ledger->dumps) {
            truth->copied = ledger_read(ledger, truth);
        }
        truth->is_reported = true;
        if (profile_is_function(row)) {
            if (was_reset && row->flags & PROFILE_ESTIMATE && i != truth->last_place) {
                continue; /* the reset moved it to a later slot, and that copy is the ledger's */
            }
            compare_function(&self, row, &truth->copied, wall_hz);
        } else if (!profile->losses.count && !was_reset &&
                   (profile->functions.count > 1 || !ledger->is_counting)) {
            /* A reset in mid-dump clears the losses. With no hooks, a live dump has no moment at
             * which the ledger could be read. */
            check(&self, "self_cycles", "", row->self_cycles,
                  row->flags & PROFILE_LOWER_BOUND ? AT_MOST : EQUAL,
                  at_least_zero(truth->copied.self.of[0]));
        }
    }
    find_missing_rows(ledger, image, verdict);
    for (struct ledger_row *row = ledger->rows; row; row = row->hh.next) {
        row->is_reported = false;
    }
}
