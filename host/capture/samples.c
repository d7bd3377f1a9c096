/* SPDX-License-Identifier: MIT */
#include "capture/samples.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define Z_95 1.96

void samples_add(struct timeline_rows *rows, const struct image *image, uint64_t address)
{
    const struct image_function *function = image ? image_function_at(image, address) : NULL;
    uint32_t row = timeline_row_at(rows, function ? function->address : address);
    rows->profile->functions.items[row].samples++;
}

/* The farther end of Wilson's 95% interval, which stays honest for rare and for dominant rows. */
static double margin_of(double share, double count)
{
    double weight = Z_95 * Z_95 / count;
    double centre = (share + weight / 2) / (1 + weight);
    double half = Z_95 * sqrt(share * (1 - share) / count + weight / (4 * count)) / (1 + weight);
    return fabs(centre - share) + half;
}

void samples_finish(struct profile *profile, uint64_t cycles)
{
    __extension__ typedef unsigned __int128 wide;
    uint64_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        count += profile->functions.items[i].samples;
    }
    profile->source = PROFILE_SAMPLED;
    profile_add_statistic(profile, "samples", count);
    uint64_t so_far = 0;
    for (size_t i = 0; count && i < profile->functions.count; i++) {
        struct profile_function *row = &profile->functions.items[i];
        so_far += row->samples;
        row->self_cycles = (uint64_t)((wide)cycles * so_far / count) - profile->cycles;
        profile->cycles += row->self_cycles;
        row->margin_cycles = (uint64_t)ceil(
            margin_of((double)row->samples / (double)count, (double)count) * (double)cycles);
        row->flags |= PROFILE_ESTIMATE;
    }
    profile_add_note(profile, "Each share lies within its margin 19 times in 20. Samples show "
                              "neither calls nor callers.");
}

bool samples_read_dump(const struct dump *dump, const struct header *header,
                       const struct image *image, struct profile *profile)
{
    bool has_samples = false;
    for (size_t i = 0; i < dump->lines.count; i++) {
        has_samples |= dump->lines.items[i].type == CYSP_LINE_SAMPLES && dump->lines.items[i].count;
    }
    /* A task switch alone makes the core write [untracked], of which the samples tell more. */
    if (has_samples && !profile->loop.count && profile->functions.count == 1 &&
        !profile_is_function(profile->functions.items)) {
        free(profile->functions.items[--profile->functions.count].name);
    }
    bool has_other_rows = profile->functions.count > 0;
    struct timeline_rows rows = {.profile = profile};
    for (size_t i = 0; i < dump->lines.count; i++) {
        const struct dump_line *line = &dump->lines.items[i];
        if (line->type == CYSP_LINE_SAMPLER) {
            profile_add_statistic(profile, "samples_taken",
                                  dump_field(dump, line, CYSP_SAMPLER_TAKEN));
            profile_add_loss(profile, "sample_outside_handler",
                             dump_field(dump, line, CYSP_SAMPLER_MISPLACED));
        }
        for (size_t j = 0; line->type == CYSP_LINE_SAMPLES && !has_other_rows && j < line->count;
             j++) {
            samples_add(&rows, image, header_code_address(header, dump_field(dump, line, j)));
        }
    }
    timeline_rows_free(&rows);
    if (has_samples && has_other_rows) {
        profile_add_note(profile,
                         "The dump also holds samples, which the hooks' exact figures replace.");
    }
    if (!has_samples || has_other_rows) {
        return false;
    }
    samples_finish(profile, header->fields[CYSP_HEADER_ELAPSED]);
    profile->time = profile->time == PROFILE_TIME_ONE_RATE ? profile->time : PROFILE_TIME_UNKNOWN;
    profile_add_note(
        profile,
        "Code that masks the sampling interrupt, or outranks it, is charged to what runs next.");
    return true;
}
