// SPDX-License-Identifier: MIT
// ruler FIRMWARE.elf [pmu] [m0]: the yardstick for overhead, apart from cycspan's own timing model.
//
// Runs a Cortex-M4 ELF. For each stretch that the firmware brackets with the markers in ruler.h, it
// prints instructions and cycles per operation, then the most cycles for which interrupts stayed
// masked, and the most bytes of stack. Cycles follow the manual's table with no wait states: a
// single load or store is 2, or 1 straight after another unless its address comes from that load;
// LDRD/STRD 3; LDM/STM/PUSH/POP 1+N; a taken branch 2 more; MRS/MSR/CPS and exclusives 2; divide 2
// to 12. `m0` takes the Cortex-M0's table: every load or store is 2, CPS 1, a wide instruction 4.
#include <elf.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <unicorn/unicorn.h>

enum {
    REFILL = 2,
    SIZE = 2 << 20,
    NO_REGISTER = 16,
    NO_TARGET = 17
};

// Offsets from 0xE0000000.
enum {
    DWT_CYCCNT = 0x1004,
    PMU_EVCNTR = 0x3000,
    PMU_CCNTR = 0x307C,
    PMU_CNTENSET = 0x3C00,
    PMU_CNTENCLR = 0x3C20,
    PMU_OVSCLR = 0x3C80,
    PMU_OVSSET = 0x3CC0,
    PMU_TYPE = 0x3E00,
    SYST_CVR = 0xE018,
    CPUID = 0xED00,
    MARK_START = 0xF0000,
    MARK_STOP = 0xF0004,
    MARK_PUT = 0xF0008,
    MARK_EXIT = 0xF000C,
    MARK_EXCEPTION = 0xF0010,
    MARK_SKIP = 0xF0014,
};

// A single load or store, whose cost depends on the instruction before it.
struct access {
    bool is_access, is_load;
    uint32_t rt, rn, rm;
};

static uint8_t flash[SIZE];
static uint32_t system_space[1 << 18];
static uint64_t instructions, cycles, marked_instructions, marked_cycles;
static uint64_t masked_at, longest_masked;
static uint32_t next_pc, clock_offset, loaded = NO_TARGET;
static uint32_t marked_sp, lowest_sp;
static int it_left, status = 3;
static bool after_access, has_pmu, is_m0, is_masked;

static uint32_t half(uint32_t at)
{
    return flash[at % SIZE] | (uint32_t)flash[(at + 1) % SIZE] << 8;
}

static uint32_t length(uint32_t at)
{
    return half(at) >= 0xE800 ? 4 : 2;
}

static uint32_t bits_in(uint32_t list)
{
    return (uint32_t)__builtin_popcount(list);
}

static uint32_t reg(uc_engine *uc, uint32_t n)
{
    uint32_t value;
    int id = n == 14 ? UC_ARM_REG_LR : n == 13 ? UC_ARM_REG_SP : UC_ARM_REG_R0 + (int)n;
    uc_reg_read(uc, id, &value);
    return value;
}

static uint32_t divide_cost(uint32_t n, uint32_t d, bool is_signed)
{
    n = is_signed && (int32_t)n < 0 ? -n : n;
    d = is_signed && (int32_t)d < 0 ? -d : d;
    return !d || n < d ? 2 : 4 + (uint32_t)(__builtin_clz(d) - __builtin_clz(n) + 4) / 4;
}

static uint32_t narrow_cost(uint32_t a, struct access *access)
{
    if ((a & 0xF800) == 0x4800) {
        *access = (struct access){true, true, a >> 8 & 7, NO_REGISTER, NO_REGISTER};
    } else if ((a & 0xF000) == 0x5000) {
        *access = (struct access){true, (a >> 9 & 7) >= 3, a & 7, a >> 3 & 7, a >> 6 & 7};
    } else if ((a & 0xE000) == 0x6000 || (a & 0xF000) == 0x8000) {
        *access = (struct access){true, a >> 11 & 1, a & 7, a >> 3 & 7, NO_REGISTER};
    } else if ((a & 0xF000) == 0x9000) {
        *access = (struct access){true, a >> 11 & 1, a >> 8 & 7, NO_REGISTER, NO_REGISTER};
    } else if ((a & 0xF600) == 0xB400) {
        return 1 + bits_in(a & 0x1FF);
    } else if ((a & 0xF000) == 0xC000) {
        return 1 + bits_in(a & 0xFF);
    }
    return (a & 0xFFE0) == 0xB660 ? 2 : 1;
}

