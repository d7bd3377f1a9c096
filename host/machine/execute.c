/* SPDX-License-Identifier: MIT */
/* Runs Unicorn, and parks the machine wherever it stops. */
#include "machine/state.h"

/* Unicorn's numbers for what its interrupt hook is told. */
enum trap {
    TRAP_SVC = 2,
    TRAP_PREFETCH_ABORT = 3,
    TRAP_DATA_ABORT = 4,
    TRAP_BKPT = 7,
    TRAP_EXCEPTION_RETURN = 8,
    TRAP_NO_COPROCESSOR = 17,
    TRAP_STACK_LIMIT = 19,
    TRAP_UNALIGNED = 22,
};

void execute_stop(struct machine *machine, enum stop stop, uint32_t index)
{
    machine->stop = stop;
    machine->stop_index = index;
    machine->deadline = 0;
    uc_emu_stop(machine->uc);
}

/* Unicorn may run on a little before it stops, so keep the registers as they are now. */
void execute_abort(struct machine *machine, uint32_t index, enum fault_kind kind, uint32_t address)
{
    uc_context_save(machine->uc, machine->fault_registers);
    machine->stop_cause = (struct fault_cause){kind, address};
    execute_stop(machine, STOP_FAULT, index);
}

static void on_trap(uc_engine *uc, uint32_t number, void *user)
{
    struct machine *machine = user;
    if (machine->stop == STOP_NONE) {
        machine->trap = number;
        machine->stop = STOP_TRAP;
    }
    uc_emu_stop(uc);
}

static bool on_bad_access(uc_engine *uc, uc_mem_type type, uint64_t address, int size,
                          int64_t value, void *user)
{
    (void)uc, (void)value;
    struct machine *machine = user;
    if (machine->stop == STOP_NONE) {
        bool is_write = type != UC_MEM_READ_UNMAPPED;
        if (!is_write && absent_answer(machine, (uint32_t)address)) {
            return true;
        }
        enum fault_kind kind = is_write ? FAULT_UNMAPPED_WRITE : FAULT_UNMAPPED_READ;
        execute_abort(machine, access_locate(machine, (uint32_t)address, (unsigned)size, is_write),
                      type == UC_MEM_WRITE_PROT ? FAULT_READ_ONLY : kind, (uint32_t)address);
    }
    return false;
}

static bool on_fetch_from_ram(uc_engine *uc, uc_mem_type type, uint64_t address, int size,
                              int64_t value, void *user)
{
    (void)type, (void)size, (void)value;
    struct machine *machine = user;
    return memory_make_executable(&machine->memory, uc, (uint32_t)address);
}

bool execute_attach(struct machine *machine)
{
    const int bad_access =
        UC_HOOK_MEM_READ_UNMAPPED | UC_HOOK_MEM_WRITE_UNMAPPED | UC_HOOK_MEM_WRITE_PROT;
    uc_engine *uc = machine->uc;
    uc_hook hook;
    return uc_ctl_exits_enable(uc) == UC_ERR_OK && /* with none listed, no address ends the run */
           follow_attach(machine) &&
           uc_hook_add(uc, &hook, UC_HOOK_INTR, (void *)on_trap, machine, 1, 0) == UC_ERR_OK &&
           uc_hook_add(uc, &hook, UC_HOOK_MEM_FETCH_PROT, (void *)on_fetch_from_ram, machine, 1,
                       0) == UC_ERR_OK &&
           uc_hook_add(uc, &hook, bad_access, (void *)on_bad_access, machine, 1, 0) == UC_ERR_OK;
}

void execute_clear_exclusive(struct machine *machine)
{
    if (machine->uses_exclusives) {
        machine->stop = STOP_IGNORE;
        machine->deadline = 0;
        cpu_set(machine->uc, UC_ARM_REG_EPSR, CPU_XPSR_THUMB);
        uc_emu_start(machine->uc, MEMORY_CLREX_STUB | 1, 0, 0, 0);
        machine->stop = STOP_NONE;
    }
}

