/* SPDX-License-Identifier: MIT */
/* Counts of 64 bits, whose products need more and whose corrections may overshoot. */
#ifndef CYCSPAN_SUPPORT_ARITHMETIC_H
#define CYCSPAN_SUPPORT_ARITHMETIC_H

#include <stdint.h>

#define NS_IN_A_SECOND 1000000000

__extension__ typedef unsigned __int128 uint128;

static inline uint64_t at_least_zero(int64_t number)
{
    return number < 0 ? 0 : (uint64_t)number;
}

/* A count of a clock at `from_hz`, as the nearest count of one at `to_hz`. */
static inline uint64_t at_rate(uint64_t count, uint64_t from_hz, uint64_t to_hz)
{
    return (uint64_t)(((uint128)count * to_hz + from_hz / 2) / from_hz);
}

/* 0 if the rate is unknown. */
static inline uint64_t to_ns(uint64_t count, uint64_t hz)
{
    return hz ? at_rate(count, hz, NS_IN_A_SECOND) : 0;
}

#endif
