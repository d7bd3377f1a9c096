/* SPDX-License-Identifier: MIT */
/* A saved profile, or a list of two to compare. Most mutations change the parsed document, since
 * few changes to its text would leave it JSON. */
#include "profile/names.h"
#include "readers.h"

#include <libiberty/libiberty.h>

/* A member of an object, or an item of a list. */
struct place {
    json_t *parent, *value;
    const char *key;
    size_t index;
};

typedef ARRAY(struct place) places;

static void add_children(places *all, json_t *parent)
{
    const char *key;
    size_t index;
    json_t *value;
    json_object_foreach(parent, key, value)
    {
        *ARRAY_PUSH(*all) = (struct place){parent, value, key, 0};
    }
    json_array_foreach(parent, index, value)
    {
        *ARRAY_PUSH(*all) = (struct place){parent, value, NULL, index};
    }
}

static json_t *vary(const json_t *value, unsigned *seed)
{
    if (json_is_boolean(value)) {
        return json_boolean(json_is_false(value));
    }
    if (!json_is_string(value) || strspn(json_string_value(value), "0123456789")) {
        return json_sprintf("%" PRIu64, vary_number((uint64_t)json_integer_value(value), seed));
    }
    char text[200];
    size_t size = MIN(json_string_length(value), sizeof text);
    memcpy(text, json_string_value(value), size);
    return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, size, sizeof text));
}

static void mutate(const places *all, unsigned *seed)
{
    struct place place = all->items[pick(seed, all->count)];
    struct place other = all->items[pick(seed, all->count)];
    json_t *value = NULL;
    switch (pick(seed, 8)) {
    case 0:
        json_object_del(place.parent, place.key);
        json_array_remove(place.parent, place.index);
        return;
    case 1:
        json_array_append_new(place.parent, json_deep_copy(place.value));
        json_object_set_new(place.parent, other.key, json_deep_copy(other.value));
        return;
    case 2:
        value = pick(seed, 2) ? json_null() : json_deep_copy(other.value);
        break;
    default:
        value = vary(place.value, seed);
    }
    if (place.key) {
        json_object_set_new(place.parent, place.key, value);
    } else {
        json_array_set_new(place.parent, place.index, value);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    json_t *document = pick(&seed, 8) ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    places all = {0};
    add_children(&all, document);
    for (size_t i = 0; i < all.count; i++) {
        add_children(&all, all.items[i].value);
    }
    if (all.count) {
        mutate(&all, &seed);
        size = MIN(json_dumpb(document, (char *)data, most, JSON_COMPACT), most);
    } else {
        size = LLVMFuzzerMutate(data, size, most);
    }
    free(all.items);
    json_decref(document);
    return size;
}

static void compare_pair(const json_t *pair)
{
    struct profile profiles[DIFF_AGES] = {0};
    bool are_read = true;
    for (size_t age = 0; age < DIFF_AGES; age++) {
        char *text = json_dumps(json_array_get(pair, age), JSON_ENCODE_ANY);
        are_read &=
            read_profile(text, strlen(text), &profiles[age], &(struct error){0}) == PROFILE_READ;
        profile_name_functions(&profiles[age], NULL);
        free(text);
    }
    if (are_read) {
        const struct diff_options options = {.has_limit = true, .limit = 0.03};
        struct diff diff = diff_make(&profiles[DIFF_OLD], &profiles[DIFF_NEW], &options);
        write_diff(&diff);
        diff_free(&diff);
    }
    profile_free(&profiles[DIFF_OLD]);
    profile_free(&profiles[DIFF_NEW]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_t *document = json_loadb((const char *)data, size, JSON_REJECT_DUPLICATES, NULL);
    struct profile profile = {0};
    enum profile_reading reading = read_profile(data, size, &profile, &(struct error){0});
    /* Jansson passes over a zero byte after a number or a word. */
    if (!memchr(data, 0, size)) {
        REQUIRE(reading != PROFILE_NOT_JSON, ==, json_is_object(document));
    }
    if (reading == PROFILE_READ) {
        check_profile(&profile, NULL);
    } else if (json_array_size(document) == DIFF_AGES) {
        compare_pair(document);
    }
    json_decref(document);
    return 0;
}
