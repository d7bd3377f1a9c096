/* SPDX-License-Identifier: MIT */
#include "export/common/figures.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct figure figure_count(uint64_t count)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct figure figure = {{0}};
    char *out = figure.text;
    for (int i = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0) {
            *out++ = ',';
        }
        *out++ = digits[i];
    }
    return figure;
}

struct figure figure_share(uint64_t part, uint64_t whole)
{
    struct figure figure = FIGURE_UNKNOWN;
    if (whole > 0) {
        double percent = 100.0 * (double)part / (double)whole;
        if (part > 0 && percent < 0.05) {
            return (struct figure){"<0.1%"};
        }
        snprintf(figure.text, sizeof figure.text, "%.1f%%", percent);
    }
    return figure;
}

struct figure figure_mean(uint64_t total, uint64_t count)
{
    return count ? figure_count(figure_rounded(total, count)) : FIGURE_UNKNOWN;
}

struct figure figure_ratio(uint64_t total, uint64_t count)
{
    if (count == 0 || total % count == 0 || total / count >= 100) {
        return figure_mean(total, count);
    }
    struct figure figure = {"<0.01"};
    double ratio = (double)total / (double)count;
    if (ratio >= 0.005) {
        snprintf(figure.text, sizeof figure.text, "%.*f", ratio < 10 ? 2 : 1, ratio);
    }
    return figure;
}

/* Divides by 1000 until the value is below the limit. Returns the unit that it has then. */
static const char *scale(double *value, double limit, const char *const units[4])
{
    size_t unit = 0;
    for (; unit < 3 && *value >= limit; unit++) {
        *value /= 1000;
    }
    return units[unit];
}

struct figure figure_rate(uint64_t hz)
{
    struct figure figure;
    double rate = (double)hz;
    const char *unit = scale(&rate, 1000, (const char *[]){"Hz", "kHz", "MHz", "GHz"});
    snprintf(figure.text, sizeof figure.text, "%.10g %s", rate, unit);
    return figure;
}

struct figure figure_time(const struct profile *profile, uint64_t cycles, uint64_t ns)
{
    struct figure figure = FIGURE_UNKNOWN;
    double time = (double)ns;
    if (profile->time == PROFILE_TIME_ONE_RATE && profile->clock_hz > 0) {
        time = 1e9 * (double)cycles / (double)profile->clock_hz;
    } else if (profile->time != PROFILE_TIME_PER_ROW) {
        return figure;
    }
    /* Three significant digits. */
    const char *unit = scale(&time, 999.5, (const char *[]){"ns", "us", "ms", "s"});
    int decimals = time > 0 ? (time < 9.995) + (time < 99.95) : 0;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, time, unit);
    return figure;
}

struct figure figure_flags(unsigned flags)
{
    struct figure list = {{0}};
    char *end = list.text;
    for (unsigned bit = 0; profile_flag_names[bit]; bit++) {
        if (flags & 1U << bit) {
            end = stpcpy(stpcpy(end, end == list.text ? "" : ","), profile_flag_names[bit]);
        }
    }
    return list;
}
