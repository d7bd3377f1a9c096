/* SPDX-License-Identifier: MIT */
#include "machine/timing/flash.h"

#include "machine/timing/locate.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#define NO_LINE UINT32_MAX

enum {
    LONGEST_LINE = 256,
    MOST_CACHE_LINES = UINT16_MAX,
};

/* Each set is a ring of slots in order of use, so neither a hit nor a miss searches. */
struct cache {
    uint32_t lines, sets;
    uint16_t *slot_of; /* for each line of the flash, 1 + its slot, or 0 */
    struct slot {
        uint32_t line; /* NO_LINE if empty */
        uint32_t older, newer;
        uint32_t anchor; /* of its ring: an extra slot, between the newest and the oldest */
    } * slots;
};

struct flash {
    struct flash_geometry geometry;
    struct flash_settings settings;
    struct cache code, data;
    uint32_t current_line; /* the one that the core is fetching from */
    uint32_t next_line;    /* the one being prefetched, or NO_LINE */
    uint64_t next_ready;
    struct flash_counts counts;
};

static void link_as_newest(struct slot *slots, uint32_t index)
{
    struct slot *slot = &slots[index];
    slot->newer = slot->anchor;
    slot->older = slots[slot->anchor].older;
    slots[slot->older].newer = index;
    slots[slot->anchor].older = index;
}

static struct cache cache_create(uint32_t lines, uint32_t ways, uint32_t flash_lines)
{
    if (lines == 0) {
        return (struct cache){0};
    }
    uint32_t sets = ways ? lines / ways : 1;
    struct slot *slots = xcalloc(lines + sets, sizeof *slots);
    for (uint32_t anchor = lines; anchor < lines + sets; anchor++) {
        slots[anchor] = (struct slot){NO_LINE, anchor, anchor, anchor};
        for (uint32_t i = anchor - lines; i < lines; i += sets) {
            slots[i] = (struct slot){.line = NO_LINE, .anchor = anchor};
            link_as_newest(slots, i);
        }
    }
    return (struct cache){lines, sets, xcalloc(flash_lines, sizeof(uint16_t)), slots};
}

static void evict(struct cache *cache, struct slot *slot)
{
    if (slot->line != NO_LINE) {
        cache->slot_of[slot->line] = 0;
        slot->line = NO_LINE;
    }
}

/* Returns whether the line was there. It is there afterwards. */
static inline bool cache_use(struct cache *cache, uint32_t line)
{
    struct slot *slots = cache->slots;
    if (!slots) {
        return false;
    }
    bool hits = cache->slot_of[line] != 0;
    uint32_t index =
        hits ? cache->slot_of[line] - 1U : slots[cache->lines + line % cache->sets].newer;
    struct slot *slot = &slots[index];
    if (!hits) {
        evict(cache, slot);
        slot->line = line;
        cache->slot_of[line] = (uint16_t)(index + 1);
    }
    slots[slot->older].newer = slot->newer;
    slots[slot->newer].older = slot->older;
    link_as_newest(slots, index);
    return hits;
}

static bool check_geometry(const struct flash_geometry *geometry, struct error *error)
{
    uint32_t line = geometry->line_bytes;
    if (line < 4 || line > LONGEST_LINE || (line & (line - 1))) {
        return error_set(error, "a flash line of %u bytes: give a power of two from 4 to %d", line,
                         LONGEST_LINE);
    }
    if (geometry->cache_lines > MOST_CACHE_LINES || geometry->data_lines > MOST_CACHE_LINES) {
        return error_set(error, "the flash cache is too large: give at most %d lines",
                         MOST_CACHE_LINES);
    }
    if (geometry->cache_ways && geometry->cache_lines % geometry->cache_ways) {
        return error_set(error, "%u cache lines do not make sets of %u: give a multiple of %u",
                         geometry->cache_lines, geometry->cache_ways, geometry->cache_ways);
    }
    return true;
}

struct flash *flash_create(const struct flash_geometry *geometry, struct error *error)
{
    if (!check_geometry(geometry, error)) {
        return NULL;
    }
    uint32_t lines = geometry->size / geometry->line_bytes + 1;
    struct flash *flash = xmalloc(sizeof *flash);
    *flash =
        (struct flash){.geometry = *geometry,
                       .code = cache_create(geometry->cache_lines, geometry->cache_ways, lines),
                       .data = cache_create(geometry->data_lines, 0, lines),
                       .current_line = NO_LINE,
                       .next_line = NO_LINE};
    return flash;
}

void flash_destroy(struct flash *flash)
{
    if (flash) {
        free(flash->code.slot_of);
        free(flash->code.slots);
        free(flash->data.slot_of);
        free(flash->data.slots);
        free(flash);
    }
}

void flash_configure(struct flash *flash, const struct flash_settings *settings)
{
    flash->settings = *settings;
    flash->next_line = NO_LINE;
}

static void cache_empty(struct cache *cache)
{
    for (uint32_t i = 0; i < cache->lines; i++) {
        evict(cache, &cache->slots[i]);
    }
}

void flash_invalidate(struct flash *flash)
{
    cache_empty(&flash->code);
    cache_empty(&flash->data);
}

static uint32_t line_at(const struct flash *flash, uint32_t address)
{
    uint32_t offset = address - flash->geometry.start;
    return offset < flash->geometry.size ? offset / flash->geometry.line_bytes : NO_LINE;
}

