/* SPDX-License-Identifier: MIT */
/* A log may begin with anything, even JSON, and a pipe cannot be rewound. So the input is tried as
 * JSON, which a log fails within a line or so, and what that took is replayed to the log's reader.
 */
#include "cli/input.h"

#include "profile/json.h"
#include "ram/file.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

#define UTF8_BOM "\xef\xbb\xbf"

enum {
    MOST_LEADING_BLANKS = 1 << 20,
    MOST_REPLAYED = 4 << 20, /* an object that runs on past this is not the start of a log */
    MOST_PROFILE_GIB = 1,
    MOST_LOG_GIB = 64,
};

struct input {
    const char *name;
    FILE *stream;
    const struct capture_request *request;
    int failure; /* errno of a failed read */
    bool is_object, is_too_long_to_replay;
    uint64_t size; /* of a plain file, or else what the JSON parser has read so far */
    uint64_t parsed;
    FILE *recorder;
    char *taken; /* by the JSON parser; valid once the recorder is closed */
    size_t taken_size, replayed;
};

static size_t read_on(struct input *input, void *buffer, size_t size)
{
    size = fread(buffer, 1, size, input->stream);
    if (ferror(input->stream) && !input->failure) {
        input->failure = errno;
    }
    return size;
}

static bool is_too_large_for_a_profile(const struct input *input)
{
    return input->is_too_long_to_replay && input->size > (uint64_t)MOST_PROFILE_GIB << 30;
}

static size_t feed_parser(void *buffer, size_t size, void *user)
{
    struct input *input = user;
    bool is_first = ftell(input->recorder) == 0;
    size = read_on(input, buffer, size);
    input->is_too_long_to_replay = ftell(input->recorder) > MOST_REPLAYED;
    input->parsed += size;
    input->size = MAX(input->size, input->parsed);
    if (is_too_large_for_a_profile(input)) {
        return (size_t)-1;
    }
    fwrite(buffer, 1, input->is_too_long_to_replay ? 0 : size, input->recorder);
    if (is_first && size >= strlen(UTF8_BOM) && memcmp(buffer, UTF8_BOM, strlen(UTF8_BOM)) == 0) {
        memset(buffer, ' ', strlen(UTF8_BOM));
    }
    /* A profile is an object. A log may be saved as one array, which must not be held in memory. */
    const char *first = buffer;
    const char *end = first + size;
    while (!input->is_object && first != end && isspace((unsigned char)*first)) {
        first++;
    }
    input->is_object = input->is_object || (first != end && *first == '{');
    if (!input->is_object && (first != end || ftell(input->recorder) > MOST_LEADING_BLANKS)) {
        return (size_t)-1;
    }
    return size;
}

static ssize_t replay(void *user, char *buffer, size_t size)
{
    struct input *input = user;
    if (input->replayed == input->taken_size) {
        return (ssize_t)read_on(input, buffer, size);
    }
    size = MIN(size, input->taken_size - input->replayed);
    memcpy(buffer, input->taken + input->replayed, size);
    input->replayed += size;
    return (ssize_t)size;
}

static bool check_saved(const struct input *input, const struct image *image,
                        const struct profile *profile, struct error *error)
{
    if (input->request->place || input->request->list) {
        return error_set(error, "%s is a saved profile: --dump and --list-dumps are for a log",
                         input->name);
    }
    if (image && profile->build &&
        (!image->build_id || strcmp(profile->build, image->build_id) != 0)) {
        return error_set(error,
                         "%s is from build %s, which %s is not: give the ELF that ran, or no --elf",
                         input->name, profile->build, image->path);
    }
    return true;
}

static bool starts_with(const struct input *input, const char *magic)
{
    return input->taken_size >= strlen(magic) && memcmp(input->taken, magic, strlen(magic)) == 0;
}

static bool has_taken(const struct input *input, const char *text)
{
    return memmem(input->taken, input->taken_size, text, strlen(text)) != NULL;
}

