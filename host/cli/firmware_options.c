/* SPDX-License-Identifier: MIT */
/* The options that stand in for a board: stubs, interrupts, and data from files. */
#include "cli/emulation.h"
#include "support/file.h"
#include "support/number.h"
#include "support/suggest.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    MOST_INPUT_BYTES = 256 << 20,
};

bool emulation_parse_stub(const char *text, void *target, struct error *error)
{
    struct emulation *emulation = target;
    size_t size = strcspn(text, "=");
    struct machine_stub *stub = ARRAY_PUSH(emulation->options.stubs);
    stub->function = emulation_keep(emulation, xstrndup(text, size));
    if (text[size] == '\0') {
        return size > 0 || error_set(error, "name a function, as in clock_init or read_id=0x42");
    }
    const char *value = text + size + 1;
    char *end;
    errno = 0;
    stub->value = strtoull(value, &end, strpbrk(value, "xX") ? 16 : 10);
    return (end != value && *end == '\0' && errno == 0) ||
           error_set(error, "'%s' is not a whole number, such as 1, -1 or 0x42", value);
}

bool emulation_parse_irq(const char *text, void *target, struct error *error)
{
    struct emulation *emulation = target;
    struct machine_irq *irq = ARRAY_PUSH(emulation->options.irqs);
    const char *rest = text;
    bool ok =
        number_take_word(&rest, &irq->number) && irq->number <= CHIP_LAST_IRQ && *rest++ == '@';
    irq->is_in_nanoseconds = ok && number_read_ns(rest, &irq->period);
    return (ok && (irq->is_in_nanoseconds || number_read(rest, "", &irq->period)) &&
            irq->period > 0) ||
           error_set(error,
                     "'%s' is not an interrupt from 0 to %d and its period in cycles or time, such "
                     "as 28@168k or 28@1ms",
                     text, CHIP_LAST_IRQ);
}

bool emulation_parse_load(const char *text, void *target, struct error *error)
{
    struct emulation *emulation = target;
    const char *at = strrchr(text, '@');
    if (!at || at == text || !at[1]) {
        return error_set(error, "'%s' is not a file and a symbol, such as in.bin@samples", text);
    }
    struct machine_load *load = ARRAY_PUSH(emulation->options.loads);
    load->path = emulation_keep(emulation, xstrndup(text, (size_t)(at - text)));
    load->symbol = at + 1;
    load->bytes =
        emulation_keep(emulation, file_read(load->path, MOST_INPUT_BYTES, &load->size, error));
    return load->bytes != NULL;
}

bool emulation_parse_input(const char *text, void *target, struct error *error)
{
    struct emulation *emulation = target;
    struct machine_options *options = &emulation->options;
    emulation->input_path = text;
    options->uart_input =
        emulation_keep(emulation, file_read(strcmp(text, "-") == 0 ? "/dev/stdin" : text,
                                            MOST_INPUT_BYTES, &options->uart_input_size, error));
    return options->uart_input != NULL;
}

bool emulation_parse_base(const char *text, void *target, struct error *error)
{
    struct emulation *emulation = target;
    emulation->has_base = true;
    return (number_read_word(text, &emulation->base) && emulation->base % 4 == 0) ||
           error_set(error, "'%s' is not a word's address, such as 0x08004000", text);
}

static void consider_symbol(void *suggestion, const char *name, uint64_t address)
{
    (void)address;
    suggestion_consider(suggestion, name);
}

void emulation_place_load(const struct image *image, struct machine_load *load)
{
    uint64_t address;
    uint64_t size;
    if (number_read_word(load->symbol, &load->address)) {
        return;
    }
    if (!image_find_symbol(image, load->symbol, &address, &size)) {
        struct suggestion suggestion = {.typed = load->symbol};
        image_find_prefixed(image, "", consider_symbol, &suggestion);
        cli_fail(
            "--load: %s has no symbol '%s'%s; name a variable that the code uses, or an address",
            image->path, load->symbol, suggestion.hint);
    }
    if (size && load->size > size) {
        cli_fail("--load: %s has %" PRIu64 " bytes, and %s holds only %" PRIu64, load->path,
                 (uint64_t)load->size, load->symbol, size);
    }
    load->address = (uint32_t)address;
}
