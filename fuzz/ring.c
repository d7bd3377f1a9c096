/* SPDX-License-Identifier: MIT */
/* The trace ring, and the timeline that the host makes of it, against a list of every stretch of
 * time and of every iteration. Actions are as in stack.c, with no jumps: see `act`. */
// lint-flags: -DCYSP_CFG_TRACE=16
#include "board.h"

#include <cycspan/trace.h>

enum {
    FUNCTIONS = 4,
    NO_FUNCTION = FUNCTIONS,
    TASKS = 3,
    HANDLERS = 2,
    DEPTH = 6,
    MOST_STEPS = 512,
};

static const char labels[DEPTH][2] = {"a", "b", "c", "d", "e", "f"};
static const char task_names[TASKS][4] = {"", "one", "two"};

/* A span counts as its function. `entry` is the number of the event that began the function. */
static struct stack {
    struct frame {
        unsigned function;
        uint64_t entry;
        bool is_span;
    } frames[DEPTH];
    unsigned depth;
} stacks[TASKS + HANDLERS];

static struct stretch {
    uint64_t start, end;
    struct frame frame;
} stretches[MOST_STEPS];

static struct iteration {
    uint64_t cycles, late, self[FUNCTIONS + 1];
    uint64_t known[FUNCTIONS + 1]; /* in calls whose entry the ring still holds */
} iterations[MOST_STEPS];

static size_t stretch_count, iteration_count, worst;
static unsigned task, handlers;
static uint64_t now, began, ended, late, overruns;
static uint64_t events, ring_start; /* how many there have been: in all, and before this ring */
static uint32_t budget, period;
static bool is_stopped, is_open, has_begun;

static struct stack *running(void)
{
    return &stacks[handlers ? TASKS + handlers - 1 : task];
}

static struct frame top(void)
{
    const struct stack *stack = running();
    return stack->depth ? stack->frames[stack->depth - 1] : (struct frame){NO_FUNCTION, 0, false};
}

static uintptr_t address_of(unsigned function)
{
    return 0x1000 + 16 * (uintptr_t)function;
}

static void push(unsigned function, bool is_span)
{
    struct stack *stack = running();
    if (stack->depth == DEPTH) {
        return;
    }
    struct frame frame = is_span ? top() : (struct frame){function % FUNCTIONS, events, false};
    frame.is_span = is_span;
    if (is_span) {
        cysp_trace_span_begin(labels[stack->depth]);
    } else {
        enter(address_of(frame.function));
    }
    stack->frames[stack->depth++] = frame;
    events++;
}

static void pop(void)
{
    struct frame frame = top();
    running()->depth--;
    if (frame.is_span) {
        cysp_trace_span_end(labels[running()->depth]);
    } else {
        leave(address_of(frame.function));
    }
    events++;
}

static void begin_iteration(void)
{
    cysp_iteration_begin();
    if (!is_stopped) {
        uint64_t due = MAX(began + period, ended);
        late = period && has_begun && !is_open && now > due ? now - due : 0;
        ring_start = late && now - ended > UINT32_MAX ? events : ring_start;
        began = now;
        is_open = has_begun = true;
        events++;
    }
}

static void end_iteration(void)
{
    cysp_iteration_end();
    if (!is_open) {
        return;
    }
    events += 2;
    struct iteration *iteration = &iterations[iteration_count++];
    *iteration = (struct iteration){.cycles = now - began + late, .late = late};
    for (const struct stretch *at = stretches; at != stretches + stretch_count; at++) {
        uint64_t cycles = at->end - MIN(MAX(at->start, began - late), at->end);
        bool is_known = at->frame.entry >= ring_start && events - at->frame.entry <= CYSP_CFG_TRACE;
        iteration->self[at->frame.function] += cycles;
        iteration->known[at->frame.function] += is_known ? cycles : 0;
    }
    bool is_over = budget && iteration->cycles > budget;
    if (iteration_count == 1 ||
        (!overruns && (is_over || iteration->cycles > iterations[worst].cycles))) {
        worst = iteration_count - 1;
    }
    overruns += is_over;
    is_open = false;
    ended = now;
    ring_start = events;
}

static void check_iteration(const struct profile_iteration *found)
{
    REQUIRE(found->number - 1, <, iteration_count);
    const struct iteration *truth = &iterations[found->number - 1];
    REQUIRE(found->cycles, ==, truth->cycles);
    REQUIRE(found->late_cycles, ==, truth->late);
    uint64_t cycles = 0;
    for (size_t i = 0; i < found->slices.count; i++) {
        const struct profile_slice *slice = &found->slices.items[i];
        REQUIRE(slice->self_cycles, <=, slice->end - slice->start);
        REQUIRE(slice->end, <=, truth->cycles);
        cycles += slice->self_cycles;
    }
    REQUIRE(cycles, ==, truth->cycles);
}

