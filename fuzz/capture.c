/* SPDX-License-Identifier: MIT */
/* The capture reader. Each line of input that starts with a digit gets the mark and a true
 * checksum, or no mutation would get past that. The log must give one result however it is cut into
 * pieces, and whatever surrounds its lines. One that begins with "elf" is read with an image. */
#include "capture/capture.h"
#include "cli/input.h"
#include "readers.h"
#include "support/text.h"

#include <ctype.h>

#include <libiberty/libiberty.h>
#include <zlib.h>

struct reading {
    struct profile profile;
    struct error error;
    bool is_read;
};

static struct image *saved_image;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    saved_image = image_open(PROJECT_ROOT "/tests/saved/1/timeline.elf", &(struct error){0});
    EXPECT(saved_image);
    return 0;
}

/* Half of all mutations replace one field, and so leave its line whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    char *text = xmemdup(data, size, size + 1);
    const char *blank = pick(&seed, 2) ? strchr(text + pick(&seed, size + 1), ' ') : NULL;
    if (blank) {
        char *rest;
        uint64_t number = vary_number(strtoull(blank, &rest, 16), &seed);
        char *varied = text_format("%.*s %" PRIx64 "%s", (int)(blank - text), text, number, rest);
        size = MIN(strlen(varied), most);
        memcpy(data, varied, size);
        free(varied);
    }
    free(text);
    return blank ? size : LLVMFuzzerMutate(data, size, most);
}

static struct image *image_for(const uint8_t *data, size_t size)
{
    return size >= 3 && memcmp(data, "elf", 3) == 0 ? saved_image : NULL;
}

static char *make_log(const char *text, size_t size, const char *line_end, size_t *log_size)
{
    char *log = NULL;
    FILE *stream = open_memstream(&log, log_size);
    while (size) {
        const char *newline = memchr(text, '\n', size);
        size_t length = newline ? (size_t)(newline - text) : size;
        bool is_signed = isdigit((unsigned char)*text);
        fputs(is_signed ? "@cysp" : "", stream);
        fwrite(text, 1, length, stream);
        if (is_signed) {
            uLong crc = crc32(0, (const Bytef *)"@cysp", 5);
            fprintf(stream, "*%08lx", crc32(crc, (const Bytef *)text, (uInt)length));
        }
        fputs(line_end, stream);
        length += newline != NULL;
        text += length;
        size -= length;
    }
    fclose(stream);
    return log;
}

static struct reading read_log(const uint8_t *data, size_t size, const char *line_end, size_t piece)
{
    struct reading reading = {0};
    size_t log_size = 0;
    char *log = make_log((const char *)data, size, line_end, &log_size);
    struct capture *capture = capture_create();
    for (size_t at = 0; at < log_size; at += piece) {
        capture_feed(capture, log + at, MIN(piece, log_size - at));
    }
    reading.is_read =
        capture_finish(capture, "log", image_for(data, size), &reading.profile, &reading.error);
    capture_destroy(capture);
    free(log);
    return reading;
}

static void check_summary(const struct capture_summary *summary)
{
    EXPECT(summary->place && summary->lines);
}

/* As `report` does, which must first tell a log from JSON and from memory. */
static void read_as_file(const uint8_t *data, size_t size, const struct reading *plain)
{
    size_t log_size = 0;
    char *log = make_log((const char *)data, size, "\n", &log_size);
    const char *path = scratch_file(log, log_size);
    const struct image *image = image_for(data, size);
    struct profile profile = {0};
    struct error error = {0};
    bool is_read = input_read(path, image, NULL, &(struct capture_request){0}, &profile, &error);
    check_outcome(is_read, &error);
    if (plain->is_read && !strstr(error.text, "memory dump")) {
        EXPECT(is_read);
        require_same_profile(&plain->profile, &profile);
    }
    profile_free(&profile);

    /* --dump 1 to 3, or --list-dumps */
    const struct capture_request request = {size % 4, size % 4 ? NULL : check_summary};
    error = (struct error){0};
    check_outcome(input_read(path, image, NULL, &request, &profile, &error), &error);
    profile_free(&profile);
    free(log);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reading plain = read_log(data, size, "\n", SIZE_MAX / 2);
    struct reading noisy = read_log(data, size, "\r\n[12:00:00.000] other output\r\n", 7);
    REQUIRE(plain.is_read, ==, noisy.is_read);
    REQUIRE(plain.is_read, ==, !plain.error.text[0]);
    REQUIRE(strcmp(plain.error.text, noisy.error.text) == 0, ==, true);
    read_as_file(data, size, &plain);
    uint64_t cycles = 0;
    for (size_t i = 0; i < plain.profile.functions.count; i++) {
        const struct profile_function *row = &plain.profile.functions.items[i];
        EXPECT(row->samples || row->self_cycles <= row->total_cycles);
        cycles += row->self_cycles;
    }
    REQUIRE(cycles, ==, plain.profile.cycles);
    if (plain.is_read) {
        require_same_profile(&plain.profile, &noisy.profile);
        check_profile(&plain.profile, image_for(data, size));
    }
    profile_free(&noisy.profile);
    return 0;
}
