/* SPDX-License-Identifier: MIT */
#ifndef CYCSPAN_EXPORT_COMMON_JSON_TEXT_H
#define CYCSPAN_EXPORT_COMMON_JSON_TEXT_H

#include "support/text.h"

#include <stdlib.h>

#include <jansson.h>

/* Any bytes, spelt as the saved profile spells them. NULL is null. */
static inline json_t *json_of_text(const char *text)
{
    char *utf8 = text ? text_to_utf8(text) : NULL;
    json_t *string = utf8 ? json_string_nocheck(utf8) : json_null();
    free(utf8);
    return string;
}

#endif
