/* SPDX-License-Identifier: MIT */
#include "support/number.h"
#include "support/array.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    SLOWEST_CLOCK_HZ = 1000
};

bool number_read(const char *text, const char *unit, uint64_t *number)
{
    static const char prefixes[] = "kmg";
    static const char *const exponents[] = {"e3", "e6", "e9"};
    size_t size = strspn(text, "0123456789.eE");
    const char *rest = text + size + strspn(text + size, " ");
    const char *prefix = *rest ? strchr(prefixes, tolower((unsigned char)*rest)) : NULL;
    rest += prefix ? 1 + strspn(rest + 1, " ") : 0;
    if (!isdigit((unsigned char)text[0]) || (*rest && strcasecmp(rest, unit) != 0)) {
        return false;
    }
    /* As an exponent the prefix is exact, where multiplying 32.768 by 1000 is not. */
    char *plain =
        text_format("%.*s%s", (int)size, text, prefix ? exponents[prefix - prefixes] : "");
    char *end = NULL;
    long double value = strtold(plain, &end);
    bool is_number = *end == '\0' && value <= (long double)INT64_MAX;
    free(plain);
    *number = is_number ? (uint64_t)value : 0;
    return is_number && (long double)*number == value;
}

/* A rate such as 168 is far more likely a forgotten M than a real clock. */
bool number_read_rate(const char *text, uint64_t *hz, struct error *error)
{
    return (number_read(text, "Hz", hz) && *hz >= SLOWEST_CLOCK_HZ && *hz <= UINT32_MAX) ||
           error_set(error, "'%s' is not a rate from 1k to 4.29G in Hz, such as 168M or 32768",
                     text);
}

bool number_read_ns(const char *text, uint64_t *ns)
{
    /* Each unit as a prefix to nanoseconds: 1.5ms is 1.5M of them. Micro has two code points. */
    static const char *const units[][2] = {{"ms", "M"},        {"us", "k"}, {"\xc2\xb5s", "k"},
                                           {"\xce\xbcs", "k"}, {"ns", ""},  {"s", "G"}};
    size_t digits = strspn(text, "0123456789.");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcasecmp(text + digits + strspn(text + digits, " "), units[i][0]) == 0) {
            char *plain = text_format("%.*s%s", (int)digits, text, units[i][1]);
            bool is_number = number_read(plain, "", ns);
            free(plain);
            return is_number;
        }
    }
    return false;
}

/* A bare 0.03 could mean 3% or 0.03%, so only 0 may lack the sign. */
bool number_read_percent(const char *text, double *fraction, struct error *error)
{
    char *end = NULL;
    *fraction = strtod(text, &end) / 100;
    const char *sign = end + strspn(end, " ");
    return (end > text && end == text + strspn(text, "0123456789.") &&
            (strcmp(sign, "%") == 0 || (*fraction == 0 && !*sign))) ||
           error_set(error, "'%s' is not a percentage with its sign, such as 3%% or 0.5%%", text);
}

bool number_take_word(const char **text, uint32_t *number)
{
    const char *start = *text + strspn(*text, " \t");
    char *end;
    unsigned long long value = strtoull(start, &end, strncasecmp(start, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)start[0]) || value > UINT32_MAX) {
        return false;
    }
    *number = (uint32_t)value;
    *text = end + strspn(end, "uUlL"); /* as copied from a header */
    return true;
}

bool number_read_word(const char *text, uint32_t *number)
{
    return number_take_word(&text, number) && *text == '\0';
}
