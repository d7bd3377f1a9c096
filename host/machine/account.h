/* SPDX-License-Identifier: MIT */
/* The accountant: a call stack for each context, one call tree, and each function's figures. Time
 * is booked only when the running function changes. */
#ifndef CYCSPAN_MACHINE_ACCOUNT_H
#define CYCSPAN_MACHINE_ACCOUNT_H

#include "machine/block.h"
#include "machine/observer.h"

/* Rows are the image's functions, by index, and then these. */
enum account_extra_row {
    ACCOUNT_UNTRACKED, /* code that no symbol covers */
    ACCOUNT_SLEEP,
    ACCOUNT_EXCEPTION,
    ACCOUNT_EXTRA_ROWS
};

enum {
    ACCOUNT_MAX_DEPTH = 1 << 20,
};

struct account_row {
    uint64_t total_cycles, min_cycles, max_cycles;
    uint32_t call_site;
    bool has_extremes;
};

struct account_node {
    uint32_t parent, row, context;
    uint64_t calls, cycles, instructions;
};

struct account_frame {
    uint32_t row, node;
    uint32_t site;               /* the instruction that came here */
    uint32_t return_address, sp; /* a tail call has its maker's */
    uint32_t tail_depth;         /* 0 unless it is a tail call */
    uint64_t start;              /* on its context's clock */
    uint64_t latest_start;       /* later than `start` if it stands for a cycle of tail calls */
    uint64_t id;
};

/* Where a context is, to the instruction. */
struct cursor {
    struct block *block;
    uint32_t index;
};

struct context {
    uint32_t index;
    enum profile_context_kind kind;
    uint32_t name;  /* a handler's exception number, or a task's entry address */
    uint64_t clock; /* the cycles that its functions have had */
    ARRAY(struct account_frame) frames;
    uint32_t *open; /* for each row, how many of `frames` it has */

    uint32_t stack_top, peak_stack_bytes;
    uint64_t worst_latency_cycles;

    struct cursor cursor;        /* while an exception has it suspended */
    uint32_t exception_frame;    /* and where its registers are stacked; otherwise 0 */
    uint64_t suspended_at;       /* in the machine's cycles */
    struct context *interrupted; /* of an active handler */
};

struct account {
    const struct image *image;
    const struct machine_observer *observer; /* NULL if there is none */
    struct account_row *rows;
    ARRAY(struct account_node) nodes;
    struct account_link *links; /* finds a node from its parent and row */
    ARRAY(struct context *) contexts;
    struct context *context; /* the one that runs */
    uint64_t booked_cycles, booked_instructions;
    uint64_t last_id;
    uint64_t last_partial_id; /* calls up to this one began before measuring did */
    uint32_t entered_at;      /* where the latest call began */
    uint64_t calls_outside_tree;
};

void account_create(struct account *account, const struct image *image);
void account_destroy(struct account *account);

uint32_t account_row_at(const struct account *account, uint32_t address);
bool account_is_entry(const struct account *account, uint32_t row, uint32_t address);

static inline uint32_t account_extra_row(const struct account *account, enum account_extra_row row)
{
    return (uint32_t)account->image->functions.count + row;
}

struct context *account_add_context(struct account *account, enum profile_context_kind kind,
                                    uint32_t name);

static inline struct account_frame *account_top(const struct context *context)
{
    return &context->frames.items[context->frames.count - 1];
}

extern const char *const account_extra_names[ACCOUNT_EXTRA_ROWS];

void account_tell_booked(const struct account *account, const struct account_node *node,
                         uint64_t cycles);

/* Gives the running function all that has passed since the last booking. Call it before any of the
 * changes below, and before changing the context. */
static inline void account_book(struct account *account, uint64_t cycles, uint64_t instructions)
{
    struct context *context = account->context;
    if (context && context->frames.count > 0) {
        struct account_node *node = &account->nodes.items[account_top(context)->node];
        node->cycles += cycles - account->booked_cycles;
        node->instructions += instructions - account->booked_instructions;
        context->clock += cycles - account->booked_cycles;
        if (account->observer) {
            account_tell_booked(account, node, cycles - account->booked_cycles);
        }
    }
    account->booked_cycles = cycles;
    account->booked_instructions = instructions;
}

/* Gives the next `cycles` to a bracketed row. */
void account_book_extra(struct account *account, const struct context *context,
                        enum account_extra_row row, uint64_t cycles);

/* Each enters the function that `to` lies in. */
void account_call(struct account *account, struct block *to, uint32_t site, uint32_t return_address,
                  uint32_t sp);
void account_tail_call(struct account *account, struct block *to, uint32_t site);

/* Forgets all that has been booked. The open calls count as having begun now. */
void account_restart(struct account *account);

/* Ends calls until `depth` are left. */
void account_return(struct account *account, struct context *context, size_t depth, bool abandoned);

static inline void account_use_stack(struct context *context, uint32_t lowest_address)
{
    int32_t bytes = (int32_t)(context->stack_top - lowest_address);
    if (bytes > (int32_t)context->peak_stack_bytes) {
        context->peak_stack_bytes = (uint32_t)bytes;
    }
}

/* Adds the functions, the tree, the contexts and the losses. Returns the profile's row for each of
 * the accountant's, or PROFILE_NONE; the caller frees them. */
uint32_t *account_fill_profile(const struct account *account, struct image *image, unsigned flags,
                               struct profile *profile);

#endif
