/* SPDX-License-Identifier: MIT */
#include "machine/state.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>

enum {
    SYSM_PSP = 9,
    MAX_INSTRUCTIONS = 4096,
    MAX_VARIANTS = 4096,   /* of the code at one address; all are kept, and searched in turn */
    MAX_EXTRA_CYCLES = 40, /* more than any instruction adds when its operands are known */
};

static bool ends_block(const struct thumb_insn *insn)
{
    switch (insn->op) {
    case THUMB_UNDEFINED:
    case THUMB_UDF:
    case THUMB_SVC:
    case THUMB_BKPT:
    case THUMB_WFI:
    case THUMB_WFE:
    case THUMB_YIELD:
    case THUMB_CPS:
    case THUMB_MSR:
    case THUMB_ISB:
        return true;
    default:
        return insn->flow != THUMB_FLOW_NONE;
    }
}

static uint8_t next_it_state(uint8_t state, const struct thumb_insn *insn)
{
    if (insn->op == THUMB_IT) {
        return insn->immediate;
    }
    return (state & 7) == 0 ? 0 : (uint8_t)((state & 0xE0) | (state << 1 & 0x1F));
}

struct thumb_insn block_decode_at(const struct memory *memory, uint32_t address)
{
    uint8_t bytes[4];
    struct thumb_insn insn;
    for (size_t size = sizeof bytes; size > 0; size -= 2) {
        if (memory_read(memory, address, bytes, size) &&
            thumb_decode(bytes, size, address, &insn)) {
            return insn;
        }
    }
    static const uint8_t undefined[] = {0x00, 0xDE};
    thumb_decode(undefined, sizeof undefined, address, &insn);
    return insn;
}

static void decode(struct machine *machine, struct block *block, uint8_t it_state)
{
    ARRAY(struct thumb_insn) insns = {0};
    ARRAY(struct block_step) steps = {0};
    const struct thumb_insn *last;
    block->end = block->address;
    do {
        *ARRAY_PUSH(insns) = block_decode_at(&machine->memory, block->end);
        if (stub_at(machine, block->end) && insns.count == 1) {
            static const uint8_t bx_lr[] = {0x70, 0x47};
            thumb_decode(bx_lr, sizeof bx_lr, block->end, insns.items);
        }
        ARRAY_PUSH(steps)->it_state = it_state;
        last = &insns.items[insns.count - 1];
        it_state = next_it_state(it_state, last);
        block->end += last->size;
    } while (!ends_block(last) &&
             (it_state != 0 || (insns.count < MAX_INSTRUCTIONS &&
                                account_row_at(&machine->account, block->end) == block->function)));
    block->count = (uint32_t)insns.count;
    block->insns = xrealloc(insns.items, insns.count * sizeof *insns.items);
    block->steps = steps.items;
    block->it_state_after = it_state;

    block->index_at = xcalloc((block->end - block->address) / 2, sizeof *block->index_at);
    for (uint32_t i = 0; i < block->count; i++) {
        block->index_at[(block->insns[i].address - block->address) / 2] = (uint16_t)i;
    }
}

void block_add_check(struct machine *machine, struct block *block, uint32_t index, unsigned check)
{
    block->steps[index].checks |= (uint8_t)check;
    block->has_checks = true;
    watch_request(machine, block->insns[index].address);
}

/* Unicorn traps every unaligned access on its M0, and on the other cores almost none. A base
 * register that is as it was on entry is checked there, which is cheaper than a hook. */
static void plan_alignment(struct machine *machine, struct block *block, uint32_t index,
                           unsigned changed_registers)
{
    const struct thumb_insn *insn = &block->insns[index];
    enum image_architecture architecture = machine->model->architecture;
    if (insn->width < 2 || insn->rn >= THUMB_PC || insn->rn == THUMB_SP ||
        insn->op == THUMB_PRELOAD || machine->model->engine_core == UC_CPU_ARM_CORTEX_M0) {
        return;
    }
    bool must_align = insn->flags & THUMB_MUST_ALIGN;
    if (must_align && insn->width == 4 && !(changed_registers & THUMB_BIT(insn->rn))) {
        block->aligned_registers |= (uint16_t)THUMB_BIT(insn->rn);
    } else if (must_align || architecture == IMAGE_ARMV6_M ||
               architecture == IMAGE_ARMV8_M_BASELINE) {
        block_add_check(machine, block, index, BLOCK_CHECK_ALIGNMENT);
    }
}

static void plan_checks(struct machine *machine, struct block *block)
{
    unsigned changed_registers = 0;
    block->reach = block->costs[block->count - 1].start;
    for (uint32_t i = 0; i < block->count; i++) {
        const struct thumb_insn *insn = &block->insns[i];
        unsigned checks = (block->costs[i].is_dynamic ? BLOCK_CHECK_COST : 0U) |
                          (insn->op == THUMB_DIVIDE ? BLOCK_CHECK_DIVISOR : 0U) |
                          (insn->op == THUMB_SEV ? BLOCK_CHECK_SEV : 0U) |
                          (insn->needs & ~machine->core->features ? BLOCK_CHECK_ABSENT : 0U);
        if (insn->op == THUMB_MRS && insn->immediate == SYSM_PSP) {
            machine->scheduler_row = block->function;
        }
        if (block->function == machine->scheduler_row && insn->op == THUMB_STORE_MULTI) {
            checks |= BLOCK_CHECK_TASK_SAVE;
        }
        if (checks) {
            block_add_check(machine, block, i, checks);
        }
        if (block->costs[i].is_dynamic) {
            block->reach += MAX_EXTRA_CYCLES;
        }
        plan_alignment(machine, block, i, changed_registers);
        bool keeps_alignment = (insn->flags & THUMB_WRITEBACK) && insn->step % 4 == 0;
        changed_registers |= insn->writes & ~(keeps_alignment ? THUMB_BIT(insn->rn) : 0);
    }
    /* Unicorn may run on past such an end, and then a hook there leaves the block. */
    block->has_checks |= block_last(block)->flow == THUMB_FLOW_NONE;
}

