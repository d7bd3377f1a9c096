/* SPDX-License-Identifier: MIT */
/* The firmware that each build system makes. Its makers set CYSP_CFG_FUNCTIONS to 32.
 * lint-flags: -Itests/consumers/app */
#include "app.h"
#include "board.h"
#include "cmsis_gcc.h"

#include <cycspan.h>

__attribute__((noinline)) void SysTick_Handler(void)
{
    cysp_tick();
}

int main(void)
{
    board_start_systick(20000);
    if (cysp_start(100000000) != CYSP_OK) {
        return 1;
    }
    for (unsigned i = 0; i < 3; i++) {
        barrier();
        filter();
        __asm__ volatile("svc 0");
    }
    cysp_stop();
    cysp_dump(board_write, NULL);
    board_exit(0);
}
