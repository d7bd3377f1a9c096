/* SPDX-License-Identifier: MIT */
/* Makes a dump's lines into a profile. */
#include "capture/calls.h"
#include "capture/counters.h"
#include "capture/header.h"
#include "capture/operators.h"
#include "capture/samples.h"
#include "capture/snapshots.h"
#include "capture/trace.h"
#include "support/arithmetic.h"
#include "support/text.h"

#include <cycspan/trace_format.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>

/* The core's sums wrap at 2^52, and it takes the last sixteenth of that for negative. */
#define LONGEST_RUN (UINT64_C(15) << 48)

struct conversion {
    const struct dump *dump;
    struct profile *profile;
    struct header header;
    uint64_t wall_hz;         /* of the last event, if that is a wall clock */
    unsigned common_flags;    /* for every function */
    uint64_t profiler_cycles; /* may wrap below zero */
    bool has_hooks, took_turns, has_overpaid;
    uint64_t window_end, changes;
};

static void add_event(struct conversion *self, const struct dump_line *line)
{
    uint64_t index = dump_field(self->dump, line, CYSP_EVENT_INDEX);
    uint64_t number = dump_field(self->dump, line, CYSP_EVENT_NUMBER);
    if (index >= self->profile->events.count) {
        return;
    }
    struct profile_event *event = &self->profile->events.items[index];
    bool is_wall = number == CYSP_EVENT_WALL_CLOCK && index + 1 == self->profile->events.count;
    self->wall_hz = is_wall ? dump_field(self->dump, line, CYSP_EVENT_HZ) : self->wall_hz;
    event->available = dump_field(self->dump, line, CYSP_EVENT_AVAILABLE);
    if (number != CYSP_EVENT_NONE) {
        free(event->name);
        event->name = is_wall ? xstrdup(PROFILE_EVENT_WALL) : header_event_name(number);
    }
}

static void add_event_counts(const struct conversion *self, const struct dump_line *line,
                             struct profile_function *row)
{
    size_t count = self->profile->events.count;
    bool in_doubt =
        dump_field(self->dump, line, CYSP_FUNCTION_FLAGS) & CYSP_FUNCTION_EVENTS_LOWER_BOUND;
    row->events = count ? xcalloc(count, sizeof *row->events) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct profile_event_count *event = &row->events[i];
        bool is_wall = self->wall_hz && i + 1 == count;
        event->self =
            at_least_zero((int64_t)dump_field(self->dump, line, CYSP_FUNCTION_FIELDS + 2 * i));
        event->total =
            at_least_zero((int64_t)dump_field(self->dump, line, CYSP_FUNCTION_FIELDS + 2 * i + 1));
        event->lower_bound = (in_doubt && !is_wall) || row->flags & PROFILE_LOWER_BOUND;
        if (is_wall) {
            event->self = to_ns(event->self, self->wall_hz);
            event->total = to_ns(event->total, self->wall_hz);
        }
    }
    row->flags |= in_doubt ? PROFILE_LOWER_BOUND : 0;
}

