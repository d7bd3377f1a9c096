/* SPDX-License-Identifier: MIT */
/* The call tree, cut down to its costliest paths. */
#include "export/common/tree.h"
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/views/views.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    MOST_LEVELS = 64, /* of indentation; a deeper node gives its depth as a number */
    LEAST_LEVELS = 6,
    FIXED_WIDTH = 52, /* of a line's figures and a short name */
};

struct mark {
    bool is_excluded, is_wanted; /* each holds for all below it too */
    bool leads_to_wanted;
    bool is_shown, has_later_sibling;
};

struct outline {
    const struct view *view;
    struct tree tree;
    struct mark *marks;
    char **labels;
};

/* A wanted function brings the paths to it and all that it calls. An excluded one takes its callees
 * with it. */
static void apply_filters(const struct outline *outline)
{
    const struct row_choice *choice = &outline->view->options->rows;
    const struct profile *profile = outline->view->profile;
    struct mark *by_row = xcalloc(profile->functions.count, sizeof *by_row);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        by_row[i].is_excluded = ranking_matches(&choice->excluded, row, outline->labels[i]);
        by_row[i].is_wanted =
            !choice->wanted.list.count || ranking_matches(&choice->wanted, row, outline->labels[i]);
    }
    const struct tree_node *nodes = outline->tree.nodes.items;
    struct mark *marks = outline->marks;
    for (size_t i = 0; i < outline->tree.nodes.count; i++) {
        marks[i] = by_row[nodes[i].function];
        if (nodes[i].parent != PROFILE_NONE) {
            marks[i].is_excluded |= marks[nodes[i].parent].is_excluded;
            marks[i].is_wanted |= marks[nodes[i].parent].is_wanted;
        }
    }
    for (size_t i = outline->tree.nodes.count; i-- > 0;) {
        marks[i].leads_to_wanted |= marks[i].is_wanted && !marks[i].is_excluded;
        if (nodes[i].parent != PROFILE_NONE) {
            marks[nodes[i].parent].leads_to_wanted |= marks[i].leads_to_wanted;
        }
    }
    free(by_row);
}

/* A parent costs no less than its child, and comes first, so the costliest nodes form a tree. */
static struct ranking_rest choose_nodes(const struct outline *outline)
{
    struct ranking_rest rest = {.whole = outline->view->profile->cycles};
    const struct tree_node *nodes = outline->tree.nodes.items;
    uint64_t *weights = xcalloc(outline->tree.nodes.count, sizeof *weights);
    size_t count = 0;
    for (size_t i = 0; i < outline->tree.nodes.count; i++) {
        if (outline->marks[i].leads_to_wanted) {
            weights[count++] = nodes[i].total_cycles;
        }
    }
    struct ranking_part overlapping = {0};
    bool *is_shown = ranking_heaviest(outline->view->options, weights, count, &overlapping);
    for (size_t i = 0, next = 0; i < outline->tree.nodes.count; i++) {
        struct mark *mark = &outline->marks[i];
        mark->is_shown = mark->leads_to_wanted && is_shown[next++];
        if (!mark->is_shown) {
            ranking_count(mark->leads_to_wanted ? &rest.cut : &rest.filtered, nodes[i].self_cycles);
        }
    }
    free(is_shown);
    free(weights);
    return rest;
}

static void find_later_siblings(const struct outline *outline)
{
    const struct tree_node *nodes = outline->tree.nodes.items;
    struct mark *marks = outline->marks;
    for (size_t i = outline->tree.nodes.count; i-- > 0;) {
        size_t next = nodes[i].end;
        marks[i].has_later_sibling = next < outline->tree.nodes.count &&
                                     nodes[next].parent == nodes[i].parent &&
                                     nodes[next].context == nodes[i].context &&
                                     (marks[next].is_shown || marks[next].has_later_sibling);
    }
}

