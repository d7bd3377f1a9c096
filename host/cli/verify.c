/* SPDX-License-Identifier: MIT */
/* cycspan verify */
#include "verify/verify.h"
#include "cli/destination.h"
#include "cli/emulation.h"
#include "cli/output.h"
#include "export/common/figures.h"
#include "export/common/layout.h"

#include <sys/param.h>

enum {
    MOST_DIFFERENCES_SHOWN = 40
};

static void write_differences(const struct verdict *verdict, const struct page *page)
{
    static const char *const headings[] = {"number", "core", "should be", "machine", "function"};
    size_t shown = MIN(verdict->differences.count, MOST_DIFFERENCES_SHOWN);
    struct grid grid = {0};
    for (size_t column = 0; column < COUNT_OF(headings); column++) {
        grid_add_column(&grid, headings[column], column % 2 == 0, 0);
        for (size_t i = 0; i < shown; i++) {
            const struct verify_difference *difference = &verdict->differences.items[i];
            struct figure reported = figure_count(difference->reported);
            struct figure truth = figure_count(difference->truth);
            const char *cells[] = {difference->quantity, reported.text, difference->rule,
                                   truth.text, difference->function};
            grid_add_cell(&grid, cells[column]);
        }
    }
    fputc('\n', page->stream);
    grid_flush(&grid, page);
    if (shown < verdict->differences.count) {
        page_paragraph(page, "", "and %zu more", verdict->differences.count - shown);
    }
}

static void write_hook_cost(const struct page *page, const char *path,
                            const struct verify_hook_cost *cost)
{
    if (cost->hooks) {
        double pairs = (double)cost->hooks / 2;
        double taken_out = (double)cost->taken_out / pairs;
        double spent = (double)cost->spent / pairs;
        page_paragraph(page, "  ",
                       "%s path, %s hooks: the core took out %.1f a pair and %.1f were spent "
                       "inside them (%+.1f).",
                       path, figure_count(cost->hooks).text, taken_out, spent, taken_out - spent);
    }
}

static void write_verdict(const struct verdict *verdict, FILE *stream)
{
    const struct page page = {.stream = stream, .width = cli_width(stream)};
    const struct profile *profile = &verdict->profile;
    if (verdict->differences.count) {
        page_paragraph(&page, "FAILED: ",
                       "in dump %s of %s, the core's numbers break from the machine's account.",
                       figure_count(verdict->dumps).text, profile->firmware);
        write_differences(verdict, &page);
    } else {
        page_paragraph(&page, "Verified: ",
                       "%s. Against the machine's account, %s functions match exactly, and %s "
                       "flagged ones bound it. Dumps checked: %s.",
                       profile->firmware, figure_count(verdict->exact_rows).text,
                       figure_count(verdict->bounded_rows).text, figure_count(verdict->dumps).text);
    }
    if (verdict->arcs && !verdict->differences.count) {
        page_paragraph(&page, "", "Arcs checked: %s.", figure_count(verdict->arcs).text);
    }
    if (profile->counters.count && !verdict->differences.count) {
        page_paragraph(&page, "",
                       "Named counters checked: %s in full, and %s by their events alone.",
                       figure_count(verdict->counters).text,
                       figure_count(profile->counters.count - verdict->counters).text);
    }
    if (profile->snapshots.count && !verdict->differences.count) {
        page_paragraph(&page, "", "Snapshots checked: %s.",
                       figure_count(profile->snapshots.count).text);
    }
    if (profile->operator_tags.count && !verdict->differences.count) {
        page_paragraph(&page, "",
                       "Rows of operators and tags: %s exact, %s bounded. Their hardware counts "
                       "checked: %s.",
                       figure_count(verdict->exact_operators).text,
                       figure_count(verdict->bounded_operators).text,
                       figure_count(verdict->operator_sums).text);
    }
    if (verdict->counts_cycles && (verdict->fast.hooks || verdict->slow.hooks)) {
        fputc('\n', stream);
        page_paragraph(
            &page, "",
            "Calibration, in modelled cycles. The core also takes out the leanest call site.");
        write_hook_cost(&page, "Fast", &verdict->fast);
        write_hook_cost(&page, "Slow", &verdict->slow);
    }
    for (size_t i = 0; i < profile->losses.count; i++) {
        page_paragraph(&page, "Loss: ", "%s %s", profile->losses.items[i].name,
                       figure_count(profile->losses.items[i].count).text);
    }
    for (size_t i = 0; i < profile->notes.count; i++) {
        page_paragraph(&page, "Note: ", "%s", profile->notes.items[i]);
    }
}

static enum cli_status verify(int argc, char **argv)
{
    struct emulation emulation = {0};
    struct destination destination = {0};
    const struct cli_group groups[] = {
        {emulation_options, &emulation}, {destination_options, &destination}, {0}};
    const char *path = cli_parse(&verify_command, groups, argc, argv)[0];
    bool wants_profile = destination.path || destination.format;
    destination_protect(destination.path, path);
    destination_prepare(&destination);
    emulation.console.report_is_on_stdout = destination_is_stdout(&destination);
    emulation_open(&emulation, path);
    destination_protect(destination.path, emulation.console.path);
    emulation_protect_inputs(&emulation, destination.path);

    struct error error;
    struct verifier *verifier = verifier_create(emulation.machine, emulation.image, &error);
    if (!verifier) {
        cli_fail("%s", error.text);
    }
    struct profile run = {0};
    emulation_run(&emulation, &run);
    emulation_explain_end(&run);
    enum cli_status status = emulation_status(&run);

    struct verdict *verdict = verifier_finish(verifier, &error);
    if (!verdict) {
        cli_say("%s", error.text);
        status = status == CLI_FINE ? CLI_BAD_INPUT : status;
    } else {
        write_verdict(verdict, wants_profile && !destination.path ? stderr : stdout);
        output_is_sound(stdout); /* a failure is told once the profile is saved */
        status = verdict->differences.count && status != CLI_FIRMWARE_FAULTED ? CLI_CHECK_FAILED
                                                                              : status;
    }
    if (verdict && wants_profile) {
        profile_add_note(&verdict->profile,
                         "The core counted these in an emulator: they are modelled cycles.");
        destination_write(&destination, &verdict->profile, emulation.image);
    }
    verifier_destroy(verifier);
    emulation_close(&emulation);
    profile_free(&run);
    return status;
}

const struct cli_command verify_command = {
    .name = "verify",
    .operands = "FIRMWARE.elf",
    .summary = "Run an instrumented build, and hold the core's numbers against the machine's",
    .examples = "  cycspan verify instrumented.elf\n"
                "  cycspan verify instrumented.elf --cpu m55 --console /dev/null\n"
                "  cycspan verify instrumented.elf --max-cycles 500M -o cores-profile.json\n",
    .main = verify,
};
