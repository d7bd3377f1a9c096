/* SPDX-License-Identifier: MIT */
#include "profile/library.h"

#include "support/array.h"
#include "support/path.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct rule {
    const char *pattern, *library;
};

/* The first that matches decides. */
static const struct rule by_path[] = {
    {"*/libgcc/*", "libgcc"},
    {"*/compiler-rt/*", "compiler-rt"},
    {"*/libstdc++*/*", "libstdc++"},
    {"*/c++/*", "libstdc++"},
    {"*newlib/libm/*", "libm"},
    {"*newlib/*", "libc"},
    {"*/picolibc*/*", "libc"},
    {"*/libgloss/*", "libc"},
    {"*/cmsis?dsp/*", "CMSIS-DSP"},
    {"*/cmsis?nn/*", "CMSIS-NN"},
    {"*/cmsis/*", "CMSIS"},
    {"*/freertos/*", "FreeRTOS"},
    {"*/freertos?kernel/*", "FreeRTOS"},
    {"*/tensorflow/lite/*", "TensorFlow Lite"},
};

static const struct rule by_name[] = {
    {"@(__aeabi_|__gnu_|_Unwind_)*", "libgcc"},
    {"__*@(si|di|sf|df)?([234])", "libgcc"},
    {"__@(cxa|gxx)_*", "libstdc++"},
    {"mem@(cpy|set|move|cmp|chr)", "libc"},
    {"str?(n)@(cpy|cmp|cat|len|chr|rchr|str)", "libc"},
    {"@(?(v)?(f|s|sn)?(i)printf|malloc|calloc|realloc|free|qsort|_+([a-z0-9_])_r)", "libc"},
    {"@(?(a)@(sin|cos|tan)|atan2|sqrt|exp|log|pow|fmod|floor|ceil)?(f)", "libm"},
    {"__@(ieee754|kernel)_*", "libm"},
};

static bool is_among(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static const char *find_rule(const struct rule *rules, size_t count, const char *text, int flags)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(rules[i].pattern, text, flags) == 0) {
            return rules[i].library;
        }
    }
    return NULL;
}

/* The folder after the last that holds others' code, or else the last with a name of its own. */
static char *infer_from_folders(const char *file, size_t shared)
{
    char *path = xstrdup(file);
    const char *own = NULL;
    const char *vendored = NULL;
    bool is_next = false;
    for (char *folder = path, *slash; (slash = strchr(folder, '/')); folder = slash + 1) {
        *slash = '\0';
        if (is_among(folder,
                     "@(|.|..|src|source?(s)|inc|include|index.crates.io-*|github.com-*)")) {
            continue;
        }
        own = folder;
        vendored = is_next ? folder : vendored;
        is_next = (size_t)(folder - path) >= shared &&
                  is_among(folder, "@(lib?(s|rary|raries)|@(third|3rd)?([-_])party|extern?(al)|"
                                   "vendor|?(_)deps|subprojects|components|drivers|registry)");
    }
    char *library = vendored || own ? xstrdup(vendored ? vendored : own) : NULL;
    free(path);
    return library;
}

/* A C++ namespace or class, or a Rust crate. */
static char *infer_from_scope(const char *name)
{
    size_t size = strcspn(name, ":(< ");
    return size && strncmp(name + size, "::", 2) == 0 ? xstrndup(name, size) : NULL;
}

const char *library_main_file(const struct profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        if (strcmp(profile->functions.items[i].name, "main") == 0) {
            return profile->functions.items[i].file;
        }
    }
    return NULL;
}

char *library_infer(const char *name, const char *file, const char *main_file)
{
    if (fnmatch("@(cysp_|__cyg_profile_func_)*", name, FNM_EXTMATCH) == 0) {
        return xstrdup("cycspan");
    }
    if (!file) {
        const char *known = find_rule(by_name, COUNT_OF(by_name), name, FNM_EXTMATCH);
        return known ? xstrdup(known) : infer_from_scope(name);
    }
    size_t shared = main_file ? path_shared_size(file, main_file) : 0;
    char *unshared = concat("/", file + shared, NULL);
    const char *known = find_rule(by_path, COUNT_OF(by_path), unshared, FNM_CASEFOLD);
    free(unshared);
    return known ? xstrdup(known) : infer_from_folders(file, shared);
}
