/* SPDX-License-Identifier: MIT */
#include "profile/profile.h"

#include <stdlib.h>

const char *profile_stall_words(enum profile_stall stall)
{
    static const char *const words[PROFILE_STALL_COUNT] = {
        [PROFILE_STALL_EXECUTE] = "multi-cycle",
        [PROFILE_STALL_MEMORY] = "memory access",
        [PROFILE_STALL_STORE] = "after a store",
        [PROFILE_STALL_ADDRESS] = "address not ready",
        [PROFILE_STALL_OPERAND] = "operand not ready",
        [PROFILE_STALL_FPU] = "FPU busy",
        [PROFILE_STALL_FETCH] = "fetch",
        [PROFILE_STALL_BRANCH] = "branch refill",
        [PROFILE_STALL_MISPREDICT] = "mispredicted",
        [PROFILE_STALL_WAIT] = "wait states",
    };
    return words[stall];
}

void profile_address_add(struct profile_address *sum, const struct profile_address *more)
{
    sum->cycles += more->cycles;
    sum->samples += more->samples;
    sum->executions += more->executions;
    sum->overlapped += more->overlapped;
    for (size_t stall = 0; stall < PROFILE_STALL_COUNT; stall++) {
        sum->stalls[stall] += more->stalls[stall];
    }
}

enum profile_stall profile_main_stall(const struct profile_address *address)
{
    enum profile_stall most = 0;
    for (enum profile_stall stall = 0; stall < PROFILE_STALL_COUNT; stall++) {
        most = address->stalls[stall] > address->stalls[most] ? stall : most;
    }
    return most;
}

static size_t count_before(const struct profile_code *code, uint64_t function)
{
    size_t low = 0;
    for (size_t high = code->addresses.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (code->addresses.items[middle].function < function) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const struct profile_address *profile_code_of(const struct profile_code *code, uint32_t function,
                                              size_t *count)
{
    size_t first = count_before(code, function);
    *count = count_before(code, (uint64_t)function + 1) - first;
    return *count ? &code->addresses.items[first] : NULL;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct profile_address *a = left;
    const struct profile_address *b = right;
    return a->function != b->function ? COMPARE(a->function, b->function)
                                      : COMPARE(a->address, b->address);
}

void profile_code_sort(struct profile_code *code)
{
    ARRAY_SORT(code->addresses, compare_addresses);
    struct profile_address *items = code->addresses.items;
    size_t kept = 0;
    for (size_t i = 0; i < code->addresses.count; i++) {
        if (kept == 0 || compare_addresses(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
        } else {
            profile_address_add(&items[kept - 1], &items[i]);
        }
    }
    code->addresses.count = kept;
}

static bool is_none_or_below(uint32_t index, size_t count)
{
    return index == PROFILE_NONE || index < count;
}

bool profile_code_is_sound(const struct profile_code *code, size_t functions)
{
    bool is_sound = true;
    for (size_t i = 0; i < code->locations.count; i++) {
        const struct profile_location *location = &code->locations.items[i];
        is_sound &= is_none_or_below(location->file, code->files.count) &&
                    is_none_or_below(location->inlined_at, i) &&
                    (location->inlined != NULL) == (location->inlined_at != PROFILE_NONE);
    }
    for (size_t i = 0; i < code->addresses.count; i++) {
        const struct profile_address *address = &code->addresses.items[i];
        is_sound &= address->function < functions &&
                    is_none_or_below(address->location, code->locations.count) &&
                    (i == 0 || compare_addresses(address - 1, address) < 0);
    }
    return is_sound;
}

void profile_code_free(struct profile_code *code)
{
    for (size_t i = 0; i < code->locations.count; i++) {
        free(code->locations.items[i].inlined);
    }
    for (size_t i = 0; i < code->files.count; i++) {
        free(code->files.items[i]);
    }
    free(code->addresses.items);
    free(code->locations.items);
    free(code->files.items);
    *code = (struct profile_code){0};
}
