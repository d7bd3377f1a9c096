/* SPDX-License-Identifier: MIT */
/* Turns the accountant's books into a profile. */
#include "machine/account.h"

#include "support/text.h"

#include <cycspan_sim.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>

/* Tasks that share an entry function are numbered in the order in which they first ran. */
static char *task_name(const struct account *account, const struct context *task)
{
    unsigned number = 1;
    for (size_t i = 0; i < task->index; i++) {
        const struct context *other = account->contexts.items[i];
        number += other->kind == PROFILE_TASK && other->name == task->name;
    }
    const struct image_function *entry = image_function_at(account->image, task->name);
    char *name = entry ? image_display_name(entry) : text_format("0x%08" PRIx32, task->name);
    if (number > 1) {
        char *plain = name;
        name = text_format("%s #%u", plain, number);
        free(plain);
    }
    return name;
}

static void add_context(const struct account *account, const struct context *context,
                        struct profile *profile)
{
    struct profile_context *added = ARRAY_PUSH(profile->contexts);
    added->kind = context->kind;
    added->has_peak_stack = context->kind != PROFILE_ASLEEP;
    added->peak_stack_bytes = context->peak_stack_bytes;
    added->worst_latency_cycles = context->worst_latency_cycles;
    if (context->kind == PROFILE_HANDLER) {
        added->name = profile_exception_name(context->name);
    } else if (context->kind == PROFILE_TASK) {
        added->name = task_name(account, context);
    } else {
        added->name = xstrdup(context->kind == PROFILE_MAIN ? "main" : PROFILE_ROW_SLEEP);
    }
}

static void add_row(const struct account *account, struct image *image, uint32_t row,
                    struct profile *profile)
{
    if (row >= image->functions.count) {
        profile_add_function(profile, account_extra_names[row - image->functions.count], 0);
        return;
    }
    const struct image_function *symbol = &image->functions.items[row];
    char *name = image_display_name(symbol);
    struct profile_function *added = profile_add_function(profile, name, symbol->address);
    free(name);
    const struct account_row *figures = &account->rows[row];
    added->call_site = figures->call_site;
    added->total_cycles = figures->total_cycles;
    added->has_extremes = figures->has_extremes;
    added->min_cycles = figures->min_cycles;
    added->max_cycles = figures->max_cycles;
}

static void add_node(const struct account *account, const struct account_node *node, uint32_t place,
                     struct profile *profile)
{
    struct profile_function *row = &profile->functions.items[place];
    bool is_function = node->row < account->image->functions.count;
    *ARRAY_PUSH(profile->nodes) = (struct profile_node){
        .function = place,
        .context = node->context,
        .calls = is_function ? node->calls : 0,
        .self_cycles = node->cycles,
    };
    row->calls += is_function ? node->calls : 0;
    row->self_cycles += node->cycles;
    row->total_cycles += is_function ? 0 : node->cycles;
    row->self_instructions += node->instructions;
    profile->contexts.items[node->context].cycles += node->cycles;
}

/* Each open function's total gains the time since its outermost entry. */
static void add_open_calls(const struct account *account, const struct context *context,
                           const uint32_t *places, struct profile *profile)
{
    bool *seen = xcalloc(profile->functions.count + 1, sizeof *seen);
    for (size_t i = 0; i < context->frames.count; i++) {
        const struct account_frame *frame = &context->frames.items[i];
        uint32_t place = places[frame->row];
        if (frame->row < account->image->functions.count && !seen[place]) {
            seen[place] = true;
            struct profile_function *row = &profile->functions.items[place];
            row->total_cycles += context->clock - frame->start;
            row->open_cycles = MAX(row->open_cycles, context->clock - frame->start);
            row->flags |= PROFILE_OPEN;
        }
    }
    free(seen);
}

/* Each node's place in the profile. One that has not been used since measuring began has none. */
static uint32_t *number_nodes(const struct account *account)
{
    uint32_t *numbers = xcalloc(account->nodes.count + 1, sizeof *numbers);
    for (size_t i = account->nodes.count; i-- > 0;) {
        const struct account_node *node = &account->nodes.items[i];
        numbers[i] |= node->calls || node->cycles;
        if (node->parent != PROFILE_NONE) {
            numbers[node->parent] |= numbers[i];
        }
    }
    for (uint32_t i = 0, count = 0; i < account->nodes.count; i++) {
        numbers[i] = numbers[i] ? count++ : PROFILE_NONE;
    }
    return numbers;
}

uint32_t *account_fill_profile(const struct account *account, struct image *image, unsigned flags,
                               struct profile *profile)
{
    for (size_t i = 0; i < account->contexts.count; i++) {
        add_context(account, account->contexts.items[i], profile);
    }
    size_t bytes = account_extra_row(account, ACCOUNT_EXTRA_ROWS) * sizeof(uint32_t);
    uint32_t *places = memset(xmalloc(bytes), 0xFF, bytes); /* of each row in the profile */
    uint32_t *numbers = number_nodes(account);
    for (size_t i = 0; i < account->nodes.count; i++) {
        const struct account_node *node = &account->nodes.items[i];
        if (numbers[i] == PROFILE_NONE) {
            continue;
        }
        if (places[node->row] == PROFILE_NONE) {
            places[node->row] = (uint32_t)profile->functions.count;
            add_row(account, image, node->row, profile);
            profile->functions.items[places[node->row]].flags = flags;
        }
        add_node(account, node, places[node->row], profile);
        ARRAY_LAST(profile->nodes).parent =
            node->parent == PROFILE_NONE ? PROFILE_NONE : numbers[node->parent];
    }
    free(numbers);
    for (size_t i = 0; i < account->contexts.count; i++) {
        add_open_calls(account, account->contexts.items[i], places, profile);
    }
    profile_add_loss(profile, "call_tree_full", account->calls_outside_tree);
    return places;
}
