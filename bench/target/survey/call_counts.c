// SPDX-License-Identifier: MIT
// Built with -pg.
#include "survey.h"

#include <cycspan/call_counts.h>

RULER_KEPT static void counted(void)
{
    __asm__ volatile("");
}

WORKLOAD
{
    uint32_t cursor = 0;
    struct cysp_call_count count;
    FIRST("cysp_call_counts_start", cysp_call_counts_start());
    FIRST("an empty function under -pg, its first call", counted());
    USUAL("an empty function under -pg", counted());
    USUAL("cysp_count_call", cysp_count_call(0x1001, 0));
    FIRST("cysp_call_counts_take, until it is done",
          while (cysp_call_counts_take(&cursor, &count)){});
    USUAL("cysp_call_counts_take_lost", cysp_call_counts_take_lost((enum cysp_call_loss)0));
}
