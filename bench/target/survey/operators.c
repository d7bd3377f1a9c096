// SPDX-License-Identifier: MIT
#include "survey.h"

#include <cycspan/operators.h>

enum {
    LAYERS = 8,
    TAGS = 4
};

CYSP_OPERATOR_TABLE(table, LAYERS, TAGS);
static struct cysp_operators recorder;
static struct cysp_operator_event events[LAYERS];
static const uint32_t swept[] = {CYSP_HW_INST_RETIRED, CYSP_HW_LD_RETIRED};
static struct cysp_operator_sweep sweep;
static struct cysp_operator_sum sums[2 * CYSP_OPERATOR_ROWS(LAYERS, TAGS)];

#define LAYER() cysp_operator_end(&recorder, cysp_operator_begin(&recorder, "CONV"))

WORKLOAD
{
    START();
    FIRST("cysp_operators_open", cysp_operators_open(&recorder, &table, events, LAYERS));
    USUAL("cysp_operator_begin + end", LAYER());
    cysp_operators_next_inference(&recorder);
    LAYER(), LAYER(), LAYER(), LAYER();
    FIRST("cysp_operators_next_inference, after 4", cysp_operators_next_inference(&recorder));
    LAYER(), LAYER(), LAYER(), LAYER();
    FIRST("cysp_operators_total, of 4", cysp_operators_total(&recorder));
    FIRST("cysp_operators_print, of 4", cysp_operators_print(&recorder, CYSP_OPERATOR_LOG));
    FIRST("cysp_operators_sweep",
          cysp_operators_sweep(&table, &sweep, swept, 2, sums, sizeof sums / sizeof *sums));
    cysp_operators_next_inference(&recorder);
    USUAL("cysp_operator_begin + end, with 2 events", LAYER());
    FIRST("cysp_operators_close", cysp_operators_close(&recorder));
}
