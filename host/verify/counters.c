/* SPDX-License-Identifier: MIT */
/* The slow paths are two functions, run with interrupts masked. The fast paths are inlined, and
 * each leaves a symbol where it takes effect: see cycspan/counter_fast.h. */
#include "verify/counters.h"

#include "support/hash.h"
#include "support/text.h"
#include "verify/counter_truth.h"
#include "verify/readings.h"

#include <cycspan_sim.h>

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    STACK_POINTER = 13
};

enum landmark {
    APPLY,
    STEP,
    LIST,
    READ_ROW,
    NOTIFY,
    DUMP,
    START,
    STOP,
    RESET,
    SET_CLOCK,
    LANDMARKS
};

static const char *const landmark_names[LANDMARKS] = {
    "cysp_counter_apply",   "cysp_counter_step", "cysp_counter_list", "cysp_counter_read_row",
    "cysp_counters_notify", "cysp_dump_open",    "cysp_start",        "cysp_stop",
    "cysp_session_reset",   "cysp_set_clock",
};

/* How the core's structs begin. */
struct stored_head {
    uint32_t name;
    uint8_t kind, is_listed, generation;
};

struct stored_watch {
    uint32_t budget_us, histogram;
};

struct counter {
    uint32_t address, handle; /* no handle once it is freed */
    struct counter_truth truth;
    struct counter_figures copied;
    uint64_t listed_in_dump, copied_in_dump;
    bool is_unsure; /* an NMI updated it during a start, a stop, a reset or a reading */
    UT_hash_handle hh;
};

struct site {
    struct machine_probe probe;
    struct counter_watch *watch;
    uint32_t address;
    char action;           /* the first letter of count, begin or sample */
    unsigned registers[2]; /* the counter; and the clock's reading, or whether a count failed */
    ARRAY(uint32_t) interrupted; /* the stack pointers of code that an exception stopped here */
    UT_hash_handle hh;
};

/* A call that is under way; `id` is 0 if there is none. */
struct visit {
    uint64_t id;
    enum landmark landmark;
    uint32_t arguments[4], context, exception;
};

struct counter_watch {
    struct machine *machine;
    uint32_t landmarks[LANDMARKS];
    struct counter *counters;
    struct site *sites;
    struct visit locked;        /* APPLY, STEP or NOTIFY */
    ARRAY(struct visit) orders; /* from START on: each takes effect when the counters hear of it */
    bool is_started, is_stopped, has_joined, is_obeying;
    uint64_t dumps;
    uint64_t row_call; /* the READ_ROW that is under way, or 0 */

    struct moment reading; /* the latest in `locked` */
    uint32_t cyccnt;       /* its latest reading anywhere, and the truth then */
    uint64_t cyccnt_total;
    uint32_t hz, next_hz;
    uint64_t changed_total; /* when `hz` took effect, in counts and as a time */
    long double changed_time;
};

/* The rate that times are counted at. Any will do, but this keeps the usual ones whole. */
static const long double TIME_HZ = 504000000;

static struct counter *counter_at(const struct counter_watch *self, uint32_t handle)
{
    uint32_t address = handle & ~(CYSP_COUNTER_ALIGNMENT - 1U);
    struct counter *counter;
    HASH_FIND(hh, self->counters, &address, sizeof address, counter);
    return counter;
}

static struct moment moment_of(const struct counter_watch *self, uint64_t total)
{
    long double since = (long double)(int64_t)(total - self->changed_total);
    return self->hz ? (struct moment){MOMENT_CLOCK, self->changed_time + since * TIME_HZ / self->hz}
                    : (struct moment){MOMENT_UNKNOWN, 0};
}

static void apply_site(const struct site *site)
{
    struct counter_watch *self = site->watch;
    struct counter *counter = counter_at(self, machine_register(self->machine, site->registers[0]));
    uint32_t second = machine_register(self->machine, site->registers[1]);
    if (counter && ((self->locked.id && self->is_obeying) || self->row_call)) {
        counter->is_unsure = true;
    }
    if (!counter || !counter->handle || self->is_stopped || (site->action == 'c' && second)) {
        return;
    }
    enum cysp_counter_request request = site->action == 'b' ? CYSP_COUNTER_DO_BEGIN
                                        : counter->truth.kind == CYSP_COUNTER_ELAPSED
                                            ? CYSP_COUNTER_DO_END
                                            : CYSP_COUNTER_DO_COUNT;
    counter_truth_apply(&counter->truth, request, 0,
                        moment_of(self, self->cyccnt_total - (self->cyccnt - second)), TIME_HZ);
}

/* Whether the running code was interrupted at the site, which is then forgotten. */
static bool take_interruption(struct site *site)
{
    for (size_t i = 0; i < site->interrupted.count; i++) {
        if (site->interrupted.items[i] == machine_register(site->watch->machine, STACK_POINTER)) {
            site->interrupted.items[i] = site->interrupted.items[--site->interrupted.count];
            return true;
        }
    }
    return false;
}

static void on_site(struct machine_probe *probe)
{
    struct site *site = (struct site *)probe;
    if (!take_interruption(site)) {
        apply_site(site);
    }
}

