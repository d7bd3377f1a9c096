/* SPDX-License-Identifier: MIT */
/* Follows each call on a named counter, and times it by the machine's unwrapped counts. */
#ifndef CYCSPAN_VERIFY_COUNTERS_H
#define CYCSPAN_VERIFY_COUNTERS_H

#include "machine/observer.h"
#include "verify/verify.h"

struct counter_watch;

/* Returns NULL if the firmware has no named counters. The others do nothing with that. */
struct counter_watch *counter_watch_create(struct machine *machine, const struct image *image);
void counter_watch_destroy(struct counter_watch *self);

void counter_watch_entered(struct counter_watch *self, const struct machine_call *call);
void counter_watch_left(struct counter_watch *self, const struct machine_call *call);
void counter_watch_interrupted(struct counter_watch *self, uint32_t address);

/* Returns whether the reading is known to be a counter's. */
bool counter_watch_read(struct counter_watch *self, uint32_t address, uint32_t value);

/* At the end of a dump, whose profile the verdict holds. */
void counter_watch_compare(struct counter_watch *self, struct verdict *verdict);

#endif
