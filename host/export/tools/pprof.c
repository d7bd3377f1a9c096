/* SPDX-License-Identifier: MIT */
/* pprof's gzipped protocol buffer. Messages that follow one another read as one, with their lists
 * joined: so each string, function and sample is sent alone, and none is kept. */
#include "export/common/figures.h"
#include "export/common/ranking.h"
#include "export/tools/position.h"
#include "export/tools/pprof.pb-c.h"
#include "export/tools/stacks.h"
#include "export/tools/tools.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>
#include <zlib.h>

enum {
    BLOCK_SIZE = 1 << 16,
    GZIP_WINDOW_BITS = 15 + 16,
    ZLIB_MEMORY_LEVEL = 8,
    MAPPING = 1,
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    z_stream zlib;
    ARRAY(uint8_t) packed;
    uint64_t string_count;
    struct stacks stacks;
    struct positions positions;
    uint64_t context_key, first_context_name, flags_key, first_flags_text;
};

/* A sample's values, or their names. */
struct values {
    size_t count;
    uint64_t numbers[PROFILE_MAX_EVENTS + 2];
    const char *names[PROFILE_MAX_EVENTS + 2];
};

static void compress_packed(struct writer *writer, int flush)
{
    uint8_t block[BLOCK_SIZE];
    writer->zlib.next_in = writer->packed.items;
    writer->zlib.avail_in = (uInt)writer->packed.count;
    do {
        writer->zlib.next_out = block;
        writer->zlib.avail_out = sizeof block;
        deflate(&writer->zlib, flush);
        fwrite(block, 1, sizeof block - writer->zlib.avail_out, writer->stream);
    } while (writer->zlib.avail_out == 0);
    writer->packed.count = 0;
}

static void send(struct writer *writer, Pprof__Profile *part)
{
    part->base.descriptor = &pprof__profile__descriptor;
    size_t needed = writer->packed.count + pprof__profile__get_packed_size(part);
    if (needed > writer->packed.capacity) {
        writer->packed.capacity = needed + BLOCK_SIZE;
        writer->packed.items = xrealloc(writer->packed.items, writer->packed.capacity);
    }
    writer->packed.count += pprof__profile__pack(part, writer->packed.items + writer->packed.count);
    if (writer->packed.count >= BLOCK_SIZE) {
        compress_packed(writer, Z_NO_FLUSH);
    }
}

/* Gives its index. The first is empty, and stands for NULL. */
static uint64_t send_string(struct writer *writer, const char *text)
{
    if (!text) {
        return 0;
    }
    char *printable = text_printable(text);
    send(writer, &(Pprof__Profile){.n_strings = 1, .strings = &printable});
    free(printable);
    return writer->string_count++;
}

static void add_value(struct values *values, const char *name, uint64_t number)
{
    values->names[values->count] = name;
    values->numbers[values->count++] = number;
}

/* Events are known by function, so only flat stacks can carry them. */
static struct values values_of(const struct writer *writer, const struct profile_function *row)
{
    const struct profile *profile = writer->profile;
    struct values values = {0};
    if (profile->source == PROFILE_SAMPLED && !writer->stacks.weighs_calls) {
        add_value(&values, "samples", row->samples);
    } else {
        add_value(&values, "calls", row->calls);
    }
    for (size_t i = 0; writer->stacks.is_flat && i < profile->events.count; i++) {
        if (profile->events.items[i].available) {
            add_value(&values, profile->events.items[i].name,
                      row->events ? row->events[i].self : 0);
        }
    }
    if (!writer->stacks.weighs_calls) {
        add_value(&values, "cycles", row->self_cycles);
    }
    return values;
}

static void send_header(struct writer *writer, const struct remarks *remarks)
{
    send_string(writer, "");
    struct values values = values_of(writer, &(struct profile_function){0});
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.unit = send_string(writer, "count");
    for (size_t i = 0; i < values.count; i++) {
        type.type = send_string(writer, values.names[i]);
        send(writer,
             &(Pprof__Profile){.n_sample_types = 1, .sample_types = &(Pprof__ValueType *){&type}});
    }
    send(writer, &(Pprof__Profile){.default_sample_type = type.type});

    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING;
    mapping.memory_limit = UINT64_MAX;
    mapping.filename = send_string(writer, writer->profile->firmware);
    mapping.build_id = send_string(writer, writer->profile->build);
    mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = true;
    send(writer, &(Pprof__Profile){.n_mappings = 1, .mappings = &(Pprof__Mapping *){&mapping}});

    for (size_t i = 0; i < remarks->lines.count; i++) {
        uint64_t comment = send_string(writer, remarks->lines.items[i]);
        send(writer, &(Pprof__Profile){.n_comments = 1, .comments = &comment});
    }
}

static void send_label_texts(struct writer *writer)
{
    writer->context_key = send_string(writer, "context");
    writer->first_context_name = writer->string_count;
    for (size_t i = 0; i < writer->profile->contexts.count; i++) {
        send_string(writer, writer->profile->contexts.items[i].name);
    }
    writer->flags_key = send_string(writer, "flags");
    writer->first_flags_text = writer->string_count;
    for (unsigned flags = 0; flags < 2 * PROFILE_ESTIMATE; flags++) {
        send_string(writer, figure_flags(flags).text);
    }
}

