/* SPDX-License-Identifier: MIT */
/* Reads a board through a GDB server, and decides when it may be halted. */
#include "live/board.h"
#include "live/cache.h"
#include "live/wait.h"
#include "support/clock.h"

#include <inttypes.h>
#include <stdlib.h>

#include <libiberty/libiberty.h>

#define HALT_FREE_SERVERS                                                                          \
    "OpenOCD with an empty gdb-attach event, or J-Link with -nohalt, reads without halting"

struct probe {
    struct board board;
    const struct board_options *options;
    struct target target;
    struct moment_source source;
    bool connecting_halts;
};

static void let_go(struct probe *self)
{
    if (!target_disconnect(&self->target)) {
        self->options->warn("the target may still be halted, as the GDB server did not take the "
                            "order to resume it: check the board");
    }
}

static enum board_result lose(struct probe *self, struct error *error)
{
    *error = self->target.remote.failure;
    let_go(self);
    return BOARD_LOST;
}

/* Nothing tells beforehand whether a connection halts the target, so it is found out once. */
static enum board_result attach(struct probe *self, struct error *error)
{
    const struct board_options *options = self->options;
    if (self->connecting_halts && !options->may_halt) {
        error_set(error, "connecting to %s again could halt the target: add --halt to allow that",
                  options->name);
        return BOARD_REFUSED;
    }
    if (!target_connect(&self->target)) {
        return lose(self, error);
    }
    if (self->target.state != TARGET_HALTED || options->may_halt) {
        return BOARD_READ;
    }
    self->connecting_halts = true;
    if (target_resume_readable(&self->target)) {
        options->warn("the GDB server halted the target on connecting; it was resumed at once, "
                      "and is read while it runs");
        return BOARD_READ;
    }
    if (!target_resume(&self->target)) {
        return lose(self, error);
    }
    let_go(self);
    error_set(error,
              "the GDB server at %s had the target halted, so it was resumed and not read: add "
              "--halt if stopping it is safe; " HALT_FREE_SERVERS,
              options->name);
    return BOARD_REFUSED;
}

static bool read_state(struct probe *self, struct profile *profile, struct error *error)
{
    struct cache_risk risk = cache_assess(&self->source);
    if (moment_read(&self->source, profile, error)) {
        cache_judge(&risk, profile);
        return true;
    }
    if (risk.address) {
        struct error cause = *error;
        error_set(error, "%s; the data cache is on and may be the cause: " CACHE_CURE, cause.text);
    }
    return false;
}

static enum board_result read_probe(struct board *board, uint64_t due, struct profile *profile,
                                    struct error *error)
{
    struct probe *self = (struct probe *)board;
    struct target *target = &self->target;
    if (target->remote.fd >= 0) {
        target_idle(target, due);
    }
    if (wait_is_cancelled()) {
        error_set(error, "interrupted");
        return BOARD_NOTHING;
    }
    uint64_t start = clock_now_ms();
    enum board_result result = target->remote.fd < 0 ? attach(self, error) : BOARD_READ;
    if (result != BOARD_READ) {
        return result;
    }
    if (target->remote.has_failed || (self->options->may_halt && !target_halt(target))) {
        return lose(self, error);
    }
    bool is_read = read_state(self, profile, error);
    target_resume(target);
    if (is_read && self->options->may_halt) {
        profile_add_note(profile, "The target was halted for %" PRIu64 " ms to read this.",
                         clock_now_ms() - start + 1);
    }
    result = target->remote.has_failed ? lose(self, error) : BOARD_NOTHING;
    return is_read ? BOARD_READ : result;
}

static void close_probe(struct board *board)
{
    struct probe *self = (struct probe *)board;
    let_go(self);
    remote_free(&self->target.remote);
    free(self->source.ranges.list.items);
    free(self);
}

struct board *probe_create(const struct board_options *options, struct error *error)
{
    struct probe *self = xcalloc(1, sizeof *self);
    self->board = (struct board){read_probe, close_probe};
    self->options = options;
    self->source = (struct moment_source){.target = &self->target, .image = options->image};
    self->target.remote.fd = -1;
    if (!remote_init(&self->target.remote, options->name, options->timeout_ms, error) ||
        !ram_find_ranges(options->image, &self->source.ranges, error)) {
        close_probe(&self->board);
        return NULL;
    }
    return &self->board;
}
