// SPDX-License-Identifier: MIT
// The least that runs the benchmarks' firmware in Unicorn: the yardstick for `cycspan run`.
//
//     bare_unicorn none|count FLASH.bin
//     bare_unicorn version
//
// With `count`, a block hook adds up the bytes of code that run, and does nothing else.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>

// The memories of examples/board/board.ld, and the system registers as plain memory.
#define FLASH_SIZE  0x400000U
#define RAM         0x20000000U
#define RAM_SIZE    0x100000U
#define SYSTEM      0xE000E000U
#define SYSTEM_SIZE 0x1000U

enum {
    BREAKPOINT = 7,
    SYS_WRITE0 = 0x04,
    SYS_EXIT_EXTENDED = 0x20
};

static uint32_t flash[FLASH_SIZE / 4];

static void check(uc_err error)
{
    if (error != UC_ERR_OK) {
        fprintf(stderr, "bare_unicorn: %s\n", uc_strerror(error));
        exit(EXIT_FAILURE);
    }
}

static uint32_t read_register(uc_engine *uc, int name)
{
    uint32_t value = 0;
    check(uc_reg_read(uc, name, &value));
    return value;
}

static void write_register(uc_engine *uc, int name, uint32_t value)
{
    check(uc_reg_write(uc, name, &value));
}

static void count_block(uc_engine *uc, uint64_t address, uint32_t size, void *total)
{
    (void)uc;
    (void)address;
    *(uint64_t *)total += size;
}

// Prints and exits. Any other request, such as newlib's to open its streams, fails.
static void semihost(uc_engine *uc, uint32_t exception, void *user)
{
    (void)user;
    check(exception == BREAKPOINT ? UC_ERR_OK : UC_ERR_EXCEPTION);
    const uint32_t operation = read_register(uc, UC_ARM_REG_R0);
    if (operation == SYS_EXIT_EXTENDED) {
        check(uc_emu_stop(uc));
        return;
    }
    if (operation == SYS_WRITE0) {
        char text[64] = "";
        check(uc_mem_read(uc, read_register(uc, UC_ARM_REG_R1), text, sizeof text - 1));
        fputs(text, stdout);
    }
    write_register(uc, UC_ARM_REG_R0, UINT32_MAX);
    write_register(uc, UC_ARM_REG_PC, (read_register(uc, UC_ARM_REG_PC) + 2) | 1);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "version") == 0) {
        unsigned major = 0, minor = 0;
        uc_version(&major, &minor);
        printf("Unicorn %u.%u\n", major, minor);
        return EXIT_SUCCESS;
    }
    FILE *file = argc == 3 ? fopen(argv[2], "rb") : NULL;
    if (!file) {
        fputs("usage: bare_unicorn none|count FLASH.bin\n", stderr);
        return EXIT_FAILURE;
    }
    const size_t size = fread(flash, 1, sizeof flash, file);
    fclose(file);

    uc_engine *uc = NULL;
    check(uc_open(UC_ARCH_ARM, UC_MODE_THUMB, &uc));
    check(uc_ctl(uc, (uc_control_type)UC_CTL_WRITE(UC_CTL_CPU_MODEL, 1), UC_CPU_ARM_CORTEX_M4));
    check(uc_mem_map(uc, 0, FLASH_SIZE, UC_PROT_ALL));
    check(uc_mem_map(uc, RAM, RAM_SIZE, UC_PROT_ALL));
    check(uc_mem_map(uc, SYSTEM, SYSTEM_SIZE, UC_PROT_READ | UC_PROT_WRITE));
    check(uc_mem_write(uc, 0, flash, size));

    uc_hook hook = 0;
    uint64_t code_bytes = 0;
    check(uc_hook_add(uc, &hook, UC_HOOK_INTR, (void *)semihost, NULL, 1, 0));
    if (strcmp(argv[1], "count") == 0) {
        check(uc_hook_add(uc, &hook, UC_HOOK_BLOCK, (void *)count_block, &code_bytes, 1, 0));
    }
    write_register(uc, UC_ARM_REG_SP, flash[0]);
    check(uc_emu_start(uc, flash[1], UINT32_MAX, 0, 0));
    fprintf(stderr, "%" PRIu64 " bytes of code counted\n", code_bytes);
    return EXIT_SUCCESS;
}
