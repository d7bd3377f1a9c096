/* SPDX-License-Identifier: MIT */
/* Shortens a C++ or Rust name by what says least, since many names begin alike. */
#ifndef CYCSPAN_EXPORT_COMMON_BRIEF_H
#define CYCSPAN_EXPORT_COMMON_BRIEF_H

#include <stddef.h>

/* Until the printable name fits the columns, it loses its return type and parameters, its long
 * template arguments, and its scopes. It may still be too long. The caller frees it. */
char *brief_name(const char *name, size_t columns);

#endif
