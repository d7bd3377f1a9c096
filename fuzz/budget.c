/* SPDX-License-Identifier: MIT */
/* Budget files. One that is accepted is then held against a small profile. */
#include "diff/budget.h"
#include "readers.h"

enum {
    WORST_STEP = 1200
};

#define JSON(...) #__VA_ARGS__

/* clang-format off */
static const char saved[] = JSON({
    "schema": 1, "source": "measured", "clock_hz": 1000000, "total": {"cycles": 10000},
    "contexts": [
        {"name": "motor", "kind": "task", "cycles": 9000, "has_peak_stack": true,
         "peak_stack_bytes": 512},
        {"name": "SysTick", "kind": "handler", "cycles": 1000}],
    "functions": [
        {"name": "step", "address": 256, "calls": 5, "self_cycles": 5000, "total_cycles": 5000,
         "min_cycles": 800, "max_cycles": 1200},
        {"name": "init.part.0", "address": 512, "calls": 1, "self_cycles": 2000, "file": "a/b.c",
         "total_cycles": 2000, "max_cycles": 2000, "flags": ["lower_bound"]},
        {"name": "init", "address": 768, "calls": 1, "self_cycles": 2000, "file": "c.c",
         "total_cycles": 2000, "flags": ["open"]},
        {"name": "int dsp::gain<3>(int) const", "address": 1024, "calls": 1, "self_cycles": 1000,
         "total_cycles": 1000, "max_cycles": 1000}],
    "counters": [
        {"name": "cycle", "kind": "elapsed", "events": 1, "samples": 1, "hz": 1000000, "total": 40,
         "min": 40, "max": 40, "mean_ns": 40000, "deviation_ns": 0, "has_percentiles": true,
         "p50_ns": 40000, "p99_ns": 40000, "p999_ns": 40000},
        {"name": "spikes", "kind": "count", "events": 3}]});
/* clang-format on */

static struct profile profile;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    EXPECT(read_profile(saved, strlen(saved), &profile, &(struct error){0}) == PROFILE_READ);
    return 0;
}

/* No limit may go unchecked. At this clock a cycle is 1,000 ns. */
static void check_limit(const struct budget *budget, const struct budget_limit *limit,
                        const struct diff *diff)
{
    const struct diff_check *check = NULL;
    for (size_t i = 0; i < diff->checks.count; i++) {
        check = diff->checks.items[i].line == limit->line ? &diff->checks.items[i] : check;
    }
    EXPECT(check && limit->amount >= 0);
    if (limit->key == BUDGET_WORST_CALL && strcmp(budget->name, "step") == 0 && !budget->file) {
        bool holds = limit->amount >= WORST_STEP * (limit->is_time ? 1000 : 1);
        EXPECT(check && check->verdict == (holds ? DIFF_PASS : DIFF_FAIL));
    }
}

static void check_budgets(const struct budgets *budgets, const struct budgets *twins)
{
    struct diff diff = diff_make(NULL, &profile, &(struct diff_options){0});
    budgets_check(budgets, &diff);
    REQUIRE(budgets->list.count, ==, twins->list.count);
    for (size_t i = 0; i < budgets->list.count; i++) {
        const struct budget *budget = &budgets->list.items[i];
        const struct budget *twin = &twins->list.items[i];
        EXPECT(strcmp(budget->name, twin->name) == 0);
        EXPECT(budget->limits.count && budget->limits.count == twin->limits.count);
        for (size_t j = 0; j < budget->limits.count; j++) {
            EXPECT(budget->limits.items[j].amount == twin->limits.items[j].amount);
            check_limit(budget, &budget->limits.items[j], &diff);
        }
    }
    write_diff(&diff);
    diff_free(&diff);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t resaved_size;
    char *resaved = resave_text(data, size, &resaved_size);
    struct budgets budgets = {0};
    struct budgets twins = {0};
    struct error error = {0};
    struct error twin_error = {0};
    bool is_read = budgets_read("budget", (const char *)data, size, &budgets, &error);
    REQUIRE(budgets_read("budget", resaved, resaved_size, &twins, &twin_error), ==, is_read);
    EXPECT(strcmp(error.text, twin_error.text) == 0);
    if (check_outcome(is_read, &error)) {
        check_budgets(&budgets, &twins);
    }
    budgets_free(&budgets);
    budgets_free(&twins);
    free(resaved);
    return 0;
}
