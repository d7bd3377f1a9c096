/* SPDX-License-Identifier: MIT */
#include "live/moment.h"

#include "live/wait.h"
#include "profile/twins.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    BLOCK_SIZE = 256,
    USUAL_PASSES = 5,
    MAX_PASSES = 16, /* if none of the usual ones is of any use */
};

struct copy {
    struct ram_range range;
    uint8_t *bytes;
};

struct pass {
    const struct moment_source *source;
    ARRAY(struct copy) copies; /* the core's ranges, then whatever they point to */
    ARRAY(uint8_t) used;       /* the bytes that the profile was made from */
    bool has_profile;
    struct profile profile;
    struct twins twins;
};

static bool fetch(struct pass *pass, struct ram_range range)
{
    struct copy copy = {range, xmalloc(range.size)};
    if (!target_read(pass->source->target, range.address, copy.bytes, range.size)) {
        free(copy.bytes);
        return false;
    }
    *ARRAY_PUSH(pass->copies) = copy;
    return true;
}

static const uint8_t *find_copy(const struct pass *pass, uint32_t address, size_t size)
{
    for (size_t i = 0; i < pass->copies.count; i++) {
        const struct copy *copy = &pass->copies.items[i];
        uint32_t offset = address - copy->range.address;
        if (offset + size <= copy->range.size) {
            return copy->bytes + offset;
        }
    }
    return NULL;
}

/* Words are asked for one by one, and a request takes far longer than a few more bytes do. */
static bool supply(void *user, uint32_t address, void *bytes, size_t size)
{
    struct pass *pass = user;
    struct ram_range block = {address - address % BLOCK_SIZE, BLOCK_SIZE};
    bool is_in_block = address % BLOCK_SIZE + size <= BLOCK_SIZE;
    if (!find_copy(pass, address, size) && !(is_in_block && fetch(pass, block)) &&
        !fetch(pass, (struct ram_range){address, (uint32_t)size})) {
        return false;
    }
    memcpy(bytes, find_copy(pass, address, size), size);
    for (size_t i = 0; i < size; i++) {
        *ARRAY_PUSH(pass->used) = ((const uint8_t *)bytes)[i];
    }
    return true;
}

static void free_pass(struct pass *pass)
{
    for (size_t i = 0; i < pass->copies.count; i++) {
        free(pass->copies.items[i].bytes);
    }
    free(pass->copies.items);
    free(pass->used.items);
    free(pass->twins.rows.items);
    profile_free(&pass->profile);
}

/* False if the memory cannot be read. Memory that makes no profile only sets the error. */
static bool make_pass(const struct moment_source *source, struct pass *pass, struct error *error)
{
    const struct remote *remote = &source->target->remote;
    pass->source = source;
    for (size_t i = 0; i < source->ranges.list.count; i++) {
        const struct ram_range *range = &source->ranges.list.items[i];
        if (!fetch(pass, *range)) {
            return error_set(error,
                             "the GDB server at %s could not read %" PRIu32 " bytes at 0x%08" PRIx32
                             ": check that the board is awake and runs %s",
                             remote->name, range->size, range->address, source->image->path);
        }
    }
    struct ram_source memory = {.name = remote->name,
                                .read = supply,
                                .user = pass,
                                .may_be_torn = source->target->state != TARGET_HALTED};
    pass->has_profile = ram_to_profile(&memory, source->image, &pass->profile, error);
    pass->twins = twins_index(&pass->profile);
    return !remote->has_failed && !wait_is_cancelled();
}

static bool are_alike(const struct pass *a, const struct pass *b)
{
    return a->used.count == b->used.count &&
           (!a->used.count || memcmp(a->used.items, b->used.items, a->used.count) == 0);
}

static bool is_between(uint64_t low, uint64_t value, uint64_t high, uint64_t slack)
{
    return value + slack >= low && value <= high + slack;
}

/* The cycles from the pass before to the pass after. UINT64_MAX if this one does not lie between
 * them, as when a tear has paired one moment's low word with another's high word. */
