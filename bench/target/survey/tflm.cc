// SPDX-License-Identifier: MIT
// lint-flags: -fno-exceptions -fno-rtti
#include "survey.h"

#include <arm_profiler.hpp>
#include <tensorflow/lite/micro/micro_profiler.h>

RULER_PLAIN static void layer(tflite::MicroProfilerInterface *profiler)
{
    profiler->EndEvent(profiler->BeginEvent("CONV"));
}

WORKLOAD
{
    START();
    FIRST("MicroProfiler()", tflite::MicroProfiler profiler);
    USUAL("BeginEvent + EndEvent", layer(&profiler));
    FIRST("GetTotalTicks, of 4", KEEP(profiler.GetTotalTicks()));
    FIRST("Log, of 4", profiler.Log());
    FIRST("LogCsv, of 4", profiler.LogCsv());
    FIRST("LogTicksPerTagCsv, of 4", profiler.LogTicksPerTagCsv());
    FIRST("ClearEvents", profiler.ClearEvents());
    FIRST("ArmProfiler()", tflite::ArmProfiler arm);
    USUAL("ArmProfiler's BeginEvent + EndEvent", layer(&arm));
    FIRST("ReportResults, of 4", arm.ReportResults());
}
