#include "protocol/filters.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HARMFUL "leave"
#define COUNT_FORMAT "%04u%c" /* and whether code may be patched */
#define COUNT_FIELD "\nSeccomp_filters:"

enum {
    MAX_COUNT = 9999,
    PATCHING_AT = 4,
    MAY_PATCH = '+',
    MAY_NOT_PATCH = '-',
};

static _Atomic bool forbids_patching;

int filters_count(void)
{
    char status[8192] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    (void)!read(fd, status, sizeof status - 1);
    close(fd);
    const char *field = strstr(status, COUNT_FIELD);
    return field ? (int)strtol(field + strlen(COUNT_FIELD), NULL, 10)
                 : strstr(status, "\nSeccomp:\t2") != NULL;
}

/* The first one is kept, since it is handed on even when the environment has lost it. */
static char *find_value(void)
{
    static char *first;
    char *value = getenv(FILTERS_VARIABLE);
    first = first ? first : value;
    value = value ? value : first;
    return value && strlen(value) == strlen(HARMFUL) ? value : NULL;
}

enum filter_state filters_state(void)
{
    const char *value = find_value();
    if (value && strcmp(value, HARMFUL) == 0)
        return FILTERS_HARMFUL;
    if (value && value[PATCHING_AT] == MAY_NOT_PATCH)
        forbids_patching = true;
    return value && filters_count() > strtol(value, NULL, 10) ? FILTERS_UNJUDGED : FILTERS_HARMLESS;
}

static void write_count(char value[sizeof HARMFUL], unsigned count)
{
    snprintf(value, sizeof HARMFUL, COUNT_FORMAT, count < MAX_COUNT ? count : MAX_COUNT,
             filters_allow_patching() ? MAY_PATCH : MAY_NOT_PATCH);
}

bool filters_declare_harmless(void)
{
    char value[sizeof HARMFUL];
    write_count(value, (unsigned)filters_count());
    return setenv(FILTERS_VARIABLE, value, 1) == 0;
}

void filters_add_harmless(void)
{
    char *value = find_value();
    if (value && strcmp(value, HARMFUL) != 0)
        write_count(value, (unsigned)strtoul(value, NULL, 10) + 1);
}

void filters_add_harmful(void)
{
    char *value = find_value();
    if (value)
        memcpy(value, HARMFUL, sizeof HARMFUL);
}

void filters_forbid_patching(void)
{
    char *value = find_value();
    forbids_patching = true;
    if (value && value[PATCHING_AT] == MAY_PATCH)
        value[PATCHING_AT] = MAY_NOT_PATCH;
}

bool filters_allow_patching(void)
{
    return !forbids_patching;
}
