/* SPDX-License-Identifier: MIT */
#include "check/check.h"

#include "check/scan.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    /* With their call sites, about as many cycles as a pair of hooks takes. */
    TINY_INSTRUCTIONS = 80,
    MOST_NAMES_SHOWN = 10,
};

#define IDENTIFIER "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_:"

struct checker {
    const struct image *image;
    struct scan scan;
    struct findings *findings;
};

typedef bool selector(const struct scanned_function *function);

static struct finding *add(struct checker *self, bool is_error, char *problem, const char *cure)
{
    struct finding *finding = ARRAY_PUSH(self->findings->list);
    *finding = (struct finding){is_error, problem, cure, NULL};
    return finding;
}

static bool has(const struct checker *self, const char *symbol)
{
    uint64_t address;
    return image_find_symbol(self->image, symbol, &address, NULL);
}

static bool uses(const struct checker *self, const char *name)
{
    uint64_t address;
    const struct image_function *function = image_find_symbol(self->image, name, &address, NULL)
                                                ? image_function_at(self->image, address)
                                                : NULL;
    return function && self->scan.is_reached[function - self->image->functions.items];
}

/* cysp_start leaves each setting as an absolute symbol. */
static uint64_t setting(const struct checker *self, const char *symbol)
{
    uint64_t value = 0;
    image_find_symbol(self->image, symbol, &value, NULL);
    return value;
}

/* The name in the source: no parameters, and no suffix such as .constprop.0. */
static char *source_name(const struct scanned_function *function)
{
    char *name = image_display_name(function->symbol);
    static const char unnamed[] = "(anonymous namespace)::"; /* which GCC spells otherwise */
    char *end;
    while (strncmp(end = name + strcspn(name, ".("), unnamed, strlen(unnamed)) == 0) {
        end += strlen(unnamed);
        memmove(name, end, strlen(end) + 1);
    }
    *end = '\0';
    return name;
}

/* GCC excludes every function whose name holds a listed one, so a name is listed only if it is in
 * none of `others`, the names of the functions that must keep their hooks. */
static void list_functions(const struct checker *self, selector *is_chosen, const char *what,
                           struct finding *finding)
{
    char *others;
    char *flag;
    size_t size;
    FILE *stream = open_memstream(&others, &size);
    for (size_t i = 0; i < self->scan.functions.count; i++) {
        const struct scanned_function *function = &self->scan.functions.items[i];
        if (function->calls[SCAN_ENTER_HOOK] && !is_chosen(function)) {
            char *name = image_display_name(function->symbol);
            fprintf(stream, "%s\n", name);
            free(name);
        }
    }
    fclose(stream);

    size_t chosen = 0;
    size_t listed = 0;
    char *shown = xstrdup("");
    stream = open_memstream(&flag, &size);
    for (size_t i = 0; i < self->scan.functions.count; i++) {
        if (is_chosen(&self->scan.functions.items[i])) {
            char *name = source_name(&self->scan.functions.items[i]);
            if (name[0] && !name[strspn(name, IDENTIFIER)] && !strstr(others, name)) {
                fprintf(stream, "%s%s",
                        listed++ ? "," : "-finstrument-functions-exclude-function-list=", name);
            }
            if (chosen++ < MOST_NAMES_SHOWN) {
                shown = reconcat(shown, shown, chosen > 1 ? ", " : "", name, NULL);
            }
            free(name);
        }
    }
    fclose(stream);
    finding->problem = text_format(
        "%s (%zu): %s%s.%s", what, chosen, shown, chosen > MOST_NAMES_SHOWN ? " and more" : "",
        listed < chosen ? " The flag cannot name them all without excluding other functions too."
                        : "");
    finding->flag = listed ? xstrdup(flag) : NULL;
    free(flag);
    free(shown);
    free(others);
}

static void check_functions(struct checker *self, bool is_error, selector *is_chosen,
                            const char *what)
{
    for (size_t i = 0; i < self->scan.functions.count; i++) {
        if (is_chosen(&self->scan.functions.items[i])) {
            list_functions(self, is_chosen, what,
                           add(self, is_error, NULL,
                               "Mark each with CYSP_NO_INSTRUMENT, or give GCC the flag."));
            return;
        }
    }
}

static bool is_naked(const struct scanned_function *function)
{
    return function->hooks_before_saving_lr;
}

/* A handler keeps its hooks, which take its time away from the function that it interrupts. */
static bool is_tiny(const struct scanned_function *function)
{
    return function->calls[SCAN_ENTER_HOOK] && !function->is_in_table && !is_naked(function) &&
           function->straight_instructions && function->straight_instructions <= TINY_INSTRUCTIONS;
}

static bool uses_other_parts(const struct checker *self)
{
    static const char *const marks[] = {"cysp_iteration_begin", "cysp_sample_at",
                                        "cysp_snapshot_mark", "cysp_operators_open",
                                        "cysp_counter_list"};
    bool is_used = false;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        is_used |= uses(self, marks[i]);
    }
    return is_used;
}

