/* SPDX-License-Identifier: MIT */
/* cycspan run */
#include "cli/destination.h"
#include "cli/emulation.h"
#include "export/tools/tools.h"
#include "timeline/recorder.h"
#include "timeline/tracer.h"

#include <unistd.h>

struct loop_settings {
    const char *function;
    uint64_t budget_cycles;
};

static const struct cli_option loop_options[] = {
    {"iteration", "FUNCTION", "explain this function's slowest call, beside a typical one",
     cli_parse_text, offsetof(struct loop_settings, function), 0},
    {"budget", "CYCLES", "with --iteration: explain the first call to take longer than this",
     cli_parse_count, offsetof(struct loop_settings, budget_cycles), 0},
    {0},
};

/* NULL if no iteration was named. */
static struct recorder *watch_loop(const struct loop_settings *loop, struct emulation *emulation)
{
    if (!loop->function && loop->budget_cycles) {
        cli_fail("--budget needs --iteration, which names the function that has the budget");
    }
    if (!loop->function) {
        return NULL;
    }
    uint64_t address = 0;
    image_find_symbol(emulation->image,
                      emulation_find_function(emulation->image, "--iteration", loop->function),
                      &address, NULL);
    return recorder_create(emulation->machine, (uint32_t)address, loop->budget_cycles);
}

static enum cli_status run(int argc, char **argv)
{
    struct emulation emulation = {0};
    struct loop_settings loop = {0};
    struct destination destination = {0};
    const struct cli_group groups[] = {{emulation_options, &emulation},
                                       {loop_options, &loop},
                                       {destination_options, &destination},
                                       {view_options, &destination},
                                       {0}};
    const char *path = cli_parse(&run_command, groups, argc, argv)[0];
    destination_protect(destination.path, path);
    destination_prepare(&destination);
    if (!csv_is_in_a_run(destination.options.section)) {
        cli_fail(
            "a run has no %s: save the firmware's dump with --console, and 'cycspan report' it",
            destination.options.section);
    }
    emulation.options.lists_addresses = destination_shows_source(&destination);
    emulation.console.report_is_on_stdout = destination_is_stdout(&destination);
    emulation_open(&emulation, path);
    destination_check_names(&destination, emulation.image);
    destination_protect(destination.path, emulation.console.path);
    emulation_protect_inputs(&emulation, destination.path);

    struct profile profile = {0};
    struct recorder *recorder = watch_loop(&loop, &emulation);
    struct profile_timeline_limits limits = destination.format->timeline;
    struct tracer *tracer =
        limits.kept && !recorder ? tracer_create(emulation.machine, limits) : NULL;
    emulation_run(&emulation, &profile);
    if (tracer) {
        tracer_finish(tracer, &profile);
    }
    if (recorder) {
        recorder_finish(recorder, &profile);
    }
    /* The table ends with the same lines. */
    if (!destination_is_table_on_terminal(&destination) || !isatty(STDERR_FILENO)) {
        emulation_explain_end(&profile);
        destination.options.has_told_end = true;
    }
    destination.options.views.iteration = loop.function != NULL;
    destination.must_tell_end = profile.end != PROFILE_END_WHOLE;
    destination_write(&destination, &profile, emulation.image);
    emulation_close(&emulation);

    enum cli_status status = emulation_status(&profile);
    profile_free(&profile);
    return status == CLI_FINE && destination.lacks_view ? CLI_BAD_INPUT : status;
}

const struct cli_command run_command = {
    .name = "run",
    .operands = "FIRMWARE.elf",
    .summary = "Profile firmware on an emulated core; it needs no instrumentation",
    .examples = "  cycspan run firmware.elf\n"
                "  cycspan run firmware.elf --cpu m7 --clock 480M --max-cycles 100M\n"
                "  cycspan run firmware.elf --until control_step:1000 -o profile.json\n"
                "  cycspan run firmware.elf --annotate control_step\n"
                "  cycspan run firmware.elf --iteration control_step --budget 168k\n",
    .main = run,
};
