/* SPDX-License-Identifier: MIT */
#include "cli/output.h"

#include "support/array.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

/* The file being written, for a signal or an exit to remove. Only one is open at a time. */
static const char *volatile unfinished;

static void remove_unfinished(void)
{
    if (unfinished) {
        unlink(unfinished);
    }
}

static void die_tidily(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that is ignored, or that a command handles itself, is left so. */
static int create_unfinished(char *template)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    static bool removes_at_exit;
    removes_at_exit = removes_at_exit || atexit(remove_unfinished) == 0;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            signal(fatal[i], die_tidily);
        }
    }
    int descriptor = mkostemp(template, O_CLOEXEC);
    unfinished = descriptor < 0 ? NULL : template;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return descriptor;
}

static bool refuse(const char *name, int cause, struct error *error)
{
    error_set(error, "cannot write %s: %s", name, strerror(cause));
    return false;
}

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The standard stream that the path names, as /dev/stdout does, or NULL. */
static FILE *standard_stream(const char *path)
{
    struct stat named;
    struct stat standard;
    if (!path || strcmp(path, "-") == 0) {
        return stdout;
    }
    if (stat(path, &named) != 0) {
        return NULL;
    }
    if (fstat(STDOUT_FILENO, &standard) == 0 && is_same_inode(&named, &standard)) {
        return stdout;
    }
    return fstat(STDERR_FILENO, &standard) == 0 && is_same_inode(&named, &standard) ? stderr : NULL;
}

/* A pipe, a device or an inherited descriptor can only be written in place. */
static bool is_stream(const char *path)
{
    struct stat status;
    return strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/* The permissions that the file has, or that a new one would get. Fails with errno set. */
static bool find_mode(const char *path, mode_t *mode)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        *mode = DEFFILEMODE & ~mask;
        return errno == ENOENT && path[0] != '\0';
    }
    *mode = status.st_mode & ACCESSPERMS;
    errno = EISDIR;
    return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
}

static void release(struct output *output)
{
    unfinished = output->temporary ? NULL : unfinished;
    free(output->target);
    free(output->temporary);
    *output = (struct output){0};
}

static bool open_temporary(struct output *output, struct error *error)
{
    mode_t mode = 0;
    if (!find_mode(output->name, &mode)) {
        return refuse(output->name, errno, error);
    }
    output->target = lrealpath(output->name); /* a symbolic link stays one */
    int folder_size = (int)(lbasename(output->target) - output->target);
    output->temporary = text_format("%.*s.cycspan-XXXXXX", folder_size, output->target);
    int descriptor = create_unfinished(output->temporary);
    output->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!output->stream) {
        refuse(output->name, errno, error);
        release(output);
        return false;
    }
    fchmod(descriptor, mode); /* some file systems have no permissions, which is no failure */
    return true;
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.stream = standard_stream(path), .name = path};
    if (output->stream) {
        output->name = output->stream == stdout ? "standard output" : "standard error";
        return true;
    }
    if (!is_stream(path)) {
        return open_temporary(output, error);
    }
    output->stream = fopen(path, "ae");
    return output->stream || refuse(path, errno, error);
}

bool output_check(const char *path, struct error *error)
{
    if (standard_stream(path)) {
        return true;
    }
    if (is_stream(path)) { /* opening and closing a named pipe would end its reader's input */
        return access(path, W_OK) == 0 || refuse(path, errno, error);
    }
    struct output trial = {.name = path};
    if (!open_temporary(&trial, error)) {
        return false;
    }
    fclose(trial.stream);
    unlink(trial.temporary);
    release(&trial);
    return true;
}

static int standard_output_failure;

bool output_is_sound(FILE *stream)
{
    if (stream == stdout && ferror(stream) && !standard_output_failure) {
        standard_output_failure = errno;
    }
    return !ferror(stream);
}

/* Returns 0, or the cause of the first failure. */
static int finish(const struct output *output)
{
    FILE *stream = output->stream;
    int cause = stream == stdout ? standard_output_failure : 0;
    if (!cause && (fflush(stream) != 0 || ferror(stream) ||
                   (output->temporary && fsync(fileno(stream)) != 0))) {
        cause = errno ? errno : EIO;
    }
    if (stream != stdout && stream != stderr && fclose(stream) != 0 && !cause) {
        cause = errno;
    }
    if (output->temporary && !cause && rename(output->temporary, output->target) != 0) {
        cause = errno;
    }
    return cause;
}

bool output_commit(struct output *output, struct error *error)
{
    int cause = finish(output);
    if (cause) {
        refuse(output->name, cause, error);
    }
    if (cause && output->temporary) {
        unlink(output->temporary);
    }
    release(output);
    return cause == 0;
}

bool output_is_terminal(const char *path)
{
    FILE *standard = standard_stream(path);
    struct stat status;
    if (standard || stat(path, &status) != 0 || !S_ISCHR(status.st_mode)) {
        return standard && isatty(fileno(standard));
    }
    int descriptor = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    bool is_terminal = isatty(descriptor);
    close(descriptor);
    return is_terminal;
}

bool output_is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return path && other && stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           is_same_inode(&a, &b);
}
