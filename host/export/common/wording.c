/* SPDX-License-Identifier: MIT */
#include "export/common/wording.h"

#include <string.h>

static const struct {
    const char *cause, *meaning;
} losses[] = {
    {"table_full", "Calls found the function table full, and have no row of their own. Raise "
                   "CYSP_CFG_FUNCTIONS, or instrument fewer files."},
    {"call_counts_full", "Calls found the table of call counts full, and their functions have no "
                         "row. The other rows are exact. Raise CYSP_CFG_CALL_COUNTS."},
    {"arcs_full", "Calls found the table of arcs full, so they are counted but their callers are "
                  "not. Raise CYSP_CFG_ARCS."},
    {"call_count_overflow", "A function was called more than 2^48 times. Reset sooner."},
    {"missing_dump", "The log lacks dumps, going by their numbers, and the calls that were in "
                     "them. Start logging before the firmware starts."},
    {"stack_too_deep", "Calls were nested deeper than the shadow stack, and were not timed on "
                       "their own. Raise CYSP_CFG_DEPTH."},
    {"contexts_full", "A task or handler found no free context, so its calls were not tracked. "
                      "Raise CYSP_CFG_CONTEXTS."},
    {"call_tree_full", "Calls came by more paths than the call tree holds, and are under "
                       "[untracked] in it. Each function's own figures are still exact."},
    {"tasks_merged", "More tasks started than there are contexts, so these share an earlier "
                     "task's. Each function's calls and self cycles are still exact."},
    {"unmatched_exit",
     "Functions returned whose entry was not seen, and those calls are not counted. Start "
     "profiling before they are entered, and report each task switch."},
    {"abandoned_call", "Calls were left without their exit hook, as by longjmp or an exception, so "
                       "the moment at which they ended is not known exactly."},
    {"clock_disturbed", "Something else stopped, reset or reprogrammed the counter, so cycles may "
                        "be missing. Look for other code, or a debugger, that writes to it."},
    {"nmi_in_hook", "An NMI or a fault interrupted the profiler itself, and its calls were not "
                    "recorded. Leave those handlers uninstrumented."},
    {"unprivileged_call", "Calls were made without privilege, which the counters need, and were "
                          "not recorded. Their time is their callers'."},
    {"protected_ram", "With CYSP_CFG_PROTECTED_RAM, calls made without privilege leave no trace, "
                      "so any row may lack some."},
    {"counter_pool_full", "Allocations found no free named counter, and got a handle that counts "
                          "nothing. Raise CYSP_CFG_COUNTERS."},
    {"counter_call_refused", "Calls on named counters were made without privilege, or in an NMI "
                             "that found interrupts masked, and were not recorded."},
    {"run_too_long",
     "The run outlasted the core's sums, which hold 48 days at 1 GHz. Dump and reset sooner."},
    {"ring_overrun", "An iteration had more events than the trace ring holds, so its beginning is "
                     "lost. Raise CYSP_CFG_TRACE, or instrument fewer functions."},
    {"timeline_full", "An iteration had more than a million events, so its end is not broken down. "
                      "Name a function that does less in one call."},
    {"operator_log_full",
     "Events left the firmware's own log before it was cleared, so it could not print them one by "
     "one. Every row here includes them. Clear it for each inference, or enlarge it."},
    {"operator_rows_full",
     "Events found no row for their operator, and count only by tag. Mark each inference with "
     "ClearEvents or cysp_operators_next_inference, or raise CYSP_CFG_OPERATORS."},
    {"operator_tags_full",
     "Events found no row for their tag either, and are under " PROFILE_OTHER_TAGS
     ". Raise CYSP_CFG_OPERATOR_TAGS."},
    {"operator_bad_handle", "Ends were ignored because their handle was not an open event's. End "
                            "each event once, before the next inference begins."},
    {"operator_unrecorded", "Events began without privilege or with no clock that moves, and were "
                            "not recorded. Check what cysp_start returns."},
    {"sample_outside_handler",
     "cysp_sample found no exception frame, so these samples were not taken. Use it in the handler "
     "itself, not in a function that the handler calls, and do not wrap that handler."},
    {"swo_overflow",
     "The trace outran the SWO link and packets were dropped, so shares may be biased and later "
     "times are uncertain. Sample less often, or raise the baud rate."},
    {"swo_bad_packet", "Bytes of the trace were no packet, and what follows may be misread up to "
                       "the next sync. Check the baud rate, and turn sync packets on."},
    {"torn_read", "The firmware changed its numbers while they were being read. Add --halt if "
                  "stopping it is safe, or send dumps to --serial."},
    {"stale_cache", "The data cache may hold newer numbers than the probe saw. Place the core's "
                    "data in DTCM or uncached RAM with CYSP_CFG_DATA_SECTION."},
    {"damaged_line", "Lines of the dump were missing or damaged, and their numbers "
                     "are left out. Dump again, with other output paused or over a slower link."},
};

const char *wording_of_loss(const char *cause)
{
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        if (strcmp(losses[i].cause, cause) == 0) {
            return losses[i].meaning;
        }
    }
    return "Data was lost for this cause, so some numbers may be too low.";
}

const char *wording_of_flag(unsigned bit)
{
    static const char *const meanings[] = {
        "Still running at the end. The unfinished call counts in calls, self and total, but not in "
        "min or max.",
        "The true numbers may be higher: data was lost, or a counter may have wrapped unseen. Cure "
        "any loss, and call cysp_tick within each wrap.",
        "The numbers are inferred, not counted, and may be off either way.",
    };
    return meanings[bit];
}

const char *wording_of_end(enum profile_end end)
{
    static const char *const words[] = {
        [PROFILE_END_WHOLE] = "Ended",   [PROFILE_END_CUT_SHORT] = "Cut short",
        [PROFILE_END_FAULT] = "Fault",   [PROFILE_END_HANG] = "Hang",
        [PROFILE_END_FAILED] = "Failed",
    };
    return words[end];
}

const char *wording_of_source(enum profile_source source)
{
    static const char *const words[] = {
        [PROFILE_MEASURED] = "measured by the firmware's own counter",
        [PROFILE_MODELLED] = "modelled, not counted on hardware",
        [PROFILE_SAMPLED] = "sampled, so each is an estimate",
    };
    return words[source];
}
