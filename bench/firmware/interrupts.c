// SPDX-License-Identifier: MIT
// An exception every 50 instructions or so. The code raises it, so every emulator sees as many.
#include "workload.h"

#define ICSR      (*(volatile uint32_t *)0xE000ED04)
#define PENDSVSET (1U << 28)

static volatile uint32_t handled;

void PendSV_Handler(void);
void PendSV_Handler(void)
{
    handled = next_random(handled);
}

uint32_t workload(uint32_t seed)
{
    for (int i = 0; i < 1000; i++) {
        for (int step = 0; step < 12; step++) {
            seed = next_random(seed) ^ seed >> 9;
        }
        ICSR = PENDSVSET;
        __asm__ volatile("dsb\n\tisb" ::: "memory");
        seed += handled;
    }
    return seed;
}
