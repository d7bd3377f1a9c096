/* SPDX-License-Identifier: MIT */
/* Exception entry and return. The simulator's NVIC chooses; this stacks, unstacks and charges. */
#include "machine/state.h"

#include <stddef.h>

enum {
    RETURN_TO_PROCESS_STACK = 1 << 2,
    RETURN_TO_THREAD = 1 << 3,
    RETURN_WITHOUT_FP = 1 << 4,
    XPSR_PADDED = 1 << 9,
    SCR_SLEEPONEXIT = 1 << 1,
    CCR_STKALIGN = 1 << 9,
    FPCCR_LSPACT = 1 << 0,
    FPCCR_LSPEN = 1 << 30,
    PMU_EXC_TAKEN = 0x09,
    PMU_EXC_RETURN = 0x0A,
    FP_CONTROL = CPU_CONTROL_FP_ACTIVE | CPU_CONTROL_SECURE_FP_ACTIVE,
};

#define RETURN_PREFIX    0xFFFFFFE1U
#define RETURN_PREFIX_V8 0xFFFFFF80U /* the other bits are about security states */
#define XPSR_FLAGS       0xF80F0000U

struct frame {
    uint32_t registers[6];
    uint32_t pc, xpsr;
    uint32_t fp_registers[16];
    uint32_t fpscr, reserved;
};

static const int stacked_registers[] = {UC_ARM_REG_R0, UC_ARM_REG_R1,  UC_ARM_REG_R2,
                                        UC_ARM_REG_R3, UC_ARM_REG_R12, UC_ARM_REG_LR};

static uint32_t frame_size(uint32_t exc_return)
{
    return exc_return & RETURN_WITHOUT_FP ? offsetof(struct frame, fp_registers)
                                          : sizeof(struct frame);
}

static uint32_t *stack_of(struct cpu_mode *mode, uint32_t exc_return)
{
    return exc_return & RETURN_TO_PROCESS_STACK ? &mode->psp : &mode->msp;
}

static struct context *handler_context(struct machine *machine, unsigned exception)
{
    if (!machine->handlers[exception]) {
        machine->handlers[exception] =
            account_add_context(&machine->account, PROFILE_HANDLER, exception);
    }
    return machine->handlers[exception];
}

/* As on silicon, EXCCNT counts all but one of the cycles of an entry or a return. CPICNT takes
 * that one, so that every cycle is an instruction's or a counter's. */
static void charge(struct machine *machine, const struct context *context, uint32_t cycles,
                   uint32_t uncounted)
{
    account_book_extra(&machine->account, context, ACCOUNT_EXCEPTION, cycles);
    machine->cycles += cycles;
    if (machine->counts_events) {
        cysp_sim_count(&machine->sim, CYSP_SIM_EVENT_EXC, cycles - uncounted);
        cysp_sim_count(&machine->sim, CYSP_SIM_EVENT_CPI, uncounted);
    }
}

bool exception_owes_fp_stacking(const struct machine *machine)
{
    return machine->sim.scb.fpccr & FPCCR_LSPACT;
}

/* The registers were written with the frame. Only their cost was put off. */
void exception_stack_fp(struct machine *machine)
{
    machine->sim.scb.fpccr &= ~(uint32_t)FPCCR_LSPACT;
    idle_give_up(machine);
    machine_book(machine);
    charge(machine, machine->account.context, machine->core->fp_stacking, 0);
    run_set_deadline(machine);
}

static bool push_frame(struct machine *machine, struct cpu_mode *mode, uint32_t exc_return)
{
    uc_engine *uc = machine->uc;
    struct frame frame = {.pc = cursor_address(machine->at)};
    if (machine->observer.interrupted) {
        machine->observer.interrupted(machine->observer.user, frame.pc);
    }
    for (size_t i = 0; i < COUNT_OF(stacked_registers); i++) {
        frame.registers[i] = cpu_get(uc, stacked_registers[i]);
    }
    for (int i = 0; !(exc_return & RETURN_WITHOUT_FP) && i < (int)COUNT_OF(frame.fp_registers);
         i++) {
        frame.fp_registers[i] = cpu_get(uc, UC_ARM_REG_S0 + i);
    }
    frame.fpscr = cpu_get(uc, UC_ARM_REG_FPSCR);
    uint32_t *sp = stack_of(mode, exc_return);
    bool is_padded = (*sp & 4) && (machine->sim.scb.ccr & CCR_STKALIGN);
    frame.xpsr = (cpu_get(uc, UC_ARM_REG_XPSR) & XPSR_FLAGS) | CPU_XPSR_THUMB | mode->exception |
                 cpu_xpsr_from_it_state(machine->at.block->steps[machine->at.index].it_state) |
                 (is_padded ? XPSR_PADDED : 0);
    *sp -= frame_size(exc_return) + (is_padded ? 4 : 0);
    if (!memory_write(&machine->memory, *sp, &frame, frame_size(exc_return))) {
        fault_end(machine, "stack overflow: no memory at 0x%08x for an exception frame", *sp);
        return false;
    }
    struct context *context = machine->account.context;
    account_use_stack(context, *sp);
    context->cursor = machine->at;
    context->exception_frame = *sp;
    context->suspended_at = machine->cycles;
    return true;
}

