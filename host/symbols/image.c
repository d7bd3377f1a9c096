/* SPDX-License-Identifier: MIT */
/* Opens an ELF file, refuses what is not linked firmware, and reads its segments. */
#include "symbols/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>
#include <libiberty/libiberty.h>

#define CURE "give the .elf file that the linker wrote"

enum {
    MIB = 1 << 20,
    MOST_FILE_MIB = 4096
};

static bool refuse_damaged(const struct image *image, struct error *error)
{
    return error_set(error, "%s is cut off or damaged: build or copy it again", image->path);
}

static bool fits(uint64_t offset, uint64_t size, uint64_t file_size)
{
    return offset <= file_size && size <= file_size - offset;
}

static bool is_within(const struct image *image, uint64_t count, uint64_t most, const char *what,
                      struct error *error)
{
    return count <= most || error_set(error, "%s has more than the limit of %" PRIu64 " %s",
                                      image->path, most, what);
}

bool image_has_room(const struct image *image, uint64_t total, struct error *error)
{
    return is_within(image, image->segments.count + 1, IMAGE_MOST_SEGMENTS,
                     "segments: link it into fewer", error) &&
           is_within(image, (total + MIB - 1) / MIB, IMAGE_MOST_LOADED_BYTES / MIB,
                     "MiB to load: link its largest data as NOLOAD", error);
}

static bool open_file(struct image *image, uint64_t *file_size, struct error *error)
{
    struct stat status;
    /* Without O_NONBLOCK, a named pipe would wait for a writer before it could be refused. */
    int descriptor = open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    image->reader->descriptor = descriptor;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        return error_set(error, "cannot read %s: %s", image->path, strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return error_set(error, "%s is a %s: " CURE, image->path,
                         S_ISDIR(status.st_mode) ? "directory" : "pipe or device");
    }
    if (status.st_size == 0) {
        return error_set(error, "%s is empty: " CURE, image->path);
    }
    *file_size = (uint64_t)status.st_size;
    return is_within(image, (*file_size + MIB - 1) / MIB, MOST_FILE_MIB, "MiB: " CURE, error);
}

static bool is_elf(const struct image *image)
{
    char magic[SELFMAG] = {0};
    return pread(image->reader->descriptor, magic, SELFMAG, 0) > 0 &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static bool begin_elf(struct image *image, struct error *error)
{
    struct image_reader *reader = image->reader;
    if (!is_elf(image)) {
        return error_set(error, "%s is not an ELF file: " CURE ", not a .bin, .hex or library",
                         image->path);
    }
    elf_version(EV_CURRENT);
    reader->elf = elf_begin(reader->descriptor, ELF_C_READ, NULL);
    return elf_kind(reader->elf) == ELF_K_ELF || refuse_damaged(image, error);
}

static bool read_header(struct image *image, uint64_t file_size, struct error *error)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(image->reader->elf, &header) ||
        !fits(header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, file_size) ||
        !fits(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, file_size)) {
        return refuse_damaged(image, error);
    }
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
        return error_set(error, "%s is not a linked program: " CURE, image->path);
    }
    if (header.e_ident[EI_DATA] != ELFDATA2LSB) {
        return error_set(error, "%s is big-endian: only little-endian firmware is supported",
                         image->path);
    }
    image->reader->is_arm = header.e_machine == EM_ARM;
    image->architecture = image->reader->is_arm ? IMAGE_ARM_UNKNOWN : IMAGE_FOREIGN;
    image->entry = header.e_entry;
    return true;
}

/* Linkers mark a segment of flash writable as soon as it holds a table of constructors or the
 * first values of thread-local variables, though nothing ever writes those. */
static bool is_constant_code(Elf *elf, const GElf_Phdr *segment)
{
    bool has_code = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_size == 0 || header.sh_addr - segment->p_vaddr >= segment->p_memsz) {
            continue;
        }
        bool is_table = header.sh_type == SHT_INIT_ARRAY || header.sh_type == SHT_FINI_ARRAY ||
                        header.sh_type == SHT_PREINIT_ARRAY || (header.sh_flags & SHF_TLS);
        if ((header.sh_flags & SHF_WRITE) && !is_table) {
            return false;
        }
        has_code |= (header.sh_flags & SHF_EXECINSTR) != 0;
    }
    return has_code && segment->p_filesz == segment->p_memsz;
}

