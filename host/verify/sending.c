/* SPDX-License-Identifier: MIT */
/* Follows a dump as the firmware sends it, and has it compared once it is whole. */
#include "capture/capture.h"
#include "profile/names.h"
#include "verify/compare.h"
#include "verify/state.h"

void sending_forget(struct verifier *self)
{
    if (self->dump.capture) {
        capture_destroy(self->dump.capture);
    }
    self->dump = (struct sending){0};
}

void sending_begin(struct verifier *self, const struct visit *opener)
{
    sending_forget(self);
    self->dump.capture = capture_create();
    self->dump.sender = opener && opener->landmark == DUMP ? opener : NULL;
    self->ledger.dumps++;
}

static void end_dump(struct verifier *self)
{
    struct verdict *verdict = &self->verdict;
    struct profile profile = {0};
    if (!verdict->differences.count && capture_finish(self->dump.capture, "the firmware's output",
                                                      self->image, &profile, &self->failure)) {
        profile_free(&verdict->profile);
        verdict->profile = profile;
        verdict->dumps++;
        readings_events(&self->readings, self->ledger.events);
        if (self->has_ring) {
            profile_name_functions(&verdict->profile, self->image);
            profile_add_note(&verdict->profile, "The trace ring's timeline was not checked.");
        } else {
            compare_dump(&self->ledger, self->image, READINGS_TIMER_HZ, verdict);
        }
        call_watch_compare(self->calls, verdict);
        operator_watch_compare(self->operators, verdict);
        counter_watch_compare(self->counters, verdict);
        snapshot_watch_compare(self->snapshots, self->readings.counters[0], verdict);
    } else {
        profile_free(&profile);
    }
    sending_forget(self);
}

bool sending_is_by(const struct verifier *self, const struct visit *visit)
{
    return visit && self->dump.capture &&
           (self->dump.sender ? visit == self->dump.sender : visit->landmark == DUMP_STEP);
}

void sending_offer_bytes(struct verifier *self, uint64_t call)
{
    struct sending *dump = &self->dump;
    dump->offered_size = machine_register(self->machine, 2);
    if (dump->offered_size > sizeof dump->offered ||
        !machine_read_memory(self->machine, machine_register(self->machine, 1), dump->offered,
                             dump->offered_size)) {
        return;
    }
    if (dump->sender || dump->is_closed) {
        capture_feed(dump->capture, dump->offered, dump->offered_size);
    } else {
        dump->offer = call;
    }
    if (dump->is_closed) {
        end_dump(self);
    }
}

void sending_take_bytes(struct verifier *self)
{
    uint32_t taken = machine_register(self->machine, 0);
    self->dump.offer = 0;
    if (taken <= self->dump.offered_size) {
        capture_feed(self->dump.capture, self->dump.offered, taken);
    }
}

void sending_copy_row(struct ledger *ledger, uint32_t function)
{
    struct ledger_row *row = ledger_row(ledger, function);
    row->copied = ledger_read(ledger, row);
    row->copied_in_dump = ledger->dumps;
}
