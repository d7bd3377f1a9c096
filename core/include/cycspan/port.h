/* SPDX-License-Identifier: MIT */
/* All that the core knows of the processor. Inlined on Cortex-M; on a host, core/host binds it to
 * the simulated registers. */
#ifndef CYSP_PORT_H
#define CYSP_PORT_H

#include "../cycspan.h"

#define CYSP_INLINE              CYSP_NO_INSTRUMENT static inline __attribute__((always_inline))
#define CYSP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

#define CYSP_PORT_IS_HOST 0

/* Armv6-M and Armv8-M Baseline have neither CYCCNT nor a PMU. */
#define CYSP_PORT_HAS_DWT (__ARM_ARCH_ISA_THUMB >= 2)

CYSP_INLINE uint32_t cysp_port_read(uintptr_t address)
{
    return *(const volatile uint32_t *)address;
}

CYSP_INLINE void cysp_port_write(uintptr_t address, uint32_t value)
{
    *(volatile uint32_t *)address = value;
}

/* Masks interrupts. Returns what cysp_port_unlock needs: 1 if they were masked already, else 0. */
CYSP_INLINE uint32_t cysp_port_lock(void)
{
    uint32_t mask;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(mask)::"memory");
    return mask;
}

CYSP_INLINE void cysp_port_unlock(uint32_t mask)
{
    __asm__ volatile("msr primask, %0" ::"r"(mask) : "memory");
}

/* The running exception's number; 0 in thread mode. */
CYSP_INLINE uint32_t cysp_port_exception(void)
{
    uint32_t number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

/* After cysp_port_lock: 1 if it worked, and 0 in unprivileged code. */
CYSP_INLINE uint32_t cysp_port_is_locked(void)
{
    uint32_t mask;
    __asm__ volatile("mrs %0, primask" : "=r"(mask));
    return mask;
}

/* Bit 0 is set if thread mode is unprivileged, even when a handler asks. */
CYSP_INLINE uint32_t cysp_port_control(void)
{
    uint32_t control;
    __asm__ volatile("mrs %0, control" : "=r"(control));
    return control;
}

CYSP_INLINE bool cysp_port_is_privileged(void)
{
    return !(cysp_port_control() & 1U) || cysp_port_exception() != 0;
}

CYSP_INLINE void cysp_port_set_clock(uint32_t core_hz)
{
    (void)core_hz;
}

#else

#define CYSP_PORT_IS_HOST 1
#ifndef CYSP_PORT_HAS_DWT /* 0 gives the paths of an M0 */
#define CYSP_PORT_HAS_DWT 1
#endif

#ifdef __cplusplus
extern "C" {
#endif
uint32_t cysp_port_read(uintptr_t address);
void cysp_port_write(uintptr_t address, uint32_t value);
uint32_t cysp_port_lock(void);
void cysp_port_unlock(uint32_t mask);
uint32_t cysp_port_exception(void);
bool cysp_port_is_privileged(void);
void cysp_port_set_clock(uint32_t core_hz);
#ifdef __cplusplus
}
#endif

#define cysp_port_is_locked() ((uint32_t)cysp_port_is_privileged())
#define cysp_port_control()   ((uint32_t)!cysp_port_is_privileged())

#endif

/* The stack pointer of the caller of the function that uses it, give or take a constant. */
#ifndef CYSP_PORT_CALLER_STACK
#define CYSP_PORT_CALLER_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* CYSP_PORT_IN asks for a local variable to live in a register, where no call can come between.
 * CYSP_PORT_OWN_STACK is a constant below CYSP_PORT_CALLER_STACK, and may be quicker to get. */
#if !CYSP_PORT_IS_HOST && CYSP_PORT_HAS_DWT && defined(__OPTIMIZE__) && !defined(__clang__)
#define CYSP_PORT_IN(name) __asm__(#name)
#define CYSP_PORT_OWN_STACK()                                                                      \
    __extension__({                                                                                \
        register uintptr_t sp __asm__("sp");                                                       \
        sp;                                                                                        \
    })

/* The return address of a function that has a variable in lr: the first word that it pushed. */
#define CYSP_PORT_DISPLACED_LR() (*(const volatile uintptr_t *)(CYSP_PORT_CALLER_STACK() - 4))

/* In C, each of these would copy its register first. */
#define CYSP_PORT_STORE(lvalue, variable)                                                          \
    __asm__ volatile("str %1, %0" : "=m"(lvalue) : "r"(variable))

CYSP_INLINE void cysp_port_store_stack(uintptr_t *place)
{
    register uintptr_t sp __asm__("sp");
    __asm__ volatile("str %1, %0" : "=m"(*place) : "k"(sp));
}

CYSP_INLINE bool cysp_port_is_stack_above(uintptr_t limit)
{
    register uintptr_t sp __asm__("sp");
    __asm__ goto("cmp %0, %1\n\tbhi %l2" : : "k"(sp), "r"(limit) : "cc" : above);
    return false;
above:
    return true;
}
#else
#define CYSP_PORT_IN(name)
#define CYSP_PORT_OWN_STACK()             CYSP_PORT_CALLER_STACK()
#define CYSP_PORT_STORE(lvalue, variable) (*(volatile __typeof__(lvalue) *)&(lvalue) = (variable))
#define cysp_port_store_stack(place)      (*(place) = CYSP_PORT_OWN_STACK())
#define cysp_port_is_stack_above(limit)   (CYSP_PORT_OWN_STACK() > (limit))
#ifndef CYSP_PORT_DISPLACED_LR
#define CYSP_PORT_DISPLACED_LR() ((uintptr_t)__builtin_return_address(0))
#endif
#endif

/* Pairs of 16-bit lanes in one word, with no carry between them. */
#if !CYSP_PORT_IS_HOST && defined(__ARM_FEATURE_SIMD32)

CYSP_INLINE uint32_t cysp_port_pack16(uint32_t low, uint32_t high)
{
    __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(low) : "r"(low), "r"(high));
    return low;
}

CYSP_INLINE uint32_t cysp_port_add16(uint32_t a, uint32_t b)
{
    return __builtin_arm_uadd16(a, b);
}

CYSP_INLINE uint32_t cysp_port_sub16(uint32_t a, uint32_t b)
{
    return __builtin_arm_usub16(a, b);
}

#else

CYSP_INLINE uint32_t cysp_port_pack16(uint32_t low, uint32_t high)
{
    return (low & 0xFFFFU) | high << 16;
}

CYSP_INLINE uint32_t cysp_port_add16(uint32_t a, uint32_t b)
{
    return cysp_port_pack16(a + b, (a >> 16) + (b >> 16));
}

CYSP_INLINE uint32_t cysp_port_sub16(uint32_t a, uint32_t b)
{
    return cysp_port_pack16(a - b, (a >> 16) - (b >> 16));
}

#endif

#endif