static void add_function(struct conversion *self, const struct dump_line *line)
{
    uint64_t fields[CYSP_FUNCTION_FIELDS];
    for (size_t i = 0; i < CYSP_FUNCTION_FIELDS; i++) {
        fields[i] = dump_field(self->dump, line, i);
    }
    uint64_t flags = fields[CYSP_FUNCTION_FLAGS];
    bool is_untracked = !fields[CYSP_FUNCTION_ADDRESS];
    uint64_t address =
        is_untracked ? 0 : header_code_address(&self->header, fields[CYSP_FUNCTION_ADDRESS]);
    struct profile_function *row =
        profile_add_function(self->profile, is_untracked ? PROFILE_ROW_UNTRACKED : NULL, address);

    /* Below zero means that the hooks cost less there than they did when calibrated. */
    row->self_cycles = at_least_zero((int64_t)fields[CYSP_FUNCTION_SELF]);
    self->profiler_cycles -= row->self_cycles - fields[CYSP_FUNCTION_SELF];
    row->total_cycles =
        is_untracked ? row->self_cycles
                     : MAX(row->self_cycles, at_least_zero((int64_t)fields[CYSP_FUNCTION_TOTAL]));
    if (self->profile->time == PROFILE_TIME_PER_ROW) {
        size_t corrections = CYSP_FUNCTION_FIELDS + 2 * self->profile->events.count;
        uint64_t hz = self->profile->clock_hz;
        row->self_ns = at_least_zero(
            (int64_t)(to_ns(row->self_cycles, hz) + dump_field(self->dump, line, corrections)));
        row->total_ns =
            is_untracked ? row->self_ns
                         : at_least_zero((int64_t)(to_ns(row->total_cycles, hz) +
                                                   dump_field(self->dump, line, corrections + 1)));
    }
    if (is_untracked) {
        return;
    }
    row->calls = fields[CYSP_FUNCTION_CALLS];
    row->call_site = fields[CYSP_FUNCTION_CALL_SITE]
                         ? header_code_address(&self->header, fields[CYSP_FUNCTION_CALL_SITE])
                         : 0;
    row->has_extremes = !(flags & CYSP_FUNCTION_NO_EXTREMES);
    row->min_cycles = at_least_zero((int64_t)fields[CYSP_FUNCTION_MIN]);
    row->max_cycles = at_least_zero((int64_t)fields[CYSP_FUNCTION_MAX]);
    row->flags = self->common_flags | (flags & CYSP_FUNCTION_OPEN ? PROFILE_OPEN : 0) |
                 (flags & CYSP_FUNCTION_LOWER_BOUND ? PROFILE_LOWER_BOUND : 0) |
                 (flags & CYSP_FUNCTION_ESTIMATE ? PROFILE_ESTIMATE : 0);
    add_event_counts(self, line, row);
    if ((int64_t)fields[CYSP_FUNCTION_SELF] < 0 && !(row->flags & PROFILE_ESTIMATE)) {
        row->flags |= PROFILE_LOWER_BOUND;
        self->has_overpaid = true;
    }
}

static void add_context(struct conversion *self, const struct dump_line *line)
{
    self->took_turns |= dump_field(self->dump, line, CYSP_CONTEXT_TOOK_TURNS) != 0;
    if (self->took_turns && dump_field(self->dump, line, CYSP_CONTEXT_EXCEPTION)) {
        return;
    }
    struct profile_context *context = ARRAY_PUSH(self->profile->contexts);
    *context = header_context(dump_field(self->dump, line, CYSP_CONTEXT_EXCEPTION),
                              dump_field(self->dump, line, CYSP_CONTEXT_TASK), line->text);
    context->cycles = at_least_zero((int64_t)dump_field(self->dump, line, CYSP_CONTEXT_TIME));
}

static void add_hooks(struct conversion *self, const struct dump_line *line)
{
    static const char *const statistics[CYSP_HOOKS_LOSSES] = {
        [CYSP_HOOKS_SLOTS] = "table_slots",           [CYSP_HOOKS_USED] = "table_used",
        [CYSP_HOOKS_COLLISIONS] = "table_collisions", [CYSP_HOOKS_DEEPEST] = "deepest_stack",
        [CYSP_HOOKS_PAIR_COST] = "hook_pair_cycles",
    };
    static const char *const losses[CYSP_LOSSES] = {
        [CYSP_LOSS_TABLE_FULL] = "table_full",
        [CYSP_LOSS_STACK_TOO_DEEP] = "stack_too_deep",
        [CYSP_LOSS_CONTEXTS_FULL] = "contexts_full",
        [CYSP_LOSS_UNMATCHED_EXIT] = "unmatched_exit",
        [CYSP_LOSS_ABANDONED_CALL] = "abandoned_call",
        [CYSP_LOSS_CLOCK_DISTURBED] = "clock_disturbed",
        [CYSP_LOSS_NMI_IN_HOOK] = "nmi_in_hook",
    };
    self->has_hooks = true;
    self->profiler_cycles += dump_field(self->dump, line, CYSP_HOOKS_PROFILER);
    for (size_t i = CYSP_HOOKS_SLOTS; i < CYSP_HOOKS_LOSSES; i++) {
        profile_add_statistic(self->profile, statistics[i], dump_field(self->dump, line, i));
    }
    for (size_t i = 0; i < CYSP_LOSSES; i++) {
        profile_add_loss(self->profile, losses[i],
                         dump_field(self->dump, line, CYSP_HOOKS_LOSSES + i));
    }
}

