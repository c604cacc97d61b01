#include "tools/record/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "protocol/filters.h"

/* A link to the agent. AddressSanitizer refuses to start unless the first library's path holds
 * "libasan.so", lest that library take its functions; the agent takes none. Its option to allow
 * this is no use, since programs and their scripts set options of their own. */
#define AGENT_NAME "librtprof-agent-before-libasan.so"

/* Relative to this program, so that an installation can be moved and a build tree just works. */
bool find_in_libdir(const char *name, char path[PATH_MAX], struct error *error)
{
    static const char *const directories[] = {LIBDIR_FROM_BINDIR, "../lib"};
    char self[PATH_MAX] = "";
    (void)!readlink("/proc/self/exe", self, sizeof self - 1);
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        char candidate[2 * PATH_MAX], libdir[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%.*s%s", (int)(path_basename(self) - self), self,
                 directories[i]);
        if (realpath(candidate, libdir) &&
            snprintf(path, PATH_MAX, "%s/%s", libdir, name) < PATH_MAX && access(path, F_OK) == 0)
            return true;
    }
    return FAIL(error, "cannot find %s beside %s; run `make install` again", name, self);
}

/* LD_PRELOAD splits on spaces and colons, so such a path needs a plain alias. It is never removed,
 * because daemons may start programs long after, and it is one for each installation and user. */
static bool make_plain_alias(char agent[PATH_MAX], struct error *error)
{
    char directory[64], alias[128], target[PATH_MAX] = "";
    uint64_t hash = 0;
    for (const char *at = agent; *at; at++)
        hash = mix_bits(hash ^ (unsigned char)*at);
    snprintf(directory, sizeof directory, "/tmp/rtprof-%u", geteuid());
    snprintf(alias, sizeof alias, "%s/%016" PRIx64 "-" AGENT_NAME, directory, hash);
    mkdir(directory, 0755);
    struct stat status;
    bool is_ours = lstat(directory, &status) == 0 && S_ISDIR(status.st_mode) &&
                   status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    if (!is_ours || (symlink(agent, alias) != 0 && errno != EEXIST) ||
        readlink(alias, target, sizeof target - 1) < 0 || strcmp(target, agent) != 0)
        return FAIL(error, "cannot preload %s, nor link to it from %s; remove that folder", agent,
                    directory);
    snprintf(agent, PATH_MAX, "%s", alias);
    return true;
}

static bool append_to_variable(const char *name, char separator, const char *value)
{
    const char *old = getenv(name);
    char *joined;
    if (!old || !*old)
        return setenv(name, value, 1) == 0;
    if (asprintf(&joined, "%s%c%s", old, separator, value) < 0)
        return false;
    bool ok = setenv(name, joined, 1) == 0;
    free(joined);
    return ok;
}

bool environment_prepare(const struct record_options *options, const char *recorder,
                         struct error *error)
{
    char agent[PATH_MAX];
    char settings[SETTINGS_TEXT_SIZE];
    char pid[16];
    if (!find_in_libdir("rtprof/" AGENT_NAME, agent, error) ||
        (strpbrk(agent, " :$") && !make_plain_alias(agent, error)))
        return false;
    settings_format(&options->settings, settings);
    snprintf(pid, sizeof pid, "%d", getpid());
    bool ok =
        append_to_variable("LD_PRELOAD", ':', agent) &&
        setenv(RECORDER_VARIABLE, recorder, 1) == 0 &&
        setenv(FIRST_PROCESS_VARIABLE, pid, 1) == 0 && filters_declare_harmless() &&
        setenv(SETTINGS_VARIABLE, settings, 1) == 0 &&
        (!options->skipped_calls || setenv(SKIPPED_CALLS_VARIABLE, options->skipped_calls, 1) == 0);
    ARRAY_EACH(plugin, &options->plugins)
        ok = ok && append_to_variable(PLUGINS_VARIABLE, '\n', *plugin);
    return ok || FAIL_NO_MEMORY(error);
}
