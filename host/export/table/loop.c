/* SPDX-License-Identifier: MIT */
/* Sets the worst iteration beside the typical one, and says where the extra time went. */
#include "export/table/loop.h"

#include "export/common/figures.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <libiberty/libiberty.h>

enum {
    MOST_CAUSES_SHOWN = 8,
    MOST_MARKS_SHOWN = 8
};

/* Causes that are one story: a late start, another context, or a function of the loop's own. */
struct story {
    const struct profile_cause *lead; /* its dearest cause */
    int64_t extra;
    uint64_t runs, typical_runs; /* of a handler */
};

static const char *name_of(const struct profile *profile, const struct profile_cause *cause)
{
    return cause->label ? cause->label : profile->functions.items[cause->function].name;
}

static bool is_overhead(const struct profile *profile, const struct profile_cause *cause)
{
    const char *name = name_of(profile, cause);
    return !cause->label &&
           (strcmp(name, PROFILE_ROW_PROFILER) == 0 || strcmp(name, PROFILE_ROW_EXCEPTION) == 0);
}

static struct story find_main_story(const struct profile *profile)
{
    const struct profile_loop *loop = &profile->loop;
    size_t late = profile->contexts.count;
    struct story *stories = xcalloc(late + 1, sizeof *stories);
    for (size_t i = 0; i < loop->causes.count; i++) {
        const struct profile_cause *cause = &loop->causes.items[i];
        struct story *story = &stories[cause->before_start ? late : cause->context];
        story->extra = (int64_t)((uint64_t)story->extra + cause->cycles - cause->typical_cycles);
        if (!is_overhead(profile, cause)) {
            story->lead = story->lead ? story->lead : cause;
            story->runs += cause->caller == PROFILE_NONE ? cause->calls : 0;
            story->typical_runs += cause->caller == PROFILE_NONE ? cause->typical_calls : 0;
        }
    }
    struct story main = {0};
    for (size_t i = 0; i <= late; i++) {
        main = stories[i].lead && stories[i].extra > main.extra ? stories[i] : main;
    }
    free(stories);
    return main;
}

/* A cause sums the calls from every caller, and keeps the caller of the dearest. */
static char *describe_caller(const struct profile *profile, const struct profile_cause *lead)
{
    if (lead->caller == PROFILE_NONE) {
        return xstrdup("");
    }
    const struct profile_iteration *worst = profile->loop.iterations.items;
    bool has_others = false;
    for (size_t i = 0; i < worst->slices.count; i++) {
        const struct profile_slice *slice = &worst->slices.items[i];
        has_others |= slice->context == lead->context && slice->function == lead->function &&
                      (!lead->label || (slice->label && strcmp(slice->label, lead->label) == 0)) &&
                      slice->caller != lead->caller;
    }
    return text_format(has_others ? " (the longest from %s)" : " from %s",
                       profile->functions.items[lead->caller].name);
}

static char *describe_own_function(const struct profile *profile, const struct profile_cause *lead)
{
    const char *name = name_of(profile, lead);
    struct figure extra = figure_count((uint64_t)profile_cause_extra(lead));
    char *caller = describe_caller(profile, lead);
    char *text;
    if (!lead->typical_calls && !lead->typical_cycles) {
        text =
            text_format("%s ran%s, which it does not in a typical iteration, and took %s cycles.",
                        name, caller, extra.text);
    } else if (lead->calls > lead->typical_calls) {
        text = text_format("%s was called %s times%s, against %s, and took %s cycles more.", name,
                           figure_count(lead->calls).text, caller,
                           figure_count(lead->typical_calls).text, extra.text);
    } else {
        text = text_format("%s itself took %s cycles more, with no more calls.", name, extra.text);
    }
    free(caller);
    return text;
}

/* Lost events hide calls, so nothing may be said of what ran or how often. */
static char *describe_with_losses(const struct profile *profile, const struct profile_cause *lead)
{
    const char *name = name_of(profile, lead);
    if (!lead->label && strcmp(name, PROFILE_ROW_UNTRACKED) == 0) {
        return xstrdup("unknown, since most of the extra time lies where events were lost.");
    }
    return text_format("perhaps %s, in %s, which took %s cycles more in the events that were kept.",
                       name, profile->contexts.items[lead->context].name,
                       figure_count((uint64_t)profile_cause_extra(lead)).text);
}