static uint32_t float_transfer_cost(uint32_t a, uint32_t b, struct access *access)
{
    if ((a & 0xFFE0) == 0xEC40) {
        return 2;
    }
    if ((a & 0x120) != 0x100) {
        return 1 + (b & 0xFF);
    }
    if (!(b & 0x100)) {
        *access = (struct access){true, false, NO_TARGET, a & 15, NO_REGISTER};
    }
    return 3;
}

static uint32_t float_arithmetic_cost(uint32_t a, uint32_t b)
{
    uint32_t op = a & 0xB0;
    if (op == 0x80 || (op == 0xB0 && (a & 15) == 1 && (b & 0xC0) == 0xC0)) {
        return 14;
    }
    return op == 0 || op == 0x10 || op == 0x90 || op == 0xA0 ? 3 : 1;
}

static uint32_t wide_cost(uc_engine *uc, uint32_t a, uint32_t b, struct access *access)
{
    if ((a & 0xFE40) == 0xE800) {
        return 1 + bits_in(b);
    }
    if ((a & 0xFE40) == 0xE840) {
        return a & 0x120 ? 3 : 2;
    }
    if ((a & 0xFE00) == 0xF800) {
        bool has_index = !(a & 0x80) && !(b & 0xFC0) && (a & 15) != 15;
        *access =
            (struct access){true, a >> 4 & 1, b >> 12, a & 15, has_index ? b & 15 : NO_REGISTER};
        return 1;
    }
    if ((a & 0xFFD0) == 0xFB90 && (b & 0xF0) == 0xF0) {
        return divide_cost(reg(uc, a & 15), reg(uc, b & 15), !(a & 0x20));
    }
    if (((a & 0xFFF0) == 0xF380 || a == 0xF3EF) && (b & 0xD000) == 0x8000) {
        return 2;
    }
    if ((a & 0xFE00) == 0xEC00 && (b & 0xE00) == 0xA00) {
        return float_transfer_cost(a, b, access);
    }
    return (a & 0xFF00) == 0xEE00 && (b & 0xE10) == 0xA00 ? float_arithmetic_cost(a, b) : 1;
}

// Before the 2 that a taken branch adds. With those BL is 4, and POP with the PC is 4+N.
static uint32_t m0_cost(uint32_t a, uint32_t b)
{
    struct access access = {0};
    if (a >= 0xE800) {
        return (b & 0xD000) == 0xD000 ? 2 : 4;
    }
    uint32_t result = (a & 0xFFE0) == 0xB660 ? 1 : narrow_cost(a, &access);
    return access.is_access ? 2 : result;
}

static uint32_t cost(uc_engine *uc, uint32_t a, uint32_t b)
{
    struct access access = {0};
    uint32_t result = a < 0xE800 ? narrow_cost(a, &access) : wide_cost(uc, a, b, &access);
    if (access.is_access) {
        result = after_access && access.rn != loaded && access.rm != loaded ? 1 : 2;
    }
    after_access = access.is_access;
    loaded = access.is_load ? access.rt : NO_TARGET;
    return result;
}

// From the end of CPSID to the end of the instruction that unmasks.
static void follow_mask(uc_engine *uc, uint32_t a, uint32_t b)
{
    bool was_masked = is_masked;
    if ((a & 0xFFEF) == 0xB662) {
        is_masked = a & 0x10;
    } else if ((a & 0xFFF0) == 0xF380 && b == 0x8810) {
        is_masked = reg(uc, a & 15) & 1;
    }
    if (!was_masked) {
        masked_at = cycles;
    } else if (cycles - masked_at > longest_masked) {
        longest_masked = cycles - masked_at;
    }
}

static void on_instruction(uc_engine *uc, uint64_t address, uint32_t size, void *unused)
{
    (void)size, (void)unused;
    uint32_t pc = (uint32_t)address;
    for (; it_left && next_pc != pc; it_left--) { // skipped in an IT block: no hook fired
        instructions++, cycles++;
        next_pc += length(next_pc);
        after_access = false;
    }
    if (it_left) {
        it_left--;
    }
    if (pc != next_pc) {
        cycles += REFILL;
        after_access = false;
    }
    uint32_t a = half(pc);
    instructions++;
    cycles += is_m0 ? m0_cost(a, half(pc + 2)) : cost(uc, a, half(pc + 2));
    uint32_t sp = reg(uc, 13);
    lowest_sp = sp < lowest_sp ? sp : lowest_sp;
    follow_mask(uc, a, half(pc + 2));
    next_pc = pc + length(pc);
    if ((a & 0xFF00) == 0xBF00 && (a & 15)) {
        it_left = 4 - __builtin_ctz(a);
    }
}

