// SPDX-License-Identifier: MIT
#include "survey.h"

#include <Profile.h>

extern "C" void _mcount(); // NOLINT(bugprone-reserved-identifier): ArduPilot's name

static uint64_t now_ms;

namespace AP_HAL
{
uint64_t millis64();
uint64_t millis64()
{
    return now_ms;
}
} // namespace AP_HAL

RULER_PLAIN static void counted()
{
    _mcount();
    __asm__ volatile("");
}

WORKLOAD
{
    USUAL("print_profile, within the minute", print_profile());
    USUAL("an empty function that calls _mcount", counted());
    now_ms = 61000;
    FIRST("print_profile", print_profile());
}
