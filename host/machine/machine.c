/* SPDX-License-Identifier: MIT */
/* The machine's life, and what it shows to the outside. */
#include "machine/state.h"
#include "machine/vectors.h"

#include "support/arithmetic.h"
#include "support/text.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>

enum {
    DEFAULT_CLOCK_HZ = 168000000,
};

static bool open_engine(struct machine *machine, struct error *error)
{
    uc_err status = cpu_open(machine->model, &machine->uc);
    if (status != UC_ERR_OK) {
        return error_set(error, "Unicorn cannot emulate a Cortex-M: %s", uc_strerror(status));
    }
    if (!memory_create(&machine->memory, machine->uc, machine->image, machine->chip,
                       machine->options.entry_function != NULL, error)) {
        return false;
    }
    if (!system_attach(machine) || !bus_attach(machine) || !execute_attach(machine) ||
        uc_context_alloc(machine->uc, &machine->reset_registers) != UC_ERR_OK ||
        uc_context_alloc(machine->uc, &machine->fault_registers) != UC_ERR_OK ||
        uc_context_save(machine->uc, machine->reset_registers) != UC_ERR_OK) {
        return error_set(error, "cannot set up Unicorn; cycspan needs version 2.0.1 or later");
    }
    return true;
}

void machine_name_functions(struct image *image, const struct chip *chip)
{
    if (image->functions.count == 0 && image->architecture != IMAGE_FOREIGN) {
        discover_functions(image);
    }
    rom_name_functions(image, chip);
}

static bool take_interrupts(struct machine *machine, struct error *error)
{
    const struct machine_options *options = &machine->options;
    for (size_t i = 0; i < options->irqs.count; i++) {
        const struct machine_irq *irq = &options->irqs.items[i];
        uint64_t period = irq->period;
        if (irq->is_in_nanoseconds) {
            period = at_rate(period, NS_IN_A_SECOND, options->clock_hz);
        }
        if (irq->number >= machine->sim.features.irq_count || period == 0) {
            return error_set(
                error, "--irq: give the %s an interrupt below %u, and a period of a cycle or more",
                machine->model->name, machine->sim.features.irq_count);
        }
        *ARRAY_PUSH(machine->peripherals.pulses) =
            (struct pulse){CYSP_SIM_IRQ0 + irq->number, period, period};
    }
    return !options->uart_input || machine->chip->uarts.count ||
           error_set(error, "--uart-input needs a UART; give --chip");
}

static void note_guesses(struct machine *machine)
{
    const struct image *image = machine->image;
    const struct image_function *first = image_function_at(image, machine->memory.initial_pc);
    if (image->is_base_assumed) {
        run_note(machine, "The raw image is assumed to begin at 0x%08" PRIx64 "; --base moves it.",
                 image->segments.items[0].load_address);
    }
    if (first && strncmp(first->name, "0x", 2) == 0) {
        run_note(machine, "With no symbols, functions are found by following the code. One that is "
                          "only jumped to may be counted with the one before it.");
    }
}

static bool take_options(struct machine *machine, struct error *error)
{
    struct machine_options *options = &machine->options;
    if (options->clock_hz > UINT32_MAX) {
        return error_set(error, "a clock of %" PRIu64 " Hz is above the limit of 4.29 GHz",
                         options->clock_hz);
    }
    if (options->clock_hz == 0) {
        options->clock_hz =
            registers_value(machine, &machine->chip->values[CHIP_CLOCK], DEFAULT_CLOCK_HZ);
    }
    const char *others;
    machine->model = cpu_choose(machine->image, options->cpu ? options->cpu : machine->chip->cpu,
                                &others, error);
    if (!machine->model) {
        return false;
    }
    machine->core = timing_core_named(machine->model->name);
    machine->is_estimate = machine->core->is_estimate;
    if (others) {
        run_note(machine,
                 "The file does not name its core, so %s is assumed; --cpu %s would fit too.",
                 machine->model->name, others);
    }
    return true;
}

struct machine *machine_create(struct image *image, const struct machine_options *options,
                               struct error *error)
{
    struct machine *machine = xcalloc(1, sizeof *machine);
    machine->image = image;
    machine->options = *options;
    machine->chip = options->chip;
    machine->scheduler_row = PROFILE_NONE;
    machine->alarm_due = NEVER;
    account_create(&machine->account, image);
    machine->main = account_add_context(&machine->account, PROFILE_MAIN, 0);
    if (!semihost_create(&machine->semihost, options->files_directory, error) ||
        !take_options(machine, error) || !fetch_attach(machine, error) ||
        !open_engine(machine, error) || !take_interrupts(machine, error) ||
        !rom_load(machine, error) || !milestones_plan(machine, error)) {
        machine_destroy(machine);
        return NULL;
    }
    image_find_symbol(image, "cysp_hw_probe", &machine->absent.probe, &machine->absent.probe_size);
    note_guesses(machine);
    return machine;
}

