/* SPDX-License-Identifier: MIT */
/* What each key of a chip file means. */
#include "machine/chip/files.h"
#include "machine/chip/reader.h"
#include "machine/chip/syntax.h"
#include "machine/cpu.h"
#include "support/number.h"
#include "support/suggest.h"

#include <ctype.h>
#include <string.h>

#define SYSTEM_START 0xE0000000U
#define SYSTEM_END   0xE0100000U

enum {
    MOST_FLASH_MIB = 512 /* all of it is erased, and so takes the host's memory */
};

struct key {
    const char *name;
    unsigned sections;
    unsigned index; /* enum chip_key, or enum chip_memory_kind */
    bool (*read)(struct reader *reader, const struct key *key, const char *text);
};

int reader_choose(struct reader *reader, const char *what, const char *word,
                  const char *const *names)
{
    const char *const *found = suggestion_choose(word, names, sizeof *names, &reader->problem);
    if (!found) {
        struct error cause = reader->problem;
        error_set(&reader->problem, "the %s %s", what, cause.text);
    }
    return found ? (int)(found - names) : -1;
}

static struct chip_value *value_of(struct reader *reader, const struct key *key)
{
    return &(reader->section & IN_DEVICE ? reader->device.values
                                         : reader->chip->values)[key->index];
}

static bool read_value(struct reader *reader, const struct key *key, const char *text)
{
    return syntax_value(text, value_of(reader, key), &reader->problem);
}

static bool read_constant(struct reader *reader, const struct key *key, const char *text)
{
    return read_value(reader, key, text) &&
           (value_of(reader, key)->form == CHIP_NUMBER ||
            error_set(&reader->problem, "%s cannot follow a register; give a number, yes or no",
                      key->name));
}

static bool read_priority_bits(struct reader *reader, const struct key *key, const char *text)
{
    const struct chip_value *bits = value_of(reader, key);
    return read_constant(reader, key, text) &&
           ((bits->number >= 2 && bits->number <= 8) ||
            error_set(&reader->problem, "give %s from 2 to 8, as __NVIC_PRIO_BITS is", key->name));
}

static bool read_field(struct reader *reader, const struct key *key, const char *text)
{
    return syntax_field(text, value_of(reader, key), &reader->problem);
}

static bool read_clock(struct reader *reader, const struct key *key, const char *text)
{
    uint64_t hz = 0;
    bool ok = number_read_rate(text, &hz, &reader->problem);
    *value_of(reader, key) = (struct chip_value){.form = CHIP_NUMBER, .number = (uint32_t)hz};
    return ok;
}

static bool read_word(struct reader *reader, const struct key *key, const char *text)
{
    static const char *const monitors[] = {"none", "apollo3", "apollo4", NULL};
    static const char *const built_ins[] = {"none", "rp2040", "apollo4", NULL};
    int index =
        reader_choose(reader, key->name, text, key->index == CHIP_BUILT_IN ? built_ins : monitors);
    *value_of(reader, key) = (struct chip_value){.form = CHIP_NUMBER, .number = (uint32_t)index};
    return index >= 0;
}

static bool read_core(struct reader *reader, const struct key *key, const char *text)
{
    (void)key;
    reader->chip->cpu = cpu_name_from(text, &reader->problem);
    return reader->chip->cpu != NULL;
}

static bool read_like(struct reader *reader, const struct key *key, const char *text)
{
    if (reader->has_key) {
        return error_set(&reader->problem, "move %s to the top, as the first key", key->name);
    }
    const struct chip_file *file =
        suggestion_choose(text, chip_files, sizeof *file, &reader->problem);
    return file &&
           reader_read_text(reader->chip, text, file->text, strlen(file->text), &reader->problem);
}

static bool read_memory(struct reader *reader, const struct key *key, const char *text)
{
    struct chip_memory *memory = ARRAY_PUSH(reader->chip->memories);
    memory->kind = (enum chip_memory_kind)key->index;
    if (!syntax_range(text, memory, &reader->problem)) {
        return false;
    }
    if (memory->kind == CHIP_FLASH && memory->size > MOST_FLASH_MIB << 20) {
        return error_set(&reader->problem, "keep flash to %dM, and give any more as rom",
                         MOST_FLASH_MIB);
    }
    bool is_above = memory->kind == CHIP_REGISTERS && memory->start >= SYSTEM_END;
    return is_above || memory->start + memory->size <= SYSTEM_START ||
           error_set(&reader->problem, "this reaches into the system space; end it by 0xe0000000");
}

static bool read_place(struct reader *reader, const struct key *key, const char *text)
{
    (void)key;
    struct place *place = ARRAY_PUSH(reader->places);
    return syntax_place(text, &place->base, &place->irq, &reader->problem);
}

