/* SPDX-License-Identifier: MIT */
/* The fast path. Statements stand in the order that needs the fewest registers and lets loads and
 * stores overlap. ONCE, SETTLE, PINNED and IN_ORDER hold the compiler to it, and change no result:
 * measure any edit with bench/target. */
#include "cysp_clock.h"
#include "cysp_events.h"
#include "cysp_profiler.h"
#include "cysp_registers.h"

#if CYSP_CFG_ENABLE && !CYSP_CFG_TRACE

#define IN_ORDER() __asm__ volatile("")

/* Have the values ready by here, and hide where they came from. */
#define SETTLE(a)        __asm__ volatile("" : "+r"(a))
#define SETTLE2(a, b)    __asm__ volatile("" : "+r"(a), "+r"(b))
#define SETTLE3(a, b, c) __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c))

/* With events there are too many values for these choices to hold. */
#if CYSP_CFG_EVENTS
#define PINNED(name)
#else
#define PINNED(name) CYSP_PORT_IN(name)
#endif

/* At -Os, GCC would branch around each rare case. */
#if defined(__OPTIMIZE_SIZE__) && !defined(__clang__)
#define HOOK CYSP_LANDMARK CYSP_CODE_SECTION __attribute__((optimize("O2")))
#else
#define HOOK CYSP_LANDMARK CYSP_CODE_SECTION
#endif

/* SysTick is dear to read, so a hook that is bound for the slow path finds that out first. Slow
 * hooks then all cost about what was calibrated, whichever check sent them there. */
#define CLOCK_COMES_LAST (!CYSP_PORT_HAS_DWT && !CYSP_CFG_EVENTS)

/* For a value that is got early only where reading the clock is no call. */
#if CLOCK_COMES_LAST
#define SETTLE_EARLY(a) (void)0
#else
#define SETTLE_EARLY(a) SETTLE(a)
#endif

_Static_assert(offsetof(struct cysp_fast_state, exit_gate) == sizeof(uint32_t),
               "see the exit hook");

CYSP_INLINE uint32_t sign_extend16(uint32_t word)
{
    int32_t low = (int16_t)word;
    return (uint32_t)low;
}

#if CYSP_CFG_EVENTS

/* Non-zero if a 16-bit counter may have run too far since the last hook. */
CYSP_INLINE uint32_t long_silence(const struct cysp_fast_state *fast, uint32_t clock)
{
    return CYSP_CFG_CHAIN_EVENTS ? 0 : (clock - ONCE(fast->last_clock)) >> CYSP_EVENT_SAFE_BITS;
}

/* Charges the events since the last hook to `record`, and on exit takes out the hooks' own. */
CYSP_INLINE void charge_events(struct cysp_fast_state *fast, struct cysp_record *record,
                               bool is_exit)
{
    uintptr_t counters = ONCE(fast->counters);
#pragma GCC unroll 4
    for (unsigned word = 0; word < CYSP_EVENT_WORDS; word++) {
        const unsigned first = word * CYSP_EVENTS_PER_WORD;
        const bool has_second = !CYSP_CFG_CHAIN_EVENTS && first + 1 < CYSP_CFG_EVENTS;
        uint32_t steps = ONCE(fast->events[word].last);
        uint32_t now = cysp_event_read(counters, first);
        uint32_t second = has_second ? cysp_event_read(counters, first + 1) : 0;
        uint32_t inside = is_exit ? ONCE(fast->events[word].inside) : 0;
        uint32_t outside = is_exit ? ONCE(fast->events[word].outside) : 0;
        if (CYSP_CFG_CHAIN_EVENTS) {
            ONCE(fast->events[word].last) = now + outside;
            record->extras[CYSP_SELF][first] += now - steps - inside;
#if CYSP_EXTRA_TOTALS
            fast->event_time[first] += now - steps - inside;
#endif
            continue;
        }
        uint32_t first_sum = ONCE(record->extras[CYSP_SELF][first]);
        uint32_t second_sum = has_second ? ONCE(record->extras[CYSP_SELF][first + 1]) : 0;
        IN_ORDER();
        now = cysp_port_pack16(now, second);
        steps = cysp_port_sub16(now, steps);
        if (is_exit) {
            steps = cysp_port_sub16(steps, inside);
            now = cysp_port_add16(now, outside);
        }
        first_sum += sign_extend16(steps);
        second_sum += (uint32_t)((int32_t)steps >> 16);
        SETTLE3(now, first_sum, second_sum);
        ONCE(fast->events[word].last) = now;
        ONCE(record->extras[CYSP_SELF][first]) = first_sum;
        if (has_second) {
            ONCE(record->extras[CYSP_SELF][first + 1]) = second_sum;
        }
#if CYSP_EXTRA_TOTALS
        fast->event_time[first] += sign_extend16(steps);
        if (has_second) {
            fast->event_time[first + 1] += (uint32_t)((int32_t)steps >> 16);
        }
#endif
    }
}

