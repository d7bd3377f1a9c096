/* SPDX-License-Identifier: MIT */
#include "capture/samples.h"

#include "support/arithmetic.h"
#include "support/hash.h"

#include <inttypes.h>
#include <math.h>

#include <libiberty/libiberty.h>
#include <uthash.h>

#define Z_95 1.96

struct sampled_address {
    uint64_t address;
    size_t index; /* among the profile's */
    UT_hash_handle hh;
};

void samples_add(struct samples *samples, const struct image *image, uint64_t address)
{
    struct profile *profile = samples->rows.profile;
    struct sampled_address *known;
    HASH_FIND(hh, samples->addresses, &address, sizeof address, known);
    if (!known) {
        const struct image_function *function = image ? image_function_at(image, address) : NULL;
        uint32_t row = timeline_row_at(&samples->rows, function ? function->address : address);
        known = xmalloc(sizeof *known);
        known->address = address;
        known->index = profile->code.addresses.count;
        HASH_ADD(hh, samples->addresses, address, sizeof address, known);
        *ARRAY_PUSH(profile->code.addresses) =
            (struct profile_address){.address = address, .function = row, .location = PROFILE_NONE};
    }
    struct profile_address *sampled = &profile->code.addresses.items[known->index];
    sampled->samples++;
    profile->functions.items[sampled->function].samples++;
}

void samples_free(struct samples *samples)
{
    timeline_rows_free(&samples->rows);
    HASH_FREE_ALL(samples->addresses);
}

/* Deals out cycles in proportion to samples, so that the parts sum to the whole. */
struct dealer {
    uint64_t cycles, samples, dealt_cycles, dealt_samples;
};

static uint64_t deal(struct dealer *dealer, uint64_t samples)
{
    uint64_t before = dealer->dealt_cycles;
    dealer->dealt_samples += samples;
    dealer->dealt_cycles =
        (uint64_t)((uint128)dealer->cycles * dealer->dealt_samples / dealer->samples);
    return dealer->dealt_cycles - before;
}

static void deal_to_addresses(struct profile *profile)
{
    struct dealer dealer = {0};
    profile_code_sort(&profile->code);
    for (size_t i = 0; i < profile->code.addresses.count; i++) {
        struct profile_address *address = &profile->code.addresses.items[i];
        const struct profile_function *row = &profile->functions.items[address->function];
        if (dealer.dealt_samples == dealer.samples) {
            dealer = (struct dealer){.cycles = row->self_cycles, .samples = row->samples};
        }
        address->cycles = deal(&dealer, address->samples);
    }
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
    uint64_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        count += profile->functions.items[i].samples;
    }
    profile->source = PROFILE_SAMPLED;
    profile_add_statistic(profile, "samples", count);
    struct dealer dealer = {.cycles = cycles, .samples = count};
    for (size_t i = 0; count && i < profile->functions.count; i++) {
        struct profile_function *row = &profile->functions.items[i];
        row->self_cycles = deal(&dealer, row->samples);
        profile->cycles += row->self_cycles;
        row->margin_cycles = (uint64_t)ceil(
            margin_of((double)row->samples / (double)count, (double)count) * (double)cycles);
        row->flags |= PROFILE_ESTIMATE;
    }
    deal_to_addresses(profile);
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
    struct samples samples = {.rows.profile = profile};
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
            samples_add(&samples, image, header_code_address(header, dump_field(dump, line, j)));
        }
    }
    samples_free(&samples);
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