static void check_recording(struct checker *self)
{
    const struct scan *scan = &self->scan;
    bool has_hooks = scan->callers[SCAN_ENTER_HOOK];
    bool has_counts = scan->callers[SCAN_MCOUNT];
    bool needs_start = has_hooks || uses(self, "cysp_sample_at") ||
                       uses(self, "cysp_iteration_begin") ||
                       (has_counts && !uses(self, "cysp_call_counts_start"));
    if (scan->callers[SCAN_PLAIN_MCOUNT]) {
        add(self, true, xstrdup("-pg calls plain mcount, which keeps no argument registers."),
            "Give Clang -meabi gnu as well, so that it calls __gnu_mcount_nc.");
    } else if (!has_hooks && !has_counts && !uses_other_parts(self)) {
        add(self, true, xstrdup("No function is instrumented, so nothing would be recorded."),
            "Compile the code of interest with -finstrument-functions, or with -pg to count calls. "
            "Clang emits nothing for plain -pg: give it -meabi gnu -Xclang -pg. 'cycspan run' "
            "needs neither.");
    } else if (has_hooks && !has(self, "cysp_enter_slow") && !has(self, "cysp_trace")) {
        add(self, true, xstrdup("The function hooks are missing, or are not cycspan's."),
            "Compile core/src with CYSP_CFG_ENABLE at 1, remove any other "
            "__cyg_profile_func_enter, and with LTO link with -Wl,-u,__cyg_profile_func_enter.");
    } else if (has_counts && !has(self, "cysp_count_call")) {
        add(self, true, xstrdup("__gnu_mcount_nc is missing, or is not cycspan's."),
            "Compile the .S file in core/src too, and remove any other definition.");
    } else if (needs_start && !uses(self, "cysp_start")) {
        add(self, true, xstrdup("Nothing calls cysp_start, so nothing would be recorded."),
            "Call it once the core clock is set up.");
    }
}

static void check_size(struct checker *self, enum scan_target hook, const char *symbol,
                       const char *macro)
{
    uint64_t room = setting(self, symbol);
    uint64_t wanted = 1;
    while (wanted < self->scan.callers[hook]) {
        wanted *= 2;
    }
    if (room && self->scan.callers[hook] > room) {
        add(self, false,
            text_format("%zu functions are instrumented, and the table has room for %" PRIu64 ".",
                        self->scan.callers[hook], room),
            "If more than that run, the rest are lost. Instrument fewer, or build the core with "
            "the flag.")
            ->flag = text_format("-D%s=%" PRIu64, macro, wanted);
    }
}

static void check_tick(struct checker *self)
{
    enum image_architecture architecture = self->image->architecture;
    if (!self->scan.callers[SCAN_ENTER_HOOK] || uses(self, "cysp_tick")) {
        return;
    }
    const char *limit = architecture == IMAGE_ARMV6_M || architecture == IMAGE_ARMV8_M_BASELINE
                            ? "one period of SysTick, which is this core's clock"
                        : setting(self, "cysp_setting_narrow_events")
                            ? "65,536 events"
                            : "2^32 cycles, 26 s at 168 MHz";
    add(self, false,
        text_format("Nothing calls cysp_tick, so a stretch with no hook is counted short if it "
                    "outlasts %s.",
                    limit),
        "Call it from SysTick's handler.");
}

/* The two largest tables stand for all that is linked in vain. */
static void check_unused_parts(struct checker *self)
{
    if (has(self, "cysp_sampler") && !uses(self, "cysp_sample_at") && has(self, "cysp_mcount") &&
        !self->scan.callers[SCAN_MCOUNT]) {
        add(self, false,
            xstrdup("Parts of the core that nothing uses are linked, and take RAM and flash."),
            "Compile the core with -ffunction-sections -fdata-sections, and link with those and "
            "the flag.")
            ->flag = xstrdup("-Wl,--gc-sections");
    }
}

static bool has_code(const struct image *image)
{
    for (size_t i = 0; i < image->functions.count; i++) {
        if (image_section_bytes(image, image->functions.items[i].address, 2)) {
            return true;
        }
    }
    return false;
}

bool check_image(const struct image *image, struct findings *findings, struct error *error)
{
    if (image->architecture == IMAGE_FOREIGN || image->architecture == IMAGE_ARM_NOT_M) {
        return error_set(error, "%s is not Cortex-M firmware: give the ELF that goes on the chip",
                         image->path);
    }
    struct checker self = {.image = image, .findings = findings};
    if (!image->functions.count) {
        return error_set(error, "%s has no symbols: give the ELF as it was before stripping",
                         image->path);
    }
    if (!has_code(image)) {
        return error_set(error, "%s has symbols but no code: give the ELF that goes on the chip",
                         image->path);
    }
    scan_image(image, &self.scan);
    findings->hooked_functions = self.scan.callers[SCAN_ENTER_HOOK];
    findings->counted_functions = self.scan.callers[SCAN_MCOUNT];
    check_functions(&self, true, is_naked,
                    "Naked functions are instrumented, and the hook destroys their return address");
    check_recording(&self);
    check_size(&self, SCAN_ENTER_HOOK, "cysp_setting_functions", "CYSP_CFG_FUNCTIONS");
    check_size(&self, SCAN_MCOUNT, "cysp_setting_call_counts", "CYSP_CFG_CALL_COUNTS");
    check_tick(&self);
    check_unused_parts(&self);
    check_functions(&self, false, is_tiny,
                    "These functions cost less than their hooks, which slow the firmware and blur "
                    "their callers' figures");
    free(self.scan.functions.items);
    free(self.scan.is_reached);
    return true;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++) {
        free(findings->list.items[i].problem);
        free(findings->list.items[i].flag);
    }
    free(findings->list.items);
}
