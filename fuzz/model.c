/* SPDX-License-Identifier: MIT */
#include "model.h"

#include "../tests/unit/core_rig.h"
#include "fuzz.h"

void model_enter(struct model *model, struct model_stack *stack, unsigned function)
{
    stack->calls[stack->depth++] = (struct model_call){function, .counted = !model->stopped};
    model->rows[function].calls += !model->stopped;
    model->moved_while_stopped |= model->stopped;
    model->may_flag |= model->stopped || stack->depth > CYSP_CFG_DEPTH;
}

/* The core's doubt lasts while it holds the outermost call, which an exit of the same function may
 * close early too. */
static void drop_if_outermost_may_close(struct model_stack *stack, const struct model_call *ended)
{
    unsigned outermost = 0;
    while (outermost < stack->depth && !stack->calls[outermost].counted) {
        outermost++;
    }
    if (outermost < stack->depth && stack->calls[outermost].may_close_early &&
        stack->calls[outermost].function == ended->function) {
        for (unsigned i = 0; i < stack->depth; i++) {
            stack->calls[i].was_lost = true;
        }
    }
}

void model_leave(struct model *model, struct model_stack *stack)
{
    const struct model_call *call = &stack->calls[--stack->depth];
    struct model_row *row = &model->rows[call->function];
    model->moved_while_stopped |= model->stopped;
    if (call->counted && !call->partial && !model->stopped) {
        row->min = row->has_extremes ? MIN(row->min, call->cycles) : call->cycles;
        row->max = MAX(row->max, call->cycles);
        row->has_extremes = true;
    }
    /* To a core that does not hold this call, its exit is that of the one which the jump left. */
    row->unknowable |= stack->left >> call->function & 1U &&
                       (!call->counted || call->was_lost || call->may_close_early);
    drop_if_outermost_may_close(stack, call);
    if (!stack->jumped || stack->depth >= stack->jumped_to) {
        return;
    }
    /* The exit of the function that caught a jump shows it, unless the jump left that function. */
    if (model->stopped || !call->counted || stack->left >> call->function & 1U) {
        stack->left |= 1U << call->function;
        model_jump(stack, stack->depth);
    } else {
        stack->jumped = stack->left = 0;
    }
}

void model_jump(struct model_stack *stack, unsigned depth)
{
    stack->jumped_to = stack->jumped ? MIN(stack->jumped_to, depth) : depth;
    /* Beyond its stack, the core may take a later exit for that of a call further down. */
    for (unsigned i = 0; stack->depth > CYSP_CFG_DEPTH && i < depth; i++) {
        stack->calls[i].may_close_early = true;
    }
    while (stack->depth > depth) {
        stack->left |= 1U << stack->calls[--stack->depth].function;
    }
    stack->jumped |= stack->left | (depth ? 1U << stack->calls[depth - 1].function : 0);
}

void model_show_stack(const struct model *model, struct model_stack *stack)
{
    if (!model->stopped && stack->depth <= stack->jumped_to) {
        stack->jumped = stack->left = 0;
    }
}

void model_work(struct model *model, struct model_stack *stack, uint64_t cycles, uint64_t events)
{
    if (model->stopped) {
        return;
    }
    model->cycles += cycles;
    unsigned charged = 0;
    for (unsigned i = 0; i < stack->depth; i++) {
        struct model_call *call = &stack->calls[i];
        struct model_row *row = &model->rows[call->function];
        call->cycles += cycles;
        if (call->counted && !(charged >> call->function & 1U)) {
            charged |= 1U << call->function;
            row->total += cycles;
            row->events_total += events;
        }
        if (call->counted && i + 1 == stack->depth) {
            row->self += cycles;
            row->events_self += events;
        }
    }
}

static bool allows_flags(const struct model *model)
{
    return model->may_flag || __builtin_popcount(model->contexts | 1U) > CYSP_CFG_CONTEXTS;
}

static void give_up_on_jump(struct model *model, const struct model_stack *stack)
{
    for (unsigned function = 0; function < MODEL_FUNCTIONS; function++) {
        model->rows[function].unknowable |= stack->jumped >> function & 1U;
    }
}

void model_start(struct model *model)
{
    for (size_t i = 0; model->moved_while_stopped && i < COUNT_OF(model->stacks); i++) {
        give_up_on_jump(model, &model->stacks[i]);
        for (unsigned depth = 0; depth < model->stacks[i].depth; depth++) {
            model->stacks[i].calls[depth].was_lost = true;
        }
    }
    model->stopped = model->moved_while_stopped = false;
}

void model_end_task(struct model *model, struct model_stack *stack)
{
    give_up_on_jump(model, stack);
    *stack = (struct model_stack){0};
}