/* A count's site follows its store, so a handler that comes there must find it made. */
void counter_watch_interrupted(struct counter_watch *self, uint32_t address)
{
    struct site *site = NULL;
    if (self) {
        HASH_FIND(hh, self->sites, &address, sizeof address, site);
    }
    if (site && site->action == 'c') {
        on_site(&site->probe);
        *ARRAY_PUSH(site->interrupted) = machine_register(self->machine, STACK_POINTER);
    }
}

static unsigned register_number(const char *name)
{
    static const char *const aliases[] = {"sb", "sl", "fp", "ip", "sp", "lr"};
    for (unsigned i = 0; i < COUNT_OF(aliases); i++) {
        if (strncmp(name, aliases[i], 2) == 0) {
            return 9 + i;
        }
    }
    return *name == 'r' ? (unsigned)strtoul(name + 1, NULL, 10) % 16 : 0;
}

/* `name` is such as "begin.r0.ip.17". */
static void add_site(void *user, const char *name, uint64_t address)
{
    struct counter_watch *self = user;
    const char *first = strchr(name, '.');
    const char *second = first ? strchr(first + 1, '.') : NULL;
    if (second) {
        struct site *site = xmalloc(sizeof *site);
        *site =
            (struct site){.probe.reached = on_site,
                          .watch = self,
                          .address = (uint32_t)address & ~1U,
                          .action = *name,
                          .registers = {register_number(first + 1), register_number(second + 1)}};
        HASH_ADD(hh, self->sites, address, sizeof site->address, site);
        machine_add_probe(self->machine, site->address, &site->probe);
    }
}

struct counter_watch *counter_watch_create(struct machine *machine, const struct image *image)
{
    uint64_t address;
    if (!image_find_symbol(image, landmark_names[NOTIFY], &address, NULL)) {
        return NULL;
    }
    struct counter_watch *self = xcalloc(1, sizeof *self);
    self->machine = machine;
    for (size_t i = 0; i < LANDMARKS; i++) {
        self->landmarks[i] = image_find_symbol(image, landmark_names[i], &address, NULL)
                                 ? (uint32_t)address
                                 : UINT32_MAX;
    }
    image_find_prefixed(image, "$t.cysp.", add_site, self);
    return self;
}

void counter_watch_destroy(struct counter_watch *self)
{
    if (!self) {
        return;
    }
    struct counter *counter = self->counters;
    HASH_CLEAR(hh, self->counters);
    for (struct counter *next; counter; counter = next) {
        next = counter->hh.next;
        free(counter->truth.samples.items);
        free(counter);
    }
    for (struct site *site = self->sites; site; site = site->hh.next) {
        free(site->interrupted.items);
    }
    HASH_FREE_ALL(self->sites);
    free(self->orders.items);
    free(self);
}

static void list(struct counter_watch *self, uint32_t address)
{
    struct counter *counter = counter_at(self, address);
    if (!counter) {
        counter = xcalloc(1, sizeof *counter);
        counter->address = address;
        HASH_ADD(hh, self->counters, address, sizeof address, counter);
    }
    struct stored_head head = {0};
    machine_read_memory(self->machine, address, &head, sizeof head);
    free(counter->truth.samples.items);
    counter->truth = (struct counter_truth){.kind = head.kind};
    counter->handle = address + head.generation;
    counter->listed_in_dump = self->dumps;
}

static void apply(struct counter_watch *self, const uint32_t arguments[4])
{
    struct counter *counter = counter_at(self, arguments[0]);
    if (!counter || counter->handle != arguments[0]) {
        return;
    }
    struct counter_truth *truth = &counter->truth;
    enum cysp_counter_request request = arguments[1];
    if (request == CYSP_COUNTER_DO_FREE) {
        counter->handle = 0;
    } else if (request == CYSP_COUNTER_DO_RESET) {
        counter_truth_clear(truth);
    } else if (request == CYSP_COUNTER_DO_WATCH && truth->kind != CYSP_COUNTER_COUNT) {
        struct stored_watch watch = {0};
        machine_read_memory(self->machine, arguments[2], &watch, arguments[2] ? sizeof watch : 0);
        counter_truth_clear(truth);
        truth->budget_us = watch.budget_us;
        truth->keeps_samples = watch.histogram;
    } else if (!self->is_stopped) {
        counter_truth_apply(truth, request, (uint64_t)arguments[3] << 32 | arguments[2],
                            self->reading, TIME_HZ);
    }
}

static void obey(struct counter_watch *self, struct visit *given)
{
    enum landmark order = given->landmark;
    if (order == START || (order == SET_CLOCK && self->is_started && given->arguments[0])) {
        self->next_hz = given->arguments[0];
    }
    self->is_started |= order == START;
    self->is_stopped = order == STOP ? self->is_started : self->is_stopped && order != START;
    for (struct counter *counter = self->counters; counter; counter = counter->hh.next) {
        if (order == RESET) {
            counter_truth_clear(&counter->truth);
            counter->is_unsure = false;
        } else if (self->is_stopped) {
            counter->truth.opened.source = MOMENT_NONE;
        }
    }
    given->landmark = LANDMARKS;
}

