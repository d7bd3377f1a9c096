/* SPDX-License-Identifier: MIT */
#include "profile/schema.h"

/* A field whose key is its member's name. */
#define MEMBER(record, member, field_type)                                                         \
    .key = #member, .type = (field_type), .offset = offsetof(struct record, member)
#define REQUIRED .presence = FIELD_REQUIRED
#define SPARSE   .presence = FIELD_SPARSE
#define ITEMS(record, ...)                                                                         \
    .item_size = sizeof(struct record), .item = &(const struct field)                              \
    {                                                                                              \
        .type = FIELD_RECORD, __VA_ARGS__                                                          \
    }
#define TEXTS                                                                                      \
    .item_size = sizeof(char *), .item = &(const struct field)                                     \
    {                                                                                              \
        .type = FIELD_TEXT, REQUIRED                                                               \
    }

static bool has_instructions(const struct profile *profile)
{
    return profile->has_instructions;
}

static bool has_event_totals(const struct profile *profile)
{
    return !profile->events_lack_totals;
}

static bool is_untimed_profile(const void *record)
{
    return ((const struct profile *)record)->untimed;
}

static bool is_untimed_row(const void *record)
{
    return ((const struct profile_function *)record)->untimed;
}

static bool is_timed_row(const void *record)
{
    return !is_untimed_row(record);
}

static bool is_sampled_row(const void *record)
{
    return ((const struct profile_function *)record)->samples > 0;
}

static bool lacks_whole_calls(const void *record)
{
    return is_untimed_row(record) || is_sampled_row(record);
}

#define TIMED .is_lacking = is_untimed_row
#define WHOLE .is_lacking = lacks_whole_calls

static const struct field event_count_fields[] = {
    {MEMBER(profile_event_count, self, FIELD_U64), REQUIRED},
    {MEMBER(profile_event_count, total, FIELD_U64), .is_known = has_event_totals},
    {MEMBER(profile_event_count, lower_bound, FIELD_BOOL)},
    {0},
};

static const struct field function_fields[] = {
    {MEMBER(profile_function, name, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_function, address, FIELD_U64), REQUIRED},
    {MEMBER(profile_function, samples, FIELD_U64), SPARSE},
    {MEMBER(profile_function, margin_cycles, FIELD_U64), SPARSE},
    {MEMBER(profile_function, calls, FIELD_U64), REQUIRED, .is_lacking = is_sampled_row},
    {MEMBER(profile_function, untimed, FIELD_BOOL), .is_lacking = is_timed_row},
    {MEMBER(profile_function, self_cycles, FIELD_U64), REQUIRED, TIMED},
    {MEMBER(profile_function, total_cycles, FIELD_U64), REQUIRED, WHOLE},
    {MEMBER(profile_function, min_cycles, FIELD_U64), WHOLE},
    {MEMBER(profile_function, max_cycles, FIELD_U64), WHOLE},
    {MEMBER(profile_function, has_extremes, FIELD_BOOL), WHOLE},
    {MEMBER(profile_function, open_cycles, FIELD_U64), SPARSE, WHOLE},
    {MEMBER(profile_function, self_instructions, FIELD_U64), .is_known = has_instructions},
    {MEMBER(profile_function, flags, FIELD_FLAGS), .names = profile_flag_names},
    {MEMBER(profile_function, self_ns, FIELD_U64), SPARSE},
    {MEMBER(profile_function, total_ns, FIELD_U64), SPARSE},
    {MEMBER(profile_function, call_site, FIELD_U64), SPARSE},
    {MEMBER(profile_function, file, FIELD_TEXT), SPARSE},
    {MEMBER(profile_function, line, FIELD_U32), SPARSE},
    {MEMBER(profile_function, library, FIELD_TEXT), SPARSE},
    {MEMBER(profile_function, events, FIELD_EVENTS),
     ITEMS(profile_event_count, .fields = event_count_fields)},
    {0},
};

static void complete_function(void *record, const json_t *object)
{
    struct profile_function *function = record;
    if (!json_object_get(object, "has_extremes")) {
        function->has_extremes = function->max_cycles > 0;
    }
}

static const struct field node_fields[] = {
    {MEMBER(profile_node, parent, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_node, function, FIELD_U32), REQUIRED},
    {MEMBER(profile_node, context, FIELD_U32), REQUIRED},
    {MEMBER(profile_node, calls, FIELD_U64), REQUIRED},
    {MEMBER(profile_node, self_cycles, FIELD_U64), REQUIRED},
    {0},
};

