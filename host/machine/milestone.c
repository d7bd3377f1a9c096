/* SPDX-License-Identifier: MIT */
/* The options that name a place in the firmware, and what happens when the run gets there. */
#include "machine/state.h"

#include <inttypes.h>

static bool find_row(struct machine *machine, const char *name, uint32_t *row, struct error *error)
{
    uint64_t address = 0;
    *row = PROFILE_NONE;
    if (name && image_find_symbol(machine->image, name, &address, NULL)) {
        *row = account_row_at(&machine->account, (uint32_t)address);
    }
    return !name || account_is_entry(&machine->account, *row, (uint32_t)address) ||
           error_set(error, "'%s' is not a function of %s", name, machine->image->path);
}

static uint32_t address_of(const struct machine *machine, uint32_t row)
{
    return (uint32_t)machine->image->functions.items[row].address;
}

static bool take_stubs(struct machine *machine, struct error *error)
{
    for (size_t i = 0; i < machine->options.stubs.count; i++) {
        const struct machine_stub *wanted = &machine->options.stubs.items[i];
        uint32_t row;
        if (!find_row(machine, wanted->function, &row, error)) {
            return false;
        }
        stub_add(machine,
                 (struct stub){.address = address_of(machine, row), .result = wanted->value});
        run_note(machine, "%s is a stub: it returns %" PRId64 " at once.", wanted->function,
                 (int64_t)wanted->value);
    }
    return true;
}

/* With no start-up code to copy them, variables get their first values here. */
static void enter_directly(struct machine *machine, uint32_t row)
{
    machine->entry = address_of(machine, row) | 1;
    for (size_t i = 0; i < machine->image->segments.count; i++) {
        const struct image_segment *segment = &machine->image->segments.items[i];
        memory_load(&machine->memory, (uint32_t)segment->run_address, segment->bytes,
                    segment->file_size);
    }
}

static bool load_files(struct machine *machine, struct error *error)
{
    for (size_t i = 0; i < machine->options.loads.count; i++) {
        const struct machine_load *load = &machine->options.loads.items[i];
        if (!memory_load(&machine->memory, load->address, load->bytes, load->size)) {
            return error_set(error, "--load: there is no memory for %zu bytes at 0x%08" PRIx32,
                             load->size, load->address);
        }
    }
    return true;
}

bool milestones_plan(struct machine *machine, struct error *error)
{
    const struct machine_options *options = &machine->options;
    uint32_t entry_row;
    struct error ignored;
    if (!find_row(machine, options->until_function, &machine->until_row, error) ||
        !find_row(machine, options->from_function, &machine->from_row, error) ||
        !find_row(machine, options->entry_function, &entry_row, error) ||
        !take_stubs(machine, error)) {
        return false;
    }
    machine->until_left = options->until_count ? options->until_count : 1;
    machine->load_row = PROFILE_NONE;
    if (options->entry_function) {
        enter_directly(machine, entry_row);
    }
    /* Start-up code clears and fills RAM, so what goes there is loaded again after it. */
    bool loads_ram = false;
    for (size_t i = 0; i < options->loads.count; i++) {
        loads_ram |= memory_writable(&machine->memory, options->loads.items[i].address, 1) != NULL;
    }
    if (loads_ram && !find_row(machine, "main", &machine->load_row, &ignored)) {
        machine->load_row = machine->from_row;
        if (!options->from_function && !options->entry_function) {
            run_note(machine, "With no main and no --from, --load filled RAM at reset, and "
                              "start-up code may have cleared it.");
        }
    }
    return load_files(machine, error);
}

void milestone_enter(struct machine *machine, uint32_t row)
{
    if (row == machine->load_row) {
        struct error ignored; /* they fitted at reset */
        load_files(machine, &ignored);
        machine->load_row = PROFILE_NONE;
    }
    if (row == machine->from_row) {
        account_restart(&machine->account);
        tally_restart(machine->blocks);
        machine->from_row = PROFILE_NONE;
        machine->first_cycle = machine->cycles;
        machine->first_instruction = machine->instructions;
        machine->first_slept = machine->sim.slept_cycles;
        idle_give_up(machine);
        run_plan(machine);
        run_note(machine, "Measured from the first call of %s, %" PRIu64 " cycles after reset.",
                 machine->options.from_function, machine->cycles);
    }
    if (row == machine->until_row && machine->from_row == PROFILE_NONE &&
        --machine->until_left == 0) {
        run_end(machine, PROFILE_END_WHOLE, "reached %s", machine->options.until_function);
    }
}

void milestones_conclude(struct machine *machine)
{
    const struct machine_options *options = &machine->options;
    if (machine->from_row != PROFILE_NONE) {
        run_note(machine, "The run ended before --from's entry to %s, so this is all of it.",
                 options->from_function);
        machine->end = machine->end == PROFILE_END_WHOLE ? PROFILE_END_CUT_SHORT : machine->end;
    }
    if (options->until_function && machine->until_left > 0) {
        run_note(machine, "The run ended before --until's entry to %s.", options->until_function);
    }
}
