// SPDX-License-Identifier: MIT
// What the programs of harness/programs.py are made of. Each function counts its own calls, and
// no count depends on when the timer's interrupts come.
#ifndef RANDOM_H
#define RANDOM_H

#include "core_test.h"

#include <setjmp.h>

#ifdef __clang__
#define WHOLE __attribute__((noinline, used))
#else
#define WHOLE __attribute__((noipa))
#endif

enum {
    MOST_FUNCTIONS = 32
};

enum context {
    THREAD,
    RAISED,
    TIMER,
    CONTEXTS
};

struct run {
    volatile uint32_t calls[MOST_FUNCTIONS];
    uint32_t dice, fuel;
    jmp_buf *volatile landing;
    volatile uint32_t catchers, sink;
};

typedef uint32_t function(struct run *run, uint32_t depth);

static struct run runs[CONTEXTS];
static volatile uint32_t ticks;

HIDDEN uint32_t roll(struct run *run, uint32_t sides)
{
    run->dice = run->dice * 1664525U + 1013904223U;
    return (run->dice >> 16) * sides >> 16;
}

HIDDEN bool may_call(struct run *run, uint32_t depth)
{
    return depth && run->fuel && run->fuel--;
}

// The last three run in the thread alone: the library's exceptions are not reentrant.
#define COUNT(index)      run->calls[index] = run->calls[index] + 1
#define SOMETIMES(one_in) if (!roll(run, one_in))
#define REPEAT(times)     for (volatile int turn = 0; turn < (times); turn = turn + 1)
#define WORK(turns)       spin(1 + roll(run, turns))
#define DIVIDE()          run->sink = run->dice / (1 + roll(run, 1000))
#define CALL(callee)      run->sink = may_call(run, depth) ? (callee)(run, depth - 1) : 0
#define TAIL(callee)                                                                               \
    if (may_call(run, depth))                                                                      \
    return (callee)(run, depth - 1)
#define RAISE()                                                                                    \
    if (run == runs)                                                                               \
    raise_irq(0)

#ifdef __cplusplus
#define ESCAPE()                                                                                   \
    if (run == runs && run->catchers)                                                              \
    throw depth
#define CATCH(attempt, recovery)                                                                   \
    do {                                                                                           \
        const uint32_t outer = run->catchers;                                                      \
        try {                                                                                      \
            run->catchers = outer + 1;                                                             \
            attempt;                                                                               \
            run->catchers = outer;                                                                 \
        } catch (uint32_t) {                                                                       \
            run->catchers = outer;                                                                 \
            recovery;                                                                              \
        }                                                                                          \
    } while (0)

// Calls a function as it is destroyed, which an exception may be the cause of.
struct guard {
    struct run *run;
    function *callee;
    CYSP_NO_INSTRUMENT ~guard()
    {
        run->sink = callee(run, 0);
    }
};
#define GUARD(callee) const guard on_leaving = {run, callee}
#else
#define ESCAPE()                                                                                   \
    if (run->landing)                                                                              \
    longjmp(*run->landing, 1)
#define CATCH(attempt, recovery)                                                                   \
    do {                                                                                           \
        jmp_buf *volatile outer = run->landing;                                                    \
        jmp_buf here;                                                                              \
        if (setjmp(here)) {                                                                        \
            run->landing = outer;                                                                  \
            recovery;                                                                              \
        } else {                                                                                   \
            run->landing = &here;                                                                  \
            attempt;                                                                               \
            run->landing = outer;                                                                  \
        }                                                                                          \
    } while (0)
#endif

HIDDEN void launch(enum context context, function *first, uint32_t depth, uint32_t fuel)
{
    runs[context].fuel = fuel;
    first(&runs[context], depth);
}

// Whether this is one of the first ticks. They go on, since SysTick may be the core's clock.
HIDDEN bool count_tick(uint32_t most)
{
    cysp_tick();
    bool is_due = ticks < most;
    ticks = ticks + is_due;
    return is_due;
}

HIDDEN void begin(uint32_t seed, uint32_t period)
{
    for (uint32_t context = 0; context < CONTEXTS; context++) {
        runs[context].dice = seed + context;
    }
    NVIC_IPR0 = 0x80;
    __asm__ volatile("cpsid i" ::: "memory");
    board_start_systick(period);
    start();
    __asm__ volatile("cpsie i" ::: "memory");
}

// Prints "own", and each function's calls.
HIDDEN int end(uint32_t functions, uint32_t most_ticks)
{
    while (ticks < most_ticks) {
    }
    finish();
    board_print("own");
    for (uint32_t i = 0; i < functions; i++) {
        uint32_t calls = runs[THREAD].calls[i] + runs[RAISED].calls[i] + runs[TIMER].calls[i];
        char text[] = " 00000000";
        for (int at = 8; calls; calls /= 16) {
            text[at--] = "0123456789abcdef"[calls % 16];
        }
        board_print(text);
    }
    board_print("\n");
    return 0;
}

#endif
