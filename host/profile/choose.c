/* SPDX-License-Identifier: MIT */
#include "profile/choose.h"

#include "support/number.h"
#include "support/suggest.h"
#include "support/text.h"
#include "symbols/image.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    MOST_LISTED = 4
};

enum fit {
    FIT_NONE,
    FIT_LOOSE, /* without its scope, its template's arguments or its return type */
    FIT_SHORT,
    FIT_EXACT,
};

struct query {
    char *name, *file; /* either may be NULL */
    bool has_address;
    uint64_t address;
};

void choice_offer(struct choice *choice, const char *name, const char *file, uint64_t address,
                  size_t index)
{
    *ARRAY_PUSH(choice->candidates) = (struct choice_candidate){name, file, address, index, false};
}

void choice_offer_inlined(struct choice *choice, const char *name, const char *file, size_t index)
{
    *ARRAY_PUSH(choice->candidates) = (struct choice_candidate){name, file, 0, index, true};
}

bool choice_is_short_for(const char *typed, const char *name)
{
    size_t size = strlen(typed);
    return strncmp(typed, name, size) == 0 && strchr("(.", name[size]) != NULL;
}

static bool is_loosely(const char *typed, const char *name)
{
    size_t size = strlen(typed);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool begins_word = at == name || (depth == 0 && strchr(": ", at[-1]));
        if (begins_word && strncmp(typed, at, size) == 0 &&
            (strchr("(.<[", at[size]) || strncmp(at + size, " @", 2) == 0 ||
             strncmp(at + size, "::<", 3) == 0)) {
            return true;
        }
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }
    return false;
}

static bool is_in_file(const char *path, const char *tail)
{
    size_t before = path && strlen(path) >= strlen(tail) ? strlen(path) - strlen(tail) : SIZE_MAX;
    return before != SIZE_MAX && strcmp(path + before, tail) == 0 &&
           (before == 0 || path[before - 1] == '/');
}

static enum fit fit_of(const struct query *query, const struct choice_candidate *candidate)
{
    if ((query->file && !is_in_file(candidate->file, query->file)) ||
        (query->has_address && (candidate->is_inlined || candidate->address != query->address))) {
        return FIT_NONE;
    }
    size_t size = query->name ? strlen(query->name) : 0;
    if (!query->name ||
        (strncmp(query->name, candidate->name, size) == 0 &&
         (!candidate->name[size] || strncmp(candidate->name + size, " @", 2) == 0))) {
        return FIT_EXACT;
    }
    if (choice_is_short_for(query->name, candidate->name)) {
        return FIT_SHORT;
    }
    return is_loosely(query->name, candidate->name) ? FIT_LOOSE : FIT_NONE;
}

static struct query parse(const char *typed)
{
    struct query query = {0};
    const char *at = strrchr(typed, '@');
    const char *number = at ? at + 1 : typed;
    char *end = NULL;
    if (strncasecmp(number, "0x", 2) == 0) {
        query.address = strtoull(number, &end, 16);
        query.has_address = *end == '\0';
    }
    size_t size = query.has_address ? (size_t)(number - typed) - (at != NULL) : strlen(typed);
    size_t colon = strcspn(typed, ":@");
    if (colon < size && typed[colon] == ':' && typed[colon + 1] != ':' &&
        memchr(typed, '.', colon)) {
        query.file = xstrndup(typed, colon);
        typed += colon + 1;
        size -= colon + 1;
    }
    char *symbol = xstrndup(typed, size - (size > 0 && typed[size - 1] == ' '));
    query.name = *symbol || !query.has_address ? image_demangle(symbol) : NULL;
    free(symbol);
    return query;
}

/* Keeps only those that fit best, unless none fits. */
static bool narrow(struct choice *choice, const struct query *query)
{
    struct choice_candidate *candidates = choice->candidates.items;
    enum fit best = FIT_LOOSE;
    size_t kept = 0;
    for (size_t i = 0; i < choice->candidates.count; i++) {
        enum fit fit = fit_of(query, &candidates[i]);
        kept = fit > best ? 0 : kept;
        best = MAX(best, fit);
        if (fit == best) {
            candidates[kept++] = candidates[i];
        }
    }
    choice->candidates.count = kept ? kept : choice->candidates.count;
    return kept > 0;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct choice_candidate *a = left;
    const struct choice_candidate *b = right;
    if (a->is_inlined != b->is_inlined) {
        return COMPARE(a->is_inlined, b->is_inlined);
    }
    return a->is_inlined ? strcmp(a->name, b->name) : COMPARE(a->address, b->address);
}

static void drop_repeats(struct choice *choice)
{
    ARRAY_SORT(choice->candidates, compare_candidates);
    struct choice_candidate *candidates = choice->candidates.items;
    size_t kept = 1;
    for (size_t i = 1; i < choice->candidates.count; i++) {
        if (compare_candidates(&candidates[kept - 1], &candidates[i]) != 0) {
            candidates[kept++] = candidates[i];
        }
    }
    choice->candidates.count = kept;
}

static bool refuse_unknown(const struct choice *choice, const struct query *query,
                           const char *option, struct error *error)
{
    struct suggestion suggestion = {.typed = query->name};
    for (size_t i = 0; query->name && i < choice->candidates.count; i++) {
        char *name = xstrndup(choice->candidates.items[i].name,
                              strcspn(choice->candidates.items[i].name, "("));
        const char *unscoped = strrchr(name, ':');
        suggestion_consider(&suggestion, name);
        suggestion_consider(&suggestion, unscoped ? unscoped + 1 : name);
        free(name);
    }
    bool is_annotating = strcmp(option, "--annotate") == 0;
    return error_set(
        error, "%s: the profile has no function '%s'%s; %s", option, choice->typed, suggestion.hint,
        is_annotating ? "it lists only what ran" : "it may not have run, or be --inlined");
}

static bool refuse_several(const struct choice *choice, const char *option, struct error *error)
{
    char *list = NULL;
    for (size_t i = 0; i < MIN(choice->candidates.count, MOST_LISTED); i++) {
        const struct choice_candidate *each = &choice->candidates.items[i];
        char *name = each->is_inlined
                         ? text_format("'%.150s' (inlined", each->name)
                         : text_format("'%.150s' (0x%" PRIx64, each->name, each->address);
        list = reconcat(list, i ? list : "", i ? " or " : "", name, each->file ? ", " : "",
                        each->file ? lbasename(each->file) : "", ")", NULL);
        free(name);
    }
    error_set(error, "%s: '%s' could be %s%s; give the whole name, the address, or FILE:NAME",
              option, choice->typed, list,
              choice->candidates.count > MOST_LISTED ? " or others" : "");
    free(list);
    return false;
}

bool choice_finish(struct choice *choice, const char *option, size_t *function, size_t *inlined,
                   struct error *error)
{
    struct query query = parse(choice->typed);
    bool is_found = narrow(choice, &query);
    if (!is_found && query.has_address) {
        query.address &= ~(uint64_t)1; /* the Thumb bit */
        is_found = narrow(choice, &query);
    }
    *function = *inlined = CHOICE_NONE;
    if (is_found) {
        drop_repeats(choice);
    } else {
        refuse_unknown(choice, &query, option, error);
    }
    for (size_t i = 0; is_found && i < choice->candidates.count; i++) {
        size_t *chosen = choice->candidates.items[i].is_inlined ? inlined : function;
        is_found = *chosen == CHOICE_NONE || refuse_several(choice, option, error);
        *chosen = choice->candidates.items[i].index;
    }
    free(query.name);
    free(query.file);
    free(choice->candidates.items);
    return is_found;
}
