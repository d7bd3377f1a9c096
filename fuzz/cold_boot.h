/* SPDX-License-Identifier: MIT */
/* Forced into the core and its targets. It gathers their zeroed variables, static ones too, where
 * board_power_on can clear them as start-up code would. */
#pragma clang section bss = "board_ram"
