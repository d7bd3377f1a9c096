/* SPDX-License-Identifier: MIT */
/* Holds a profile to its budgets. A limit holds only if the data shows that it does. */
#include "diff/budget.h"

#include "support/arithmetic.h"
#include "support/hash.h"
#include "support/path.h"
#include "support/suggest.h"
#include "support/text.h"
#include "symbols/symbol.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

#define PERCENTILE_ERROR 0.0625 /* of the core's histogram */
#define ROUNDING         1e-12

enum {
    MOST_SUGGESTIONS = 20 /* each reads every name */
};

enum sort {
    FUNCTIONS,
    CONTEXTS,
    COUNTERS,
    COPIES, /* locations in inlined code that ran, by their function's last word */
    SORTS
};

/* A name by which a budget may call an item of the profile. */
struct entry {
    char *name;
    ARRAY(uint32_t) items;
    UT_hash_handle hh;
};

struct checker {
    const struct profile *profile;
    struct entry *names[SORTS];
    uint32_t *host_of_location; /* a function in which it ran, plus 1; or 0 */
    bool has_lower_bounds;
    unsigned suggestions;
};

/* What is known of the true figure. */
struct finding {
    bool has_figure;
    double figure, least, most;
    unsigned flags;
    char *remark; /* why `most` is unknown or too high */
};

/* Takes the name. */
static void add_name(struct entry **table, char *name, size_t item)
{
    struct entry *entry = NULL;
    HASH_FIND_STR(*table, name, entry);
    if (entry) {
        free(name);
    } else {
        entry = xcalloc(1, sizeof *entry);
        entry->name = name;
        HASH_ADD_STR(*table, name, entry);
    }
    if (!entry->items.count || ARRAY_LAST(entry->items) != item) {
        *ARRAY_PUSH(entry->items) = (uint32_t)item;
    }
}

static void add_symbol(struct entry **table, const char *name, size_t item)
{
    char *source_name = symbol_source_name(name, NULL);
    add_name(table, symbol_without_signature(source_name), item);
    add_name(table, source_name, item);
}

static void index_copies(struct checker *checker)
{
    const struct profile_code *code = &checker->profile->code;
    uint32_t *hosts = checker->host_of_location = xcalloc(code->locations.count + 1, sizeof *hosts);
    for (size_t i = 0; i < code->addresses.count; i++) {
        const struct profile_address *address = &code->addresses.items[i];
        for (uint32_t at = address->location;
             at != PROFILE_NONE && !hosts[at] && code->locations.items[at].inlined;
             at = code->locations.items[at].inlined_at) {
            hosts[at] = address->function + 1;
            add_name(&checker->names[COPIES], symbol_last_word(code->locations.items[at].inlined),
                     at);
        }
    }
}

static void index_profile(struct checker *checker)
{
    const struct profile *profile = checker->profile;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        add_symbol(&checker->names[FUNCTIONS], row->name, i);
        checker->has_lower_bounds |= (row->flags & PROFILE_LOWER_BOUND) != 0;
    }
    for (size_t i = 0; i < profile->contexts.count; i++) {
        add_symbol(&checker->names[CONTEXTS], profile->contexts.items[i].name, i);
    }
    for (size_t i = 0; i < profile->counters.count; i++) {
        add_name(&checker->names[COUNTERS], xstrdup(profile->counters.items[i].name), i);
    }
    index_copies(checker);
}

static void free_index(struct checker *checker)
{
    for (enum sort sort = FUNCTIONS; sort < SORTS; sort++) {
        for (struct entry *entry = checker->names[sort]; entry; entry = entry->hh.next) {
            free(entry->name);
            free(entry->items.items);
        }
        HASH_FREE_ALL(checker->names[sort]);
    }
    free(checker->host_of_location);
}

/* Takes the remark. The first reason stands. */
static void leave_open(struct finding *finding, char *remark)
{
    finding->most = INFINITY;
    if (finding->remark) {
        free(remark);
    } else {
        finding->remark = remark;
    }
}

/* Of several items with one name, the worst counts. */
static void take_worst(struct finding *finding, double figure, double least, double most)
{
    finding->has_figure = true;
    finding->figure = fmax(finding->figure, figure);
    finding->least = fmax(finding->least, least);
    finding->most = fmax(finding->most, most);
}

static void weigh_call(const struct profile_function *row, struct finding *finding)
{
    enum symbol_form form = SYMBOL_WHOLE;
    free(symbol_source_name(row->name, &form));
    double longest = (double)MAX(row->max_cycles, row->open_cycles);
    if (row->flags & PROFILE_OPEN && row->calls > 0 && !row->open_cycles) {
        /* What the other calls cannot have taken belongs to the one still running. */
        longest = fmax(longest, (double)row->total_cycles - (double)(row->calls - 1) * longest);
    }
    finding->flags |= row->flags & ~(unsigned)PROFILE_OPEN;
    if (form == SYMBOL_PIECE) {
        finding->least = fmax(finding->least, longest);
    } else if (row->has_extremes || longest > 0) {
        take_worst(finding, longest, longest, longest);
    }
    if (form != SYMBOL_PIECE && !row->has_extremes) {
        leave_open(finding, xstrdup(row->untimed || row->samples ? "this profile times no calls"
                                                                 : "no call of it has ended"));
    }
}