static const struct field location_fields[] = {
    {MEMBER(profile_location, file, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_location, line, FIELD_U32), REQUIRED},
    {MEMBER(profile_location, inlined, FIELD_TEXT), SPARSE},
    {MEMBER(profile_location, inlined_at, FIELD_INDEX), REQUIRED},
    {0},
};

#define STALL(name, stall)                                                                         \
    .key = (name), .type = FIELD_U64, SPARSE,                                                      \
    .offset = offsetof(struct profile_address, stalls[stall])

static const struct field address_fields[] = {
    {MEMBER(profile_address, address, FIELD_U64), REQUIRED},
    {MEMBER(profile_address, function, FIELD_U32), REQUIRED},
    {MEMBER(profile_address, location, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_address, cycles, FIELD_U64), REQUIRED},
    {MEMBER(profile_address, samples, FIELD_U64), SPARSE},
    {MEMBER(profile_address, executions, FIELD_U64), SPARSE},
    {MEMBER(profile_address, overlapped, FIELD_U64), SPARSE},
    {STALL("multi_cycle", PROFILE_STALL_EXECUTE)},
    {STALL("memory", PROFILE_STALL_MEMORY)},
    {STALL("after_store", PROFILE_STALL_STORE)},
    {STALL("address_not_ready", PROFILE_STALL_ADDRESS)},
    {STALL("operand_not_ready", PROFILE_STALL_OPERAND)},
    {STALL("fpu_busy", PROFILE_STALL_FPU)},
    {STALL("fetch", PROFILE_STALL_FETCH)},
    {STALL("branch_refill", PROFILE_STALL_BRANCH)},
    {STALL("mispredicted", PROFILE_STALL_MISPREDICT)},
    {STALL("wait_states", PROFILE_STALL_WAIT)},
    {0},
};

static const struct field arc_fields[] = {
    {MEMBER(profile_arc, caller, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_arc, callee, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_arc, caller_address, FIELD_U64), REQUIRED},
    {MEMBER(profile_arc, callee_address, FIELD_U64), REQUIRED},
    {MEMBER(profile_arc, calls, FIELD_U64), REQUIRED},
    {MEMBER(profile_arc, flags, FIELD_FLAGS), .names = profile_flag_names},
    {0},
};

static bool was_never_counted(const void *record)
{
    return !((const struct profile_operator_event *)record)->samples;
}

static bool has_never_ended(const void *record)
{
    return !((const struct profile_operator *)record)->runs;
}

static const struct field operator_event_fields[] = {
    {MEMBER(profile_operator_event, name, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_operator_event, samples, FIELD_U64), REQUIRED},
    {MEMBER(profile_operator_event, count, FIELD_U64), REQUIRED, .is_lacking = was_never_counted},
    {MEMBER(profile_operator_event, lower_bound, FIELD_BOOL)},
    {0},
};

static const struct field operator_fields[] = {
    {MEMBER(profile_operator, profiler, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_operator, position, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_operator, tag, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_operator, runs, FIELD_U64), REQUIRED},
    {MEMBER(profile_operator, unended, FIELD_U64)},
    {MEMBER(profile_operator, total_cycles, FIELD_U64), REQUIRED},
    {MEMBER(profile_operator, min_cycles, FIELD_U64), .is_lacking = has_never_ended},
    {MEMBER(profile_operator, max_cycles, FIELD_U64), .is_lacking = has_never_ended},
    {MEMBER(profile_operator, flags, FIELD_FLAGS), .names = profile_flag_names},
    {MEMBER(profile_operator, events, FIELD_LIST),
     ITEMS(profile_operator_event, .fields = operator_event_fields)},
    {0},
};

static const struct field context_fields[] = {
    {MEMBER(profile_context, name, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_context, kind, FIELD_CHOICE), REQUIRED, .names = profile_context_kind_names},
    {MEMBER(profile_context, cycles, FIELD_U64), REQUIRED},
    {MEMBER(profile_context, has_peak_stack, FIELD_BOOL), SPARSE},
    {MEMBER(profile_context, peak_stack_bytes, FIELD_U64), SPARSE},
    {MEMBER(profile_context, worst_latency_cycles, FIELD_U64), SPARSE},
    {0},
};

