/* SPDX-License-Identifier: MIT */
/* Turns the symbol table into one function for each address. */
#include "symbols/reader.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/demangle.h>
#include <libiberty/libiberty.h>

#define NO_OUTER SIZE_MAX

/* In the order in which they are taken at one address. */
enum symbol_kind {
    MARK_DATA, /* the mapping symbols $d and $t */
    MARK_CODE,
    FUNCTION,
    OBJECT,
    GLOBAL_LABEL, /* assembly with no .type */
    LOCAL_LABEL,
    IGNORED,
};

struct symbol {
    const char *name;
    uint64_t address, size, section_end;
    enum symbol_kind kind;
    unsigned weakness;
};

struct symbols {
    ARRAY(struct symbol) list;
};

/* Returns the name of a defined symbol, or NULL. */
static const char *read_symbol(const struct image_reader *reader, size_t index, GElf_Sym *entry)
{
    if (!gelf_getsym(reader->symbols, (int)index, entry) || entry->st_shndx == SHN_UNDEF ||
        GELF_ST_TYPE(entry->st_info) == STT_FILE) {
        return NULL;
    }
    if (reader->is_arm && GELF_ST_TYPE(entry->st_info) == STT_FUNC) {
        entry->st_value &= ~(uint64_t)1;
    }
    const char *name = elf_strptr(reader->elf, reader->symbol_names, entry->st_name);
    return name && *name ? name : NULL;
}

static enum symbol_kind kind_of(const char *name, const GElf_Sym *entry)
{
    switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
        return FUNCTION;
    case STT_OBJECT:
        return OBJECT;
    case STT_NOTYPE:
        if (name[0] == '$') {
            return name[1] == 'd' ? MARK_DATA : MARK_CODE;
        }
        if (name[0] == '.') {
            return IGNORED;
        }
        return GELF_ST_BIND(entry->st_info) == STB_LOCAL ? LOCAL_LABEL : GLOBAL_LABEL;
    default:
        return IGNORED;
    }
}

static unsigned weakness_of(const GElf_Sym *entry)
{
    unsigned binding = GELF_ST_BIND(entry->st_info);
    return binding == STB_WEAK ? 2 : binding == STB_LOCAL;
}

/* Whether the symbol may name code, or mark where code ends. */
static bool place_symbol(Elf *elf, const GElf_Sym *entry, struct symbol *symbol)
{
    GElf_Shdr section;
    if (entry->st_shndx == SHN_ABS) { /* such as a function in ROM */
        return symbol->kind == FUNCTION && symbol->size > 0;
    }
    if (!gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section)) {
        return false;
    }
    symbol->section_end = section.sh_addr + section.sh_size;
    uint64_t needed = symbol->kind == FUNCTION ? SHF_ALLOC : SHF_EXECINSTR;
    return (section.sh_flags & needed) && symbol->address - section.sh_addr < section.sh_size;
}

/* Of aliases, the best comes first: strong, then public-looking, then short. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    int order = COMPARE(a->address, b->address);
    order = order ? order : COMPARE(a->kind, b->kind);
    order = order ? order : COMPARE(a->weakness, b->weakness);
    order = order ? order : COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : COMPARE(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

static void collect_symbols(const struct image_reader *reader, struct symbols *symbols)
{
    for (size_t i = 0; i < reader->symbol_count; i++) {
        GElf_Sym entry;
        const char *name = read_symbol(reader, i, &entry);
        if (!name) {
            continue;
        }
        struct symbol symbol = {.name = name,
                                .address = entry.st_value,
                                .size = entry.st_size,
                                .kind = kind_of(name, &entry),
                                .weakness = weakness_of(&entry)};
        if (symbol.kind != IGNORED && place_symbol(reader->elf, &entry, &symbol)) {
            *ARRAY_PUSH(symbols->list) = symbol;
        }
    }
    ARRAY_SORT(symbols->list, compare_symbols);
}

/* The state of one pass over the symbols in address order. */
struct sweep {
    struct image *image;
    bool in_code;
    uint64_t sized_end; /* how far the sized functions and objects so far reach */
    uint64_t open_end;  /* how far the last function may reach if it has no size, or else 0 */
};

static void close_sizeless(struct sweep *sweep, uint64_t address)
{
    if (sweep->open_end) {
        struct image_function *last = &ARRAY_LAST(sweep->image->functions);
        last->size = MIN(sweep->open_end, address) - last->address;
        sweep->open_end = 0;
    }
}

/* A label inside a function is a branch target. One outside any is a function of its own. */
static bool starts_function(const struct sweep *sweep, const struct symbol *symbol)
{
    bool is_free_code = sweep->in_code && symbol->address >= sweep->sized_end;
    return symbol->kind == FUNCTION || (symbol->kind == GLOBAL_LABEL && is_free_code) ||
           (symbol->kind == LOCAL_LABEL && is_free_code && symbol->address >= sweep->open_end);
}

