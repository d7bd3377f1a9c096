/* SPDX-License-Identifier: MIT */
/* Named counters against lists of their samples. An argument's low two bits choose a handle, which
 * may be NULL, freed or of the wrong kind. The pool has room for three. */
#include "board.h"

#include <cycspan/counters.h>

#include <math.h>

enum {
    HANDLES = 4,
    MOST_SAMPLES = 512,
    UNITS_IN_US = 8400, /* a whole number of them in a cycle at each of `rates` */
};

static const uint32_t rates[] = {RIG_HZ, 50000000, 48000000, 168000000};
static const char *const names[HANDLES] = {"zero", "one", "two", "three"};

static struct counter {
    cysp_counter_t handle;
    bool is_live, is_watched;
    enum cysp_counter_kind kind;
    struct cysp_counter_watch watch;
    struct cysp_counter_histogram histogram;
    struct numbers {
        enum {
            CLOSED,
            ON_CLOCK,
            GIVEN
        } span;
        uint64_t began, events, rate_changes;
        bool has_untimed;
        size_t count;
        uint64_t samples[MOST_SAMPLES];
    } is;
} counters[HANDLES];

static uint64_t now, given_us, refusals;
static uint32_t hz;
static bool is_stopped;

static void add_sample(struct numbers *is, uint64_t sample)
{
    size_t at = is->count++;
    for (; at && is->samples[at - 1] > sample; at--) {
        is->samples[at] = is->samples[at - 1];
    }
    is->samples[at] = sample;
}

/* An interval counter's event. Times that run backwards, or on two clocks, give no gap. */
static void add_event(struct numbers *is, bool is_given, uint64_t time)
{
    if (is->span == (is_given ? GIVEN : ON_CLOCK) && time >= is->began) {
        add_sample(is, time - is->began);
    } else {
        is->has_untimed |= is->span != CLOSED;
    }
    is->events++;
    is->span = is_given ? GIVEN : ON_CLOCK;
    is->began = time;
}

static void end_span(struct numbers *is, uint64_t sample)
{
    add_sample(is, sample);
    is->events++;
    is->span = CLOSED;
}

static bool counts(const struct counter *counter, enum cysp_counter_kind kind)
{
    return counter->is_live && !is_stopped && counter->kind == kind;
}

static void require_near(long double found_ns, long double units, long double slack_ns)
{
    long double true_ns = units * 1000 / UNITS_IN_US;
    if (fabsl(found_ns - true_ns) > slack_ns + true_ns * 1e-17L) {
        fprintf(stderr, "A time of %.3Lf ns fails, with the truth at %.3Lf\n", found_ns, true_ns);
        abort();
    }
}

static void check_watch(const struct profile_counter *row, const struct counter *counter,
                        bool is_rounded)
{
    const struct numbers *is = &counter->is;
    uint64_t budget = (uint64_t)counter->watch.budget_us * UNITS_IN_US;
    uint64_t margin = is_rounded ? UNITS_IN_US / 100 * (1 + is->rate_changes) : 0;
    uint64_t least = 0;
    uint64_t most = 0;
    for (size_t i = 0; budget && i < is->count; i++) {
        least += is->samples[i] > budget + margin;
        most += is->samples[i] + margin > budget;
    }
    REQUIRE(row->overruns, >=, least);
    REQUIRE(row->overruns, <=, most);
    const uint64_t found[] = {row->p50_ns, row->p99_ns, row->p999_ns};
    const size_t thousandths[] = {500, 990, 999};
    EXPECT(row->has_percentiles);
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        uint64_t truth = is->samples[(is->count * thousandths[i] + 999) / 1000 - 1];
        if (truth >= UNITS_IN_US / 10) {
            require_near(found[i], truth, (truth / 16.0L + margin) * 1000 / UNITS_IN_US + 1);
        }
    }
}

static void check_samples(const struct profile_counter *row, const struct counter *counter)
{
    const struct numbers *is = &counter->is;
    long double total = 0;
    long double squares = 0;
    for (size_t i = 0; i < is->count; i++) {
        total += is->samples[i];
    }
    for (size_t i = 0; i < is->count; i++) {
        squares += powl(is->samples[i] - total / is->count, 2);
    }
    /* An estimate is rounded by under 0.5 ns at each end of a sample and each change of rate. */
    bool is_rounded = row->flags & PROFILE_ESTIMATE;
    long double slack = is_rounded ? 1 + is->rate_changes : 0;
    long double unit_ns = 1e9L / row->hz;
    require_near(row->total * unit_ns, total, slack * is->count);
    require_near(row->min * unit_ns, is->samples[0], slack);
    require_near(row->max * unit_ns, is->samples[is->count - 1], slack);
    require_near(row->mean_ns, total / is->count, slack + 0.501L);
    require_near(cysp_counter_mean_ns(counter->handle), total / is->count, slack + 0.501L);
    require_near(row->deviation_ns, is->count > 1 ? sqrtl(squares / (is->count - 1)) : 0,
                 2 * slack + 0.501L);
    if (counter->is_watched) {
        check_watch(row, counter, is_rounded);
    }
}

static void check_row(const struct profile_counter *row)
{
    const struct counter *counter = counters;
    while (strcmp(names[counter - counters], row->name) != 0) {
        counter++;
    }
    EXPECT(counter->is_live);
    REQUIRE(row->kind, ==, counter->kind);
    REQUIRE(row->events, ==, counter->is.events);
    REQUIRE(cysp_counter_events(counter->handle), ==, counter->is.events);
    REQUIRE(row->samples, ==, counter->is.count);
    REQUIRE((row->flags & PROFILE_LOWER_BOUND) != 0, ==, counter->is.has_untimed);
    if (row->samples) {
        check_samples(row, counter);
    }
    char line[200];
    int length = cysp_counter_format(line, sizeof line, counter->handle);
    REQUIRE((size_t)length, ==, strlen(line));
}

