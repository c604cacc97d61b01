#include "analysis/model/sites.h"

#include <string.h>

#include "base/text.h"
#include "symbols/languages/crystal_names.h"
#include "symbols/languages/guile_compiling.h"

static const struct function *function_of(const struct profile *profile, const struct line *line)
{
    return &profile->functions.items[line->function];
}

bool function_is_startup(const struct function *function)
{
    return strcmp(function->short_name, "_start") == 0 ||
           starts_with(function->short_name, "__libc_start_") ||
           (!*function->file && strcmp(function->short_name, "main") == 0);
}

static bool can_take_blame(const struct function *function)
{
    return !(function->roles & (ROLE_MARKER | ROLE_COLLECTOR)) && !function_is_startup(function);
}

static bool has_telling_name(const struct function *function)
{
    return can_take_blame(function) && !(function->roles & ROLE_UNNAMED);
}

bool is_own_code(const struct profile *profile, const struct line *line)
{
    const struct function *function = function_of(profile, line);
    return !(function->roles & (ROLE_LIBRARY | ROLE_PLUMBING)) && has_telling_name(function);
}

/* Moves the walk past the wrappers at its start, and returns the one to name, or NULL. That is the
 * outermost, which says most about what is made; but of its layers the innermost, since a plain
 * function that a wrapper alone calls looks just like a layer. */
static const struct line *skip_wrappers(struct frame_walk *walk)
{
    const struct profile *profile = walk->profile;
    const struct line *wrapper = NULL, *first_layer = NULL;
    struct frame_walk ahead = *walk;
    bool has_met_own_code = false;
    for (const struct line *line; (line = frame_walk_next(&ahead));) {
        enum wrapping wrapping = function_of(profile, line)->wrapping;
        /* A library that calls back, such as map, has many callers too. */
        if (wrapping == WRAPS_NOTHING || (has_met_own_code && !is_own_code(profile, line)))
            break;
        has_met_own_code = is_own_code(profile, line);
        first_layer = first_layer ? first_layer : line;
        if (wrapping != WRAPS_ALLOCATOR)
            continue;
        struct frame_walk rest = ahead;
        const struct line *caller = frame_walk_next(&rest);
        if (!caller || !can_take_blame(function_of(profile, caller)))
            break;
        wrapper = first_layer;
        first_layer = NULL;
        *walk = ahead;
    }
    return wrapper;
}

/* Without own code, a leaf without a name gets its nearest caller that has one, and a language's
 * primitive the nearest that has a source. */
static bool says_more(const struct function *caller, const struct function *leaf)
{
    if (!has_telling_name(leaf))
        return has_telling_name(caller);
    return (leaf->roles & caller->roles & ROLE_LANGUAGE) && !*leaf->file && *caller->file;
}

static struct site nearest_site(const struct profile *profile, struct frame_style style,
                                uint32_t stack)
{
    struct frame_walk walk = frame_walk_start(profile, style, stack);
    const struct line *wrapper = style.cut_collector ? skip_wrappers(&walk) : NULL;
    const struct line *first = frame_walk_next(&walk), *fallback = NULL;
    if (!first)
        return (struct site){stack_leaf(profile, style, stack), NULL};
    if (is_own_code(profile, first))
        return wrapper ? (struct site){wrapper, first} : (struct site){first, NULL};
    const struct line *leaf = wrapper && is_own_code(profile, wrapper) ? wrapper : first;
    for (const struct line *line; (line = frame_walk_next(&walk));) {
        if (is_own_code(profile, line))
            return (struct site){leaf, line};
        if (!fallback && says_more(function_of(profile, line), function_of(profile, first)))
            fallback = line;
    }
    return wrapper && !fallback ? (struct site){wrapper, first} : (struct site){leaf, fallback};
}

static bool is_constructor(const struct profile *profile, const struct line *line)
{
    const struct function *function = function_of(profile, line);
    return crystal_constructed_length(function->short_name, function->file) != 0;
}

/* A constructor says what is made, and the code that calls it why. */
struct site stack_site(const struct profile *profile, struct frame_style style, uint32_t stack)
{
    struct site site = nearest_site(profile, style, stack);
    const struct line *own = site_own_line(site);
    if (!style.cut_collector || !is_constructor(profile, own))
        return site;
    struct frame_walk walk = frame_walk_start(profile, style, stack);
    bool is_outside = false;
    for (const struct line *line; (line = frame_walk_next(&walk)); is_outside |= line == own)
        if (is_outside && is_own_code(profile, line) && !is_constructor(profile, line))
            return (struct site){own, line};
    return site;
}

static bool is_c_library(const struct profile *profile, const struct function *function)
{
    const char *name = path_basename(profile->modules.items[function->module].path);
    return starts_with(name, "libc.so") || starts_with(name, "ld-linux") || strstr(name, "vdso");
}

bool stack_is_in_collector(const struct profile *profile, uint32_t stack)
{
    for (; stack; stack = profile->stacks.items[stack].parent) {
        const struct function *function = function_of(
            profile, location_outermost(profile, profile->stacks.items[stack].location));
        /* These two only pass the program's own waiting on. */
        if (function->roles & (ROLE_COLLECTOR | ROLE_PHASE))
            return !starts_with(function->name, "GC_pthread_") &&
                   !starts_with(function->name, "GC_do_blocking");
        if (!is_c_library(profile, function))
            return false;
    }
    return false;
}

bool stack_is_compiling(const struct profile *profile, uint32_t stack)
{
    const struct function *leaf =
        function_of(profile, location_outermost(profile, profile->stacks.items[stack].location));
    return (leaf->roles & ROLE_MARKER) && strcmp(leaf->full_name, AUTO_COMPILATION) == 0;
}

double measure_compiling(const struct profile *profile, const struct measure *measure)
{
    double sum = 0;
    ARRAY_EACH(row, &measure->rows)
        sum += stack_is_compiling(profile, row->stack) ? row->value : 0;
    return sum;
}

struct site allocation_site(const struct profile *profile, uint32_t stack)
{
    return stack_site(profile, frame_style_for(MEASURE_ALLOCATED, false, false), stack);
}

uint32_t site_index_add(struct site_index *index, const struct profile *profile, uint32_t stack)
{
    uint64_t number = map_get(&index->by_stack, stack);
    if (number)
        return (uint32_t)number;
    uint64_t functions = site_functions(allocation_site(profile, stack));
    number = map_get(&index->by_functions, functions);
    if (!number) {
        number = index->stacks.count + 1;
        if (!ARRAY_PUSH(&index->stacks, stack) || !map_put(&index->by_functions, functions, number))
            return 0;
    }
    return map_put(&index->by_stack, stack, number) ? (uint32_t)number : 0;
}

uint32_t site_index_find(const struct site_index *index, const struct profile *profile,
                         uint32_t stack)
{
    return (uint32_t)map_get(&index->by_functions, site_functions(allocation_site(profile, stack)));
}

void site_index_free(struct site_index *index)
{
    map_free(&index->by_stack);
    map_free(&index->by_functions);
    ARRAY_FREE(&index->stacks);
}
