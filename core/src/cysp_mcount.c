/* SPDX-License-Identifier: MIT */
/* Call counts, and arcs from call sites to callees. On Thumb-2 the stub counts most calls itself.
 * Counting uses 32-bit words only, since compilers move wider ones through the FPU's registers. */
#include "cysp_mcount.h"
#include "cysp_clock.h"
#include "cysp_registers.h"

#include <cycspan/call_counts.h>

#if CYSP_CFG_ENABLE

#define INTACT 0x2B2B2B2BU

__attribute__((used)) struct cysp_mcount cysp_mcount;

_Static_assert(CYSP_PORT_IS_HOST ||
                   (offsetof(struct cysp_mcount, counts) == CYSP_MCOUNT_RECORDS_AT &&
                    offsetof(struct cysp_mcount_record, slot.next) == CYSP_MCOUNT_NEXT_AT &&
                    offsetof(struct cysp_mcount_record, calls) == CYSP_MCOUNT_CALLS_AT &&
                    sizeof(struct cysp_mcount_record) == 12),
               "the stub depends on this layout");
_Static_assert(1 << CYSP_MCOUNT_HOME_BITS == CYSP_CFG_CALL_COUNTS, "the stub's hash is ours");

CYSP_INLINE void set_busy(bool is_busy)
{
    __asm__ volatile("" ::: "memory");
    cysp_mcount.is_busy = is_busy;
    __asm__ volatile("" ::: "memory");
}