static const struct field event_fields[] = {
    {MEMBER(profile_event, name, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_event, available, FIELD_BOOL), REQUIRED},
    {0},
};

static const struct field slice_fields[] = {
    {MEMBER(profile_slice, context, FIELD_U32), REQUIRED},
    {MEMBER(profile_slice, function, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_slice, label, FIELD_TEXT), SPARSE},
    {MEMBER(profile_slice, caller, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_slice, depth, FIELD_U32)},
    {MEMBER(profile_slice, start, FIELD_U64), REQUIRED},
    {MEMBER(profile_slice, end, FIELD_U64), REQUIRED},
    {MEMBER(profile_slice, self_cycles, FIELD_U64)},
    {MEMBER(profile_slice, late_cycles, FIELD_U64), SPARSE},
    {MEMBER(profile_slice, is_call, FIELD_BOOL)},
    {MEMBER(profile_slice, is_mark, FIELD_BOOL), SPARSE},
    {0},
};

static const struct field turn_fields[] = {
    {MEMBER(profile_slice, context, FIELD_U32), REQUIRED},
    {MEMBER(profile_slice, start, FIELD_U64), REQUIRED},
    {MEMBER(profile_slice, end, FIELD_U64), REQUIRED},
    {0},
};

static const struct field iteration_fields[] = {
    {MEMBER(profile_iteration, number, FIELD_U64)},
    {MEMBER(profile_iteration, cycles, FIELD_U64), REQUIRED},
    {MEMBER(profile_iteration, late_cycles, FIELD_U64)},
    {MEMBER(profile_iteration, unrecorded_cycles, FIELD_U64)},
    {MEMBER(profile_iteration, context, FIELD_U32), REQUIRED},
    {MEMBER(profile_iteration, slices, FIELD_LIST), ITEMS(profile_slice, .fields = slice_fields)},
    {MEMBER(profile_iteration, turns, FIELD_LIST), SPARSE,
     ITEMS(profile_slice, .fields = turn_fields)},
    {0},
};

static const struct field cause_fields[] = {
    {MEMBER(profile_cause, context, FIELD_U32), REQUIRED},
    {MEMBER(profile_cause, function, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_cause, label, FIELD_TEXT), SPARSE},
    {MEMBER(profile_cause, caller, FIELD_INDEX), REQUIRED},
    {MEMBER(profile_cause, before_start, FIELD_BOOL)},
    {MEMBER(profile_cause, cycles, FIELD_U64)},
    {MEMBER(profile_cause, calls, FIELD_U64)},
    {MEMBER(profile_cause, typical_cycles, FIELD_U64)},
    {MEMBER(profile_cause, typical_calls, FIELD_U64)},
    {0},
};

static const struct field loop_fields[] = {
    {MEMBER(profile_loop, count, FIELD_U64)},
    {MEMBER(profile_loop, budget_cycles, FIELD_U64)},
    {MEMBER(profile_loop, overruns, FIELD_U64)},
    {MEMBER(profile_loop, shortest_cycles, FIELD_U64)},
    {MEMBER(profile_loop, longest_cycles, FIELD_U64)},
    {MEMBER(profile_loop, causes, FIELD_LIST), ITEMS(profile_cause, .fields = cause_fields)},
    {MEMBER(profile_loop, iterations, FIELD_LIST),
     ITEMS(profile_iteration, .fields = iteration_fields)},
    {0},
};

static bool has_loop(const struct profile *profile)
{
    return profile->loop.count > 0;
}

static bool is_unavailable(const void *record)
{
    return !((const struct profile_snapshot_event *)record)->available;
}

static const struct field snapshot_event_fields[] = {
    {MEMBER(profile_snapshot_event, name, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_snapshot_event, available, FIELD_BOOL), REQUIRED},
    {MEMBER(profile_snapshot_event, count, FIELD_U64), REQUIRED, .is_lacking = is_unavailable},
    {MEMBER(profile_snapshot_event, flags, FIELD_FLAGS), .names = profile_flag_names},
    {0},
};

