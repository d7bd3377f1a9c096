/* SPDX-License-Identifier: MIT */
/* One function, instruction by instruction. */
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/views/annotation.h"
#include "profile/choose.h"
#include "support/text.h"
#include "symbols/disassembly.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

/* `inlined` is the function's name, or NULL if it is the address's row. */
static void add_if_inside(struct annotation *annotation, const struct profile_address *address,
                          const char *inlined)
{
    const struct profile_location *locations = annotation->view->profile->code.locations.items;
    struct annotated item = {.cost = address};
    for (uint32_t at = address->location; at != PROFILE_NONE && !item.own;
         at = locations[at].inlined_at) {
        const char *name = locations[at].inlined;
        if (name ? inlined && strcmp(name, inlined) == 0 : !inlined) {
            item.own = &locations[at];
        } else {
            item.callee = name;
        }
    }
    if (item.own || !inlined) {
        *ARRAY_PUSH(annotation->list) = item;
        profile_address_add(&annotation->sum, address);
    }
}

/* Such as "+2 branch refill": each reason that applies, costliest first, as `measure` gives it. */
static char *describe_stalls(const struct profile_address *cost, const char *sign, uint64_t whole,
                             struct figure (*measure)(uint64_t part, uint64_t whole))
{
    struct profile_address left = *cost;
    char *text = NULL;
    for (enum profile_stall stall; left.stalls[stall = profile_main_stall(&left)] > 0;
         left.stalls[stall] = 0) {
        text = reconcat(text, text ? text : "", text ? ", " : "", sign,
                        measure(left.stalls[stall], whole).text, " ", profile_stall_words(stall),
                        NULL);
    }
    return text;
}

static char *describe_run(const struct profile_address *cost)
{
    char *text = describe_stalls(cost, "+", cost->executions, figure_ratio);
    if (cost->overlapped) {
        text = reconcat(text, text ? text : "", text ? ", -" : "-",
                        figure_ratio(cost->overlapped, cost->executions).text, " overlapped", NULL);
    }
    return text;
}

static void add_instruction(const struct annotation *annotation, const struct annotated *item,
                            const char *text, struct grid *grid)
{
    const struct profile_address *cost = item->cost;
    uint64_t whole = annotation->sum.cycles;
    char *place = text_format("%" PRIx64, cost->address);
    char *stalls = describe_run(cost);
    char *line = item->own && item->own->line ? text_format("%" PRIu32, item->own->line) : NULL;
    grid_add_row(grid, ink_of_share(cost->cycles, whole),
                 GRID_CELLS(figure_share(cost->cycles, whole).text, figure_count(cost->cycles).text,
                            GRID_IF(cost->samples, figure_count(cost->samples)),
                            GRID_IF(!cost->samples, figure_count(cost->executions)), item->callee,
                            line, place, text, stalls));
    free(line);
    free(stalls);
    free(place);
}

/* Each item's instruction, or NULL. Returns NULL, and why, if none can be known. */
static char **read_instructions(const struct annotation *annotation, struct error *why)
{
    const struct profile *profile = annotation->view->profile;
    const struct image *image = annotation->view->options->image;
    const struct profile_address *first = annotation->list.items[0].cost;
    const struct image_function *host = image ? image_function_at(image, first->address) : NULL;
    if (!image || (host ? host->address : 0) != profile->functions.items[first->function].address) {
        error_set(why, "With the --elf that ran, each instruction is shown too.");
        return NULL;
    }
    size_t count = annotation->list.count;
    uint64_t *addresses = xcalloc(count, sizeof *addresses);
    char **texts = xcalloc(count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        addresses[i] = annotation->list.items[i].cost->address;
    }
    if (!disassemble(image, addresses, count, annotation->row && !first->samples, texts, why)) {
        free(texts);
        texts = NULL;
    }
    free(addresses);
    return texts;
}

static void write_instructions(const struct annotation *annotation)
{
    const struct view *view = annotation->view;
    struct error why;
    char **texts = read_instructions(annotation, &why);
    const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "cycles", .dispensable = 2},
        {.text = "samples", .dispensable = 1},
        {.text = "runs", .dispensable = 3},
        {.text = "inlined", .is_text = true, .dispensable = 4},
        {.text = "line", .dispensable = 1},
        {.text = "address"},
        {.text = "instruction", .is_text = true},
        {.text = "stalls in a run", .is_text = true, .is_note = true},
    };
    size_t count = annotation->list.count;
    uint64_t *weights = xcalloc(count, sizeof *weights);
    for (size_t i = 0; i < count; i++) {
        weights[i] = annotation->list.items[i].cost->cycles;
    }
    struct ranking_rest rest = {.whole = annotation->sum.cycles};
    bool *is_shown = ranking_heaviest(view->options, weights, count, &rest.cut);
    struct grid grid = GRID_WITH(headings);
    grid.name_room = GRID_WIDEST_NAMES;
    for (size_t i = 0; i < count; i++) {
        if (is_shown[i] && grid_has_rows(&grid) && !is_shown[i - 1]) {
            grid_add_row(&grid, INK_DIM,
                         GRID_CELLS(NULL, NULL, NULL, NULL, NULL, NULL, "...", NULL, NULL));
        }
        if (is_shown[i]) {
            add_instruction(annotation, &annotation->list.items[i],
                            texts && !texts[i] ? "?"
                            : texts            ? texts[i]
                                               : NULL,
                            &grid);
        }
        free(texts ? texts[i] : NULL);
    }
    page_section(&view->page, "By instruction");
    grid_flush(&grid, &view->page);
    ranking_write_rest(&rest, "instruction", &view->page);
    if (!texts) {
        page_paragraph(&view->page, "", "%s", why.text);
    }
    free(texts);
    free(is_shown);
    free(weights);
}