void model_reset(struct model *model)
{
    model->cycles = 0;
    bool has_calls = false;
    for (unsigned function = 0; function < MODEL_FUNCTIONS; function++) {
        model->rows[function] = (struct model_row){0};
    }
    for (size_t i = 0; i < COUNT_OF(model->stacks); i++) {
        struct model_stack *stack = &model->stacks[i];
        give_up_on_jump(model, stack);
        has_calls |= stack->depth || stack->jumped;
        for (unsigned function = 0; function < MODEL_FUNCTIONS; function++) {
            model->rows[function].carries_jump |= stack->left >> function & 1U;
        }
        for (struct model_call *call = stack->calls; call != stack->calls + stack->depth; call++) {
            call->partial = true;
            call->was_lost |= model->moved_while_stopped;
            model->rows[call->function].calls += call->counted;
            model->rows[call->function].carried += call->counted;
            model->rows[call->function].had_lost_call |= call->counted && call->was_lost;
        }
    }
    model->may_flag &= has_calls || model->stopped;
}

/* An estimate's calls were closed late: its total is too high, and its self could be anything. */
static void check_sums(uint64_t self, uint64_t true_self, uint64_t total, uint64_t true_total,
                       bool is_lower_bound, bool is_estimate)
{
    if (!is_estimate) {
        REQUIRE(self, <=, true_self);
        REQUIRE(total, <=, true_total);
    }
    if (!is_lower_bound) {
        REQUIRE(total, >=, true_total);
    }
    if (!is_lower_bound && !is_estimate) {
        REQUIRE(self, ==, true_self);
    }
}

/* No flag excuses a count of calls. */
static void check_calls(const struct profile_function *row, const struct model_row *truth)
{
    REQUIRE(row->calls, <=, truth->calls);
    REQUIRE(row->calls, >=, truth->calls - truth->carried);
}

static void check_row(const struct profile_function *row, const struct model_row *truth)
{
    bool is_lower_bound = row->flags & PROFILE_LOWER_BOUND || truth->had_lost_call;
    bool is_estimate = row->flags & PROFILE_ESTIMATE;
    EXPECT(is_lower_bound || row->calls == truth->calls);
    check_sums(row->self_cycles, truth->self, row->total_cycles, truth->total, is_lower_bound,
               is_estimate);
    if (row->events) {
        check_sums(row->events[0].self, truth->events_self, row->events[0].total,
                   profile.events_lack_totals ? 0 : truth->events_total, is_lower_bound,
                   is_estimate);
    }
    if (!is_estimate) {
        REQUIRE(row->max_cycles, <=, truth->max);
    }
    if (!is_lower_bound && !is_estimate) {
        REQUIRE(row->has_extremes, ==, truth->has_extremes);
        REQUIRE(row->min_cycles, ==, truth->min);
        REQUIRE(row->max_cycles, ==, truth->max);
    }
}

void model_check(const struct model *model)
{
    unsigned jumped = 0;
    unsigned open = 0;
    for (size_t i = 0; i < COUNT_OF(model->stacks); i++) {
        const struct model_stack *stack = &model->stacks[i];
        jumped |= stack->jumped;
        for (unsigned depth = 0; depth < stack->depth; depth++) {
            open |= (unsigned)stack->calls[depth].counted << stack->calls[depth].function;
        }
    }
    REQUIRE(profile.cycles, ==, model->cycles);
    for (unsigned function = 0; function < MODEL_FUNCTIONS; function++) {
        const struct profile_function *row = rig_row(model_address(function));
        struct model_row truth = model->rows[function];
        if (row && !truth.carries_jump) {
            check_calls(row, &truth);
        }
        bool is_flagged = row && row->flags & (PROFILE_LOWER_BOUND | PROFILE_ESTIMATE);
        EXPECT(!is_flagged || allows_flags(model));
        if (truth.unknowable || jumped >> function & 1U) {
            continue;
        }
        if (!row) {
            REQUIRE(truth.calls == truth.carried ||
                        rig_statistic("table_used") == CYSP_CFG_FUNCTIONS,
                    ==, true);
            REQUIRE(!truth.calls || truth.had_lost_call || profile.losses.count, ==, true);
            continue;
        }
        /* While stopped, a row is as it was at the stop, and its open call may have ended since. */
        truth.had_lost_call |= model->moved_while_stopped && row->flags & PROFILE_OPEN;
        check_row(row, &truth);
        if (!truth.had_lost_call && !is_flagged) {
            REQUIRE((row->flags & PROFILE_OPEN) != 0, ==, open >> function & 1U);
        }
    }
}
