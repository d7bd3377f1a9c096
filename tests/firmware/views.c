/* SPDX-License-Identifier: MIT */
/* For the terminal's views: inlining two deep, recursion, two callers of one function, a handler,
 * and a static function that views_twin.c has too. */
#include "board.h"

#include <stdint.h>

#define KEEP __attribute__((noinline))

enum {
    TAPS = 16,
    ROUNDS = 50,
};

int twin_work(int value);

volatile int32_t samples[TAPS] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
volatile int32_t sink;

static inline int32_t scale(int32_t value, int32_t divisor)
{
    return value * 1000 / divisor;
}

static inline int32_t weigh(int tap)
{
    return scale(samples[tap], tap + 1) ^ tap;
}

KEEP int32_t filter(void)
{
    int32_t sum = 0;
    for (int tap = 0; tap < TAPS; tap++) {
        sum += weigh(tap);
    }
    return sum;
}

KEEP static int helper(int value)
{
    return scale(value, samples[2]);
}

KEEP int fibonacci(int n) // NOLINT(misc-no-recursion): the views must count it once
{
    sink = n;
    int sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    sink = sum;
    return sum;
}

KEEP void control(void)
{
    sink = filter();
    sink = helper(sink);
}

void PendSV_Handler(void)
{
    sink = filter();
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        control();
        sink = twin_work(round);
    }
    sink = fibonacci(10);
    *(volatile uint32_t *)0xE000ED04 = 1U << 28; /* ICSR.PENDSVSET */
    __asm__ volatile("dsb\n isb");
    return 0;
}