static uint64_t window_around(const struct pass *pass)
{
    const struct profile *before = &pass[-1].profile;
    const struct profile *after = &pass[1].profile;
    if (!pass[-1].has_profile || !pass->has_profile || !pass[1].has_profile ||
        !is_between(before->cycles, pass->profile.cycles, after->cycles, 0)) {
        return UINT64_MAX;
    }
    uint64_t window = after->cycles - before->cycles;
    for (size_t i = 0; i < pass->profile.functions.count; i++) {
        const struct profile_function *row = &pass->profile.functions.items[i];
        const struct profile_function *low = twins_find(&pass[-1].twins, row);
        const struct profile_function *high = twins_find(&pass[1].twins, row);
        /* A call that is just ending can be seen both open and counted, or neither. */
        if (!is_between(low->calls, row->calls, high->calls, 1) ||
            !is_between(low->self_cycles, row->self_cycles, high->self_cycles, window) ||
            !is_between(low->total_cycles, row->total_cycles, high->total_cycles, window)) {
            return UINT64_MAX;
        }
    }
    return window;
}

#define DOUBT_EACH(rows)                                                                           \
    for (size_t i = 0; i < (rows).count; i++) {                                                    \
        (rows).items[i].flags |= PROFILE_ESTIMATE;                                                 \
    }

static void doubt_all_but_functions(struct profile *profile)
{
    DOUBT_EACH(profile->arcs)
    DOUBT_EACH(profile->operators)
    DOUBT_EACH(profile->operator_tags)
    DOUBT_EACH(profile->snapshots)
    DOUBT_EACH(profile->counters)
}

void moment_doubt(struct profile *profile)
{
    DOUBT_EACH(profile->functions)
    doubt_all_but_functions(profile);
}

static bool is_unmoved(const struct profile_function *row, const struct pass *other)
{
    const struct profile_function *twin = twins_find(&other->twins, row);
    return row->calls == twin->calls && row->self_cycles == twin->self_cycles &&
           row->total_cycles == twin->total_cycles;
}

static void admit_tear(struct pass *pass)
{
    struct profile *profile = &pass->profile;
    profile_add_loss(profile, "torn_read", 1);
    profile_add_note(profile,
                     "The firmware ran on while its memory was read, so the rows that it changed "
                     "are estimates, from within %" PRIu64
                     " cycles of each other. --halt reads one moment.",
                     window_around(pass));
    if (profile->loop.iterations.count) {
        profile_add_note(profile, "An iteration that was replaced during the read may hold "
                                  "events of two.");
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *row = &profile->functions.items[i];
        if (!is_unmoved(row, pass - 1) || !is_unmoved(row, pass + 1)) {
            row->flags |= PROFILE_ESTIMATE;
        }
    }
    doubt_all_but_functions(profile);
    /* A call stack from several moments is one that never was. */
    profile_halt_free(&profile->halt);
    profile->halt = (struct profile_halt){0};
}

/* NULL if no pass can be used. */
static struct pass *choose_pass(const struct moment_source *source, struct pass *passes,
                                struct error *error)
{
    struct pass *best = NULL;
    uint64_t narrowest = UINT64_MAX;
    bool has_any = false;
    for (size_t i = 0; i < (best ? USUAL_PASSES : MAX_PASSES); i++) {
        struct pass *pass = &passes[i];
        if (!make_pass(source, pass, error)) {
            return NULL;
        }
        if (source->target->state == TARGET_HALTED || (i > 0 && are_alike(pass, pass - 1))) {
            return pass->has_profile ? pass : NULL;
        }
        has_any |= pass->has_profile;
        uint64_t window = i > 1 ? window_around(pass - 1) : UINT64_MAX;
        best = window < narrowest ? pass - 1 : best;
        narrowest = MIN(window, narrowest);
    }
    if (best) {
        admit_tear(best);
    } else if (has_any) {
        error_set(error,
                  "each of %d reads from %s was torn, as the firmware kept changing its state: "
                  "add --halt, or send dumps to --serial",
                  MAX_PASSES, source->target->remote.name);
    }
    return best;
}

bool moment_read(const struct moment_source *source, struct profile *profile, struct error *error)
{
    struct pass passes[MAX_PASSES] = {0};
    struct pass *chosen = choose_pass(source, passes, error);
    if (chosen) {
        *profile = chosen->profile;
        chosen->profile = (struct profile){0};
    }
    for (size_t i = 0; i < MAX_PASSES; i++) {
        free_pass(&passes[i]);
    }
    return chosen;
}
