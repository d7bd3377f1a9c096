/* SPDX-License-Identifier: MIT */
/* Raises faults in the firmware, and tells the user of those that it does not recover from. */
#include "machine/state.h"

#include "support/text.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    CFSR_IACCVIOL = 1 << 0,
    CFSR_IBUSERR = 1 << 8,
    CFSR_PRECISE_WITH_BFAR = 1 << 9 | 1 << 15,
    CFSR_UNDEFINSTR = 1 << 16,
    CFSR_INVSTATE = 1 << 17,
    CFSR_NOCP = 1 << 19,
    CFSR_STKOF = 1 << 20,
    CFSR_UNALIGNED = 1 << 24,
    CFSR_DIVBYZERO = 1 << 25,
    DFSR_BKPT = 1 << 1,
    FACTORY_DATA_START = 0x10000000, /* chips keep it between here and RAM */
    LONGEST_TURN = 16,               /* calls in a recursion that a backtrace folds */
    USUAL_FRAME_BYTES = 1024,
    STACK_REACH_BYTES = 256, /* an access this near SP is one to the stack */
    SETTLED_CYCLES = 100000, /* a fault handler that has run this long is not coming back */
};

static const struct {
    const char *text;
    bool names_address;
    unsigned exception;
    uint32_t status;
} kinds[] = {
    [FAULT_UNMAPPED_READ] = {"read of unmapped address", true, CYSP_SIM_BUS_FAULT,
                             CFSR_PRECISE_WITH_BFAR},
    [FAULT_UNMAPPED_WRITE] = {"write to unmapped address", true, CYSP_SIM_BUS_FAULT,
                              CFSR_PRECISE_WITH_BFAR},
    [FAULT_READ_ONLY] = {"write to read-only address", true, CYSP_SIM_BUS_FAULT,
                         CFSR_PRECISE_WITH_BFAR},
    [FAULT_UNMAPPED_FETCH] = {"jump to unmapped address", true, CYSP_SIM_BUS_FAULT, CFSR_IBUSERR},
    [FAULT_EXECUTE_NEVER] = {"jump to non-executable address", true, CYSP_SIM_MEM_MANAGE,
                             CFSR_IACCVIOL},
    [FAULT_UNPRIVILEGED] = {"unprivileged access to system register", true, CYSP_SIM_BUS_FAULT,
                            CFSR_PRECISE_WITH_BFAR},
    [FAULT_UNALIGNED] = {"unaligned access to", true, CYSP_SIM_USAGE_FAULT, CFSR_UNALIGNED},
    [FAULT_UNDEFINED] = {"undefined instruction at", true, CYSP_SIM_USAGE_FAULT, CFSR_UNDEFINSTR},
    [FAULT_ABSENT] = {"undefined instruction for this core (check --cpu) at", true,
                      CYSP_SIM_USAGE_FAULT, CFSR_UNDEFINSTR},
    [FAULT_NO_COPROCESSOR] = {"instruction for an absent coprocessor at", true,
                              CYSP_SIM_USAGE_FAULT, CFSR_NOCP},
    [FAULT_NOT_THUMB] = {"jump without the Thumb bit to", true, CYSP_SIM_USAGE_FAULT,
                         CFSR_INVSTATE},
    [FAULT_DIVIDE_BY_ZERO] = {"division by zero", false, CYSP_SIM_USAGE_FAULT, CFSR_DIVBYZERO},
    [FAULT_STACK_LIMIT] = {"stack overflow: SP passed its limit register", false,
                           CYSP_SIM_USAGE_FAULT, CFSR_STKOF},
    [FAULT_BREAKPOINT] = {"breakpoint (BKPT)", false, CYSP_SIM_DEBUG_MONITOR, 0},
    [FAULT_SVC_BLOCKED] = {"SVC while SVCall cannot preempt", false, CYSP_SIM_SVCALL, 0},
};

/* Adds the first of the places, or else one turn of the recursion that covers the most of them.
 * Returns how many it covered. */
static size_t trace_add(struct trace *trace, const uint32_t *places, size_t count)
{
    size_t room = COUNT_OF(trace->entries) - trace->count;
    size_t period = 1;
    size_t turns = 1;
    for (size_t tried = 1; tried <= earlier(LONGEST_TURN, room); tried++) {
        size_t end = tried;
        while (end < count && places[end] == places[end - tried]) {
            end++;
        }
        /* The count is of whole turns, so a multiple of the period never covers more. */
        if (end / tried > 1 && end / tried * tried > turns * period) {
            period = tried;
            turns = end / tried;
        }
    }
    for (size_t i = 0; i < period; i++) {
        trace->entries[trace->count++] = (struct trace_entry){
            places[i], i + 1 == period ? (uint32_t)turns - 1 : 0, (uint32_t)period};
    }
    return turns * period;
}

