#include "reports/page/names.h"

#include <string.h>

#include "analysis/heap/heap_load.h"
#include "analysis/memory/live_join.h"
#include "analysis/model/sites.h"

/* The number under `key`, after adding the item to the list if it had none. */
#define NUMBER_OF(names, list, numbers, key, ...)                                                  \
    ((names)->failed |= !map_get(numbers, key) &&                                                  \
                        !(ARRAY_PUSH(list, __VA_ARGS__) && map_put(numbers, key, (list)->count)),  \
     (uint32_t)map_get(numbers, key))

uint32_t page_function_number(struct page_names *names, uint32_t function)
{
    return NUMBER_OF(names, &names->functions, &names->function_numbers, function, function);
}

static uint32_t file_number(struct page_names *names, const char *path, const char *shown)
{
    struct page_file file = {path, shown};
    return *path ? NUMBER_OF(names, &names->files, &names->file_numbers, (uintptr_t)path, file) : 0;
}

uint32_t page_file_number(struct page_names *names, const struct line *line)
{
    return file_number(names, line->file, short_file_of(line));
}

uint32_t page_type_number(struct page_names *names, uint32_t stack, uint32_t context)
{
    const struct type_list *types = profile_types(names->profile);
    uint32_t type = type_of_weight(types, &(struct weight){.stack = stack, .context = context});
    const char *name = type ? types->entries.items[type].name : NULL;
    return name ? NUMBER_OF(names, &names->types, &names->type_numbers, type, name) : 0;
}

static bool has_own_code(const struct page_names *names)
{
    ARRAY_EACH(function, &names->functions)
        if (is_own_code(names->profile, &(struct line){.function = *function}))
            return true;
    return false;
}

/* A program that is installed with the system counts as a library, which suits an interpreter.
 * Where it runs nobody's code, as w3m does not, it is itself what the user came to see. */
static const char *origin_of(const struct profile *profile, const struct function *function,
                             bool has_own)
{
    if (function->roles & (ROLE_COLLECTOR | ROLE_PHASE))
        return "collector";
    if (function->roles & ROLE_MARKER)
        return "marker";
    bool is_library = function->roles & ROLE_LIBRARY &&
                      (has_own || !profile->modules.items[function->module].is_program);
    bool is_startup = function_is_startup(function) && strcmp(function->short_name, "main") != 0;
    return is_library || is_startup || function->roles & ROLE_PLUMBING ? "library" : "program";
}

static void write_functions(struct page_names *names, struct json *json)
{
    const struct profile *profile = names->profile;
    bool has_own = has_own_code(names);
    json_open_array(json, "functions");
    ARRAY_EACH(id, &names->functions) {
        const struct function *function = &profile->functions.items[*id];
        const char *module = profile->modules.items[function->module].path;
        json_open_array(json, NULL);
        json_text(json, NULL, function->name);
        json_uint(json, NULL,
                  *function->file ? file_number(names, function->file, short_file_of(function))
                                  : file_number(names, module, path_basename(module)));
        json_uint(json, NULL, *function->file ? function->line : 0);
        json_text(json, NULL, origin_of(profile, function, has_own));
        if (function->full_name != function->name || *function->parameters) {
            json_text(json, NULL, function->full_name);
            json_text(json, NULL, function->parameters);
        }
        json_close_array(json);
    }
    json_close_array(json);
}

static void write_threads(const struct profile *profile, struct json *json)
{
    json_open_array(json, "threads");
    ARRAY_EACH(thread, &profile->threads) {
        json_open_object(json, NULL);
        json_text(json, "name", thread->name);
        json_uint(json, "tid", thread->tid);
        json_uint(json, "process", thread->process);
        json_close_object(json);
    }
    json_close_array(json);
}

/* Rotation makes one entry of a process in each file. The first of them stands for its whole run.
 */
static uint32_t run_of(const struct profile *profile, const struct live_part *part,
                       const struct live_stretch *stretch)
{
    uint32_t run = stretch->process;
    for (uint32_t at = stretch->previous_of_pid; at;) {
        const struct live_stretch *other = &part->stretches.items[at - 1];
        if (live_stretch_continues(profile, stretch, other) ||
            live_stretch_continues(profile, other, stretch))
            run = other->process;
        at = other->previous_of_pid;
    }
    return run;
}

static void write_runs(const struct profile *profile, const struct live_part *part,
                       struct json *json)
{
    for (size_t i = 0; part && i < part->stretches.count; i++) {
        const struct live_stretch *stretch = &part->stretches.items[i];
        if (run_of(profile, part, stretch) == stretch->process)
            continue;
        json_open_array(json, NULL);
        json_uint(json, NULL, stretch->process);
        json_uint(json, NULL, run_of(profile, part, stretch));
        json_close_array(json);
    }
}

static void write_processes(const struct profile *profile, struct json *json)
{
    json_open_array(json, "pids");
    ARRAY_EACH(process, &profile->processes)
        json_uint(json, NULL, process->pid);
    json_close_array(json);
    json_open_array(json, "runs");
    write_runs(profile, profile->parts[PART_MALLOC], json);
    write_runs(profile, profile->parts[PART_LIVE], json);
    json_close_array(json);
}

bool page_names_write(struct page_names *names, struct json *json)
{
    write_functions(names, json);
    json_open_array(json, "files");
    ARRAY_EACH(file, &names->files) {
        json_open_array(json, NULL);
        json_text(json, NULL, file->path);
        json_text(json, NULL, file->shown);
        json_close_array(json);
    }
    json_close_array(json);
    json_open_array(json, "types");
    ARRAY_EACH(type, &names->types)
        json_text(json, NULL, *type);
    json_close_array(json);
    write_threads(names->profile, json);
    write_processes(names->profile, json);
    return !names->failed;
}

void page_names_free(struct page_names *names)
{
    ARRAY_FREE(&names->functions);
    ARRAY_FREE(&names->files);
    ARRAY_FREE(&names->types);
    map_free(&names->function_numbers);
    map_free(&names->file_numbers);
    map_free(&names->type_numbers);
}
