/* SPDX-License-Identifier: MIT */
/* Chrome's trace events, for Perfetto. Slices begin and end by events of their own: a reader that
 * added a duration to a start in floating point could find a call outside its caller. */
#include "export/common/escape.h"
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/tools/stacks.h"
#include "export/tools/tools.h"
#include "support/arithmetic.h"
#include "support/put.h"
#include "support/text.h"

#include <stdlib.h>

#include <libiberty/libiberty.h>

enum {
    NOTES_TRACK = 1,
    ITERATION_TRACK,
    CPU_TRACK, /* which context runs */
    FIRST_CONTEXT_TRACK,
};

struct bar {
    const char *name;
    uint64_t track, start, end;
    uint32_t depth;
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    char **labels;
    bool has_rate;
    uint64_t hz;
    uint64_t process; /* each has its own time from 0 */
    uint64_t event_count;
    ARRAY(struct bar) open;
};

/* Leaves the event's object open. */
static void begin_event(struct writer *writer, const char *phase, uint64_t track, uint64_t cycles,
                        const char *name)
{
    FILE *stream = writer->stream;
    long double exact = (long double)cycles * NS_IN_A_SECOND / (long double)writer->hz + 0.5L;
    uint64_t ns = exact < (long double)INT64_MAX ? (uint64_t)exact : INT64_MAX;
    put_text(writer->event_count++ ? ",\n{\"ph\":\"" : "\n{\"ph\":\"", stream);
    put_text(phase, stream);
    put_count("\",\"pid\":", writer->process, stream);
    put_count(",\"tid\":", track, stream);
    put_count(",\"ts\":", ns / 1000, stream);
    put_count(ns % 1000 < 10 ? ".00" : (ns % 1000 < 100 ? ".0" : "."), ns % 1000, stream);
    put_text(",\"name\":", stream);
    escape_json(name, stream);
}

static void write_instant(struct writer *writer, uint64_t track, uint64_t cycles, const char *name)
{
    begin_event(writer, "i", track, cycles, name);
    put_text(",\"s\":\"t\"}", writer->stream);
}

static void write_name(struct writer *writer, const char *kind, uint64_t track, const char *name)
{
    begin_event(writer, "M", track, 0, kind);
    put_text(",\"args\":{\"name\":", writer->stream);
    escape_json(name, writer->stream);
    put_text("}}", writer->stream);
}

static void begin_process(struct writer *writer, const char *what)
{
    char *title = remarks_title(writer->profile);
    char *name = text_format("%s (%s%s)", what, title, writer->has_rate ? "" : "; 1 ns is a cycle");
    writer->process++;
    write_name(writer, "process_name", NOTES_TRACK, name);
    free(name);
    free(title);
}

/* Ends the bars that do not hold `next`; all of them if it is NULL. */
static void end_bars(struct writer *writer, const struct bar *next)
{
    for (; writer->open.count > 0; writer->open.count--) {
        const struct bar *top = &ARRAY_LAST(writer->open);
        if (next && next->track == top->track && next->depth > top->depth &&
            next->end <= top->end) {
            return;
        }
        begin_event(writer, "E", top->track, top->end, top->name);
        put_text("}", writer->stream);
    }
}

/* Bars come by track, and then in order of entry. Leaves the arguments open. */
static void begin_bar(struct writer *writer, struct bar bar)
{
    bar.end = MAX(bar.start, bar.end);
    end_bars(writer, &bar);
    *ARRAY_PUSH(writer->open) = bar;
    begin_event(writer, "B", bar.track, bar.start, bar.name);
    put_count(",\"args\":{\"cycles\":", bar.end - bar.start, writer->stream);
}

static void end_arguments(struct writer *writer, uint32_t function)
{
    const struct profile *profile = writer->profile;
    unsigned flags =
        function == PROFILE_NONE ? 0 : ranking_flags(profile, &profile->functions.items[function]);
    if (flags) {
        fprintf(writer->stream, ",\"flags\":\"%s\"", figure_flags(flags).text);
    }
    put_text("}}", writer->stream);
}

static int compare_slices(const void *left, const void *right)
{
    const struct profile_slice *a = *(const void *const *)left;
    const struct profile_slice *b = *(const void *const *)right;
    return a->context != b->context ? COMPARE(a->context, b->context) : COMPARE(a, b);
}