void machine_destroy(struct machine *machine)
{
    if (!machine) {
        return;
    }
    if (machine->reset_registers) {
        uc_context_free(machine->reset_registers);
    }
    if (machine->fault_registers) {
        uc_context_free(machine->fault_registers);
    }
    if (machine->uc) {
        uc_close(machine->uc);
    }
    wait_destroy(machine);
    bus_destroy(machine);
    free(machine->stubs.items);
    memory_destroy(&machine->memory);
    semihost_destroy(&machine->semihost);
    block_free_all(machine);
    tally_copy_free(&machine->idle.tallies);
    tally_copy_free(&machine->before_retry);
    account_destroy(&machine->account);
    for (size_t i = 0; i < machine->notes.count; i++) {
        free(machine->notes.items[i]);
    }
    free(machine->notes.items);
    watch_free_all(machine);
    free(machine->end_reason);
    free(machine);
}

void machine_run(struct machine *machine, struct profile *profile)
{
    run_reset(machine);
    run_to_end(machine);
    milestones_conclude(machine);

    const struct timing_core *core = machine->core;
    profile->source = PROFILE_MODELLED;
    profile->firmware = xstrdup(lbasename(machine->image->path));
    profile->build = machine->image->build_id ? xstrdup(machine->image->build_id) : NULL;
    profile->cpu = xstrdup(core->name);
    profile->chip = machine->chip->name ? xstrdup(machine->chip->name) : NULL;
    profile->clock = text_format("%s; %s", core->model, core->known_error);
    if (machine->flash) {
        char *memory = fetch_describe(machine);
        profile->clock = reconcat(profile->clock, profile->clock, "; ", memory, NULL);
        free(memory);
    }
    profile->clock_hz = machine->options.clock_hz;
    profile->time = PROFILE_TIME_ONE_RATE;
    profile->cycles = machine->cycles - machine->first_cycle;
    profile->has_instructions = true;
    profile->instructions = machine->instructions - machine->first_instruction;
    uint32_t *places = account_fill_profile(
        &machine->account, machine->image,
        machine->is_estimate || machine->flash ? PROFILE_ESTIMATE : 0, profile);
    if (machine->options.lists_addresses) {
        tally_fill_profile(machine->blocks, places, &profile->code);
    }
    free(places);
    profile_add_loss(profile, "tasks_merged", machine->merged_tasks);
    for (size_t i = 0; i < machine->notes.count; i++) {
        profile_add_note(profile, "%s", machine->notes.items[i]);
    }
    fault_fill_profile(machine, profile);
    wait_add_notes(machine, profile);
}

void machine_observe(struct machine *machine, const struct machine_observer *observer)
{
    machine->observer = observer ? *observer : (struct machine_observer){0};
    machine->account.observer = observer ? &machine->observer : NULL;
}

void machine_set_alarm(struct machine *machine, struct machine_alarm *alarm)
{
    machine->alarm = alarm;
    machine->alarm_due = alarm->instructions;
}

int machine_priority(struct machine *machine)
{
    return cysp_sim_execution_priority(&machine->sim, cpu_masks(machine->uc));
}

uint64_t machine_cycles(const struct machine *machine)
{
    return machine->is_in_access ? machine->sim.now : machine->cycles;
}

uint64_t machine_instructions(const struct machine *machine)
{
    return machine->instructions + machine->position.index;
}

uint32_t machine_register(struct machine *machine, unsigned number)
{
    if (number != THUMB_PC) {
        return cpu_register(machine->uc, number);
    }
    return machine->is_in_access ? machine->at.block->insns[machine->position.index].address
                                 : machine->account.entered_at;
}

bool machine_is_measuring(const struct machine *machine)
{
    return machine->from_row == PROFILE_NONE ||
           machine->from_row == account_top(machine->account.context)->row;
}

uint64_t machine_running_call(const struct machine *machine)
{
    const struct context *context = machine->account.context;
    return context && context->frames.count ? account_top(context)->id : 0;
}

uint32_t machine_exception(const struct machine *machine)
{
    const struct context *context = machine->account.context;
    return context && context->kind == PROFILE_HANDLER ? context->name : 0;
}

bool machine_is_privileged(struct machine *machine)
{
    return cpu_is_privileged(machine->uc);
}

bool machine_read_memory(struct machine *machine, uint32_t address, void *bytes, size_t size)
{
    return memory_read(&machine->memory, address, bytes, size);
}

struct cysp_sim *machine_sim(struct machine *machine)
{
    if (!machine->is_in_access) {
        system_sync(machine);
    }
    return &machine->sim;
}
