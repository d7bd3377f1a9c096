/* SPDX-License-Identifier: MIT */
/* The names of inlined functions. GCC gives no symbol to a C++ function that is local to its file,
 * and its plain name, such as operator(), says little without its scopes. */
#include "support/hash.h"
#include "symbols/units.h"

#include <stdlib.h>

#include <dwarf.h>
#include <libiberty/libiberty.h>
#include <uthash.h>

enum {
    MOST_REFERENCES = 16,
    MOST_SCOPES = 64,
};

struct scoped_name {
    const void *declaration;
    const char *text;
    UT_hash_handle hh;
};

static const char *text_of(Dwarf_Die *die, unsigned key)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, key, &attribute));
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_REFERENCES && (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
                                            dwarf_attr(&die, DW_AT_specification, &attribute));
         i++) {
        Dwarf_Die next;
        die = dwarf_formref_die(&attribute, &next) ? next : die;
    }
    return die;
}

/* Entries lie in order, so this is the last child that begins at or before the offset. */
static bool enter_child_at(Dwarf_Die *scope, Dwarf_Off offset)
{
    bool is_found = false;
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end && dwarf_dieoffset(&child) <= offset;
         end = dwarf_siblingof(&child, &child)) {
        *scope = child;
        is_found = true;
    }
    return is_found;
}

static char *join_scopes(Dwarf_Die scope, Dwarf_Off offset, const char *name)
{
    char *scopes = xstrdup("");
    for (int i = 0;
         i < MOST_SCOPES && enter_child_at(&scope, offset) && dwarf_dieoffset(&scope) < offset;
         i++) {
        const char *part = text_of(&scope, DW_AT_name);
        const char *unnamed =
            dwarf_tag(&scope) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
        if (dwarf_tag(&scope) != DW_TAG_lexical_block) {
            scopes = reconcat(scopes, scopes, part ? part : unnamed, "::", NULL);
        }
    }
    return reconcat(scopes, scopes, name, NULL);
}

static bool is_cxx(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

const char *scopes_name_call(struct image *image, Dwarf_Die *call)
{
    const char *symbol = text_of(call, DW_AT_linkage_name);
    symbol = symbol ? symbol : text_of(call, DW_AT_MIPS_linkage_name);
    const char *name = symbol ? symbol : text_of(call, DW_AT_name);
    if (symbol || !name) {
        return name ? name : "[unnamed]";
    }
    Dwarf_Die declaration = declaration_of(*call);
    Dwarf_Die unit;
    if (!dwarf_diecu(&declaration, &unit, NULL, NULL) || !is_cxx(&unit)) {
        return name;
    }
    struct line_index *index = image->reader->lines;
    struct scoped_name *known;
    HASH_FIND_PTR(index->scoped_names, &declaration.addr, known);
    if (!known) {
        known = xmalloc(sizeof *known);
        known->declaration = declaration.addr;
        known->text = image_own(image, join_scopes(unit, dwarf_dieoffset(&declaration), name));
        HASH_ADD_PTR(index->scoped_names, declaration, known);
    }
    return known->text;
}

void scopes_free(struct line_index *index)
{
    HASH_FREE_ALL(index->scoped_names);
}
