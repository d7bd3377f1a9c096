/* SPDX-License-Identifier: MIT */
/* Finds what a firmware has that can be verified, and gives the verdict after the run. */
#include "verify/verify.h"

#include "ram/ram.h"
#include "verify/compare.h"
#include "verify/state.h"

#include <stdlib.h>

#include <libiberty/libiberty.h>

struct verifier *verifier_create(struct machine *machine, const struct image *image,
                                 struct error *error)
{
    struct verifier *self = xcalloc(1, sizeof *self);
    self->machine = machine;
    self->image = image;
    watch_find_landmarks(self);
    if (self->landmarks[START] == UINT32_MAX) {
        error_set(
            error,
            "%s has nothing to verify: link the core, call cysp_start, and do not strip the ELF",
            image->path);
        free(self);
        return NULL;
    }
    self->skips_handlers = image_find_symbol(image, "cysp_skip_in_handler", &(uint64_t){0}, NULL);
    self->has_ring = image_find_symbol(image, "cysp_trace_calibrate", &(uint64_t){0}, NULL);
    self->trampoline = UINT64_MAX;
    image_find_symbol(image, "cysp_trampoline", &self->trampoline, NULL);
    self->calls = call_watch_create(machine, image);
    self->operators = operator_watch_create(machine, image);
    self->counters = counter_watch_create(machine, image);
    self->snapshots = snapshot_watch_create(machine, image);
    if (self->landmarks[ENTER_SLOW] == UINT32_MAX && !self->calls && !self->operators &&
        !self->snapshots && !self->counters) {
        error_set(error, "%s has nothing to verify: %s", image->path,
                  self->has_ring ? "a trace ring is not checked, so build without CYSP_CFG_TRACE"
                                 : "compile the code of interest with -finstrument-functions");
        free(self);
        return NULL;
    }
    readings_init(&self->readings, machine, image);
    error_set(
        &self->failure,
        "%s finished no dump in this run: call cysp_dump or cysp_stop sooner, or run for longer",
        image->path);
    watch_begin(self);
    return self;
}

static bool read_machine(void *user, uint32_t address, void *bytes, size_t size)
{
    return machine_read_memory(user, address, bytes, size);
}

static void end_ledger(struct verifier *self)
{
    hooks_book_fast(self);
    if (self->ledger.is_counting) {
        struct counts now = readings_now(&self->readings);
        ledger_pause(&self->ledger, &now);
    }
}

/* For firmware that made no dump. */
static void check_memory(struct verifier *self)
{
    end_ledger(self);
    struct verdict *verdict = &self->verdict;
    const struct ram_source source = {"the firmware's memory", read_machine, self->machine,
                                      .is_outside_core = true};
    struct error ignored; /* the reason that there was no dump says more */
    if (!ram_to_profile(&source, self->image, &verdict->profile, &ignored)) {
        return;
    }
    verdict->dumps++;
    self->ledger.dumps++;
    readings_events(&self->readings, self->ledger.events);
    compare_dump(&self->ledger, self->image, READINGS_TIMER_HZ, verdict);
    profile_add_note(&verdict->profile, "The firmware made no dump, so its functions, and nothing "
                                        "else, were checked in its memory at the end.");
}

struct verdict *verifier_finish(struct verifier *self, struct error *error)
{
    if (!self->verdict.dumps && !watch_is_in_core(self) && self->ledger.rows && !self->has_ring) {
        check_memory(self);
    }
    if (!self->verdict.dumps) {
        *error = self->failure;
        return NULL;
    }
    if (!self->verdict.slow.hooks && !self->calls && !self->snapshots && !self->counters &&
        !self->verdict.exact_rows && !self->verdict.bounded_rows &&
        !self->verdict.profile.operator_tags.count && !self->verdict.differences.count) {
        error_set(error,
                  "%s has nothing to verify: no function hook ran between cysp_start and "
                  "cysp_dump; start sooner, or instrument more",
                  self->image->path);
        return NULL;
    }
    if (!self->readings.has_clock) {
        error_set(error,
                  "%s counts with a timer that the machine does not model: verify a build that "
                  "uses CYCCNT or SysTick",
                  self->image->path);
        return NULL;
    }
    self->verdict.counts_cycles = readings_count_cycles(&self->readings);
    return &self->verdict;
}

void verifier_destroy(struct verifier *self)
{
    watch_end(self);
    for (size_t i = 0; i < self->verdict.differences.count; i++) {
        free(self->verdict.differences.items[i].function);
        free(self->verdict.differences.items[i].quantity);
    }
    free(self->verdict.differences.items);
    profile_free(&self->verdict.profile);
    sending_forget(self);
    ledger_free(&self->ledger);
    call_watch_destroy(self->calls);
    operator_watch_destroy(self->operators);
    counter_watch_destroy(self->counters);
    snapshot_watch_destroy(self->snapshots);
    free(self);
}