static bool read_segments(struct image *image, struct error *error)
{
    Elf *elf = image->reader->elf;
    size_t count = 0;
    uint64_t total = 0;
    if (elf_getphdrnum(elf, &count) != 0) {
        return refuse_damaged(image, error);
    }
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header)) {
            return refuse_damaged(image, error);
        }
        if (header.p_type != PT_LOAD || header.p_memsz == 0) {
            continue;
        }
        total += MIN(header.p_filesz, UINT32_MAX);
        if (!image_has_room(image, total, error)) {
            return false;
        }
        int64_t offset = header.p_filesz ? (int64_t)header.p_offset : 0;
        Elf_Data *data = elf_getdata_rawchunk(elf, offset, header.p_filesz, ELF_T_BYTE);
        if (!data || header.p_filesz > header.p_memsz) {
            return refuse_damaged(image, error);
        }
        *ARRAY_PUSH(image->segments) = (struct image_segment){
            .load_address = header.p_paddr,
            .run_address = header.p_vaddr,
            .file_size = header.p_filesz,
            .memory_size = header.p_memsz,
            .bytes = data->d_buf,
            .writable = (header.p_flags & PF_W) && !is_constant_code(elf, &header),
            .executable = (header.p_flags & PF_X) != 0,
        };
    }
    return true;
}

static bool read_sections(struct image *image, uint64_t file_size, struct error *error)
{
    struct image_reader *reader = image->reader;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_NOBITS && !fits(header.sh_offset, header.sh_size, file_size))) {
            return refuse_damaged(image, error);
        }
        if (header.sh_type == SHT_SYMTAB) {
            size_t count = header.sh_size / gelf_fsize(reader->elf, ELF_T_SYM, 1, EV_CURRENT);
            if (!is_within(image, count, IMAGE_MOST_SYMBOLS, "symbols: strip some", error)) {
                return false;
            }
            reader->symbols = elf_getdata(section, NULL);
            if (!reader->symbols) {
                return refuse_damaged(image, error);
            }
            reader->symbol_count = count;
            reader->symbol_names = header.sh_link;
        } else if (header.sh_type == SHT_ARM_ATTRIBUTES && reader->is_arm) {
            const Elf_Data *data = elf_rawdata(section, NULL);
            if (data && data->d_buf) {
                attributes_read(image, data->d_buf, data->d_size);
            }
        }
    }
    return true;
}

static void read_build_id(struct image *image)
{
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(image->reader->elf, &id);
    if (size <= 0) {
        return;
    }
    image->build_id = xmalloc(2 * (size_t)size + 1);
    for (ssize_t i = 0; i < size; i++) {
        snprintf(image->build_id + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
    }
}

static bool read_elf(struct image *image, uint64_t file_size, struct error *error)
{
    if (!begin_elf(image, error) || !read_header(image, file_size, error)) {
        return false;
    }
    if (!read_segments(image, error) || !read_sections(image, file_size, error)) {
        return false;
    }
    read_build_id(image);
    functions_read(image);
    return is_within(image, image->functions.count, IMAGE_MOST_FUNCTIONS,
                     "functions: link with --gc-sections", error);
}

bool image_refuse_base(const struct image *image, struct error *error)
{
    return error_set(error, "%s holds its own addresses: --base is only for a raw image",
                     image->path);
}

void *image_own(struct image *image, void *memory)
{
    *ARRAY_PUSH(image->reader->owned) = memory;
    return memory;
}

static bool read_image(struct image *image, bool may_be_bare, const uint32_t *base,
                       struct error *error)
{
    uint64_t file_size = 0;
    if (!open_file(image, &file_size, error)) {
        return false;
    }
    if (may_be_bare && !is_elf(image)) {
        return bare_read(image, base, error);
    }
    return base ? image_refuse_base(image, error) : read_elf(image, file_size, error);
}

static struct image *open_image(const char *path, bool may_be_bare, const uint32_t *base,
                                struct error *error)
{
    struct image *image = xcalloc(1, sizeof *image);
    image->path = xstrdup(path);
    image->reader = xcalloc(1, sizeof *image->reader);
    if (!read_image(image, may_be_bare, base, error)) {
        image_close(image);
        return NULL;
    }
    return image;
}

struct image *image_open(const char *path, struct error *error)
{
    return open_image(path, false, NULL, error);
}

struct image *image_open_firmware(const char *path, const uint32_t *base, struct error *error)
{
    return open_image(path, true, base, error);
}

const uint8_t *image_section_bytes(const struct image *image, uint64_t address, uint64_t size)
{
    const uint8_t *bytes = NULL;
    unsigned holders = 0; /* overlays share their addresses */
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->reader->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
            header.sh_type != SHT_NOBITS && fits(address - header.sh_addr, size, header.sh_size)) {
            const Elf_Data *data = elf_rawdata(section, NULL);
            bytes = data ? (const uint8_t *)data->d_buf + (address - header.sh_addr) : NULL;
            holders++;
        }
    }
    return holders == 1 ? bytes : NULL;
}

void image_close(struct image *image)
{
    if (!image) {
        return;
    }
    line_index_free(image->reader->lines);
    elf_end(image->reader->elf);
    if (image->reader->descriptor >= 0) {
        close(image->reader->descriptor);
    }
    for (size_t i = 0; i < image->reader->owned.count; i++) {
        free(image->reader->owned.items[i]);
    }
    free(image->reader->owned.items);
    free(image->reader->outer);
    free(image->reader);
    free(image->functions.items);
    free(image->segments.items);
    free(image->build_id);
    free(image->cpu_name);
    free(image->path);
    free(image);
}
