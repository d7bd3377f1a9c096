/* SPDX-License-Identifier: MIT */
#include "cli/help.h"

#include "export/common/layout.h"
#include "support/suggest.h"
#include "support/text.h"

#include <stdlib.h>

#include <jansson.h>
#include <libiberty/libiberty.h>

enum {
    HELP_WIDTH = 80
};

static const char purpose[] = "Shows where the cycles go in Arm Cortex-M firmware";
static const char examples[] = "  cycspan run firmware.elf\n"
                               "  cycspan report uart.log --elf firmware.elf\n";

static const char *const statuses[] = {
    [CLI_FINE] = "fine",
    [CLI_CHECK_FAILED] = "a check failed",
    [CLI_BAD_INPUT] = "bad usage, input or output",
    [CLI_FIRMWARE_FAULTED] = "the firmware faulted or hung",
    [CLI_FIRMWARE_FAILED] = "the firmware exited non-zero",
};

const struct cli_option help_option = {.name = "help", .letter = 'h', .help = "show this help"};

static json_t *describe_option(const struct cli_option *option, void *settings)
{
    /* A parser that chooses from a table lists it when it refuses a value. */
    struct error refusal = {""};
    if (option->value) {
        option->parse("", (char *)settings + option->offset, &refusal);
    }
    const char *choices = suggestion_choices_in(&refusal);
    return json_pack("{s:s, s:s#, s:s, s:s++, s:s}", "name", option->name, "letter",
                     &option->letter, option->letter ? 1 : 0, "value",
                     option->value ? option->value : "", "help", option->help, *choices ? ": " : "",
                     choices, "choices", choices);
}

static json_t *describe_options(const struct cli_group *groups)
{
    json_t *options = json_array();
    for (const struct cli_group *group = groups; group->options; group++) {
        for (const struct cli_option *option = group->options; option->name; option++) {
            json_array_append_new(options, describe_option(option, group->settings));
        }
    }
    json_array_append_new(options, describe_option(&help_option, NULL));
    return options;
}

static void print_json(json_t *description)
{
    json_dumpf(description, stdout, JSON_INDENT(1));
    putchar('\n');
    json_decref(description);
}

void help_print_overview(const struct cli_command *const *commands, FILE *stream)
{
    fprintf(stream, "Usage: cycspan COMMAND [OPTION]... [FILE]...\n%s.\n\nCommands:\n", purpose);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    }
    fprintf(stream, "\nExamples:\n%s\nExit status:\n", examples);
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        fprintf(stream, "  %zu  %s\n", i, statuses[i]);
    }
    fputs("\n'cycspan COMMAND --help' lists a command's options; --version gives the version.\n",
          stream);
}

void help_describe_overview(const struct cli_command *const *commands)
{
    json_t *names = json_array();
    for (size_t i = 0; commands[i]; i++) {
        json_array_append_new(names, json_string(commands[i]->name));
    }
    json_t *meanings = json_array();
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        json_array_append_new(meanings, json_string(statuses[i]));
    }
    print_json(json_pack("{s:s, s:s, s:o, s:o}", "version", CYCSPAN_VERSION, "summary", purpose,
                         "commands", names, "statuses", meanings));
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

void help_print_command(const struct cli_command *command, const struct cli_group *groups)
{
    const struct page page = {.stream = stdout, .width = HELP_WIDTH};
    printf("Usage: cycspan %s [OPTION]... %s\n", command->name, command->operands);
    page_paragraph(&page, "", "%s.", command->summary);
    puts("\nOptions:");
    json_t *options = describe_options(groups);
    for (size_t i = 0; i < json_array_size(options); i++) {
        const json_t *option = json_array_get(options, i);
        const char *letter = text_of(option, "letter");
        char *form = concat(text_of(option, "name"), " ", text_of(option, "value"), NULL);
        char *lead = *letter ? text_format("  -%s, --%-22s ", letter, form)
                             : text_format("      --%-22s ", form);
        page_paragraph(&page, lead, "%s", text_of(option, "help"));
        free(lead);
        free(form);
    }
    json_decref(options);
    printf("\nExamples:\n%s", command->examples);
}

void help_describe_command(const struct cli_command *command, const struct cli_group *groups)
{
    print_json(json_pack("{s:s, s:s, s:s, s:s, s:o}", "name", command->name, "operands",
                         command->operands, "summary", command->summary, "examples",
                         command->examples, "options", describe_options(groups)));
}
