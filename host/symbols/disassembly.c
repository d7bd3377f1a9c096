/* SPDX-License-Identifier: MIT */
#include "symbols/disassembly.h"

#include "support/text.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <capstone/capstone.h>
#include <libiberty/libiberty.h>

enum {
    LONGEST_INSTRUCTION = 4
};

struct capstone {
    csh handle;
    __typeof__(cs_open) *open;
    __typeof__(cs_close) *close;
    __typeof__(cs_disasm) *decode;
    __typeof__(cs_free) *release;
};

static bool load(struct capstone *capstone, struct error *error)
{
    char *name = text_format("libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    free(name);
    if (!library) {
        error_set(error, "Install Capstone to see each instruction (%s).", dlerror());
        return false;
    }
    *(void **)&capstone->open = dlsym(library, "cs_open");
    *(void **)&capstone->close = dlsym(library, "cs_close");
    *(void **)&capstone->decode = dlsym(library, "cs_disasm");
    *(void **)&capstone->release = dlsym(library, "cs_free");
    return capstone->open(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS | CS_MODE_V8,
                          &capstone->handle) == CS_ERR_OK ||
           error_set(error, "This Capstone was built without Arm, so no instruction is shown.");
}

static char *describe(const struct image *image, const cs_insn *insn)
{
    bool is_jump = insn->id == ARM_INS_B || insn->id == ARM_INS_BL || insn->id == ARM_INS_CBZ ||
                   insn->id == ARM_INS_CBNZ;
    const char *number = is_jump ? strchr(insn->op_str, '#') : NULL;
    if (!number) {
        return concat(insn->mnemonic, *insn->op_str ? " " : "", insn->op_str, NULL);
    }
    uint64_t target = (uint32_t)strtoull(number + 1, NULL, 0);
    const struct image_function *callee = image_function_at(image, target);
    char *name = callee && callee->address == target ? image_display_name(callee)
                                                     : text_format("%" PRIx64, target);
    char *text =
        text_format("%s %.*s%s", insn->mnemonic, (int)(number - insn->op_str), insn->op_str, name);
    free(name);
    return text;
}

/* Decodes from `start`, for as long as that finds the addresses. Returns how many it found. */
static size_t decode_from(const struct capstone *capstone, const struct image *image,
                          uint64_t start, const uint64_t *addresses, size_t count, char **texts)
{
    uint64_t size = addresses[count - 1] + LONGEST_INSTRUCTION - start;
    size -= image_section_bytes(image, start, size) ? 0 : 2;
    const uint8_t *bytes = image_section_bytes(image, start, size);
    cs_insn *insns = NULL;
    size_t decoded = bytes ? capstone->decode(capstone->handle, bytes, size, start, 0, &insns) : 0;
    size_t found = 0;
    for (size_t i = 0; i < decoded && found < count; i++) {
        if (insns[i].address == addresses[found]) {
            texts[found++] = describe(image, &insns[i]);
        }
    }
    capstone->release(insns, decoded);
    return found;
}

bool disassemble(const struct image *image, const uint64_t *addresses, size_t count,
                 bool are_whole_runs, char **texts, struct error *error)
{
    struct capstone capstone;
    if (!load(&capstone, error)) {
        return false;
    }
    for (size_t first = 0, end = 0; first < count;) {
        const struct image_function *function = image_function_at(image, addresses[first]);
        for (end = first + 1;
             end < count && addresses[end] > addresses[end - 1] &&
             image_function_at(image, addresses[end]) == function &&
             (!are_whole_runs || addresses[end] - addresses[end - 1] <= LONGEST_INSTRUCTION);) {
            end++;
        }
        if (function && !are_whole_runs) {
            first += decode_from(&capstone, image, function->address, addresses + first,
                                 end - first, texts + first);
        }
        while (first < end) {
            size_t found = decode_from(&capstone, image, addresses[first], addresses + first,
                                       end - first, texts + first);
            first += MAX(found, 1);
        }
    }
    capstone.close(&capstone.handle);
    return true;
}
