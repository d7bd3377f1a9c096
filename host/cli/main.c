/* SPDX-License-Identifier: MIT */
/* Chooses the command. */
#include "cli/cli.h"
#include "support/suggest.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

static const struct cli_command *const commands[] = {
    &run_command, &report_command, &capture_command, &diff_command, &verify_command, &check_command,
    NULL,
};

static void print_help(FILE *stream)
{
    fputs("Usage: cycspan COMMAND [OPTION]... [FILE]...\n"
          "Shows where the cycles go in Arm Cortex-M firmware.\n\nCommands:\n",
          stream);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\nExamples:\n"
          "  cycspan run firmware.elf\n"
          "  cycspan report uart.log --elf firmware.elf\n"
          "\nExit status: 0 fine; 1 a check failed; 2 bad usage, input or output;\n"
          "3 the firmware faulted or hung; 4 the firmware exited non-zero.\n"
          "\n'cycspan COMMAND --help' lists a command's options; --version gives the version.\n",
          stream);
}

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
        print_help(stderr);
        return CLI_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("cycspan %s\n", CYCSPAN_VERSION);
        cli_exit(CLI_FINE);
    }
    if (is_help(argv[1]) && argc > 2 && !is_help(argv[2])) {
        cli_exit(find_command(argv[2])->main(2, (char *[]){argv[2], (char[]){"--help"}, NULL}));
    }
    if (is_help(argv[1])) {
        print_help(stdout);
        cli_exit(CLI_FINE);
    }
    cli_exit(find_command(argv[1])->main(argc - 1, argv + 1));
}
