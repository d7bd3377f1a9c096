/* SPDX-License-Identifier: MIT */
/* An ELF does not say which archive a function came from, so its library is inferred. */
#ifndef CYCSPAN_PROFILE_LIBRARY_H
#define CYCSPAN_PROFILE_LIBRARY_H

#include "profile/profile.h"

/* The file that defines main, if the profile has that row; or NULL. */
const char *library_main_file(const struct profile *profile);

/* From the file that defines the function, or if that is NULL from its name. `main_file` shows
 * which folders are the project's own, and may be NULL. The caller frees the result; NULL if
 * nothing tells. */
char *library_infer(const char *name, const char *file, const char *main_file);

#endif