static void send_location(struct writer *writer, uint64_t id, uint32_t frame, uint64_t address,
                          uint32_t line_number)
{
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = frame + 1;
    line.line = line_number;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping_id = MAPPING;
    location.address = address;
    location.line = &line;
    send(writer, &(Pprof__Profile){.n_locations = 1, .locations = &(Pprof__Location *){&location}});
}

static const char *file_of(const struct writer *writer, uint32_t frame)
{
    const struct profile_function *row = writer->stacks.graph.functions.items[frame].row;
    return row ? position_file(&writer->positions, row, frame) : NULL;
}

/* With no system name, pprof does not shorten a name, which would merge C++ overloads. */
static void send_frame(struct writer *writer, uint32_t index)
{
    const struct graph_function *frame = &writer->stacks.graph.functions.items[index];
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = index + 1;
    function.name = send_string(writer, frame->label);
    function.filename = send_string(writer, file_of(writer, index));
    function.start_line = frame->row ? frame->row->line : 0;
    send(writer, &(Pprof__Profile){.n_functions = 1, .functions = &(Pprof__Function *){&function}});
    send_location(writer, function.id, index, frame->address, (uint32_t)function.start_line);
}

/* `place` is the innermost location, and `figures` has the sample's own. */
static void send_sample(struct writer *writer, const struct stack *stack, uint64_t place,
                        const struct profile_function *figures)
{
    uint64_t ids[COUNT_OF(stack->frames)];
    ids[0] = place;
    for (size_t i = 1; i < stack->depth; i++) {
        ids[i] = stack->frames[stack->depth - 1 - i] + 1;
    }
    Pprof__Label context = PPROF__LABEL__INIT;
    context.key = writer->context_key;
    context.text = writer->first_context_name + stack->context;
    Pprof__Label flags = PPROF__LABEL__INIT;
    flags.key = writer->flags_key;
    flags.text = writer->first_flags_text + figures->flags;
    Pprof__Label *labels[] = {&context, &flags};
    bool has_context = stack->context != PROFILE_NONE;

    struct values values = values_of(writer, figures);
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_location_ids = stack->depth;
    sample.location_ids = ids;
    sample.n_values = values.count;
    sample.values = values.numbers;
    sample.n_labels = (size_t)has_context + (figures->flags != 0);
    sample.labels = &labels[!has_context];
    send(writer, &(Pprof__Profile){.n_samples = 1, .samples = &(Pprof__Sample *){&sample}});
}

/* Cycles are known by call path and by address, but not by both. So only a flat stack is split. */
static void send_stack(struct writer *writer, const struct stack *stack)
{
    const struct profile *profile = writer->profile;
    uint32_t leaf = stack->frames[stack->depth - 1];
    const struct profile_function *row = writer->stacks.graph.functions.items[leaf].row;
    struct profile_function figures = {.calls = stack->calls,
                                       .self_cycles = stack->weight,
                                       .samples = row && writer->stacks.is_flat ? row->samples : 0,
                                       .events = row ? row->events : NULL,
                                       .flags = row ? ranking_flags(profile, row) : 0};
    size_t count = 0;
    const struct profile_address *addresses =
        writer->stacks.is_flat ? profile_code_of(&profile->code, leaf, &count) : NULL;
    if (count == 0) {
        send_sample(writer, stack, leaf + 1, &figures);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t id = writer->stacks.graph.functions.count + 1 +
                      (uint64_t)(&addresses[i] - profile->code.addresses.items);
        send_location(writer, id, leaf, addresses[i].address,
                      position_line(&writer->positions, &addresses[i], file_of(writer, leaf)));
        figures.self_cycles = addresses[i].cycles;
        figures.samples = addresses[i].samples;
        send_sample(writer, stack, id, &figures);
        figures = (struct profile_function){.flags = figures.flags};
    }
}

bool pprof_accepts(const struct profile *profile, const struct export_options *options,
                   struct error *error)
{
    (void)options;
    return profile->cycles <= INT64_MAX ||
           error_set(error, "pprof cannot hold 2^63 cycles or more: use --format callgrind");
}

void pprof_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    struct remarks remarks = remarks_of(profile, options, REMARKS_IN_FILE);
    struct writer writer = {.profile = profile,
                            .stream = stream,
                            .stacks = stacks_make(profile, STACKS_PLAIN, &remarks),
                            .positions = positions_make(profile)};
    if (deflateInit2(&writer.zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        xmalloc_failed(BLOCK_SIZE);
    }
    send_header(&writer, &remarks);
    send_label_texts(&writer);
    for (uint32_t i = 0; i < writer.stacks.graph.functions.count; i++) {
        send_frame(&writer, i);
    }
    for (struct stack stack; stacks_next(&writer.stacks, &stack);) {
        send_stack(&writer, &stack);
    }
    compress_packed(&writer, Z_FINISH);
    deflateEnd(&writer.zlib);
    free(writer.packed.items);
    positions_free(&writer.positions);
    stacks_free(&writer.stacks);
    remarks_free(&remarks);
}
