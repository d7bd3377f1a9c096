/* SPDX-License-Identifier: MIT */
/* Parses a command's arguments from its tables of options. */
#include "cli/help.h"
#include "support/array.h"
#include "support/suggest.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    FIRST_LONG_CODE = 256, /* above every letter */
};

struct bound_option {
    const struct cli_option *option;
    void *target;
    int code; /* what getopt_long returns for it */
};

struct parser {
    const struct cli_command *command;
    ARRAY(struct bound_option) options;
    ARRAY(struct option) long_options;
    ARRAY(char) letters;
};

static void bind_option(struct parser *parser, const struct cli_option *option, void *target)
{
    int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)parser->options.count;
    *ARRAY_PUSH(parser->options) = (struct bound_option){option, target, code};
    *ARRAY_PUSH(parser->long_options) =
        (struct option){option->name, option->value ? required_argument : no_argument, NULL, code};
    if (option->letter) {
        *ARRAY_PUSH(parser->letters) = option->letter;
    }
    if (option->letter && option->value) {
        *ARRAY_PUSH(parser->letters) = ':';
    }
}

static void bind_groups(struct parser *parser, const struct cli_group *groups)
{
    *ARRAY_PUSH(parser->letters) = ':'; /* getopt_long then prints nothing itself */
    for (const struct cli_group *group = groups; group->options; group++) {
        for (const struct cli_option *option = group->options; option->name; option++) {
            bind_option(parser, option, (char *)group->settings + option->offset);
        }
    }
    bind_option(parser, &help_option, NULL);
    *ARRAY_PUSH(parser->long_options) = (struct option){0};
    *ARRAY_PUSH(parser->letters) = '\0';
}

static const struct bound_option *find_option(const struct parser *parser, int code)
{
    for (size_t i = 0; i < parser->options.count; i++) {
        if (parser->options.items[i].code == code) {
            return &parser->options.items[i];
        }
    }
    return NULL;
}

static _Noreturn void refuse_option(const struct parser *parser, const char *word)
{
    const char *command = parser->command->name;
    const struct bound_option *known = find_option(parser, optopt);
    if (known && known->option->value) {
        cli_fail("--%s needs a value: --%s %s", known->option->name, known->option->name,
                 known->option->value);
    }
    if (known) {
        cli_fail("--%s takes no value", known->option->name);
    }
    char *typed = xstrndup(word, strcspn(word, "="));
    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
    for (size_t i = 0; i < parser->options.count; i++) {
        suggestion_consider(&suggestion, parser->options.items[i].option->name);
    }
    if (suggestion.best) {
        cli_fail("%s has no option %s (did you mean --%s?)", command, typed, suggestion.best);
    }
    cli_fail("%s has no option %s; see 'cycspan %s --help'", command, typed, command);
}

static void check_operands(const struct cli_command *command, int count, char **operands)
{
    int wanted = command->operands[0] != '\0';
    for (const char *letter = command->operands; *letter; letter++) {
        wanted += *letter == ' ';
    }
    if (count < wanted - (command->operands[0] == '[')) {
        cli_fail("%s needs %s; see 'cycspan %s --help'", command->name, command->operands,
                 command->name);
    }
    if (count > wanted) {
        cli_fail("'%s' is one argument too many; see 'cycspan %s --help'", operands[wanted],
                 command->name);
    }
}

char **cli_parse(const struct cli_command *command, const struct cli_group *groups, int argc,
                 char **argv)
{
    if (argc == 2 && strcmp(argv[1], HELP_AS_JSON) == 0) {
        help_describe_command(command, groups);
        cli_exit(CLI_FINE);
    }
    struct parser parser = {.command = command};
    bind_groups(&parser, groups);
    int code = 0;
    for (int next = 1; (code = getopt_long(argc, argv, parser.letters.items,
                                           parser.long_options.items, NULL)) != -1;
         next = optind) {
        const struct bound_option *bound = find_option(&parser, code);
        struct error error;
        if (!bound) {
            /* Within a word such as -cpu, optind stays on it, and may have passed operands. */
            bool is_past = optind > next && argv[optind - 1][0] == '-' && argv[optind - 1][1];
            refuse_option(&parser, argv[optind - is_past]);
        }
        if (bound->option == &help_option) {
            help_print_command(command, groups);
            cli_exit(CLI_FINE);
        }
        if (!bound->option->parse(optarg, bound->target, &error)) {
            cli_fail("--%s: %s", bound->option->name, error.text);
        }
    }
    free(parser.options.items);
    free(parser.long_options.items);
    free(parser.letters.items);
    check_operands(command, argc - optind, argv + optind);
    return argv + optind;
}
