/* SPDX-License-Identifier: MIT */
/* One function's callers, or its callees. */
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/common/tree.h"
#include "export/views/views.h"
#include "profile/choose.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

struct neighbour {
    const char *label, *note;
    uint64_t cycles, calls;
    unsigned flags;
    bool has_cycles, has_calls;
};

struct neighbours {
    const struct view *view;
    const struct graph *graph;
    uint32_t function;
    bool are_callers;
    ARRAY(struct neighbour) list;
    uint64_t cycles, calls; /* of every edge, filtered or not */
    struct ranking_rest rest;
};

static struct choice offer_functions(const struct graph *graph, const char *typed)
{
    struct choice choice = {.typed = typed};
    for (size_t i = 0; i < graph->functions.count; i++) {
        const struct graph_function *each = &graph->functions.items[i];
        choice_offer(&choice, each->row ? each->row->name : each->label,
                     each->row ? each->row->file : NULL, each->address, i);
    }
    return choice;
}

static uint64_t weight_of(const struct neighbours *all, const struct neighbour *neighbour)
{
    return all->graph->has_cycles ? neighbour->cycles : neighbour->calls;
}

static void add_edge(struct neighbours *all, const struct graph_edge *edge)
{
    const struct graph_function *other =
        &all->graph->functions.items[all->are_callers ? edge->caller : edge->callee];
    struct neighbour neighbour = {
        .label = other->label,
        .cycles = all->are_callers ? edge->outer_cycles : edge->cycles,
        .calls = edge->calls,
        .flags = edge->flags | (other->row && all->graph->has_cycles ? other->row->flags : 0),
        .has_cycles = true,
        .has_calls = true,
    };
    if (edge->caller == edge->callee || (edge->cycles > 0 && neighbour.cycles == 0)) {
        neighbour.note = "recursive, so counted above";
        neighbour.cycles = 0;
        neighbour.has_cycles = false;
    }
    all->cycles += neighbour.cycles;
    all->calls += neighbour.calls;
    struct profile_function nameless = {.name = other->label};
    if (ranking_chooses(all->view->options, other->row ? other->row : &nameless, other->label)) {
        *ARRAY_PUSH(all->list) = neighbour;
    } else {
        ranking_count(&all->rest.filtered, weight_of(all, &neighbour));
    }
}

/* What the edges leave of the function's own figures. */
static void add_remainder(struct neighbours *all, const struct profile_function *row)
{
    struct neighbour rest = {.flags = row->flags, .has_cycles = true};
    if (!all->are_callers && all->graph->has_cycles) {
        rest.label = "[self]";
        rest.cycles = row->self_cycles;
    } else if (all->are_callers && row->calls > all->calls) {
        rest.label = all->graph->has_cycles ? "[no caller]" : PROFILE_CALLER_UNKNOWN;
        rest.note = all->graph->has_cycles ? "a reset, an exception or a task's start" : NULL;
        rest.cycles = row->total_cycles - MIN(all->cycles, row->total_cycles);
        rest.calls = row->calls - all->calls;
        rest.has_calls = true;
    }
    if (rest.label) {
        all->cycles += rest.cycles;
        all->calls += rest.calls;
        *ARRAY_PUSH(all->list) = rest;
    }
}

static int compare_neighbours(const void *left, const void *right)
{
    const struct neighbour *a = left;
    const struct neighbour *b = right;
    if (a->cycles != b->cycles) {
        return COMPARE(b->cycles, a->cycles);
    }
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : strcmp(a->label, b->label);
}

static void write_list(struct neighbours *all)
{
    const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "cycles"},
        {.text = "calls"},
        {.text = "per call", .dispensable = 1},
        GRID_FLAGS,
        GRID_FUNCTIONS(all->are_callers ? "caller" : "callee"),
        {.text = "note", .is_text = true, .is_note = true},
    };
    struct grid grid = GRID_WITH(headings);
    bool is_timed = all->graph->has_cycles;
    ARRAY_SORT(all->list, compare_neighbours);
    size_t shown = ranking_limit(all->view->options, all->list.count);
    for (size_t i = 0; i < all->list.count; i++) {
        const struct neighbour *row = &all->list.items[i];
        uint64_t weight = weight_of(all, row);
        if (i >= shown) {
            ranking_count(&all->rest.cut, weight);
            continue;
        }
        bool has_cycles = is_timed && row->has_cycles;
        struct figure share = figure_share(weight, has_cycles || !is_timed ? all->rest.whole : 0);
        struct figure cycles = has_cycles ? figure_count(row->cycles) : FIGURE_UNKNOWN;
        struct figure each = figure_mean(row->cycles, has_cycles ? row->calls : 0);
        grid_add_row(&grid, ink_of_share(weight, all->rest.whole),
                     GRID_CELLS(share.text, GRID_IF(is_timed, cycles),
                                row->has_calls ? figure_count(row->calls).text : "-",
                                GRID_IF(is_timed, each),
                                GRID_IF(row->flags, figure_flags(row->flags)), row->label,
                                is_timed ? row->note : NULL));
    }
    grid_flush(&grid, &all->view->page);
}

static void write_neighbours(struct neighbours *all)
{
    const struct page *page = &all->view->page;
    const struct graph_function *function = &all->graph->functions.items[all->function];
    const struct profile_function *row = function->row;
    for (size_t i = 0; i < all->graph->edges.count; i++) {
        const struct graph_edge *edge = &all->graph->edges.items[i];
        if ((all->are_callers ? edge->callee : edge->caller) == all->function) {
            add_edge(all, edge);
        }
    }
    if (row) {
        add_remainder(all, row);
    }
    bool is_timed = row && all->graph->has_cycles;
    all->rest.whole = is_timed ? row->total_cycles : all->calls;
    page_section(page, "%s of %s", all->are_callers ? "Callers" : "Callees", function->label);
    if (row) {
        ranking_write_summary(all->view->profile, row, page);
    }
    if (!is_timed) {
        page_paragraph(page, "",
                       all->calls ? "Shares are of calls: -pg does not time them."
                                  : "No such call was counted.");
    }
    write_list(all);
    ranking_write_rest(&all->rest, all->are_callers ? "caller" : "callee", page);
    if (is_timed && all->cycles > row->total_cycles) {
        page_paragraph(page, "", "The shares overlap, since a callee leads back to this function.");
    }
    free(all->list.items);
}

bool view_neighbours(const struct view *view, const char *typed, bool are_callers,
                     struct error *error)
{
    /* The names alone need no tree. */
    struct profile profile = *view->profile;
    if (!view->page.stream && profile.nodes.count > 0) {
        profile.nodes.count = profile.arcs.count = 0;
    }
    struct graph graph = graph_make(&profile);
    struct choice choice = offer_functions(&graph, typed);
    bool is_found = choice_finish(&choice, are_callers ? "--callers" : "--callees", error);
    bool has_calls = graph.has_cycles || graph.edges.count > 0;
    if (is_found && view->page.stream && !has_calls) {
        view_lacks_tree(view);
    }
    for (size_t i = 0; view->page.stream && has_calls && i < choice.candidates.count; i++) {
        write_neighbours(
            &(struct neighbours){.view = view,
                                 .graph = &graph,
                                 .function = (uint32_t)choice.candidates.items[i].index,
                                 .are_callers = are_callers});
    }
    free(choice.candidates.items);
    graph_free(&graph);
    return is_found;
}