static void write_slice(struct writer *writer, const struct profile_slice *slice)
{
    const char *name =
        slice->function == PROFILE_NONE ? slice->label : writer->labels[slice->function];
    struct bar bar = {name ? name : PROFILE_ROW_UNTRACKED, FIRST_CONTEXT_TRACK + slice->context,
                      slice->start, slice->end, slice->depth};
    if (slice->is_mark) {
        end_bars(writer, &bar);
        write_instant(writer, bar.track, bar.start, bar.name);
    } else {
        begin_bar(writer, bar);
        put_count(",\"self_cycles\":", slice->self_cycles, writer->stream);
        end_arguments(writer, slice->function);
    }
}

static void write_slices(struct writer *writer, const struct profile_slice *slices, size_t count)
{
    ARRAY(const void *) order = {0};
    for (size_t i = 0; i < count; i++) {
        *ARRAY_PUSH(order) = &slices[i];
    }
    ARRAY_SORT(order, compare_slices);
    uint32_t context = PROFILE_NONE;
    for (size_t i = 0; i < count; i++) {
        const struct profile_slice *slice = order.items[i];
        if (slice->context != context) {
            context = slice->context;
            write_name(writer, "thread_name", FIRST_CONTEXT_TRACK + context,
                       writer->profile->contexts.items[context].name);
        }
        write_slice(writer, slice);
    }
    end_bars(writer, NULL);
    free(order.items);
}

static void write_turns(struct writer *writer, const struct profile_slice *turns, size_t count)
{
    const struct profile *profile = writer->profile;
    if (profile->contexts.count < 2 || count == 0) {
        return;
    }
    write_name(writer, "thread_name", CPU_TRACK, "[running]");
    for (size_t i = 0; i < count; i++) {
        begin_bar(writer, (struct bar){profile->contexts.items[turns[i].context].name, CPU_TRACK,
                                       turns[i].start, turns[i].end, 0});
        end_arguments(writer, PROFILE_NONE);
    }
}

static void write_run(struct writer *writer, struct remarks *remarks)
{
    const struct profile *profile = writer->profile;
    const struct profile_timeline *run = &profile->timeline;
    begin_process(writer, "The run");
    write_turns(writer, run->turns.items, run->turns.count);
    write_slices(writer, run->slices.items, run->slices.count);
    if (run->left_out > 0) {
        char *name = text_format("Slices of up to %s cycles are left out",
                                 figure_count(run->longest_left_out).text);
        begin_bar(writer, (struct bar){name, NOTES_TRACK, run->whole_until, profile->cycles, 0});
        end_arguments(writer, PROFILE_NONE);
        end_bars(writer, NULL);
        remarks_add(remarks,
                    "%s after cycle %s (%s in all). To see every call of a part of the run, use "
                    "--from, --until or --iteration.",
                    name, figure_count(run->whole_until).text, figure_count(run->left_out).text);
        free(name);
    }
}

static void write_iterations(struct writer *writer)
{
    const struct profile_loop *loop = &writer->profile->loop;
    for (size_t i = 0; i < loop->iterations.count; i++) {
        const struct profile_iteration *iteration = &loop->iterations.items[i];
        char *name = text_format("%s iteration, number %s", i ? "Typical" : "Worst",
                                 figure_count(iteration->number).text);
        begin_process(writer, name);
        free(name);
        write_name(writer, "thread_name", ITERATION_TRACK, "[iteration]");
        begin_bar(writer, (struct bar){"iteration", ITERATION_TRACK, 0, iteration->cycles, 0});
        end_arguments(writer, PROFILE_NONE);
        if (iteration->late_cycles) {
            begin_bar(writer, (struct bar){"late", ITERATION_TRACK, 0, iteration->late_cycles, 1});
            end_arguments(writer, PROFILE_NONE);
        }
        if (loop->budget_cycles) {
            write_instant(writer, ITERATION_TRACK, loop->budget_cycles, "end of the budget");
        }
        write_turns(writer, iteration->turns.items, iteration->turns.count);
        write_slices(writer, iteration->slices.items, iteration->slices.count);
    }
}

