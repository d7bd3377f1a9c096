/* SPDX-License-Identifier: MIT */
/* Runs a firmware image in Unicorn and accounts for every modelled cycle. */
#ifndef CYCSPAN_MACHINE_MACHINE_H
#define CYCSPAN_MACHINE_MACHINE_H

#include "machine/chip/chip.h"
#include "profile/profile.h"
#include "symbols/image.h"

#include <signal.h>

struct machine;

struct machine_stub {
    const char *function;
    uint64_t value;
};

struct machine_irq {
    uint32_t number;
    uint64_t period;
    bool is_in_nanoseconds; /* or else in cycles */
};

struct machine_load {
    const char *path, *symbol; /* as the user gave them */
    const uint8_t *bytes;
    size_t size;
    uint32_t address;
};

/* Functions are given by their symbols. All that is pointed to must outlive the machine. */
struct machine_options {
    const struct chip *chip; /* a zeroed one if there is none */
    const char *cpu;         /* as given to --cpu, or NULL to take it from the image */
    uint64_t clock_hz;       /* 0 for the default */
    uint64_t max_cycles;
    const char *entry_function, *from_function, *until_function;
    uint64_t until_count;
    const char *files_directory; /* NULL: the firmware reaches no host file */
    ARRAY(struct machine_stub) stubs;
    ARRAY(struct machine_irq) irqs;
    ARRAY(struct machine_load) loads;
    const uint8_t *uart_input; /* NULL if there is none */
    size_t uart_input_size;
    bool lists_addresses; /* in the profile */

    void *user;
    void (*console)(void *user, const void *bytes, size_t size);
    void (*progress)(void *user, uint64_t cycles); /* several times a second; may be NULL */
    const volatile sig_atomic_t *cancel;           /* non-zero ends the run; may be NULL */
};

/* Adds the functions that have no symbols: those of a stripped image, and of the chip's ROM. */
void machine_name_functions(struct image *image, const struct chip *chip);

/* The image must outlive the machine. Returns NULL if it cannot be run rightly. */
struct machine *machine_create(struct image *image, const struct machine_options *options,
                               struct error *error);
void machine_destroy(struct machine *machine);

/* Runs to the end and fills an empty profile. A fault or a hang is an end like any other. */
void machine_run(struct machine *machine, struct profile *profile);

#endif
