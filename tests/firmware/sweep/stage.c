// SPDX-License-Identifier: MIT
// Plays a scene's acts, then those of the session, for tests/oracle/sweep.c to strike. After the
// act that was struck, it uses the core once more, stops and dumps.
#include "sweep.h"

#include <cycspan/port.h>

#undef ICSR
#undef SHPR3
#include "../../../examples/rtos/switch.h"

#define NVIC_IPR1 BOARD_REGISTER(0xE000E404U)

enum {
    STACK_WORDS = 1024,
    SCENES_IRQ = 5,
    SYS_OPEN = 1,
    SYS_WRITE = 5,
    OPEN_TO_WRITE = 4,
};

struct task {
    const char *name;
    uint32_t *saved;
    _Alignas(8) uint32_t stack[STACK_WORDS];
};

static struct task first, second, intruder;
static struct task *volatile running, *volatile chosen;
static volatile bool is_prepared, was_struck, is_intruding, has_intruder, has_second_ended;
static sweep_act *volatile guest;
static int32_t console;

void sweep_begins(void);
void sweep_ends(void);

PLAIN void sweep_begins(void)
{
    __asm__ volatile("nop");
}

PLAIN void sweep_ends(void)
{
    __asm__ volatile("nop\n nop");
}

PLAIN void sweep_waits(uint32_t turns)
{
    spin(turns);
}

static void pass(void)
{
}

// ---- The session, and the firmware's own counts ----

// An NMI has counts of its own, as it cannot be kept out of the others.
volatile struct {
    uint32_t was_unsteady; // when the strike came
    uint32_t sure[2], doubtful[2];
} sweep_own;

static volatile uint32_t changes, changing;
static volatile bool is_counting, has_started;
volatile bool stage_hides_jump;

static bool is_steady(void)
{
    return is_counting && !changing;
}

static void change(sweep_act *act, bool will_count)
{
    changing++;
    changes++;
    act();
    is_counting = will_count;
    changing--;
}

static void start_core(void)
{
    start();
    has_started = true;
}

static void reset_core(void)
{
    for (int i = 0; i < 2 && has_started; i++) { // before that, all are doubtful
        sweep_own.sure[i] = sweep_own.doubtful[i] = 0;
    }
    cysp_reset();
}

void stage_start(void)
{
    change(start_core, true);
}

void stage_stop(void)
{
    change(cysp_stop, false);
}

void stage_reset(void)
{
    change(reset_core, is_counting);
}

void stage_count(sweep_act *act)
{
    uint32_t before = changes;
    bool was_steady = is_steady();
    act();
    uint32_t mask = cysp_port_lock();
    bool is_sure = was_steady && before == changes;
    sweep_own.sure[is_in_nmi()] += is_sure;
    sweep_own.doubtful[is_in_nmi()] += !is_sure;
    cysp_port_unlock(mask);
}

static void note_strike(void)
{
    was_struck = true;
    sweep_own.was_unsteady = !is_steady();
}

// ---- Dumps ----

static void to_console(void *context, const void *bytes, size_t size)
{
    (void)context;
    const uint32_t request[] = {(uint32_t)console, (uintptr_t)bytes, size};
    board_semihost(SYS_WRITE, request);
}

static void to_nowhere(void *context, const void *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
}

static size_t to_slow_link(void *context, const void *bytes, size_t size)
{
    size = size > 50 ? 50 : size;
    to_console(context, bytes, size);
    return size;
}

void stage_dump(void)
{
    cysp_dump(to_console, NULL);
    board_print("\v");
}

static void dump_in_steps(void)
{
    cysp_dump_request();
    while (cysp_dump_step(to_slow_link, NULL)) {
    }
    board_print("\v");
}

// ---- Tasks and handlers ----

uint32_t *next_stack(uint32_t *saved)
{
    running->saved = saved;
    running = is_intruding ? &intruder : chosen;
    if (has_second_ended && running == &first) {
        has_second_ended = false;
        cysp_task_end(&second);
    }
    cysp_task_switch(running == &first ? NULL : running, running->name);
    return running->saved;
}

static void yield(void)
{
    ICSR = PENDSVSET;
    barrier();
}

static void create(struct task *task, const char *name, void (*entry)(uint32_t), sweep_act *act)
{
    task->name = name;
    task->saved = first_frame(task->stack + STACK_WORDS, entry, (uintptr_t)act);
}