/* The stub, in an NMI, may add to the low word at any moment. It never carries. */
CYSP_INLINE bool add_unless_it_carries(uint32_t *low)
{
#if CYSP_PORT_HAS_DWT && !CYSP_CFG_ARCS
    uint32_t before = __atomic_load_n(low, __ATOMIC_RELAXED);
    while (before != UINT32_MAX &&
           !__atomic_compare_exchange_n(low, &before, before + 1, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
    }
    return before != UINT32_MAX;
#else
    return *low != UINT32_MAX && ++*low;
#endif
}

/* False if the count is as high as it goes. */
CYSP_INLINE bool add_one(struct cysp_mcount_record *count)
{
    if (CYSP_UNLIKELY(!add_unless_it_carries(&count->calls))) {
        if (count->slot.spare == UINT16_MAX) {
            return false;
        }
        count->slot.spare++;
        count->calls = 0;
    }
    return true;
}

CYSP_INLINE uint64_t value_of(const struct cysp_mcount_record *count)
{
    return (uint64_t)count->slot.spare << 32 | count->calls;
}

CYSP_HOOK_CODE static void lose(enum cysp_call_loss cause)
{
    add_one(&cysp_mcount.losses[cause]);
}

CYSP_CODE static void clear(struct cysp_mcount *self)
{
    /* With the gate shut, an NMI cannot count in a record whose key is about to go. */
    uint32_t gate = self->gate;
    self->gate = 0;
    set_busy(true);
    cysp_table_clear(&self->table);
#if CYSP_CFG_ARCS
    cysp_table_clear(&self->arc_table);
#endif
    cysp_zero(self->losses, sizeof self->losses);
    if (self->taken) {
        cysp_zero(self->taken, sizeof *self->taken);
    }
    set_busy(false);
    self->gate = gate;
}

CYSP_CODE static void notify(enum cysp_notice notice, uintptr_t stack)
{
    (void)stack;
    if (notice == CYSP_RESUMED || notice == CYSP_STOPPING) {
        cysp_mcount.gate = notice == CYSP_RESUMED ? CYSP_MCOUNT_OPEN : 0;
    } else if (notice >= CYSP_RESET && cysp_session.started == CYSP_STARTED) {
        clear(&cysp_mcount); /* the first cysp_start keeps what was counted without a clock */
        if (!cysp_session.functions) {
            cysp_session.resumed_at = cysp_clock_now(); /* SysTick may have wrapped meanwhile */
        }
    }
}

CYSP_INLINE void read_summary(const struct cysp_mcount *self, struct cysp_line *line)
{
    line->type = CYSP_LINE_MCOUNT;
    line->count = CYSP_MCOUNT_FIELDS;
    line->fields[CYSP_MCOUNT_SLOTS] = CYSP_CFG_CALL_COUNTS;
    line->fields[CYSP_MCOUNT_USED] = self->table.used;
#if CYSP_CFG_ARCS
    line->fields[CYSP_MCOUNT_ARC_SLOTS] = CYSP_CFG_ARCS;
    line->fields[CYSP_MCOUNT_ARCS_USED] = self->arc_table.used;
#endif
    for (unsigned cause = 0; cause < CYSP_CALL_LOSSES; cause++) {
        line->fields[CYSP_MCOUNT_LOSSES + cause] = value_of(&self->losses[cause]);
    }
}

/* Each count, then each arc, then the summary. */
CYSP_CODE static bool read_line(uint32_t index, struct cysp_line *line)
{
    const struct cysp_mcount *self = &cysp_mcount;
    if (index == CYSP_CFG_CALL_COUNTS + CYSP_CFG_ARCS) {
        read_summary(self, line);
        return false;
    }
    set_busy(true);
    if (index < CYSP_CFG_CALL_COUNTS && self->counts[index].slot.address) {
        line->type = CYSP_LINE_CALL_COUNT;
        line->count = CYSP_ARC_CALL_SITE;
        line->fields[CYSP_ARC_CALLEE] = self->counts[index].slot.address;
        line->fields[CYSP_ARC_CALLS] = value_of(&self->counts[index]);
    }
#if CYSP_CFG_ARCS
    if (index >= CYSP_CFG_CALL_COUNTS && self->arcs[index - CYSP_CFG_CALL_COUNTS].callee) {
        const struct cysp_mcount_arc *arc = &self->arcs[index - CYSP_CFG_CALL_COUNTS];
        line->type = CYSP_LINE_ARC;
        line->count = CYSP_ARC_FIELDS;
        line->fields[CYSP_ARC_CALLEE] = arc->callee;
        line->fields[CYSP_ARC_CALLS] = value_of(&arc->count);
        line->fields[CYSP_ARC_CALL_SITE] = arc->call_site;
    }
#endif
    set_busy(false);
    return true;
}

/* The state is all zeros here. */
CYSP_CODE static void attach(struct cysp_mcount *self)
{
    set_busy(true);
    self->table.records = self->counts;
    self->table.record_size = sizeof *self->counts;
    self->table.capacity = CYSP_CFG_CALL_COUNTS;
#if CYSP_CFG_ARCS
    self->arc_table.records = self->arcs;
    self->arc_table.record_size = sizeof *self->arcs;
    self->arc_table.capacity = CYSP_CFG_ARCS;
#endif
    self->part.notify = notify;
    self->part.read_line = read_line;
    cysp_session_join(&self->part);
    cysp_session.counts_calls = true;
    self->head_intact = self->tail_intact = INTACT;
    self->gate = CYSP_MCOUNT_OPEN;
    set_busy(false);
}

CYSP_COLD_LANDMARK void cysp_call_counts_start(void)
{
    if (cysp_port_is_privileged()) {
        uint32_t mask = cysp_port_lock();
        if (!cysp_session.counts_calls && cysp_session.started != CYSP_STARTED) {
            attach(&cysp_mcount);
        }
        cysp_port_unlock(mask);
    }
}

#if CYSP_CFG_ARCS
CYSP_INLINE void count_arc(struct cysp_mcount *self, uintptr_t callee, uintptr_t call_site)
{
    const uint32_t scatter = 0x9E3779B1U;
    /* Where two arcs have one hash, the second takes the next key. Keys are odd, so never 0. */
    for (uint32_t key = ((uint32_t)callee * scatter ^ (uint32_t)call_site) | 1U;; key += 2) {
        uint32_t home = (key * scatter >> 16) * CYSP_CFG_ARCS >> 16;
        struct cysp_mcount_arc *arc = &self->arcs[home];
        if (arc->count.slot.address != key) {
            arc = cysp_table_find(&self->arc_table, key, home, true);
        }
        if (!arc) {
            lose(CYSP_CALL_LOSS_ARCS_FULL);
            return;
        }
        if (!arc->callee) {
            arc->callee = callee;
            arc->call_site = call_site;
        }
        if (arc->callee == callee && arc->call_site == call_site) {
            add_one(&arc->count); /* it is never above its callee's count */
            return;
        }
    }
}
#else
#define count_arc(self, callee, call_site) (void)(call_site)
#endif

CYSP_INLINE void count_call(struct cysp_mcount *self, uintptr_t address, uintptr_t call_site)
{
    uint32_t home = address >> CYSP_MCOUNT_GRAIN_BITS & (CYSP_CFG_CALL_COUNTS - 1);
    struct cysp_mcount_record *count = &self->counts[home];
    if (count->slot.address != address) {
        count = cysp_table_find(&self->table, address, home, true);
    }
    if (!count) {
        lose(CYSP_CALL_LOSS_TABLE_FULL);
    } else if (!add_one(count)) {
        lose(CYSP_CALL_LOSS_OVERFLOW);
    } else {
        count_arc(self, address, call_site);
    }
}

/* Joins a running session on its first call. Returns whether it did. */
CYSP_CODE static bool join_session(void)
{
    struct cysp_session *session = &cysp_session;
    if (session->started != CYSP_STARTED || !session->running || session->counts_calls) {
        return false;
    }
    uint32_t mask = cysp_port_lock();
    if (!cysp_port_is_privileged()) {
        session->unprivileged_hooks++; /* with no line of our own yet, the header must tell */
    } else if (cysp_may_have_broken_in(mask)) {
        lose(CYSP_CALL_LOSS_NMI); /* it may have broken into another part's joining */
    } else if (session->running && !session->counts_calls) {
        attach(&cysp_mcount);
    }
    cysp_port_unlock(mask);
    return session->counts_calls;
}

CYSP_LANDMARK CYSP_CODE_SECTION void cysp_count_call(uintptr_t address, uintptr_t call_site)
{
    struct cysp_mcount *self = &cysp_mcount;
    /* After a warm reset, start-up code may have cleared either end of the old state. */
    if (CYSP_UNLIKELY(self->head_intact != INTACT || self->tail_intact != INTACT) &&
        !join_session()) {
        return;
    }
    uint32_t mask = cysp_port_lock();
    if (self->gate != CYSP_MCOUNT_OPEN || !address) {
        /* stopped */
    } else if (CYSP_UNLIKELY(!cysp_port_is_privileged())) {
        lose(CYSP_CALL_LOSS_UNPRIVILEGED); /* the lock did nothing */
    } else if (CYSP_UNLIKELY(self->is_busy)) {
        lose(CYSP_CALL_LOSS_NMI);
    } else {
        set_busy(true);
        count_call(self, address, call_site);
        set_busy(false);
    }
    cysp_port_unlock(mask);
}

static struct cysp_mcount_taken taken;

/* How far the count has moved from `*before`, which catches up. Call with interrupts masked. */
CYSP_CODE static uint64_t take(const struct cysp_mcount_record *count, uint64_t *before)
{
    if (cysp_mcount.is_busy || !cysp_port_is_privileged()) {
        return 0;
    }
    set_busy(true);
    uint64_t moved = value_of(count) - *before;
    *before += moved;
    cysp_mcount.taken = &taken;
    set_busy(false);
    return moved;
}

CYSP_CODE bool cysp_call_counts_take(uint32_t *cursor, struct cysp_call_count *count)
{
    while (cursor && count && *cursor < CYSP_CFG_CALL_COUNTS) {
        uint32_t index = (*cursor)++;
        uint32_t mask = cysp_port_lock();
        count->calls = take(&cysp_mcount.counts[index], &taken.calls[index]);
        count->address = cysp_mcount.counts[index].slot.address;
        cysp_port_unlock(mask);
        if (count->calls) {
            return true;
        }
    }
    return false;
}

CYSP_CODE uint64_t cysp_call_counts_take_lost(enum cysp_call_loss cause)
{
    if ((unsigned)cause >= CYSP_CALL_LOSSES) {
        return 0;
    }
    uint32_t mask = cysp_port_lock();
    uint64_t lost = take(&cysp_mcount.losses[cause], &taken.losses[cause]);
    cysp_port_unlock(mask);
    return lost;
}

#endif
