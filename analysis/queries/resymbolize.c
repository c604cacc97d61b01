/* Debug files stay open for the life of the process, so that --base and --follow read each once. */
#include "analysis/queries/resymbolize.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/debug_directory.h"
#include "symbols/debug_files.h"
#include "symbols/debuginfod.h"
#include "symbols/languages/rules.h"
#include "symbols/symbols.h"

static struct {
    struct debug_directory directory;
    struct error server_trouble;
    struct intern_table build_ids;
    ARRAY(struct symbols *) symbols; /* by build id, less 1; NULL when there are none to be had */
} cache;

/* The recorder has read the module's own DWARF, if there is any. */
static int find_elsewhere(const struct module *module)
{
    int fd = open_with_build_id(module->path, module->build_id);
    /* The next place to look would hide that. */
    if (fd < 0 && errno == ENOMEM)
        return -1;
    if (fd >= 0 && debug_content_of(fd) == DEBUG_DWARF) {
        close(fd);
        return -1;
    }
    int installed = fd >= 0 ? debug_file_installed(fd, module->path)
                            : debug_file_by_build_id(SYSTEM_DEBUG_DIRECTORY, module->build_id);
    /* Through the module itself, so that its names are those that a recorder would give now. */
    if (fd >= 0 && installed >= 0) {
        close(installed);
        return fd;
    }
    if (fd >= 0)
        close(fd);
    return installed >= 0 ? installed : debuginfod_fetch(module->build_id, &cache.server_trouble);
}

static struct symbols *open_symbols(const struct module *module)
{
    const char *directory = cache.directory.path;
    int fd =
        directory ? debug_directory_find(&cache.directory, module->path, module->build_id) : -1;
    if (fd < 0)
        fd = find_elsewhere(module);
    return fd >= 0 ? symbols_open(fd, module->path, directory) : NULL;
}

/* Leaves `symbols` alone for a module that nothing can be matched to. False when memory ran out. */
static bool find_symbols(const struct module *module, struct symbols **symbols)
{
    uint32_t id;
    if (!build_id_is_valid(module->build_id))
        return true;
    if (!ARRAY_RESERVE(&cache.symbols, cache.symbols.count + 1) ||
        !intern_text(&cache.build_ids, module->build_id, &id))
        return false;
    errno = 0;
    if (id > cache.symbols.count)
        cache.symbols.items[cache.symbols.count++] = open_symbols(module);
    *symbols = cache.symbols.items[id - 1];
    return *symbols || errno != ENOMEM;
}

static const char *text_of(struct profile *profile, const char *text)
{
    return profile_text(profile, text ? text : "", text ? strlen(text) : 0);
}

static bool add_line(struct profile *profile, const struct source_line *source, uint32_t module)
{
    struct function function = {
        .name = text_of(profile, source->function ? source->function : "[unknown]"),
        .parameters = text_of(profile, source->parameters),
        .unit = text_of(profile, source->unit),
        .file = text_of(profile, source->function_file),
        .line = source->function_line,
        .module = module,
        .roles = source->roles,
        .address = source->function_address};
    struct line line = {.number = source->line, .file = text_of(profile, source->file)};
    if (function.name && function.parameters && function.unit && function.file && line.file)
        line.function = profile_add_function(profile, &function);
    return line.function && ARRAY_PUSH(&profile->lines, line);
}

static uint32_t roles_at(const struct profile *profile, uint32_t location)
{
    return profile->functions.items[location_outermost(profile, location)->function].roles;
}

static uint32_t runtimes_of(const struct profile *profile)
{
    uint32_t runtimes = 0;
    for (size_t id = 1; id < profile->modules.count; id++)
        runtimes |= runtimes_of_module(profile->modules.items[id].path);
    return runtimes;
}

static bool replace_lines(struct profile *profile, uint32_t id, struct source_line *lines,
                          size_t count)
{
    struct location *location = &profile->locations.items[id];
    uint32_t first_line = (uint32_t)profile->lines.count;
    for (size_t i = 0; i < count; i++)
        lines[i].roles |= roles_at(profile, id) & ~(uint32_t)ROLE_UNNAMED;
    struct rule_text texts[MAX_INLINE_DEPTH];
    apply_naming_rules(profile->modules.items[location->module].path, runtimes_of(profile), lines,
                       count, texts);
    for (size_t i = 0; i < count; i++)
        if (!add_line(profile, &lines[i], location->module))
            return false;
    location->first_line = first_line;
    location->line_count = (uint32_t)count;
    return true;
}

