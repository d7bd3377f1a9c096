/* SPDX-License-Identifier: MIT */
/* One function, line by line. Inlined code is charged to the line that calls it. */
#include "export/common/figures.h"
#include "export/common/quotes.h"
#include "export/common/ranking.h"
#include "export/views/annotation.h"
#include "support/path.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    LINES_AROUND = 2,
    TAB_WIDTH = 4,
    LEAST_STALL_PERCENT = 5,
};

struct line {
    uint32_t file, number; /* PROFILE_NONE and 0 for code that has no line */
    const char *callee;
    struct profile_address cost;
};

struct lines {
    ARRAY(struct line) list;
};

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;
    if (a->callee != b->callee) {
        return strcmp(a->callee, b->callee);
    }
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->number, b->number);
}

static int compare_costs(const void *left, const void *right)
{
    int order = COMPARE(((const struct line *)right)->cost.cycles,
                        ((const struct line *)left)->cost.cycles);
    return order ? order : compare_lines(left, right);
}

static struct lines sum_lines(const struct annotation *annotation, bool is_by_callee)
{
    struct lines lines = {0};
    for (size_t i = 0; i < annotation->list.count; i++) {
        const struct annotated *item = &annotation->list.items[i];
        bool has_line =
            !is_by_callee && item->own && item->own->line && item->own->file != PROFILE_NONE;
        if (!is_by_callee || item->callee) {
            *ARRAY_PUSH(lines.list) = (struct line){
                has_line ? item->own->file : PROFILE_NONE, has_line ? item->own->line : 0,
                is_by_callee ? item->callee : NULL, *item->cost};
        }
    }
    ARRAY_SORT(lines.list, compare_lines);
    size_t kept = 0;
    for (size_t i = 0; i < lines.list.count; i++) {
        if (kept > 0 && compare_lines(&lines.list.items[kept - 1], &lines.list.items[i]) == 0) {
            profile_address_add(&lines.list.items[kept - 1].cost, &lines.list.items[i].cost);
        } else {
            lines.list.items[kept++] = lines.list.items[i];
        }
    }
    lines.list.count = kept;
    return lines;
}

static void keep_heaviest(struct lines *lines, const struct export_options *options,
                          struct ranking_part *cut)
{
    ARRAY_SORT(lines->list, compare_costs);
    for (size_t shown = ranking_limit(options, lines->list.count); lines->list.count > shown;) {
        ranking_count(cut, lines->list.items[--lines->list.count].cost.cycles);
    }
}

static struct grid begin_grid(const char *last_heading)
{
    const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "cycles", .dispensable = 1},
        {.text = "samples", .dispensable = 2},
        {.text = "main stall", .is_text = true, .dispensable = 2},
        {.text = "line"},
        {.text = last_heading,
         .is_text = true,
         .has_functions = strcmp(last_heading, "function") == 0},
    };
    struct grid grid = GRID_WITH(headings);
    grid.name_room = GRID_WIDEST_NAMES;
    return grid;
}

/* Such as "40% memory access"; NULL if no stall matters. */
static char *describe_main_stall(const struct profile_address *cost)
{
    enum profile_stall stall = profile_main_stall(cost);
    double percent = cost->cycles ? 100.0 * (double)cost->stalls[stall] / (double)cost->cycles : 0;
    return percent < LEAST_STALL_PERCENT
               ? NULL
               : text_format("%2.0f%% %s", percent, profile_stall_words(stall));
}

/* `cost` is NULL for a line that did not run. */
static void add_row(const struct annotation *annotation, const struct profile_address *cost,
                    uint32_t number, const char *text, struct grid *grid)
{
    char *line = number ? text_format("%" PRIu32, number) : NULL;
    if (!cost) {
        grid_add_row(grid, INK_DIM, GRID_CELLS(NULL, NULL, NULL, NULL, line, text));
        free(line);
        return;
    }
    uint64_t whole = annotation->sum.cycles;
    char *stall = describe_main_stall(cost);
    grid_add_row(grid, ink_of_share(cost->cycles, whole),
                 GRID_CELLS(figure_share(cost->cycles, whole).text, figure_count(cost->cycles).text,
                            GRID_IF(cost->samples, figure_count(cost->samples)), stall, line,
                            text));
    free(stall);
    free(line);
}

static const struct quoted_file *find_quoted(const struct quotes *quotes, const char *name)
{
    for (size_t i = 0; i < quotes->files.count; i++) {
        if (strcmp(quotes->files.items[i].name, name) == 0) {
            return &quotes->files.items[i];
        }
    }
    return NULL;
}

/* Under the folder that the user named; or else where it was built, and then under the current one.
 * `quotes` owns the result, and `path` gets where it was found. */
static const struct quoted_file *find_source(const struct view *view, const char *name,
                                             struct quotes *quotes, char **path)
{
    char *own_folder = xstrndup(name, path_shared_size(name, name));
    const char *named = view->options->views.source_folder;
    const char *folders[] = {named ? named : own_folder, named ? NULL : ".", NULL};
    const struct quoted_file *file = NULL;
    for (const char **folder = folders; *folder && !file; folder++) {
        quotes_free(quotes);
        *quotes = quotes_gather(view->profile, *folder);
        file = find_quoted(quotes, name);
        *path = file ? path_join(*folder, file->path) : NULL;
    }
    free(own_folder);
    return file;
}

