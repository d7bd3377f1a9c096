/* SPDX-License-Identifier: MIT */
/* Firmware files: ELF, Intel HEX and raw. One that opens is searched, checked and loaded into a
 * machine. Any other input is also written out as HEX records, which must give the same bytes. */
#include "check/check.h"
#include "machine/machine.h"
#include "machine/vectors.h"
#include "readers.h"

#include <ctype.h>
#include <elf.h>

#include <libiberty/libiberty.h>
#include <zlib.h>

enum {
    HEX_BASE = 0x0800FFC0, /* so that the records cross from one 64 KiB to the next */
    RECORD_BYTES = 16
};

/* Puts right the length and checksum of a line that is a colon and pairs of digits. */
static void mend_record(char *line, size_t size)
{
    size_t count = size / 2;
    unsigned sum = 0;
    for (size_t i = 0; line[0] == ':' && count >= 5 && i < count; i++) {
        char digits[3] = {line[1 + 2 * i], line[2 + 2 * i]};
        size_t byte = i == 0 ? count - 5 : i == count - 1 ? -sum % 256 : strtoul(digits, NULL, 16);
        snprintf(digits, sizeof digits, "%02X", (uint8_t)byte);
        memcpy(line + 1 + 2 * i, digits, 2);
        sum += (uint8_t)byte;
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    /* An ELF's offsets survive only if nothing moves. */
    if (seed % 8 && size > sizeof(Elf32_Ehdr) && memcmp(data, ELFMAG, SELFMAG) == 0) {
        LLVMFuzzerMutate(data + seed / 8 % (size - 3), 4, 4);
        return size;
    }
    size = LLVMFuzzerMutate(data, size, most);
    for (struct input input = {data, data + size};
         seed % 8 && data[0] == ':' && has_more(&input);) {
        struct input line = take_line(&input);
        if (input_size(line) % 2) {
            mend_record((char *)line.next, input_size(line));
        }
    }
    return size;
}

static void search(struct image *image)
{
    struct image_frames frames = {0};
    for (size_t i = 0; i < image->functions.count; i++) {
        const struct image_function *function = &image->functions.items[i];
        EXPECT(i == 0 || function[-1].address < function->address);
        const struct image_function *found = image_function_at(image, function->address);
        EXPECT(!function->size || found == function);
        free(image_display_name(function));
        const char *file;
        uint32_t line;
        EXPECT(!image_source_line(image, function->address, &file, &line) || file);
        EXPECT(!image_definition_line(image, function->address, &file, &line) || file);
        for (uint64_t offset = 0; offset < MIN(function->size, 64); offset += 2) {
            image_frames_at(image, function->address + offset, &frames);
            EXPECT(!frames.list.count || !ARRAY_LAST(frames.list).inlined);
        }
    }
    free(frames.list.items);
}

/* A machine costs far more than all the rest, so each layout of pages gets one only once. */
static bool is_new_layout(const struct image *image)
{
    static bool seen[1 << 20];
    struct vectors vectors = {0};
    vectors_find(image, &vectors);
    uint64_t hash = vectors.initial_sp >> 20 | (uint64_t)image->architecture << 32;
    for (size_t i = 0; i < image->segments.count; i++) {
        const struct image_segment *segment = &image->segments.items[i];
        const uint64_t facts[] = {segment->load_address >> 12, segment->run_address >> 12,
                                  segment->file_size >> 12, segment->memory_size >> 12,
                                  segment->writable + 2U * segment->executable};
        hash = crc32(hash ^ hash >> 32, (const Bytef *)facts, sizeof facts);
    }
    bool is_new = !seen[hash % COUNT_OF(seen)];
    seen[hash % COUNT_OF(seen)] = true;
    return is_new;
}

static void load(struct image *image)
{
    static const struct chip no_chip;
    machine_name_functions(image, &no_chip);
    search(image);
    struct findings findings = {0};
    struct error error = {0};
    check_outcome(check_image(image, &findings, &error), &error);
    findings_free(&findings);
    if (!is_new_layout(image)) {
        return;
    }
    error = (struct error){0};
    struct machine *machine =
        machine_create(image, &(struct machine_options){.chip = &no_chip}, &error);
    check_outcome(machine, &error);
    machine_destroy(machine);
}

static void write_record(FILE *stream, uint32_t address, unsigned type, const uint8_t *bytes,
                         size_t size)
{
    size_t sum = size + address + (address >> 8) + type;
    fprintf(stream, ":%02zx%04x%02x", size, address & 0xFFFF, type);
    for (size_t i = 0; i < size; i++) {
        fprintf(stream, "%02x", bytes[i]);
        sum += bytes[i];
    }
    fprintf(stream, "%02zx\r\n", -sum % 256);
}

/* The records are written last first. */
static void check_as_hex(const uint8_t *data, size_t size)
{
    char *text = NULL;
    size_t text_size = 0;
    FILE *stream = open_memstream(&text, &text_size);
    for (size_t end = size, at; end; end = at) {
        at = (end - 1) / RECORD_BYTES * RECORD_BYTES;
        uint32_t address = HEX_BASE + (uint32_t)at;
        write_record(stream, 0, 4, (uint8_t[]){address >> 24, address >> 16 & 0xFF}, 2);
        write_record(stream, address, 0, data + at, end - at);
    }
    write_record(stream, 0, 1, NULL, 0);
    fclose(stream);
    struct image *image =
        image_open_firmware(scratch_file(text, text_size), NULL, &(struct error){0});
    EXPECT(image && image->segments.count == 1);
    REQUIRE(image->segments.items[0].load_address, ==, HEX_BASE);
    REQUIRE(image->segments.items[0].file_size, ==, size);
    EXPECT(memcmp(image->segments.items[0].bytes, data, size) == 0);
    image_close(image);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = scratch_file(data, size);
    struct error error = {0};
    struct image *image = image_open_firmware(path, NULL, &error);
    if (!check_outcome(image, &error) && strstr(error.text, "--base")) {
        error = (struct error){0};
        image = image_open_firmware(path, &(uint32_t){0x08004000}, &error);
        check_outcome(image, &error);
    }
    if (image) {
        load(image);
    } else if (size) {
        check_as_hex(data, MIN(size, 128));
    }
    image_close(image);
    return 0;
}
