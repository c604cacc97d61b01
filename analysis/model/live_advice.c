#include "analysis/model/live_advice.h"

#include <string.h>

#include "base/text.h"

bool profile_is_of_nix(const struct profile *profile)
{
    for (size_t id = 1; id < profile->modules.count; id++) {
        const char *name = path_basename(profile->modules.items[id].path);
        if (strcmp(name, "nix") == 0 || strstr(name, "nixexpr"))
            return true;
    }
    return false;
}
