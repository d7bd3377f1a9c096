/* SPDX-License-Identifier: MIT */
#include "verify/ledger.h"

#include "support/hash.h"

#include <stdlib.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>

#define EACH_CHANNEL(channel) for (size_t channel = 0; (channel) < LEDGER_CHANNELS; (channel)++)

void ledger_free(struct ledger *ledger)
{
    struct ledger_context *context = ledger->contexts;
    HASH_FREE_ALL(ledger->rows);
    HASH_CLEAR(hh, ledger->contexts);
    for (struct ledger_context *next; context; context = next) {
        next = context->hh.next;
        free(context->calls.items);
        free(context);
    }
}

struct ledger_row *ledger_row(struct ledger *ledger, uint32_t function)
{
    struct ledger_row *row;
    HASH_FIND(hh, ledger->rows, &function, sizeof function, row);
    if (!row) {
        row = xcalloc(1, sizeof *row);
        row->function = function;
        HASH_ADD(hh, ledger->rows, function, sizeof function, row);
    }
    return row;
}

static struct ledger_context *find_context(struct ledger *ledger, uint32_t exception, uint32_t task)
{
    uint64_t identity = exception ? (uint64_t)exception << 32 : task;
    struct ledger_context *context;
    HASH_FIND(hh, ledger->contexts, &identity, sizeof identity, context);
    if (!context) {
        context = xcalloc(1, sizeof *context);
        context->identity = identity;
        HASH_ADD(hh, ledger->contexts, identity, sizeof identity, context);
    }
    return context;
}

static struct ledger_call *top_call(const struct ledger_context *context)
{
    return context->calls.count ? &context->calls.items[context->calls.count - 1] : NULL;
}

/* Gives the running call, and so each call that it is in, `sign` times the amount. */
static void charge(struct ledger *ledger, const struct counts *amount, int sign)
{
    struct ledger_context *context =
        ledger->handler ? ledger->handler : find_context(ledger, 0, ledger->task);
    struct ledger_call *call = top_call(context);
    if (call) {
        call->self += sign * amount->of[0];
    }
    struct ledger_row *row = call && call->row ? call->row : ledger_row(ledger, 0);
    EACH_CHANNEL(channel)
    {
        row->figures.self.of[channel] += sign * amount->of[channel];
        context->time.of[channel] += sign * amount->of[channel];
    }
}

void ledger_pause(struct ledger *ledger, const struct counts *now)
{
    if (ledger->is_counting) {
        struct counts passed;
        EACH_CHANNEL(channel)
        {
            passed.of[channel] = now->of[channel] - ledger->mark.of[channel];
        }
        charge(ledger, &passed, 1);
    }
    ledger->is_counting = false;
}

void ledger_resume(struct ledger *ledger, const struct counts *now)
{
    ledger->mark = *now;
    ledger->is_counting = true;
}

static void add_span(struct ledger_figures *figures, const struct ledger_context *context,
                     const struct ledger_call *call)
{
    EACH_CHANNEL(channel)
    {
        figures->total.of[channel] +=
            call->is_outermost ? context->time.of[channel] - call->start.of[channel] : 0;
    }
}

static void close_call(struct ledger *ledger, struct ledger_context *context, bool is_whole)
{
    const struct ledger_call *call = top_call(context);
    if (call->row) {
        struct ledger_figures *figures = &call->row->figures;
        int64_t span = context->time.of[0] - call->start.of[0];
        add_span(figures, context, call);
        call->row->open_calls--;
        figures->overdrawn += MAX(-call->self, 0);
        if (is_whole && !call->is_partial) {
            figures->min = figures->timed_calls ? MIN(figures->min, span) : span;
            figures->max = figures->timed_calls++ ? MAX(figures->max, span) : span;
        }
    }
    if (--context->calls.count == 0) {
        struct ledger_context **link = &ledger->handler;
        while (*link && *link != context) {
            link = &(*link)->interrupted;
        }
        *link = *link ? context->interrupted : NULL;
    }
}

static void close_jumped_call(struct ledger *ledger, struct ledger_context *context)
{
    const struct ledger_call *call = top_call(context);
    if (call->row && call->entry_cost) {
        charge(ledger, call->entry_cost, -1);
    }
    close_call(ledger, context, false);
}

/* The machine sees a jump only between real functions, and these calls were inlined. */
static void close_inlined_calls(struct ledger *ledger, struct ledger_context *context, size_t keep)
{
    for (size_t i = keep ? keep - 1 : 0; keep < context->calls.count && i < context->calls.count;
         i++) {
        struct ledger_row *row = context->calls.items[i].row;
        (row ? row : ledger_row(ledger, 0))->figures.is_inexact = true;
    }
    while (context->calls.count > keep) {
        close_jumped_call(ledger, context);
    }
}

static bool is_open_in(const struct ledger_context *context, const struct ledger_row *row)
{
    for (size_t i = context->calls.count; row->open_calls && i--;) {
        if (context->calls.items[i].row == row) {
            return true;
        }
    }
    return false;
}

/* A wrapped handler's own hook belongs to the call that the trampoline opened. */
static bool take_over(struct ledger_context *context, const struct ledger_call *call)
{
    if (context->calls.count != 1 || !call->function) {
        return false;
    }
    struct ledger_call *open = context->calls.items;
    bool is_same = open->activation == LEDGER_WRAPPED && open->function == call->function;
    open->activation = is_same ? call->activation : open->activation;
    return is_same && open->row;
}