static void add_end(struct conversion *self, const struct dump_line *line)
{
    self->window_end = dump_field(self->dump, line, CYSP_END_ELAPSED);
    self->changes = dump_field(self->dump, line, CYSP_END_CHANGES);
}

/* These touch every function, but for unprivileged calls: the core flags the rows of those. */
static void add_header_losses(struct conversion *self)
{
    const uint64_t *fields = self->header.fields;
    bool is_halted = self->header.flags & CYSP_HEADER_CLOCK_HALTED;
    bool is_protected = self->header.flags & CYSP_HEADER_PROTECTED_RAM;
    bool has_overflowed = fields[CYSP_HEADER_ELAPSED] >= LONGEST_RUN;
    profile_add_loss(self->profile, "clock_disturbed", is_halted);
    profile_add_loss(self->profile, "run_too_long", has_overflowed);
    profile_add_loss(self->profile, "unprivileged_call", fields[CYSP_HEADER_UNPRIVILEGED_HOOKS]);
    profile_add_loss(self->profile, "protected_ram", is_protected);
    if (is_halted || has_overflowed || is_protected) {
        self->common_flags = PROFILE_LOWER_BOUND;
    }
}

/* Adds a row for the cycles that the others leave, and sums the run. */
static void add_remainder(struct conversion *self)
{
    struct profile *profile = self->profile;
    uint64_t elapsed = self->header.fields[CYSP_HEADER_ELAPSED];
    uint64_t elapsed_ns =
        to_ns(elapsed, profile->clock_hz) + self->header.fields[CYSP_HEADER_NS_CORRECTION];
    for (size_t i = 0; i < profile->functions.count; i++) {
        profile->cycles += profile->functions.items[i].self_cycles;
        profile->ns += profile->functions.items[i].self_ns;
    }
    if (!self->has_hooks && profile->functions.count) {
        return; /* the line that tells was lost */
    }
    struct profile_function *row = profile_add_function(
        profile, self->has_hooks ? PROFILE_ROW_PROFILER : PROFILE_ROW_UNTRACKED, 0);
    row->self_cycles = row->total_cycles =
        self->has_hooks ? at_least_zero((int64_t)self->profiler_cycles) : elapsed;
    profile->cycles += row->self_cycles;
    if (profile->time == PROFILE_TIME_PER_ROW) {
        /* Cycles after the header's moment, in a live dump, ran at the last rate. */
        uint64_t late_ns =
            to_ns(at_least_zero((int64_t)(profile->cycles - elapsed)), profile->clock_hz);
        row->self_ns = row->total_ns = at_least_zero((int64_t)(elapsed_ns + late_ns - profile->ns));
        profile->ns += row->self_ns;
    }
}

static void explain_gaps(const struct conversion *self)
{
    if (self->took_turns) {
        profile_add_note(self->profile,
                         "Handlers took turns with too few contexts, so they are not listed as "
                         "contexts; their functions' rows are whole. Raise CYSP_CFG_CONTEXTS.");
    }
    if (self->has_overpaid) {
        profile_add_note(self->profile,
                         "A lower_bound row with no self cycles is too short to time: its hooks "
                         "ran faster than when they were calibrated. Leave it uninstrumented.");
    }
}

