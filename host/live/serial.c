/* SPDX-License-Identifier: MIT */
/* Listens on a serial port for the dumps that the firmware sends. It never writes to the port. */
#include "capture/capture.h"
#include "capture/line.h"
#include "live/board.h"
#include "live/wait.h"
#include "support/clock.h"

#include <cycspan/format.h>

#include <asm/termbits.h> /* termios2, which takes any baud rate */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

enum {
    PATIENT_DUMPS = 3,   /* so many may outlast the timeout, as long as their lines keep coming */
    BAUD_TOLERANCE = 33, /* one part in this many */
};

/* What one read has seen. */
struct listening {
    struct capture *capture;        /* the bytes since the last dump's end */
    struct capture_scanner scanner; /* sees each line at once, where `capture` reads in bulk */
    uint64_t bytes, dumps, deadline, timeout_ms;
    bool has_header, has_end;
};

struct serial {
    struct board board;
    const struct board_options *options;
    int fd;
    struct termios2 found;
    char input[4096];
    size_t taken, held;
};

static void release_port(struct serial *self)
{
    if (self->fd >= 0) {
        /* With HUPCL, closing drops DTR and the next opening raises it, which resets some boards.
         */
        self->found.c_cflag &= ~(tcflag_t)HUPCL;
        ioctl(self->fd, TCSETS2, &self->found);
        close(self->fd);
        self->fd = -1;
    }
}

static bool make_raw(struct serial *self, struct error *error)
{
    uint64_t baud = self->options->baud;
    struct termios2 raw = {.c_cflag = BOTHER | CS8 | CREAD | CLOCAL,
                           .c_cc[VMIN] = 1,
                           .c_ispeed = (speed_t)baud,
                           .c_ospeed = (speed_t)baud};
    if (ioctl(self->fd, TCSETS2, &raw) != 0 || ioctl(self->fd, TCGETS2, &raw) != 0 ||
        MAX(raw.c_ospeed, baud) - MIN(raw.c_ospeed, baud) > baud / BAUD_TOLERANCE) {
        release_port(self);
        return error_set(error, "%s cannot run at %" PRIu64 " baud: choose another --baud",
                         self->options->name, baud);
    }
    return true;
}

static bool open_port(struct serial *self, struct error *error)
{
    const char *name = self->options->name;
    int fd = open(name, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        return error_set(error, "cannot open %s: %s; %s", name, strerror(errno),
                         errno == EACCES ? "join the group that owns it, often dialout"
                                         : "check the cable, and look in /dev/serial/by-id");
    }
    if (ioctl(fd, TCGETS2, &self->found) != 0) {
        error_set(error, "%s is not a serial port: read a saved log with 'cycspan report'", name);
    } else if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        error_set(error, "another program is reading %s: close it first", name);
    } else {
        self->fd = fd;
        return make_raw(self, error);
    }
    close(fd);
    return false;
}

static void note_line(void *user, const struct capture_line *line)
{
    struct listening *listening = user;
    bool is_foreign = line->version != CYSP_FORMAT_VERSION;
    bool is_header = is_foreign || line->type == CYSP_LINE_HEADER;
    listening->dumps += line->number == 0;
    listening->has_header |= is_header;
    listening->has_end |= is_foreign || line->type == CYSP_LINE_END;
    if (listening->dumps <= PATIENT_DUMPS) {
        listening->deadline = clock_now_ms() + listening->timeout_ms;
    }
}

/* Stops after a dump's last line. */
static void take_input(struct serial *self, struct listening *listening)
{
    size_t first = self->taken;
    while (self->taken < self->held && !listening->has_end) {
        const char *byte = &self->input[self->taken++];
        capture_scan(&listening->scanner, byte, 1);
        if (*byte == '\n' || *byte == '\r') {
            capture_scan_end(&listening->scanner);
        }
    }
    capture_feed(listening->capture, self->input + first, self->taken - first);
    listening->bytes += self->taken - first;
}

/* False if the port has gone. */
static bool fill_input(struct serial *self)
{
    ssize_t size = read(self->fd, self->input, sizeof self->input);
    if (size <= 0) {
        return size < 0 && (errno == EAGAIN || errno == EINTR);
    }
    self->taken = 0;
    self->held = (size_t)size;
    if (self->options->log) {
        fwrite(self->input, 1, self->held, self->options->log);
        fflush(self->options->log);
    }
    return true;
}

/* Puts the dump that has come, if any, in place of the profile. */
static enum board_result end_dump(const struct serial *self, struct listening *listening,
                                  struct profile *profile, struct error *error)
{
    struct profile fresh = {0};
    enum board_result result = listening->has_header ? BOARD_REFUSED : BOARD_NOTHING;
    if (capture_finish(listening->capture, self->options->name, self->options->image, &fresh,
                       error)) {
        struct profile older = *profile;
        *profile = fresh;
        fresh = older;
        result = profile_has_loss(profile, "damaged_line") ? BOARD_NOTHING : BOARD_READ;
    }
    profile_free(&fresh);
    capture_destroy(listening->capture);
    listening->capture = capture_create();
    listening->has_header = listening->has_end = false;
    return result;
}

static enum board_result explain(const struct serial *self, const struct listening *listening,
                                 struct error *error)
{
    const char *name = self->options->name;
    if (self->fd < 0) {
        error_set(error, "%s was disconnected before a whole dump came: check the cable", name);
        return BOARD_LOST;
    }
    if (listening->dumps) {
        error_set(error, "no dump from %s was whole: check the cable and the baud rate", name);
    } else if (listening->bytes) {
        error_set(error,
                  "%" PRIu64 " bytes came from %s, but no dump began: check that the firmware "
                  "calls cysp_dump and sends at %" PRIu64 " baud, or raise --timeout",
                  listening->bytes, name, self->options->baud);
    } else {
        error_set(error,
                  "nothing came from %s: check the wiring and that the firmware calls cysp_dump, "
                  "or raise --timeout",
                  name);
    }
    return BOARD_NOTHING;
}

static enum board_result listen_for_dump(struct serial *self, struct listening *listening,
                                         struct profile *profile, struct error *error)
{
    for (bool is_over = false; !is_over;) {
        if (self->taken == self->held) {
            is_over = !wait_for(self->fd, POLLIN, listening->deadline, 0);
            if (!is_over && !fill_input(self)) {
                release_port(self);
                is_over = true;
            }
        }
        take_input(self, listening);
        if (listening->has_end || is_over) {
            enum board_result result = end_dump(self, listening, profile, error);
            if (result != BOARD_NOTHING) {
                return result;
            }
        }
    }
    return explain(self, listening, error);
}

static enum board_result read_port(struct board *board, uint64_t due, struct profile *profile,
                                   struct error *error)
{
    (void)due; /* the firmware chooses when */
    struct serial *self = (struct serial *)board;
    if (self->fd < 0 && !open_port(self, error)) {
        return BOARD_LOST;
    }
    struct listening listening = {.capture = capture_create(),
                                  .scanner = {.found = note_line, .user = &listening},
                                  .deadline = clock_now_ms() + self->options->timeout_ms,
                                  .timeout_ms = self->options->timeout_ms};
    enum board_result result = listen_for_dump(self, &listening, profile, error);
    capture_destroy(listening.capture);
    return result;
}

static void close_port(struct board *board)
{
    release_port((struct serial *)board);
    free(board);
}

struct board *serial_create(const struct board_options *options)
{
    struct serial *self = xmalloc(sizeof *self);
    *self = (struct serial){.board = {read_port, close_port}, .options = options, .fd = -1};
    return &self->board;
}
