/* SPDX-License-Identifier: MIT */
#include "app.h"

#include <algorithm>

static volatile int level;

__attribute__((noinline)) void filter()
{
    for (int i = 0; i < 1000; i++) {
        level = std::max(i, level / 2);
    }
}