CYSP_INLINE void enter_events(struct cysp_fast_state *fast, struct cysp_frame *frame,
                              uint32_t clock)
{
    ONCE(fast->last_clock) = clock;
    charge_events(fast, ONCE(frame[-1].record), false);
#if CYSP_EXTRA_TOTALS
    for (unsigned event = 0; event < CYSP_CFG_EVENTS; event++) {
        ONCE(frame->extra_start[event]) = fast->event_time[event];
    }
#endif
}

CYSP_INLINE void exit_events(struct cysp_fast_state *fast, struct cysp_record *record)
{
    charge_events(fast, record, true);
#if CYSP_EXTRA_TOTALS
    for (unsigned event = 0; event < CYSP_CFG_EVENTS; event++) {
        record->extras[CYSP_TOTAL][event] +=
            fast->event_time[event] - fast->top[1].extra_start[event];
    }
#endif
}

#else
#define long_silence(fast, clock)        0U
#define enter_events(fast, frame, clock) (void)0
#define exit_events(fast, record)        (void)0
#endif

HOOK void __cyg_profile_func_enter(void *function, void *call_site)
{
    if (CYSP_CFG_PROTECTED_RAM && !cysp_port_is_privileged()) {
        return;
    }
    uintptr_t address = (uintptr_t)function;
    uintptr_t mask;
    register uintptr_t stack PINNED(ip);
    register uintptr_t hook_return CYSP_PORT_IN(lr) = (uintptr_t)__builtin_return_address(0);
    SETTLE(hook_return);
    uint32_t mode = cysp_mode(cysp_port_exception(), cysp_port_control());
    SETTLE(mode);
    /* Thumb-1 has no negative offsets. */
    struct cysp_fast_state *fast = &cysp_profiler.fast + CYSP_PORT_HAS_DWT;
    SETTLE(fast);
    fast -= CYSP_PORT_HAS_DWT;
    struct cysp_record *records = (struct cysp_record *)(fast + 1);
    register uintptr_t cyccnt PINNED(ip) = CYSP_DWT_CYCCNT;
    SETTLE_EARLY(cyccnt);
    if (CYSP_UNLIKELY(ONCE(fast->enter_gate) - mode != CYSP_GATE_OPEN)) {
        mask = cysp_port_lock();
        goto gate_shut;
    }

    mask = cysp_port_lock();
    SETTLE(mask);
    struct cysp_frame *top = ONCE(fast->top);
    register uint32_t clock PINNED(ip) = CLOCK_COMES_LAST ? 0 : cysp_clock_read_fast(cyccnt);
    SETTLE_EARLY(clock);
    IN_ORDER();
    CYSP_PORT_STORE(top->callee_hook, hook_return);
    ONCE(fast->call_site) = (uintptr_t)call_site;
    uintptr_t stack_limit = ONCE(top->stack);
    struct cysp_frame *frame = ONCE(top->next);
    register uint32_t offset PINNED(lr) = CLOCK_COMES_LAST ? 0 : ONCE(fast->offset);
    SETTLE_EARLY(offset);
    register uint32_t now PINNED(ip) = clock - offset;
    SETTLE_EARLY(now);
    if (CYSP_UNLIKELY(!frame || long_silence(fast, clock)) ||
        CYSP_UNLIKELY(cysp_port_is_stack_above(stack_limit))) {
        goto slow;
    }

    struct cysp_record *record = &records[CYSP_TABLE_HOME(address, CYSP_CFG_FUNCTIONS)];
    SETTLE(record);
    if (!CLOCK_COMES_LAST) {
        CYSP_PORT_STORE(frame->start, now);
    }
    cysp_port_store_stack(&frame->stack);
    IN_ORDER();
    register uintptr_t key PINNED(lr) = ONCE(record->key);
    SETTLE_EARLY(key);
    SETTLE_EARLY(now);
    if (CYSP_UNLIKELY((key ^ address) | now >> CYSP_WINDOW_BITS)) {
        SETTLE_EARLY(now);
        if (now >= CYSP_WINDOW) {
            goto slow;
        }
        do {
            register size_t next PINNED(lr) = record->slot.next;
            SETTLE(next);
            if (!next) {
                goto slow;
            }
            record = records + next;
            SETTLE(record);
            record--;
            key = record->key;
            SETTLE(key);
        } while (key != address);
    }
    ONCE(frame->function) = address;
    if (CLOCK_COMES_LAST) {
        uint32_t start = cysp_clock_read_fast(cyccnt);
        start -= ONCE(fast->offset);
        ONCE(frame->start) = start;
        if (CYSP_UNLIKELY(start >> CYSP_WINDOW_BITS)) {
            address = ONCE(frame->function);
            goto slow;
        }
    }
    ONCE(record->key) = (uintptr_t)frame;
    ONCE(frame->record) = record;
    ONCE(fast->top) = frame;
    enter_events(fast, frame, clock);
    cysp_details_open(frame, ONCE(fast->call_site));
    cysp_port_unlock((uint32_t)mask);
    return;

slow:
    call_site = (void *)ONCE(fast->call_site);
    hook_return = ONCE(ONCE(fast->top)->callee_hook);
gate_shut:
    stack = CYSP_PORT_OWN_STACK();
    SETTLE(stack);
    ONCE(fast->hook_frame_size) = CYSP_PORT_CALLER_STACK() - stack;
    mask |= stack;
    SETTLE(mask);
    cysp_enter_slow(address, (uintptr_t)call_site, mask, hook_return);
}

