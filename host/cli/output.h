/* SPDX-License-Identifier: MIT */
/* Where a report goes. A regular file is replaced in one step, and only by a whole report. */
#ifndef CYCSPAN_CLI_OUTPUT_H
#define CYCSPAN_CLI_OUTPUT_H

#include "support/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    const char *name;
    char *target, *temporary; /* NULL unless a regular file is being replaced */
};

/* Whether the path can be written, for asking before long work. It leaves nothing behind.
 * Here and below, NULL and "-" stand for standard output. */
bool output_check(const char *path, struct error *error);

bool output_open(struct output *output, const char *path, struct error *error);

/* Fails if any write to the stream did. */
bool output_commit(struct output *output, struct error *error);

/* Whether all writes so far succeeded. Ask straight after writing, while errno has the cause: for
 * standard output it is kept until the command ends. */
bool output_is_sound(FILE *stream);

bool output_is_terminal(const char *path);

/* Whether both paths lead to one regular file. */
bool output_is_same_file(const char *path, const char *other);

#endif
