/* SPDX-License-Identifier: MIT */
/* Waits that end: at a deadline, or when the user has had enough. Times are clock_now_ms's. */
#ifndef CYCSPAN_LIVE_WAIT_H
#define CYCSPAN_LIVE_WAIT_H

#include <stdbool.h>
#include <stdint.h>

/* From now on the signal cancels waits, and does not end the process. */
void wait_cancel_on(int signal_number);
bool wait_is_cancelled(void);

/* Whether poll found the events, or a hang-up, in time. With an fd of -1 it only sleeps. Once
 * cancelled it waits no more than `grace`. */
bool wait_for(int fd, short events, uint64_t deadline, uint64_t grace);

#endif