bool resymbolize_location(void *debug_directory, struct profile *profile, uint32_t id)
{
    const struct location *location = &profile->locations.items[id];
    uint32_t roles = roles_at(profile, id);
    struct symbols *symbols = NULL;
    cache.directory.path = debug_directory;
    if (!location->module || *location_outermost(profile, id)->file ||
        (roles & (ROLE_LANGUAGE | ROLE_MARKER)))
        return true;
    if (!find_symbols(&profile->modules.items[location->module], &symbols))
        return false;
    if (!symbols)
        return true;
    struct source_line lines[MAX_INLINE_DEPTH];
    size_t count = symbols_find_code(symbols, location->address, lines);
    const char *problem = symbols_take_problem(symbols);
    if (problem && !profile_warn(profile, "%s", problem))
        return false;
    struct source_line *outermost = &lines[count - 1];
    if ((outermost->roles & ROLE_UNNAMED) || !(outermost->file || (roles & ROLE_UNNAMED)))
        return true;
    /* A function's start stands for the function, as the root of a stack. */
    if (location->address == outermost->function_address)
        return replace_lines(profile, id, outermost, 1);
    return replace_lines(profile, id, lines, count);
}

/* A phase such as [gc mark] stood in for the collector's code that now has a name. */
static void drop_phases(struct profile *profile)
{
    ARRAY_EACH(node, &profile->stacks) {
        const struct stack_node *parent = &profile->stacks.items[node->parent];
        if (node->parent && (roles_at(profile, node->location) & ROLE_PHASE) &&
            !(roles_at(profile, parent->location) & ROLE_UNNAMED))
            *node = *parent;
    }
}

/* Says why --debug-dir did nothing for a module that still has unnamed code. */
static bool explain(struct profile *profile, const struct module *module)
{
    struct symbols *symbols = NULL;
    if (!find_symbols(module, &symbols))
        return false;
    const char *name = path_basename(module->path);
    const char *namesake = debug_directory_namesake(&cache.directory, module->path);
    if (symbols || !(namesake || module->is_program))
        return true;
    if (!build_id_is_valid(module->build_id))
        return profile_warn(profile,
                            "%s has no build id, so no debug file can be matched to it; link it "
                            "with -Wl,--build-id.",
                            name);
    if (namesake)
        return profile_warn(profile,
                            "%s is not used: it is from another build than the profiled "
                            "%s, whose build id is %s.",
                            namesake, name, module->build_id);
    return profile_warn(profile, "%s has no debug file for %s, whose build id is %s.%s",
                        cache.directory.path, name, module->build_id,
                        cache.directory.is_too_large
                            ? " It is too large to search in full; name a smaller directory."
                            : "");
}

static bool explain_all(struct profile *profile)
{
    bool *is_explained = calloc(profile->modules.count, sizeof *is_explained);
    bool ok = is_explained != NULL;
    for (uint32_t id = 1; ok && id < profile->locations.count; id++) {
        uint32_t module = profile->locations.items[id].module;
        if (!module || is_explained[module] || !(roles_at(profile, id) & ROLE_UNNAMED))
            continue;
        is_explained[module] = true;
        ok = explain(profile, &profile->modules.items[module]);
    }
    free(is_explained);
    return ok;
}

bool resymbolize_finish(struct profile *profile, const char *debug_directory, struct error *error)
{
    DIR *directory = debug_directory ? opendir(debug_directory) : NULL;
    if (debug_directory && !directory)
        return FAIL(error, "cannot read --debug-dir %s: %s; name the directory of the debug files",
                    debug_directory, strerror(errno));
    if (directory)
        closedir(directory);
    drop_phases(profile);
    bool ok = (!debug_directory || explain_all(profile)) &&
              (!*cache.server_trouble.message ||
               profile_warn(profile, "%s", cache.server_trouble.message));
    return ok || FAIL_NO_MEMORY(error);
}
