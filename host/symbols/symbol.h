/* SPDX-License-Identifier: MIT */
/* A function's name, apart from what compilers add to it. */
#ifndef CYCSPAN_SYMBOLS_SYMBOL_H
#define CYCSPAN_SYMBOLS_SYMBOL_H

#include <stdbool.h>

enum symbol_form {
    SYMBOL_WHOLE,
    SYMBOL_CLONE, /* a copy for some callers, such as f.constprop.0 */
    SYMBOL_PIECE, /* a part split off, such as f.part.0 or f.cold */
};

/* The name as the source has it, for the caller to free. `form` may be NULL. */
char *symbol_source_name(const char *name, enum symbol_form *form);

/* Of a source name, for the caller to free: "dsp::gain<3>" of "int dsp::gain<3>(int) const". */
char *symbol_without_signature(const char *name);

/* Of any name, likewise: "gain", which is all that DWARF may have. */
char *symbol_last_word(const char *name);

/* Whether it is code that Clang found in several functions, and numbered in no lasting way. */
bool symbol_is_outlined(const char *name);

/* Whether a compiler may put a call to it in place of plain code, or the reverse. */
bool symbol_is_builtin(const char *name);

#endif
