/* SPDX-License-Identifier: MIT */
#include "readers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <libiberty/libiberty.h>
#include <sanitizer/lsan_interface.h>

/* uc_close does not free Unicorn's own bitmap for a page of code that was also written to. */
const char *__lsan_default_suppressions(void)
{
    return "leak:tb_invalidate_phys_page_fast";
}

const char *scratch_file(const void *bytes, size_t size)
{
    static char path[32];
    static int descriptor;
    if (!path[0]) {
        descriptor = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    EXPECT(ftruncate(descriptor, 0) == 0);
    EXPECT(pwrite(descriptor, bytes, size, 0) == (ssize_t)size);
    return path;
}

struct image *scratch_image(uint32_t base, uint32_t stack, const void *code, size_t size)
{
    const uint32_t vectors[64] = {stack, base + (uint32_t)sizeof vectors + 1};
    char *bytes = xmemdup(vectors, sizeof vectors, sizeof vectors + size);
    memcpy(bytes + sizeof vectors, code, size);
    struct error error;
    struct image *image =
        image_open_firmware(scratch_file(bytes, sizeof vectors + size), &base, &error);
    free(bytes);
    EXPECT(image);
    return image;
}

uint64_t vary_number(uint64_t number, unsigned *seed)
{
    const uint64_t power = UINT64_C(1) << pick(seed, 64);
    const uint64_t choices[] = {0,         pick(seed, 8), number + 1, number - 1, power,
                                power - 1, -power,        UINT32_MAX, INT64_MAX,  UINT64_MAX};
    return choices[pick(seed, COUNT_OF(choices))];
}

bool check_outcome(bool is_read, const struct error *error)
{
    EXPECT(is_read || error->text[0]);
    return is_read;
}

char *resave_text(const uint8_t *data, size_t size, size_t *new_size)
{
    char *text = NULL;
    FILE *stream = open_memstream(&text, new_size);
    fputs(size && data[0] == 0xEF ? "" : "\xef\xbb\xbf", stream);
    for (size_t i = 0; i < size; i++) {
        fputs(data[i] == '\n' && (i == 0 || data[i - 1] != '\r') ? "\r" : "", stream);
        fputc(data[i], stream);
    }
    fclose(stream);
    return text;
}
