/* SPDX-License-Identifier: MIT */
/* Stops a copy of the session at the last moment that it knows of, has each part's own code give
 * its lines, and hands those to the reader of dumps. */
#include "capture/dump.h"
#include "ram/state.h"

#include <cycspan/format.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    LEAST_BUDGET = 4 << 20, /* blocks of code */
    BUDGET_FOR_A_BYTE = 64,
};

static bool is_same_build(const struct image *image, const struct cysp_signature *signature)
{
    char build[sizeof "12345678"];
    snprintf(build, sizeof build, "%08" PRIx32, signature->build);
    uint64_t reader = 0;
    image_find_symbol(image, "cysp_header_read_line", &reader, NULL);
    return signature->reader == (reader | 1) &&
           (!signature->build || !image->build_id ||
            strncmp(build, image->build_id, strlen(build)) == 0);
}

static bool read_signature(const struct ram_state *state, struct cysp_signature *signature,
                           struct error *error)
{
    uint32_t address = state->session + state->at.signature;
    uint32_t words[sizeof *signature / 4];
    for (uint32_t i = 0; i < COUNT_OF(words); i++) {
        words[i] = sandbox_word(state->box, address + 4 * i);
    }
    memcpy(signature, words, sizeof words);
    const char *name = state->source->name;
    if (!ram_is_signature(signature) || signature->address != address) {
        return error_set(error,
                         "%s has no started core where %s keeps it: give the ELF that ran, and "
                         "check that cysp_start returned CYSP_OK",
                         name, state->image->path);
    }
    if (signature->version != CYSP_RAM_VERSION) {
        return error_set(error,
                         "%s holds a core of version %" PRIu32
                         ", and this cycspan reads version %d: update cycspan",
                         name, signature->version, CYSP_RAM_VERSION);
    }
    if (!is_same_build(state->image, signature)) {
        return error_set(error, "%s is not from %s: give the ELF that ran", name,
                         state->image->path);
    }
    if (sandbox_get(state->box, state->session + state->at.upheavals, 1)) {
        return error_set(error,
                         "%s is of a moment when the core was starting, stopping, resetting or "
                         "changing its rate: let the board run on, and read it again",
                         name);
    }
    return true;
}

bool ram_is_signature(const struct cysp_signature *signature)
{
    return signature->magic == CYSP_RAM_MAGIC &&
           signature->check == (signature->address ^ CYSP_RAM_MAGIC);
}

/* Returns whether the part has more. */
static bool read_line(const struct ram_state *state, uint32_t function, uint32_t index,
                      struct capture_line *line)
{
    const struct ram_layout *at = &state->at;
    struct sandbox *box = state->box;
    sandbox_clear_scratch(box, at->line_size);
    bool has_more = sandbox_call(box, function, index, SANDBOX_SCRATCH) & UINT8_MAX;
    line->type = (char)sandbox_get(box, SANDBOX_SCRATCH + at->line_type, 1);
    line->count = line->type ? sandbox_get(box, SANDBOX_SCRATCH + at->line_count, 1) : 0;
    line->count = MIN(line->count, CAPTURE_MAX_FIELDS);
    for (uint32_t i = 0; i < line->count; i++) {
        line->fields[i] = sandbox_get(box, SANDBOX_SCRATCH + 8 * i, 8);
    }
    line->text[0] = '\0';
    sandbox_text(box, sandbox_word(box, SANDBOX_SCRATCH + at->line_text), line->text,
                 1 + (line->type == CYSP_LINE_COUNTER ? CYSP_NAME_LIMIT : CYSP_TEXT_LIMIT));
    return has_more;
}

/* Returns whether the row is worth having: one that the slow path is still making is not. */
static bool flag_row(struct ram_state *state, uint32_t record, struct capture_line *line)
{
    uint64_t *fields = line->fields;
    uint32_t function = (uint32_t)fields[CYSP_FUNCTION_ADDRESS];
    if (!state->row_flags || record >= state->at.record_count ||
        (function && !sandbox_is_function(state->box, function))) {
        sandbox_expect(state->box, false, "a row is of no function");
        return false;
    }
    fields[CYSP_FUNCTION_FLAGS] |= state->row_flags[record];
    ram_profiler_lower_row(state, record, fields);
    if (function && state->was_busy && state->row_flags[record] & CYSP_FUNCTION_ESTIMATE) {
        /* The high bits of its callees' sum take two stores. */
        int64_t self =
            MIN((int64_t)fields[CYSP_FUNCTION_SELF], (int64_t)fields[CYSP_FUNCTION_TOTAL]);
        fields[CYSP_FUNCTION_SELF] = (uint64_t)MAX(self, 0);
    }
    return !function || fields[CYSP_FUNCTION_CALLS] ||
           fields[CYSP_FUNCTION_FLAGS] & (CYSP_FUNCTION_LOWER_BOUND | CYSP_FUNCTION_ESTIMATE);
}