HOOK void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    if (CYSP_CFG_PROTECTED_RAM && !cysp_port_is_privileged()) {
        return;
    }
    const uintptr_t address = (uintptr_t)function;
    register uint32_t mask CYSP_PORT_IN(lr) = cysp_port_lock();
    SETTLE(mask);
    uint32_t is_privileged = cysp_port_is_locked();
    struct cysp_fast_state *fast = &cysp_profiler.fast;
    uintptr_t cyccnt = CYSP_DWT_CYCCNT;
    SETTLE(fast);
    SETTLE_EARLY(cyccnt);
    struct cysp_frame *frame = ONCE(fast->top);
    SETTLE(frame);
    register uint32_t cost PINNED(r5) = CLOCK_COMES_LAST ? 0 : ONCE(fast->cost);
    SETTLE_EARLY(cost);
    /* Without privilege, this reads the word before the gate. */
    register uint32_t gate PINNED(r4) = ((volatile uint32_t *)fast)[is_privileged];
    SETTLE(gate);
    if (CYSP_UNLIKELY(gate != CYSP_GATE_OPEN)) {
        goto slow;
    }

    register uintptr_t expected PINNED(ip) = ONCE(frame->function);
    SETTLE(expected);
    if (CYSP_UNLIKELY(CLOCK_COMES_LAST && expected != address)) {
        goto slow;
    }
    uint32_t clock = cysp_clock_read_fast(cyccnt);
    uint32_t offset = ONCE(fast->offset);
    if (CLOCK_COMES_LAST) {
        cost = ONCE(fast->cost);
    }
    register uint32_t now PINNED(r4) = clock - offset;
    SETTLE(now);
    /* Moving the offset takes this pair's cost out of every call that is still open. */
    offset += cost >> 16;
    SETTLE(offset);
    if (CYSP_UNLIKELY((expected ^ address) | now >> CYSP_WINDOW_BITS | long_silence(fast, clock))) {
        goto slow;
    }
    IN_ORDER();

    now += sign_extend16(cost);
    SETTLE(now);
    ONCE(fast->offset) = offset;
#if CYSP_CFG_EVENTS
    ONCE(fast->last_clock) = clock;
#endif
    register uint32_t start CYSP_PORT_IN(ip) = ONCE(frame->start);
    SETTLE2(start, frame);
    struct cysp_record *record = ONCE(frame->record);
    frame--;
    SETTLE(frame);
    ONCE(fast->top) = frame;
    struct cysp_record *parent = ONCE(frame->record);
    ONCE(record->key) = address;
    uint32_t calls = ONCE(record->calls);
    uint32_t children = ONCE(parent->children);
    uint32_t total = ONCE(record->total);
    SETTLE2(total, start);
    uint32_t span = now - start;
    children += span;
    total += span;
    calls++;
    SETTLE3(children, total, calls);
    ONCE(parent->children) = children;
    ONCE(record->total) = total;
    ONCE(record->calls) = calls;
    int32_t min = ONCE(record->min);
    int32_t max = ONCE(record->max);
    SETTLE2(min, max);
    if (CYSP_UNLIKELY((int32_t)span < min)) {
        ONCE(record->min) = (int32_t)span;
        IN_ORDER();
    }
    if (CYSP_UNLIKELY((int32_t)span > max)) {
        ONCE(record->max) = (int32_t)span;
        IN_ORDER();
    }
    exit_events(fast, record);
    cysp_details_close(frame + 1, (int32_t)span, true);
    cysp_port_unlock(mask);
    return;

slow:
    cysp_exit_slow(address, CYSP_PORT_CALLER_STACK(), mask, CYSP_PORT_DISPLACED_LR());
}

#elif !CYSP_CFG_ENABLE

/* So that firmware still links with -finstrument-functions left on. */
CYSP_LANDMARK void __cyg_profile_func_enter(void *function, void *call_site);
CYSP_LANDMARK void __cyg_profile_func_exit(void *function, void *call_site);

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
}

#endif
