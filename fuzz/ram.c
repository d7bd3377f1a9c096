/* SPDX-License-Identifier: MIT */
/* Memory dumps. The first byte chooses a build of firmware/busy.c and a moment of its run. Each
 * four after it damage that memory, as `damage` says, so inputs outlast changes to the core's
 * layout. */
#include "machine/observer.h"
#include "ram/file.h"
#include "ram/state.h"
#include "readers.h"
#include "support/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

enum {
    MOMENTS = 8,
    FIRST_MOMENT = 100000,
    BETWEEN_MOMENTS = 1777,
    RAM = 0x20000000,
    MOST_WORDS = 4096,
};

struct memory {
    uint32_t words[MOST_WORDS];
    size_t count;
};

static struct build {
    const char *file;
    struct image *image;
    struct memory moments[MOMENTS];
    struct ram_state state;
    struct ram_ranges ranges;
    uint32_t signature_address;
} builds[] = {{.file = "ram_functions.elf"}, {.file = "ram_trace.elf"}};

/* The images never change, and searching their symbols would take most of each input's time. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap names these */
__typeof__(ram_find_state) __real_ram_find_state, __wrap_ram_find_state;
__typeof__(ram_signature_address) __real_ram_signature_address, __wrap_ram_signature_address;

static void search_once(struct build *build)
{
    build->state.image = build->image;
    EXPECT(__real_ram_find_state(&build->state, &build->ranges, &(struct error){0}));
    build->signature_address = __real_ram_signature_address(build->image);
}

bool __wrap_ram_find_state(struct ram_state *state, struct ram_ranges *ranges, struct error *error)
{
    (void)error;
    const struct build *build = &builds[state->image != builds[0].image];
    const struct ram_source *source = state->source;
    *state = build->state;
    state->source = source;
    for (size_t i = 0; i < build->ranges.list.count; i++) {
        *ARRAY_PUSH(ranges->list) = build->ranges.list.items[i];
    }
    return true;
}

uint32_t __wrap_ram_signature_address(const struct image *image)
{
    return builds[image != builds[0].image].signature_address;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void halt_at(struct image *image, uint64_t cycles, struct memory *memory)
{
    static const struct chip no_chip;
    const struct machine_options options = {.chip = &no_chip, .max_cycles = cycles};
    struct machine *machine = machine_create(image, &options, &(struct error){0});
    struct profile profile = {0};
    machine_run(machine, &profile);
    uint64_t end = 0;
    EXPECT(profile.end == PROFILE_END_WHOLE &&
           image_find_symbol(image, "board_bss_end", &end, NULL));
    memory->count = (end - RAM) / sizeof(uint32_t);
    REQUIRE(memory->count, <=, MOST_WORDS);
    machine_read_memory(machine, RAM, memory->words, end - RAM);
    profile_free(&profile);
    machine_destroy(machine);
}

/* The firmware lies beside this program. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    char *program = strdup(**argv);
    const char *folder = dirname(program);
    for (struct build *build = builds; build != builds + COUNT_OF(builds); build++) {
        char *path = text_format("%s/%s", folder, build->file);
        build->image = image_open(path, &(struct error){0});
        EXPECT(build->image);
        search_once(build);
        for (unsigned i = 0; i < MOMENTS; i++) {
            halt_at(build->image, FIRST_MOMENT + i * BETWEEN_MOMENTS, &build->moments[i]);
        }
        free(path);
    }
    free(program);
    return 0;
}

static void damage(struct memory *memory, struct input *input)
{
    unsigned action = take_byte(input);
    size_t index = take_number(input, 2) % memory->count;
    uint32_t argument = take_byte(input);
    uint32_t *word = &memory->words[index];
    switch (action % 8) {
    case 0:
        *word = argument;
        break;
    case 1:
        *word = ~argument;
        break;
    case 2:
        *word += (uint32_t)(int8_t)argument * (1 + action / 8);
        break;
    case 3:
        *word = memory->words[(index + argument) % memory->count];
        break;
    case 4:
        *word = RAM + 4 * (uint32_t)index - argument * (1 + action / 8);
        break;
    case 5:
        memory->count = action == 5 ? index + 1 : memory->count;
        break;
    default:
        *word ^= argument << action / 8;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, data + size};
    unsigned choice = take_byte(&input);
    const struct build *build = &builds[choice % COUNT_OF(builds)];
    struct memory memory = build->moments[choice / COUNT_OF(builds) % MOMENTS];
    while (has_more(&input)) {
        damage(&memory, &input);
    }
    int file = open(scratch_file(memory.words, memory.count * sizeof(uint32_t)), O_RDONLY);
    struct profile profile = {0};
    struct error error = {0};
    bool is_read =
        ram_file_has_core(file) &&
        check_outcome(ram_file_read(file, "ram", build->image, &profile, &error), &error);
    EXPECT(is_read || size > 1);
    if (is_read) {
        check_profile(&profile, build->image);
    }
    close(file);
    return 0;
}
