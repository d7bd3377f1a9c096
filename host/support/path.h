/* SPDX-License-Identifier: MIT */
/* Paths as a compiler recorded them, perhaps on another machine. */
#ifndef CYCSPAN_SUPPORT_PATH_H
#define CYCSPAN_SUPPORT_PATH_H

#include <stdbool.h>
#include <stddef.h>

/* With forward slashes, and no "." or ".." that can be left out. `directory` may be NULL, and an
 * absolute path ignores it. The caller frees the result. */
char *path_join(const char *directory, const char *path);

/* The bytes, up to and including a slash, with which both begin. */
size_t path_shared_size(const char *a, const char *b);

/* Whether the tail is the path, or its last parts. A NULL path ends with nothing. */
bool path_ends_with(const char *path, const char *tail);

#endif
