#include "analysis/model/symbol_advice.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "base/text.h"

struct distribution {
    const char *id;
    const char *server;
    const char *packages;
};

static const struct distribution distributions[] = {
    {"debian", "https://debuginfod.debian.net",
     "install the -dbgsym package that find-dbgsym-packages names for it"},
    {"ubuntu", "https://debuginfod.ubuntu.com",
     "install the -dbgsym package that find-dbgsym-packages names for it"},
    {"fedora", "https://debuginfod.fedoraproject.org", "run dnf debuginfo-install on its package"},
    {"arch", "https://debuginfod.archlinux.org", "install its -debug package"},
    {"opensuse", "https://debuginfod.opensuse.org", "install its -debuginfo package"},
};

static const struct distribution *named_in(const char *ids)
{
    for (size_t i = 0; i < COUNT_OF(distributions); i++)
        if (strstr(ids, distributions[i].id))
            return &distributions[i];
    return NULL;
}

/* A derived distribution builds its own packages, which its parent's server does not have. */
static const struct distribution *this_distribution(bool *is_derived)
{
    const struct distribution *own = NULL, *parent = NULL;
    FILE *release = fopen("/etc/os-release", "re");
    for (char line[256]; release && fgets(line, sizeof line, release);) {
        own = starts_with(line, "ID=") ? named_in(line) : own;
        parent = starts_with(line, "ID_LIKE=") ? named_in(line) : parent;
    }
    if (release)
        fclose(release);
    *is_derived = !own;
    return own ? own : parent;
}

static bool is_packaged(const char *path)
{
    return (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) ||
           starts_with(path, "/lib") || starts_with(path, "/bin/") || starts_with(path, "/sbin/");
}

struct phrase symbol_advice(const char *module_path)
{
    if (starts_with(module_path, "/nix/store/") || starts_with(module_path, "/gnu/store/"))
        return phrase_of(
            "build its package's debug output, and report again with --debug-dir on that");
    if (!is_packaged(module_path))
        return phrase_of(
            "build it with -g and do not strip it, or name its debug file's folder in --debug-dir");
    bool is_derived;
    const struct distribution *here = this_distribution(&is_derived);
    if (here && !is_derived)
        return phrase_of("report again with DEBUGINFOD_URLS=%s, or %s", here->server,
                         here->packages);
    return phrase_of("%s, or see --debug-dir", here ? here->packages : "install its debug symbols");
}
