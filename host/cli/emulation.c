/* SPDX-License-Identifier: MIT */
#include "cli/emulation.h"

#include "cli/destination.h"
#include "export/table/table.h"
#include "machine/chip/files.h"
#include "machine/cpu.h"
#include "profile/choose.h"
#include "support/number.h"
#include "support/suggest.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

static volatile sig_atomic_t interrupted;

static bool parse_cpu(const char *text, void *target, struct error *error)
{
    *(const char **)target = cpu_name_from(text, error);
    return *(const char **)target != NULL;
}

/* Any other text may be a file's name, so it is looked up later. */
static bool parse_chip(const char *text, void *target, struct error *error)
{
    *(const char **)target = text;
    return text[0] != '\0' || suggestion_choose(text, chip_files, sizeof *chip_files, error);
}

/* FUNCTION[:COUNT], where a C++ name has colons of its own. */
static bool parse_until(const char *text, void *target, struct error *error)
{
    struct emulation *emulation = target;
    const char *colon = strrchr(text, ':');
    bool has_count = colon && (colon == text || colon[-1] != ':');
    free(emulation->until);
    emulation->until = xstrndup(text, has_count ? (size_t)(colon - text) : strlen(text));
    emulation->options.until_count = 1;
    if (!emulation->until[0]) {
        return error_set(error, "name a function, as in main_loop or main_loop:100");
    }
    return !has_count || cli_parse_count(colon + 1, &emulation->options.until_count, error);
}

#define AT(member) offsetof(struct emulation, member)

const struct cli_option emulation_options[] = {
    {"cpu", "CORE", "the core (default: from the ELF)", parse_cpu, AT(options.cpu), 0},
    {"clock", "HZ", "the core's clock rate, such as 168M", cli_parse_rate, AT(options.clock_hz), 0},
    {"chip", "CHIP|FILE", "a chip file, or a built-in chip", parse_chip, AT(chip_name), 0},
    {"entry", "FUNCTION", "start here, not at reset, and end when it returns", cli_parse_text,
     AT(options.entry_function), 0},
    {"from", "FUNCTION", "measure from the first entry to this function", cli_parse_text,
     AT(options.from_function), 0},
    {"max-cycles", "N", "end after this many cycles, such as 50M", cli_parse_count,
     AT(options.max_cycles), 0},
    {"until", "FUNCTION[:COUNT]", "end on entering the function, the first or the COUNTth time",
     parse_until, 0, 0},
    {"stub", "FUNCTION[=VALUE]", "make the function return 0, or the value, at once",
     emulation_parse_stub, 0, 0},
    {"irq", "N@PERIOD", "raise an interrupt at intervals, such as 28@168k or 28@1ms",
     emulation_parse_irq, 0, 0},
    {"uart-input", "FILE", "what the chip's UARTs receive", emulation_parse_input, 0, 0},
    {"load", "FILE@SYMBOL", "put the file's bytes in a variable, or at an address",
     emulation_parse_load, 0, 0},
    {"base", "ADDRESS", "where a raw image begins", emulation_parse_base, 0, 0},
    {"files", "DIR", "let the firmware read and write files in this directory, and no others",
     cli_parse_text, AT(options.files_directory), 0},
    {"console", "FILE", "write what the firmware prints here, not to standard error",
     cli_parse_text, AT(console.path), 0},
    {0},
};

const char *emulation_find_function(const struct image *image, const char *option,
                                    const char *typed)
{
    uint64_t address = 0;
    if (image_find_symbol(image, typed, &address, NULL)) {
        return typed;
    }
    uint32_t number;
    const struct image_function *at =
        number_read_word(typed, &number) ? image_function_at(image, number & ~1U) : NULL;
    if (at && at->address == (number & ~1U)) {
        return at->name;
    }
    const char *symbol = NULL;
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < image->functions.count; i++) {
        const struct image_function *function = &image->functions.items[i];
        char *name = image_display_name(function);
        if (choice_is_short_for(typed, name)) {
            if (symbol) {
                cli_fail("%s: '%s' could be %s or %s; give one of these", option, typed, symbol,
                         function->name);
            }
            symbol = function->name;
        }
        name[strcspn(name, "(")] = '\0';
        suggestion_consider(&suggestion, name);
        free(name);
    }
    if (!symbol) {
        cli_fail("%s: %s has no function '%s'%s; if it was inlined, mark it noinline", option,
                 image->path, typed, suggestion.hint);
    }
    return symbol;
}

