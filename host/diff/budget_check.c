/* SPDX-License-Identifier: MIT */
/* Holds a profile to its budgets. A limit holds only if the data shows that it does. */
#include "diff/budget.h"
#include "diff/copies.h"
#include "diff/symbol.h"
#include "support/hash.h"
#include "support/suggest.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

#define NS_PER_SECOND    1e9
#define PERCENTILE_ERROR 0.0625 /* of the core's histogram */
#define ROUNDING         1e-12

enum {
    MOST_SUGGESTIONS = 20 /* each reads every name */
};

enum sort {
    FUNCTIONS,
    CONTEXTS,
    COUNTERS,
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
    struct words words;
    uint32_t *word_of_function;
    uint32_t *host_of_word; /* a function that ran a copy of it, or PROFILE_NONE */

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

/* Notes each copy that ran, unless it is a function's copy of itself. Takes none, to see all. */
static bool note_copy(void *user, uint32_t host, uint32_t word)
{
    struct checker *checker = user;
    if (checker->word_of_function[host] != word) {
        checker->host_of_word[word] = host;
    }
    return false;
}

static void index_profile(struct checker *checker)
{
    const struct profile *profile = checker->profile;
    checker->words = copies_list_words(profile, NULL);
    size_t bytes = (checker->words.list.count + 1) * sizeof(uint32_t);
    checker->host_of_word = memset(xmalloc(bytes), 0xFF, bytes);
    checker->word_of_function = xcalloc(profile->functions.count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        add_symbol(&checker->names[FUNCTIONS], row->name, i);
        checker->word_of_function[i] = copies_find_word(&checker->words, row->name);
        checker->has_lower_bounds |= (row->flags & PROFILE_LOWER_BOUND) != 0;
    }
    for (size_t i = 0; i < profile->contexts.count; i++) {
        add_symbol(&checker->names[CONTEXTS], profile->contexts.items[i].name, i);
    }
    for (size_t i = 0; i < profile->counters.count; i++) {
        add_name(&checker->names[COUNTERS], xstrdup(profile->counters.items[i].name), i);
    }
    copies_sum(profile, NULL, &checker->words, note_copy, checker);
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
    copies_free_words(&checker->words);
    free(checker->word_of_function);
    free(checker->host_of_word);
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

static bool is_in_file(const struct profile_function *row, const char *file)
{
    if (!file || !row->file || strlen(row->file) < strlen(file)) {
        return !file;
    }
    const char *tail = row->file + strlen(row->file) - strlen(file);
    return strcmp(tail, file) == 0 && (tail == row->file || strchr("/\\", tail[-1]));
}

static void weigh_call(const struct profile_function *row, struct finding *finding)
{
    enum symbol_form form = SYMBOL_WHOLE;
    free(symbol_source_name(row->name, &form));
    double longest = (double)row->max_cycles;
    if (row->flags & PROFILE_OPEN && row->calls > 0) {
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

/* A function whose copy ran, or NULL. Only a last word is known of a copy, so it counts if no
 * other function that ran has that word, or if it has the whole name. */
static const char *find_host(const struct checker *checker, const char *name)
{
    uint32_t word = copies_find_word(&checker->words, name);
    uint32_t host = word == PROFILE_NONE ? PROFILE_NONE : checker->host_of_word[word];
    return host == PROFILE_NONE ? NULL : checker->profile->functions.items[host].name;
}

static void weigh_function(const struct checker *checker, const struct budget *budget,
                           const struct entry *entry, struct finding *finding)
{
    bool has_row = false;
    for (size_t i = 0; i < entry->items.count; i++) {
        const struct profile_function *row =
            &checker->profile->functions.items[entry->items.items[i]];
        if (is_in_file(row, budget->file)) {
            weigh_call(row, finding);
            has_row = true;
        }
    }
    const char *host = find_host(checker, budget->name);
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
    double scale = NS_PER_SECOND / (double)profile->clock_hz;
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
    double scale = NS_PER_SECOND / (double)counter->hz;
    take_worst(finding, p99, fmax(p99 / (1 + PERCENTILE_ERROR), (double)counter->min * scale),
               fmin(p99 / (1 - PERCENTILE_ERROR), (double)counter->max * scale));
}

static char *explain_absence(struct checker *checker, const struct budget *budget, enum sort sort)
{
    const char *host = sort == FUNCTIONS ? find_host(checker, budget->name) : NULL;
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
