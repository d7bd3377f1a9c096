/* SPDX-License-Identifier: MIT */
/* Functions summed by file, library or context, each group with its leading members. */
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/views/views.h"
#include "profile/library.h"
#include "support/path.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    MEMBERS_SHOWN = 3
};

/* A function's part in a group. The rows borrow their texts. */
struct member {
    const char *group;
    uint32_t context; /* two contexts may share a name */
    uint32_t function;
    struct profile_function row;
};

struct group {
    struct profile_function sum; /* first, so that a ranked row leads back to its group */
    struct ranking members;
};

struct grouping {
    const struct view *view;
    char **labels;
    bool is_by_calls;
    ARRAY(struct member) members;
    ARRAY(struct group) groups;
    struct ranking_rest rest;
};

static uint64_t weight_of(const struct grouping *grouping, const struct profile_function *row)
{
    return grouping->is_by_calls ? row->calls : row->self_cycles;
}

static void add_rows(struct grouping *grouping, bool is_by_file)
{
    const struct profile *profile = grouping->view->profile;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        if (grouping->is_by_calls && !row->untimed) {
            continue;
        }
        const char *group = is_by_file ? row->file : row->library;
        group = profile_is_function(row) ? group : row->name;
        *ARRAY_PUSH(grouping->members) =
            (struct member){group ? group : PROFILE_CALLER_UNKNOWN, 0, i, *row};
    }
}

static void add_nodes(struct grouping *grouping)
{
    const struct profile *profile = grouping->view->profile;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        struct member *member = ARRAY_PUSH(grouping->members);
        *member = (struct member){profile->contexts.items[node->context].name, node->context,
                                  node->function, profile->functions.items[node->function]};
        member->row.calls = node->calls;
        member->row.self_cycles = node->self_cycles;
    }
}

static int compare_groups(const struct member *a, const struct member *b)
{
    if (a->context != b->context) {
        return COMPARE(a->context, b->context);
    }
    return a->group == b->group ? 0 : strcmp(a->group, b->group);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = compare_groups(a, b);
    return order ? order : COMPARE(a->function, b->function);
}

static void merge_members(struct grouping *grouping)
{
    ARRAY_SORT(grouping->members, compare_members);
    struct member *members = grouping->members.items;
    size_t kept = 0;
    for (size_t i = 0; i < grouping->members.count; i++) {
        if (kept > 0 && compare_members(&members[kept - 1], &members[i]) == 0) {
            members[kept - 1].row.calls += members[i].row.calls;
            members[kept - 1].row.self_cycles += members[i].row.self_cycles;
        } else {
            members[kept++] = members[i];
        }
    }
    grouping->members.count = kept;
}

static void join(struct group *group, const struct profile_function *row, const char *label)
{
    struct profile_function *sum = &group->sum;
    bool is_first = group->members.rows.count == 0;
    sum->flags |=
        row->flags | (!is_first && sum->untimed != row->untimed ? PROFILE_LOWER_BOUND : 0);
    sum->untimed = row->untimed && (is_first || sum->untimed);
    sum->calls += row->calls;
    sum->self_cycles += row->self_cycles;
    sum->samples += row->samples;
    sum->address |= profile_is_function(row);
    *ARRAY_PUSH(group->members.rows) = (struct ranked_row){row, xstrdup(label)};
}

static void form_groups(struct grouping *grouping)
{
    const struct member *last = NULL;
    for (size_t i = 0; i < grouping->members.count; i++) {
        const struct member *member = &grouping->members.items[i];
        const char *label = grouping->labels[member->function];
        grouping->rest.whole += weight_of(grouping, &member->row);
        if (!ranking_chooses(grouping->view->options, &member->row, label)) {
            ranking_count(&grouping->rest.filtered, weight_of(grouping, &member->row));
            continue;
        }
        if (!last || compare_groups(last, member) != 0) {
            ARRAY_PUSH(grouping->groups)->sum.name = (char *)member->group;
        }
        join(&ARRAY_LAST(grouping->groups), &member->row, label);
        last = member;
    }
}