static void read_part(struct ram_state *state, uint32_t function, struct dump *dump)
{
    struct capture_line line = {0};
    for (uint32_t index = 0, has_more = true; has_more; index++) {
        has_more = read_line(state, function, index, &line);
        if (line.type == CYSP_LINE_HOOKS) {
            line.fields[CYSP_HOOKS_PROFILER] += state->taken_back;
            state->taken_back = 0;
        }
        if (line.type && (line.type != CYSP_LINE_FUNCTION || flag_row(state, index, &line)) &&
            sandbox_expect(state->box, dump->next_line < DUMP_MAX_LINES, "it has too many rows")) {
            line.number = dump->next_line;
            dump_add(dump, &line);
        }
    }
}

static void read_parts(struct ram_state *state, struct dump *dump)
{
    for (uint32_t part = sandbox_word(state->box, state->session + state->at.parts); part;
         part = sandbox_word(state->box, part + state->at.part_next)) {
        read_part(state, sandbox_word(state->box, part + state->at.part_read_line), dump);
    }
}

/* Its callees' time is booked, so if that leaves it less than none, the moment is later. */
static void make_running_call_whole(struct ram_state *state, uint32_t part)
{
    struct capture_line line = {0};
    read_line(state, sandbox_word(state->box, part + state->at.part_read_line),
              state->running_record, &line);
    uint64_t shortfall = -line.fields[CYSP_FUNCTION_SELF];
    if (shortfall < state->at.window) {
        ram_profiler_advance(state, shortfall);
    }
}

/* Once it is stopped, no part reads a register. */
static void stop_session(struct ram_state *state)
{
    const struct ram_layout *at = &state->at;
    struct sandbox *box = state->box;
    state->was_running = sandbox_get(box, state->session + at->running, 1);
    state->was_busy = sandbox_get(box, state->session + at->is_busy, 1);
    state->clock_count = sandbox_get(box, state->clock + at->clock_count, 8);
    sandbox_set(box, state->session + at->running, 1, false);
    uint32_t functions = sandbox_word(box, state->session + at->functions);
    if (functions && sandbox_expect(box, state->profiler, "it has a part that is not linked")) {
        ram_profiler_settle(state);
    }
    if (state->may_be_later) {
        make_running_call_whole(state, functions);
    }
    uint64_t stretch = state->clock_count - sandbox_get(box, state->session + at->resumed_at, 8);
    if (state->was_running && (int64_t)stretch > 0) {
        uint32_t elapsed = state->session + at->elapsed;
        sandbox_set(box, elapsed, 8, sandbox_get(box, elapsed, 8) + stretch);
    }
}

/* Each cycle is in one row, but for those of a fast exit that is half booked. */
static void check_sum(const struct ram_state *state, const struct dump *dump)
{
    uint64_t rest = dump_field(dump, dump->lines.items, CYSP_HEADER_ELAPSED);
    for (size_t i = 0; i < dump->lines.count; i++) {
        const struct dump_line *line = &dump->lines.items[i];
        rest -= line->type == CYSP_LINE_FUNCTION ? dump_field(dump, line, CYSP_FUNCTION_SELF) : 0;
        rest -= line->type == CYSP_LINE_HOOKS ? dump_field(dump, line, CYSP_HOOKS_PROFILER) : 0;
    }
    uint64_t slack = state->may_be_later ? state->at.window : 0;
    sandbox_expect(state->box, rest + slack <= 2 * slack, "its rows do not add up");
}