static char *expand_tabs(const char *text)
{
    char *expanded = xmalloc(TAB_WIDTH * strlen(text) + 1);
    size_t size = 0;
    for (; *text; text++) {
        do {
            expanded[size++] = (char)(*text == '\t' ? ' ' : *text);
        } while (*text == '\t' && size % TAB_WIDTH != 0);
    }
    expanded[size] = '\0';
    return expanded;
}

struct listing {
    const struct annotation *annotation;
    const struct line *first, *end; /* of one file */
    bool is_whole; /* if not, a line between two may have run, and must not look as if it had not */
    uint32_t definition; /* the function's first line, or 0 if it is not in this file */
};

static bool is_near(const struct listing *listing, const struct line *next, uint64_t number)
{
    bool is_before_start = number < listing->definition && next->number >= listing->definition;
    return listing->is_whole &&
           (number == listing->definition ||
            (next > listing->first && number <= (uint64_t)next[-1].number + LINES_AROUND) ||
            (number + LINES_AROUND >= next->number && !is_before_start));
}

static void add_lines(const struct listing *listing, const struct quoted_file *file,
                      struct grid *grid)
{
    const struct quoted_line *quoted = file ? file->lines.items : NULL;
    size_t left = file ? file->lines.count : 0;
    uint32_t last = 0;
    for (const struct line *next = listing->first; next < listing->end;) {
        bool has_text = left > 0 && quoted->number <= next->number;
        uint32_t number = has_text ? quoted->number : next->number;
        if (number == next->number || is_near(listing, next, number)) {
            if (file && last && number > last + 1) {
                add_row(listing->annotation, NULL, 0, "...", grid);
            }
            char *text = expand_tabs(has_text ? quoted->text : "");
            add_row(listing->annotation, number == next->number ? &next->cost : NULL, number, text,
                    grid);
            free(text);
            last = number;
        }
        next += number == next->number;
        if (has_text) {
            quoted++, left--;
        }
    }
}

static void write_file(struct listing *listing)
{
    const struct view *view = listing->annotation->view;
    const struct profile_function *row = listing->annotation->row;
    const char *name = view->profile->code.files.items[listing->first->file];
    listing->definition = row && row->file && strcmp(row->file, name) == 0 ? row->line : 0;
    struct quotes quotes = {0};
    char *path = NULL;
    const struct quoted_file *file = find_source(view, name, &quotes, &path);
    struct grid grid = begin_grid(file ? "source" : "");
    add_lines(listing, file, &grid);
    page_section(&view->page, "By line, in %s", path ? path : name);
    grid_flush(&grid, &view->page);
    if (!file) {
        page_paragraph(
            &view->page, "",
            "The file, as it was built, was not found: --source DIR says where to look.");
    } else if (file->is_doubtful) {
        page_paragraph(&view->page, "Warning: ",
                       "the file seems to have changed since the build, so the text may be that "
                       "of other lines.");
    }
    quotes_free(&quotes);
    free(path);
}

static void write_callees(const struct annotation *annotation)
{
    const struct view *view = annotation->view;
    struct lines callees = sum_lines(annotation, true);
    struct ranking_rest rest = {.whole = annotation->sum.cycles};
    keep_heaviest(&callees, view->options, &rest.cut);
    if (callees.list.count > 0) {
        struct grid grid = begin_grid("function");
        for (size_t i = 0; i < callees.list.count; i++) {
            add_row(annotation, &callees.list.items[i].cost, 0, callees.list.items[i].callee,
                    &grid);
        }
        page_section(&view->page, "Inlined in those lines");
        grid_flush(&grid, &view->page);
        ranking_write_rest(&rest, "function", &view->page);
    }
    free(callees.list.items);
}

void annotation_write_source(const struct annotation *annotation)
{
    const struct view *view = annotation->view;
    struct lines lines = sum_lines(annotation, false);
    struct ranking_rest rest = {.whole = annotation->sum.cycles};
    uint64_t lineless = 0;
    if (lines.list.count > 0 && ARRAY_LAST(lines.list).file == PROFILE_NONE) {
        lineless = lines.list.items[--lines.list.count].cost.cycles;
    }
    keep_heaviest(&lines, view->options, &rest.cut);
    ARRAY_SORT(lines.list, compare_lines);
    for (size_t first = 0, end = 0; first < lines.list.count; first = end) {
        while (end < lines.list.count &&
               lines.list.items[end].file == lines.list.items[first].file) {
            end++;
        }
        write_file(&(struct listing){annotation, lines.list.items + first, lines.list.items + end,
                                     rest.cut.count == 0, 0});
    }
    ranking_write_rest(&rest, "line", &view->page);
    if (lines.list.count == 0) {
        view_lacks_lines(view, "lines of it are");
    } else if (lineless > 0) {
        page_paragraph(&view->page, "", "The compiler gave no line to code with %s cycles (%s).",
                       figure_count(lineless).text, figure_share(lineless, rest.whole).text);
    }
    write_callees(annotation);
    free(lines.list.items);
}
