/* SPDX-License-Identifier: MIT */
#include "machine/files.h"
#include "machine/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum operation {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITEC = 0x03,
    SYS_WRITE0 = 0x04,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_READC = 0x07,
    SYS_ISERROR = 0x08,
    SYS_ISTTY = 0x09,
    SYS_SEEK = 0x0A,
    SYS_FLEN = 0x0C,
    SYS_TMPNAM = 0x0D,
    SYS_REMOVE = 0x0E,
    SYS_RENAME = 0x0F,
    SYS_CLOCK = 0x10,
    SYS_TIME = 0x11,
    SYS_SYSTEM = 0x12,
    SYS_ERRNO = 0x13,
    SYS_GET_CMDLINE = 0x15,
    SYS_HEAPINFO = 0x16,
    SYS_EXIT = 0x18,
    SYS_EXIT_EXTENDED = 0x20,
    SYS_ELAPSED = 0x30,
    SYS_TICKFREQ = 0x31,
};

enum {
    APPLICATION_EXIT = 0x20026,
    CHUNK_BYTES = 4096,
};

#define FAILED UINT32_MAX

/* SYS_EXIT_EXTENDED exists, and standard error can be opened. */
static const uint8_t features[] = {'S', 'H', 'F', 'B', 3};

bool semihost_create(struct semihost *semihost, const char *directory, struct error *error)
{
    semihost->directory = directory ? open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory && semihost->directory < 0) {
        return error_set(error, "%s: %s; --files takes a directory", directory, strerror(errno));
    }
    return true;
}

static void close_file(struct semihost_file *file)
{
    if (file->kind == SEMIHOST_HOST_FILE) {
        close(file->descriptor);
    }
    *file = (struct semihost_file){0};
}

void semihost_destroy(struct semihost *semihost)
{
    for (size_t i = 0; i < SEMIHOST_MAX_FILES; i++) {
        close_file(&semihost->files[i]);
    }
    if (semihost->directory >= 0) {
        close(semihost->directory);
    }
}

static uint32_t fail(struct machine *machine, int number)
{
    /* Only the numbers up to ERANGE mean the same to the firmware's C library. */
    machine->semihost.last_errno = number == EXDEV ? EACCES : number <= ERANGE ? number : EINVAL;
    return FAILED;
}

static uint32_t host_result(struct machine *machine, int64_t result)
{
    if (result < 0 && errno == EXDEV) {
        run_note(machine, "The firmware was refused a path that leads out of the --files folder.");
    } else if (result < 0 && errno == ENOSYS) {
        run_note(machine, "The firmware was refused a file: --files needs Linux 5.6 or later.");
    }
    return result < 0 ? fail(machine, errno) : (uint32_t)result;
}

static bool read_path(struct machine *machine, uint32_t address, uint32_t length,
                      char path[PATH_MAX])
{
    if (length >= PATH_MAX || !memory_read(&machine->memory, address, path, length)) {
        fail(machine, EFAULT);
        return false;
    }
    path[length] = '\0';
    return true;
}

static bool may_use_files(struct machine *machine)
{
    if (machine->semihost.directory < 0) {
        run_note(machine, "The firmware was refused a host file; --files DIR gives it a folder.");
        fail(machine, EACCES);
    }
    return machine->semihost.directory >= 0;
}

static uint32_t open_file(struct machine *machine, const uint32_t *words)
{
    static const int flags[] = {
        O_RDONLY,
        O_RDWR,
        O_WRONLY | O_CREAT | O_TRUNC,
        O_RDWR | O_CREAT | O_TRUNC,
        O_WRONLY | O_CREAT | O_APPEND,
        O_RDWR | O_CREAT | O_APPEND,
    };
    uint32_t mode = words[1] / 2; /* the low bit says "binary" */
    uint32_t index = 0;
    while (index < SEMIHOST_MAX_FILES && machine->semihost.files[index].kind != SEMIHOST_CLOSED) {
        index++;
    }
    if (index == SEMIHOST_MAX_FILES || mode >= COUNT_OF(flags)) {
        return fail(machine, index == SEMIHOST_MAX_FILES ? EMFILE : EINVAL);
    }
    char path[PATH_MAX];
    if (!read_path(machine, words[0], words[2], path)) {
        return FAILED;
    }
    struct semihost_file file = {SEMIHOST_HOST_FILE, -1, 0};
    if (strcmp(path, ":tt") == 0) {
        file.kind = SEMIHOST_CONSOLE;
    } else if (strcmp(path, ":semihosting-features") == 0) {
        if (mode != 0) {
            return fail(machine, EACCES);
        }
        file.kind = SEMIHOST_FEATURES;
    } else if (!may_use_files(machine)) {
        return FAILED;
    } else {
        file.descriptor = files_open(machine->semihost.directory, path, flags[mode]);
        if (file.descriptor < 0) {
            return host_result(machine, -1);
        }
    }
    machine->semihost.files[index] = file;
    return index + 1;
}

