/* SPDX-License-Identifier: MIT */
#include "cli/console.h"

#include "cli/cli.h"
#include "cli/output.h"
#include "export/common/figures.h"
#include "support/clock.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"

enum {
    QUIET_MS = 500
}; /* a shorter run shows no progress */

void console_open(struct console *console)
{
    if (!console->path || strcmp(console->path, "/dev/stderr") == 0) {
        console->stream = stderr;
    } else if (strcmp(console->path, "-") == 0 || strcmp(console->path, "/dev/stdout") == 0) {
        console->stream = stdout;
    } else if (!(console->stream = fopen(console->path, "we"))) {
        cli_fail("cannot write %s: %s", console->path, strerror(errno));
    }
    /* Firmware often prints a character at a time. */
    setvbuf(console->stream, NULL, _IOLBF, BUFSIZ);
    console->is_terminal = isatty(fileno(console->stream));
    console->has_progress = isatty(STDERR_FILENO);
    console->opened_at_ms = clock_now_ms();
}

/* As after 2>&1. */
static bool is_standard_output(FILE *stream)
{
    struct stat own;
    struct stat standard;
    return fstat(fileno(stream), &own) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           own.st_dev == standard.st_dev && own.st_ino == standard.st_ino;
}

static void check_writes(struct console *console)
{
    if (output_is_sound(console->stream) || console->failure) {
        return;
    }
    console->failure = errno;
    if (console->report_is_on_stdout && is_standard_output(console->stream)) {
        cli_fail("cannot write standard output: %s", strerror(console->failure));
    }
}

static void wipe_progress(struct console *console)
{
    if (console->progress_is_shown) {
        fputs(WIPE_LINE, stderr);
        fflush(stderr);
        console->progress_is_shown = false;
    }
}

void console_write(void *user, const void *bytes, size_t size)
{
    struct console *console = user;
    if (size == 0) {
        return;
    }
    if (console->is_terminal) {
        wipe_progress(console);
    }
    fwrite(bytes, 1, size, console->stream);
    check_writes(console);
    console->in_mid_line = ((const char *)bytes)[size - 1] != '\n';
}

void console_show_progress(void *user, uint64_t cycles)
{
    struct console *console = user;
    fflush(console->stream);
    check_writes(console);
    bool would_overwrite = console->is_terminal && console->in_mid_line;
    if (console->has_progress && !would_overwrite &&
        clock_now_ms() - console->opened_at_ms >= QUIET_MS) {
        fprintf(stderr, WIPE_LINE "%s cycles; Ctrl-C gives the profile so far",
                figure_count(cycles).text);
        fflush(stderr);
        console->progress_is_shown = true;
    }
}

void console_settle(struct console *console, bool message_follows)
{
    wipe_progress(console);
    bool is_shared = console->is_terminal || is_standard_output(console->stream) ||
                     (console->stream == stderr && message_follows);
    if (console->in_mid_line && is_shared) {
        console_write(console, "\n", 1);
    }
    fflush(console->stream);
    check_writes(console);
}

void console_close(struct console *console)
{
    if (console->stream == stderr || console->stream == stdout) {
        return;
    }
    if (fclose(console->stream) != 0 && !console->failure) {
        console->failure = errno;
    }
    if (console->failure) {
        cli_fail("cannot write %s: %s", console->path, strerror(console->failure));
    }
}
