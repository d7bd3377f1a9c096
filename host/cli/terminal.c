/* SPDX-License-Identifier: MIT */
/* Messages and exits. */
#include "cli/cli.h"
#include "cli/output.h"
#include "support/number.h"
#include "support/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

enum {
    USUAL_WIDTH = 80
};

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char *raw = text_vformat(format, arguments);
    char *line = text_printable(raw);
    fprintf(stderr, "cycspan: %s\n", line);
    free(line);
    free(raw);
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(CLI_BAD_INPUT);
}

void cli_exit(enum cli_status status)
{
    struct output output;
    struct error error;
    if (!output_open(&output, NULL, &error) || !output_commit(&output, &error)) {
        cli_fail("%s", error.text);
    }
    exit((int)status);
}

size_t cli_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) {
        return 0;
    }
    const char *columns = getenv("COLUMNS");
    uint64_t width = 0;
    if (columns && number_read(columns, "", &width) && width > 0) {
        return width;
    }
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

bool cli_has_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(refusal && *refusal) && terminal &&
           strcmp(terminal, "dumb") != 0;
}
