// SPDX-License-Identifier: MIT
// Operator events. The strike has a recorder of its own, on the same table.
#include "sweep.h"

#include <cycspan/operators.h>

enum {
    OPERATORS = 4,
    TAGS = 4,
    LOG = 4,
};

CYSP_OPERATOR_TABLE(table, OPERATORS, TAGS);
static struct cysp_operators recorder;
static struct cysp_operator_event log[LOG];

void scene_prepare(void)
{
    require(cysp_operators_open(&recorder, &table, log, LOG) == CYSP_OK);
}

static void layer(struct cysp_operators *self, const char *tag)
{
    uint32_t handle = cysp_operator_begin(self, tag);
    spin(5);
    cysp_operator_end(self, handle);
}

void scene_use(void)
{
    cysp_operators_next_inference(&recorder);
    layer(&recorder, "CONV");
    layer(&recorder, "POOL");
}

void scene_intrude(sweep_act *midway)
{
    static struct cysp_operators own;
    static struct cysp_operator_event own_log[LOG];
    if (is_in_nmi()) {
        return; // it may only tick
    }
    cysp_operators_open(&own, &table, own_log, LOG);
    layer(&own, "CONV");
    uint32_t handle = cysp_operator_begin(&own, "STRIKE");
    midway();
    cysp_operator_end(&own, handle);
    cysp_operators_close(&own);
}

static void around(sweep_act *act)
{
    cysp_operators_next_inference(&recorder);
    uint32_t outer = cysp_operator_begin(&recorder, "CONV");
    layer(&recorder, "POOL");
    act();
    cysp_operator_end(&recorder, outer);
}

static void overfill(void)
{
    static char copy[] = "POOL";
    for (int i = 0; i < LOG + 1; i++) {
        layer(&recorder, i % 2 ? copy : "CONV");
    }
}

static void nested(void)
{
    around(cysp_tick);
    around(stage_dump);
    around(stage_reset);
    around(overfill);
    stage_dump();
}

static void print(void)
{
    require(cysp_operators_total(&recorder) < 100000000);
    (cysp_operators_print)(&recorder, CYSP_OPERATOR_CSV);
    (cysp_operators_print)(&recorder, CYSP_OPERATOR_TAG_CSV);
    (cysp_operators_print)(&recorder, CYSP_OPERATOR_LOG);
}

static void abandon_and_reopen(void)
{
    cysp_operator_begin(&recorder, "CONV");
    cysp_operators_close(&recorder);
    scene_prepare();
}

static void count_events(void)
{
    static const uint32_t events[] = {CYSP_HW_INST_RETIRED, CYSP_HW_LD_RETIRED};
    static struct cysp_operator_sweep sweep;
    static struct cysp_operator_sum sums[2 * CYSP_OPERATOR_ROWS(OPERATORS, TAGS)];
    require(cysp_operators_sweep(&table, &sweep, events, 2, sums, sizeof sums / sizeof *sums) ==
            CYSP_OK);
    scene_use();
    scene_use();
}

sweep_act *const scene_acts[] = {scene_use, nested, print, abandon_and_reopen, count_events, NULL};