/* DWARF may have a copy's name with no parameters, or no more of it than its last word. */
static bool may_be_called(const char *copy, const char *name)
{
    char *short_copy = symbol_without_signature(copy);
    char *short_name = symbol_without_signature(name);
    bool fits = !strpbrk(copy, ":(") || strcmp(copy, name) == 0 || strcmp(short_copy, name) == 0 ||
                strcmp(copy, short_name) == 0;
    free(short_name);
    free(short_copy);
    return fits;
}

/* Another function in which a copy of this one ran, or NULL. `file` may be NULL. */
static const char *find_host(const struct checker *checker, const char *name, const char *file)
{
    const struct profile *profile = checker->profile;
    char *word = symbol_last_word(name);
    struct entry *entry = NULL;
    HASH_FIND_STR(checker->names[COPIES], word, entry);
    const char *found = NULL;
    for (size_t i = 0; entry && i < entry->items.count && !found; i++) {
        const struct profile_location *copy = &profile->code.locations.items[entry->items.items[i]];
        const struct profile_function *host =
            &profile->functions.items[checker->host_of_location[entry->items.items[i]] - 1];
        char *host_word = symbol_last_word(host->name);
        bool is_elsewhere =
            file && copy->file != PROFILE_NONE &&
            strcmp(lbasename(file), lbasename(profile->code.files.items[copy->file])) != 0;
        found = !is_elsewhere && strcmp(host_word, word) != 0 && may_be_called(copy->inlined, name)
                    ? host->name
                    : NULL;
        free(host_word);
    }
    free(word);
    return found;
}

static void weigh_function(const struct checker *checker, const struct budget *budget,
                           const struct entry *entry, struct finding *finding)
{
    bool has_row = false;
    const char *host = NULL;
    for (size_t i = 0; i < entry->items.count; i++) {
        const struct profile_function *row =
            &checker->profile->functions.items[entry->items.items[i]];
        if (!budget->file || path_ends_with(row->file, budget->file)) {
            weigh_call(row, finding);
            has_row = true;
            host = host ? host : find_host(checker, budget->name, row->file);
        }
    }
    if (!has_row) {
        leave_open(finding, text_format("none of that name is known to be in %s", budget->file));
    } else if (checker->profile->source == PROFILE_MEASURED && checker->profile->loop.count) {
        leave_open(finding, xstrdup("with a trace ring, only one iteration's calls are timed"));
    } else if (host) {
        leave_open(finding, text_format("some calls are inlined in %s: mark it noinline", host));
    } else if (!finding->has_figure) {
        leave_open(finding, xstrdup("only a piece of it was called: mark it noinline"));
    }
}

static void cycles_to_time(const struct profile *profile, struct finding *finding)
{
    if (profile->time != PROFILE_TIME_ONE_RATE || !profile->clock_hz) {
        leave_open(finding, xstrdup("the clock has no one rate: give the limit in cycles"));
        *finding = (struct finding){.most = INFINITY, .remark = finding->remark};
        return;
    }
    double scale = NS_IN_A_SECOND / (double)profile->clock_hz;
    finding->figure *= scale;
    finding->least *= scale;
    finding->most *= scale;
}

static void weigh_context(const struct checker *checker, enum budget_key key,
                          const struct profile_context *context, struct finding *finding)
{
    const struct profile *profile = checker->profile;
    if (key == BUDGET_STACK && context->has_peak_stack) {
        double bytes = (double)context->peak_stack_bytes;
        take_worst(finding, bytes, bytes, bytes);
    } else if (key == BUDGET_STACK) {
        leave_open(finding, xstrdup("this profile has no stack depths; 'cycspan run' finds them"));
    } else if (profile->cycles && !profile->untimed) {
        double share = finding->figure + (double)context->cycles / (double)profile->cycles;
        take_worst(finding, share, share, share);
        finding->flags |= checker->has_lower_bounds ? PROFILE_LOWER_BOUND : 0;
    } else {
        leave_open(finding, xstrdup("this profile has no cycles"));
    }
    if (profile->source == PROFILE_MEASURED && profile->loop.count) {
        leave_open(finding, xstrdup("with a trace ring, only one iteration is timed"));
    }
}

