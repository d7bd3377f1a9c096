/* SPDX-License-Identifier: MIT */
/* Finds the function that a user means: by its name, with or without scope, parameters or a suffix;
 * by its symbol; by its address; as NAME@ADDRESS; or as FILE:NAME. */
#ifndef CYCSPAN_PROFILE_CHOOSE_H
#define CYCSPAN_PROFILE_CHOOSE_H

#include "support/array.h"
#include "support/error.h"
#include "symbols/image.h"

struct choice_candidate {
    const char *name, *file;
    uint64_t address;
    size_t index;
    bool is_inlined;
};

/* Set `typed` and zero the rest; then offer each candidate. Their texts must outlast it. */
struct choice {
    const char *typed;
    ARRAY(struct choice_candidate) candidates;
};

void choice_offer(struct choice *choice, const char *name, const char *file, uint64_t address,
                  size_t index);

/* Those of one name are one function. */
void choice_offer_inlined(struct choice *choice, const char *name, const char *file, size_t index);

/* Leaves as the candidates, for the caller to free, one function in all its forms: itself and its
 * copies, such as f.part.0, by address, and then the inlined one. It fails if the name fits no
 * function, or several; then none is left. */
bool choice_finish(struct choice *choice, const char *option, struct error *error);

/* Fails if the name could fit nothing in any profile of the firmware. */
bool choice_is_in_firmware(struct image *image, const char *typed, const char *option,
                           struct error *error);

/* Whether `typed` is the name, with or without its parameters or a suffix such as .constprop.0. */
bool choice_is_short_for(const char *typed, const char *name);

#endif
