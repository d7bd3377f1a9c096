/* SPDX-License-Identifier: MIT */
/* The whole function profiler against model.c. The first byte chooses the clock, and each pair
 * after it is an action's letter and its argument: see `act`. */
#include "board.h"
#include "model.h"

enum {
    INSTRUCTIONS = 0x08,
    SAFE_CYCLES = 30000, /* between ticks, for a 16-bit event */
};

static struct model model;
static unsigned task, handlers;
static uint64_t since_tick;
static const char task_handles[MODEL_TASKS];

static struct model_stack *running(void)
{
    return &model.stacks[handlers ? MODEL_TASKS + handlers - 1 : task];
}

/* Each context has a stack of its own. */
static void load_stack_pointer(void)
{
    rig_stack = RIG_STACK_TOP + (uintptr_t)(running() - model.stacks) * 0x1000 -
                (uintptr_t)running()->depth * RIG_FRAME_BYTES;
}

static void act_enter(unsigned function)
{
    if (running()->depth < MODEL_DEPTH) {
        model_enter(&model, running(), function % MODEL_FUNCTIONS);
        enter(model_address(function % MODEL_FUNCTIONS));
    }
}

static void act_leave(bool by_tail_call)
{
    uintptr_t address = model_address(running()->calls[running()->depth - 1].function);
    model_leave(&model, running());
    (by_tail_call ? leave_by_tail_call : leave)(address);
}

static void end_task(unsigned ending)
{
    cysp_task_end(&task_handles[ending]);
    model_end_task(&model, &model.stacks[ending]);
    model.may_flag |= handlers > 1; /* the outer handler looks like one that a jump has ended */
}

static void act_switch(unsigned next, bool ends)
{
    if (ends && task) {
        end_task(task);
    }
    task = next % MODEL_TASKS;
    model.contexts |= 1U << task;
    cysp_task_switch(task ? &task_handles[task] : NULL, NULL);
}

static void act_end_other(unsigned other)
{
    if (other && other != task) {
        end_task(other);
    }
}

static void act_dump(void)
{
    REQUIRE(rig_dump(0), ==, true);
    model_show_stack(&model, running());
    model_check(&model);
}

/* A dump checks what the reset would wipe out, but could hide a fault of the reset's. */
static void act_reset(bool by_selecting_events, bool dumps_first)
{
    if (dumps_first) {
        act_dump();
    }
    model_reset(&model);
    if (!by_selecting_events || cysp_select_events((uint16_t[]){INSTRUCTIONS}, 1) != CYSP_OK) {
        cysp_reset();
    }
}

static void act_work(unsigned action, unsigned argument)
{
    uint64_t cycles = board_act(action, argument);
    model_work(&model, running(), cycles, cycles);
    since_tick = action == 't' ? 0 : since_tick + cycles;
    model.may_flag |= CYSP_CFG_EVENTS && since_tick > SAFE_CYCLES;
}

/* Returns false when the running handler should end. */
static bool act(unsigned action, unsigned argument)
{
    /* A handler's own function is left only by its end. */
    unsigned floor = handlers ? 1 : 0;
    unsigned calls = running()->depth - floor;
    switch (action) {
    case '(':
        PERHAPS_MASKED(argument, act_enter(argument));
        break;
    case ')':
        if (calls) {
            PERHAPS_MASKED(argument, act_leave(argument % 2));
        }
        break;
    case 'j':
        if (calls) {
            model_jump(running(), floor + argument % calls);
            model.may_flag = true;
        }
        break;
    case '[':
        if (handlers < MODEL_HANDLERS) {
            board_interrupt(handlers, argument);
        }
        break;
    case ']':
        return !handlers;
    case 's':
    case 'S':
        act_switch(argument, action == 'S');
        break;
    case 'x':
        act_end_other(argument % MODEL_TASKS);
        break;
    case '-':
        cysp_stop();
        model_show_stack(&model, running());
        model.stopped = true;
        break;
    case '+':
        cysp_start(RIG_HZ);
        model_start(&model);
        break;
    case 'r':
        act_reset(argument % 2, argument % 4 < 2);
        break;
    case 'd':
        act_dump();
        break;
    default:
        act_work(action, argument);
    }
    return true;
}

static void play(void)
{
    for (bool more = true; more && has_more(&input); load_stack_pointer()) {
        unsigned action = take_byte(&input);
        more = act(action, take_byte(&input));
    }
}

static bool exit_would_hide_jump(void)
{
    struct model trial = model;
    struct model_stack *stack = &trial.stacks[running() - model.stacks];
    model_leave(&trial, stack);
    return stack->jumped;
}

static void handler(struct cysp_sim *processor, void *context)
{
    (void)processor;
    (void)context;
    handlers++;
    model.contexts |= 1U << (running() - model.stacks);
    *running() = (struct model_stack){0};
    load_stack_pointer();
    act_enter(handlers + cysp_sim_cpu_ipsr(&sim));
    play();
    while (running()->depth > 1) {
        act_leave(false);
    }
    if (exit_would_hide_jump()) {
        /* Unless the core sees the jump, it cannot tell that the handler ends. */
        act('+', 0);
        act_dump();
    }
    act_leave(false);
    handlers--;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    board_power_on(data, size);
    board_set_handlers(MODEL_HANDLERS, handler);
    cysp_sim_set_rate(&sim, INSTRUCTIONS, 1, 1);
    play();
    act_dump();
    return 0;
}
