/* SPDX-License-Identifier: MIT */
/* Describes the commands: as text for people, and as JSON, from which the build makes the man page
 * and the shells' completions. */
#ifndef CYCSPAN_CLI_HELP_H
#define CYCSPAN_CLI_HELP_H

#include "cli/cli.h"

#define HELP_AS_JSON "--help=json"

extern const struct cli_option help_option;

/* `commands` ends with NULL. */
void help_print_overview(const struct cli_command *const *commands, FILE *stream);
void help_describe_overview(const struct cli_command *const *commands);

/* These spoil the groups' settings. */
void help_print_command(const struct cli_command *command, const struct cli_group *groups);
void help_describe_command(const struct cli_command *command, const struct cli_group *groups);

#endif
