/* SPDX-License-Identifier: MIT */
#include "machine/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_beneath(int directory, const char *path, int flags)
{
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC),
        .mode = flags & O_CREAT ? 0666 : 0,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS,
    };
    return (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
}

static void close_keeping_errno(int descriptor)
{
    int saved = errno;
    if (descriptor >= 0) {
        close(descriptor);
    }
    errno = saved;
}

int files_open(int directory, const char *path, int flags)
{
    /* Without O_NONBLOCK, opening a pipe would wait for its other end. */
    int file = open_beneath(directory, path, flags | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (file >= 0 && (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))) {
        close(file);
        errno = EACCES;
        return -1;
    }
    return file;
}

/* Opens the directory that holds `path`, and gives the name within it. */
static int open_parent(int directory, const char *path, const char **name)
{
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    char *parent = slash ? xstrndup(path, (size_t)(*name - path)) : xstrdup(".");
    int descriptor = open_beneath(directory, parent, O_PATH | O_DIRECTORY);
    free(parent);
    return descriptor;
}

int files_remove(int directory, const char *path)
{
    const char *name;
    int parent = open_parent(directory, path, &name);
    int result = parent < 0 ? -1 : unlinkat(parent, name, 0);
    close_keeping_errno(parent);
    return result;
}

/* A link, or a folder with one inside, could be moved to where the report is about to go. */
static bool may_move(int parent, const char *name)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return false;
    }
    errno = EACCES;
    return S_ISREG(status.st_mode);
}

int files_rename(int directory, const char *from, const char *to)
{
    const char *old_name;
    const char *new_name;
    int old_parent = open_parent(directory, from, &old_name);
    int new_parent = old_parent < 0 ? -1 : open_parent(directory, to, &new_name);
    bool is_allowed = new_parent >= 0 && may_move(old_parent, old_name);
    int result = is_allowed ? renameat(old_parent, old_name, new_parent, new_name) : -1;
    close_keeping_errno(old_parent);
    close_keeping_errno(new_parent);
    return result;
}
