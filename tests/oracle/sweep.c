/* SPDX-License-Identifier: MIT */
/* Runs firmware under `verify`, and strikes it with an exception between two instructions.
 *
 *     sweep trace FIRMWARE.elf CPU     a line "NUMBER ADDRESS PRIORITY" for each instruction from
 *                                      `sweep_begins` to `sweep_ends`, but for `sweep_waits`
 *     sweep strike FIRMWARE.elf CPU    reads lines "NUMBER EXCEPTION", in order of number
 *
 * Each strike runs on to the end in a process of its own, and gives a record, which begins with
 * "\fNUMBER EXCEPTION ADDRESS". The run with no strike comes last, as "\f0 0 0". In a record,
 * "wrong TEXT" is a breach, "own WORD..." the array `sweep_own`, and "dump JSON" a dump. */
#include "capture/capture.h"
#include "machine/observer.h"
#include "profile/json.h"
#include "profile/names.h"
#include "verify/verify.h"

#include <cycspan_sim.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_CYCLES = 10000000,
    MOST_SECONDS = 20, /* for one strike, on a busy host */
    END_OF_DUMP = '\v' /* from the firmware */
};

static struct image *image;
static struct capture *capture;
static ARRAY(void *) dumps; /* captures that are whole */
static uint64_t begins, ends, waits;
static struct {
    uint64_t number;
    unsigned exception;
} request;
static bool is_tracing, is_strike;

static void on_console(void *user, const void *bytes, size_t size)
{
    (void)user;
    capture = capture ? capture : capture_create();
    if (size == 1 && *(const char *)bytes == END_OF_DUMP) {
        *ARRAY_PUSH(dumps) = capture;
        capture = NULL;
    } else {
        capture_feed(capture, bytes, size);
    }
}

static void read_request(void)
{
    char line[64];
    char *rest = line;
    request.number = fgets(line, sizeof line, stdin) ? strtoull(line, &rest, 10) : UINT64_MAX;
    request.exception = rest == line ? 0 : (unsigned)strtoul(rest, NULL, 10);
}

static void strike(struct machine *machine, uint32_t address)
{
    printf("\f%" PRIu64 " %u %" PRIu32 "\n", request.number, request.exception, address);
    fflush(stdout);
    pid_t child = fork();
    int status = -1;
    if (child == 0) {
        is_strike = true;
        alarm(MOST_SECONDS);
        cysp_sim_pend(machine_sim(machine), request.exception);
    } else if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
        printf("\nwrong its process ended with the status %#x\n", (unsigned)status);
    }
}

/* Both modes step alike, since firmware that pends an exception takes it sooner when stepped. */
static void step(struct machine_alarm *ringing, struct machine *machine, uint32_t address)
{
    static bool has_begun;
    has_begun |= address == begins;
    if (is_tracing && has_begun) {
        printf("%" PRIu64 " %" PRIu32 " %d\n", ringing->instructions, address,
               machine_priority(machine));
    }
    while (!is_tracing && request.number == ringing->instructions) {
        strike(machine, address);
        if (is_strike) {
            return;
        }
        read_request();
    }
    if (address != ends) {
        ringing->instructions += address == waits ? 2ULL * machine_register(machine, 0) : 1;
    }
}

static void write_verdict(struct verifier *verifier)
{
    struct error error;
    const struct verdict *verdict = verifier_finish(verifier, &error);
    if (!verdict) {
        printf("unverified %s\n", error.text);
    }
    for (size_t i = 0; verdict && i < verdict->differences.count; i++) {
        const struct verify_difference *difference = &verdict->differences.items[i];
        printf("wrong in dump %" PRIu64 ", %s of %s: %" PRIu64 " should be %s %" PRIu64 "\n",
               verdict->dumps, difference->quantity, difference->function, difference->reported,
               difference->rule, difference->truth);
    }
}

static void write_own_counts(struct machine *machine)
{
    uint64_t address = 0;
    uint64_t size = 0;
    image_find_symbol(image, "sweep_own", &address, &size);
    printf("own");
    for (uint32_t at = 0, word = 0; at < size; at += sizeof word) {
        machine_read_memory(machine, (uint32_t)address + at, &word, sizeof word);
        printf(" %" PRIu32, word);
    }
    printf("\n");
}

static void write_dump(struct capture *dump)
{
    struct profile profile = {0};
    struct error error;
    if (!capture_finish(dump, "the console", image, &profile, &error)) {
        printf("wrong %s\n", error.text);
        return;
    }
    profile_name_functions(&profile, image);
    printf("dump ");
    profile_write_json(&profile, stdout);
    profile_free(&profile);
}

/* So that no strike has to. */
static void read_debug_information(void)
{
    struct profile profile = {0};
    for (size_t i = 0; i < image->functions.count; i++) {
        profile_add_function(&profile, NULL, image->functions.items[i].address);
    }
    profile_name_functions(&profile, image);
    profile_free(&profile);
}

static void run(struct machine *machine)
{
    static struct profile profile;
    struct error error;
    struct verifier *verifier = is_tracing ? NULL : verifier_create(machine, image, &error);
    machine_run(machine, &profile);
    printf("%s", is_strike ? "" : "\f0 0 0\n");
    if (profile.end != PROFILE_END_WHOLE || profile.cycles >= MOST_CYCLES) {
        printf("wrong %s\n", profile.end_reason);
    }
    if (verifier) {
        write_verdict(verifier);
    } else {
        printf("unverified\n");
    }
    write_own_counts(machine);
    for (size_t i = 0; i < dumps.count; i++) {
        write_dump(dumps.items[i]);
    }
}

int main(int argc, char **argv)
{
    struct error error = {"usage: sweep trace|strike FIRMWARE.elf CPU"};
    static struct chip chip;
    chip.values[CHIP_CACHE_MONITOR].number = CYSP_SIM_CACHE_APOLLO4;
    image = argc == 4 ? image_open(argv[2], &error) : NULL;
    struct machine_options options = {.chip = &chip,
                                      .cpu = image ? argv[3] : NULL,
                                      .max_cycles = MOST_CYCLES,
                                      .console = on_console};
    struct machine *machine = image ? machine_create(image, &options, &error) : NULL;
    if (!machine) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    image_find_symbol(image, "sweep_begins", &begins, NULL);
    image_find_symbol(image, "sweep_ends", &ends, NULL);
    image_find_symbol(image, "sweep_waits", &waits, NULL);
    is_tracing = strcmp(argv[1], "trace") == 0;
    if (!is_tracing) {
        read_debug_information();
        read_request();
    }
    machine_set_alarm(machine, &(struct machine_alarm){.ring = step});
    run(machine);
    fflush(stdout);
    _exit(EXIT_SUCCESS); /* a strike must not rewind the requests that it shares */
}
