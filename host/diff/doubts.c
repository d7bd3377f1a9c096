/* SPDX-License-Identifier: MIT */
/* What makes two profiles unfit to compare, or one unfit to prove a limit. */
#include "diff/steps.h"
#include "support/text.h"
#include "symbols/symbol.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum cause {
    CORE,
    CHIP,
    SOURCE,
    MODEL,
    CLOCK,
    END,
    LOSSES,
    NAMES,
    WORK,
    BOUNDS,
    NO_CYCLES, /* cannot be accepted */
};

const char *const diff_doubt_causes[] = {"core",   "chip",  "source", "model",  "clock", "end",
                                         "losses", "names", "work",   "bounds", NULL};

static const char *const age_names[] = {"old", "new"};

/* Takes the text. */
static void add_doubt(struct diff *diff, enum cause cause, char *text)
{
    struct diff_doubt *doubt = ARRAY_PUSH(diff->doubts);
    doubt->cause = cause == NO_CYCLES ? "cycles" : diff_doubt_causes[cause];
    doubt->text = text;
    doubt->is_accepted = diff->options.accepted >> cause & 1;
}

static bool doubt_unless_equal(struct diff *diff, enum cause cause, const char *what,
                               const char *older, const char *newer)
{
    older = older ? older : "none given";
    newer = newer ? newer : "none given";
    bool differs = strcmp(older, newer) != 0;
    if (differs) {
        add_doubt(diff, cause,
                  text_format("The %s differ: '%s' in the old profile, '%s' in the new. Make both "
                              "in the same way.",
                              what, older, newer));
    }
    return differs;
}

/* The reason that --until leaves names its function, but not its count. */
static char *describe_end(const struct profile *profile)
{
    const char *reason = profile->end_reason ? profile->end_reason : "";
    uint64_t calls = 0;
    for (size_t i = 0;
         i < profile->functions.count && strncmp(reason, "reached ", strlen("reached ")) == 0;
         i++) {
        const struct profile_function *row = &profile->functions.items[i];
        if (row->flags & PROFILE_OPEN) {
            char *words[] = {symbol_last_word(row->name),
                             symbol_last_word(reason + strlen("reached "))};
            calls += strcmp(words[0], words[1]) == 0 ? row->calls : 0;
            free(words[0]);
            free(words[1]);
        }
    }
    return calls ? text_format("%s, on call %" PRIu64, reason, calls) : text_format("%s", reason);
}

static void compare_origins(struct diff *diff)
{
    const struct profile *older = diff->profiles[DIFF_OLD];
    const struct profile *newer = diff->profiles[DIFF_NEW];
    bool differs = doubt_unless_equal(diff, CORE, "cores", older->cpu, newer->cpu);
    differs |= doubt_unless_equal(diff, SOURCE, "sources", profile_source_names[older->source],
                                  profile_source_names[newer->source]);
    if (older->source == PROFILE_MODELLED && newer->source == PROFILE_MODELLED) {
        differs |= doubt_unless_equal(diff, CHIP, "chips", older->chip, newer->chip);
    }
    if (!differs) {
        doubt_unless_equal(diff, MODEL, "counters or timing models", older->clock, newer->clock);
    }
    if (older->clock_hz != newer->clock_hz) {
        add_doubt(diff, CLOCK,
                  text_format("The clocks differ: %" PRIu64 " Hz in the old profile, %" PRIu64
                              " Hz in the new. Make both in the same way.",
                              older->clock_hz, newer->clock_hz));
    }
    if (older->source == PROFILE_MODELLED && newer->source == PROFILE_MODELLED &&
        older->end == PROFILE_END_WHOLE && newer->end == PROFILE_END_WHOLE) {
        char *ends[] = {describe_end(older), describe_end(newer)};
        doubt_unless_equal(diff, END, "runs' ends", ends[DIFF_OLD], ends[DIFF_NEW]);
        free(ends[DIFF_OLD]);
        free(ends[DIFF_NEW]);
    }
}

