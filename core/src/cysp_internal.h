/* SPDX-License-Identifier: MIT */
/* Attributes and arithmetic that the whole core shares. */
#ifndef CYSP_INTERNAL_H
#define CYSP_INTERNAL_H

#include <cycspan/format.h>
#include <cycspan/port.h>

#ifdef CYSP_CFG_CODE_SECTION
#define CYSP_CODE_SECTION __attribute__((section(CYSP_CFG_CODE_SECTION)))
#else
#define CYSP_CODE_SECTION
#endif

#ifdef CYSP_CFG_DATA_SECTION
#define CYSP_DATA_SECTION __attribute__((section(CYSP_CFG_DATA_SECTION)))
#else
#define CYSP_DATA_SECTION
#endif

/* For every function that is not inlined. `cold` has the compiler keep it small. */
#define CYSP_CODE CYSP_NO_INSTRUMENT __attribute__((cold))

/* For one that a hook may call at any time, which CYSP_CFG_CODE_SECTION places with the hooks. */
#define CYSP_HOOK_CODE CYSP_CODE CYSP_CODE_SECTION

/* The same, for one that is called often enough to be compiled for speed. */
#define CYSP_HOT_CODE CYSP_NO_INSTRUMENT CYSP_CODE_SECTION

/* For the rare case of such a function, which would crowd its registers if it were inlined. */
#define CYSP_RARE_CODE CYSP_HOOK_CODE __attribute__((noinline))

/* For a function that reads its caller's stack pointer, or that `cycspan verify` watches: it keeps
 * its name and its arguments, and stays a real call, even under LTO. */
#ifdef __clang__
#define CYSP_LANDMARK CYSP_NO_INSTRUMENT __attribute__((used, noinline))
#else
#define CYSP_LANDMARK CYSP_NO_INSTRUMENT __attribute__((used, noipa))
#endif

#define CYSP_COLD_LANDMARK CYSP_LANDMARK __attribute__((cold))

/* Stores stay on their side of this, so that RAM makes sense wherever the processor is halted. */
#define CYSP_BARRIER() __asm__ volatile("" ::: "memory")

/* One access, in program order: the hooks' fast paths depend on that order for their speed. */
#define ONCE(lvalue) (*(volatile __typeof__(lvalue) *)&(lvalue))

/* The first count at or after `known` whose low bits, under `mask`, are `reading`. */
CYSP_INLINE uint64_t cysp_widen(uint64_t known, uint32_t reading, uint32_t mask)
{
    return known + ((reading - (uint32_t)known) & mask);
}

/* As cysp_widen, for a count that may have gone either way. */
CYSP_INLINE uint64_t cysp_widen_nearest(uint64_t known, uint32_t reading, uint32_t mask)
{
    return cysp_widen(known - (mask / 2 + 1), reading, mask);
}

/* The firmware's memset may be instrumented, or absent. `size` is a multiple of 4. */
void cysp_zero(void *memory, size_t size);

#endif