static uint32_t remove_or_rename(struct machine *machine, const uint32_t *words, bool is_rename)
{
    char from[PATH_MAX];
    char to[PATH_MAX];
    if (!may_use_files(machine) || !read_path(machine, words[0], words[1], from) ||
        (is_rename && !read_path(machine, words[2], words[3], to))) {
        return FAILED;
    }
    int directory = machine->semihost.directory;
    return host_result(machine, is_rename ? files_rename(directory, from, to)
                                          : files_remove(directory, from));
}

/* This and read_file give the number of bytes that were not moved. */
static uint32_t write_file(struct machine *machine, const struct semihost_file *file,
                           uint32_t address, uint32_t left)
{
    while (left > 0 && !machine->has_ended) {
        uint8_t chunk[CHUNK_BYTES];
        ssize_t size = (ssize_t)earlier(left, sizeof chunk);
        if (!memory_read(&machine->memory, address, chunk, (size_t)size)) {
            fail(machine, EFAULT);
            break;
        }
        if (file->kind == SEMIHOST_CONSOLE) {
            run_print(machine, chunk, (size_t)size);
        } else if ((size = write(file->descriptor, chunk, (size_t)size)) <= 0) {
            fail(machine, errno);
            break;
        } else {
            run_count_traffic(machine, (size_t)size);
        }
        address += (uint32_t)size;
        left -= (uint32_t)size;
    }
    return left;
}

static uint32_t read_file(struct machine *machine, struct semihost_file *file, uint32_t address,
                          uint32_t size)
{
    uint8_t *buffer = memory_writable(&machine->memory, address, size);
    if (!buffer) {
        fail(machine, EFAULT);
        return size;
    }
    if (file->kind == SEMIHOST_HOST_FILE) {
        uint32_t count = host_result(machine, read(file->descriptor, buffer, size));
        count = count == FAILED ? 0 : count;
        run_count_traffic(machine, count);
        return size - count;
    }
    for (; file->kind == SEMIHOST_FEATURES && file->position < sizeof features && size > 0;
         size--) {
        *buffer++ = features[file->position++];
    }
    return size;
}

static uint32_t file_length(struct machine *machine, const struct semihost_file *file)
{
    struct stat status;
    if (file->kind != SEMIHOST_HOST_FILE) {
        return file->kind == SEMIHOST_FEATURES ? sizeof features : 0;
    }
    if (fstat(file->descriptor, &status) != 0) {
        return fail(machine, errno);
    }
    return status.st_size < FAILED ? (uint32_t)status.st_size : fail(machine, EFBIG);
}

static uint32_t use_handle(struct machine *machine, uint32_t operation, const uint32_t *words)
{
    uint32_t index = words[0] - 1;
    if (index >= SEMIHOST_MAX_FILES || machine->semihost.files[index].kind == SEMIHOST_CLOSED) {
        fail(machine, EBADF);
        return operation == SYS_READ || operation == SYS_WRITE ? words[2] : FAILED;
    }
    struct semihost_file *file = &machine->semihost.files[index];
    switch (operation) {
    case SYS_WRITE:
        return write_file(machine, file, words[1], words[2]);
    case SYS_READ:
        return read_file(machine, file, words[1], words[2]);
    case SYS_ISTTY:
        return file->kind == SEMIHOST_CONSOLE;
    case SYS_FLEN:
        return file_length(machine, file);
    case SYS_SEEK:
        file->position = words[1];
        if (file->kind == SEMIHOST_HOST_FILE && lseek(file->descriptor, words[1], SEEK_SET) < 0) {
            return fail(machine, errno);
        }
        return 0;
    default:
        close_file(file);
        return 0;
    }
}

static uint32_t give(struct machine *machine, uint32_t address, const void *bytes, size_t size)
{
    return memory_write(&machine->memory, address, bytes, size) ? 0 : fail(machine, EFAULT);
}

static uint32_t give_text(struct machine *machine, uint32_t address, uint32_t room,
                          const char *text)
{
    size_t size = strlen(text) + 1;
    return size <= room ? give(machine, address, text, size) : fail(machine, E2BIG);
}

