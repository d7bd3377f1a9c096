/* SPDX-License-Identifier: MIT */
/* Chooses the command. */
#include "cli/help.h"
#include "support/suggest.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

static const struct cli_command *const commands[] = {
    &run_command, &report_command, &capture_command, &diff_command, &verify_command, &check_command,
    NULL,
};

static const struct cli_command *find_command(const char *word)
{
    struct suggestion suggestion = {.typed = word};
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(word, commands[i]->name) == 0) {
            return commands[i];
        }
        suggestion_consider(&suggestion, commands[i]->name);
    }
    suggestion_consider(&suggestion, "--help");
    suggestion_consider(&suggestion, "--version");
    if (!suggestion.best && access(word, F_OK) == 0) {
        cli_fail("a command must come first, as in 'cycspan run %s'", word);
    }
    cli_fail("'%s' is not a command%s; see 'cycspan --help'", word, suggestion.hint);
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

int main(int argc, char **argv)
{
    xmalloc_set_program_name("cycspan");
    /* A write that fails is reported, and cleaned up after, like any other failure. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    if (argc < 2) {
        help_print_overview(commands, stderr);
        return CLI_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("cycspan %s\n", CYCSPAN_VERSION);
        cli_exit(CLI_FINE);
    }
    if (strcmp(argv[1], HELP_AS_JSON) == 0) {
        help_describe_overview(commands);
        cli_exit(CLI_FINE);
    }
    if (is_help(argv[1]) && argc > 2 && !is_help(argv[2])) {
        cli_exit(find_command(argv[2])->main(2, (char *[]){argv[2], (char[]){"--help"}, NULL}));
    }
    if (is_help(argv[1])) {
        help_print_overview(commands, stdout);
        cli_exit(CLI_FINE);
    }
    cli_exit(find_command(argv[1])->main(argc - 1, argv + 1));
}
