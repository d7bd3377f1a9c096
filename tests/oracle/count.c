// SPDX-License-Identifier: MIT
// A QEMU plugin that counts how often each instruction runs, and shares no code with cycspan.
//
//     qemu-system-arm ... -plugin libcount.so -d plugin -D counts.txt
//
// Each line of the log is an address in hexadecimal and a count. An instruction that QEMU
// translates more than once has as many lines. One that an IT block skips is counted.
// With any argument, as in libcount.so,blocks=on, it counts only each block's first instruction.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// The part of version 1 of QEMU's plugin interface that is used here. Debian has no header for it.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
enum {
    QEMU_PLUGIN_CB_NO_REGS = 0
};
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*callback)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *instruction,
                                            void (*callback)(unsigned, void *), int flags,
                                            void *user);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *user);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);
void qemu_plugin_outs(const char *text);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

const int qemu_plugin_version = 1;

struct counter {
    uint64_t address;
    uint64_t runs;
    struct counter *next;
};

static struct counter *counters;
static size_t most_in_a_block;

static void count(unsigned cpu, void *counter)
{
    (void)cpu;
    ((struct counter *)counter)->runs++;
}

static void watch_block(uint64_t id, struct qemu_plugin_tb *block)
{
    (void)id;
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block) && i < most_in_a_block; i++) {
        struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(block, i);
        struct counter *counter = malloc(sizeof *counter);
        if (!counter) {
            abort();
        }
        *counter = (struct counter){qemu_plugin_insn_vaddr(instruction), 0, counters};
        counters = counter;
        qemu_plugin_register_vcpu_insn_exec_cb(instruction, count, QEMU_PLUGIN_CB_NO_REGS, counter);
    }
}

static void write_counts(uint64_t id, void *user)
{
    (void)id;
    (void)user;
    for (const struct counter *counter = counters; counter; counter = counter->next) {
        char line[64];
        snprintf(line, sizeof line, "%" PRIx64 " %" PRIu64 "\n", counter->address, counter->runs);
        qemu_plugin_outs(line);
    }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
    (void)info;
    (void)argv;
    most_in_a_block = argc ? 1 : SIZE_MAX;
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch_block);
    qemu_plugin_register_atexit_cb(id, write_counts, NULL);
    return 0;
}