/* The same whatever the file is called, so that its name cannot change the profile. */
static uint32_t give_command_line(struct machine *machine, uint32_t argument, const uint32_t *words)
{
    static const char line[] = "firmware";
    uint32_t length = sizeof line - 1;
    if (give_text(machine, words[0], words[1], line) == FAILED) {
        return FAILED;
    }
    return give(machine, argument + 4, &length, sizeof length);
}

static uint32_t give_temporary_name(struct machine *machine, const uint32_t *words)
{
    char name[sizeof "cycspan-255.tmp"];
    (void)snprintf(name, sizeof name, "cycspan-%u.tmp", words[1] & 0xFFU);
    return give_text(machine, words[0], words[2], name);
}

static uint32_t give_heap_info(struct machine *machine, uint32_t argument, const uint32_t *words)
{
    const struct memory *memory = &machine->memory;
    const uint32_t info[] = {memory->heap_start, memory->initial_sp, memory->initial_sp,
                             memory->heap_start};
    /* The argument points to a pointer to the block; older picolibc passes the zeroed block. */
    return give(machine, words[0] ? words[0] : argument, info, sizeof info);
}

static void print_string(struct machine *machine, uint32_t address)
{
    uint32_t length = 0;
    for (char byte; memory_read(&machine->memory, address + length, &byte, 1) && byte;) {
        length++;
    }
    write_file(machine, &(struct semihost_file){.kind = SEMIHOST_CONSOLE}, address, length);
}

static void exit_firmware(struct machine *machine, uint32_t reason, uint32_t status)
{
    if (reason != APPLICATION_EXIT) {
        run_end(machine, PROFILE_END_FAILED,
                "the firmware exited with an error (semihosting reason 0x%" PRIx32 ")", reason);
    } else if (status != 0) {
        run_end(machine, PROFILE_END_FAILED, "the firmware exited with status %" PRId32,
                (int32_t)status);
    } else {
        run_end(machine, PROFILE_END_WHOLE, "the firmware exited");
    }
}

static uint32_t serve(struct machine *machine, uint32_t operation, uint32_t argument,
                      const uint32_t *words)
{
    switch (operation) {
    case SYS_OPEN:
        return open_file(machine, words);
    case SYS_CLOSE:
    case SYS_WRITE:
    case SYS_READ:
    case SYS_ISTTY:
    case SYS_SEEK:
    case SYS_FLEN:
        return use_handle(machine, operation, words);
    case SYS_WRITEC:
        return write_file(machine, &(struct semihost_file){.kind = SEMIHOST_CONSOLE}, argument, 1);
    case SYS_WRITE0:
        print_string(machine, argument);
        return 0;
    case SYS_READC:
        return FAILED; /* the console's input is empty */
    case SYS_ISERROR:
        return (int32_t)words[0] < 0;
    case SYS_TMPNAM:
        return give_temporary_name(machine, words);
    case SYS_REMOVE:
    case SYS_RENAME:
        return remove_or_rename(machine, words, operation == SYS_RENAME);
    case SYS_CLOCK:
        return (uint32_t)(machine->cycles * 100 / machine->options.clock_hz);
    case SYS_TIME:
        return (uint32_t)(machine->cycles / machine->options.clock_hz);
    case SYS_ELAPSED:
        return give(machine, argument, &machine->cycles, sizeof machine->cycles);
    case SYS_TICKFREQ:
        return (uint32_t)machine->options.clock_hz;
    case SYS_SYSTEM:
        run_note(machine, "The firmware asked to run a host command, which is never allowed.");
        return fail(machine, EPERM);
    case SYS_ERRNO:
        return (uint32_t)machine->semihost.last_errno;
    case SYS_GET_CMDLINE:
        return give_command_line(machine, argument, words);
    case SYS_HEAPINFO:
        return give_heap_info(machine, argument, words);
    case SYS_EXIT:
        exit_firmware(machine, argument, 0);
        return 0;
    case SYS_EXIT_EXTENDED:
        exit_firmware(machine, words[0], words[1]);
        return 0;
    default:
        run_note(machine, "The firmware made an unknown semihosting call, which failed.");
        return fail(machine, EINVAL);
    }
}

void semihost_call(struct machine *machine)
{
    uint32_t argument = cpu_register(machine->uc, 1);
    uint32_t words[4] = {0}; /* as many as lie in memory: no call takes more */
    for (uint32_t i = 0; i < COUNT_OF(words); i++) {
        memory_read(&machine->memory, argument + 4 * i, &words[i], sizeof words[i]);
    }
    cpu_set(machine->uc, UC_ARM_REG_R0,
            serve(machine, cpu_register(machine->uc, 0), argument, words));
}