static size_t live_counters(void)
{
    size_t live = 0;
    for (size_t i = 0; i < HANDLES; i++) {
        live += counters[i].is_live;
    }
    return live;
}

static void check(void)
{
    EXPECT(rig_dump(0));
    REQUIRE(profile.counters.count, ==, live_counters());
    REQUIRE(rig_loss("counter_pool_full"), ==, refusals);
    for (size_t i = 0; i < profile.counters.count; i++) {
        check_row(&profile.counters.items[i]);
    }
}

static void allocate(struct counter *counter, enum cysp_counter_kind kind)
{
    cysp_counter_t handle = cysp_counter_alloc_once(kind, names[counter - counters]);
    if (counter->is_live) {
        EXPECT(handle == (kind == counter->kind ? counter->handle : NULL));
        return;
    }
    REQUIRE(handle != NULL, ==, live_counters() < CYSP_CFG_COUNTERS);
    refusals += !handle;
    *counter = (struct counter){handle, handle != NULL, .kind = kind};
    /* A freed handle is known for what it is only until its slot has been reused 32 times. */
    for (struct counter *other = counters; other != counters + HANDLES; other++) {
        other->handle = other != counter && other->handle == handle ? NULL : other->handle;
    }
}

static void watch(struct counter *counter, unsigned value)
{
    if (counter->is_live && counter->kind != CYSP_COUNTER_COUNT) {
        counter->is_watched = value;
        counter->is = (struct numbers){0};
        counter->watch = (struct cysp_counter_watch){value / 2 * value, &counter->histogram, 0};
    }
    cysp_counter_set_watch(counter->handle, value ? &counter->watch : NULL);
}

static bool act_on_counter(unsigned action, struct counter *counter, unsigned value)
{
    struct numbers *is = &counter->is;
    bool is_elapsed = counts(counter, CYSP_COUNTER_ELAPSED);
    bool is_interval = counts(counter, CYSP_COUNTER_INTERVAL);
    int64_t us = (int64_t)(value % 8) * (INT64_C(1) << value / 8 * 4) - 1;
    switch (action) {
    case 'a':
        allocate(counter, (enum cysp_counter_kind)(value % 3));
        return true;
    case 'f':
        cysp_counter_free(counter->handle);
        counter->is_live = false;
        return true;
    case 'c':
        cysp_counter_count(counter->handle);
        is->events += counts(counter, CYSP_COUNTER_COUNT);
        if (is_interval) {
            add_event(is, false, now);
            board_note_reading();
        }
        return true;
    case '@':
        given_us = us < 0 ? given_us / 2 : given_us + (uint64_t)us;
        cysp_counter_count_at(counter->handle, given_us);
        if (is_interval) {
            add_event(is, true, given_us * UNITS_IN_US);
        }
        return true;
    case '=':
        cysp_counter_set_count(counter->handle, (UINT64_C(1) << value) - 1);
        is->events = counts(counter, CYSP_COUNTER_COUNT) ? (UINT64_C(1) << value) - 1 : is->events;
        return true;
    case '(':
        cysp_counter_begin(counter->handle);
        is->span = is_elapsed ? ON_CLOCK : is->span;
        is->began = is_elapsed ? now : is->began;
        return true;
    case ')':
        cysp_counter_end(counter->handle);
        if (is_elapsed && is->span) {
            end_span(is, now - is->began);
            board_note_reading();
        }
        return true;
    case 'x':
        cysp_counter_cancel(counter->handle);
        is->span = is_elapsed ? CLOSED : is->span;
        return true;
    case 'e':
        cysp_counter_set_elapsed(counter->handle, us);
        if (is_elapsed && us >= 0) {
            end_span(is, (uint64_t)us * UNITS_IN_US);
        }
        return true;
    case 'z':
        cysp_counter_reset(counter->handle);
        *is = (struct numbers){0};
        return true;
    case 'W':
        watch(counter, value);
        return true;
    default:
        return false;
    }
}

static void act_on_all(unsigned action, unsigned argument)
{
    for (struct counter *counter = counters; counter != counters + HANDLES; counter++) {
        counter->is.span = action == '-' ? CLOSED : counter->is.span;
        counter->is.rate_changes += action == 'h';
        if (action == 'r') {
            counter->is = (struct numbers){0};
        }
    }
    switch (action) {
    case '-':
        cysp_stop();
        is_stopped = true;
        break;
    case '+':
        cysp_start(hz);
        is_stopped = false;
        break;
    case 'r':
        (argument % 2 ? cysp_reset : cysp_counters_reset)();
        break;
    case 'h':
        hz = rates[argument % COUNT_OF(rates)];
        cysp_set_clock(hz);
        break;
    case 'd':
        check();
        break;
    default:
        now += board_act(action, argument) * (UINT64_C(1000000) * UNITS_IN_US / hz);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    board_power_on(data, MIN(size, 2 * (size_t)MOST_SAMPLES));
    hz = RIG_HZ;
    while (has_more(&input)) {
        unsigned action = take_byte(&input);
        unsigned argument = take_byte(&input);
        if (!act_on_counter(action, &counters[argument % HANDLES], argument / HANDLES)) {
            act_on_all(action, argument);
        }
    }
    check();
    return 0;
}
