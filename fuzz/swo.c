/* SPDX-License-Identifier: MIT */
/* Raw SWO. The first byte chooses the options, and whether there is an image. */
#include "capture/swo.h"
#include "readers.h"

static struct image *image;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    static const uint8_t code[256];
    image = scratch_image(0, 0x20001000, code, sizeof code);
    image_add_function(image, strdup("first"), 0x100, 0x40);
    image_add_function(image, strdup("second"), 0x180, 0x80);
    image_sort_functions(image);
    return 0;
}

static void count_text(void *user, const void *bytes, size_t size)
{
    (void)bytes;
    *(size_t *)user += size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) {
        return 0;
    }
    size_t text_size = 0;
    const struct swo_options options = {
        .sample_period = data[0] & 1 ? 16384 : 0,
        .prescaler = data[0] & 2 ? 64 : 0,
        .clock_hz = data[0] & 4 ? 168000000 : 0,
        .console = count_text,
        .user = &text_size,
    };
    struct image *symbols = data[0] & 8 ? image : NULL;
    struct profile profile = {0};
    struct error error = {0};
    FILE *stream = fmemopen((void *)(data + 1), size - 1, "r");
    if (check_outcome(swo_read(stream, "swo", symbols, &options, &profile, &error), &error)) {
        uint64_t cycles = 0;
        uint64_t samples = 0;
        for (size_t i = 0; i < profile.functions.count; i++) {
            cycles += profile.functions.items[i].self_cycles;
            samples += profile.functions.items[i].samples;
        }
        REQUIRE(cycles, ==, profile.cycles);
        REQUIRE(2 * samples + text_size, <, size);
        check_profile(&profile, symbols);
    }
    profile_free(&profile);
    fclose(stream);
    return 0;
}
