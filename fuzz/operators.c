/* SPDX-License-Identifier: MIT */
/* Operator events against a list of every event. Two recorders share a tiny table, and an
 * argument's low bit chooses one. The second byte gives the sizes of their logs, and its top bit
 * asks for a sweep of hardware events. */
#include "board.h"

#include <cycspan/operators.h>

enum {
    RECORDERS = 2,
    MOST_EVENTS = 512
};

/* The last is the first's text at another address. */
static const char *const tags[] = {"ADD", "CONV", "POOL", "RELU", &"=ADD"[1]};
static const char *const profilers[RECORDERS] = {"net", "net #2"};

static struct cysp_operator_row rows[CYSP_OPERATOR_ROWS(5, 2)];
static struct cysp_operator_table table;

/* More than the PMU can chain at once. Each happens once a cycle. */
static const uint32_t swept[] = {0x08, 0x06, 0x07, 0x21, 0x3C};
static struct cysp_operator_sum sums[COUNT_OF(rows) * COUNT_OF(swept)];
static struct cysp_operator_sweep sweep;

static struct recorder {
    struct cysp_operators core;
    struct cysp_operator_event *log;
    size_t capacity;
    uint32_t position, inference;
} recorders[RECORDERS];

static struct event {
    const struct recorder *recorder;
    const char *tag;
    uint32_t handle, position, inference;
    uint64_t cycles;
    enum state {
        OPEN,
        ENDED,
        ABANDONED,
        FORGOTTEN /* by a reset */
    } state;
} events[MOST_EVENTS];

static size_t event_count;
static uint64_t bad_handles;
static bool is_stopped, has_ticked;

#define EACH_EVENT                                                                                 \
    struct event *event = events;                                                                  \
    event != events + event_count;                                                                 \
    event++

static void begin(struct recorder *recorder, const char *tag)
{
    uint32_t handle = cysp_operator_begin(&recorder->core, tag);
    REQUIRE(handle == CYSP_OPERATOR_NO_EVENT, ==, is_stopped);
    if (is_stopped) {
        return;
    }
    /* A log that is full of open events gives up the newest. */
    size_t open = 0;
    for (EACH_EVENT) {
        if (event->recorder == recorder && event->state == OPEN && ++open == recorder->capacity) {
            event->state = ABANDONED;
        }
    }
    events[event_count++] =
        (struct event){recorder, tag, handle, recorder->position++, recorder->inference, 0, OPEN};
}

static void end(struct recorder *recorder, struct event *event)
{
    cysp_operator_end(&recorder->core, event->handle);
    if (event->recorder == recorder && event->state == OPEN) {
        event->state = ENDED;
    } else {
        bad_handles++;
    }
}

static void next_inference(struct recorder *recorder, bool reopens)
{
    for (EACH_EVENT) {
        event->state =
            event->recorder == recorder && event->state == OPEN ? ABANDONED : event->state;
    }
    recorder->position = 0;
    recorder->inference++;
    if (reopens) {
        EXPECT(cysp_operators_open(&recorder->core, &table, recorder->log, recorder->capacity) ==
               CYSP_OK);
    } else {
        cysp_operators_next_inference(&recorder->core);
    }
}

static void check_total(struct recorder *recorder)
{
    uint64_t total = 0;
    for (EACH_EVENT) {
        bool counts = event->recorder == recorder && event->inference == recorder->inference;
        total += counts && event->state == ENDED ? event->cycles : 0;
    }
    REQUIRE(cysp_operators_total(&recorder->core), ==, total);
}

static bool is_in_row(const struct event *event, const struct profile_operator *row)
{
    return event->state != FORGOTTEN && strcmp(event->tag, row->tag) == 0 &&
           strcmp(profilers[event->recorder - recorders], row->profiler) == 0 &&
           (row->position == PROFILE_NONE || row->position == event->position);
}

static void check_row(const struct profile_operator *row)
{
    struct profile_operator truth = {.min_cycles = UINT64_MAX};
    for (EACH_EVENT) {
        if (is_in_row(event, row) && event->state == ENDED) {
            truth.runs++;
            truth.total_cycles += event->cycles;
            truth.min_cycles = MIN(truth.min_cycles, event->cycles);
            truth.max_cycles = MAX(truth.max_cycles, event->cycles);
        } else {
            truth.unended += is_in_row(event, row);
        }
    }
    bool is_lower_bound = row->flags & PROFILE_LOWER_BOUND;
    EXPECT(!is_lower_bound || rig_loss("operator_tags_full") || (bad_handles && row->unended) ||
           (board_is_narrow() && !has_ticked));
    REQUIRE_BOUND(row->runs, is_lower_bound, truth.runs);
    REQUIRE_BOUND(row->unended, is_lower_bound, truth.unended);
    REQUIRE_BOUND(row->total_cycles, is_lower_bound, truth.total_cycles);
    REQUIRE_BOUND(row->max_cycles, is_lower_bound, truth.max_cycles);
    EXPECT(is_lower_bound || !row->runs || row->min_cycles == truth.min_cycles);
    REQUIRE((row->flags & PROFILE_OPEN) != 0, ==, row->unended != 0);
    for (size_t i = 0; i < row->events.count; i++) {
        const struct profile_operator_event *sum = &row->events.items[i];
        REQUIRE(sum->samples, <=, truth.runs);
        REQUIRE_BOUND(sum->count, sum->lower_bound || sum->samples < truth.runs,
                      truth.total_cycles);
        EXPECT(sum->lower_bound || !sum->samples || sum->count / sum->samples >= truth.min_cycles);
    }
}