static void summarise(struct machine *machine, struct block *block)
{
    int64_t lowered = 0;
    for (uint32_t i = 0; i < block->count; i++) {
        const struct thumb_insn *insn = &block->insns[i];
        if (insn->flags & THUMB_SP_CONSTANT) {
            lowered -= insn->step;
        } else if (insn->writes & THUMB_BIT(THUMB_SP)) {
            block->sets_sp = true;
        }
        if (lowered > block->stack_bytes) {
            block->stack_bytes = (uint32_t)lowered;
        }
        block->uses_fpu |= (insn->flags & THUMB_USES_FPU) != 0;
        machine->uses_exclusives |= (insn->flags & THUMB_EXCLUSIVE) != 0;
    }
    block->sets_masks = block_last(block)->op == THUMB_MSR || block_last(block)->op == THUMB_CPS;
}

static uint32_t read_register(void *machine, unsigned number)
{
    return machine_register(machine, number);
}

static bool read_word(void *machine, uint32_t address, uint32_t *value)
{
    return memory_read(&((struct machine *)machine)->memory, address, value, sizeof *value);
}

static void locate_reads(struct machine *machine, struct block *block)
{
    machine->locator.user = machine;
    machine->locator.read_register = read_register;
    machine->locator.read_word = read_word;
    timing_locate_reads(&machine->locator, block->insns, block->count);
}

static struct block *create(struct machine *machine, struct block_key key, uint8_t it_state)
{
    struct block *block = xcalloc(1, sizeof *block);
    machine->watches.has_new_code = true;
    block->key = key;
    block->address = (uint32_t)key.address;
    block->function = account_row_at(&machine->account, block->address);
    block->is_entry = account_is_entry(&machine->account, block->function, block->address);
    block->is_milestone = block->function == machine->until_row ||
                          block->function == machine->from_row ||
                          block->function == machine->load_row;
    block->edges[0].plain_address = block->edges[1].plain_address = BLOCK_NO_ADDRESS;
    block->cached_parent = PROFILE_NONE;
    decode(machine, block, it_state);
    locate_reads(machine, block);
    block->costs = xcalloc(block->count, sizeof *block->costs);
    block->tallies = xcalloc(block_tallies_size(block), sizeof *block->tallies);
    timing_cost_block(machine->core, key.state, block->insns, block->count, block->costs,
                      &block->timing);
    plan_checks(machine, block);
    if (stub_at(machine, block->address)) {
        block_add_check(machine, block, 0, BLOCK_CHECK_STUB);
    }
    if (machine->flash) {
        flash_plan_block(machine->flash, block->insns, block->costs, block->count, &block->fetches);
    }
    summarise(machine, block);

    uint32_t size = block->end - block->address;
    block->live_bytes = memory_writable(&machine->memory, block->address, size);
    if (block->live_bytes) {
        block->bytes = xmemdup(block->live_bytes, size, size);
    }
    return block;
}

bool block_is_current(const struct block *block)
{
    return !block->live_bytes ||
           memcmp(block->live_bytes, block->bytes, block->end - block->address) == 0;
}

/* Zeros are valid instructions, so a wild jump would run, and decode, all of an empty memory. */
static void stop_in_zeros(struct machine *machine, uint32_t next)
{
    static const uint16_t zeros[MAX_INSTRUCTIONS];
    uint16_t code[MAX_INSTRUCTIONS];
    const struct block *from = machine->at.block;
    if (from && from->end == next && from->count == MAX_INSTRUCTIONS &&
        !image_function_at(machine->image, from->address) &&
        memory_read(&machine->memory, from->address, code, sizeof code) &&
        memcmp(code, zeros, sizeof code) == 0) {
        fault_end(machine, "running through zeroed memory at 0x%08" PRIx32, from->address);
    }
}

struct block *block_find(struct machine *machine, uint32_t address, timing_state state,
                         uint8_t it_state)
{
    struct block_key key = {state, address};
    struct block *block;
    HASH_FIND(hh, machine->blocks, &key, sizeof key, block);
    if (!block) {
        stop_in_zeros(machine, address);
        block = create(machine, key, it_state);
        HASH_ADD(hh, machine->blocks, key, sizeof key, block);
    }
    for (unsigned count = 1; !block_is_current(block); block = block->variant, count++) {
        if (count == MAX_VARIANTS) {
            run_end(machine, PROFILE_END_CUT_SHORT,
                    "endless rewriting: stopped at the limit of %d versions of the code at "
                    "0x%08" PRIx32,
                    MAX_VARIANTS, address);
        }
        if (!block->variant) {
            block->variant = create(machine, key, it_state);
        }
    }
    return block;
}

void block_free_all(struct machine *machine)
{
    timing_locator_free(&machine->locator);
    struct block *first = machine->blocks;
    HASH_CLEAR(hh, machine->blocks);
    for (struct block *next; first; first = next) {
        next = first->hh.next;
        for (struct block *block = first, *variant; block; block = variant) {
            variant = block->variant;
            flash_plan_free(&block->fetches);
            free(block->insns);
            free(block->costs);
            free(block->tallies);
            free(block->steps);
            free(block->index_at);
            free(block->bytes);
            free(block);
        }
    }
}
