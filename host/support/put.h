/* SPDX-License-Identifier: MIT */
/* For writers of millions of small pieces, where fprintf would take most of the time. */
#ifndef CYCSPAN_SUPPORT_PUT_H
#define CYCSPAN_SUPPORT_PUT_H

#include <stdint.h>
#include <stdio.h>

static inline void put_text(const char *text, FILE *stream)
{
    fputs_unlocked(text, stream);
}

/* In decimal, after the text `before`. */
void put_count(const char *before, uint64_t count, FILE *stream);

/* A JSON string, of text that is valid UTF-8. */
void put_json(const char *utf8, FILE *stream);

#endif