static void park(struct machine *machine, uint32_t index)
{
    if (machine->counts_events) {
        system_tally(machine, index);
    }
    if (machine->flash) {
        fetch_until(machine, index);
        machine->fetched = 0;
    }
    machine->at.index = index;
    block_tally(machine->at.block, BLOCK_TALLY_STOPS)[index]++;
    machine->cycles += machine->at.block->costs[index].start;
    machine->instructions += index;
}

static void unpark(struct machine *machine)
{
    uint32_t index = machine->at.index;
    block_tally(machine->at.block, BLOCK_TALLY_STOPS)[index]--;
    machine->cycles -= machine->at.block->costs[index].start;
    machine->instructions -= index;
    machine->counted = machine->fetched = index;
    machine->position = (struct position){.instructions = machine->instructions, .index = index};
    machine->at.index = 0;
}

/* For a fault of Unicorn's own finding, which leaves the PC at the instruction. */
static void fault_at_pc(struct machine *machine, enum fault_kind kind)
{
    uint32_t pc = cpu_get(machine->uc, UC_ARM_REG_PC);
    if (!block_contains(machine->at.block, pc)) {
        follow_leave(machine, pc);
    }
    const struct block *block = machine->at.block;
    park(machine, block_index(block, pc));
    uint32_t address = pc;
    if (kind == FAULT_UNALIGNED) {
        address = access_address(machine, &block->insns[machine->at.index]);
    }
    fault_raise(machine, (struct fault_cause){kind, address});
}

static void finish_svc(struct machine *machine)
{
    follow_leave(machine, machine->at.block->end);
    system_sync(machine);
    struct cysp_sim_masks masks = cpu_masks(machine->uc);
    if (cysp_sim_fault(&machine->sim, CYSP_SIM_SVCALL, 0, masks) != CYSP_SIM_SVCALL) {
        fault_raise(machine, (struct fault_cause){FAULT_SVC_BLOCKED, 0});
    }
}

static void finish_bkpt(struct machine *machine)
{
    struct block *block = machine->at.block;
    if (block_last(block)->immediate != SEMIHOST_BKPT) {
        fault_at_pc(machine, FAULT_BREAKPOINT);
        return;
    }
    idle_give_up(machine);
    park(machine, block->count - 1);
    semihost_call(machine);
    unpark(machine);
    if (machine->has_ended) {
        follow_charge(machine, block->end, false);
    } else {
        follow_leave(machine, block->end);
    }
}

static void return_from_handler(struct machine *machine, uint32_t exc_return)
{
    follow_charge(machine, exc_return & ~1U, true);
    machine->at.index = machine->at.block->count - 1; /* for a backtrace */
    exception_return(machine, exc_return);
}

static void finish_exception_return(struct machine *machine)
{
    uint32_t pc = cpu_get(machine->uc, UC_ARM_REG_PC);
    if (machine->account.context->kind != PROFILE_HANDLER) {
        fault_at_pc(machine, FAULT_EXECUTE_NEVER);
        return;
    }
    return_from_handler(machine,
                        pc | ((cpu_get(machine->uc, UC_ARM_REG_XPSR) & CPU_XPSR_THUMB) != 0));
}

static void finish_trap(struct machine *machine)
{
    switch (machine->trap) {
    case TRAP_SVC:
        finish_svc(machine);
        break;
    case TRAP_BKPT:
        finish_bkpt(machine);
        break;
    case TRAP_EXCEPTION_RETURN:
        finish_exception_return(machine);
        break;
    case TRAP_PREFETCH_ABORT:
        fault_at_pc(machine, FAULT_EXECUTE_NEVER);
        break;
    case TRAP_DATA_ABORT:
    case TRAP_UNALIGNED:
        fault_at_pc(machine, FAULT_UNALIGNED);
        break;
    case TRAP_NO_COPROCESSOR:
        fault_at_pc(machine, FAULT_NO_COPROCESSOR);
        break;
    case TRAP_STACK_LIMIT:
        fault_at_pc(machine, FAULT_STACK_LIMIT);
        break;
    default:
        fault_at_pc(machine, FAULT_UNDEFINED);
    }
}

