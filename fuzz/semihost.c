/* SPDX-License-Identifier: MIT */
/* Semihosting calls. The input is two paths, a line each, then calls: an operation and four
 * arguments, as `take_argument` reads them. Nothing outside the --files folder may be touched.
 *
 * That folder lies DEPTH deep in a scratch folder, and no call is made with a path that could
 * leave the scratch folder, even if nothing checked it. */
#include "machine/state.h"
#include "readers.h"
#include "support/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEPTH = 4,
    FLASH = 0x08000000,
    RAM = 0x20000000,
    RAM_END = RAM + 0x100000,
    BLOCK = RAM + 0x40,
    PATHS = RAM + 0x100,
    PATH_ROOM = 0x100,
    SYS_OPEN = 0x01,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_REMOVE = 0x0E,
    SYS_RENAME = 0x0F,
};

static char *scratch, *folder;
static int outside; /* inotify, on each folder above that one */
static struct machine *machine;
static uint32_t path_sizes[2];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    return place->level ? remove(path) : 0;
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, DEPTH, FTW_DEPTH | FTW_PHYS);
    rmdir(scratch);
}

static void make_file(int directory, const char *name)
{
    int file = openat(directory, name, O_WRONLY | O_CREAT, 0600);
    EXPECT(write(file, "some text\n", 10) == 10);
    close(file);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    scratch = mkdtemp(text_format("%s/semihost-XXXXXX", getenv("TMPDIR") ?: P_tmpdir));
    EXPECT(scratch);
    atexit(remove_scratch);
    outside = inotify_init1(IN_NONBLOCK);
    folder = strdup(scratch);
    for (unsigned i = 0; i < DEPTH; i++) {
        int parent = open(folder, O_PATH);
        make_file(parent, "secret");
        EXPECT(mkdirat(parent, "in", 0700) == 0);
        close(parent);
        EXPECT(inotify_add_watch(outside, folder, IN_OPEN | IN_CREATE | IN_DELETE | IN_MOVE) >= 0);
        char *deeper = text_format("%s/in", folder);
        free(folder);
        folder = deeper;
    }
    static const struct chip no_chip;
    machine = machine_create(scratch_image(FLASH, RAM_END, "\xfe\xe7", 2),
                             &(struct machine_options){.chip = &no_chip}, &(struct error){0});
    EXPECT(machine);
    return 0;
}

static void furnish_folder(void)
{
    nftw(folder, remove_entry, DEPTH, FTW_DEPTH | FTW_PHYS);
    semihost_destroy(&machine->semihost);
    machine->semihost = (struct semihost){0};
    EXPECT(semihost_create(&machine->semihost, folder, &(struct error){0}));
    int directory = machine->semihost.directory;
    make_file(directory, "file");
    EXPECT(mkdirat(directory, "sub", 0700) == 0 && mkfifoat(directory, "pipe", 0600) == 0);
    EXPECT(symlinkat("..", directory, "up") == 0 && symlinkat("../secret", directory, "out") == 0);
}

/* A path that begins with a slash gets the folder's path before it. */
static void place_path(struct input line, unsigned index)
{
    char path[PATH_ROOM] = {0};
    snprintf(path, sizeof path, "%s%.*s", has_more(&line) && *line.next == '/' ? folder : "",
             (int)input_size(line), (const char *)line.next);
    path_sizes[index] = (uint32_t)strlen(path);
    memory_write(&machine->memory, PATHS + index * PATH_ROOM, path, sizeof path);
}

static uint32_t take_argument(struct input *input)
{
    unsigned kind = take_byte(input);
    switch (kind) {
    case 'a':
    case 'b':
        return PATHS + (kind - 'a') * PATH_ROOM;
    case 'A':
    case 'B':
        return path_sizes[kind - 'A'];
    case 'e':
        return RAM_END - take_byte(input);
    case 'f':
        return FLASH + take_byte(input);
    case '-':
        return -take_byte(input);
    case '=':
        return take_number(input, 4);
    default:
        return kind - '0';
    }
}

/* Each part of a path climbs one folder at most, by its name or by a link. */
static bool stays_in_scratch(uint32_t address, uint32_t size)
{
    char path[PATH_MAX + 1] = {0};
    memory_read(&machine->memory, address, path, MIN(size, PATH_MAX));
    size_t start = strncmp(path, folder, strlen(folder)) == 0 ? strlen(folder) : 0;
    unsigned parts = 1;
    for (const char *letter = path + start; *letter; letter++) {
        parts += *letter == '/';
    }
    return (start || path[0] != '/') && parts <= DEPTH;
}

static void check_outside(void)
{
    _Alignas(struct inotify_event) char events[4096];
    ssize_t size = read(outside, events, sizeof events);
    for (const char *at = events; at - events < size;) {
        const struct inotify_event *event = (const struct inotify_event *)at;
        REQUIRE(event->mask, ==, IN_OPEN | IN_ISDIR);
        EXPECT(event->len && strcmp(event->name, "in") == 0);
        at += sizeof *event + event->len;
    }
}

static void make_call(struct input *input)
{
    uint32_t operation = take_byte(input);
    uint32_t words[4];
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        words[i] = take_argument(input);
    }
    bool has_path = operation == SYS_OPEN || operation == SYS_REMOVE || operation == SYS_RENAME;
    memory_write(&machine->memory, BLOCK, words, sizeof words);
    if ((has_path && !stays_in_scratch(words[0], words[operation == SYS_OPEN ? 2 : 1])) ||
        (operation == SYS_RENAME && !stays_in_scratch(words[2], words[3]))) {
        return;
    }
    bool is_direct = !has_path && words[3] == '!' - (uint32_t)'0';
    cpu_set(machine->uc, UC_ARM_REG_R0, operation);
    cpu_set(machine->uc, UC_ARM_REG_R1, is_direct ? words[0] : BLOCK);
    machine->has_ended = false;
    semihost_call(machine);
    if (!is_direct && (operation == SYS_READ || operation == SYS_WRITE)) {
        REQUIRE(cpu_register(machine->uc, 0), <=, words[2]);
    }
    check_outside();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, data + size};
    const struct image_segment *flash = machine->image->segments.items;
    furnish_folder();
    madvise(memory_writable(&machine->memory, RAM, RAM_END - RAM), RAM_END - RAM, MADV_DONTNEED);
    place_path(take_line(&input), 0);
    place_path(take_line(&input), 1);
    while (has_more(&input)) {
        make_call(&input);
    }
    EXPECT(memcmp(memory_readable(&machine->memory, FLASH, 1), flash->bytes, flash->file_size) ==
           0);
    return 0;
}
