/* SPDX-License-Identifier: MIT */
/* What the core's targets run on: a choice of clocks, each wrapping as often as it may. An input's
 * first byte chooses the clock. Each pair after it is an action's letter and its argument. */
#ifndef FUZZ_BOARD_H
#define FUZZ_BOARD_H

#include "../tests/unit/core_rig.h"
#include "fuzz.h"

extern struct input input;

/* Clears every zeroed variable, the target's too, and starts the core, whose calls take no time. */
void board_power_on(const uint8_t *data, size_t size);

/* The actions that all targets have, and the cycles that one took:
 *   t      cysp_tick
 *   !      cysp_tick in an interrupt, at one of the core's next register accesses or locks
 *   ~      work until the last moment before the clock must be read
 *   other  work, from no time to several wraps, with a tick only where one is needed */
uint64_t board_act(unsigned action, unsigned argument);
void board_work(uint64_t cycles);

/* The core has just read its clock, so the next tick can wait. */
void board_note_reading(void);

/* How long the clock may go unread from now. */
uint64_t board_slack(void);

/* Whether it wraps before 2^32 counts. */
bool board_is_narrow(void);

/* Runs the statement with interrupts masked if the argument's top bit is set. */
#define PERHAPS_MASKED(argument, statement)                                                        \
    do {                                                                                           \
        bool was_masked = cysp_sim_cpu_set_primask(&sim, (argument) >= 0x80);                      \
        statement;                                                                                 \
        cysp_sim_cpu_set_primask(&sim, was_masked);                                                \
    } while (0)

/* Two interrupts at each of `levels` priorities run the handler. A higher level is more urgent. */
void board_set_handlers(unsigned levels, cysp_sim_handler *handler);
void board_interrupt(unsigned level, unsigned choice);

/* Numbers that should be exact, unless they are flagged, and then no more than the truth. */
#define REQUIRE_BOUND(number, is_lower_bound, truth)                                               \
    do {                                                                                           \
        REQUIRE(number, <=, truth);                                                                \
        EXPECT((is_lower_bound) || (number) == (truth));                                           \
    } while (0)

#endif