/* When no dump was found, the start of the file may show what it was meant to be. */
static void explain_failure(const struct input *input, const json_error_t *syntax,
                            struct error *error)
{
    if (input->taken_size == 0) {
        error_set(error, "%s is empty: give a log that holds a dump, or a saved profile",
                  input->name);
    } else if (starts_with(input, ELFMAG)) {
        error_set(error, "%s is firmware, not a log: profile it with 'cycspan run'", input->name);
    } else if (starts_with(input, "\xff\xfe{")) {
        error_set(error, "%s is in UTF-16: save it as UTF-8, as -o does", input->name);
    } else if (is_too_large_for_a_profile(input)) {
        error_set(error,
                  "%s is above the limit of %d GiB for a saved profile: profile less at once",
                  input->name, MOST_PROFILE_GIB);
    } else if (input->is_too_long_to_replay ||
               (has_taken(input, "\"schema\"") && has_taken(input, "\"clock_hz\""))) {
        error_set(error, "%s is a damaged profile: line %d: %s; save it again with -o", input->name,
                  syntax->line, syntax->text);
    } else if (strstr(error->text, "holds no dump") &&
               memmem(input->taken, input->taken_size, (uint64_t[]){0}, sizeof(uint64_t))) {
        error_set(error,
                  "%s holds no dump, and no started core if it is memory: save all of RAM after "
                  "cysp_start, in a plain file",
                  input->name);
    }
}

static bool read_log(struct input *input, const struct image *image, struct profile *profile,
                     struct error *error)
{
    FILE *whole = fopencookie(input, "r", (cookie_io_functions_t){.read = replay});
    if (!whole) {
        xmalloc_failed(BUFSIZ);
    }
    bool is_read = capture_read(whole, input->name, image, input->request, profile, error);
    fclose(whole);
    return is_read;
}

static bool read_either(struct input *input, const struct image *image, struct profile *profile,
                        struct error *error)
{
    /* First, since RAM may hold the lines of an old dump. */
    if (ram_file_has_core(fileno(input->stream))) {
        return input->request->place || input->request->list
                   ? error_set(error, "%s is a memory dump: --dump and --list-dumps are for a log",
                               input->name)
                   : ram_file_read(fileno(input->stream), input->name, image, profile, error);
    }
    input->recorder = open_memstream(&input->taken, &input->taken_size);
    if (!input->recorder) {
        xmalloc_failed(BUFSIZ);
    }
    struct json_source source = {.feed = feed_parser, .user = input};
    enum profile_reading reading = profile_read_json(&source, input->name, profile, error);
    fclose(input->recorder);
    bool is_read = reading != PROFILE_NOT_JSON && check_saved(input, image, profile, error) &&
                   reading == PROFILE_READ;
    if (reading == PROFILE_NOT_JSON) {
        is_read = !input->is_too_long_to_replay && read_log(input, image, profile, error);
    }
    if (reading == PROFILE_NOT_JSON && !is_read) {
        explain_failure(input, &source.syntax, error);
    }
    free(input->taken);
    return is_read;
}

/* A device such as /dev/zero never ends. */
static bool will_end(struct input *input, struct error *error)
{
    struct stat status = {0};
    int descriptor = fileno(input->stream);
    fstat(descriptor, &status);
    input->size = (uint64_t)status.st_size;
    if (S_ISCHR(status.st_mode) && !isatty(descriptor) && getc(input->stream) != EOF) {
        return error_set(error, "%s is a device: give a file or a pipe", input->name);
    }
    return input->size <= (uint64_t)MOST_LOG_GIB << 30 ||
           error_set(error, "%s is above the limit of %d GiB: cut out the part that is wanted",
                     input->name, MOST_LOG_GIB);
}

bool input_read(const char *path, const struct image *image, const struct swo_options *swo,
                const struct capture_request *request, struct profile *profile, struct error *error)
{
    bool is_standard = strcmp(path, "-") == 0;
    struct input input = {.name = is_standard ? "standard input" : path,
                          .stream = is_standard ? stdin : fopen(path, "re"),
                          .request = request};
    input.failure = input.stream ? 0 : errno;
    bool is_read = input.stream && will_end(&input, error) &&
                   (swo ? swo_read(input.stream, input.name, image, swo, profile, error)
                        : read_either(&input, image, profile, error));
    if (swo && input.stream && ferror(input.stream)) {
        input.failure = errno;
    }
    if (input.stream && !is_standard) {
        fclose(input.stream);
    }
    if (input.failure) {
        is_read = error_set(error, "cannot read %s: %s", input.name, strerror(input.failure));
    }
    if (!is_read) {
        profile_free(profile);
    }
    return is_read;
}
