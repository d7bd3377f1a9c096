/* SPDX-License-Identifier: MIT */
/* Where in each function its cycles went: by instruction, and through DWARF by source line.
 *
 * A modelled profile lists every instruction that ran, and a sampled one every address that was
 * sampled. Other sources list none. If any are listed, those of a function sum exactly to its
 * self_cycles. Of the bracketed rows only [untracked] may have some. Source text is never here. */
#ifndef CYCSPAN_PROFILE_CODE_H
#define CYCSPAN_PROFILE_CODE_H

#include "support/array.h"

#include <stdbool.h>
#include <stdint.h>

/* Why an instruction took more than the one cycle in which it issued. */
enum profile_stall {
    PROFILE_STALL_EXECUTE,    /* it takes several cycles by nature, as a divide does */
    PROFILE_STALL_MEMORY,     /* the data cycles of its loads and stores */
    PROFILE_STALL_STORE,      /* the store before it still holds the bus */
    PROFILE_STALL_ADDRESS,    /* its address register was written just before */
    PROFILE_STALL_OPERAND,    /* an operand is not ready, as just after a load */
    PROFILE_STALL_FPU,        /* the FPU is busy */
    PROFILE_STALL_FETCH,      /* it has not been fetched yet */
    PROFILE_STALL_BRANCH,     /* the pipeline refills after it */
    PROFILE_STALL_MISPREDICT, /* the core guessed this branch wrongly */
    PROFILE_STALL_WAIT,       /* wait states of the memory that holds it, or its constants */
    PROFILE_STALL_COUNT
};

/* A source line, as reached through one chain of inlined calls. */
struct profile_location {
    uint32_t file; /* in profile_code.files; PROFILE_NONE if unknown */
    uint32_t line; /* 0 if unknown */
    /* If the line is in an inlined function: its name, demangled, and the location of the call to
     * it, which is listed earlier. Otherwise NULL and PROFILE_NONE: the line is the row's own. */
    char *inlined;
    uint32_t inlined_at;
};

struct profile_address {
    uint64_t address;
    uint32_t function; /* its row */
    uint32_t location; /* the innermost; PROFILE_NONE if DWARF does not say, or was not read */
    uint64_t cycles;
    uint64_t samples; /* only in a sampled profile, which has none of the figures below */
    /* cycles = executions - overlapped + the sum of the stalls */
    uint64_t executions; /* those that an IT block skips included */
    uint64_t overlapped; /* times that it issued in a cycle of the instruction before */
    uint64_t stalls[PROFILE_STALL_COUNT];
};

/* Locations, and each row's `library`, are filled before any format with shows_source_lines. */
struct profile_code {
    ARRAY(struct profile_address) addresses; /* by row, and then by address */
    ARRAY(struct profile_location) locations;
    ARRAY(char *) files; /* as DWARF names them, joined to the directory of the compilation */
};

/* Such as "branch refill". */
const char *profile_stall_words(enum profile_stall stall);

void profile_address_add(struct profile_address *sum, const struct profile_address *more);

/* The reason with the most cycles, which may be none. */
enum profile_stall profile_main_stall(const struct profile_address *address);

/* The row's addresses, and their number in `count`. It takes logarithmic time. */
const struct profile_address *profile_code_of(const struct profile_code *code, uint32_t function,
                                              size_t *count);

/* Puts the addresses in order, and sums any that are listed twice. */
void profile_code_sort(struct profile_code *code);

/* Whether the addresses are in order, and every index is within its list. */
bool profile_code_is_sound(const struct profile_code *code, size_t functions);

void profile_code_free(struct profile_code *code);

#endif
