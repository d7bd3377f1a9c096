/* SPDX-License-Identifier: MIT */
/* What the suites of snapshots and of neuralSPOT's adapter share. */
#ifndef SNAPSHOT_CHECKS_H
#define SNAPSHOT_CHECKS_H

#include "core_checks.h"

#include <cycspan/print.h>
#include <cycspan/snapshot.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NPU_BASE 0x48102000U

static char printed[4096];

/* NOLINTNEXTLINE(misc-definitions-in-headers): each suite is one file */
void cysp_print_write(int descriptor, const char *text, size_t size)
{
    assert_int_equal(descriptor, CYSP_PRINT_STDOUT);
    size_t length = strlen(printed);
    snprintf(printed + length, sizeof printed - length, "%.*s", (int)size, text);
}

#define assert_printed(text) (assert_string_equal(printed, text), printed[0] = '\0')

/* Runs `instructions`, of which `folded` take no cycle, with these extra cycles. */
static inline void execute(uint32_t instructions, uint32_t cpi, uint32_t lsu, uint32_t folded)
{
    cysp_sim_count(&sim, CYSP_HW_INST_RETIRED, instructions);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_CPI, cpi);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_LSU, lsu);
    cysp_sim_count(&sim, CYSP_SIM_EVENT_FOLD, folded);
    work(instructions + cpi + lsu - folded);
}

/* Each test has a process of its own, which is what a cold boot is to the core's statics. */
static inline int run_from_cold(const struct CMUnitTest *tests, size_t count)
{
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        int status = 1;
        if (fork() == 0) {
            const struct CMUnitTest one[] = {tests[i]};
            exit(cmocka_run_group_tests_name(tests[i].name, one, NULL, NULL));
        }
        wait(&status);
        failures += status != 0;
        if (WIFSIGNALED(status)) { /* cmocka catches a crash, so this is an order to stop */
            break;
        }
    }
    return failures;
}

#endif