static void write_last_events(struct writer *writer)
{
    const struct profile_halt *halt = &writer->profile->halt;
    begin_process(writer, "The last events before the halt");
    write_name(writer, "thread_name", CPU_TRACK, "[events]");
    uint64_t span = halt->last_events.items[0].cycles_before;
    for (size_t i = 0; i < halt->last_events.count; i++) {
        const struct profile_last_event *event = &halt->last_events.items[i];
        char *name = text_format("%s: %s %s", event->context, event->kind, event->name);
        write_instant(writer, CPU_TRACK, span - MIN(span, event->cycles_before), name);
        free(name);
    }
}

/* With no order to show, each path is one bar: its callees lie side by side, the dearest first. */
static void write_sums(struct writer *writer, struct remarks *remarks)
{
    const struct profile *profile = writer->profile;
    struct tree tree = tree_make(profile, TREE_BY_CONTEXT);
    remarks_add(remarks, "This profile has no timeline, so the trace shows sums, in no order of "
                         "time. 'cycspan run --format trace' records one, as does CYSP_CFG_TRACE.");
    stacks_remark_on_tree(&tree, profile, remarks);
    begin_process(writer, "Sums, NOT in order of time");
    uint64_t *starts = xcalloc(tree.nodes.count + 1, sizeof *starts); /* by depth */
    for (size_t i = 0; i < tree.nodes.count; i++) {
        const struct tree_node *node = &tree.nodes.items[i];
        uint64_t track = FIRST_CONTEXT_TRACK + (tree.is_flat ? 0 : node->context);
        if (i == 0 || (node->depth == 0 && node->context != node[-1].context)) {
            write_name(writer, "thread_name", track,
                       tree.is_flat ? "functions" : profile->contexts.items[node->context].name);
            starts[0] = 0;
        }
        uint64_t start = starts[node->depth + 1] = starts[node->depth];
        starts[node->depth] += node->total_cycles;
        begin_bar(writer, (struct bar){writer->labels[node->function], track, start,
                                       starts[node->depth], node->depth});
        put_count(",\"self_cycles\":", node->self_cycles, writer->stream);
        if (node->calls) {
            put_count(",\"calls\":", node->calls, writer->stream);
        }
        end_arguments(writer, node->function);
    }
    end_bars(writer, NULL);
    free(starts);
    tree_free(&tree);
}

/* As an event, since Perfetto shows no other part of the file. */
static void write_remarks(struct writer *writer, const struct remarks *remarks)
{
    writer->process = 1;
    write_name(writer, "thread_name", NOTES_TRACK, "[notes]");
    begin_event(writer, "i", NOTES_TRACK, 0, "About this profile");
    put_text(",\"s\":\"t\",\"args\":{\"notes\":[", writer->stream);
    for (size_t i = 0; i < remarks->lines.count; i++) {
        put_text(i ? "," : "", writer->stream);
        escape_json(remarks->lines.items[i], writer->stream);
    }
    put_text("]}}", writer->stream);
}

bool trace_accepts(const struct profile *profile, const struct export_options *options,
                   struct error *error)
{
    (void)options;
    return !profile_has_only_calls(profile) || profile->loop.iterations.count > 0 ||
           error_set(error, "a trace needs cycles, and this profile has only calls: use --format "
                            "callgrind, pprof or csv");
}

void trace_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    bool has_rate = profile->time == PROFILE_TIME_ONE_RATE && profile->clock_hz > 0;
    struct writer writer = {.profile = profile,
                            .stream = stream,
                            .labels = ranking_labels(profile),
                            .hz = has_rate ? profile->clock_hz : NS_IN_A_SECOND,
                            .has_rate = has_rate};
    struct remarks remarks = remarks_of(profile, options, REMARKS_IN_FILE);
    if (!has_rate) {
        remarks_add(&remarks, "The clock had no one known rate, so 1 ns stands for a cycle.");
    }
    put_text("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", stream);
    if (profile->timeline.slices.count > 0) {
        write_run(&writer, &remarks);
    }
    write_iterations(&writer);
    if (writer.process == 0) {
        write_sums(&writer, &remarks);
    }
    if (profile->halt.last_events.count > 0) {
        write_last_events(&writer);
    }
    remarks_add_other_lists(&remarks, profile);
    write_remarks(&writer, &remarks);
    put_text("\n]}\n", stream);
    remarks_free(&remarks);
    free(writer.open.items);
    freeargv(writer.labels);
}