static void capture_trace(const struct machine *machine, struct trace *trace)
{
    ARRAY(uint32_t) places = {0};
    const struct context *context = machine->account.context;
    for (struct cursor cursor = machine->at;; cursor = context->cursor) {
        *ARRAY_PUSH(places) = cursor_address(cursor);
        for (size_t depth = context->frames.count; depth > 1; depth--) {
            *ARRAY_PUSH(places) = context->frames.items[depth - 1].site;
        }
        if (context->kind != PROFILE_HANDLER) {
            break;
        }
        context = context->interrupted;
    }
    size_t done = 0;
    trace->count = 0;
    do {
        done += trace_add(trace, places.items + done, places.count - done);
    } while (done < places.count && trace->count < COUNT_OF(trace->entries));
    trace->omitted = places.count - done;
    free(places.items);
}

/* The first fault is the cause: what its handler then suffers only follows from it. */
static void record(struct machine *machine, const char *text)
{
    struct faults *faults = &machine->faults;
    if (faults->handler == 0) {
        (void)snprintf(faults->text, sizeof faults->text, "%s", text);
        capture_trace(machine, &faults->trace);
        faults->raised_at = machine->cycles;
    }
}

void fault_end(struct machine *machine, const char *format, ...)
{
    if (machine->has_ended) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    record(machine, text);
    run_end(machine, PROFILE_END_FAULT, "%s", text);
    free(text);
}

static char *describe_cause(struct machine *machine, struct fault_cause cause)
{
    bool is_write = cause.kind == FAULT_UNMAPPED_WRITE || cause.kind == FAULT_READ_ONLY;
    uint32_t sp = cpu_get(machine->uc, UC_ARM_REG_SP);
    bool is_stack = is_write && (cause.address - sp + STACK_REACH_BYTES <= 2 * STACK_REACH_BYTES ||
                                 !memory_writable(&machine->memory, sp - 1, 1));
    if (!kinds[cause.kind].names_address) {
        return xstrdup(kinds[cause.kind].text);
    }
    return text_format("%s%s 0x%08" PRIx32, is_stack ? "stack overflow: " : "",
                       kinds[cause.kind].text, cause.address);
}

void fault_raise(struct machine *machine, struct fault_cause cause)
{
    struct cysp_sim *sim = &machine->sim;
    if (machine->has_ended) {
        return;
    }
    system_sync(machine);
    if (kinds[cause.kind].status == CFSR_PRECISE_WITH_BFAR) {
        sim->scb.bfar = cause.address;
    } else if (cause.kind == FAULT_BREAKPOINT) {
        sim->scb.dfsr |= DFSR_BKPT;
    }
    unsigned handler = cysp_sim_fault(sim, kinds[cause.kind].exception, kinds[cause.kind].status,
                                      cpu_masks(machine->uc));
    if (cause.kind == FAULT_UNMAPPED_READ && !machine->chip->name &&
        cause.address - FACTORY_DATA_START < FACTORY_DATA_START) {
        run_note(machine, "If the address is the chip's own, as a unique ID's is, give --chip.");
    }
    char *text = describe_cause(machine, cause);
    if (handler == 0) {
        fault_end(machine, "%s", text);
    } else if (machine->faults.handler == 0) {
        record(machine, text);
        machine->faults.handler = handler;
        machine->faults.count++;
    }
    free(text);
}

static char *describe_place(struct image *image, uint32_t address)
{
    const struct image_function *function = image_function_at(image, address);
    if (!function) {
        return text_format("0x%08" PRIx32, address);
    }
    char *name = image_display_name(function);
    const char *file;
    uint32_t line;
    char *place = image_source_line(image, address, &file, &line)
                      ? text_format("%s at %s:%" PRIu32, name, file, line)
                      : text_format("%s at 0x%08" PRIx32, name, address);
    free(name);
    return place;
}

/* After a wild jump, the place to look at is the one that jumped. */
static char *describe_event(struct image *image, const char *text, const struct trace *trace)
{
    bool is_wild = trace->count > 1 && !image_function_at(image, trace->entries[0].address);
    char *place = describe_place(image, trace->entries[is_wild].address);
    char *line = text_format("%s, %s %s", text, is_wild ? "reached from" : "in", place);
    free(place);
    return line;
}

