/* SPDX-License-Identifier: MIT */
/* cycspan report */
#include "cli/console.h"
#include "cli/destination.h"
#include "cli/input.h"
#include "export/common/figures.h"

#include <inttypes.h>
#include <string.h>

static const struct cli_option elf_options[] = {
    {"elf", "FIRMWARE.elf",
     "the firmware that made the dump; without it, addresses stand in for names", cli_parse_text, 0,
     0},
    {0},
};

struct log_settings {
    struct capture_request request;
    bool lists;
};

static const struct cli_option log_options[] = {
    {"dump", "N", "read the log's Nth dump, instead of the last whole one", cli_parse_count,
     offsetof(struct log_settings, request.place), 0},
    {"list-dumps", NULL, "list the log's dumps, and make no profile", cli_parse_flag,
     offsetof(struct log_settings, lists), 0},
    {0},
};

/* Row by row, since a log may hold any number of dumps. */
static void list_dump(const struct capture_summary *dump)
{
    if (dump->place == 1) {
        puts(" dump  since boot                 cycles    lines  state");
    }
    printf("%5" PRIu64 "  %10" PRIu64 "  %21s  %7" PRIu64 "  ", dump->place, dump->number,
           dump->has_header ? figure_count(dump->cycles).text : "-", dump->lines);
    if (!dump->has_header || !dump->is_started) {
        puts(dump->has_header ? "empty: not started" : "unusable: no header");
    } else if (dump->missing_lines) {
        printf("%s%" PRIu64 " missing\n", dump->has_end ? "" : "cut off: at least ",
               dump->missing_lines);
    } else {
        puts("whole");
    }
}

static void prepare_log(struct log_settings *log, const struct destination *destination,
                        bool is_swo)
{
    if (is_swo && (log->lists || log->request.place)) {
        cli_fail("--dump and --list-dumps are for a log: save the trace's text with --console");
    }
    if (log->lists && (log->request.place || destination->path)) {
        cli_fail("--list-dumps makes no profile: leave out --dump and -o");
    }
    log->request.list = log->lists ? list_dump : NULL;
}

struct swo_settings {
    bool is_swo;
    struct swo_options options;
    struct console console;
};

#define AT(member) offsetof(struct swo_settings, member)

static const struct cli_option swo_options[] = {
    {"swo", NULL, "the file is a raw SWO trace; a name that ends in .swo says so too",
     cli_parse_flag, AT(is_swo), 0},
    {"sample-period", "CYCLES", "SWO: the cycles between two PC samples, if it has no time stamps",
     cli_parse_count, AT(options.sample_period), 0},
    {"prescaler", "CYCLES", "SWO: the cycles in one count of its time stamps", cli_parse_count,
     AT(options.prescaler), 0},
    {"clock", "HZ", "SWO: the core's clock rate, such as 168M", cli_parse_rate,
     AT(options.clock_hz), 0},
    {"console", "FILE", "SWO: write the text on ITM port 0 here, not to standard error",
     cli_parse_text, AT(console.path), 0},
    {0},
};

/* NULL if the file is not SWO. */
static const struct swo_options *prepare_swo(struct swo_settings *swo, const char *path)
{
    const char *extension = strrchr(path, '.');
    if (!swo->is_swo && !(extension && strcasecmp(extension, ".swo") == 0)) {
        if (swo->options.sample_period || swo->options.prescaler || swo->options.clock_hz ||
            swo->console.path) {
            cli_fail(
                "--sample-period, --prescaler, --clock and --console are for a trace: add --swo");
        }
        return NULL;
    }
    destination_protect(swo->console.path, path);
    console_open(&swo->console);
    swo->options.console = console_write;
    swo->options.user = &swo->console;
    return &swo->options;
}

static enum cli_status report(int argc, char **argv)
{
    const char *elf_path = NULL;
    struct log_settings log = {0};
    struct swo_settings swo = {0};
    struct destination destination = {0};
    const struct cli_group groups[] = {
        {elf_options, &elf_path},     {log_options, &log},
        {swo_options, &swo},          {destination_options, &destination},
        {view_options, &destination}, {0}};
    const char *path = cli_parse(&report_command, groups, argc, argv)[0];
    destination_protect(destination.path, path);
    destination_protect(destination.path, elf_path);
    destination_protect(swo.console.path, elf_path);
    destination_prepare(&destination);
    const struct swo_options *trace = prepare_swo(&swo, path);
    prepare_log(&log, &destination, trace);

    struct error error;
    struct profile profile = {0};
    struct image *image = elf_path ? image_open(elf_path, &error) : NULL;
    if ((elf_path && !image) || !input_read(path, image, trace, &log.request, &profile, &error)) {
        cli_fail("%s", error.text);
    }
    if (trace) {
        console_settle(&swo.console, false);
        console_close(&swo.console);
    }
    if (!log.lists) {
        destination_write(&destination, &profile, image);
    }
    profile_free(&profile);
    image_close(image);
    return CLI_FINE;
}

const struct cli_command report_command = {
    .name = "report",
    .operands = "FILE|-",
    .summary = "Read a log that holds a dump from a board, its RAM, or a saved profile",
    .examples = "  cycspan report uart.log --elf firmware.elf\n"
                "  cycspan report uart.log --elf firmware.elf -o profile.json\n"
                "  cycspan report uart.log --list-dumps\n"
                "  cycspan report trace.swo --elf firmware.elf --clock 168M\n"
                "  cycspan report ram.bin --elf firmware.elf\n"
                "  cycspan report profile.json --top all\n"
                "  cycspan report profile.json --tree --exclude library:libc\n"
                "  zcat uart.log.gz | cycspan report - --elf firmware.elf\n",
    .main = report,
};
