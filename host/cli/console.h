/* SPDX-License-Identifier: MIT */
/* What the firmware prints, and the progress line that shares a terminal with it. */
#ifndef CYCSPAN_CLI_CONSOLE_H
#define CYCSPAN_CLI_CONSOLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct console {
    const char *path; /* NULL for standard error, "-" for standard output */
    bool report_is_on_stdout;
    FILE *stream;
    int failure; /* errno of the first write that failed */
    bool is_terminal, has_progress;
    bool in_mid_line, progress_is_shown;
    uint64_t opened_at_ms;
};

/* Opening and closing exit on failure. */
void console_open(struct console *console);
void console_close(struct console *console);

/* The machine's callbacks; `user` is the console. They exit if a failed write shows that the
 * report could not be written either. */
void console_write(void *user, const void *bytes, size_t size);
void console_show_progress(void *user, uint64_t cycles);

/* Wipes the progress line, and ends the firmware's last line if other text would run into it. */
void console_settle(struct console *console, bool message_follows);

#endif