static void add_backtrace(struct image *image, const struct trace *trace, struct profile *profile)
{
    for (const struct trace_entry *entry = trace->entries; entry < trace->entries + trace->count;
         entry++) {
        char *place = describe_place(image, entry->address);
        if (entry->repeats) {
            char *once = place;
            place = entry->period == 1
                        ? text_format("%s (%" PRIu32 " times)", once, entry->repeats + 1)
                        : text_format("%s (these %" PRIu32 " calls, %" PRIu32 " times)", once,
                                      entry->period, entry->repeats + 1);
            free(once);
        }
        *ARRAY_PUSH(profile->backtrace) = place;
    }
    if (trace->omitted) {
        *ARRAY_PUSH(profile->backtrace) = text_format("and %zu more calls", trace->omitted);
    }
}

/* A handler that spins, or reports the fault and exits, has not recovered from it. */
static bool ended_by_fault(const struct machine *machine)
{
    const struct faults *faults = &machine->faults;
    if (machine->end == PROFILE_END_FAULT) {
        return true;
    }
    return faults->handler != 0 &&
           (machine->end == PROFILE_END_HANG || machine->end == PROFILE_END_FAILED ||
            (machine->hit_limit && machine->cycles - faults->raised_at > SETTLED_CYCLES));
}

static bool main_has_returned(const struct machine *machine)
{
    uint64_t address;
    if (!image_find_symbol(machine->image, "main", &address, NULL)) {
        return false;
    }
    uint32_t row = account_row_at(&machine->account, (uint32_t)address);
    return machine->account.context == machine->main && machine->account.rows[row].has_extremes &&
           !machine->main->open[row];
}

static char *describe_hang(struct machine *machine, const struct trace *trace)
{
    char *event = describe_event(machine->image, machine->end_reason, trace);
    char *text =
        text_format("%s%s", event,
                    main_has_returned(machine)
                        ? ", after main returned; to end with main's status, exit by "
                          "semihosting (--specs=rdimon.specs, or picolibc's --crt0=semihost)"
                        : "");
    free(event);
    return text;
}

/* The first variable that a recursion which is still open has grown its stack over, or NULL. */
static const char *overrun_variable(const struct image *image, const struct context *context)
{
    for (size_t depth = 0; depth < context->frames.count; depth++) {
        const struct account_frame *frame = &context->frames.items[depth];
        if (context->open[frame->row] > 1) {
            /* The peak may be from another stack, or another entry to a handler. */
            uint32_t sp = account_top(context)->sp;
            uint32_t lowest = MAX(context->stack_top - context->peak_stack_bytes,
                                  sp - MIN(sp, USUAL_FRAME_BYTES));
            return image_variable_ending_between(image, lowest, frame->sp);
        }
    }
    return NULL;
}

/* A stack seldom has a guard below it. It ruins the variables there, and the firmware then fails in
 * some way that says nothing of the cause. */
static void blame_overflow(const struct machine *machine, struct profile *profile)
{
    const char *variable = NULL;
    for (size_t i = 0; !variable && i < machine->account.contexts.count; i++) {
        variable = overrun_variable(machine->image, machine->account.contexts.items[i]);
    }
    if (variable) {
        char *name = image_demangle(variable);
        char *symptom = profile->end_reason;
        profile->end_reason = text_format(
            "stack overflow: recursion ran into the variable %s; then %s", name, symptom);
        free(symptom);
        free(name);
    }
}

static void describe_end(struct machine *machine, struct profile *profile)
{
    struct faults *faults = &machine->faults;
    if (ended_by_fault(machine)) {
        profile->end = PROFILE_END_FAULT;
        profile->end_reason = describe_event(machine->image, faults->text, &faults->trace);
        add_backtrace(machine->image, &faults->trace, profile);
        return;
    }
    profile->end = machine->end;
    if (machine->end == PROFILE_END_HANG) {
        struct trace trace;
        capture_trace(machine, &trace);
        profile->end_reason = describe_hang(machine, &trace);
        add_backtrace(machine->image, &trace, profile);
    } else {
        profile->end_reason = xstrdup(machine->end_reason);
    }
    if (faults->count) {
        char *last = describe_event(machine->image, faults->text, &faults->trace);
        profile_add_note(profile,
                         "The firmware's own handlers took %" PRIu64 " fault%s; the last: %s.",
                         faults->count, faults->count == 1 ? "" : "s", last);
        free(last);
    }
}

void fault_fill_profile(struct machine *machine, struct profile *profile)
{
    describe_end(machine, profile);
    if (profile->end != PROFILE_END_WHOLE && !strstr(profile->end_reason, "stack overflow")) {
        blame_overflow(machine, profile);
    }
}
