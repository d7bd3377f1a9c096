/* SPDX-License-Identifier: MIT */
/* speedscope's own format. Weighted stacks, unlike its events, claim no moments in time. */
#include "export/common/escape.h"
#include "export/tools/stacks.h"
#include "export/tools/tools.h"
#include "support/put.h"
#include "support/text.h"

#include <stdlib.h>

static void write_frames(const struct graph *graph, FILE *stream)
{
    put_text("\"shared\":{\"frames\":[", stream);
    for (size_t i = 0; i < graph->functions.count; i++) {
        const struct graph_function *frame = &graph->functions.items[i];
        put_text(i ? ",\n{\"name\":" : "\n{\"name\":", stream);
        escape_json(frame->label, stream);
        if (frame->row && frame->row->file) {
            put_text(",\"file\":", stream);
            escape_json(frame->row->file, stream);
            put_count(",\"line\":", frame->row->line, stream);
        }
        put_text("}", stream);
    }
    put_text("]}", stream);
}

static void write_samples(struct stacks *stacks, FILE *stream)
{
    ARRAY(uint64_t) weights = {0};
    put_text("\"samples\":[", stream);
    for (struct stack stack; stacks_next(stacks, &stack);) {
        if (stack.weight == 0) {
            continue;
        }
        put_count(weights.count ? ",\n[" : "\n[", stack.frames[0], stream);
        for (size_t i = 1; i < stack.depth; i++) {
            put_count(",", stack.frames[i], stream);
        }
        put_text("]", stream);
        *ARRAY_PUSH(weights) = stack.weight;
    }
    uint64_t total = 0;
    put_text("],\n\"weights\":[", stream);
    for (size_t i = 0; i < weights.count; i++) {
        put_count(i ? "," : "", weights.items[i], stream);
        total += weights.items[i];
    }
    put_count("],\n\"startValue\":0,\"endValue\":", total, stream);
    free(weights.items);
}

void speedscope_write(const struct profile *profile, const struct export_options *options,
                      FILE *stream)
{
    struct remarks remarks = remarks_of(profile, options, REMARKS_AS_WARNINGS);
    struct stacks stacks = stacks_make(profile, STACKS_UNDER_CONTEXTS, &remarks);
    char *title = remarks_title(profile);
    char *name = text_format("%s (sums, not in order of time)", title);
    put_text("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
             "\"exporter\":\"cycspan@" CYCSPAN_VERSION "\",\"name\":",
             stream);
    escape_json(name, stream);
    put_text(",\n", stream);
    write_frames(&stacks.graph, stream);
    put_text(",\n\"profiles\":[{\"type\":\"sampled\",\"unit\":\"none\",\"name\":", stream);
    escape_json(name, stream);
    put_text(",\n", stream);
    write_samples(&stacks, stream);
    put_text("}]}\n", stream);
    free(name);
    free(title);
    stacks_free(&stacks);
    remarks_free(&remarks);
}
