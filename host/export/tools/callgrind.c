/* SPDX-License-Identifier: MIT */
/* The format of Valgrind's Callgrind, version 1, for KCachegrind and callgrind_annotate. */
#include "export/common/escape.h"
#include "export/tools/position.h"
#include "export/tools/stacks.h"
#include "export/tools/tools.h"
#include "support/put.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

struct writer {
    const struct profile *profile;
    FILE *stream;
    struct tree tree;
    struct graph graph;
    struct positions positions;
    const char **files;
    char *folder; /* the current one, or NULL */
    bool *is_introduced;
    /* Calls have only one cost, and a viewer would show any other as 0. So the number of calls and
     * the hardware events are further costs only in a profile whose calls are not shown. */
    bool shows_calls;
    bool weighs_calls; /* since no function was timed */
};

static void write_name(const char *before, const char *name, FILE *stream)
{
    char *text = escape_for_line(*name ? name : "???", "");
    put_text(before, stream);
    put_text(text, stream);
    putc_unlocked('\n', stream);
    free(text);
}

/* callgrind_annotate drops the current folder from a function's file but not from a callee's, and
 * would take each function under it for two. */
static const char *from_folder(const char *folder, const char *file)
{
    size_t size = folder ? strlen(folder) : 0;
    return size && strncmp(file, folder, size) == 0 && file[size] == '/' ? file + size + 1 : file;
}

/* Every name follows its number, so none can be taken for one. A file's number is its function's.
 */
static void write_function(struct writer *writer, uint32_t function, bool is_callee)
{
    const char *keys[2][2] = {{"\nfl=(", "fn=("}, {"cfl=(", "cfn=("}};
    const char *file = writer->files[function];
    const char *names[] = {file ? from_folder(writer->folder, file) : "???",
                           writer->graph.functions.items[function].label};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        put_count(keys[is_callee][i], function + 1, writer->stream);
        if (writer->is_introduced[function]) {
            put_text(")\n", writer->stream);
        } else {
            write_name(") ", names[i], writer->stream);
        }
    }
    writer->is_introduced[function] = true;
}

static void write_position(const struct writer *writer, uint64_t address, uint32_t line)
{
    fprintf(writer->stream, "0x%" PRIx64, address);
    put_count(" ", line, writer->stream);
}

static void write_entry_position(const struct writer *writer, uint32_t index)
{
    const struct graph_function *function = &writer->graph.functions.items[index];
    write_position(writer, function->address, function->row ? function->row->line : 0);
}

static bool has_calls_as_cost(const struct writer *writer)
{
    return !writer->shows_calls && writer->profile->source != PROFILE_SAMPLED;
}

static void write_row_costs(const struct writer *writer, const struct profile_function *row,
                            uint64_t cycles)
{
    const struct profile *profile = writer->profile;
    put_count(" ", writer->weighs_calls ? row->calls : cycles, writer->stream);
    if (has_calls_as_cost(writer)) {
        put_count(" ", row->calls, writer->stream);
    }
    for (size_t i = 0; !writer->shows_calls && i < profile->events.count; i++) {
        if (profile->events.items[i].available) {
            put_count(" ", row->events ? row->events[i].self : 0, writer->stream);
        }
    }
    putc_unlocked('\n', writer->stream);
}

static void write_self(const struct writer *writer, uint32_t function)
{
    const struct profile_function *row = &writer->profile->functions.items[function];
    size_t count = 0;
    const struct profile_address *addresses =
        profile_code_of(&writer->profile->code, function, &count);
    count = writer->weighs_calls ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        write_position(writer, addresses[i].address,
                       position_line(&writer->positions, &addresses[i], writer->files[function]));
        put_count(" ", addresses[i].cycles, writer->stream);
        putc_unlocked('\n', writer->stream);
    }
    if (count == 0 || !writer->shows_calls) {
        write_entry_position(writer, function);
        write_row_costs(writer, row, count ? 0 : row->self_cycles);
    }
}

/* With `calls=0` a reader would take the next line for a self cost. */
static void write_call(struct writer *writer, const struct graph_edge *edge)
{
    write_function(writer, edge->callee, true);
    put_count("calls=", MAX(edge->calls, 1), writer->stream);
    putc_unlocked(' ', writer->stream);
    write_entry_position(writer, edge->callee);
    putc_unlocked('\n', writer->stream);
    write_entry_position(writer, edge->caller);
    put_count(" ", writer->weighs_calls ? edge->calls : edge->outer_cycles, writer->stream);
    putc_unlocked('\n', writer->stream);
}

/* Readers sum a called function's inclusive cost from its calls. So one that is also entered by no
 * call, as a handler is, needs a caller for those entries. */