static const struct field snapshot_fields[] = {
    {MEMBER(profile_snapshot, name, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_snapshot, address, FIELD_U64)},
    {MEMBER(profile_snapshot, spans, FIELD_U64), REQUIRED},
    {MEMBER(profile_snapshot, cycles, FIELD_U64), REQUIRED},
    {MEMBER(profile_snapshot, min_cycles, FIELD_U64), REQUIRED},
    {MEMBER(profile_snapshot, max_cycles, FIELD_U64), REQUIRED},
    {MEMBER(profile_snapshot, flags, FIELD_FLAGS), .names = profile_flag_names},
    {MEMBER(profile_snapshot, events, FIELD_LIST),
     ITEMS(profile_snapshot_event, .fields = snapshot_event_fields)},
    {0},
};

static bool lacks_samples(const void *record)
{
    return !((const struct profile_counter *)record)->samples;
}

static bool lacks_budget(const void *record)
{
    return !((const struct profile_counter *)record)->budget_us;
}

static bool lacks_percentiles(const void *record)
{
    return !((const struct profile_counter *)record)->has_percentiles;
}

static const struct field bin_fields[] = {
    {MEMBER(profile_bin, from, FIELD_U64), REQUIRED},
    {MEMBER(profile_bin, to, FIELD_U64), REQUIRED},
    {MEMBER(profile_bin, count, FIELD_U64), REQUIRED},
    {0},
};

static const struct field counter_fields[] = {
    {MEMBER(profile_counter, name, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_counter, kind, FIELD_CHOICE), REQUIRED, .names = profile_counter_kind_names},
    {MEMBER(profile_counter, events, FIELD_U64), REQUIRED},
    {MEMBER(profile_counter, samples, FIELD_U64)},
    {MEMBER(profile_counter, hz, FIELD_U64), REQUIRED, .is_lacking = lacks_samples},
    {MEMBER(profile_counter, total, FIELD_U64), REQUIRED, .is_lacking = lacks_samples},
    {MEMBER(profile_counter, min, FIELD_U64), REQUIRED, .is_lacking = lacks_samples},
    {MEMBER(profile_counter, max, FIELD_U64), REQUIRED, .is_lacking = lacks_samples},
    {MEMBER(profile_counter, mean_ns, FIELD_U64), REQUIRED, .is_lacking = lacks_samples},
    {MEMBER(profile_counter, deviation_ns, FIELD_U64), REQUIRED, .is_lacking = lacks_samples},
    {MEMBER(profile_counter, budget_us, FIELD_U64), SPARSE},
    {MEMBER(profile_counter, overruns, FIELD_U64), REQUIRED, .is_lacking = lacks_budget},
    {MEMBER(profile_counter, has_percentiles, FIELD_BOOL)},
    {MEMBER(profile_counter, p50_ns, FIELD_U64), REQUIRED, .is_lacking = lacks_percentiles},
    {MEMBER(profile_counter, p99_ns, FIELD_U64), REQUIRED, .is_lacking = lacks_percentiles},
    {MEMBER(profile_counter, p999_ns, FIELD_U64), REQUIRED, .is_lacking = lacks_percentiles},
    {MEMBER(profile_counter, flags, FIELD_FLAGS), .names = profile_flag_names},
    {MEMBER(profile_counter, handle, FIELD_U64), SPARSE},
    {MEMBER(profile_counter, histogram_hz, FIELD_U64), SPARSE},
    {MEMBER(profile_counter, histogram, FIELD_LIST), SPARSE,
     ITEMS(profile_bin, .fields = bin_fields)},
    {0},
};

static const struct field stack_fields[] = {
    {MEMBER(profile_stack, context, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_stack, was_running, FIELD_BOOL)},
    {MEMBER(profile_stack, calls, FIELD_LIST), TEXTS},
    {0},
};

static const struct field last_event_fields[] = {
    {MEMBER(profile_last_event, cycles_before, FIELD_U64), REQUIRED},
    {MEMBER(profile_last_event, context, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_last_event, kind, FIELD_TEXT), REQUIRED},
    {MEMBER(profile_last_event, name, FIELD_TEXT), REQUIRED},
    {0},
};

static const struct field total_fields[] = {
    {MEMBER(profile, cycles, FIELD_U64), REQUIRED, .is_lacking = is_untimed_profile},
    {MEMBER(profile, instructions, FIELD_U64), .is_known = has_instructions},
    {MEMBER(profile, ns, FIELD_U64), SPARSE},
    {0},
};