/* `guides` holds two characters for each level above, and gets this node's. */
static char *indent(const struct outline *outline, size_t index, size_t depth, char *guides)
{
    size_t width = outline->view->page.width;
    size_t levels =
        width ? (MAX(width, FIXED_WIDTH + 2 * LEAST_LEVELS) - FIXED_WIDTH) / 2 : SIZE_MAX;
    levels = MIN(levels, MOST_LEVELS);
    const char *label = outline->labels[outline->tree.nodes.items[index].function];
    if (depth == 0) {
        return xstrdup(label);
    }
    if (depth > levels) {
        return text_format("%.*s[%zu] %s", (int)(2 * levels), guides, depth, label);
    }
    bool goes_on = outline->marks[index].has_later_sibling;
    guides[2 * depth - 2] = goes_on ? '|' : ' ';
    return text_format("%.*s%s%s", (int)(2 * depth - 2), guides, goes_on ? "|-" : "`-", label);
}

static void add_context(const struct view *view, uint32_t index, struct grid *grid)
{
    const struct profile *profile = view->profile;
    const struct profile_context *context = &profile->contexts.items[index];
    const char *kind =
        context->kind == PROFILE_MAIN ? "thread" : profile_context_kind_names[context->kind];
    char *name = text_format("%s (%s)", context->name, kind);
    grid_add_row(grid, INK_BOLD,
                 GRID_CELLS(figure_share(context->cycles, profile->cycles).text,
                            figure_count(context->cycles).text, NULL, NULL, NULL, name));
    free(name);
}

static void write_nodes(const struct outline *outline)
{
    static const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "total", .dispensable = 1},
        {.text = "self", .dispensable = 3},
        {.text = "calls", .dispensable = 2},
        GRID_FLAGS,
        GRID_FUNCTIONS("function"),
    };
    const struct profile *profile = outline->view->profile;
    bool has_contexts = profile->contexts.count > 1;
    char guides[2 * MOST_LEVELS];
    memset(guides, ' ', sizeof guides);
    struct grid grid = GRID_WITH(headings);
    grid.name_room = GRID_WIDE_NAMES;
    uint32_t context = PROFILE_NONE;
    for (size_t i = 0; i < outline->tree.nodes.count; i++) {
        const struct tree_node *node = &outline->tree.nodes.items[i];
        const struct profile_function *row = &profile->functions.items[node->function];
        if (!outline->marks[i].is_shown) {
            continue;
        }
        bool is_headed =
            has_contexts && profile->contexts.items[node->context].kind != PROFILE_ASLEEP;
        if (is_headed && node->context != context) {
            context = node->context;
            add_context(outline->view, context, &grid);
        }
        char *name = indent(outline, i, node->depth + is_headed, guides);
        grid_add_row(&grid, ink_of_share(node->total_cycles, profile->cycles),
                     GRID_CELLS(figure_share(node->total_cycles, profile->cycles).text,
                                figure_count(node->total_cycles).text,
                                figure_count(node->self_cycles).text,
                                profile_is_function(row) ? figure_count(node->calls).text : "-",
                                GRID_IF(row->flags, figure_flags(row->flags)), name));
        free(name);
    }
    grid_flush(&grid, &outline->view->page);
}

void view_tree(const struct view *view)
{
    if (view->profile->nodes.count == 0) {
        view_lacks_tree(view);
        return;
    }
    struct outline outline = {view, tree_make(view->profile, TREE_BY_CONTEXT), NULL,
                              ranking_labels(view->profile)};
    outline.marks = xcalloc(outline.tree.nodes.count, sizeof *outline.marks);
    apply_filters(&outline);
    struct ranking_rest rest = choose_nodes(&outline);
    find_later_siblings(&outline);
    page_section(&view->page, "Call tree, in cycles");
    write_nodes(&outline);
    ranking_write_rest(&rest, "path", &view->page);
    freeargv(outline.labels);
    free(outline.marks);
    tree_free(&outline.tree);
}
