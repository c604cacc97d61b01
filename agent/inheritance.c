#include "agent/inheritance.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "formats/settings.h"
#include "protocol/channel.h"
#include "protocol/filters.h"

#define PRELOAD "LD_PRELOAD="
/* The additions lie between these two. */
#define OPENING "RTPROF_ADDED_FROM=1"
#define CLOSING "RTPROF_ADDED_TO=1"

static const char *const prefixes[] = {RECORDER_VARIABLE "=",      SETTINGS_VARIABLE "=",
                                       FIRST_PROCESS_VARIABLE "=", PLUGINS_VARIABLE "=",
                                       SKIPPED_CALLS_VARIABLE "=", FILTERS_VARIABLE "="};

/* Not copies, since the count of filters changes in place. */
static char *remembered[COUNT_OF(prefixes)];
static char recorder_variable[sizeof RECORDER_VARIABLE + CHANNEL_NAME_SIZE];
static const char *agent_path = "";

static size_t count_variables(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

/* The last, which is the one that the loader heeds. */
static char *find_variable(char *const *environment, const char *prefix)
{
    for (size_t i = count_variables(environment); i-- > 0;)
        if (starts_with(environment[i], prefix))
            return environment[i];
    return NULL;
}

void inheritance_remember(void)
{
    struct dl_find_object self;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        remembered[i] = find_variable(environ, prefixes[i]);
    snprintf(recorder_variable, sizeof recorder_variable, "%s", remembered[0]);
    if (_dl_find_object(remembered, &self) == 0)
        agent_path = self.dlfo_link_map->l_name;
}

/* In place, since main's third argument is the same array, and a shell has its own unsetenv. */
void inheritance_hide_additions(void)
{
    if (!find_variable(environ, OPENING))
        return;
    size_t count = count_variables(environ), kept = 0;
    bool is_added = false;
    for (size_t i = 0; i < count; i++) {
        is_added |= strcmp(environ[i], OPENING) == 0;
        if (!is_added)
            environ[kept++] = environ[i];
        else
            is_added = strcmp(environ[i], CLOSING) != 0;
    }
    while (kept < count)
        environ[kept++] = NULL;
}

enum inheritance inheritance_in(char *const *environment)
{
    const char *recorder = find_variable(environment, prefixes[0]);
    const char *preload = find_variable(environment, PRELOAD);
    if (recorder && strcmp(recorder, recorder_variable) != 0)
        return INHERITANCE_FOREIGN;
    bool is_whole = recorder && preload && strstr(preload, "librtprof-agent") &&
                    find_variable(environment, SETTINGS_VARIABLE "=");
    return is_whole ? INHERITANCE_WHOLE : INHERITANCE_DROPPED;
}

const char *inheritance_obstacle(void)
{
    /* A program that sets its title writes over its first environment. */
    if (strcmp(remembered[0], recorder_variable) != 0)
        return "it was given another environment; pass on LD_PRELOAD and the RTPROF_ variables";
    /* The loader would complain on the program's stderr. */
    if (*agent_path != '/' || access(agent_path, R_OK) != 0)
        return "it was given another environment, and cannot read rtprof's library; install "
               "rtprof where it can";
    return NULL;
}

int inheritance_call_with(char *const *environment, int (*start)(void *, char *const *),
                          void *argument)
{
    const char *given = find_variable(environment, PRELOAD);
    given = given ? given : PRELOAD;
    char preload[strlen(given) + strlen(agent_path) + sizeof ":"];
    snprintf(preload, sizeof preload, "%s:%s", given, agent_path);
    size_t count = count_variables(environment);
    char *whole[count + COUNT_OF(prefixes) + 4];
    for (size_t i = 0; i < count; i++)
        whole[i] = environment[i];
    whole[count++] = OPENING;
    whole[count++] = preload;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (remembered[i] && !find_variable(environment, prefixes[i]))
            whole[count++] = remembered[i];
    whole[count++] = CLOSING;
    whole[count] = NULL;
    return start(argument, whole);
}