static void add_entry_calls(struct writer *writer)
{
    struct graph *graph = &writer->graph;
    uint32_t caller = (uint32_t)graph->functions.count;
    bool *is_called = xcalloc(caller, sizeof *is_called);
    for (size_t i = 0; i < graph->edges.count; i++) {
        is_called[graph->edges.items[i].callee] = true;
    }
    const struct tree_node *nodes = writer->tree.nodes.items;
    for (uint32_t i = 0; i < writer->tree.nodes.count; i = nodes[i].end) {
        if (is_called[nodes[i].function]) {
            *ARRAY_PUSH(graph->edges) = (struct graph_edge){.caller = caller,
                                                            .callee = nodes[i].function,
                                                            .calls = nodes[i].calls,
                                                            .outer_cycles = nodes[i].total_cycles};
        }
    }
    if (graph->edges.count > 0 && ARRAY_LAST(graph->edges).caller == caller) {
        ARRAY_PUSH(graph->functions)->label = xstrdup("[no caller]");
    }
    free(is_called);
}

static void write_event_names(const struct writer *writer)
{
    const struct profile *profile = writer->profile;
    put_text(writer->weighs_calls ? "events: Calls" : "events: Cycles", writer->stream);
    if (has_calls_as_cost(writer)) {
        put_text(" Calls", writer->stream);
    }
    for (size_t i = 0; !writer->shows_calls && i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (event->available) {
            put_text(isalpha((unsigned char)event->name[0]) ? " " : " event_", writer->stream);
        }
        for (const char *at = event->name; event->available && *at; at++) {
            putc_unlocked(isalnum((unsigned char)*at) ? *at : '_', writer->stream);
        }
    }
    putc_unlocked('\n', writer->stream);
}

/* Without it, callgrind_annotate gives shares of the sum of its rows, even of inclusive ones. */
static void write_summary(const struct writer *writer)
{
    const struct profile *profile = writer->profile;
    struct profile_event_count events[PROFILE_MAX_EVENTS] = {0};
    struct profile_function sum = {.events = events};
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        sum.calls += row->calls;
        sum.self_cycles += row->self_cycles;
        for (size_t event = 0; row->events && event < profile->events.count; event++) {
            events[event].self += row->events[event].self;
        }
    }
    put_text("summary:", writer->stream);
    write_row_costs(writer, &sum, sum.self_cycles);
}

static void write_header(const struct writer *writer, const struct remarks *remarks)
{
    const char *firmware = writer->profile->firmware;
    put_text("# callgrind format\nversion: 1\ncreator: cycspan " CYCSPAN_VERSION "\n",
             writer->stream);
    write_name("cmd: ", firmware ? firmware : "", writer->stream);
    for (size_t i = 0; i < remarks->lines.count; i++) {
        fprintf(writer->stream, "desc: Note: %s\n", remarks->lines.items[i]);
    }
    put_text("positions: instr line\n", writer->stream);
    write_event_names(writer);
    write_summary(writer);
    write_name("\nob=(1) ", firmware ? firmware : "", writer->stream);
}

static void write_body(struct writer *writer)
{
    const struct graph *graph = &writer->graph;
    size_t edge = 0;
    for (uint32_t i = 0; i < graph->functions.count; i++) {
        const struct profile_function *row = graph->functions.items[i].row;
        if (!row && !writer->shows_calls) {
            continue;
        }
        write_function(writer, i, false);
        if (row) {
            write_self(writer, i);
        }
        while (writer->shows_calls && edge < graph->edges.count &&
               graph->edges.items[edge].caller == i) {
            write_call(writer, &graph->edges.items[edge++]);
        }
    }
}

void callgrind_write(const struct profile *profile, const struct export_options *options,
                     FILE *stream)
{
    struct writer writer = {.profile = profile,
                            .stream = stream,
                            .weighs_calls = profile_has_only_calls(profile),
                            .tree = tree_make(profile, TREE_MERGED),
                            .graph = graph_make(profile),
                            .positions = positions_make(profile)};
    writer.shows_calls = writer.graph.has_cycles || writer.weighs_calls;
    if (writer.graph.has_cycles) {
        add_entry_calls(&writer);
    }
    writer.is_introduced = xcalloc(writer.graph.functions.count, sizeof *writer.is_introduced);
    writer.files = xcalloc(writer.graph.functions.count, sizeof *writer.files);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        writer.files[i] = position_file(&writer.positions, &profile->functions.items[i], i);
    }
    writer.folder = get_current_dir_name();
    struct remarks remarks = remarks_of(profile, options, REMARKS_IN_FILE);
    stacks_remark_on_tree(&writer.tree, profile, &remarks);
    remarks_add_other_lists(&remarks, profile);
    write_header(&writer, &remarks);
    write_body(&writer);

    remarks_free(&remarks);
    free(writer.folder);
    free(writer.files);
    free(writer.is_introduced);
    positions_free(&writer.positions);
    graph_free(&writer.graph);
    tree_free(&writer.tree);
}
