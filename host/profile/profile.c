/* SPDX-License-Identifier: MIT */
#include "profile/profile.h"

#include "support/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

const char *const profile_source_names[] = {"measured", "modelled", "sampled", NULL};
const char *const profile_counter_kind_names[] = {"count", "elapsed", "interval", NULL};
const char *const profile_flag_names[] = {"open", "lower_bound", "estimate", NULL};
const char *const profile_context_kind_names[] = {"main", "task", "handler", "sleep", NULL};

#define FREE_NAMED(array)                                                                          \
    for (size_t i = 0; i < (array).count; i++) {                                                   \
        free((array).items[i].name);                                                               \
    }                                                                                              \
    free((array).items)

static void free_texts(char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(texts[i]);
    }
    free(texts);
}

void profile_free(struct profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        free(profile->functions.items[i].file);
        free(profile->functions.items[i].library);
        free(profile->functions.items[i].events);
    }
    for (size_t i = 0; i < profile->arcs.count; i++) {
        free(profile->arcs.items[i].caller);
        free(profile->arcs.items[i].callee);
    }
    free(profile->arcs.items);
    for (size_t i = 0; i < profile->operators.count; i++) {
        profile_operator_free(&profile->operators.items[i]);
    }
    for (size_t i = 0; i < profile->operator_tags.count; i++) {
        profile_operator_free(&profile->operator_tags.items[i]);
    }
    free(profile->operators.items);
    free(profile->operator_tags.items);
    FREE_NAMED(profile->functions);
    for (size_t j = 0; j < profile->snapshots.count; j++) {
        FREE_NAMED(profile->snapshots.items[j].events);
    }
    FREE_NAMED(profile->snapshots);
    FREE_NAMED(profile->contexts);
    FREE_NAMED(profile->events);
    for (size_t i = 0; i < profile->counters.count; i++) {
        free(profile->counters.items[i].histogram.items);
    }
    FREE_NAMED(profile->counters);
    FREE_NAMED(profile->latency);
    FREE_NAMED(profile->losses);
    FREE_NAMED(profile->statistics);
    free_texts(profile->notes.items, profile->notes.count);
    free_texts(profile->backtrace.items, profile->backtrace.count);
    free(profile->nodes.items);
    profile_code_free(&profile->code);
    profile_loop_free(&profile->loop);
    free(profile->timeline.slices.items);
    free(profile->timeline.turns.items);
    profile_halt_free(&profile->halt);
    free(profile->firmware);
    free(profile->build);
    free(profile->cpu);
    free(profile->chip);
    free(profile->clock);
    free(profile->end_reason);
    *profile = (struct profile){0};
}

struct profile_function *profile_add_function(struct profile *profile, const char *name,
                                              uint64_t address)
{
    struct profile_function *function = ARRAY_PUSH(profile->functions);
    function->name = name ? xstrdup(name) : NULL;
    function->address = address;
    return function;
}

bool profile_is_function(const struct profile_function *row)
{
    return row->address != 0 || !row->name || row->name[0] != '[';
}

bool profile_knows_files(const struct profile *profile)
{
    bool knows = false;
    for (size_t i = 0; i < profile->functions.count; i++) {
        knows |= profile->functions.items[i].file != NULL;
    }
    return knows;
}

bool profile_has_only_calls(const struct profile *profile)
{
    bool has_counted = false;
    bool has_timed = false;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        has_counted |= row->untimed;
        has_timed |= !row->untimed && profile_is_function(row);
    }
    return profile->untimed || (has_counted && !has_timed);
}

static struct profile_tally *find_tally(struct profile_tally *tallies, size_t count,
                                        const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(tallies[i].name, name) == 0) {
            return &tallies[i];
        }
    }
    return NULL;
}

void profile_add_loss(struct profile *profile, const char *cause, uint64_t count)
{
    struct profile_tally *loss = find_tally(profile->losses.items, profile->losses.count, cause);
    if (loss) {
        loss->count += count;
    } else if (count > 0) {
        *ARRAY_PUSH(profile->losses) = (struct profile_tally){xstrdup(cause), count};
    }
}

bool profile_has_loss(const struct profile *profile, const char *cause)
{
    return find_tally(profile->losses.items, profile->losses.count, cause) != NULL;
}

void profile_add_statistic(struct profile *profile, const char *name, uint64_t count)
{
    struct profile_tally *statistic =
        find_tally(profile->statistics.items, profile->statistics.count, name);
    if (statistic) {
        statistic->count += count;
    } else {
        *ARRAY_PUSH(profile->statistics) = (struct profile_tally){xstrdup(name), count};
    }
}

void profile_add_note(struct profile *profile, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ARRAY_PUSH(profile->notes) = text_vformat(format, arguments);
    va_end(arguments);
}

char *profile_exception_name(uint64_t exception)
{
    static const char *const names[16] = {
        [2] = "NMI",           [3] = "HardFault",  [4] = "MemManage",
        [5] = "BusFault",      [6] = "UsageFault", [11] = "SVCall",
        [12] = "DebugMonitor", [14] = "PendSV",    [15] = "SysTick",
    };
    if (exception >= COUNT_OF(names)) {
        return text_format("IRQ %" PRIu64, exception - COUNT_OF(names));
    }
    return names[exception] ? xstrdup(names[exception])
                            : text_format("exception %" PRIu64, exception);
}
