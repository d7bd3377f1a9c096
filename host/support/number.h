/* SPDX-License-Identifier: MIT */
/* Numbers as people write them in options and files. */
#ifndef CYCSPAN_SUPPORT_NUMBER_H
#define CYCSPAN_SUPPORT_NUMBER_H

#include "support/error.h"

#include <stdint.h>

/* A whole number such as 250, 1.5M or 2e9, and then `unit` or nothing. */
bool number_read(const char *text, const char *unit, uint64_t *number);

/* A clock's rate, such as 168M or 32.768 kHz. */
bool number_read_rate(const char *text, uint64_t *hz, struct error *error);

/* A time with its unit, such as 1.5ms or 50 us, in whole nanoseconds. */
bool number_read_ns(const char *text, uint64_t *ns);

/* Such as 3% or 0.5 %, as a fraction. */
bool number_read_percent(const char *text, double *fraction, struct error *error);

/* A decimal or 0x number of 32 bits after any blanks. Moves the text past it. */
bool number_take_word(const char **text, uint32_t *number);

/* The same, as the whole text. */
bool number_read_word(const char *text, uint32_t *number);

#endif
