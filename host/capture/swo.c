/* SPDX-License-Identifier: MIT */
#include "capture/swo.h"

#include "capture/capture.h"
#include "capture/samples.h"
#include "capture/swo_packets.h"
#include "support/text.h"

#include <stdlib.h>

#include <libiberty/libiberty.h>

enum {
    EXCEPTIONS = 512,
    UNKNOWN_CONTEXT = EXCEPTIONS,
    WRAP = 256,
    MOST_PACKETS_OUT_OF_STEP = 64,
    MOST_PACKETS_FOR_A_STAMP = 32
};
enum exception_action {
    ENTERED = 1,
    EXITED,
    RETURNED
};

#define FRAME_SYNC 0xFFFFFF7FU /* of the TPIU's formatter, oldest byte first */

struct tallies {
    uint64_t packets[SWO_BAD + 1], wraps[5];
    uint64_t time, entries[EXCEPTIONS], times[EXCEPTIONS + 1];
    /* Exception packets change `running`, and the time stamp after them dates the change. */
    uint32_t running, timed;
    uint64_t count;
};

struct decoder {
    const struct image *image;
    const struct swo_options *options;
    struct samples samples;
    struct capture *text;
    struct tallies tallies;
};

static void take_exception(struct tallies *tallies, uint32_t value)
{
    uint32_t number = value % EXCEPTIONS;
    enum exception_action action = (enum exception_action)(value >> 12 & 3);
    tallies->entries[number] += action == ENTERED;
    /* After an exit, the time up to the return or the next entry is still the handler's. */
    tallies->running = action ? number : tallies->running;
}

static void take_text(const struct decoder *self, const struct swo_packet *packet)
{
    uint8_t bytes[sizeof packet->value];
    for (size_t i = 0; i < packet->size; i++) {
        bytes[i] = (uint8_t)(packet->value >> 8 * i);
    }
    capture_feed(self->text, bytes, packet->size);
    self->options->console(self->options->user, bytes, packet->size);
}

static void forget_all(struct decoder *self)
{
    struct profile *profile = self->samples.rows.profile;
    samples_free(&self->samples);
    profile_free(profile);
    self->samples = (struct samples){.rows.profile = profile};
    self->tallies = (struct tallies){.running = UNKNOWN_CONTEXT, .timed = UNKNOWN_CONTEXT};
}

static void take(struct decoder *self, const struct swo_packet *packet)
{
    struct tallies *tallies = &self->tallies;
    /* A file may begin in the middle of a packet. That spoils little, so a long run of packets
     * before the first sync is kept, and its bad ones are a counted loss. */
    if (packet->kind == SWO_SYNC && !tallies->packets[SWO_SYNC] && tallies->packets[SWO_BAD] &&
        tallies->count <= MOST_PACKETS_OUT_OF_STEP) {
        forget_all(self);
    }
    tallies->count++;
    tallies->packets[packet->kind]++;
    switch (packet->kind) {
    case SWO_PC:
        samples_add(&self->samples, self->image, packet->value & ~1U);
        break;
    case SWO_ASLEEP: {
        uint32_t row = timeline_row_named(&self->samples.rows, PROFILE_ROW_SLEEP);
        self->samples.rows.profile->functions.items[row].samples++;
        break;
    }
    case SWO_EXCEPTION:
        take_exception(tallies, packet->value);
        break;
    case SWO_TIME:
        tallies->time += packet->value;
        tallies->times[tallies->timed] += packet->value;
        tallies->timed = tallies->running;
        break;
    case SWO_WRAPS:
        for (size_t i = 0; i < COUNT_OF(tallies->wraps); i++) {
            tallies->wraps[i] += packet->value >> i & 1;
        }
        break;
    case SWO_OVERFLOW:
    case SWO_BAD:
        tallies->running = tallies->timed = UNKNOWN_CONTEXT;
        break;
    case SWO_SOFTWARE:
        if (packet->port == 0) {
            take_text(self, packet);
        }
        break;
    default:
        break;
    }
}

static void add_contexts(const struct tallies *tallies, uint64_t prescaler, struct profile *profile)
{
    for (uint32_t number = 0; tallies->packets[SWO_EXCEPTION] && number <= EXCEPTIONS; number++) {
        bool is_known = number != UNKNOWN_CONTEXT;
        uint64_t entries = is_known ? tallies->entries[number] : 0;
        if (tallies->time && (entries || tallies->times[number])) {
            struct profile_context *context = ARRAY_PUSH(profile->contexts);
            *context = is_known ? header_context(number, 0, NULL)
                                : (struct profile_context){.name = xstrdup(PROFILE_ROW_UNTRACKED)};
            context->cycles = tallies->times[number] * prescaler;
        }
        if (entries) {
            char *name = profile_exception_name(number);
            char *statistic = text_format("%s entries", name);
            profile_add_statistic(profile, statistic, entries);
            free(statistic);
            free(name);
        }
    }
}

/* A stray byte, as at the start of a file that begins in mid-packet, can look like a time stamp.
 * True ones come throughout the trace, and count at least one for each sample. */
