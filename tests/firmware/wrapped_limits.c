// SPDX-License-Identifier: MIT
// What wrapping does to each vector of a chip with VECTORS of them. Exits with 0, or the check that
// failed.
// lint-flags: -DVECTORS=256
#include "board.h"

#include <cycspan.h>

#define VTOR    BOARD_REGISTER(0xE000ED08U)
#define IPR(at) BOARD_REGISTER(0xE000E400U + (at))

enum {
    NMI = 2,
    SYSTICK = 15,
    IRQ0 = 16
};

static uint32_t vector(uint32_t table, uint32_t exception)
{
    return BOARD_REGISTER(table + 4 * exception);
}

int main(void)
{
    const uint32_t own = VTOR, last = VECTORS - 1;
    IPR(last - IRQ0 - 3) = 0x40C00080;
    if (cysp_wrap_handlers() != CYSP_OK || IPR(last - IRQ0 - 3) != 0x40C00080) {
        return 1;
    }
    const uint32_t copy = VTOR, trampoline = vector(copy, last);
    for (uint32_t exception = 0; exception <= last; exception++) {
        if (vector(copy, exception) !=
                (exception < SYSTICK ? vector(own, exception) : trampoline) ||
            trampoline == vector(own, exception)) {
            return 2;
        }
    }
    if (cysp_wrap_handler(NMI, true) != CYSP_OK || vector(copy, NMI) != trampoline) {
        return 3;
    }
    if (cysp_wrap_handler(last, false) != CYSP_OK || vector(copy, last) != vector(own, last)) {
        return 4;
    }
    return cysp_wrap_handler(last + 1, true) != CYSP_ERR_ARGUMENT || VTOR != copy ? 5 : 0;
}
