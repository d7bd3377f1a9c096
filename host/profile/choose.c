/* SPDX-License-Identifier: MIT */
#include "profile/choose.h"

#include "support/number.h"
#include "support/path.h"
#include "support/suggest.h"
#include "support/text.h"
#include "symbols/symbol.h"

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
    FIT_EXACT, /* but for a compiler's suffix */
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

/* Whether `rest` is what may follow a list of parameters, such as " const". */
static bool follows_parameters(const char *typed, const char *rest)
{
    return *typed && typed[strlen(typed) - 1] == ')' && *rest == ' ';
}

bool choice_is_short_for(const char *typed, const char *name)
{
    size_t size = strlen(typed);
    return strncmp(typed, name, size) == 0 &&
           (strchr("(.", name[size]) || follows_parameters(typed, name + size));
}

static bool is_loosely(const char *typed, const char *name)
{
    size_t size = strlen(typed);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool begins_word = at == name || (depth == 0 && strchr(": ", at[-1]));
        if (begins_word && strncmp(typed, at, size) == 0 &&
            (strchr("(.<[", at[size]) || strncmp(at + size, " @", 2) == 0 ||
             strncmp(at + size, "::<", 3) == 0 || follows_parameters(typed, at + size))) {
            return true;
        }
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }
    return false;
}

static bool is_named(const char *typed, const char *name)
{
    size_t size = strlen(typed);
    if (strncmp(typed, name, size) != 0) {
        return false;
    }
    char *in_source = symbol_source_name(name, NULL);
    bool is_so = !name[size] || strncmp(name + size, " @", 2) == 0 || strcmp(typed, in_source) == 0;
    free(in_source);
    return is_so;
}

