/* SPDX-License-Identifier: MIT */
/* Sets up the flash model as the chip file describes it and as the firmware configures it. */
#include "machine/state.h"
#include "support/text.h"

#include <libiberty/libiberty.h>

enum {
    DEFAULT_LINE_BYTES = 4,
    SYSTEM_BUS_FETCH_CYCLES = 2,
    MONITOR_ENABLE = 1 << 24,
    MOST_WAIT_STATES = 1000,
};

static uint32_t setting(const struct machine *machine, enum chip_key key, uint32_t if_absent)
{
    return (uint32_t)registers_value(machine, &machine->chip->values[key], if_absent);
}

bool fetch_attach(struct machine *machine, struct error *error)
{
    const struct chip *chip = machine->chip;
    const struct chip_memory *memory = chip_find_memory(chip, CHIP_FLASH);
    if (!chip_has(&chip->values[FLASH_WAIT_STATES])) {
        return true;
    }
    if (!memory) {
        return error_set(error,
                         "%s has wait states but no flash; add flash = ADDRESS SIZE under "
                         "[memory]",
                         chip->name);
    }
    enum cysp_sim_core core = machine->model->sim_core;
    struct flash_geometry geometry = {
        .start = memory->start,
        .size = memory->size,
        .line_bytes = setting(machine, FLASH_LINE, DEFAULT_LINE_BYTES),
        .cache_lines = setting(machine, FLASH_CACHE_LINES, 0),
        .cache_ways = setting(machine, FLASH_CACHE_WAYS, 0),
        .data_lines = setting(machine, FLASH_DATA_LINES, 0),
        .system_fetch_cycles =
            core == CYSP_SIM_M3 || core == CYSP_SIM_M4 ? SYSTEM_BUS_FETCH_CYCLES : 0,
    };
    geometry.cache_holds_data = !geometry.data_lines && chip_has(&chip->values[FLASH_DATA_CACHE]);
    struct error cause;
    machine->flash = flash_create(&geometry, &cause);
    return machine->flash || error_set(error, "%s: %s", chip->name, cause.text);
}

void fetch_configure(struct machine *machine)
{
    struct flash_settings settings = {
        .wait_states = MIN(setting(machine, FLASH_WAIT_STATES, 0), MOST_WAIT_STATES),
        .prefetch = setting(machine, FLASH_PREFETCH, 0),
        .cache = setting(machine, FLASH_CACHE, 1),
        .data_cache = setting(machine, FLASH_DATA_CACHE, 1),
    };
    if (machine->flash) {
        flash_configure(machine->flash, &settings);
    }
}

void fetch_written(struct machine *machine, uint32_t address, uint32_t mask, uint32_t word)
{
    const struct chip_value *values = machine->chip->values;
    for (size_t key = FLASH_WAIT_STATES; key < FLASH_FLUSH; key++) {
        if (field_is_touched(&values[key], address, mask)) {
            fetch_configure(machine);
        }
    }
    if (machine->flash && field_is_touched(&values[FLASH_FLUSH], address, mask & word)) {
        flash_invalidate(machine->flash);
    }
}

void fetch_until(struct machine *machine, uint32_t index)
{
    if (index > machine->fetched) {
        const struct block *block = machine->at.block;
        uint32_t stall = flash_run_block(machine->flash, &block->fetches, machine->fetched, index,
                                         machine->cycles, block_tally(block, BLOCK_TALLY_WAIT));
        machine->fetched = index;
        machine->cycles += stall;
        machine->events.cpi += machine->counts_events ? stall : 0;
    }
}

/* The monitor's counters are accesses, look-ups, hits and line-buffer hits: for data, then code. */
void fetch_feed_monitor(struct machine *machine)
{
    struct flash_counts counts = flash_counts(machine->flash);
    for (uint32_t is_code = 0; is_code < 2; is_code++) {
        const struct flash_side *now = is_code ? &counts.code : &counts.data;
        const struct flash_side *told =
            is_code ? &machine->monitored.code : &machine->monitored.data;
        uint64_t lookups = now->lookups - told->lookups;
        uint64_t repeats = now->same_line - told->same_line;
        const uint64_t steps[] = {lookups + repeats, lookups, now->hits - told->hits, repeats};
        for (uint32_t i = 0; i < COUNT_OF(steps); i++) {
            cysp_sim_count(&machine->sim, CYSP_SIM_EVENT_CACHE + 4 * is_code + i, steps[i]);
        }
    }
    machine->monitored = counts;
    if (machine->sim.cache.config & MONITOR_ENABLE && !machine->has_monitored) {
        machine->has_monitored = true;
        run_note(machine, "The cache monitor's counts are the flash model's: a fetch counts once "
                          "for each line in a run of code, and its only data are literals.");
    }
}

char *fetch_describe(const struct machine *machine)
{
    return text_format(
        "with the flash and SRAM of %s (wait states: %u at the end), which no silicon "
        "has checked",
        machine->chip->name, setting(machine, FLASH_WAIT_STATES, 0));
}
