/* SPDX-License-Identifier: MIT */
/* Pairs the functions of two builds, in passes from the surest sign to the weakest. Each pass
 * gives a key to those that are still single, and pairs equal keys. */
#include "diff/family.h"
#include "diff/steps.h"
#include "support/text.h"
#include "symbols/symbol.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

/* Beyond these ratios of cost, one function has gone and another is new. A call tree or totals then
 * show whether it was replaced, or one was inlined as the other was outlined. */
#define RENAMED_RATIO       1.25
#define RENAMED_RATIO_CLOSE 1.01

enum {
    MOST_PATH_PARTS = 8
};

struct matcher {
    const struct diff *diff;
    struct families families[DIFF_AGES];
    uint32_t *partners[DIFF_AGES]; /* for each family: its match, or PROFILE_NONE */
    unsigned path_parts;
};

struct candidate {
    char *key;
    enum diff_age age;
    uint32_t index;
    const struct family *family;
};

struct pass {
    /* NULL leaves the family out of this pass. */
    char *(*key_of)(const struct matcher *matcher, const struct candidate *candidate);
    bool pairs_in_order; /* as many old as new with one key are paired by address */
    double most_ratio;   /* of their costs; 0 for any */
};

static const char *path_tail(const char *path, unsigned parts)
{
    const char *tail = path + strlen(path);
    while (tail > path && (!strchr("/\\", tail[-1]) || --parts > 0)) {
        tail--;
    }
    return tail;
}

/* Takes the key, which may be NULL. */
static char *extend_key(char *key, uint64_t number)
{
    char *longer = key ? text_format("%s\n%" PRIu64, key, number) : NULL;
    free(key);
    return longer;
}

static char *key_name(const struct matcher *matcher, const struct candidate *self)
{
    (void)matcher;
    return symbol_is_outlined(self->family->name) ? NULL : xstrdup(self->family->name);
}

/* Only a path's end is compared, since each checkout may be in a folder of its own. */
static char *key_name_and_file(const struct matcher *matcher, const struct candidate *self)
{
    const char *file = self->family->side.function->file;
    return file && !symbol_is_outlined(self->family->name)
               ? text_format("%s\n%s", self->family->name, path_tail(file, matcher->path_parts))
               : NULL;
}

static char *key_name_and_caller(const struct matcher *matcher, const struct candidate *self)
{
    uint32_t caller = self->family->caller;
    return caller == PROFILE_NONE || symbol_is_outlined(self->family->name)
               ? NULL
               : text_format("%s\n%s", self->family->name,
                             matcher->families[self->age].list.items[caller].name);
}

static char *key_name_and_calls(const struct matcher *matcher, const struct candidate *self)
{
    return extend_key(key_name(matcher, self), self->family->side.calls);
}

static char *key_name_and_cycles(const struct matcher *matcher, const struct candidate *self)
{
    return extend_key(key_name_and_calls(matcher, self), self->family->side.self_cycles);
}

/* Its caller, where both profiles have a tree, and its number of calls. */
static char *key_role(const struct matcher *matcher, const struct candidate *self)
{
    uint32_t caller = self->family->caller;
    if (!profile_is_function(self->family->side.function) ||
        symbol_is_outlined(self->family->name)) {
        return NULL;
    }
    if (caller == PROFILE_NONE || !diff_has_trees(matcher->diff) ||
        matcher->partners[self->age][caller] == PROFILE_NONE) {
        caller = PROFILE_NONE;
    } else if (self->age == DIFF_NEW) {
        caller = matcher->partners[DIFF_NEW][caller];
    }
    return text_format("%" PRIu32 " %" PRIu64, caller, self->family->side.calls);
}

static char *key_role_and_cycles(const struct matcher *matcher, const struct candidate *self)
{
    return extend_key(key_role(matcher, self), self->family->side.self_cycles);
}

static char *key_definition(const struct matcher *matcher, const struct candidate *self)
{
    (void)matcher;
    const struct profile_function *row = self->family->side.function;
    return row->file && row->line && !symbol_is_outlined(row->name)
               ? text_format("%s:%" PRIu32 " %" PRIu64, path_tail(row->file, 1), row->line,
                             self->family->side.calls)
               : NULL;
}

static int by_key(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int order = strcmp(a->key, b->key);
    order = order ? order : COMPARE(a->age, b->age);
    order = order ? order
                  : COMPARE(a->family->side.function->address, b->family->side.function->address);
    return order ? order : COMPARE(a->index, b->index);
}

static bool cost_alike(const struct family *a, const struct family *b, double ratio)
{
    return (double)MAX(a->side.self_cycles, b->side.self_cycles) <=
           (double)MIN(a->side.self_cycles, b->side.self_cycles) * ratio;
}

/* The candidates have one key, and the old ones come first. */
static void pair_up(struct matcher *matcher, const struct pass *pass, const struct candidate *run,
                    size_t count)
{
    size_t half = count / 2;
    if (count % 2 || run[half - 1].age == run[half].age || (half > 1 && !pass->pairs_in_order)) {
        return;
    }
    for (size_t i = 0; i < half; i++) {
        if (pass->most_ratio == 0 ||
            cost_alike(run[i].family, run[half + i].family, pass->most_ratio)) {
            matcher->partners[DIFF_OLD][run[i].index] = run[half + i].index;
            matcher->partners[DIFF_NEW][run[half + i].index] = run[i].index;
        }
    }
}

