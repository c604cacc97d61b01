#include "recorder/image/mappings.h"

#include "base/common.h"
#include "base/text.h"
#include "recorder/file/warnings.h"
#include "recorder/image/module_file.h"
#include "symbols/languages/rules.h"

enum {
    MAX_IDLE_FILES = 128
};

static uint32_t roles_of(const char *path)
{
    if (is_collector_library(path_basename(path)))
        return ROLE_COLLECTOR | ROLE_LIBRARY;
    bool is_system = starts_with(path, "/usr/lib") || starts_with(path, "/lib") || path[0] != '/' ||
                     starts_with(path, "/usr/bin/") || starts_with(path_basename(path), "libc.so");
    return is_system ? ROLE_LIBRARY : 0;
}

/* What could not be read of an earlier load may be there for this one. */
static bool open_symbols(struct object_file *file, pid_t pid, const struct module_message *message)
{
    if (file->symbols && !file->is_partial && !symbols_are_lost(file->symbols))
        return true;
    /* Nobody can write to a running program, and packages replace their files by renaming. */
    bool may_be_overwritten = !message->is_program && !(file->roles & ROLE_LIBRARY);
    struct module_file opened = module_file_open(pid, message, file->path, may_be_overwritten);
    if (opened.fd < 0 && file->symbols)
        return true;
    if (file->symbols || file->is_missing || file->is_partial)
        map_free(&file->places);
    symbols_close(file->symbols);
    file->is_missing = opened.fd < 0;
    file->is_partial = opened.is_partial;
    file->symbols = symbols_open(opened.fd, file->path, NULL);
    return file->symbols != NULL;
}

static struct object_file *find_file(struct image *image, const struct module_message *message,
                                     const char *path)
{
    struct recorder *recorder = image->recorder;
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_format(message->build_id, min_u64(message->build_id_size, sizeof message->build_id),
                    build_id);
    uint32_t module = catalog_module(&recorder->catalog, path, build_id, message->is_program != 0);
    uint64_t identity =
        *build_id ? module : mix_bits(message->headers_hash ^ message->file_stamp) << 32 | module;
    struct object_file *file = (struct object_file *)map_get(&recorder->object_files, identity);
    if (!file) {
        file = calloc(1, sizeof *file);
        if (!file || !map_put(&recorder->object_files, identity, (uintptr_t)file)) {
            free(file);
            return NULL;
        }
        file->module = module;
        file->roles = roles_of(path);
        file->runtimes = runtimes_of_module(path);
        file->path = interned_text(&recorder->catalog.text, catalog_text(&recorder->catalog, path));
    }
    return open_symbols(file, image->pid, message) ? file : NULL;
}

static bool is_vdso(const char *path)
{
    return starts_with(path, "linux-vdso.");
}

void image_map_module(struct image *image, const struct module_message *module, const char *path)
{
    const struct mapping *stale = image_mapping_at(image, module->start);
    if (stale && (stale->start == module->start || !is_vdso(path)))
        image_unmap_module(image, stale->start);
    struct mapping mapping = {module->start, module->end, module->bias,
                              find_file(image, module, path)};
    if (catalog_check(&image->recorder->catalog,
                      mapping.file && ARRAY_PUSH(&image->mappings, mapping)))
        mapping.file->users++;
    image_forget_places(image);
}

void image_unmap_module(struct image *image, uint64_t start)
{
    ARRAY_EACH(mapping, &image->mappings) {
        if (mapping->start != start)
            continue;
        struct object_file *file = mapping->file;
        if (--file->users == 0 && image->recorder->object_files.count > MAX_IDLE_FILES) {
            symbols_close(file->symbols);
            file->symbols = NULL;
        }
        *mapping = image->mappings.items[--image->mappings.count];
        image_forget_places(image);
        return;
    }
}

const struct mapping *image_mapping_at(const struct image *image, uint64_t address)
{
    const struct mapping *innermost = NULL; /* the vDSO may lie in a gap of the loader's */
    ARRAY_EACH(mapping, &image->mappings)
        if (address >= mapping->start && address < mapping->end &&
            (!innermost || mapping->start > innermost->start))
            innermost = mapping;
    return innermost;
}

void object_file_warn(struct recorder *recorder, struct object_file *file)
{
    const char *problem = symbols_take_problem(file->symbols);
    if (problem)
        recorder_warn(recorder, "%s", problem);
    if (file->is_missing || file->is_partial)
        recorder_warn(recorder, "%s was deleted or rebuilt while it ran, so %s.", file->path,
                      file->is_missing ? "its code has no names"
                                       : "only the functions that it exports have names");
}

void object_files_free(struct recorder *recorder)
{
    MAP_EACH(entry, &recorder->object_files) {
        struct object_file *file = (struct object_file *)entry->value;
        symbols_close(file->symbols);
        map_free(&file->places);
        given_names_free(&file->given);
        free(file);
    }
    map_free(&recorder->object_files);
}