static void find_places(struct emulation *emulation)
{
    const struct image *image = emulation->image;
    struct machine_options *options = &emulation->options;
    if (emulation->until) {
        options->until_function = emulation_find_function(image, "--until", emulation->until);
    }
    if (options->from_function) {
        options->from_function = emulation_find_function(image, "--from", options->from_function);
    }
    if (options->entry_function) {
        options->entry_function =
            emulation_find_function(image, "--entry", options->entry_function);
    }
    for (size_t i = 0; i < options->stubs.count; i++) {
        struct machine_stub *stub = &options->stubs.items[i];
        stub->function = emulation_find_function(image, "--stub", stub->function);
    }
    for (size_t i = 0; i < options->loads.count; i++) {
        emulation_place_load(image, &options->loads.items[i]);
    }
}

void *emulation_keep(struct emulation *emulation, void *memory)
{
    *ARRAY_PUSH(emulation->kept) = memory;
    return memory;
}

void emulation_protect_inputs(const struct emulation *emulation, const char *output)
{
    destination_protect(output, emulation->chip_name);
    destination_protect(output, emulation->input_path);
    for (size_t i = 0; i < emulation->options.loads.count; i++) {
        destination_protect(output, emulation->options.loads.items[i].path);
    }
}

void emulation_open(struct emulation *emulation, const char *path)
{
    struct error error;
    struct machine_options *options = &emulation->options;
    if (emulation->chip_name && !chip_load(&emulation->chip, emulation->chip_name, &error)) {
        cli_fail("%s", error.text);
    }
    options->chip = &emulation->chip;
    emulation->image =
        image_open_firmware(path, emulation->has_base ? &emulation->base : NULL, &error);
    if (!emulation->image) {
        cli_fail("%s", error.text);
    }
    machine_name_functions(emulation->image, options->chip);
    find_places(emulation);
    options->user = &emulation->console;
    options->console = console_write;
    options->progress = console_show_progress;
    options->cancel = &interrupted;
    emulation->machine = machine_create(emulation->image, options, &error);
    if (!emulation->machine) {
        cli_fail("%s", error.text);
    }
    destination_protect(emulation->console.path, path);
    emulation_protect_inputs(emulation, emulation->console.path);
    console_open(&emulation->console);
}

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

void emulation_run(struct emulation *emulation, struct profile *profile)
{
    struct sigaction before;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART},
              &before);
    machine_run(emulation->machine, profile);
    sigaction(SIGINT, &before, NULL);
    console_settle(&emulation->console, profile->end != PROFILE_END_WHOLE);
}

void emulation_explain_end(const struct profile *profile)
{
    if (profile->end != PROFILE_END_WHOLE) {
        table_write_end(profile, &(struct page){.stream = stderr, .width = cli_width(stderr)},
                        "cycspan: ");
    }
}

enum cli_status emulation_status(const struct profile *profile)
{
    switch (profile->end) {
    case PROFILE_END_FAULT:
    case PROFILE_END_HANG:
        return CLI_FIRMWARE_FAULTED;
    case PROFILE_END_FAILED:
        return CLI_FIRMWARE_FAILED;
    default:
        return CLI_FINE;
    }
}

void emulation_close(struct emulation *emulation)
{
    machine_destroy(emulation->machine);
    image_close(emulation->image);
    chip_free(&emulation->chip);
    for (size_t i = 0; i < emulation->kept.count; i++) {
        free(emulation->kept.items[i]);
    }
    free(emulation->kept.items);
    free(emulation->options.stubs.items);
    free(emulation->options.irqs.items);
    free(emulation->options.loads.items);
    free(emulation->until);
    console_close(&emulation->console);
}
