// SPDX-License-Identifier: MIT
#include "survey.h"

enum {
    IRQ = 16,
    VECTORS = 64
};

// The ruler's NVIC keeps all that is written, so it seems to have every interrupt.
static _Alignas(256) void (*vectors[VECTORS])(void);

#define VTOR (*(void (**volatile *)(void))0xE000ED08)

uint64_t cysp_trampoline_enter(uint32_t link);
uint32_t cysp_trampoline_leave(uint32_t link);

RULER_PLAIN static void handler(void)
{
    __asm__ volatile("");
}

WORKLOAD
{
    vectors[IRQ] = handler;
    VTOR = vectors;
    START();
    FIRST("cysp_wrap_handlers", REQUIRE(cysp_wrap_handlers() == CYSP_OK));
    FIRST("cysp_wrap_handler", cysp_wrap_handler(IRQ, true));
    RULER_EXCEPTION(IRQ);
    USUAL("a wrapped interrupt, without the trampoline's assembly",
          cysp_trampoline_leave((uint32_t)(cysp_trampoline_enter(0xFFFFFFF9U) >> 32)));
}
