/* SPDX-License-Identifier: MIT */
#include "export/common/brief.h"

#include "support/text.h"
#include "symbols/symbol.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    SHORT_ARGUMENTS = 10, /* bytes, with the brackets: <16> and <float> tell instances apart */
    MOST_SCOPES = 32,
};

/* The size of the brackets that begin the text, with all in them; 0 if they do not close. */
static size_t bracketed_size(const char *text)
{
    size_t depth = 0;
    for (size_t i = 0; text[i]; i++) {
        depth += text[i] == '<';
        if (text[i] == '>' && --depth == 0) {
            return i + 1;
        }
    }
    return 0;
}

static void fold_arguments(char *name)
{
    static const char folded[] = "<...>";
    char *to = name;
    const char *from = name;
    while (*from) {
        size_t size = *from == '<' ? bracketed_size(from) : 1;
        if (size > SHORT_ARGUMENTS) {
            to = mempcpy(to, folded, strlen(folded));
        } else {
            size = size ? size : strlen(from); /* as in operator< */
            to = (char *)memmove(to, from, size) + size;
        }
        from += size;
    }
    *to = '\0';
}

static char *drop_scopes(const char *name, size_t columns)
{
    static const char ellipsis[] = "...";
    const char *rest = name;
    size_t width = text_width(name);
    for (int i = 0; i < MOST_SCOPES && width > columns && strstr(rest, "::"); i++) {
        rest = strstr(rest, "::") + strlen("::");
        width = strlen(ellipsis) + text_width(rest);
    }
    return concat(rest == name ? "" : ellipsis, rest, NULL);
}

char *brief_name(const char *name, size_t columns)
{
    if (text_width(name) <= columns || !strpbrk(name, ":(<")) {
        return xstrdup(name);
    }
    char *plain = symbol_without_signature(name);
    const char *mark = strcmp(plain, name) != 0 ? "(...)" : "";
    if (text_width(plain) + strlen(mark) > columns) {
        fold_arguments(plain);
    }
    char *brief = text_width(plain) + strlen(mark) <= columns ? concat(plain, mark, NULL)
                                                              : drop_scopes(plain, columns);
    free(plain);
    return brief;
}