static void drop_stray_stamps(struct tallies *tallies)
{
    const uint64_t *packets = tallies->packets;
    uint64_t samples = packets[SWO_PC] + packets[SWO_ASLEEP];
    if (tallies->time < samples ||
        packets[SWO_TIME] * MOST_PACKETS_FOR_A_STAMP < samples + packets[SWO_EXCEPTION]) {
        tallies->time = 0;
    }
}

static void describe(const struct tallies *tallies, const struct swo_options *options,
                     struct profile *profile)
{
    static const char *const counters[] = {"dwt_cpi", "dwt_exception", "dwt_sleep", "dwt_lsu",
                                           "dwt_folded"};
    uint64_t samples = tallies->packets[SWO_PC] + tallies->packets[SWO_ASLEEP];
    uint64_t prescaler = options->prescaler ? options->prescaler : 1;
    bool has_cycles = tallies->time || options->sample_period;
    uint64_t cycles = tallies->time ? tallies->time * prescaler
                                    : samples * (has_cycles ? options->sample_period : 1);
    if (samples) {
        samples_finish(profile, cycles);
    } else {
        struct profile_function *row = profile_add_function(profile, PROFILE_ROW_UNTRACKED, 0);
        profile->cycles = row->self_cycles = row->total_cycles = cycles;
        profile_add_note(
            profile, "The trace holds no PC samples: set DWT_CTRL.PCSAMPLENA to see functions.");
    }
    profile->clock = xstrdup(tallies->time ? "SWO, with its time stamps" : "SWO");
    profile->clock_hz = options->clock_hz;
    profile->time = has_cycles && options->clock_hz ? PROFILE_TIME_ONE_RATE : PROFILE_TIME_UNKNOWN;
    if (!has_cycles && samples) {
        profile_add_note(profile, "The trace has no time stamps, so each sample counts as one "
                                  "cycle: --sample-period gives the true figure.");
    } else if (tallies->time && !options->prescaler) {
        profile_add_note(profile,
                         "The time stamps are taken to count cycles; --prescaler says otherwise.");
    }
    add_contexts(tallies, prescaler, profile);
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        if (tallies->wraps[i]) {
            profile_add_statistic(profile, counters[i], tallies->wraps[i] * WRAP);
        }
    }
    profile_add_loss(profile, "swo_overflow", tallies->packets[SWO_OVERFLOW]);
    profile_add_loss(profile, "swo_bad_packet", tallies->packets[SWO_BAD]);
    for (size_t i = 0; profile->losses.count && i < profile->functions.count; i++) {
        profile->functions.items[i].flags |= PROFILE_LOWER_BOUND;
    }
}

static bool decode(struct decoder *self, FILE *stream, const char *name, struct error *error)
{
    struct swo_cutter cutter = {0};
    struct swo_packet packet;
    uint32_t recent = 0;
    uint64_t frame_syncs = 0;
    for (int byte; (byte = getc_unlocked(stream)) != EOF;) {
        recent = recent << 8 | (uint32_t)byte;
        frame_syncs += recent == FRAME_SYNC;
        if (swo_cut(&cutter, (uint8_t)byte, &packet)) {
            take(self, &packet);
        }
        if (self->samples.rows.profile->functions.count > SWO_MAX_ROWS) {
            return error_set(
                error,
                "%s has samples at over %d addresses: check that it is SWO at the right baud rate",
                name, SWO_MAX_ROWS);
        }
    }
    const uint64_t *packets = self->tallies.packets;
    uint64_t useful =
        packets[SWO_PC] + packets[SWO_ASLEEP] + packets[SWO_EXCEPTION] + packets[SWO_WRAPS];
    if (packets[SWO_BAD] * 10 > useful + packets[SWO_SOFTWARE] + packets[SWO_TIME] + 10) {
        return error_set(error, "%s is not raw SWO: %s", name,
                         frame_syncs ? "it is in the TPIU's frames, so turn the formatter off"
                                     : "check the baud rate and the trace clock");
    }
    return true;
}

bool swo_read(FILE *stream, const char *name, const struct image *image,
              const struct swo_options *options, struct profile *profile, struct error *error)
{
    struct decoder *self = xcalloc(1, sizeof *self);
    *self = (struct decoder){image, options, {.rows.profile = profile}, .text = capture_create()};
    forget_all(self);
    bool is_read = decode(self, stream, name, error);
    samples_free(&self->samples);
    const uint64_t *packets = self->tallies.packets;
    if (is_read && capture_has_lines(self->text)) {
        profile_free(profile);
        is_read = capture_finish(self->text, name, image, profile, error);
    } else if (is_read && !(packets[SWO_PC] + packets[SWO_ASLEEP] + packets[SWO_EXCEPTION] +
                            packets[SWO_WRAPS])) {
        is_read = error_set(error,
                            "%s holds no PC samples, exception trace or dump: set ITM_TCR.DWTENA "
                            "and DWT_CTRL.PCSAMPLENA",
                            name);
    } else if (is_read) {
        drop_stray_stamps(&self->tallies);
        describe(&self->tallies, options, profile);
    }
    capture_destroy(self->text);
    free(self);
    return is_read;
}