static void run_pass(struct matcher *matcher, struct pass pass)
{
    ARRAY(struct candidate) singles = {0};
    for (enum diff_age age = DIFF_OLD; age < DIFF_AGES; age++) {
        for (uint32_t i = 0; i < matcher->families[age].list.count; i++) {
            struct candidate single = {NULL, age, i, &matcher->families[age].list.items[i]};
            single.key =
                matcher->partners[age][i] == PROFILE_NONE ? pass.key_of(matcher, &single) : NULL;
            if (single.key) {
                *ARRAY_PUSH(singles) = single;
            }
        }
    }
    ARRAY_SORT(singles, by_key);
    for (size_t first = 0, end = 1; end <= singles.count; end++) {
        if (end == singles.count || strcmp(singles.items[first].key, singles.items[end].key) != 0) {
            pair_up(matcher, &pass, singles.items + first, end - first);
            first = end;
        }
    }
    for (size_t i = 0; i < singles.count; i++) {
        free(singles.items[i].key);
    }
    free(singles.items);
}

static void run_passes(struct matcher *matcher)
{
    run_pass(matcher, (struct pass){.key_of = key_name});
    for (matcher->path_parts = 1; matcher->path_parts <= MOST_PATH_PARTS; matcher->path_parts++) {
        run_pass(matcher, (struct pass){.key_of = key_name_and_file});
    }
    run_pass(matcher, (struct pass){.key_of = key_name_and_caller});
    run_pass(matcher, (struct pass){.key_of = key_name_and_cycles});
    run_pass(matcher, (struct pass){.key_of = key_name_and_calls});
    run_pass(matcher, (struct pass){.key_of = key_name, .pairs_in_order = true});
    run_pass(matcher, (struct pass){key_role_and_cycles, true, 1});
    run_pass(matcher, (struct pass){key_definition, false, RENAMED_RATIO});
    run_pass(matcher,
             (struct pass){key_role, true,
                           matcher->diff->has_totals ? RENAMED_RATIO_CLOSE : RENAMED_RATIO});
}

static char *label_of(const struct family *family, bool has_namesake)
{
    const struct profile_function *row = family->side.function;
    if (!has_namesake) {
        return xstrdup(family->name);
    }
    return row->file
               ? text_format("%s (%s)", family->name, path_tail(row->file, family->path_parts))
               : text_format("%s (0x%08" PRIx64 ")", family->name, row->address);
}

/* `latest` names the row. An empty family stands for none. */
static void add_row(struct diff *diff, struct family older, struct family newer,
                    const struct family *latest)
{
    *ARRAY_PUSH(diff->rows) = (struct diff_row){
        .name = label_of(latest, older.has_namesake || newer.has_namesake),
        .sides = {older.side, newer.side},
        .partner = PROFILE_NONE,
        .pace = 1,
        .is_spare = strcmp(latest->name, PROFILE_ROW_SLEEP) == 0 ||
                    strcmp(latest->name, PROFILE_ROW_PROFILER) == 0,
    };
}

/* A new family's row has its index, and those that have gone follow. */
static void add_rows(struct diff *diff, struct matcher *matcher)
{
    struct families *older = &matcher->families[DIFF_OLD];
    struct families *newer = &matcher->families[DIFF_NEW];
    for (size_t i = 0; i < newer->list.count; i++) {
        uint32_t partner = matcher->partners[DIFF_NEW][i];
        add_row(diff, partner == PROFILE_NONE ? (struct family){0} : older->list.items[partner],
                newer->list.items[i], &newer->list.items[i]);
        if (partner != PROFILE_NONE &&
            strcmp(older->list.items[partner].name, newer->list.items[i].name) != 0) {
            ARRAY_LAST(diff->rows).old_name = xstrdup(older->list.items[partner].name);
        }
    }
    uint32_t *rows = matcher->partners[DIFF_OLD];
    for (size_t i = 0; i < older->list.count; i++) {
        if (rows[i] == PROFILE_NONE) {
            rows[i] = (uint32_t)diff->rows.count;
            add_row(diff, older->list.items[i], (struct family){0}, &older->list.items[i]);
        }
    }
    for (size_t i = 0; i < diff->profiles[DIFF_OLD]->functions.count; i++) {
        older->of_function[i] = rows[older->of_function[i]];
    }
}

void diff_match(struct diff *diff)
{
    struct matcher matcher = {.diff = diff};
    for (enum diff_age age = DIFF_OLD; age < DIFF_AGES; age++) {
        matcher.families[age] = families_make(diff->profiles[age]);
        size_t bytes = (matcher.families[age].list.count + 1) * sizeof(uint32_t);
        matcher.partners[age] = memset(xmalloc(bytes), 0xFF, bytes);
    }
    run_passes(&matcher);
    add_rows(diff, &matcher);
    for (enum diff_age age = DIFF_OLD; age < DIFF_AGES; age++) {
        diff->row_of[age] = matcher.families[age].of_function;
        matcher.families[age].of_function = NULL;
        families_free(&matcher.families[age]);
        free(matcher.partners[age]);
    }
}