static void add_bare_contexts(struct grouping *grouping)
{
    const struct profile *profile = grouping->view->profile;
    for (size_t i = 0; i < profile->contexts.count; i++) {
        const struct profile_context *context = &profile->contexts.items[i];
        ARRAY_PUSH(grouping->groups)->sum =
            (struct profile_function){.name = context->name, .self_cycles = context->cycles};
    }
}

static void add_row(const struct grouping *grouping, const struct profile_function *row,
                    const char *name, size_t members, struct grid *grid)
{
    const struct profile *profile = grouping->view->profile;
    bool is_sampled = profile->source == PROFILE_SAMPLED;
    bool has_calls = !is_sampled && grouping->members.count > 0;
    uint64_t weight = weight_of(grouping, row);
    uint64_t whole = row->untimed && !grouping->is_by_calls ? 0 : grouping->rest.whole;
    struct figure self = row->untimed ? FIGURE_UNKNOWN : figure_count(row->self_cycles);
    struct figure calls = profile_is_function(row) ? figure_count(row->calls) : FIGURE_UNKNOWN;
    grid_add_row(
        grid, name[0] == ' ' ? ink_of_share(weight, whole) : INK_BOLD,
        GRID_CELLS(figure_share(weight, whole).text,
                   GRID_IF(is_sampled && grouping->members.count, figure_count(row->samples)),
                   GRID_IF(has_calls, calls), GRID_IF(!grouping->is_by_calls, self),
                   GRID_IF(members, figure_count(members)),
                   GRID_IF(row->flags, figure_flags(row->flags)), name));
}

static void add_group(const struct grouping *grouping, struct group *group, const char *name,
                      struct grid *grid)
{
    struct export_options options = *grouping->view->options;
    options.top = options.top && options.top < UINT64_MAX ? MEMBERS_SHOWN : 0;
    ranking_order(&group->members, &options);
    bool is_own_row = group->members.rows.count == 1 && name[0] == '[' &&
                      strcmp(group->members.rows.items[0].label, name) == 0;
    add_row(grouping, &group->sum, name, is_own_row ? 0 : group->members.rows.count, grid);
    for (size_t i = 0; !is_own_row && i < group->members.shown; i++) {
        char *label = concat("  ", group->members.rows.items[i].label, NULL);
        add_row(grouping, group->members.rows.items[i].function, label, 0, grid);
        free(label);
    }
}

/* The folder that main's file shares with the listed files near it: their names leave it out. */
static char *project_folder(const struct grouping *grouping, const struct ranking *groups)
{
    const char *start = library_main_file(grouping->view->profile);
    size_t size = 0;
    for (size_t i = 0; grouping->view->options->views.group == GROUP_FILE && i < groups->shown;
         i++) {
        const char *file = groups->rows.items[i].label;
        start = start || !strchr(file, '/') ? start : file;
        size_t shared = start ? path_shared_size(start, file) : 0;
        size = shared > 1 && (size == 0 || shared < size) ? shared : size;
    }
    return xstrndup(size ? start : "", size);
}