static uint64_t on_read(uc_engine *uc, uint64_t offset, unsigned size, void *unused)
{
    (void)uc, (void)size, (void)unused;
    uint32_t clock = (uint32_t)cycles + clock_offset;
    if (offset == DWT_CYCCNT || (has_pmu && offset == PMU_CCNTR)) {
        return clock;
    }
    if (has_pmu && offset - PMU_EVCNTR < 0x20) {
        return cycles / (offset / 4 % 8 + 1) & 0xFFFF;
    }
    switch (offset) {
    case SYST_CVR:
        return -clock & 0xFFFFFF;
    case CPUID:
        return has_pmu ? 0x411FD220 : 0x410FC241;
    case PMU_TYPE:
        return has_pmu ? 0x5F08 : 0;
    case PMU_OVSCLR:
    case PMU_OVSSET:
        return 0;
    default:
        return system_space[offset / 4];
    }
}

static void on_write(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *unused)
{
    (void)size, (void)unused;
    uint32_t enabled = system_space[PMU_CNTENSET / 4];
    system_space[offset / 4] = (uint32_t)value;
    switch (offset) {
    case PMU_CNTENSET:
        system_space[PMU_CNTENSET / 4] = enabled | (uint32_t)value;
        break;
    case PMU_CNTENCLR:
        system_space[PMU_CNTENSET / 4] = enabled & ~(uint32_t)value;
        break;
    case DWT_CYCCNT:
        clock_offset = (uint32_t)(value - cycles);
        break;
    case MARK_START:
        marked_instructions = instructions;
        marked_cycles = cycles;
        longest_masked = 0;
        marked_sp = lowest_sp = reg(uc, 13);
        break;
    case MARK_STOP:
        printf("%.1f %.1f %" PRIu64 " %" PRIu32 "\n",
               (double)(instructions - marked_instructions) / (double)value,
               (double)(cycles - marked_cycles) / (double)value, longest_masked,
               marked_sp - lowest_sp);
        break;
    case MARK_PUT:
        fputc((int)value, stderr);
        break;
    case MARK_EXIT:
        status = (int)value;
        uc_emu_stop(uc);
        break;
    case MARK_EXCEPTION:
        uc_reg_write(uc, UC_ARM_REG_IPSR, &system_space[offset / 4]);
        break;
    case MARK_SKIP:
        clock_offset += (uint32_t)value;
        break;
    default:
        break;
    }
}

int main(int argc, char **argv)
{
    static _Alignas(Elf32_Ehdr) uint8_t image[16 << 20];
    FILE *file = argc >= 2 ? fopen(argv[1], "rb") : NULL;
    if (!file || !fread(image, 1, sizeof image, file)) {
        fputs("usage: ruler FIRMWARE.elf [pmu] [m0]\n", stderr);
        return 2;
    }
    for (int i = 2; i < argc; i++) {
        has_pmu |= strcmp(argv[i], "pmu") == 0;
        is_m0 |= strcmp(argv[i], "m0") == 0;
    }
    uc_engine *uc;
    uc_hook hook;
    uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &uc);
    uc_ctl_set_cpu_model(uc, UC_CPU_ARM_CORTEX_M4);
    uc_mem_map_ptr(uc, 0, SIZE, UC_PROT_ALL, flash);
    uc_mem_map(uc, 0x20000000, SIZE, UC_PROT_READ | UC_PROT_WRITE);
    uc_mmio_map(uc, 0xE0000000, sizeof system_space, on_read, NULL, on_write, NULL);

    const Elf32_Ehdr *header = (void *)image;
    const Elf32_Phdr *segment = (void *)(image + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++, segment++) {
        if (segment->p_type == PT_LOAD) {
            uc_mem_write(uc, segment->p_vaddr, image + segment->p_offset, segment->p_filesz);
        }
    }

    uint32_t sp = 0x20000000 + SIZE;
    uc_reg_write(uc, UC_ARM_REG_SP, &sp);
    uc_hook_add(uc, &hook, UC_HOOK_CODE, (void *)on_instruction, NULL, 1, 0);
    uc_err error = uc_emu_start(uc, header->e_entry | 1, 0xFFFFFFF0, 0, 0);
    if (error) {
        fprintf(stderr, "ruler: %s near %#x\n", uc_strerror(error), next_pc);
    }
    return status;
}
