/* SPDX-License-Identifier: MIT */
/* Which iterations of a loop to keep, decided as each ends. The core and `cycspan run` share it. */
#ifndef CYSP_CHOICE_H
#define CYSP_CHOICE_H

#include <stdbool.h>
#include <stdint.h>

#define CYSP_CHOICE_INLINE __attribute__((no_instrument_function, always_inline)) static inline

/* Starts zeroed, but for the budget. */
struct cysp_choice {
    uint64_t budget; /* 0 for none */
    uint64_t count, overruns, shortest, longest;
    uint64_t median;         /* a running estimate */
    uint64_t worst, typical; /* the times of the two that are kept */
};

CYSP_CHOICE_INLINE uint64_t cysp_choice_distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* Counts an iteration. Returns whether it is the new worst. */
CYSP_CHOICE_INLINE bool cysp_choice_add(struct cysp_choice *choice, uint64_t time)
{
    bool is_first = !choice->count++;
    bool is_over = choice->budget && time > choice->budget;
    /* A slower one may have come before the budget was set. */
    bool is_worst = is_first || (!choice->overruns && (is_over || time > choice->worst));
    choice->overruns += is_over;
    choice->worst = is_worst ? time : choice->worst;
    choice->shortest = is_first || time < choice->shortest ? time : choice->shortest;
    choice->longest = time > choice->longest ? time : choice->longest;

    /* Each iteration pulls the estimate by a step, however far off it is. Steps start large, to
     * get away from a cold first iteration. */
    uint64_t most = 1 + (choice->count < 16 ? choice->median / 2 : choice->median / 64);
    uint64_t step = cysp_choice_distance(time, choice->median);
    step = is_first || step < most ? step : most;
    choice->median += time > choice->median ? step : -step;
    return is_worst;
}

/* After cysp_choice_add: whether that iteration is the new typical one. */
CYSP_CHOICE_INLINE bool cysp_choice_is_typical(struct cysp_choice *choice, uint64_t time)
{
    bool is_typical =
        choice->count == 1 || cysp_choice_distance(time, choice->median) <=
                                  cysp_choice_distance(choice->typical, choice->median);
    choice->typical = is_typical ? time : choice->typical;
    return is_typical;
}

#endif