static void examine_end(struct diff *diff, enum diff_age age)
{
    static const char *const ends[] = {
        [PROFILE_END_CUT_SHORT] = "was cut short",
        [PROFILE_END_FAULT] = "faulted",
        [PROFILE_END_HANG] = "hung",
        [PROFILE_END_FAILED] = "failed",
    };
    const struct profile *profile = diff->profiles[age];
    if (profile->end != PROFILE_END_WHOLE) {
        add_doubt(diff, END,
                  text_format("The %s run %s: %s.", age_names[age], ends[profile->end],
                              profile->end_reason ? profile->end_reason : "no reason was saved"));
    }
    for (size_t i = 0; i < profile->losses.count; i++) {
        const struct profile_tally *loss = &profile->losses.items[i];
        /* These leave every function's own figures exact. */
        if (loss->count && strcmp(loss->name, "call_tree_full") != 0 &&
            strcmp(loss->name, "timeline_full") != 0 && strcmp(loss->name, "ring_overrun") != 0) {
            add_doubt(diff, LOSSES,
                      text_format("The %s profile lost data: %s, %" PRIu64
                                  " times. 'cycspan report' gives the cure.",
                                  age_names[age], loss->name, loss->count));
        }
    }
}

static void examine_rows(struct diff *diff, enum diff_age age)
{
    const struct profile *profile = diff->profiles[age];
    double sum = 0;
    double unnamed = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        sum += (double)row->self_cycles;
        unnamed += strncmp(row->name, "0x", 2) == 0 ? (double)row->self_cycles : 0;
    }
    double least = DIFF_LEAST_SHARE * (double)profile->cycles;
    if (profile->untimed || profile->cycles == 0) {
        add_doubt(diff, NO_CYCLES,
                  text_format("The %s profile has no cycles, so none can be compared. Use one "
                              "that is timed.",
                              age_names[age]));
    } else if (fabs(sum - (double)profile->cycles) >= least || sum > (double)UINT64_MAX) {
        add_doubt(diff, NO_CYCLES,
                  text_format("The %s profile's rows do not add up to its total. Save it again.",
                              age_names[age]));
    } else if (profile->source == PROFILE_MEASURED && profile->loop.count) {
        add_doubt(diff, WORK,
                  text_format("The %s profile is from a trace ring, so its functions are those of "
                              "one iteration. Build with CYSP_CFG_TRACE at 0.",
                              age_names[age]));
    } else if (unnamed >= least) {
        add_doubt(diff, NAMES,
                  text_format("The %s profile has addresses for names, and those move between "
                              "builds. Make it from an ELF with symbols; for a log, use 'cycspan "
                              "report --elf'.",
                              age_names[age]));
    }
}

void diff_doubt_work(struct diff *diff, char *reason)
{
    add_doubt(diff, WORK,
              text_format("The runs may have done unequal work: %s. End them after a set amount of "
                          "work, as --until does.",
                          reason));
    free(reason);
}

bool diff_trusts_bounds(const struct diff *diff)
{
    return diff->options.accepted >> BOUNDS & 1;
}

/* Unless they are accepted, each row that has one says so itself. */
static void examine_bounds(struct diff *diff, enum diff_age age)
{
    size_t count = 0;
    for (size_t i = 0; i < diff->profiles[age]->functions.count; i++) {
        count += (diff->profiles[age]->functions.items[i].flags & PROFILE_LOWER_BOUND) != 0;
    }
    if (count && diff_trusts_bounds(diff)) {
        add_doubt(
            diff, BOUNDS,
            text_format("The %s profile's lower bounds (%zu) are compared as if they were exact.",
                        age_names[age], count));
    }
}

void diff_find_doubts(struct diff *diff)
{
    if (diff->profiles[DIFF_OLD]) {
        compare_origins(diff);
        examine_end(diff, DIFF_OLD);
        examine_rows(diff, DIFF_OLD);
        examine_rows(diff, DIFF_NEW);
        examine_bounds(diff, DIFF_OLD);
        examine_bounds(diff, DIFF_NEW);
    }
    examine_end(diff, DIFF_NEW);
}