static const char *const time_names[] = {"unknown", "one_rate", "per_row", NULL};
static const char *const end_names[] = {"whole", "cut_short", "fault", "hang", "failed", NULL};

/* The events come before the functions, whose counts follow them. */
static const struct field profile_fields[] = {
    {MEMBER(profile, source, FIELD_CHOICE), REQUIRED, .names = profile_source_names},
    {MEMBER(profile, firmware, FIELD_TEXT)},
    {MEMBER(profile, build, FIELD_TEXT)},
    {MEMBER(profile, cpu, FIELD_TEXT)},
    {MEMBER(profile, chip, FIELD_TEXT), SPARSE},
    {MEMBER(profile, clock, FIELD_TEXT)},
    {MEMBER(profile, clock_hz, FIELD_U64)},
    {MEMBER(profile, time, FIELD_CHOICE), .names = time_names},
    {MEMBER(profile, untimed, FIELD_BOOL), SPARSE},
    {.key = "total", .type = FIELD_RECORD, REQUIRED, .fields = total_fields},
    {MEMBER(profile, end, FIELD_CHOICE), .names = end_names},
    {MEMBER(profile, end_reason, FIELD_TEXT)},
    {MEMBER(profile, backtrace, FIELD_LIST), TEXTS},
    {"stacks", FIELD_LIST, FIELD_SPARSE, offsetof(struct profile, halt.stacks),
     ITEMS(profile_stack, .fields = stack_fields)},
    {"last_events", FIELD_LIST, FIELD_SPARSE, offsetof(struct profile, halt.last_events),
     ITEMS(profile_last_event, .fields = last_event_fields)},
    {MEMBER(profile, losses, FIELD_TALLIES)},
    {MEMBER(profile, statistics, FIELD_TALLIES)},
    {MEMBER(profile, notes, FIELD_LIST), TEXTS},
    {MEMBER(profile, events, FIELD_LIST), ITEMS(profile_event, .fields = event_fields)},
    {MEMBER(profile, events_lack_totals, FIELD_BOOL), SPARSE},
    {MEMBER(profile, contexts, FIELD_LIST), ITEMS(profile_context, .fields = context_fields)},
    {MEMBER(profile, functions, FIELD_LIST), REQUIRED,
     ITEMS(profile_function, .fields = function_fields, .complete = complete_function)},
    {MEMBER(profile, arcs, FIELD_LIST), SPARSE, ITEMS(profile_arc, .fields = arc_fields)},
    {MEMBER(profile, loop, FIELD_RECORD), .fields = loop_fields, .is_known = has_loop},
    {MEMBER(profile, counters, FIELD_LIST), SPARSE,
     ITEMS(profile_counter, .fields = counter_fields)},
    {MEMBER(profile, latency, FIELD_TALLIES), SPARSE},
    {MEMBER(profile, snapshots, FIELD_LIST), SPARSE,
     ITEMS(profile_snapshot, .fields = snapshot_fields)},
    {MEMBER(profile, operators, FIELD_LIST), SPARSE,
     ITEMS(profile_operator, .fields = operator_fields)},
    {MEMBER(profile, operator_tags, FIELD_LIST), SPARSE,
     ITEMS(profile_operator, .fields = operator_fields)},
    {MEMBER(profile, nodes, FIELD_LIST), ITEMS(profile_node, .fields = node_fields)},
    {"files", FIELD_LIST, FIELD_SPARSE, offsetof(struct profile, code.files), TEXTS},
    {"locations", FIELD_LIST, FIELD_SPARSE, offsetof(struct profile, code.locations),
     ITEMS(profile_location, .fields = location_fields)},
    {"addresses", FIELD_LIST, FIELD_SPARSE, offsetof(struct profile, code.addresses),
     ITEMS(profile_address, .fields = address_fields)},
    {0},
};

static void complete_profile(void *record, const json_t *object)
{
    struct profile *profile = record;
    const json_t *instructions = json_object_get(json_object_get(object, "total"), "instructions");
    profile->has_instructions = instructions && !json_is_null(instructions);
    if (!json_object_get(object, "time") && profile->clock_hz > 0) {
        profile->time = PROFILE_TIME_ONE_RATE;
    }
}

const struct field profile_schema = {
    .type = FIELD_RECORD,
    .fields = profile_fields,
    .complete = complete_profile,
};