/* Unicorn stops by itself after WFI, WFE and YIELD, and where it cannot go on. */
static void finish_own_stop(struct machine *machine, uc_err error, bool is_thumb)
{
    const struct block *block = machine->at.block;
    unsigned op = block_last(block)->op;
    bool is_hint = op == THUMB_WFI || op == THUMB_WFE || op == THUMB_YIELD;
    if (error == UC_ERR_FETCH_UNMAPPED || error == UC_ERR_FETCH_PROT) {
        fault_at_pc(machine, FAULT_UNMAPPED_FETCH);
    } else if (!is_thumb) {
        fault_at_pc(machine, FAULT_NOT_THUMB);
    } else if (is_hint && cpu_get(machine->uc, UC_ARM_REG_PC) == block->end) {
        follow_leave(machine, block->end);
        if (op != THUMB_YIELD) {
            run_sleep(machine, op == THUMB_WFE);
        }
    } else if (error == UC_ERR_INSN_INVALID) {
        fault_at_pc(machine, FAULT_UNDEFINED);
    } else {
        fault_end(machine, "Unicorn stopped: %s", uc_strerror(error));
    }
}

static uc_err run_from(struct machine *machine, uint32_t index, uint8_t it_state)
{
    machine->stop = STOP_NONE;
    machine->fetched_end = machine->at.block->insns[index].address;
    run_set_deadline(machine);
    cpu_set(machine->uc, UC_ARM_REG_EPSR, CPU_XPSR_THUMB | cpu_xpsr_from_it_state(it_state));
    return uc_emu_start(machine->uc, machine->fetched_end | 1, 0, 0, 0);
}

/* Unicorn cannot stop inside an IT block. So it is given a shorter one, that ends at the landing.
 */
static uc_err run_into_it_block(struct machine *machine, uint32_t first)
{
    uint32_t count = machine->landing - first;
    if (count == 0) {
        machine->stop = STOP_BEFORE;
        machine->stop_index = first;
        return UC_ERR_OK;
    }
    unsigned last_bit = 0x10U >> count;
    unsigned it_state = machine->at.block->steps[first].it_state;
    return run_from(machine, first, (uint8_t)((it_state & ~(last_bit - 1)) | last_bit));
}

static void run_stub(struct machine *machine)
{
    uint32_t link = cpu_get(machine->uc, UC_ARM_REG_LR);
    stub_run(machine);
    if (machine->has_ended) {
        return;
    }
    if (link >= CYSP_SIM_PPB_BASE && machine->account.context->kind == PROFILE_HANDLER) {
        return_from_handler(machine, link);
    } else {
        follow_leave(machine, link & ~1U);
    }
}

void execute(struct machine *machine)
{
    uint32_t index = machine->at.index;
    unpark(machine);
    if (machine->at.block->steps[0].checks & BLOCK_CHECK_STUB) {
        run_stub(machine);
        return;
    }
    machine->is_stepping = watch_is_due_in_block(machine);
    uint8_t it_state = machine->at.block->steps[index].it_state;
    machine->landing =
        machine->is_stepping && it_state ? watch_landing_after(machine, index) : NO_INDEX;
    watch_install(machine);
    uc_err error = machine->landing == NO_INDEX ? run_from(machine, index, it_state)
                                                : run_into_it_block(machine, index);
    if (machine->stop == STOP_BEFORE_IT) {
        error = run_into_it_block(machine, machine->stop_index + 1);
    }
    enum stop stop = machine->stop;
    machine->stop = STOP_NONE;
    machine->is_stepping = false;
    bool is_thumb = cpu_get(machine->uc, UC_ARM_REG_XPSR) & CPU_XPSR_THUMB;
    if (stop == STOP_NONE) {
        finish_own_stop(machine, error, is_thumb);
    } else if (stop == STOP_TRAP) {
        finish_trap(machine);
    } else if (stop == STOP_FAULT) {
        uc_context_restore(machine->uc, machine->fault_registers);
        park(machine, machine->stop_index);
        fault_raise(machine, machine->stop_cause);
    } else {
        park(machine, machine->stop_index);
        if (!is_thumb) {
            fault_raise(machine,
                        (struct fault_cause){FAULT_NOT_THUMB, cursor_address(machine->at)});
        }
    }
}
