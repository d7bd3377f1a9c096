/* SPDX-License-Identifier: MIT */
#include "support/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>

char *file_read(const char *path, size_t most_bytes, size_t *size, struct error *error)
{
    FILE *stream = fopen(path, "re");
    char *bytes = NULL;
    *size = 0;
    for (size_t room = 0; stream && *size == room && room <= most_bytes;) {
        room = MIN(2 * room + BUFSIZ, most_bytes + 1);
        bytes = xrealloc(bytes, room);
        *size += fread(bytes + *size, 1, room - *size, stream);
    }
    bool ok = (stream && !ferror(stream)) ||
              error_set(error, "cannot read %s: %s", path, strerror(errno));
    ok = ok && (*size <= most_bytes ||
                error_set(error, "%s is above the limit of %zu MiB", path, most_bytes >> 20));
    if (stream) {
        fclose(stream);
    }
    if (!ok) {
        free(bytes);
        return NULL;
    }
    bytes = xrealloc(bytes, *size + 1);
    bytes[*size] = '\0';
    return bytes;
}

const char *text_after_bom(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return text + (strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0);
}
