/* SPDX-License-Identifier: MIT */
/* The formats of other tools, for the list in ../format.c. Each has a file of its name. */
#ifndef CYCSPAN_EXPORT_TOOLS_TOOLS_H
#define CYCSPAN_EXPORT_TOOLS_TOOLS_H

#include "export/format.h"

export_writer callgrind_write, csv_write, folded_write, gmon_write, pprof_write, speedscope_write,
    trace_write;
export_check csv_accepts, gmon_accepts, pprof_accepts, trace_accepts;

/* What --section can choose. The list ends with NULL. */
extern const char *const csv_sections[];

/* Whether `cycspan run` gives rows for the section, which may be NULL. */
bool csv_is_in_a_run(const char *section);

#endif
