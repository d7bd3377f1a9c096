/* SPDX-License-Identifier: MIT */
/* Functions that the host stands in for. Their bytes stay as they are, but never run. */
#include "machine/state.h"

static int by_address(const void *left, const void *right)
{
    return COMPARE(((const struct stub *)left)->address, ((const struct stub *)right)->address);
}

const struct stub *stub_at(const struct machine *machine, uint32_t address)
{
    size_t count = ARRAY_COUNT_UP_TO(machine->stubs, address, address);
    const struct stub *stub = count ? &machine->stubs.items[count - 1] : NULL;
    return stub && stub->address == address ? stub : NULL;
}

void stub_add(struct machine *machine, struct stub stub)
{
    const struct stub *known = stub_at(machine, (uint32_t)stub.address);
    if (known) {
        machine->stubs.items[known - machine->stubs.items] = stub;
    } else {
        *ARRAY_PUSH(machine->stubs) = stub;
        ARRAY_SORT(machine->stubs, by_address);
    }
}

void stub_set_result(const struct stub *stub, uc_engine *uc)
{
    if (!stub->call) {
        cpu_set(uc, UC_ARM_REG_R0, (uint32_t)stub->result);
        cpu_set(uc, UC_ARM_REG_R1, (uint32_t)(stub->result >> 32));
    }
}

void stub_run(struct machine *machine)
{
    const struct stub *stub = stub_at(machine, machine->at.block->address);
    stub_set_result(stub, machine->uc);
    if (!stub->call) {
        return;
    }
    uint32_t registers[4];
    for (unsigned i = 0; i < COUNT_OF(registers); i++) {
        registers[i] = cpu_register(machine->uc, i);
    }
    idle_give_up(machine);
    uint32_t cycles = stub->call(machine, stub->index, registers);
    machine->cycles += cycles;
    *block_tally(machine->at.block, BLOCK_TALLY_EXTRA) += cycles;
    for (unsigned i = 0; i < COUNT_OF(registers); i++) {
        cpu_set(machine->uc, cpu_register_id(i), registers[i]);
    }
}
