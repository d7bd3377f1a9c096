/* SPDX-License-Identifier: MIT */
#include "profile/profile.h"

#include <stdlib.h>

void profile_loop_free(struct profile_loop *loop)
{
    for (size_t i = 0; i < loop->iterations.count; i++) {
        struct profile_iteration *iteration = &loop->iterations.items[i];
        for (size_t j = 0; j < iteration->slices.count; j++) {
            free(iteration->slices.items[j].label);
        }
        free(iteration->slices.items);
        free(iteration->turns.items);
    }
    for (size_t i = 0; i < loop->causes.count; i++) {
        free(loop->causes.items[i].label);
    }
    free(loop->iterations.items);
    free(loop->causes.items);
}

static bool are_listed(uint32_t function, const char *label, uint32_t caller, size_t functions)
{
    return (label || function < functions) && (caller == PROFILE_NONE || caller < functions);
}

bool profile_loop_is_sound(const struct profile_loop *loop, size_t functions, size_t contexts)
{
    bool is_sound = loop->iterations.count == 0 || (loop->iterations.count == 2 && loop->count);
    for (size_t i = 0; i < loop->iterations.count; i++) {
        const struct profile_iteration *iteration = &loop->iterations.items[i];
        is_sound &= iteration->context < contexts;
        for (size_t j = 0; j < iteration->slices.count; j++) {
            const struct profile_slice *slice = &iteration->slices.items[j];
            is_sound &= slice->context < contexts &&
                        are_listed(slice->function, slice->label, slice->caller, functions);
        }
        for (size_t j = 0; j < iteration->turns.count; j++) {
            is_sound &= iteration->turns.items[j].context < contexts;
        }
    }
    for (size_t i = 0; i < loop->causes.count; i++) {
        const struct profile_cause *cause = &loop->causes.items[i];
        is_sound &= cause->context < contexts &&
                    are_listed(cause->function, cause->label, cause->caller, functions);
    }
    return is_sound;
}