static bool read_dump(struct ram_state *state, uint32_t header_reader, struct dump *dump,
                      struct profile_halt *halt)
{
    stop_session(state);
    /* A dump that the halt cut short may have left tallies, which a whole one clears. */
    read_parts(state, dump);
    dump_clear(dump);
    if (state->trace && state->at.ring_events) {
        ram_ring_read(state, halt);
    }
    read_part(state, header_reader, dump);
    read_parts(state, dump);
    if (state->row_flags && sandbox_is_sound(state->box)) {
        ram_profiler_read_stacks(state, halt);
        if (!state->was_busy && !state->source->may_be_torn) {
            check_sum(state, dump);
        }
    }
    dump_add(dump, &(struct capture_line){.type = CYSP_LINE_END, .number = dump->next_line});
    return sandbox_expect(state->box, dump_header(dump), "it has no header");
}

#define FLAG_ALL(rows, flag)                                                                       \
    for (size_t i = 0; i < (rows).count; i++) {                                                    \
        (rows).items[i].flags |= (flag);                                                           \
    }

/* These parts' updates leave no sign that they are under way. */
static void doubt_updates(struct profile *profile)
{
    FLAG_ALL(profile->counters, PROFILE_LOWER_BOUND)
    FLAG_ALL(profile->snapshots, PROFILE_LOWER_BOUND)
    FLAG_ALL(profile->operators, PROFILE_LOWER_BOUND)
    FLAG_ALL(profile->operator_tags, PROFILE_LOWER_BOUND)
    if (profile->counters.count || profile->snapshots.count || profile->operator_tags.count) {
        profile_add_note(profile, "A counter, snapshot or operator that was being updated at the "
                                  "halt may have that one sample only in part.");
    }
}

static void describe_halt(const struct ram_state *state, struct profile *profile)
{
    unsigned of_the_run = (state->was_running && !profile->loop.count ? PROFILE_LOWER_BOUND : 0U) |
                          (state->was_busy ? PROFILE_ESTIMATE : 0U);
    if (state->row_flags && state->row_flags[state->at.record_count - 1] & CYSP_FUNCTION_ESTIMATE) {
        of_the_run |= PROFILE_ESTIMATE;
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_function *row = &profile->functions.items[i];
        bool is_of_the_run = !profile_is_function(row) || row->samples || profile->loop.count;
        row->flags |= is_of_the_run ? of_the_run : 0;
    }
    profile_add_note(profile, "Read from memory. %s",
                     state->was_running
                         ? "Rows may be lower bounds because time is known only up to the last "
                           "hook or tick, and the last call to "
                           "end may be only partly booked."
                         : "Everything, call stacks too, is as of cysp_stop, less the calls that "
                           "have ended since.");
    if (state->was_busy) {
        profile_add_note(profile, "The halt came while the core was updating some rows, so those "
                                  "that it may have reached, and the sum of all, are estimates.");
    }
    if (state->was_running && !state->source->is_outside_core) {
        doubt_updates(profile);
    }
}

bool ram_to_profile(const struct ram_source *source, const struct image *image,
                    struct profile *profile, struct error *error)
{
    struct ram_state state = {.source = source, .image = image};
    struct ram_ranges ranges = {0};
    bool is_read = ram_find_state(&state, &ranges, error);
    uint64_t bytes = 0;
    for (size_t i = 0; i < ranges.list.count; i++) {
        bytes += ranges.list.items[i].size;
    }
    free(ranges.list.items);
    if (is_read && bytes > RAM_MOST_STATE_BYTES) {
        return error_set(error, "the core in %s takes over %d MiB: make its tables smaller",
                         image->path, RAM_MOST_STATE_BYTES >> 20);
    }
    uint64_t budget = LEAST_BUDGET + BUDGET_FOR_A_BYTE * bytes;
    state.box = is_read ? sandbox_create(source, image, budget, error) : NULL;
    if (!state.box) {
        return false;
    }
    struct cysp_signature signature;
    struct dump dump = {.is_from_ram = true};
    is_read = read_signature(&state, &signature, error) &&
              read_dump(&state, signature.reader, &dump, &profile->halt) &&
              dump_to_profile(&dump, source->name, image, profile, error);
    if (is_read) {
        describe_halt(&state, profile);
    } else {
        profile_free(profile);
    }
    dump_free(&dump);
    free(state.row_flags);
    free(state.is_running_row);
    sandbox_destroy(state.box);
    return is_read;
}
