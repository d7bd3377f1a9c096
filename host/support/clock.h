/* SPDX-License-Identifier: MIT */
#ifndef CYCSPAN_SUPPORT_CLOCK_H
#define CYCSPAN_SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

/* The host's time in milliseconds, which never goes back. */
static inline uint64_t clock_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

#endif