static void write_groups(struct grouping *grouping, const char *kind)
{
    const struct view *view = grouping->view;
    const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "samples", .dispensable = 2},
        {.text = "calls", .dispensable = view->options->rows.sort == SORT_CALLS ? 0 : 2},
        {.text = "self", .dispensable = 1},
        {.text = "functions", .dispensable = 3},
        GRID_FLAGS,
        {.text = kind, .is_text = true, .has_paths = true, .has_functions = true},
    };
    struct ranking groups = {0};
    for (size_t i = 0; i < grouping->groups.count; i++) {
        const struct profile_function *sum = &grouping->groups.items[i].sum;
        *ARRAY_PUSH(groups.rows) = (struct ranked_row){sum, xstrdup(sum->name)};
    }
    ranking_order(&groups, view->options);
    char *folder = project_folder(grouping, &groups);
    struct grid grid = GRID_WITH(headings);
    grid.name_room = GRID_WIDE_NAMES;
    for (size_t i = 0; i < groups.rows.count; i++) {
        struct group *group = (struct group *)groups.rows.items[i].function;
        const char *name = group->sum.name;
        if (i < groups.shown) {
            name += strncmp(name, folder, strlen(folder)) == 0 ? strlen(folder) : 0;
            add_group(grouping, group, name, &grid);
        } else {
            ranking_count(&grouping->rest.cut, weight_of(grouping, &group->sum));
        }
        ranking_free(&group->members);
    }
    page_section(&view->page, "%s by %s%s%s", grouping->is_by_calls ? "Calls" : "Self cycles", kind,
                 *folder ? ", from " : "", folder);
    grid_flush(&grid, &view->page);
    ranking_write_rest(
        &(struct ranking_rest){.cut = grouping->rest.cut, .whole = grouping->rest.whole}, "group",
        &view->page);
    grouping->rest.cut.count = 0;
    ranking_write_rest(&grouping->rest, "row", &view->page);
    ranking_free(&groups);
    free(folder);
}

static void write_unlisted(const struct view *view)
{
    const struct profile *profile = view->profile;
    uint64_t left = profile->cycles;
    for (size_t i = 0; i < profile->contexts.count; i++) {
        left -= MIN(profile->contexts.items[i].cycles, left);
    }
    if (left > 0) {
        page_paragraph(&view->page, "",
                       "The other %s cycles (%s) are in no listed context: they may be the "
                       "profiler's own, or of tasks that have ended.",
                       figure_count(left).text, figure_share(left, profile->cycles).text);
    }
}

static void write_caveat(const struct view *view, enum group_key key)
{
    const struct profile *profile = view->profile;
    if (key == GROUP_CONTEXT && profile->nodes.count == 0) {
        write_unlisted(view);
        page_paragraph(&view->page, "",
                       "This profile does not split a function's figures by context%s. 'cycspan "
                       "run' does.",
                       choice_filters(&view->options->rows) ? ", so no filter applies" : "");
    } else if (key == GROUP_LIBRARY) {
        page_paragraph(&view->page, "", "Libraries are inferred from %s.",
                       profile_knows_files(profile) ? "source paths"
                                                    : "names, since no file is known");
    }
}

void view_groups(const struct view *view)
{
    static const char *const kinds[] = {
        [GROUP_FILE] = "file", [GROUP_LIBRARY] = "library", [GROUP_CONTEXT] = "context"};
    const struct profile *profile = view->profile;
    enum group_key key = view->options->views.group;
    bool is_by_calls = profile_has_only_calls(profile);
    if (key == GROUP_FILE && !profile_knows_files(profile)) {
        view_lacks_lines(view, "files are");
        return;
    }
    if (key == GROUP_CONTEXT && (profile->contexts.count == 0 || is_by_calls)) {
        page_gap(&view->page);
        page_paragraph(&view->page, "",
                       "This profile does not tell tasks and handlers apart. 'cycspan run' and "
                       "the function hooks do.");
        return;
    }
    struct grouping grouping = {
        .view = view, .labels = ranking_labels(profile), .is_by_calls = is_by_calls};
    if (key != GROUP_CONTEXT) {
        add_rows(&grouping, key == GROUP_FILE);
    } else if (profile->nodes.count > 0) {
        add_nodes(&grouping);
    } else {
        add_bare_contexts(&grouping);
    }
    merge_members(&grouping);
    form_groups(&grouping);
    grouping.rest.whole = is_by_calls ? grouping.rest.whole : profile->cycles;
    write_groups(&grouping, kinds[key]);
    write_caveat(view, key);
    freeargv(grouping.labels);
    free(grouping.members.items);
    free(grouping.groups.items);
}
