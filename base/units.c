#include "base/units.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/common.h"

struct unit {
    const char *suffix;
    double factor;
};

/* Not strtod, which also takes signs, exponents, hex and "nan", and follows the locale. */
static const char *read_decimal(const char *text, long double *number)
{
    long double divisor = 1;
    bool in_fraction = false;
    bool has_digits = false;
    *number = 0;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        *number = *number * 10 + (*text - '0');
        divisor *= in_fraction ? 10 : 1;
        has_digits = true;
    }
    *number /= divisor;
    return has_digits ? text + strspn(text, " ") : NULL;
}

static bool parse_with_units(const char *text, const struct unit *units, uint64_t *result)
{
    long double number;
    const char *suffix = read_decimal(text, &number);
    for (; suffix && units->suffix; units++) {
        if (strcasecmp(suffix, units->suffix) != 0)
            continue;
        number *= units->factor;
        /* A fraction that rounds to 0 would silently mean "off". */
        if (!(number < 0x1p63L) || (number > 0 && number < 1))
            return false;
        *result = (uint64_t)(number + 0.5L);
        return true;
    }
    return false;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},     {"b", 1},        {"k", 0x1p10}, {"kb", 1e3}, {"kib", 0x1p10}, {"m", 0x1p20},
        {"mb", 1e6}, {"mib", 0x1p20}, {"g", 0x1p30}, {"gb", 1e9}, {"gib", 0x1p30}, {NULL, 0}};
    return parse_with_units(text, units, bytes);
}

bool parse_duration(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {{"", 1e9},      {"ns", 1},   {"us", 1e3},   {"ms", 1e6},
                                        {"s", 1e9},     {"m", 60e9}, {"min", 60e9}, {"h", 3600e9},
                                        {"d", 86400e9}, {NULL, 0}};
    return parse_with_units(text, units, ns);
}

bool parse_count(const char *text, uint64_t *count)
{
    static const struct unit units[] = {{"", 1}, {NULL, 0}};
    return !strchr(text, '.') && parse_with_units(text, units, count);
}

static struct short_text format_scaled(double value, const char *const *names, size_t name_count)
{
    size_t step = 0;
    double size = value < 0 ? -value : value;
    for (; size >= 999.5 && step + 1 < name_count; step++) {
        size /= 1000;
        value /= 1000;
    }
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", step > 0 && size < 9.95, value,
             names[step]);
    return result;
}

struct short_text format_bytes(double bytes)
{
    static const char *const names[] = {"B", "kB", "MB", "GB", "TB"};
    return format_scaled(bytes, names, COUNT_OF(names));
}

struct short_text format_duration(double ns)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    return ns == 0 ? (struct short_text){"0 s"} : format_scaled(ns, names, COUNT_OF(names));
}