/* The innermost that this context has under way, or NULL. */
static struct visit *order_in(const struct counter_watch *self, uint32_t context)
{
    for (size_t i = self->orders.count; i--;) {
        if (self->orders.items[i].context == context) {
            return &self->orders.items[i];
        }
    }
    return NULL;
}

/* One that the counters never heard of changed nothing, or came before they joined. */
static void end_order(struct counter_watch *self, struct visit *order)
{
    bool has_failed = order->landmark == START && machine_register(self->machine, 0) != 0;
    bool changes_rate = order->landmark == START && !self->is_stopped;
    if (!has_failed && (!self->has_joined || order->landmark == SET_CLOCK || changes_rate)) {
        obey(self, order);
    }
    self->hz = self->next_hz; /* if the counters have not read the clock, no span is open */
    self->orders.count--;
    memmove(order, order + 1,
            (size_t)(self->orders.items + self->orders.count - order) * sizeof *order);
}

void counter_watch_entered(struct counter_watch *self, const struct machine_call *call)
{
    struct visit visit = {.id = call->id};
    while (self && visit.landmark < LANDMARKS &&
           self->landmarks[visit.landmark] != call->function) {
        visit.landmark++;
    }
    if (!self || visit.landmark == LANDMARKS || (visit.landmark == RESET && !self->is_started)) {
        return;
    }
    visit.context = call->context;
    visit.exception = machine_exception(self->machine);
    for (unsigned i = 0; i < COUNT_OF(visit.arguments); i++) {
        visit.arguments[i] = machine_register(self->machine, i);
    }
    struct counter *counter = counter_at(self, visit.arguments[0]);
    if (visit.landmark == LIST) {
        list(self, visit.arguments[0]);
    } else if (visit.landmark == READ_ROW && counter) {
        self->row_call = call->id;
        counter->copied = counter->truth.figures;
        counter->copied_in_dump = self->dumps;
    } else if (visit.landmark == DUMP) {
        self->dumps++;
    } else if (visit.landmark >= START) {
        *ARRAY_PUSH(self->orders) = visit;
    } else if (visit.landmark != READ_ROW) {
        self->locked = visit;
        self->reading.source = MOMENT_UNKNOWN;
        self->is_obeying = visit.landmark == NOTIFY && order_in(self, call->context);
        if (self->is_obeying) {
            obey(self, order_in(self, call->context));
        }
        self->has_joined |= visit.landmark == NOTIFY && self->is_started;
    }
}

void counter_watch_left(struct counter_watch *self, const struct machine_call *call)
{
    if (self && call->id == self->row_call) {
        self->row_call = 0;
    } else if (self && call->id == self->locked.id) {
        self->locked.id = 0;
        if (self->locked.landmark != NOTIFY) {
            apply(self, self->locked.arguments);
        }
    } else if (self) {
        struct visit *order = order_in(self, call->context);
        if (order && order->id == call->id) {
            end_order(self, order);
        }
    }
}

bool counter_watch_read(struct counter_watch *self, uint32_t address, uint32_t value)
{
    unsigned clock = readings_counter_at(address);
    if (!self || clock > CYSP_SIM_TIMER) {
        return false;
    }
    uint64_t total = cysp_sim_total(machine_sim(self->machine), clock);
    if (clock == CYSP_SIM_CYCCNT) {
        self->cyccnt = value;
        self->cyccnt_total = total;
    }
    bool is_its_own = self->locked.id && self->locked.exception == machine_exception(self->machine);
    if (is_its_own && self->is_started && clock == CYSP_SIM_TIMER) {
        self->reading =
            (struct moment){MOMENT_CLOCK, (long double)total * TIME_HZ / READINGS_TIMER_HZ};
    } else if (is_its_own && self->is_started) {
        if (self->hz != self->next_hz) {
            self->changed_time = moment_of(self, total).time;
            self->changed_total = total;
            self->hz = self->next_hz;
        }
        self->reading = moment_of(self, total);
    }
    return self->locked.id;
}

void counter_watch_compare(struct counter_watch *self, struct verdict *verdict)
{
    if (!self) {
        return;
    }
    static const struct counter never_listed;
    verdict->counters = 0;
    for (size_t i = 0; i < verdict->profile.counters.count; i++) {
        const struct profile_counter *row = &verdict->profile.counters.items[i];
        const struct counter *counter = counter_at(self, (uint32_t)row->handle);
        counter = counter ? counter : &never_listed;
        if (!counter->is_unsure) {
            counter_truth_compare(&counter->truth, &counter->copied, row, TIME_HZ, verdict);
        }
    }
    for (const struct counter *counter = self->counters; counter; counter = counter->hh.next) {
        if (counter->handle && counter->listed_in_dump < self->dumps &&
            counter->copied_in_dump != self->dumps) {
            *ARRAY_PUSH(verdict->differences) =
                (struct verify_difference){text_format("the counter at 0x%08x", counter->address),
                                           xstrdup("rows"), 0, 1, "equal"};
        }
    }
}