static void weigh_counter(const struct profile_counter *counter, struct finding *finding)
{
    finding->flags |= counter->flags;
    if (!counter->has_percentiles || !counter->samples || !counter->hz) {
        leave_open(finding, xstrdup(counter->samples ? "it has no histogram: give it one with "
                                                       "cysp_counter_set_watch"
                                                     : "it has no timed samples"));
        return;
    }
    double p99 = (double)counter->p99_ns;
    double scale = NS_IN_A_SECOND / (double)counter->hz;
    take_worst(finding, p99, fmax(p99 / (1 + PERCENTILE_ERROR), (double)counter->min * scale),
               fmin(p99 / (1 - PERCENTILE_ERROR), (double)counter->max * scale));
}

static char *explain_absence(struct checker *checker, const struct budget *budget, enum sort sort)
{
    const char *host = sort == FUNCTIONS ? find_host(checker, budget->name, budget->file) : NULL;
    if (host) {
        return text_format("it is inlined in %s: mark it noinline", host);
    }
    struct suggestion suggestion = {.typed = budget->name};
    if (checker->suggestions++ < MOST_SUGGESTIONS) {
        for (const struct entry *entry = checker->names[sort]; entry; entry = entry->hh.next) {
            suggestion_consider(&suggestion, entry->name);
        }
    }
    return text_format("it is not in the profile%s", suggestion.hint);
}

static struct finding weigh(struct checker *checker, const struct budget *budget,
                            const struct budget_limit *limit)
{
    static const enum sort sorts[] = {FUNCTIONS, CONTEXTS, CONTEXTS, COUNTERS};
    const struct profile *profile = checker->profile;
    enum sort sort = sorts[limit->key];
    struct finding finding = {0};
    struct entry *entry = NULL;
    char *name = sort == COUNTERS ? xstrdup(budget->name) : symbol_source_name(budget->name, NULL);
    HASH_FIND_STR(checker->names[sort], name, entry);
    free(name);
    if (!entry) {
        return (struct finding){.least = INFINITY,
                                .remark = explain_absence(checker, budget, sort)};
    }
    if (sort == FUNCTIONS) {
        weigh_function(checker, budget, entry, &finding);
    }
    if (sort == FUNCTIONS && limit->is_time) {
        cycles_to_time(profile, &finding);
    }
    for (size_t i = 0; sort != FUNCTIONS && i < entry->items.count; i++) {
        uint32_t item = entry->items.items[i];
        if (sort == CONTEXTS) {
            weigh_context(checker, limit->key, &profile->contexts.items[item], &finding);
        } else {
            weigh_counter(&profile->counters.items[item], &finding);
        }
    }
    if (finding.flags & PROFILE_LOWER_BOUND) {
        leave_open(&finding, xstrdup("a lower bound proves no limit"));
    } else if (finding.flags & PROFILE_ESTIMATE && profile->source != PROFILE_MODELLED) {
        leave_open(&finding, xstrdup("the figure is an estimate, not a count"));
    }
    return finding;
}

static void add_check(struct checker *checker, const struct budget *budget,
                      const struct budget_limit *limit, struct diff *diff)
{
    static const enum diff_unit units[] = {DIFF_CYCLES, DIFF_FRACTION, DIFF_BYTES, DIFF_NS};
    struct finding finding = weigh(checker, budget, limit);
    double most = limit->amount * (1 + ROUNDING);
    enum diff_verdict short_of_failing = finding.most > most ? DIFF_UNPROVEN : DIFF_PASS;
    enum diff_verdict verdict = finding.least > most ? DIFF_FAIL : short_of_failing;
    if (verdict == DIFF_UNPROVEN && !finding.remark) {
        finding.remark = xstrdup("a percentile is known only to within 6.25%");
    }
    *ARRAY_PUSH(diff->checks) = (struct diff_check){
        .subject = concat(budget->kind, " ", budget->name, budget->file ? " in " : NULL,
                          budget->file, NULL),
        .key = budget_key_names[limit->key],
        .unit = limit->is_time ? DIFF_NS : units[limit->key],
        .limit = limit->amount,
        .has_found = finding.has_figure,
        .found = finding.figure,
        .flags = finding.flags,
        .remark = finding.remark,
        .line = limit->line,
        .verdict = verdict,
    };
}

static int by_verdict(const void *left, const void *right)
{
    const struct diff_check *a = left;
    const struct diff_check *b = right;
    int order = COMPARE(b->verdict, a->verdict);
    return order ? order : COMPARE(a->line, b->line);
}

void budgets_check(const struct budgets *budgets, struct diff *diff)
{
    if (!budgets->list.count) {
        return;
    }
    struct checker checker = {.profile = diff->profiles[DIFF_NEW]};
    index_profile(&checker);
    for (size_t i = 0; i < budgets->list.count; i++) {
        const struct budget *budget = &budgets->list.items[i];
        for (size_t j = 0; j < budget->limits.count; j++) {
            add_check(&checker, budget, &budget->limits.items[j], diff);
        }
    }
    ARRAY_SORT(diff->checks, by_verdict);
    free_index(&checker);
}