static void write_costs(const struct annotation *annotation)
{
    const struct page *page = &annotation->view->page;
    const struct profile_address *sum = &annotation->sum;
    char *stalls = describe_stalls(sum, "", sum->cycles, figure_share);
    if (sum->executions) {
        page_paragraph(page, "", "Its own cycles: %s issuing %s instruction%s%s%s.",
                       figure_share(sum->executions - sum->overlapped, sum->cycles).text,
                       figure_count(sum->executions).text, figure_plural(sum->executions),
                       stalls ? ", " : "", stalls ? stalls : "");
    } else {
        page_paragraph(page, "",
                       "Samples do not tell why an instruction was slow, and may land on the one "
                       "after it.");
    }
    free(stalls);
    if (annotation->row && annotation->row->self_cycles > sum->cycles) {
        page_paragraph(page, "", "%s of its self cycles have no address, and are left out.",
                       figure_count(annotation->row->self_cycles - sum->cycles).text);
    }
    annotation_write_source(annotation);
    write_instructions(annotation);
}

static void annotate_row(const struct view *view, uint32_t index)
{
    const struct profile *profile = view->profile;
    struct annotation annotation = {.view = view, .row = &profile->functions.items[index]};
    size_t count = 0;
    const struct profile_address *addresses = profile_code_of(&profile->code, index, &count);
    for (size_t i = 0; i < count; i++) {
        add_if_inside(&annotation, &addresses[i], NULL);
    }
    char **labels = ranking_labels(profile);
    page_section(&view->page, "%s", labels[index]);
    freeargv(labels);
    ranking_write_summary(profile, annotation.row, &view->page);
    if (profile->code.addresses.count == 0) {
        view_lacks_addresses(view);
    } else if (count == 0) {
        page_paragraph(&view->page, "", "It ran no instruction.");
    } else {
        write_costs(&annotation);
    }
    free(annotation.list.items);
}

static void annotate_inlined(const struct view *view, const char *name)
{
    const struct profile *profile = view->profile;
    struct annotation annotation = {.view = view};
    for (size_t i = 0; i < profile->code.addresses.count; i++) {
        add_if_inside(&annotation, &profile->code.addresses.items[i], name);
    }
    size_t hosts = 0;
    unsigned flags = 0;
    for (size_t i = 0; i < annotation.list.count; i++) {
        uint32_t host = annotation.list.items[i].cost->function;
        hosts += i == 0 || host != annotation.list.items[i - 1].cost->function;
        flags |= profile->functions.items[host].flags & ~(unsigned)PROFILE_OPEN;
    }
    page_section(&view->page, "%s, where it is inlined", name);
    page_paragraph(&view->page, "", "%s cycles (%s) in %zu function%s%s%s.",
                   figure_count(annotation.sum.cycles).text,
                   figure_share(annotation.sum.cycles, profile->cycles).text, hosts,
                   figure_plural(hosts), flags ? "; flags: " : "", figure_flags(flags).text);
    if (hosts) {
        write_costs(&annotation);
    }
    free(annotation.list.items);
}

bool view_annotate(const struct view *view, struct error *error)
{
    const struct profile *profile = view->profile;
    const struct profile_code *code = &profile->code;
    struct choice choice = {.typed = view->options->views.annotate};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        choice_offer(&choice, row->name, row->file, row->address, i);
    }
    for (size_t i = 0; i < code->locations.count; i++) {
        const struct profile_location *location = &code->locations.items[i];
        if (location->inlined) {
            choice_offer_inlined(
                &choice, location->inlined,
                location->file == PROFILE_NONE ? NULL : code->files.items[location->file], i);
        }
    }
    bool is_found = choice_finish(&choice, "--annotate", error);
    for (size_t i = 0; view->page.stream && i < choice.candidates.count; i++) {
        const struct choice_candidate *chosen = &choice.candidates.items[i];
        if (chosen->is_inlined) {
            annotate_inlined(view, chosen->name);
        } else {
            annotate_row(view, (uint32_t)chosen->index);
        }
    }
    free(choice.candidates.items);
    return is_found;
}