static bool read_vector(struct machine *machine, unsigned exception, uint32_t *handler)
{
    const struct memory *memory = &machine->memory;
    uint32_t table = machine->sim.scb.vtor;
    if (table == 0 && (!memory->has_vector_table || !memory_readable(memory, 0, 4))) {
        table = memory->has_vector_table ? memory->vector_table : 1; /* chips show flash at 0 too */
    }
    if (table != 1 && memory_read(memory, table + 4 * exception, handler, 4) && (*handler & 1) &&
        memory_readable(memory, *handler - 1, 2)) {
        return true;
    }
    char *name = profile_exception_name(exception);
    fault_end(machine, "%s has no handler in the vector table", name);
    free(name);
    return false;
}

/* The choice is made after the cycles have passed, so a late arrival takes over the frame. */
static void enter_handler(struct machine *machine, struct cpu_mode mode, uint32_t exc_return,
                          uint32_t cycles, uint32_t uncounted)
{
    machine->cycles += cycles;
    system_sync(machine);
    machine->cycles -= cycles;
    unsigned exception = cysp_sim_preempting(&machine->sim, cpu_masks(machine->uc));
    uint32_t address;
    if (!read_vector(machine, exception, &address)) {
        return;
    }
    struct context *context = handler_context(machine, exception);
    charge(machine, context, cycles, uncounted);
    uint64_t pended_at = cysp_sim_acknowledge(&machine->sim, exception);
    if (machine->cycles > pended_at + context->worst_latency_cycles) {
        context->worst_latency_cycles = machine->cycles - pended_at;
    }
    cysp_sim_count(&machine->sim, PMU_EXC_TAKEN, 1);
    machine->event_register = true;
    execute_clear_exclusive(machine);

    mode.exception = exception;
    mode.control &= CPU_CONTROL_UNPRIVILEGED;
    cpu_set_mode(machine->uc, mode);
    cpu_set(machine->uc, UC_ARM_REG_LR, exc_return);
    context->interrupted = machine->account.context;
    run_start_at(machine, context, address);
}

bool exception_take_pending(struct machine *machine)
{
    if (!cysp_sim_pending(&machine->sim) ||
        !cysp_sim_preempting(&machine->sim, cpu_masks(machine->uc))) {
        return false;
    }
    idle_give_up(machine);
    machine_book(machine);
    struct cpu_mode mode = cpu_get_mode(machine->uc);
    uint32_t exc_return = RETURN_PREFIX;
    if (mode.exception == 0) {
        exc_return |= RETURN_TO_THREAD;
        exc_return |= mode.control & CPU_CONTROL_PROCESS_STACK ? RETURN_TO_PROCESS_STACK : 0;
    }
    uint32_t cycles = machine->core->exception_entry;
    if (!(mode.control & CPU_CONTROL_FP_ACTIVE)) {
        exc_return |= RETURN_WITHOUT_FP;
    } else if (machine->sim.scb.fpccr & FPCCR_LSPEN) {
        machine->sim.scb.fpccr |= FPCCR_LSPACT;
    } else {
        cycles += machine->core->fp_stacking;
    }
    if (push_frame(machine, &mode, exc_return)) {
        if (!(exc_return & RETURN_WITHOUT_FP) && exception_owes_fp_stacking(machine)) {
            machine->sim.scb.fpcar = *stack_of(&mode, exc_return) + frame_size(RETURN_WITHOUT_FP);
        }
        enter_handler(machine, mode, exc_return, cycles, 1);
    }
    return true;
}

static void restore_registers(uc_engine *uc, const struct frame *frame, bool has_fp)
{
    for (size_t i = 0; i < COUNT_OF(stacked_registers); i++) {
        cpu_set(uc, stacked_registers[i], frame->registers[i]);
    }
    cpu_set(uc, UC_ARM_REG_APSR_NZCVQG, frame->xpsr);
    if (has_fp) {
        for (int i = 0; i < (int)COUNT_OF(frame->fp_registers); i++) {
            cpu_set(uc, UC_ARM_REG_S0 + i, frame->fp_registers[i]);
        }
        cpu_set(uc, UC_ARM_REG_FPSCR, frame->fpscr);
    }
}

