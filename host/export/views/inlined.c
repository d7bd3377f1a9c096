/* SPDX-License-Identifier: MIT */
/* The function table as the source has it: inlined code is taken from its host, and has a row. */
#include "export/common/brief.h"
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/views/views.h"
#include "profile/library.h"
#include "support/hash.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

/* A row's total is its self cycles and those of all that is inlined in it. */
struct entry {
    struct profile_function row; /* first, so that a ranked row leads back to its entry */
    size_t last_address;         /* from 1: a function can be inlined in itself */
    uint32_t hosts, last_host, costliest_host;
    uint64_t last_host_cycles, costliest_cycles;
    UT_hash_handle hh;
};

struct shares {
    const struct view *view;
    struct entry *rows;         /* one for each of the profile's */
    struct entry *inlined;      /* by name */
    struct entry **by_location; /* NULL where it is the host's own */
};

static struct entry *entry_of(struct shares *shares, const struct profile_location *location)
{
    const struct profile_code *code = &shares->view->profile->code;
    struct entry *entry;
    HASH_FIND_STR(shares->inlined, location->inlined, entry);
    if (!entry) {
        entry = xcalloc(1, sizeof *entry);
        entry->row.name = location->inlined;
        entry->row.file = location->file == PROFILE_NONE ? NULL : code->files.items[location->file];
        HASH_ADD_KEYPTR(hh, shares->inlined, entry->row.name, strlen(entry->row.name), entry);
    }
    return entry;
}

/* Addresses come by row, so a host's are all together. */
static void add_to_total(struct entry *entry, const struct profile_address *address, unsigned flags)
{
    if (entry->hosts == 0 || entry->last_host != address->function) {
        entry->hosts++;
        entry->last_host = address->function;
        entry->last_host_cycles = 0;
    }
    entry->last_host_cycles += address->cycles;
    if (entry->last_host_cycles >= entry->costliest_cycles) {
        entry->costliest_cycles = entry->last_host_cycles;
        entry->costliest_host = address->function;
    }
    entry->row.total_cycles += address->cycles;
    entry->row.flags |= flags & ~(unsigned)PROFILE_OPEN;
}

static void move_cycles(struct shares *shares, size_t index)
{
    const struct profile_code *code = &shares->view->profile->code;
    const struct profile_address *address = &code->addresses.items[index];
    struct profile_function *host = &shares->rows[address->function].row;
    for (uint32_t at = address->location; at != PROFILE_NONE && shares->by_location[at];
         at = code->locations.items[at].inlined_at) {
        struct entry *entry = shares->by_location[at];
        if (at == address->location) {
            host->self_cycles -= MIN(address->cycles, host->self_cycles);
            entry->row.self_cycles += address->cycles;
        }
        if (entry->last_address != index + 1) {
            entry->last_address = index + 1;
            add_to_total(entry, address, host->flags);
        }
    }
}

static void write_rows(const struct view *view, const struct ranking *ranking, char **labels)
{
    const struct grid_heading headings[] = {
        {.text = "share"},
        {.text = "self", .dispensable = 1},
        {.text = "with inlined", .dispensable = view->options->rows.sort == SORT_TOTAL ? 0 : 2},
        GRID_FLAGS,
        GRID_FUNCTIONS("function"),
        {.text = "inlined", .is_text = true, .is_note = true},
    };
    uint64_t whole = view->profile->cycles;
    struct grid grid = GRID_WITH(headings);
    grid.name_room = GRID_WIDE_NAMES;
    for (size_t i = 0; i < ranking->shown; i++) {
        const struct entry *entry = (const struct entry *)ranking->rows.items[i].function;
        const struct profile_function *row = &entry->row;
        char *others = text_format(" and %u more", entry->hosts - 1);
        char *host = brief_name(labels[entry->costliest_host],
                                view->page.width ? view->page.width / 5 : SIZE_MAX);
        char *note =
            entry->hosts ? concat("in ", host, entry->hosts > 1 ? others : "", NULL) : NULL;
        grid_add_row(&grid, ink_of_share(row->self_cycles, whole),
                     GRID_CELLS(figure_share(row->self_cycles, whole).text,
                                figure_count(row->self_cycles).text,
                                figure_count(row->total_cycles).text,
                                GRID_IF(row->flags, figure_flags(row->flags)),
                                ranking->rows.items[i].label, note));
        free(note);
        free(host);
        free(others);
    }
    page_section(&view->page, "Self cycles, with inlined functions apart from their hosts");
    grid_flush(&grid, &view->page);
    ranking_write_left_out(ranking, whole, &view->page);
}

static void rank_and_write(const struct shares *shares)
{
    const struct view *view = shares->view;
    const struct profile *profile = view->profile;
    char **labels = ranking_labels(profile);
    const char *main_file = library_main_file(profile);
    struct ranking ranking = {0};
    for (size_t i = 0; i < profile->functions.count; i++) {
        ranking_offer(&ranking, view->options, &shares->rows[i].row, labels[i]);
    }
    for (struct entry *entry = shares->inlined; entry; entry = entry->hh.next) {
        struct profile_function *row = &entry->row;
        row->library = choice_filters(&view->options->rows)
                           ? library_infer(row->name, row->file, main_file)
                           : NULL;
        ranking_offer(&ranking, view->options, row, row->name);
        free(row->library);
    }
    ranking_order(&ranking, view->options);
    write_rows(view, &ranking, labels);
    ranking_free(&ranking);
    freeargv(labels);
}

void view_inlined(const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct profile_code *code = &profile->code;
    if (code->addresses.count == 0) {
        view_lacks_addresses(view);
        return;
    }
    if (code->locations.count == 0) {
        view_lacks_lines(view, "lines, and so no inlined functions, are");
        return;
    }
    struct shares shares = {view, xcalloc(profile->functions.count, sizeof(struct entry)), NULL,
                            xcalloc(code->locations.count, sizeof(struct entry *))};
    for (size_t i = 0; i < profile->functions.count; i++) {
        shares.rows[i].row = profile->functions.items[i];
        shares.rows[i].row.total_cycles = shares.rows[i].row.self_cycles;
    }
    for (size_t i = 0; i < code->locations.count; i++) {
        const struct profile_location *location = &code->locations.items[i];
        shares.by_location[i] = location->inlined ? entry_of(&shares, location) : NULL;
    }
    for (size_t i = 0; i < code->addresses.count; i++) {
        move_cycles(&shares, i);
    }
    rank_and_write(&shares);
    HASH_FREE_ALL(shares.inlined);
    free(shares.by_location);
    free(shares.rows);
}
