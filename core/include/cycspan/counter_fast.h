/* SPDX-License-Identifier: MIT */
/* The named counters' fast paths: CYCCNT within one wrap, and no watch. Not for direct use.
 * Statements stand in the order that lets loads overlap: measure any edit with bench/target. */
#ifndef CYSP_COUNTER_FAST_H
#define CYSP_COUNTER_FAST_H

#include "counter_layout.h"

#if !CYSP_CFG_ENABLE
#define CYSP_COUNTER_RUN(operation, counter) (void)(counter)
#else

#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && CYSP_PORT_HAS_DWT
#define CYSP_COUNTER_RUN(operation, counter) cysp_counter_##operation##_inline((uintptr_t)(counter))
#else
#define CYSP_COUNTER_RUN(operation, counter) cysp_counter_##operation##_called((uintptr_t)(counter))
#endif

#ifdef __cplusplus
extern "C" {
#endif

CYSP_NO_INSTRUMENT void cysp_counter_count_called(uintptr_t handle);
CYSP_NO_INSTRUMENT void cysp_counter_begin_called(uintptr_t handle);
CYSP_NO_INSTRUMENT void cysp_counter_end_called(uintptr_t handle);

/* Only the low bits of `generation` count. */
CYSP_NO_INSTRUMENT void cysp_counter_slow(struct cysp_counter_head *head, uintptr_t generation,
                                          enum cysp_counter_request request);

/* It begins with the low and the high word of its count, as of its latest reading. On CYCCNT
 * the third word is all ones. */
extern struct cysp_clock cysp_clock;
typedef volatile uint32_t __attribute__((may_alias)) cysp_counter_word;

#define CYSP_COUNTER_CYCCNT                   0xE0001004U
#define CYSP_COUNTER_ONCE(value)              (*(volatile __typeof__(value) *)&(value))

/* Has the value ready by here, and hides where it came from. */
#define CYSP_COUNTER_SETTLE(value)            __asm__ volatile("" : "+r"(value))

/* Tells `cycspan verify` where a fast path takes effect, and which registers hold the counter and
 * the clock's reading. It is a mapping symbol, which adds no code and which other tools pass over.
 */
#define CYSP_COUNTER_PROBE(request, operands) "\"$t.cysp." #request "." operands ".%=\":\n\t"

/* False for NULL. */
CYSP_INLINE bool cysp_counter_locate(uintptr_t handle, struct cysp_counter_head **head)
{
#if !CYSP_PORT_IS_HOST && CYSP_PORT_HAS_DWT && defined(__GCC_ASM_FLAG_OUTPUTS__)
    bool is_found;
    __asm__("bics %0, %2, %3"
            : "=r"(*head), "=@ccne"(is_found)
            : "r"(handle), "i"(CYSP_COUNTER_ALIGNMENT - 1));
    return __builtin_expect(is_found, 1);
#else
    *head = cysp_counter_at(handle);
    return __builtin_expect(*head != NULL, 1);
#endif
}

/* The handle, spoilt if the caller may lack the privilege to read the clock. */
CYSP_INLINE uintptr_t cysp_counter_pass(uintptr_t handle)
{
#if CYSP_PORT_IS_HOST
    uintptr_t control = !cysp_port_is_privileged();
#else
    uintptr_t control;
    __asm__ volatile("mrs %0, control" : "=r"(control));
#endif
    handle += control << 31;
    CYSP_COUNTER_SETTLE(handle);
    return handle;
}

/* False if the low word would carry. Exclusive accesses need no privilege, and hold against NMI. */
CYSP_INLINE bool cysp_counter_increment(struct cysp_counter_head *head)
{
#if !CYSP_PORT_IS_HOST && defined(__ARM_FEATURE_LDREX)
    uint32_t count, failed;
    do {
        __asm__ volatile("ldrex %0, [%1, %2]"
                         : "=r"(count)
                         : "r"(head), "i"(offsetof(struct cysp_counter_head, words))
                         : "memory");
        if (CYSP_UNLIKELY(!++count)) {
            return false;
        }
        __asm__ volatile("strex %0, %1, [%2, %3]\n" CYSP_COUNTER_PROBE(count, "%2.%0")
                         : "=&r"(failed)
                         : "r"(count), "r"(head), "i"(offsetof(struct cysp_counter_head, words))
                         : "memory");
    } while (CYSP_UNLIKELY(failed));
    return true;
#else
    uint32_t mask = cysp_port_lock();
    bool can = cysp_port_is_privileged();
    if (can) {
        uintptr_t key = CYSP_COUNTER_ONCE(head->key);
        CYSP_COUNTER_ONCE(head->key) = 0; /* so an NMI is refused, not overwritten */
        uint32_t count = CYSP_COUNTER_ONCE(head->words[0]) + 1;
        can = count != 0;
        if (can) {
            CYSP_COUNTER_ONCE(head->words[0]) = count;
#if !CYSP_PORT_IS_HOST
            __asm__ volatile(CYSP_COUNTER_PROBE(count, "%0.%1") "nop" ::"r"(head), "r"(0));
#endif
        }
        CYSP_COUNTER_ONCE(head->key) = key;
    }
    cysp_port_unlock(mask);
    return can;
#endif
}

/* One instruction stores both words, so a begin needs no lock. */
CYSP_INLINE void cysp_counter_open(struct cysp_counter_head *head, uint32_t now, uint32_t high)
{
#if !CYSP_PORT_IS_HOST && CYSP_PORT_HAS_DWT
    __asm__ volatile(CYSP_COUNTER_PROBE(begin, "%2.%0") "strd %0, %1, [%2, %3]" ::"r"(now),
                     "r"(high), "r"(head),
                     "i"(offsetof(struct cysp_counter_head, words[CYSP_COUNTER_STAMP]))
                     : "memory");
#else
    head->words[CYSP_COUNTER_STAMP] = now;
    head->opened = high;
#endif
}

CYSP_INLINE void cysp_counter_begin_inline(uintptr_t handle)
{
    struct cysp_counter_head *head;
    if (!cysp_counter_locate(handle, &head)) {
        return;
    }
    uintptr_t pass = cysp_counter_pass(handle);
    cysp_counter_word *clock = (cysp_counter_word *)&cysp_clock;
    CYSP_COUNTER_SETTLE(clock);
    if (__builtin_expect(CYSP_PORT_HAS_DWT && CYSP_COUNTER_ONCE(head->key) == pass, 1)) {
        uintptr_t cyccnt = CYSP_COUNTER_CYCCNT;
        CYSP_COUNTER_SETTLE(cyccnt);
        uint32_t latest = clock[0], high = clock[1];
        uint32_t now = cysp_port_read(cyccnt);
        if (__builtin_expect(now >= latest, 1)) {
            cysp_counter_open(head, now, high);
            return;
        }
        pass = head->generation;
    }
    cysp_counter_slow(head, pass, CYSP_COUNTER_DO_BEGIN);
}

/* With interrupts masked: samples the open span, and closes it or starts the next. */
CYSP_INLINE bool cysp_counter_sample(struct cysp_counter_head *head, cysp_counter_word *clock,
                                     bool is_interval, uint32_t mask)
{
    uintptr_t cyccnt = CYSP_COUNTER_CYCCNT;
    CYSP_COUNTER_SETTLE(cyccnt);
    /* A caller that had them masked already may be an NMI in this very code, and is turned away. */
    uint32_t latest = clock[2 * (uintptr_t)mask];
    uint32_t now = cysp_port_read(cyccnt);
    uint32_t span = now - CYSP_COUNTER_ONCE(head->words[CYSP_COUNTER_STAMP]);
    if (CYSP_UNLIKELY(span >= CYSP_STATS_NARROW)) {
        return false;
    }
    __asm__ volatile("");
    if (CYSP_UNLIKELY(now < latest)) {
        return false;
    }
    uint32_t closed = ~span; /* which the statistics need anyway */
#if !CYSP_PORT_IS_HOST
    __asm__ volatile(CYSP_COUNTER_PROBE(sample, "%0.%1")::"r"(head), "r"(now), "r"(closed));
#endif
    clock[0] = now;
    if (is_interval) {
        CYSP_COUNTER_ONCE(head->words[CYSP_COUNTER_STAMP]) = now;
    } else {
        CYSP_COUNTER_ONCE(head->opened) = closed;
    }
    cysp_stats_add_narrow(&((struct cysp_counter_timed *)head)->samples, span);
    return true;
}

CYSP_INLINE void cysp_counter_finish(uintptr_t handle, struct cysp_counter_head *head,
                                     bool is_interval)
{
    uintptr_t pass = cysp_counter_pass(handle ^ (is_interval ? CYSP_COUNTER_FAST_INTERVAL : 0));
    uint32_t mask = cysp_port_lock();
    cysp_counter_word *clock = (cysp_counter_word *)&cysp_clock;
    CYSP_COUNTER_SETTLE(clock);
    uintptr_t key = CYSP_COUNTER_ONCE(head->key);
    uint32_t opened = CYSP_COUNTER_ONCE(head->opened), high = clock[1];
    if (__builtin_expect(key == pass, 1)) {
        __asm__ volatile(""); /* two branches cost less than an IT block */
        if (__builtin_expect(opened == high && CYSP_PORT_HAS_DWT &&
                                 cysp_counter_sample(head, clock, is_interval, mask),
                             1)) {
            cysp_port_unlock(mask);
            return;
        }
        pass = head->generation;
    }
    cysp_port_unlock(mask);
    cysp_counter_slow(head, pass, is_interval ? CYSP_COUNTER_DO_COUNT : CYSP_COUNTER_DO_END);
}

CYSP_INLINE void cysp_counter_end_inline(uintptr_t handle)
{
    struct cysp_counter_head *head;
    if (cysp_counter_locate(handle, &head)) {
        cysp_counter_finish(handle, head, false);
    }
}

CYSP_NO_INSTRUMENT void cysp_counter_count_interval(struct cysp_counter_head *head,
                                                    uintptr_t handle);

CYSP_INLINE void cysp_counter_count_inline(uintptr_t handle)
{
    struct cysp_counter_head *head;
    if (cysp_counter_locate(handle, &head) &&
        CYSP_UNLIKELY((CYSP_COUNTER_ONCE(head->key) ^ handle) != CYSP_COUNTER_FAST_COUNT ||
                      !cysp_counter_increment(head))) {
        cysp_counter_count_interval(head, handle);
    }
}

#ifdef __cplusplus
}
#endif

#endif

#endif
