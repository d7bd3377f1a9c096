/* SPDX-License-Identifier: MIT */
/* Chip files. One that is accepted then runs firmware that uses each register that it names. */
#include "machine/chip/reader.h"
#include "machine/machine.h"
#include "readers.h"

#include <libiberty/libiberty.h>

enum {
    MOST_ACCESSES = 200,
    CYCLES = 5000
};

struct program {
    uint16_t code[10];
    struct access {
        uint32_t address, value;
    } accesses[MOST_ACCESSES + 1];
    uint32_t count;
};

static void use_field(struct program *program, struct chip_field field)
{
    if (field.mask && program->count < MOST_ACCESSES) {
        uint32_t lowest_bits = field.mask & 3U << chip_shift(field);
        program->accesses[program->count++] = (struct access){field.address, lowest_bits};
    }
}

static void use_values(struct program *program, const struct chip_value *values)
{
    for (size_t key = 0; key < CHIP_KEYS; key++) {
        use_field(program, values[key].field);
    }
}

static struct image *make_firmware(const struct chip *chip)
{
    struct program program = {{
                                  0xA004, /* start: adr r0, accesses */
                                  0xC806, /* next: ldm r0!, {r1, r2} */
                                  0x2900, /* cmp r1, #0 */
                                  0xD0FB, /* beq start */
                                  0x680B, /* ldr r3, [r1] */
                                  0x431A, /* orrs r2, r3 */
                                  0x600A, /* str r2, [r1] */
                                  0xE7F8, /* b next */
                              },
                              .count = 0};
    use_values(&program, chip->values);
    for (size_t i = 0; i < chip->uarts.count; i++) {
        use_values(&program, chip->uarts.items[i].values);
    }
    for (size_t i = 0; i < chip->timers.count; i++) {
        use_values(&program, chip->timers.items[i].values);
    }
    for (size_t i = 0; i < chip->rules.count; i++) {
        use_field(&program, chip->rules.items[i].target);
    }
    const struct chip_memory *flash = chip_find_memory(chip, CHIP_FLASH);
    const struct chip_memory *ram = chip_find_memory(chip, CHIP_RAM);
    return scratch_image(flash ? flash->start : 0, ram ? ram->start + ram->size : 0x20001000,
                         &program, sizeof program);
}

static void run_on(const struct chip *chip)
{
    struct image *image = make_firmware(chip);
    machine_name_functions(image, chip);
    const struct machine_options options = {
        .chip = chip,
        .max_cycles = CYCLES,
        .uart_input = chip->uarts.count ? (const uint8_t *)"input" : NULL,
        .uart_input_size = chip->uarts.count ? strlen("input") : 0,
    };
    struct error error = {0};
    struct machine *machine = machine_create(image, &options, &error);
    if (check_outcome(machine, &error)) {
        struct profile profile = {0};
        machine_run(machine, &profile);
        check_profile(&profile, image);
    }
    machine_destroy(machine);
    image_close(image);
}

static bool read_chip(struct chip *chip, const void *bytes, size_t size, struct error *error)
{
    char *text = xmemdup(bytes, size, size + 1);
    chip->name = xstrdup("chip");
    bool is_read = check_outcome(reader_read_text(chip, chip->name, text, size, error), error);
    free(text);
    return is_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t resaved_size;
    char *resaved = resave_text(data, size, &resaved_size);
    struct chip chip = {0};
    struct chip twin = {0};
    struct error error = {0};
    struct error twin_error = {0};
    bool is_read = read_chip(&chip, data, size, &error);
    REQUIRE(read_chip(&twin, resaved, resaved_size, &twin_error), ==, is_read);
    EXPECT(strcmp(error.text, twin_error.text) == 0);
    EXPECT(memcmp(chip.values, twin.values, sizeof chip.values) == 0);
    REQUIRE(chip.rules.count, ==, twin.rules.count);
    if (is_read) {
        run_on(&chip);
    }
    chip_free(&chip);
    chip_free(&twin);
    free(resaved);
    return 0;
}