/* No event is missing from the tags' rows, and one that has no operator's row is a loss. */
static void check(void)
{
    EXPECT(rig_dump(0));
    REQUIRE(rig_loss("operator_bad_handle"), ==, bad_handles);
    uint64_t count = 0;
    uint64_t cycles = 0;
    for (EACH_EVENT) {
        count += event->state != FORGOTTEN;
        cycles += event->state == ENDED ? event->cycles : 0;
    }
    uint64_t unplaced = count;
    for (size_t i = 0; i < profile.operators.count; i++) {
        check_row(&profile.operators.items[i]);
        unplaced -= profile.operators.items[i].runs + profile.operators.items[i].unended;
    }
    EXPECT(!unplaced || rig_loss("operator_rows_full") || rig_loss("operator_tags_full"));
    for (size_t i = 0; i < profile.operator_tags.count; i++) {
        const struct profile_operator *row = &profile.operator_tags.items[i];
        if (strcmp(row->tag, PROFILE_OTHER_TAGS) != 0) {
            check_row(row);
        }
        count -= row->runs + row->unended;
        cycles -= row->total_cycles;
    }
    REQUIRE(count, ==, 0);
    REQUIRE(cycles, ==, 0);
}

static void reset(void)
{
    cysp_reset();
    bad_handles = 0;
    has_ticked = false;
    for (EACH_EVENT) {
        event->state = event->state == OPEN ? OPEN : FORGOTTEN;
        event->cycles = 0;
    }
}

static void pass_time(unsigned action, unsigned argument)
{
    uint64_t cycles = board_act(action, argument);
    has_ticked |= action == 't' && !is_stopped;
    for (EACH_EVENT) {
        event->cycles += event->state == OPEN && !is_stopped ? cycles : 0;
    }
}

void cysp_print_write(int descriptor, const char *text, size_t size)
{
    (void)descriptor;
    EXPECT(!memchr(text, '\0', size));
}

static void act(unsigned action, struct recorder *recorder, unsigned value)
{
    switch (action) {
    case '(':
        begin(recorder, tags[value % COUNT_OF(tags)]);
        break;
    case ')':
        if (event_count) {
            end(recorder, &events[event_count - 1 - value % event_count]);
        }
        break;
    case 'n':
    case 'o':
        next_inference(recorder, action == 'o');
        break;
    case '=':
        check_total(recorder);
        break;
    case 'p':
        cysp_operators_print(&recorder->core, (enum cysp_operator_form)(value % 4));
        break;
    case '-':
        cysp_stop();
        is_stopped = true;
        break;
    case '+':
        cysp_start(RIG_HZ);
        is_stopped = false;
        break;
    case 'r':
        reset();
        break;
    case 'd':
        check();
        break;
    default:
        pass_time(action, 2 * value + (unsigned)(recorder - recorders));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    board_power_on(data, MIN(size, 2 * (size_t)MOST_EVENTS));
    table = (struct cysp_operator_table){"net", rows, .operator_capacity = 5, .tag_capacity = 2};
    static const size_t capacities[] = {1, 2, 3, 4, 5, 6, 8, 40};
    size_t sizes = take_byte(&input);
    for (size_t i = 0; sizes >= 0x80 && i < COUNT_OF(swept); i++) {
        EXPECT(cysp_sim_set_rate(&sim, swept[i], 1, 1));
    }
    EXPECT(sizes < 0x80 || cysp_operators_sweep(&table, &sweep, swept, COUNT_OF(swept), sums,
                                                COUNT_OF(sums)) == CYSP_OK);
    for (size_t i = 0; i < RECORDERS; i++, sizes /= COUNT_OF(capacities)) {
        recorders[i].capacity = capacities[sizes % COUNT_OF(capacities)];
        recorders[i].log = malloc(recorders[i].capacity * sizeof *recorders[i].log);
        next_inference(&recorders[i], true);
    }
    while (has_more(&input)) {
        unsigned action = take_byte(&input);
        unsigned argument = take_byte(&input);
        act(action, &recorders[argument % RECORDERS], argument / RECORDERS);
    }
    check();
    for (size_t i = 0; i < RECORDERS; i++) {
        free(recorders[i].log);
    }
    return 0;
}
