/* SPDX-License-Identifier: MIT */
#include "support/path.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

static bool is_absolute(const char *path)
{
    return path[0] == '/' || path[0] == '\\';
}

char *path_join(const char *directory, const char *path)
{
    char *whole = directory && *directory && !is_absolute(path) ? concat(directory, "/", path, NULL)
                                                                : xstrdup(path);
    char *joined = xmalloc(strlen(whole) + 2);
    char *end = stpcpy(joined, strspn(whole, "/\\") ? "/" : "");
    size_t removable = 0;
    char *rest = NULL;
    for (char *part = strtok_r(whole, "/\\", &rest); part; part = strtok_r(NULL, "/\\", &rest)) {
        bool is_up = strcmp(part, "..") == 0;
        if (strlen(part) == 2 &&
            part[1] == ':') { /* a drive, to which libdw may have joined more */
            removable = 0;
            end = stpcpy(stpcpy(joined, part), "/");
        } else if (is_up && removable > 0) {
            removable--;
            for (end--; end > joined && end[-1] != '/';) {
                end--;
            }
        } else if (strcmp(part, ".") != 0) {
            removable += !is_up;
            end = stpcpy(stpcpy(end, part), "/");
        }
    }
    end[end > joined + 1 ? -1 : 0] = '\0';
    free(whole);
    return joined;
}

size_t path_shared_size(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++) {
        shared = a[i] == '/' ? i + 1 : shared;
    }
    return shared;
}

bool path_ends_with(const char *path, const char *tail)
{
    if (!path || strlen(path) < strlen(tail)) {
        return false;
    }
    const char *start = path + strlen(path) - strlen(tail);
    return strcmp(start, tail) == 0 && (start == path || strchr("/\\", start[-1]));
}
