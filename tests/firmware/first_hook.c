// SPDX-License-Identifier: MIT
// The same calls, after a first hook, and so a calibration, in FIRST_IN: 0 the thread, 1 an
// interrupt, 2 an NMI.
#include "core_test.h"

#ifndef FIRST_IN
#define FIRST_IN 0
#endif

KEPT static void first(void)
{
    spin(1);
}

CYSP_NO_INSTRUMENT void IRQ0_Handler(void)
{
    first();
}

CYSP_NO_INSTRUMENT void NMI_Handler(void)
{
    first();
}

KEPT static void recurse(unsigned depth) // NOLINT(misc-no-recursion)
{
    spin(20);
    if (depth) {
        recurse(depth - 1);
    }
    spin(20);
}

CYSP_NO_INSTRUMENT int main(void)
{
    start();
    if (FIRST_IN == 1) {
        raise_irq(0);
    } else if (FIRST_IN == 2) {
        raise_nmi();
    }
    first();
    for (int i = 0; i < 100; i++) {
        recurse(4);
    }
    return finish();
}