static void take_symbol(struct sweep *sweep, const struct symbol *symbol)
{
    struct image *image = sweep->image;
    bool is_alias =
        image->functions.count && ARRAY_LAST(image->functions).address == symbol->address;
    if (symbol->kind == MARK_DATA || symbol->kind == MARK_CODE) {
        sweep->in_code = symbol->kind == MARK_CODE;
    } else if (symbol->kind == OBJECT && !is_alias) {
        close_sizeless(sweep, symbol->address);
        sweep->sized_end = MAX(sweep->sized_end, symbol->address + symbol->size);
    } else if (starts_function(sweep, symbol)) {
        if (!is_alias) {
            close_sizeless(sweep, symbol->address);
            *ARRAY_PUSH(image->functions) =
                (struct image_function){symbol->name, symbol->address, 0, false};
        }
        struct image_function *function = &ARRAY_LAST(image->functions);
        function->size = MAX(function->size, symbol->size);
        function->has_size = function->size;
        sweep->open_end = function->size ? 0 : symbol->section_end;
        sweep->sized_end = MAX(sweep->sized_end, function->address + function->size);
    }
}

static uint64_t end_of(const struct image_function *function)
{
    return function->address + function->size;
}

/* libgcc's entry points lie inside one another, so the nearest start may not cover an address. */
static void link_outer_functions(struct image *image)
{
    const struct image_function *functions = image->functions.items;
    size_t *outer = xcalloc(image->functions.count, sizeof *outer);
    for (size_t i = 0; i < image->functions.count; i++) {
        size_t candidate = i ? i - 1 : NO_OUTER;
        while (candidate != NO_OUTER && end_of(&functions[candidate]) <= end_of(&functions[i])) {
            candidate = outer[candidate];
        }
        outer[i] = candidate;
    }
    free(image->reader->outer);
    image->reader->outer = outer;
}

void image_add_function(struct image *image, char *name, uint64_t address, uint64_t size)
{
    *ARRAY_PUSH(image->functions) =
        (struct image_function){image_own(image, name), address, size, false};
}

static int compare_functions(const void *left, const void *right)
{
    const struct image_function *a = left;
    const struct image_function *b = right;
    int order = COMPARE(a->address, b->address);
    order = order ? order : COMPARE(b->has_size, a->has_size); /* the firmware's own name first */
    return order ? order : strcmp(a->name, b->name);
}

/* Overlays share addresses, and firmware may have its own symbol for a routine in ROM. */
static void merge_aliases(struct image *image)
{
    struct image_function *functions = image->functions.items;
    size_t kept = 0;
    for (size_t i = 0; i < image->functions.count; i++) {
        if (kept && functions[kept - 1].address == functions[i].address) {
            functions[kept - 1].size = MAX(functions[kept - 1].size, functions[i].size);
        } else {
            functions[kept++] = functions[i];
        }
    }
    image->functions.count = kept;
}

void image_sort_functions(struct image *image)
{
    ARRAY_SORT(image->functions, compare_functions);
    merge_aliases(image);
    link_outer_functions(image);
}

void functions_read(struct image *image)
{
    struct symbols symbols = {0};
    collect_symbols(image->reader, &symbols);
    struct sweep sweep = {.image = image};
    for (size_t i = 0; i < symbols.list.count; i++) {
        take_symbol(&sweep, &symbols.list.items[i]);
    }
    close_sizeless(&sweep, UINT64_MAX);
    free(symbols.list.items);
    link_outer_functions(image);
}

const struct image_function *image_function_at(const struct image *image, uint64_t address)
{
    size_t below = ARRAY_COUNT_UP_TO(image->functions, address, address);
    size_t index = below ? below - 1 : NO_OUTER;
    while (index != NO_OUTER && address >= end_of(&image->functions.items[index])) {
        index = image->reader->outer[index];
    }
    return index == NO_OUTER ? NULL : &image->functions.items[index];
}

bool image_find_symbol(const struct image *image, const char *name, uint64_t *address,
                       uint64_t *size)
{
    /* Backwards, since a symbol table lists its global symbols last. */
    for (size_t i = image->reader->symbol_count; i-- > 0;) {
        GElf_Sym entry;
        const char *candidate = read_symbol(image->reader, i, &entry);
        if (candidate && strcmp(candidate, name) == 0) {
            *address = entry.st_value;
            if (size) {
                *size = entry.st_size;
            }
            return true;
        }
    }
    for (size_t i = 0; image->reader->owned.count && i < image->functions.count; i++) {
        const struct image_function *added = &image->functions.items[i];
        if (strcmp(added->name, name) == 0) {
            *address = added->address;
            if (size) {
                *size = added->size;
            }
            return true;
        }
    }
    return false;
}

const char *image_variable_ending_between(const struct image *image, uint64_t low, uint64_t high)
{
    const char *found = NULL;
    for (size_t i = 0; i < image->reader->symbol_count; i++) {
        GElf_Sym entry;
        const char *name = read_symbol(image->reader, i, &entry);
        if (name && GELF_ST_TYPE(entry.st_info) == STT_OBJECT && entry.st_size &&
            entry.st_value + entry.st_size > low && entry.st_value + entry.st_size < high) {
            found = name;
            low = entry.st_value + entry.st_size;
        }
    }
    return found;
}

void image_find_prefixed(const struct image *image, const char *prefix,
                         void (*found)(void *user, const char *rest, uint64_t address), void *user)
{
    for (size_t i = 0; i < image->reader->symbol_count; i++) {
        GElf_Sym entry;
        const char *name = read_symbol(image->reader, i, &entry);
        if (name && strncmp(name, prefix, strlen(prefix)) == 0) {
            found(user, name + strlen(prefix), entry.st_value);
        }
    }
}

char *image_demangle(const char *symbol)
{
    char *demangled = cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    return demangled ? demangled : xstrdup(symbol);
}

char *image_display_name(const struct image_function *function)
{
    return image_demangle(function->name);
}