char *loop_main_cause(const struct profile *profile)
{
    struct story story = find_main_story(profile);
    if (!story.lead) {
        return NULL;
    }
    const struct profile_iteration *worst = profile->loop.iterations.items;
    const struct profile_context *context = &profile->contexts.items[story.lead->context];
    const char *name = name_of(profile, story.lead);
    struct figure extra = figure_count((uint64_t)story.extra);
    if (story.lead->before_start) {
        /* Only a mask lets a thread hold off a handler that is due. */
        bool was_masked = profile->contexts.items[worst->context].kind == PROFILE_HANDLER &&
                          context->kind != PROFILE_HANDLER;
        return text_format("it started %s cycles late, while %s ran in %s%s.",
                           figure_count(worst->late_cycles).text, name, context->name,
                           was_masked ? " with interrupts masked" : "");
    }
    for (size_t i = 0; i < profile->loop.iterations.count; i++) {
        if (profile->loop.iterations.items[i].unrecorded_cycles) {
            return describe_with_losses(profile, story.lead);
        }
    }
    if (story.lead->context == worst->context) {
        return describe_own_function(profile, story.lead);
    }
    if (context->kind == PROFILE_HANDLER) {
        return text_format(
            "interrupt %s ran %s times, against %s, and took %s cycles more, most in %s.",
            context->name, figure_count(story.runs).text, figure_count(story.typical_runs).text,
            extra.text, name);
    }
    if (context->kind == PROFILE_ASLEEP) {
        return text_format("the core slept for %s cycles more.", extra.text);
    }
    return text_format("task %s ran in its place for %s cycles more, most in %s.", context->name,
                       extra.text, name);
}

void loop_write_summary(const struct profile *profile, const struct page *page)
{
    const struct profile_loop *loop = &profile->loop;
    const struct profile_iteration *worst = &loop->iterations.items[0];
    bool has_time = profile->time == PROFILE_TIME_ONE_RATE;
    page_paragraph(page, "",
                   "%s: number %s of %s took %s cycles%s%s%s. A typical one takes %s; they range "
                   "from %s to %s.",
                   loop->overruns ? "First iteration over budget" : "Slowest iteration",
                   figure_count(worst->number).text, figure_count(loop->count).text,
                   figure_count(worst->cycles).text, has_time ? " (" : "",
                   has_time ? figure_time(profile, worst->cycles, 0).text : "", has_time ? ")" : "",
                   figure_count(loop->iterations.items[1].cycles).text,
                   figure_count(loop->shortest_cycles).text,
                   figure_count(loop->longest_cycles).text);
    if (loop->budget_cycles) {
        page_paragraph(page, "", "Over the budget of %s cycles: %s.",
                       figure_count(loop->budget_cycles).text, figure_count(loop->overruns).text);
    }
    char *cause = loop_main_cause(profile);
    if (cause) {
        page_paragraph(page, "Cause: ", "%s", cause);
    }
    free(cause);
    for (size_t i = 0; i < loop->iterations.count; i++) {
        if (loop->iterations.items[i].unrecorded_cycles) {
            page_paragraph(page, "",
                           "The events of %s cycles of the %s iteration were lost, and count "
                           "as " PROFILE_ROW_UNTRACKED ": the other figures are lower bounds.",
                           figure_count(loop->iterations.items[i].unrecorded_cycles).text,
                           i ? "typical" : "worst");
        }
    }
}

static void write_causes(const struct profile *profile, const struct page *page)
{
    static const char *const headings[] = {"extra",         "worst",   "typical", "calls",
                                           "typical calls", "context", "function"};
    const struct profile_loop *loop = &profile->loop;
    size_t shown = 0;
    while (shown < MIN(loop->causes.count, MOST_CAUSES_SHOWN) &&
           profile_cause_extra(&loop->causes.items[shown]) > 0) {
        shown++;
    }
    struct grid grid = {0};
    for (size_t column = 0; shown && column < COUNT_OF(headings); column++) {
        grid_add_column(&grid, headings[column], column >= 5, column == 1 || column == 2);
        for (size_t i = 0; i < shown; i++) {
            const struct profile_cause *cause = &loop->causes.items[i];
            const uint64_t numbers[] = {(uint64_t)profile_cause_extra(cause), cause->cycles,
                                        cause->typical_cycles, cause->calls, cause->typical_calls};
            char *text = column < 5 ? xstrdup(figure_count(numbers[column]).text)
                         : column == 5
                             ? xstrdup(profile->contexts.items[cause->context].name)
                             : text_format("%s%s", name_of(profile, cause),
                                           cause->before_start ? " (before the start)" : "");
            grid_add_cell(&grid, text);
            free(text);
        }
    }
    if (shown) {
        fputc('\n', page->stream);
        grid_flush(&grid, page);
    }
}

static void write_marks(const struct profile_iteration *worst, const struct page *page)
{
    size_t marks = 0;
    for (size_t i = 0; i < worst->slices.count; i++) {
        const struct profile_slice *slice = &worst->slices.items[i];
        if (slice->is_mark && slice->label && marks++ < MOST_MARKS_SHOWN) {
            page_paragraph(page, "Mark: ", "%s, at cycle %s", slice->label,
                           figure_count(slice->start).text);
        }
    }
    if (marks > MOST_MARKS_SHOWN) {
        page_paragraph(page, "", "... and %zu more marks.", marks - MOST_MARKS_SHOWN);
    }
}

void table_write_loop(const struct profile *profile, const struct page *page)
{
    if (profile->loop.iterations.count) {
        fputc('\n', page->stream);
        loop_write_summary(profile, page);
        write_causes(profile, page);
        write_marks(profile->loop.iterations.items, page);
    }
}
