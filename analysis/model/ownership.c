#include "analysis/model/ownership.h"

#include <string.h>

#include "analysis/model/names.h"
#include "base/common.h"
#include "base/text.h"

/* Headers, templates and whole standard libraries are compiled into the user's own module. */
static bool is_library_source(const char *path)
{
    static const char *const roots[] = {
        "/usr/bin/",           "/usr/include/",   "/usr/lib/",         "/usr/lib64/",
        "/usr/local/include/", "/usr/local/lib/", "/usr/local/share/", "/usr/share/",
        "/nix/store/",         "/gnu/store/",     "/opt/crystal/",     "/rustc/"};
    static const char *const folders[] = {"/share/crystal/src/", "/include/c++/", "/third_party/",
                                          "/vendor/", "/scm/lily/"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (starts_with(path, roots[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}

/* A word that is meant for a function must not match through the name of some parent folder. */
static bool matches_path(const struct pattern *pattern, const char *path)
{
    return *path &&
           pattern_matches(pattern, strchr(pattern->text, '/') ? path : path_basename(path));
}

static bool matches(const struct pattern *pattern, const struct profile *profile,
                    const struct function *function)
{
    return function_matches(function, pattern) || matches_path(pattern, function->file) ||
           matches_path(pattern, profile->modules.items[function->module].path);
}

static void mark_own(struct function *function)
{
    function->roles &= ~(uint32_t)ROLE_LIBRARY;
}

static void mark_hidden(struct function *function)
{
    function->is_hidden = true;
}

static bool mark_matches(struct profile *profile, const char *option, const pattern_list *patterns,
                         void (*mark)(struct function *function))
{
    ARRAY_EACH(pattern, patterns) {
        bool has_matched = false;
        for (size_t id = 1; id < profile->functions.count; id++) {
            if (matches(pattern, profile, &profile->functions.items[id])) {
                mark(&profile->functions.items[id]);
                has_matched = true;
            }
        }
        if (!has_matched && !profile_warn(profile, "%s '%s' matches no function, source or module.",
                                          option, pattern->text))
            return false;
    }
    return true;
}

bool profile_settle_ownership(struct profile *profile, const struct selection *selection)
{
    ARRAY_EACH(function, &profile->functions)
        if (selection->own.count || is_library_source(function->file))
            function->roles |= ROLE_LIBRARY;
    return mark_matches(profile, "--own", &selection->own, mark_own) &&
           mark_matches(profile, "--hide", &selection->hide, mark_hidden);
}
