/* SPDX-License-Identifier: MIT */
#include "live/wait.h"

#include "support/clock.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>

enum {
    SLICE_MS = 100 /* how late a signal that just misses poll is seen */
};

static volatile sig_atomic_t is_cancelled;

static void cancel(int signal_number)
{
    (void)signal_number;
    is_cancelled = true;
}

void wait_cancel_on(int signal_number)
{
    if (signal(signal_number, cancel) == SIG_IGN && signal_number == SIGHUP) {
        signal(SIGHUP, SIG_IGN); /* under nohup */
    }
}

bool wait_is_cancelled(void)
{
    return is_cancelled;
}

bool wait_for(int fd, short events, uint64_t deadline, uint64_t grace)
{
    for (;;) {
        uint64_t now = clock_now_ms();
        deadline = is_cancelled ? MIN(deadline, now + grace) : deadline;
        if (now >= deadline) {
            return false;
        }
        struct pollfd wanted = {.fd = fd, .events = events};
        if (poll(&wanted, 1, (int)MIN(deadline - now, SLICE_MS)) > 0) {
            return true;
        }
    }
}
