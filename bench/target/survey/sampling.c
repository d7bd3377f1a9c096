// SPDX-License-Identifier: MIT
#include "survey.h"

#include <cycspan/sampling.h>

WORKLOAD
{
    static const uint32_t frame[8] = {[6] = 0x1000, [7] = 1U << 24};
    START();
    USUAL("cysp_sample_at", cysp_sample_at(0x1001, 1000));
    USUAL("cysp_sample", cysp_sample_frame(0xFFFFFFF9U, frame, 1000));
}
