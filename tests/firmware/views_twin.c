/* SPDX-License-Identifier: MIT */
/* Its static functions have the names of those in views.c. */
int twin_work(int value);

volatile int twin_factor = 3;

static inline int scale(int value)
{
    return value * twin_factor;
}

__attribute__((noinline)) static int helper(int value)
{
    return scale(value) + 1;
}

int twin_work(int value)
{
    int first = helper(value);
    return first * helper(value + 1);
}
