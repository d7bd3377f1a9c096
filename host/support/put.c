/* SPDX-License-Identifier: MIT */
#include "support/put.h"

#include <jansson.h>

void put_count(const char *before, uint64_t count, FILE *stream)
{
    char digits[sizeof "18446744073709551615"] = {0};
    char *first = &digits[sizeof digits - 1];
    do {
        *--first = (char)('0' + count % 10);
        count /= 10;
    } while (count);
    put_text(before, stream);
    put_text(first, stream);
}

void put_json(const char *utf8, FILE *stream)
{
    json_t *string = json_string_nocheck(utf8);
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
}
