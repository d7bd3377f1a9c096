/* SPDX-License-Identifier: MIT */
#include "export/table/calls.h"

#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/common/tree.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

static void write_ranking(struct ranking *ranking, const char *title, const char *heading,
                          const struct page *page)
{
    const struct grid_heading headings[] = {
        {.text = "share", .dispensable = 1},
        {.text = "calls"},
        GRID_FLAGS,
        {.text = heading, .is_text = true, .has_functions = strcmp(heading, "function") == 0},
    };
    struct ranking_rest rest = {.filtered = ranking->filtered, .whole = ranking->filtered.weight};
    for (size_t i = 0; i < ranking->rows.count; i++) {
        rest.whole += ranking->rows.items[i].function->calls;
    }
    struct grid grid = GRID_WITH(headings);
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct profile_function *row = ranking->rows.items[i].function;
        if (i >= ranking->shown) {
            ranking_count(&rest.cut, row->calls);
            continue;
        }
        grid_add_row(&grid, ink_of_share(row->calls, rest.whole),
                     GRID_CELLS(figure_share(row->calls, rest.whole).text,
                                figure_count(row->calls).text,
                                GRID_IF(row->flags, figure_flags(row->flags)),
                                ranking->rows.items[i].label));
    }
    if (ranking->rows.count > 0 || ranking->filtered.count > 0) {
        page_section(page, "%s", title);
    }
    grid_flush(&grid, page);
    ranking_write_rest(&rest, "row", page);
    ranking_free(ranking);
}

static bool is_matched(const struct patterns *patterns, const struct graph_function *function)
{
    struct profile_function nameless = {.name = function->label};
    return ranking_matches(patterns, function->row ? function->row : &nameless, function->label);
}

/* Either end can bring an arc in, or take it out. */
static bool is_chosen(const struct row_choice *choice, const struct graph_function *caller,
                      const struct graph_function *callee)
{
    return (choice->wanted.list.count == 0 || is_matched(&choice->wanted, caller) ||
            is_matched(&choice->wanted, callee)) &&
           !is_matched(&choice->excluded, caller) && !is_matched(&choice->excluded, callee);
}

static void write_arcs(const struct profile *profile, const struct export_options *options,
                       const struct page *page)
{
    struct profile treeless = *profile;
    treeless.nodes.count = 0;
    struct graph graph = graph_make(&treeless);
    struct profile_function *rows = xcalloc(graph.edges.count, sizeof *rows);
    struct ranking ranking = {0};
    for (size_t i = 0; i < graph.edges.count; i++) {
        const struct graph_edge *edge = &graph.edges.items[i];
        const struct graph_function *caller = &graph.functions.items[edge->caller];
        const struct graph_function *callee = &graph.functions.items[edge->callee];
        if (is_chosen(&options->rows, caller, callee)) {
            rows[i] = (struct profile_function){
                .name = concat(caller->label, " -> ", callee->label, NULL),
                .calls = edge->calls,
                .untimed = true,
                .flags = edge->flags};
            *ARRAY_PUSH(ranking.rows) = (struct ranked_row){&rows[i], rows[i].name};
        } else {
            ranking_count(&ranking.filtered, edge->calls);
        }
    }
    ranking_order(&ranking, options);
    write_ranking(&ranking, "Arcs", "caller -> callee", page);
    free(rows);
    graph_free(&graph);
}

void calls_write_table(const struct profile *profile, const struct export_options *options,
                       const struct page *page)
{
    struct ranking ranking = ranking_make_untimed(profile, options);
    write_ranking(&ranking, "Calls counted, with no cycles", "function", page);
    if (profile->arcs.count > 0) {
        write_arcs(profile, options, page);
    }
}