static void describe_completeness(struct conversion *self)
{
    const struct dump *dump = self->dump;
    struct profile *profile = self->profile;
    if (!dump_is_whole(dump)) {
        profile_add_loss(profile, "damaged_line", dump_missing_lines(dump));
        profile->end = PROFILE_END_CUT_SHORT;
        profile->end_reason =
            xstrdup("lines of the dump are missing, so shares are of the rows that arrived");
    } else if (self->changes) {
        profile->end = PROFILE_END_CUT_SHORT;
        profile->end_reason =
            xstrdup("the firmware reset the profiler, changed the clock rate or began another "
                    "dump in mid-dump");
    } else if (!self->has_hooks && !profile->loop.count && profile->source != PROFILE_SAMPLED &&
               !profile->snapshots.count && !profile->counters.count && !profile->latency.count &&
               !profile->operator_tags.count && !profile->halt.last_events.count &&
               !calls_are_in_dump(dump)) {
        profile_add_note(profile,
                         "No function hook ran while counting: compile the code of "
                         "interest with -finstrument-functions, or with " CALLS_FLAGS_ADVICE ".");
    }
    for (size_t i = 0; self->changes && i < profile->functions.count; i++) {
        profile->functions.items[i].flags |= PROFILE_ESTIMATE;
    }
    if (self->header.flags & CYSP_HEADER_RUNNING && dump_has_end(dump)) {
        profile_add_note(
            profile,
            "The firmware ran on during the dump: each row is as of some moment from cycle %" PRIu64
            " to %" PRIu64 ".",
            self->header.fields[CYSP_HEADER_ELAPSED], self->window_end);
    }
}

bool dump_to_profile(const struct dump *dump, const char *name, const struct image *image,
                     struct profile *profile, struct error *error)
{
    static const struct {
        char type;
        void (*add)(struct conversion *self, const struct dump_line *line);
    } readers[] = {
        {CYSP_LINE_FUNCTION, add_function},
        {CYSP_LINE_CONTEXT, add_context},
        {CYSP_LINE_HOOKS, add_hooks},
        {CYSP_LINE_END, add_end},
    };
    struct conversion self = {.dump = dump, .profile = profile};
    if (!header_read(dump, name, image, &self.header, error)) {
        return false;
    }
    if (dump_find(dump, CYSP_LINE_FUNCTION) && dump_find(dump, CYSP_LINE_ITERATION)) {
        return error_set(error,
                         "the dump in %s has both a table of functions and a trace ring: build "
                         "every file of the core with the same CYSP_CFG_TRACE",
                         name);
    }
    header_describe(&self.header, profile);
    profile->dump_number = dump->number >> CYSP_FINGERPRINT_BITS;
    profile->core_changes = self.header.fields[CYSP_HEADER_CHANGES];
    const char *build = image && image->build_id ? image->build_id : self.header.build;
    profile->build = build ? xstrdup(build) : NULL;
    profile->events_lack_totals =
        self.header.fields[CYSP_HEADER_EVENTS] && !(self.header.flags & CYSP_HEADER_EVENT_TOTALS);
    add_header_losses(&self);
    for (uint64_t i = 0; i < self.header.fields[CYSP_HEADER_EVENTS]; i++) {
        ARRAY_PUSH(profile->events)->name = text_format("event %" PRIu64, i);
    }
    for (size_t i = 0; i < dump->lines.count; i++) {
        if (dump->lines.items[i].type == CYSP_LINE_EVENT) { /* it may have come only at the end */
            add_event(&self, &dump->lines.items[i]);
        }
    }
    for (size_t i = 0; i < dump->lines.count; i++) {
        for (size_t j = 0; j < COUNT_OF(readers); j++) {
            if (readers[j].type == dump->lines.items[i].type) {
                readers[j].add(&self, &dump->lines.items[i]);
            }
        }
    }
    bool has_rows = trace_to_profile(dump, &self.header, image, profile);
    has_rows |= samples_read_dump(dump, &self.header, image, profile);
    if (!has_rows) {
        add_remainder(&self);
    }
    counters_read_dump(dump, &self.header, profile);
    snapshots_read_dump(dump, &self.header,
                        self.common_flags | (self.changes ? PROFILE_ESTIMATE : 0), profile);
    operators_read_dump(dump, &self.header, profile);
    describe_completeness(&self);
    explain_gaps(&self);
    calls_read_dump(dump, &self.header, image, self.changes ? PROFILE_ESTIMATE : 0, profile);
    return true;
}
