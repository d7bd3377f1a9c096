/* SPDX-License-Identifier: MIT */
/* What flags, losses and endings mean, in the words that every format for people uses. */
#ifndef CYCSPAN_EXPORT_COMMON_WORDING_H
#define CYCSPAN_EXPORT_COMMON_WORDING_H

#include "profile/profile.h"

/* The flag's meaning and cure, by its bit's number. */
const char *wording_of_flag(unsigned bit);

/* The loss's meaning and cure. An unknown cause gets a general warning. */
const char *wording_of_loss(const char *cause);

/* A few words, such as "Fault". */
const char *wording_of_end(enum profile_end end);

/* What the numbers are and are not, to follow "Cycles are ". */
const char *wording_of_source(enum profile_source source);

#endif