void ledger_enter(struct ledger *ledger, uint32_t exception, struct ledger_call call, bool counted)
{
    struct ledger_context *context = find_context(ledger, exception, ledger->task);
    if (counted && take_over(context, &call)) {
        return;
    }
    for (size_t i = context->calls.count;
         i-- && context->calls.items[i].activation == call.activation;) {
        if (context->calls.items[i].hook_return == call.hook_return &&
            context->calls.items[i].function == call.function) {
            close_inlined_calls(ledger, context, i);
            break;
        }
    }
    if (exception && !context->calls.count) {
        context->interrupted = ledger->handler;
        ledger->handler = context;
    }
    if (counted) {
        call.row = ledger_row(ledger, call.function);
        call.is_outermost = !is_open_in(context, call.row);
        call.start = context->time;
        call.row->open_calls++;
        if (!call.row->figures.calls++) {
            call.row->first_dump = ledger->dumps;
        }
    }
    call.began_stopped = !counted;
    *ARRAY_PUSH(context->calls) = call;
}

const struct hook_cost *ledger_exit(struct ledger *ledger, uint32_t exception, uint32_t function,
                                    const struct hook_cost *costs[2])
{
    struct ledger_context *context = find_context(ledger, exception, ledger->task);
    size_t depth = context->calls.count;
    while (depth && context->calls.items[depth - 1].function != function) {
        depth--;
    }
    if (!depth) {
        return NULL;
    }
    close_inlined_calls(ledger, context, depth);
    const struct ledger_call *call = top_call(context);
    const struct hook_cost *cost = costs && call->row ? costs[call->entered_fast] : NULL;
    if (cost) {
        charge(ledger, &cost->inside, -1);
    }
    close_call(ledger, context, cost != NULL);
    if (cost) {
        charge(ledger, &cost->outside, -1);
    }
    return cost;
}

struct ledger_call *ledger_open_call(struct ledger *ledger, uint32_t exception, uint32_t function)
{
    struct ledger_call *call = top_call(find_context(ledger, exception, ledger->task));
    return call && call->function == function ? call : NULL;
}

bool ledger_has_calls_in(struct ledger *ledger, uint32_t exception, uint64_t activation)
{
    const struct ledger_call *call = top_call(find_context(ledger, exception, ledger->task));
    return call && call->activation == activation;
}

void ledger_abandon(struct ledger *ledger, uint32_t exception, uint64_t activation, bool is_late)
{
    while (ledger_has_calls_in(ledger, exception, activation)) {
        struct ledger_context *context = find_context(ledger, exception, ledger->task);
        if (is_late) {
            close_inlined_calls(ledger, context, context->calls.count - 1);
        } else {
            close_jumped_call(ledger, context);
        }
    }
}

void ledger_start(struct ledger *ledger)
{
    bool is_stale = false;
    for (struct ledger_context *context = ledger->contexts; context; context = context->hh.next) {
        for (size_t i = 0; i < context->calls.count; i++) {
            is_stale |= context->calls.items[i].began_stopped;
            context->calls.items[i].began_stopped = false;
        }
    }
    for (struct ledger_context *context = ledger->contexts; context; context = context->hh.next) {
        for (size_t i = 0; i < context->calls.count; i++) {
            context->calls.items[i].is_cut_off |= is_stale;
        }
    }
}

void ledger_stop(struct ledger *ledger)
{
    for (struct ledger_row *row = ledger->rows; row; row = row->hh.next) {
        const struct ledger_figures now = ledger_read(ledger, row);
        EACH_CHANNEL(channel)
        {
            row->figures.self_at_stop.of[channel] =
                MAX(now.self_at_stop.of[channel], now.self.of[channel]);
            row->figures.total_at_stop.of[channel] =
                MAX(now.total_at_stop.of[channel], now.total.of[channel]);
        }
    }
}

void ledger_end_task(struct ledger *ledger, uint32_t task)
{
    struct ledger_context *context = find_context(ledger, 0, task);
    while (context->calls.count) {
        close_call(ledger, context, false);
    }
}

void ledger_reset(struct ledger *ledger)
{
    ledger->reset_in_dump = ledger->dumps + 1;
    for (struct ledger_context *context = ledger->contexts; context; context = context->hh.next) {
        for (size_t i = 0; i < context->calls.count; i++) {
            struct ledger_call *call = &context->calls.items[i];
            call->start = context->time;
            call->self = 0;
            call->is_partial = true;
            if (call->row && call->is_cut_off) { /* now it is like one from before the start */
                call->row->open_calls--;
                call->row = NULL;
            }
        }
    }
    for (struct ledger_row *row = ledger->rows; row; row = row->hh.next) {
        row->figures = (struct ledger_figures){.calls = row->open_calls};
        row->reopened_calls = row->open_calls;
        row->first_dump = ledger->dumps;
    }
}

struct ledger_figures ledger_read(const struct ledger *ledger, const struct ledger_row *row)
{
    struct ledger_figures figures = row->figures;
    figures.is_open = row->open_calls > 0;
    for (const struct ledger_context *context = ledger->contexts; figures.is_open && context;
         context = context->hh.next) {
        for (size_t i = 0; i < context->calls.count; i++) {
            if (context->calls.items[i].row == row) {
                add_span(&figures, context, &context->calls.items[i]);
                figures.overdrawn += MAX(-context->calls.items[i].self, 0);
            }
        }
    }
    return figures;
}
