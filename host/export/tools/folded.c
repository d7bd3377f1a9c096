/* SPDX-License-Identifier: MIT */
/* Folded stacks, as flamegraph.pl reads them: `root;child;leaf weight`. */
#include "export/common/escape.h"
#include "export/tools/stacks.h"
#include "export/tools/tools.h"
#include "support/put.h"

#include <libiberty/libiberty.h>

void folded_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    struct remarks remarks = remarks_of(profile, options, REMARKS_AS_WARNINGS);
    struct stacks stacks = stacks_make(profile, STACKS_UNDER_CONTEXTS, &remarks);
    char **names = xcalloc(stacks.graph.functions.count + 1, sizeof *names);
    for (size_t i = 0; i < stacks.graph.functions.count; i++) {
        names[i] = escape_for_line(stacks.graph.functions.items[i].label, ";");
    }
    for (struct stack stack; stacks_next(&stacks, &stack);) {
        if (stack.weight == 0) {
            continue;
        }
        put_text(names[stack.frames[0]], stream);
        for (size_t i = 1; i < stack.depth; i++) {
            putc_unlocked(';', stream);
            put_text(names[stack.frames[i]], stream);
        }
        put_count(" ", stack.weight, stream);
        putc_unlocked('\n', stream);
    }
    freeargv(names);
    stacks_free(&stacks);
    remarks_free(&remarks);
}