/* Goes on in the very block that was interrupted, so the interrupt changes none of its costs. */
static void resume_context(struct machine *machine, const struct frame *frame, uint32_t sp)
{
    struct context *context = machine->account.context;
    uint32_t pc = frame->pc & ~1U;
    uint8_t it_state = cpu_it_state_from_xpsr(frame->xpsr);
    context->exception_frame = 0;
    if (context->frames.count == 0) {
        run_start_at(machine, context, pc);
    } else if (cursor_address(context->cursor) == pc && block_is_current(context->cursor.block) &&
               context->cursor.block->steps[context->cursor.index].it_state == it_state) {
        machine->at = context->cursor;
    } else {
        struct block *block = block_find(machine, pc, timing_state_resumed(it_state), it_state);
        calls_jump(machine, block, cursor_address(context->cursor), sp);
        follow_arrive(machine, block);
    }
    if (!(frame->xpsr & CPU_XPSR_THUMB)) {
        fault_raise(machine, (struct fault_cause){FAULT_NOT_THUMB, pc});
    }
}

static void pop_frame(struct machine *machine, const struct context *handler, struct cpu_mode mode,
                      uint32_t exc_return, const struct frame *frame)
{
    bool has_fp = !(exc_return & RETURN_WITHOUT_FP);
    uint32_t cycles = machine->core->exception_return;
    if (has_fp) {
        cycles += exception_owes_fp_stacking(machine) ? 0 : machine->core->fp_unstacking;
        machine->sim.scb.fpccr &= ~(uint32_t)FPCCR_LSPACT;
    }
    charge(machine, handler, cycles, 1);

    uint32_t *sp = stack_of(&mode, exc_return);
    uint32_t address = *sp;
    *sp += frame_size(exc_return) + (frame->xpsr & XPSR_PADDED ? 4 : 0);
    mode.exception = frame->xpsr & CPU_XPSR_EXCEPTION;
    mode.control = (mode.control & CPU_CONTROL_UNPRIVILEGED) | (has_fp ? FP_CONTROL : 0) |
                   (exc_return & RETURN_TO_PROCESS_STACK ? CPU_CONTROL_PROCESS_STACK : 0);
    execute_clear_exclusive(machine);
    cpu_set_mode(machine->uc, mode);
    restore_registers(machine->uc, frame, has_fp);
    if (mode.exception == 0) {
        tasks_resume(machine, address, frame->pc & ~1U, *sp);
        idle_note_thread_resumed(machine);
    } else {
        machine->account.context = handler_context(machine, mode.exception);
    }
    resume_context(machine, frame, *sp);
    retry_begin(machine, handler);
}

static bool read_frame(struct machine *machine, struct cpu_mode mode, uint32_t exc_return,
                       struct frame *frame)
{
    uint32_t prefix = machine->sim.features.armv8 ? RETURN_PREFIX_V8 : RETURN_PREFIX;
    bool to_thread = exc_return & RETURN_TO_THREAD;
    if ((exc_return & (prefix | 2)) != prefix ||
        (!to_thread && (exc_return & RETURN_TO_PROCESS_STACK))) {
        fault_end(machine, "exception return with the invalid EXC_RETURN 0x%08x", exc_return);
        return false;
    }
    uint32_t address = *stack_of(&mode, exc_return);
    if (!memory_read(&machine->memory, address, frame, frame_size(exc_return))) {
        fault_end(machine, "exception return with no memory at 0x%08x for its frame", address);
        return false;
    }
    unsigned resumed = frame->xpsr & CPU_XPSR_EXCEPTION;
    if (to_thread ? resumed != 0
                  : resumed == mode.exception || !cysp_sim_is_active(&machine->sim, resumed)) {
        fault_end(machine, "exception return through a damaged frame at 0x%08x", address);
        return false;
    }
    return true;
}

void exception_return(struct machine *machine, uint32_t value)
{
    struct cysp_sim *sim = &machine->sim;
    struct context *handler = machine->account.context;
    struct cpu_mode mode = cpu_get_mode(machine->uc);
    struct frame frame;
    if (!read_frame(machine, mode, value, &frame)) {
        return;
    }
    idle_give_up(machine);
    machine_book(machine);
    calls_end_all(machine, handler);
    system_sync(machine);
    cysp_sim_return(sim, mode.exception, frame.xpsr & CPU_XPSR_EXCEPTION);
    cysp_sim_count(sim, PMU_EXC_RETURN, 1);
    if (mode.exception != CYSP_SIM_NMI) {
        cpu_set(machine->uc, UC_ARM_REG_FAULTMASK, 0);
    }
    if (machine->faults.handler == mode.exception) {
        machine->faults.handler = 0;
    }
    machine->event_register = true;
    machine->account.context = handler->interrupted;
    machine->at = handler->interrupted->cursor;

    if ((value & RETURN_TO_THREAD) && (sim->scb.scr & SCR_SLEEPONEXIT)) {
        run_sleep(machine, false);
    }
    if (machine->has_ended) {
        return;
    }
    if (cysp_sim_pending(sim) && cysp_sim_preempting(sim, cpu_masks(machine->uc))) {
        enter_handler(machine, mode, value, machine->core->tail_chain, 0);
    } else {
        pop_frame(machine, handler, mode, value, &frame);
    }
}