static void check_functions(const struct iteration *truth)
{
    for (unsigned function = 0; function < FUNCTIONS; function++) {
        const struct profile_function *row = rig_row(address_of(function));
        uint64_t self = row ? row->self_cycles : 0;
        EXPECT(!row || !(row->flags & PROFILE_ESTIMATE));
        REQUIRE(self, <=, truth->self[function]);
        if (!row || !(row->flags & PROFILE_LOWER_BOUND)) {
            REQUIRE(self, >=, truth->known[function]);
        }
    }
}

static void check(void)
{
    EXPECT(rig_dump(0));
    const struct profile_loop *loop = &profile.loop;
    REQUIRE(loop->count, ==, iteration_count);
    REQUIRE(loop->overruns, ==, overruns);
    REQUIRE(loop->iterations.count, ==, iteration_count ? 2 : 0);
    if (!iteration_count) {
        return;
    }
    uint64_t shortest = UINT64_MAX;
    uint64_t longest = 0;
    for (size_t i = 0; i < iteration_count; i++) {
        shortest = MIN(shortest, iterations[i].cycles);
        longest = MAX(longest, iterations[i].cycles);
    }
    REQUIRE(loop->shortest_cycles, ==, shortest);
    REQUIRE(loop->longest_cycles, ==, longest);
    REQUIRE(loop->iterations.items[0].number, ==, worst + 1);
    check_iteration(&loop->iterations.items[0]);
    check_iteration(&loop->iterations.items[1]);
    check_functions(&iterations[worst]);
}

/* An iteration that was not watched throughout is left out. */
static void act_on_session(unsigned action)
{
    if (action == 'r') {
        cysp_reset();
        iteration_count = overruns = 0;
    } else if (is_stopped == (action == '-')) {
        return;
    } else if (action == '-') {
        cysp_stop();
    } else {
        cysp_start(RIG_HZ);
    }
    is_stopped = action == 'r' ? is_stopped : action == '-';
    is_open = has_begun = false;
    ring_start = events;
}

static void act(unsigned action, unsigned argument)
{
    switch (action) {
    case '(':
    case '<':
        PERHAPS_MASKED(argument, push(argument, action == '<'));
        break;
    case ')':
        if (running()->depth > (handlers > 0)) {
            PERHAPS_MASKED(argument, pop());
        }
        break;
    case '*':
        for (unsigned i = 0; i < argument % 8 && running()->depth < DEPTH; i++) {
            push(argument / 8, false);
            pop();
        }
        break;
    case 'm':
        cysp_trace_mark("mark");
        events++;
        break;
    case '[':
        if (handlers < HANDLERS) {
            board_interrupt(handlers, argument);
        }
        break;
    case 's':
        events += argument % TASKS == task ? 0 : 2;
        task = argument % TASKS;
        cysp_task_switch(task ? task_names[task] : NULL, task == 1 ? task_names[task] : NULL);
        break;
    case '{':
        begin_iteration();
        break;
    case '}':
        end_iteration();
        break;
    case 'b':
    case 'p':
        *(action == 'b' ? &budget : &period) = (argument % 8) << (argument / 8 % 29);
        cysp_iteration_set_deadline(budget, period);
        break;
    case '-':
    case '+':
    case 'r':
        act_on_session(action);
        break;
    case 'd':
        check();
        break;
    default:
        stretches[stretch_count] = (struct stretch){now, now + board_act(action, argument), top()};
        now = stretches[stretch_count++].end;
    }
}

static void play(void)
{
    while (has_more(&input)) {
        unsigned action = take_byte(&input);
        unsigned argument = take_byte(&input);
        if (action == ']' && handlers) {
            return;
        }
        act(action, argument);
    }
}

static void handler(struct cysp_sim *processor, void *context)
{
    (void)context;
    handlers++;
    push(cysp_sim_cpu_ipsr(processor), false);
    play();
    while (running()->depth) {
        pop();
    }
    handlers--;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    board_power_on(data, MIN(size, 2 * (size_t)MOST_STEPS));
    board_set_handlers(HANDLERS, handler);
    events = ring_start = 1; /* event 0 stands for one before the start */
    play();
    check();
    return 0;
}
