/* SPDX-License-Identifier: MIT */
/* Records when each call of a run began and ended, in bounded memory. */
#ifndef CYCSPAN_TIMELINE_TRACER_H
#define CYCSPAN_TIMELINE_TRACER_H

#include "machine/machine.h"

struct tracer;

/* Starts watching the machine. */
struct tracer *tracer_create(struct machine *machine, struct profile_timeline_limits limits);

/* After the run: fills the timeline of the run's profile, and frees the tracer. */
void tracer_finish(struct tracer *self, struct profile *profile);

#endif
