// SPDX-License-Identifier: MIT
// What the workloads of survey.py share. It takes each stretch's name from the source, in order.
#ifndef SURVEY_H
#define SURVEY_H

#include "../ruler.h"

#include <cycspan.h>

enum {
    CLOCK_HZ = 168000000
};

// The first time that the code runs.
#define FIRST(name, ...)                                                                           \
    RULER_START();                                                                                 \
    __asm__ volatile("" ::: "memory");                                                             \
    __VA_ARGS__;                                                                                   \
    __asm__ volatile("" ::: "memory");                                                             \
    RULER_STOP(1)

// The fourth time.
#define USUAL(name, ...)                                                                           \
    __VA_ARGS__;                                                                                   \
    __VA_ARGS__;                                                                                   \
    __VA_ARGS__;                                                                                   \
    FIRST(name, __VA_ARGS__)

#define KEEP(value) __asm__ volatile("" ::"r"(value))

// The first stretch is empty, and is taken from the others.
#define WORKLOAD                                                                                   \
    CYSP_NO_INSTRUMENT static void workload(void);                                                 \
    RULER_PLAIN void _start(void)                                                                  \
    {                                                                                              \
        FIRST(nothing, (void)0);                                                                   \
        workload();                                                                                \
        RULER_EXIT(0);                                                                             \
        for (;;) {                                                                                 \
        }                                                                                          \
    }                                                                                              \
    RULER_PLAIN static void workload(void)

#define REQUIRE(condition) (void)((condition) || (RULER_EXIT(1), 0))
#define START()            REQUIRE(cysp_start(CLOCK_HZ) == CYSP_OK)

#endif
