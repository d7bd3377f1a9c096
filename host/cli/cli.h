/* SPDX-License-Identifier: MIT */
/* What every command shares: its description, its options, and how it fails. */
#ifndef CYCSPAN_CLI_CLI_H
#define CYCSPAN_CLI_CLI_H

#include "support/error.h"

#include <stdint.h>
#include <stdio.h>

enum cli_status {
    CLI_FINE = 0,
    CLI_CHECK_FAILED = 1,
    CLI_BAD_INPUT = 2, /* bad usage, or a file that cannot be read or written */
    CLI_FIRMWARE_FAULTED = 3,
    CLI_FIRMWARE_FAILED = 4,
};

/* To add a command, define one of these, and list it below and in main.c. */
struct cli_command {
    const char *name;
    const char *operands; /* a word for each, as in "[OLD] NEW"; the first may be optional */
    const char *summary;
    const char *examples;                           /* whole lines */
    enum cli_status (*main)(int argc, char **argv); /* argv[0] is the command's name */
};

extern const struct cli_command run_command;
extern const struct cli_command report_command;
extern const struct cli_command verify_command;
extern const struct cli_command capture_command;
extern const struct cli_command check_command;
extern const struct cli_command diff_command;

struct cli_option {
    const char *name;
    /* Its name in the help, or NULL if it takes none. The shells complete FILE, DIR, lower-case
     * words such as "self|total", and any table that `parse` gives to suggestion_choose. */
    const char *value;
    const char *help;
    /* Stores the value in `target`, or says what is wrong with it. The help tries it on "". */
    bool (*parse)(const char *text, void *target, struct error *error);
    size_t offset; /* of the target in the group's settings */
    char letter;   /* 0 if it has no short form */
};

/* Options that belong together, and the struct that they fill. Lists of either end with zeros. */
struct cli_group {
    const struct cli_option *options;
    void *settings;
};

/* Returns the operands. Exits after --help, or on bad usage. */
char **cli_parse(const struct cli_command *command, const struct cli_group *groups, int argc,
                 char **argv);

/* Parsers for cli_option. */
bool cli_parse_flag(const char *text, void *target, struct error *error);  /* bool */
bool cli_parse_text(const char *text, void *target, struct error *error);  /* const char * */
bool cli_parse_count(const char *text, void *target, struct error *error); /* uint64_t, 1 or more */
bool cli_parse_rate(const char *text, void *target, struct error *error);  /* uint64_t, in Hz */

/* One line on standard error, with nothing in it that could steer a terminal. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, and then exits with CLI_BAD_INPUT. */
_Noreturn void cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Exits with the status, or fails if standard output could not be written. */
_Noreturn void cli_exit(enum cli_status status);

/* The terminal's width, or COLUMNS if that is set; 0 if the stream is no terminal. */
size_t cli_width(FILE *stream);

/* Only on a terminal that is not dumb, and not if NO_COLOR is set. */
bool cli_has_colour(FILE *stream);

#endif
