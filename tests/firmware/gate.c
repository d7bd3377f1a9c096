// SPDX-License-Identifier: MIT
// A loop for `cycspan diff` to judge. Each macro changes one thing about it.
#include <board.h>

#define APART  __attribute__((noinline))
#define JOINED __attribute__((always_inline)) inline

#ifndef BLEND
#define BLEND APART
#endif
#ifndef FILTER
#define FILTER APART
#endif
#ifndef BLEND_TURNS
#define BLEND_TURNS 40
#endif
#ifndef FILTER_TURNS
#define FILTER_TURNS 40
#endif
#ifndef CHECKSUM_TURNS
#define CHECKSUM_TURNS 30
#endif
#ifndef CHECKSUMS
#define CHECKSUMS 1
#endif
#ifndef BACKGROUND_TURNS
#define BACKGROUND_TURNS 2000
#endif
#ifndef BLENDS
#define BLENDS 1
#endif
#ifndef STEPS
#define STEPS 50
#endif

// Volatile, so that each build runs the same instructions.
static volatile struct {
    uint32_t blend, filter, checksum, checksums, background;
} turns = {BLEND_TURNS, FILTER_TURNS, CHECKSUM_TURNS, CHECKSUMS, BACKGROUND_TURNS};
static volatile uint32_t state;

static BLEND void blend(void)
{
    for (uint32_t i = turns.blend; i > 0; i--) {
        state = state * 3 + i;
    }
}

static FILTER void filter(void)
{
    for (uint32_t i = turns.filter; i > 0; i--) {
        state = (state >> 1) ^ i;
    }
    if (BLENDS) {
        blend();
    }
    state = state + 1;
}

APART static void checksum(void)
{
    for (uint32_t i = turns.checksum; i > 0; i--) {
        state = state * 33 + 7;
    }
}

// So large that the others cannot move the total by 3%.
APART static void background(void)
{
    for (uint32_t i = turns.background; i > 0; i--) {
        state = state * 5 - i;
    }
}

#ifdef EXTRA
APART static void extra(void)
{
    for (uint32_t i = turns.checksum; i > 0; i--) {
        state = state * 9 + 1;
    }
}
#endif

APART static void step(void)
{
    filter();
    for (uint32_t i = turns.checksums; i > 0; i--) {
        checksum();
    }
#ifdef EXTRA
    extra();
#endif
    background();
    state = state + 1;
}

#ifdef TICKED
void SysTick_Handler(void)
{
    step();
}
#endif

int main(void)
{
#ifdef TICKED
    board_start_systick(50000);
    for (;;) {
        TICKED;
    }
#else
    for (volatile uint32_t i = 0; i < STEPS; i++) {
        step();
    }
    return 0;
#endif
}
