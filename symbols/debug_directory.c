#include "symbols/debug_directory.h"

#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/build_id.h"
#include "symbols/debug_files.h"
#include "symbols/file_access.h"

enum {
    MAX_ENTRIES = 50000
};

static void index_file(struct debug_directory *directory, const char *path)
{
    char build_id[BUILD_ID_TEXT_SIZE];
    int fd = open_regular_file(path);
    if (fd < 0)
        return;
    build_id_of_file(fd, build_id);
    enum debug_content content = *build_id ? debug_content_of(fd) : DEBUG_NOTHING;
    close(fd);
    uint32_t build, file;
    if (content != DEBUG_NOTHING && intern_text(&directory->build_ids, build_id, &build) &&
        intern_text(&directory->paths, path, &file) &&
        map_pair(content, 0) > map_get(&directory->best, build))
        map_put(&directory->best, build, map_pair(content, file));
}

static void index_all(struct debug_directory *directory)
{
    char *roots[] = {(char *)directory->path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL, NULL);
    FTSENT *entry;
    directory->is_indexed = true;
    for (size_t count = 0; walk && !directory->is_too_large && (entry = fts_read(walk)); count++) {
        if (entry->fts_info == FTS_F)
            index_file(directory, entry->fts_path);
        /* That one has been asked by name. */
        else if (entry->fts_level == 1 && strcmp(entry->fts_name, ".build-id") == 0)
            fts_set(walk, entry, FTS_SKIP);
        directory->is_too_large = count >= MAX_ENTRIES;
    }
    if (walk)
        fts_close(walk);
}

static int find_by_name(const char *directory, const char *name, const char *suffix,
                        const char *build_id)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s%s", directory, name, suffix);
    int fd = open_with_build_id(path, build_id);
    if (fd < 0 || debug_content_of(fd) == DEBUG_DWARF)
        return fd;
    close(fd);
    return -1;
}

int debug_directory_find(struct debug_directory *directory, const char *module_path,
                         const char *build_id)
{
    int fd = debug_file_by_build_id(directory->path, build_id);
    if (fd < 0)
        fd = find_by_name(directory->path, path_basename(module_path), ".debug", build_id);
    if (fd < 0)
        fd = find_by_name(directory->path, path_basename(module_path), "", build_id);
    if (fd >= 0)
        return fd;
    if (!directory->is_indexed)
        index_all(directory);
    uint32_t build = intern_find(&directory->build_ids, build_id, strlen(build_id));
    uint32_t file = (uint32_t)map_get(&directory->best, build);
    return file ? open_with_build_id(interned_text(&directory->paths, file), build_id) : -1;
}

const char *debug_directory_namesake(const struct debug_directory *directory,
                                     const char *module_path)
{
    const char *wanted = path_basename(module_path);
    ARRAY_EACH(path, &directory->paths.entries) {
        const char *name = path_basename(path->bytes);
        if (starts_with(name, wanted) && (!name[strlen(wanted)] || name[strlen(wanted)] == '.'))
            return path->bytes;
    }
    return NULL;
}

void debug_directory_free(struct debug_directory *directory)
{
    intern_table_free(&directory->build_ids);
    intern_table_free(&directory->paths);
    map_free(&directory->best);
}