static const struct key keys[] = {
    {"like", IN_CHIP, 0, read_like},
    {"core", IN_CHIP, 0, read_core},
    {"at", IN_DEVICE, 0, read_place},
    {"clock", IN_CHIP | IN_TIMER, CHIP_CLOCK, read_clock},
    {"bit_band", IN_CHIP, CHIP_BIT_BAND, read_constant},
    {"priority_bits", IN_CHIP, CHIP_PRIORITY_BITS, read_priority_bits},
    {"cache_monitor", IN_CHIP, CHIP_CACHE_MONITOR, read_word},
    {"built_in", IN_CHIP, CHIP_BUILT_IN, read_word},
    {"flash", IN_MEMORY, CHIP_FLASH, read_memory},
    {"rom", IN_MEMORY, CHIP_ROM, read_memory},
    {"ram", IN_MEMORY, CHIP_RAM, read_memory},
    {"registers", IN_MEMORY, CHIP_REGISTERS, read_memory},
    {"line_bytes", IN_FLASH, FLASH_LINE, read_constant},
    {"cache_lines", IN_FLASH, FLASH_CACHE_LINES, read_constant},
    {"cache_ways", IN_FLASH, FLASH_CACHE_WAYS, read_constant},
    {"data_lines", IN_FLASH, FLASH_DATA_LINES, read_constant},
    {"wait_states", IN_FLASH, FLASH_WAIT_STATES, read_value},
    {"prefetch", IN_FLASH, FLASH_PREFETCH, read_value},
    {"cache", IN_FLASH, FLASH_CACHE, read_value},
    {"data_cache", IN_FLASH, FLASH_DATA_CACHE, read_value},
    {"flush", IN_FLASH, FLASH_FLUSH, read_field},
    {"send", IN_UART, UART_SEND, read_field},
    {"sent", IN_UART, UART_SENT, read_field},
    {"start", IN_UART, UART_START, read_field},
    {"buffer", IN_UART, UART_BUFFER, read_field},
    {"length", IN_UART, UART_LENGTH, read_field},
    {"receive", IN_UART, UART_RECEIVE, read_field},
    {"has_input", IN_UART, UART_HAS_INPUT, read_field},
    {"irq_on_send", IN_UART, UART_IRQ_ON_SEND, read_value},
    {"irq_on_input", IN_UART, UART_IRQ_ON_INPUT, read_value},
    {"enable", IN_TIMER, TIMER_ENABLE, read_value},
    {"prescaler", IN_TIMER, TIMER_PRESCALER, read_value},
    {"period", IN_TIMER, TIMER_PERIOD, read_value},
    {"compare", IN_TIMER, TIMER_COMPARE, read_value},
    {"clear_on_match", IN_TIMER, TIMER_CLEAR_ON_MATCH, read_value},
    {"counter", IN_TIMER, TIMER_COUNTER, read_field},
    {"counter_high", IN_TIMER, TIMER_COUNTER_HIGH, read_field},
    {"counts_down", IN_TIMER, TIMER_COUNTS_DOWN, read_constant},
    {"restart", IN_TIMER, TIMER_RESTART, read_field},
    {"flag", IN_TIMER, TIMER_FLAG, read_field},
    {"irq_enable", IN_TIMER, TIMER_IRQ_ENABLE, read_value},
    {"force", IN_TIMER, TIMER_FORCE, read_value},
};

static bool read_rule(struct reader *reader, const char *name, const char *text)
{
    struct chip_rule rule;
    uint32_t last;
    if (!syntax_rule(name, text, &rule, &last, &reader->problem)) {
        return false;
    }
    for (uint32_t count = (last - rule.target.address) / 4 + 1; count > 0; count--) {
        *ARRAY_PUSH(reader->chip->rules) = rule;
        rule.target.address += 4;
    }
    return (reader->section & IN_DEVICE) || chip_has_register_at(reader->chip, last) ||
           error_set(&reader->problem,
                     "no register is at 0x%08x; correct the address, or add its range above, as "
                     "registers = ADDRESS SIZE under [memory]",
                     last);
}

bool reader_read_key(struct reader *reader, const char *name, const char *text)
{
    if (!reader->section) {
        return error_set(&reader->problem, "'%s' is in no section; put [chip] above it", name);
    }
    if (reader->section == IN_REGISTERS ||
        ((reader->section & IN_DEVICE) && isdigit((unsigned char)name[0]))) {
        return read_rule(reader, name, text);
    }
    const char *names[COUNT_OF(keys) + 1] = {0};
    const struct key *elsewhere = NULL;
    for (size_t i = 0, count = 0; i < COUNT_OF(keys); i++) {
        bool is_named = strcasecmp(keys[i].name, name) == 0;
        if (!(keys[i].sections & reader->section)) {
            elsewhere = is_named ? &keys[i] : elsewhere;
        } else if (is_named) {
            return keys[i].read(reader, &keys[i], text);
        } else {
            names[count++] = keys[i].name;
        }
    }
    if (elsewhere || isdigit((unsigned char)name[0])) {
        return error_set(&reader->problem, "'%s' belongs under [%s]", name,
                         elsewhere ? reader_section_names[__builtin_ctz(elsewhere->sections)]
                                   : "registers");
    }
    return reader_choose(reader, "key", name, names) >= 0;
}