void flash_plan_block(const struct flash *flash, const struct thumb_insn *insns,
                      const struct timing_cost *costs, size_t count, struct flash_plan *plan)
{
    uint32_t fetched = NO_LINE;
    *plan = (struct flash_plan){.instructions = (uint32_t)count};
    for (size_t i = 0; i < count; i++) {
        const struct thumb_insn *insn = &insns[i];
        for (uint32_t offset = 0; offset < insn->size; offset += 2) {
            uint32_t line = line_at(flash, insn->address + offset);
            if (line != NO_LINE && line != fetched) {
                *ARRAY_PUSH(plan->reads) =
                    (struct flash_read){line, costs[i].start, (uint16_t)i, false};
            }
            fetched = line;
        }
        bool is_literal = thumb_loads(insn) && insn->rn == THUMB_PC;
        if (is_literal && line_at(flash, insn->target) != NO_LINE) {
            *ARRAY_PUSH(plan->reads) = (struct flash_read){line_at(flash, insn->target),
                                                           costs[i].start, (uint16_t)i, true};
        }
    }
    if (insns[0].address >= TIMING_CODE_END && plan->reads.count == 0) {
        const struct thumb_insn *last = &insns[count - 1];
        uint32_t words = (last->address + last->size - 1) / 4 - insns[0].address / 4 + 1;
        uint32_t fetching = words * flash->geometry.system_fetch_cycles;
        uint32_t running = costs[count - 1].start + costs[count - 1].counts.cycles;
        plan->system_cycles = fetching > running ? fetching - running : 0;
    }
}

void flash_plan_free(struct flash_plan *plan)
{
    free(plan->reads.items);
    *plan = (struct flash_plan){0};
}

static inline bool look_up(struct cache *cache, struct flash_side *counts, uint32_t line)
{
    bool hits = cache_use(cache, line);
    counts->lookups++;
    counts->hits += hits;
    return hits;
}

static uint32_t read_data(struct flash *flash, uint32_t line)
{
    const struct flash_settings *settings = &flash->settings;
    bool is_shared = flash->geometry.cache_holds_data;
    if (settings->data_cache && (!is_shared || settings->cache) &&
        look_up(is_shared ? &flash->code : &flash->data, &flash->counts.data, line)) {
        return 0;
    }
    flash->next_ready += settings->wait_states; /* data goes ahead of a prefetch */
    return settings->wait_states;
}

static uint32_t read_code(struct flash *flash, uint32_t line, uint64_t now)
{
    const struct flash_settings *settings = &flash->settings;
    uint32_t wait = settings->wait_states;
    if (line == flash->current_line) {
        flash->counts.code.same_line += settings->cache;
        return 0;
    }
    if (settings->cache && look_up(&flash->code, &flash->counts.code, line)) {
        wait = 0;
    } else if (line == flash->next_line && flash->next_ready < now + wait) {
        wait = flash->next_ready > now ? (uint32_t)(flash->next_ready - now) : 0;
    }
    flash->current_line = line;
    flash->next_line = settings->prefetch ? line + 1 : NO_LINE;
    flash->next_ready = now + wait + settings->wait_states + 1;
    return wait;
}

/* Fetches from SRAM are spread evenly. */
static uint32_t system_cycles_between(const struct flash_plan *plan, uint32_t first, uint32_t end)
{
    return plan->system_cycles * end / plan->instructions -
           plan->system_cycles * first / plan->instructions;
}

uint32_t flash_run_block(struct flash *flash, const struct flash_plan *plan, uint32_t first,
                         uint32_t end, uint64_t now, uint64_t *tally)
{
    uint32_t extra = 0;
    if (plan->system_cycles) {
        tally[end - 1]++; /* each count is how many more runs it has had than the next */
        if (first > 0) {
            tally[first - 1]--;
        }
        return system_cycles_between(plan, first, end);
    }
    for (size_t i = 0; i < plan->reads.count && plan->reads.items[i].index < end; i++) {
        const struct flash_read *read = &plan->reads.items[i];
        if (read->index >= first) {
            uint32_t wait = read->is_data ? read_data(flash, read->line)
                                          : read_code(flash, read->line, now + read->cycle + extra);
            if (wait) {
                tally[read->index] += wait;
                extra += wait;
            }
        }
    }
    return extra;
}

uint64_t flash_waited(const struct flash_plan *plan, const uint64_t *tally, uint32_t index,
                      uint64_t *carry)
{
    *carry += tally[index];
    return plan->system_cycles ? *carry * system_cycles_between(plan, index, index + 1)
                               : tally[index];
}

struct flash_counts flash_counts(const struct flash *flash)
{
    return flash->counts;
}

static void repeat_side(struct flash_side *side, const struct flash_side *before, uint64_t turns)
{
    side->same_line += turns * (side->same_line - before->same_line);
    side->lookups += turns * (side->lookups - before->lookups);
    side->hits += turns * (side->hits - before->hits);
}

void flash_repeat(struct flash *flash, const struct flash_counts *before, uint64_t turns,
                  uint64_t period)
{
    repeat_side(&flash->counts.code, &before->code, turns);
    repeat_side(&flash->counts.data, &before->data, turns);
    flash->next_ready += turns * period;
}
