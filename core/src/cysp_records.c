/* SPDX-License-Identifier: MIT */
/* A function's numbers at their full width. */
#include "cysp_profiler.h"

#if CYSP_CFG_ENABLE

#define SUM_HIGH_MASK     0x1FFFFFU
#define EXTREME_HIGH_MASK 0x3FFFFFU

CYSP_HOOK_CODE struct cysp_record_high *cysp_record_high(const struct cysp_record *record)
{
    return &cysp_profiler.highs[record - cysp_profiler.records];
}

CYSP_HOOK_CODE void cysp_record_flag(const struct cysp_record *record, unsigned flags)
{
    cysp_record_high(record)->flags |= flags & 0xFFU;
}

/* NULL if the function has no record, and gets none. */
CYSP_HOOK_CODE struct cysp_record *cysp_record_find(uintptr_t function, uintptr_t call_site,
                                                    bool insert)
{
    struct cysp_record *record = cysp_table_find(
        &cysp_profiler.table, function, CYSP_TABLE_HOME(function, CYSP_CFG_FUNCTIONS), insert);
    if (insert && record && !record->key) {
        struct cysp_record_high *high = cysp_record_high(record);
        record->key = function;
        record->min = INT32_MAX;
        high->min = EXTREME_HIGH_MASK;
        high->call_site = call_site;
    }
    return record;
}

/* `high` is the sum from bit 31 up at the last visit. It may have moved either way since. */
CYSP_HOOK_CODE static uint64_t add_to_low(uint32_t *low, uint32_t high, uint64_t amount)
{
    uint64_t sum = cysp_widen(((uint64_t)high << 31) - (1U << 30), *low, UINT32_MAX) + amount;
    *low = (uint32_t)sum;
    return sum;
}

/* Returns the new sums, so adding nothing reads them. */
CYSP_HOOK_CODE struct cysp_sums cysp_record_add(struct cysp_record *record, uint64_t total,
                                                uint64_t children)
{
    struct cysp_record_high *high = cysp_record_high(record);
    total = add_to_low(&record->total, high->total, total);
    children = add_to_low(&record->children, high->children, children);
    high->total = total >> 31 & SUM_HIGH_MASK;
    high->children = children >> 31 & SUM_HIGH_MASK;
    return (struct cysp_sums){total, children};
}

#if CYSP_HAS_EXTRAS
CYSP_HOT_CODE uint64_t cysp_record_add_extra(struct cysp_record *record, unsigned extra,
                                             enum cysp_extra_sum sum, uint64_t amount)
{
    uint32_t *high = &cysp_record_high(record)->extras[sum][extra];
    amount = add_to_low(&record->extras[sum][extra], *high, amount);
    *high = (uint32_t)(amount >> 31);
    return amount;
}
#endif

/* Adds to the count of closed calls, and returns it. */
CYSP_HOOK_CODE uint64_t cysp_record_count(struct cysp_record *record, uint32_t calls)
{
    uint64_t sum = add_to_low(&record->calls, record->slot.spare, calls);
    record->slot.spare = (uint16_t)(sum >> 31);
    return sum;
}

CYSP_HOOK_CODE uint64_t cysp_record_extreme(int32_t low, uint32_t high)
{
    return low < 0           ? 0
           : low < CYSP_HUGE ? (uint32_t)low
                             : (uint64_t)high * CYSP_HUGE + (uint32_t)(low - CYSP_HUGE);
}

CYSP_HOOK_CODE void cysp_record_note_extremes(struct cysp_record *record, uint64_t span)
{
    struct cysp_record_high *high = cysp_record_high(record);
    span = (int64_t)span < 0 ? 0 : span;
    uint32_t high_bits = (uint32_t)(span / CYSP_HUGE);
    int32_t low = (int32_t)(span % CYSP_HUGE) + (high_bits ? CYSP_HUGE : 0);
    if (span < cysp_record_extreme(record->min, high->min)) {
        record->min = low;
        high->min = high_bits & EXTREME_HIGH_MASK;
    }
    if (span > cysp_record_extreme(record->max, high->max)) {
        record->max = low;
        high->max = high_bits & EXTREME_HIGH_MASK;
    }
}

CYSP_HOOK_CODE static void visit(struct cysp_record *record)
{
#if CYSP_HAS_EXTRAS
    for (unsigned i = 0; i < (1 + CYSP_EXTRA_TOTALS) * CYSP_EXTRAS; i++) {
        cysp_record_add_extra(record, i % CYSP_EXTRAS, (enum cysp_extra_sum)(i / CYSP_EXTRAS), 0);
    }
#endif
    cysp_record_add(record, 0, 0);
    cysp_record_count(record, 0);
}

/* Short calls add under three windows' worth between steps, and a round takes at most 128. Those
 * that were open before it add at most one more for each context. */
CYSP_HOOK_CODE void cysp_records_sweep(uint32_t now)
{
    struct cysp_profiler *self = &cysp_profiler;
    if ((now ^ self->swept_at) < CYSP_WINDOW) {
        return;
    }
    self->swept_at = now;
    for (unsigned i = 0; i <= CYSP_CFG_FUNCTIONS / 128; i++) {
        visit(&self->records[self->sweep_index]);
        self->sweep_index = self->sweep_index == CYSP_UNTRACKED ? 0 : self->sweep_index + 1;
    }
}

#endif
