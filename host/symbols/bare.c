/* SPDX-License-Identifier: MIT */
/* Firmware that is only bytes: an Intel HEX file, or a raw image of flash. */
#include "support/file.h"
#include "symbols/reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    LARGEST_GAP = 4096, /* a smaller one is filled, as erased flash */
    RECORD_HEADER_BYTES = 4,
    BOOT_BLOCK_BYTES = 256, /* may come before the vector table, as on an RP2040 */
    FLASH_ALIGNMENT = 1 << 24,
};

enum record_type {
    DATA,
    END,
    SEGMENT_BASE,
    SEGMENT_START,
    LINEAR_BASE,
    LINEAR_START,
};

struct record {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct hex_file {
    ARRAY(struct record) records;
    uint8_t *next; /* records are decoded in place, behind the text that is being read */
    uint32_t base;
    bool has_ended;
};

static struct image_segment *add_segment(struct image *image, uint64_t address,
                                         const uint8_t *bytes, size_t size)
{
    *ARRAY_PUSH(image->segments) =
        (struct image_segment){address, address, size, size, bytes, .executable = true};
    return &ARRAY_LAST(image->segments);
}

/* Gives NULL, or what is wrong. */
static const char *read_record(struct hex_file *file, const char *text, size_t length)
{
    uint8_t *bytes = file->next;
    size_t count = length / 2;
    unsigned sum = 0;
    if (text[0] != ':' || length % 2 == 0 ||
        strspn(text + 1, "0123456789abcdefABCDEF") < length - 1) {
        return "is not an Intel HEX record";
    }
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (uint8_t)strtoul((char[]){text[1 + 2 * i], text[2 + 2 * i], '\0'}, NULL, 16);
        sum += bytes[i];
    }
    if (count <= RECORD_HEADER_BYTES || count != bytes[0] + RECORD_HEADER_BYTES + 1U || sum % 256) {
        return "has the wrong length or checksum";
    }
    const uint8_t *data = bytes + RECORD_HEADER_BYTES;
    unsigned type = bytes[3];
    file->has_ended = type == END;
    if (type == DATA && bytes[0]) {
        uint64_t address = (uint64_t)file->base + (uint32_t)(bytes[1] << 8 | bytes[2]);
        *ARRAY_PUSH(file->records) = (struct record){address, data, bytes[0]};
        file->next += count;
    } else if ((type == SEGMENT_BASE || type == LINEAR_BASE) && bytes[0] == 2) {
        file->base = (uint32_t)(data[0] << 8 | data[1]) << (type == LINEAR_BASE ? 16 : 4);
    } else if (type != DATA && type != END && type != SEGMENT_START && type != LINEAR_START) {
        return "is of no known type";
    }
    file->base = file->has_ended ? 0 : file->base; /* another file may have been appended */
    return NULL;
}

static int by_address(const void *left, const void *right)
{
    const struct record *a = left;
    const struct record *b = right;
    return a->address == b->address ? COMPARE(a->bytes, b->bytes) : COMPARE(a->address, b->address);
}

static bool join_records(struct image *image, const struct hex_file *file, struct error *error)
{
    const struct record *end = file->records.items + file->records.count;
    size_t total = 0;
    for (const struct record *first = file->records.items, *next; first < end; first = next) {
        size_t size = 0;
        for (next = first; next < end && next->address <= first->address + size + LARGEST_GAP;
             next++) {
            size = MAX(size, next->address + next->size - first->address);
        }
        total += size;
        if (!image_has_room(image, total, error)) {
            return false;
        }
        uint8_t *bytes = image_own(image, memset(xmalloc(size), 0xFF, size));
        for (const struct record *record = first; record < next; record++) {
            memcpy(bytes + (record->address - first->address), record->bytes, record->size);
        }
        add_segment(image, first->address, bytes, size);
    }
    return true;
}

static bool read_hex(struct image *image, char *text, struct error *error)
{
    struct hex_file file = {.next = (uint8_t *)text};
    const char *problem = NULL;
    unsigned line = 0;
    for (const char *rest = text_after_bom(text); *rest && !problem; line++) {
        const char *start = rest + strspn(rest, " \t");
        size_t length = strcspn(start, " \t\r\n\x1a");
        rest = start + strcspn(start, "\r\n");
        rest += (rest[0] == '\r' && rest[1] == '\n') + (rest[0] != '\0');
        problem = length ? read_record(&file, start, length) : NULL;
    }
    ARRAY_SORT(file.records, by_address);
    bool ok = !problem || error_set(error, "%s: line %u %s: build or copy it again", image->path,
                                    line, problem);
    ok = ok && ((file.has_ended && file.records.count) ||
                error_set(error, "%s is cut off: build or copy it again", image->path));
    ok = ok && join_records(image, &file, error);
    free(file.records.items);
    return ok;
}

/* Gives the reset vector if a vector table may begin here, or else 0. */
static uint32_t reset_vector_at(const uint8_t *bytes, size_t size, size_t offset)
{
    uint32_t words[4] = {0};
    if (size >= offset + sizeof words) {
        memcpy(words, bytes + offset, sizeof words);
    }
    bool fits = words[0] && words[0] % 4 == 0 && words[1] % 2 == 1;
    for (size_t i = 2; i < COUNT_OF(words); i++) {
        fits &= words[i] == 0 ||
                (words[i] % 2 == 1 && MAX(words[i], words[1]) - MIN(words[i], words[1]) < size);
    }
    return fits ? words[1] : 0;
}

static bool read_raw(struct image *image, const uint8_t *bytes, size_t size, const uint32_t *base,
                     struct error *error)
{
    uint32_t reset = reset_vector_at(bytes, size, 0);
    reset = reset ? reset : reset_vector_at(bytes, size, BOOT_BLOCK_BYTES);
    if (!base && !reset) {
        return error_set(error,
                         "%s is not an ELF file, an Intel HEX file or a raw image that "
                         "begins with a vector table",
                         image->path);
    }
    if (!base && reset % FLASH_ALIGNMENT >= size) {
        return error_set(error,
                         "%s is a raw image whose reset handler is at 0x%08x; say where it "
                         "begins with --base ADDRESS",
                         image->path, reset - 1);
    }
    image->is_base_assumed = !base;
    add_segment(image, base ? *base : reset - reset % FLASH_ALIGNMENT, bytes, size);
    return true;
}

bool bare_read(struct image *image, const uint32_t *base, struct error *error)
{
    size_t size;
    char *text = file_read(image->path, IMAGE_MOST_LOADED_BYTES, &size, error);
    if (!text) {
        return false;
    }
    image_own(image, text);
    image->architecture = IMAGE_ARM_UNKNOWN;
    image->reader->is_arm = true;
    const char *start = text_after_bom(text);
    start += strspn(start, " \t\r\n");
    if (start[0] != ':' || !isxdigit((unsigned char)start[1])) {
        return read_raw(image, (const uint8_t *)text, size, base, error);
    }
    return base ? image_refuse_base(image, error) : read_hex(image, text, error);
}
