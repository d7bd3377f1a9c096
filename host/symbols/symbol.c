/* SPDX-License-Identifier: MIT */
#include "symbols/symbol.h"

#include "support/array.h"
#include "symbols/image.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    RUST_HASH_DIGITS = 16
};

static const struct {
    const char *word;
    enum symbol_form form;
} suffixes[] = {
    {"constprop", SYMBOL_CLONE},   {"isra", SYMBOL_CLONE},       {"clone", SYMBOL_CLONE},
    {"specialized", SYMBOL_CLONE}, {"argelim", SYMBOL_CLONE},    {"argprom", SYMBOL_CLONE},
    {"part", SYMBOL_PIECE},        {"cold", SYMBOL_PIECE},       {"lto_priv", SYMBOL_WHOLE},
    {"llvm", SYMBOL_WHOLE},        {"localalias", SYMBOL_WHOLE}, {"__uniq", SYMBOL_WHOLE},
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the text after a dot is a compiler's. LLVM and nested functions add a bare number. */
static bool read_suffix(const char *text, enum symbol_form *form)
{
    size_t size = strcspn(text, ".]");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (size == strlen(suffixes[i].word) && starts_with(text, suffixes[i].word)) {
            *form = MAX(*form, suffixes[i].form);
            return true;
        }
    }
    return size > 0 && strspn(text, "0123456789") == size && text[size] != ']';
}

static void cut_rust_hash(char *name)
{
    size_t size = strlen(name);
    size_t tail = strlen("::h") + RUST_HASH_DIGITS;
    if (size > tail && starts_with(name + size - tail, "::h") &&
        strspn(name + size - RUST_HASH_DIGITS, "0123456789abcdef") == RUST_HASH_DIGITS) {
        name[size - tail] = '\0';
    }
}

char *symbol_source_name(const char *name, enum symbol_form *form)
{
    enum symbol_form found = SYMBOL_WHOLE;
    const char *clone = strstr(name, " [clone .");
    size_t size = clone ? (size_t)(clone - name) : strlen(name);
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (read_suffix(dot + 1, &found) && dot > name) {
            size = MIN(size, (size_t)(dot - name));
        }
    }
    if (form) {
        *form = found;
    }
    char *plain = xstrndup(name, size);
    if (name[size] == '.') { /* the suffix may have stopped the demangler */
        char *mangled = plain;
        plain = image_display_name(&(struct image_function){.name = mangled});
        free(mangled);
    }
    cut_rust_hash(plain);
    return plain;
}

/* Where the bracket opens that closes just before `end`; `end` itself if none does. */
static size_t opening(const char *name, size_t end, const char pair[2])
{
    size_t depth = 0;
    for (size_t i = end; i-- > 0 && name[end - 1] == pair[1];) {
        depth += name[i] == pair[1];
        if (name[i] == pair[0] && --depth == 0) {
            return i;
        }
    }
    return end;
}

char *symbol_without_signature(const char *name)
{
    const char *close = strrchr(name, ')');
    bool has_parameters = close && !strstr(close, "::") && !strchr(close, '>');
    size_t end = has_parameters ? opening(name, (size_t)(close - name) + 1, "()") : strlen(name);
    /* Only a template's name has a return type before it. */
    size_t start = 0;
    long depth = 0;
    for (size_t i = 0; i < end && name[end - 1] == '>' && !starts_with(name + i, "operator"); i++) {
        depth += (name[i] == '<' || name[i] == '(') - (name[i] == '>' || name[i] == ')');
        start = depth == 0 && name[i] == ' ' ? i + 1 : start;
    }
    return xstrndup(name + start, end - start);
}

char *symbol_last_word(const char *name)
{
    char *source_name = symbol_source_name(name, NULL);
    char *word = symbol_without_signature(source_name);
    free(source_name);
    word[opening(word, strlen(word), "<>")] = '\0';
    word[opening(word, strlen(word), "[]")] = '\0'; /* an ABI tag */
    const char *colon = strrchr(word, ':');
    return colon ? memmove(word, colon + 1, strlen(colon)) : word;
}

bool symbol_is_outlined(const char *name)
{
    return starts_with(name, "OUTLINED_FUNCTION_");
}

bool symbol_is_builtin(const char *name)
{
    static const char *const names[] = {"memcpy", "memset", "memmove", "memcmp", "strlen",
                                        "strcpy", "sqrtf",  "sqrt",    "fabsf",  "fabs"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return starts_with(name, "__") || symbol_is_outlined(name);
}