static void run_second(uint32_t act)
{
    ((sweep_act *)act)();
    for (;;) {
        chosen = &first;
        has_second_ended = true;
        yield();
    }
}

void stage_in_new_task(sweep_act *act)
{
    create(&second, "second", run_second, act);
    barrier();
    chosen = &second;
    yield();
}

void IRQ5_Handler(void)
{
    guest();
}

void stage_in_handler(sweep_act *act)
{
    guest = act;
    raise_irq(SCENES_IRQ);
}

HIDDEN void set_unprivileged(bool is_unprivileged)
{
    uint32_t control;
    __asm__ volatile("mrs %0, control" : "=r"(control));
    __asm__ volatile("msr control, %0\n isb" ::"r"((control & ~1U) | is_unprivileged) : "memory");
}

void SVC_Handler(void)
{
    set_unprivileged(false);
}

void stage_unprivileged(sweep_act *act)
{
    set_unprivileged(true);
    act();
    __asm__ volatile("svc 0" ::: "memory");
}

// ---- Strikes ----

void NMI_Handler(void)
{
    note_strike();
    cysp_tick();
    scene_intrude(pass);
}

void IRQ0_Handler(void)
{
    note_strike();
    scene_intrude(cysp_tick);
}

void IRQ1_Handler(void)
{
    note_strike();
    scene_intrude(stage_hides_jump ? pass : stage_reset);
}

static void stop_and_start(void)
{
    if (is_prepared) { // clocks are chosen before the first start
        stage_stop();
        stage_start();
    }
}

void IRQ2_Handler(void)
{
    note_strike();
    scene_intrude(stop_and_start);
}

static void dump_to_nowhere(void)
{
    cysp_dump(to_nowhere, NULL);
}

void IRQ3_Handler(void)
{
    note_strike();
    scene_intrude(stage_hides_jump ? pass : dump_to_nowhere);
}

static void step_aside(void)
{
    is_intruding = false;
    yield();
}

static void run_intruder(uint32_t midway)
{
    scene_intrude((sweep_act *)midway);
    for (;;) {
        step_aside();
    }
}

void IRQ4_Handler(void)
{
    uint32_t control;
    __asm__ volatile("mrs %0, control" : "=r"(control));
    note_strike();
    if (!(control & 1U)) { // this scheduler keeps no privilege for each task
        has_intruder = is_intruding = true;
        ICSR = PENDSVSET;
    }
}

// ---- The session's acts ----

static void begin(void)
{
    stage_start();
    scene_use();
}

static void tick(void)
{
    stage_in_handler(cysp_tick);
}

static void reset(void)
{
    stage_reset();
    scene_use();
}

static void pause(void)
{
    stage_stop();
    scene_use();
    stage_start();
}

static void change_rate(void)
{
    cysp_set_clock(CORE_HZ / 2);
    scene_use();
    cysp_set_clock(CORE_HZ);
}

static void play(sweep_act *const *acts)
{
    for (; *acts && !was_struck; acts++) {
        (*acts)();
    }
}

static void run_first(uint32_t unused)
{
    (void)unused;
    static sweep_act *const closing[] = {tick,        stage_dump,    pause, reset,
                                         change_rate, dump_in_steps, NULL};
    sweep_begins();
    scene_prepare();
    is_prepared = true;
    begin();
    play(scene_acts);
    play(closing);
    sweep_ends();
    scene_use();
    if (has_intruder) {
        is_intruding = true;
        yield();
    }
    stage_stop();
    stage_dump();
    board_exit(0);
}

int main(void)
{
    static struct task boot;
    const uint32_t terminal[] = {(uintptr_t) ":tt", OPEN_TO_WRITE, 3};
    console = board_semihost(SYS_OPEN, terminal);
    SHPR3 = 0x80C00000U;     // SysTick, then PendSV
    NVIC_IPR0 = 0x40404040U; // strikes
    NVIC_IPR1 = 0x80C0U;     // the scene's handler, and the strike that switches tasks
    NVIC_ISER = 0xFF;
    create(&first, NULL, run_first, NULL);
    create(&intruder, "intruder", run_intruder, step_aside);
    __asm__ volatile("msr psp, %0" : : "r"(boot.stack + STACK_WORDS) : "memory");
    running = &boot;
    chosen = &first;
    yield();
    return 1;
}
