// SPDX-License-Identifier: MIT
// Start-up code for any Cortex-M, with newlib, picolibc or (under -ffreestanding) no C library.
// Link it with -nostartfiles and board.ld.
#include "board.h"

#if __STDC_HOSTED__
#include <stdlib.h>
#endif
#ifdef __PICOLIBC__
#include <picotls.h>
#endif

#define CPACR    BOARD_REGISTER(0xE000ED88U)
#define SYST_CSR BOARD_REGISTER(0xE000E010U)
#define SYST_RVR BOARD_REGISTER(0xE000E014U)
#define SYST_CVR BOARD_REGISTER(0xE000E018U)

enum {
    CPACR_FPU_FULL_ACCESS = 0xF << 20,
    SYST_CSR_INTERRUPT_ON_CORE_CLOCK = 7,
    SYS_WRITEC = 0x03,
    SYS_WRITE0 = 0x04,
    SYS_EXIT_EXTENDED = 0x20,
    STOPPED_APPLICATION_EXIT = 0x20026,
};

typedef void (*handler)(void);

// From board.ld.
extern uint32_t board_data_source[], board_data_start[], board_data_end[];
extern uint32_t board_bss_start[], board_bss_end[], board_tls[], board_stack_top[];
extern const handler board_constructors_start[], board_constructors_end[];

int main(void);
void Reset_Handler(void);
void Default_Handler(void);

BOARD_UNPROFILED int32_t board_semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return (int32_t)r0;
}

BOARD_UNPROFILED void board_print(const char *text)
{
    board_semihost(SYS_WRITE0, text);
}

BOARD_UNPROFILED void board_write(void *context, const void *bytes, size_t size)
{
    (void)context;
    for (size_t i = 0; i < size; i++) {
        board_semihost(SYS_WRITEC, (const char *)bytes + i);
    }
}

BOARD_UNPROFILED void board_exit(int status)
{
    const uint32_t reason[] = {STOPPED_APPLICATION_EXIT, (uint32_t)status};
    for (;;) {
        board_semihost(SYS_EXIT_EXTENDED, reason);
    }
}

BOARD_UNPROFILED void board_start_systick(uint32_t period_cycles)
{
    SYST_RVR = period_cycles - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_CSR_INTERRUPT_ON_CORE_CLOCK;
}

#if __STDC_HOSTED__
// The C library expects these of the start files that -nostartfiles leaves out.
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((weak)) void *__dso_handle;
void _fini(void);

__attribute__((weak, used)) BOARD_UNPROFILED void _fini(void)
{
}
// NOLINTEND(bugprone-reserved-identifier)

// Opens newlib's standard streams. It is linked only if the firmware uses them.
__attribute__((weak)) void initialise_monitor_handles(void);
#endif

static inline __attribute__((always_inline)) BOARD_UNPROFILED void start_c_library(void)
{
#ifdef __PICOLIBC__
    _init_tls(board_tls);
    _set_tls(board_tls);
#elif __STDC_HOSTED__
    if (initialise_monitor_handles) {
        initialise_monitor_handles();
    }
#endif
}

BOARD_UNPROFILED void Reset_Handler(void)
{
#ifdef __ARM_FP
    CPACR |= CPACR_FPU_FULL_ACCESS;
    __asm__ volatile("dsb\n\tisb" ::: "memory");
#endif
    // Volatile, or the loops become calls to memcpy and memset, which may be absent or profiled.
    const uint32_t *source = board_data_source;
    for (volatile uint32_t *word = board_data_start; word != board_data_end; word++) {
        *word = *source++;
    }
    for (volatile uint32_t *word = board_bss_start; word != board_bss_end; word++) {
        *word = 0;
    }
    __asm__ volatile("" ::: "memory");

    start_c_library();
    for (const handler *run = board_constructors_start; run != board_constructors_end; run++) {
        (*run)();
    }
#if __STDC_HOSTED__
    exit(main());
#else
    board_exit(main());
#endif
}

BOARD_UNPROFILED void Default_Handler(void)
{
    for (;;) {
    }
}

#define DEFAULT __attribute__((weak, alias("Default_Handler")))
DEFAULT void NMI_Handler(void);
DEFAULT void HardFault_Handler(void);
DEFAULT void MemManage_Handler(void);
DEFAULT void BusFault_Handler(void);
DEFAULT void UsageFault_Handler(void);
DEFAULT void SVC_Handler(void);
DEFAULT void DebugMon_Handler(void);
DEFAULT void PendSV_Handler(void);
DEFAULT void SysTick_Handler(void);
DEFAULT void IRQ0_Handler(void);
DEFAULT void IRQ1_Handler(void);
DEFAULT void IRQ2_Handler(void);
DEFAULT void IRQ3_Handler(void);
DEFAULT void IRQ4_Handler(void);
DEFAULT void IRQ5_Handler(void);
DEFAULT void IRQ6_Handler(void);
DEFAULT void IRQ7_Handler(void);

// Indexed by exception number.
__attribute__((section(".vectors"), used)) const union {
    const void *stack;
    handler run;
} board_vectors[] = {
    [0].stack = board_stack_top,  [1].run = Reset_Handler,     [2].run = NMI_Handler,
    [3].run = HardFault_Handler,  [4].run = MemManage_Handler, [5].run = BusFault_Handler,
    [6].run = UsageFault_Handler, [11].run = SVC_Handler,      [12].run = DebugMon_Handler,
    [14].run = PendSV_Handler,    [15].run = SysTick_Handler,  [16].run = IRQ0_Handler,
    [17].run = IRQ1_Handler,      [18].run = IRQ2_Handler,     [19].run = IRQ3_Handler,
    [20].run = IRQ4_Handler,      [21].run = IRQ5_Handler,     [22].run = IRQ6_Handler,
    [23].run = IRQ7_Handler,
};
