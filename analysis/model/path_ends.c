#include "analysis/model/path_ends.h"

#include <string.h>

#include "base/text.h"

enum {
    SEVERAL = 1,
    MAX_FOLDERS = 32,
};

/* One folder more; NULL after the whole path. */
static const char *longer_end(const char *path, const char *end)
{
    if (end == path)
        return NULL;
    const char *slash = memrchr(path, '/', (size_t)(end - 1 - path));
    return slash ? slash + 1 : path;
}

bool path_ends_add(struct path_ends *ends, const char *path)
{
    const char *end = path_basename(path);
    for (int folders = 0; end && folders <= MAX_FOLDERS; folders++, end = longer_end(path, end)) {
        uint32_t id;
        if (!intern_text(&ends->ends, end, &id))
            return false;
        uint64_t owner = map_get(&ends->owners, id);
        if (owner == (uintptr_t)path)
            break;
        if (!map_put(&ends->owners, id, owner ? SEVERAL : (uintptr_t)path))
            return false;
    }
    return true;
}

void path_ends_free(struct path_ends *ends)
{
    intern_table_free(&ends->ends);
    map_free(&ends->owners);
}

static uint64_t owner_of(const struct path_ends *ends, const char *end)
{
    uint32_t id = intern_find(&ends->ends, end, strlen(end));
    return id ? map_get(&ends->owners, id) : 0;
}

const char *shortest_own_end(const struct path_ends *ends, const char *path)
{
    const char *end = path_basename(path);
    while (end != path && owner_of(ends, end) == SEVERAL)
        end = longer_end(path, end);
    return end;
}

const char *longest_shared_end(const struct path_ends *ends, const char *path)
{
    const char *end = path_basename(path);
    while (end != path && owner_of(ends, longer_end(path, end)))
        end = longer_end(path, end);
    return end;
}