static enum fit fit_of(const struct query *query, const struct choice_candidate *candidate)
{
    if ((query->file && !path_ends_with(candidate->file, query->file)) ||
        (query->has_address && (candidate->is_inlined || *candidate->name == '[' ||
                                candidate->address != query->address))) {
        return FIT_NONE;
    }
    if (!query->name || is_named(query->name, candidate->name)) {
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
    if (colon < size && typed[colon] == ':' && !strchr(":", typed[colon + 1]) &&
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

/* Keeps only those that fit best, unless none fits. An inlined function may lack the parameters
 * that its symbol has, so it hides only a function that fits loosely, and the reverse. */
static bool narrow(struct choice *choice, const struct query *query)
{
    struct choice_candidate *candidates = choice->candidates.items;
    enum fit best[] = {FIT_LOOSE, FIT_LOOSE}; /* by is_inlined */
    for (size_t i = 0; i < choice->candidates.count; i++) {
        enum fit fit = fit_of(query, &candidates[i]);
        bool kind = candidates[i].is_inlined;
        best[kind] = MAX(best[kind], fit);
        best[!kind] = MAX(best[!kind], MIN(fit, FIT_SHORT));
    }
    size_t kept = 0;
    for (size_t i = 0; i < choice->candidates.count; i++) {
        if (fit_of(query, &candidates[i]) == best[candidates[i].is_inlined]) {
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

static bool takes_inlined(const char *option)
{
    return strcmp(option, "--annotate") == 0;
}

/* `owner` is what lacks the function. */
static bool refuse_unknown(const struct choice *choice, const struct query *query,
                           const char *option, const char *owner, const char *advice,
                           struct error *error)
{
    struct suggestion suggestion = {.typed = query->name};
    for (size_t i = 0; query->name && i < choice->candidates.count; i++) {
        char *in_source = symbol_source_name(choice->candidates.items[i].name, NULL);
        char *name = symbol_without_signature(in_source);
        char *unscoped = symbol_last_word(name);
        suggestion_consider(&suggestion, name);
        suggestion_consider(&suggestion, *unscoped ? unscoped : name);
        free(unscoped);
        free(name);
        free(in_source);
    }
    return error_set(error, "%s: %s has no function '%s'%s%s", option, owner, choice->typed,
                     suggestion.hint, advice);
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

/* Whether a compiler made all the candidates, which are in order, from one function. */
static bool are_one_function(const struct choice *choice)
{
    const struct choice_candidate *first = choice->candidates.items;
    char *first_name = symbol_source_name(first->name, NULL);
    size_t originals[2] = {0}; /* by is_inlined */
    bool are_one = true;
    for (size_t i = 0; are_one && i < choice->candidates.count; i++) {
        const struct choice_candidate *each = &first[i];
        enum symbol_form form;
        char *name = symbol_source_name(each->name, &form);
        originals[each->is_inlined] += each->is_inlined || form == SYMBOL_WHOLE;
        are_one = originals[each->is_inlined] <= 1 &&
                  (i == 0 || each->is_inlined ||
                   (strcmp(name, first_name) == 0 && strcmp(each->name, first->name) != 0 &&
                    (!each->file || !first->file || strcmp(each->file, first->file) == 0)));
        free(name);
    }
    free(first_name);
    return are_one;
}

bool choice_finish(struct choice *choice, const char *option, struct error *error)
{
    struct query query = parse(choice->typed);
    bool is_found = narrow(choice, &query);
    if (!is_found && query.has_address) {
        query.address &= ~(uint64_t)1; /* the Thumb bit */
        is_found = narrow(choice, &query);
    }
    if (is_found) {
        drop_repeats(choice);
        is_found = are_one_function(choice) || refuse_several(choice, option, error);
    } else {
        refuse_unknown(choice, &query, option, "the profile",
                       takes_inlined(option) ? "; it lists only what ran"
                                             : "; it may not have run, or be --inlined",
                       error);
    }
    choice->candidates.count = is_found ? choice->candidates.count : 0;
    free(query.name);
    free(query.file);
    return is_found;
}

struct firmware_names {
    struct choice choice;
    ARRAY(char *) owned;
};

static void offer_symbol(void *user, const char *symbol)
{
    struct firmware_names *names = user;
    *ARRAY_PUSH(names->owned) = image_demangle(symbol);
    choice_offer(&names->choice, ARRAY_LAST(names->owned), NULL, 0, 0);
}

/* DWARF is read only if no symbol fits. */
static bool find_in_firmware(struct firmware_names *names, struct image *image,
                             const struct query *query, const char *option, struct error *error)
{
    for (size_t i = 0; i < image->functions.count; i++) {
        offer_symbol(names, image->functions.items[i].name);
    }
    if (narrow(&names->choice, query)) {
        return true;
    }
    image_find_inlined(image, offer_symbol, names);
    if (!narrow(&names->choice, query)) {
        return refuse_unknown(&names->choice, query, option, image->path,
                              takes_inlined(option) ? "; an inlined one is known only with -g" : "",
                              error);
    }
    return takes_inlined(option) ||
           error_set(error,
                     "%s: '%s' is inlined wherever it is used, so it has no calls: try "
                     "--annotate, or mark it noinline",
                     option, names->choice.typed);
}

bool choice_is_in_firmware(struct image *image, const char *typed, const char *option,
                           struct error *error)
{
    struct query query = parse(typed);
    /* Addresses and bracketed rows need no symbol. */
    bool is_possible = !query.name || *query.name == '[' || strstr(query.name, "+0x");
    struct firmware_names names = {.choice.typed = typed};
    if (!is_possible) {
        char *place = strstr(query.name, " @");
        if (place) {
            *place = '\0';
        }
        is_possible =
            find_in_firmware(&names, image, &(struct query){.name = query.name}, option, error);
    }
    for (size_t i = 0; i < names.owned.count; i++) {
        free(names.owned.items[i]);
    }
    free(names.owned.items);
    free(names.choice.candidates.items);
    free(query.name);
    free(query.file);
    return is_possible;
}
