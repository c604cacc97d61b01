#include "analysis/queries/grouping.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct grouping {
    struct profile *profile;
    const char *key;
    bool has_found_key;
    struct map roots_by_name;    /* by the address of interned text */
    struct map roots_by_context; /* to stacks of one frame */
    struct map copies;           /* a root and a stack, to that stack's copy under the root */
    ARRAY(uint32_t) path;        /* scratch */
    uint32_t *files_of;          /* by stack; NULL unless the key is "file" */
    struct map file_stacks;      /* a parent and a location, to their stack */
};

static const char *label_value(const struct context *context, const char *key)
{
    for (uint32_t i = 0; i < context->label_count; i++)
        if (strcmp(context->labels[i].key, key) == 0)
            return context->labels[i].value;
    return NULL;
}

/* False when the context has no such key. Names of threads and processes repeat, hence the ids. */
static bool describe(const struct grouping *grouping, const struct context *context, char *text,
                     size_t size)
{
    const struct profile *profile = grouping->profile;
    const struct profile_thread *thread = &profile->threads.items[context->thread];
    const struct process *process = &profile->processes.items[thread->process];
    const char *key = grouping->key;
    const char *value = label_value(context, key);
    if (strcmp(key, "thread") == 0)
        snprintf(text, size, "thread=%s (%u)", thread->name, thread->tid);
    else if (strcmp(key, "process") == 0)
        snprintf(text, size, "process=%.200s (%u)", process->command, process->pid);
    else if (strcmp(key, "cpu") == 0 && context->cpu >= 0)
        snprintf(text, size, "cpu=%d", context->cpu);
    else if (value)
        snprintf(text, size, "%s=%s", key, value);
    else
        return false;
    return true;
}

/* These return 0 when memory ran out. */
static uint32_t add_stack(struct profile *profile, uint32_t parent, uint32_t location)
{
    if (!location || !ARRAY_PUSH(&profile->stacks, (struct stack_node){parent, location}))
        return 0;
    return (uint32_t)profile->stacks.count - 1;
}

static uint32_t root_named(struct grouping *grouping, const char *text)
{
    struct profile *profile = grouping->profile;
    const char *name = profile_text(profile, text, strlen(text));
    if (!name)
        return 0;
    uint32_t root = (uint32_t)map_get(&grouping->roots_by_name, (uintptr_t)name);
    if (!root)
        root = add_stack(profile, 0, profile_add_marker(profile, name));
    return root && map_put(&grouping->roots_by_name, (uintptr_t)name, root) ? root : 0;
}

static uint32_t root_for(struct grouping *grouping, uint32_t context)
{
    struct profile *profile = grouping->profile;
    uint32_t root = (uint32_t)map_get(&grouping->roots_by_context, context);
    if (root)
        return root;
    char text[2048];
    if (describe(grouping, &profile->contexts.items[context], text, sizeof text))
        grouping->has_found_key = true;
    else
        snprintf(text, sizeof text, "%s=[none]", grouping->key);
    root = root_named(grouping, text);
    return root && map_put(&grouping->roots_by_context, context, root) ? root : 0;
}

/* The stack `outer` with the file of this function as its leaf. Whatever has no source of its own,
 * as a primitive, counts for its caller. */
static bool enter_file(struct grouping *grouping, const struct function *function, uint32_t *outer)
{
    struct profile *profile = grouping->profile;
    if (!*function->file || function->is_hidden ||
        (function->roles & (ROLE_COLLECTOR | ROLE_PLUMBING)))
        return true;
    char text[2048];
    snprintf(text, sizeof text, "file=%s", function->file);
    uint32_t root = root_named(grouping, text);
    uint32_t location = profile->stacks.items[root].location;
    if (!root || !*outer) {
        *outer = root;
    } else if (profile->stacks.items[*outer].location != location) {
        uint64_t key = map_pair(*outer, location);
        uint32_t known = (uint32_t)map_get(&grouping->file_stacks, key);
        *outer = known ? known : add_stack(profile, *outer, location);
        return *outer && map_put(&grouping->file_stacks, key, *outer);
    }
    return root != 0;
}

/* Gives every stack its stack of files, or 0. A parent comes before its children. */
static bool find_file_stacks(struct grouping *grouping)
{
    struct profile *profile = grouping->profile;
    size_t count = profile->stacks.count;
    grouping->files_of = calloc(count, sizeof *grouping->files_of);
    for (size_t id = 1; grouping->files_of && id < count; id++) {
        const struct stack_node node = profile->stacks.items[id];
        const struct location location = profile->locations.items[node.location];
        grouping->files_of[id] = grouping->files_of[node.parent];
        for (uint32_t i = location.line_count; i-- > 0;) {
            uint32_t function = profile->lines.items[location.first_line + i].function;
            if (!enter_file(grouping, &profile->functions.items[function], &grouping->files_of[id]))
                return false;
        }
    }
    return grouping->files_of != NULL;
}

static bool regroup(struct grouping *grouping, uint32_t context, uint32_t *stack)
{
    struct profile *profile = grouping->profile;
    if (grouping->files_of) {
        uint32_t files = grouping->files_of[*stack];
        *stack = files ? files : root_named(grouping, "file=[none]");
        return *stack != 0;
    }
    uint32_t root = root_for(grouping, context);
    uint32_t copy = 0;
    grouping->path.count = 0;
    for (uint32_t at = *stack;
         at && !(copy = (uint32_t)map_get(&grouping->copies, map_pair(root, at)));
         at = profile->stacks.items[at].parent)
        if (!ARRAY_PUSH(&grouping->path, at))
            return false;
    copy = copy ? copy : root;
    while (copy && grouping->path.count) {
        uint32_t original = grouping->path.items[--grouping->path.count];
        copy = add_stack(profile, copy, profile->stacks.items[original].location);
        if (copy && !map_put(&grouping->copies, map_pair(root, original), copy))
            return false;
    }
    *stack = copy;
    return copy != 0;
}

/* Rows may come to have one stack. */
static bool regroup_measure(struct grouping *grouping, struct measure *measure)
{
    struct measure grouped = {0};
    bool ok = true;
    ARRAY_EACH(row, &measure->rows)
        ok = ok && regroup(grouping, row->context, &row->stack) && measure_add(&grouped, *row);
    ARRAY_FREE(&measure->rows);
    map_free(&measure->index);
    measure->rows = grouped.rows;
    measure->index = grouped.index;
    return ok;
}

static bool regroup_all(struct grouping *grouping)
{
    struct profile *profile = grouping->profile;
    for (int kind = 0; kind < MEASURE_COUNT; kind++)
        if (!regroup_measure(grouping, &profile->measures[kind]))
            return false;
    if (!regroup_measure(grouping, &profile->collection_shares))
        return false;
    ARRAY_EACH(event, &profile->events)
        if (!regroup(grouping, event->context, &event->stack))
            return false;
    ARRAY_EACH(lifetime, &profile->lifetimes)
        if (!regroup(grouping, lifetime->context, &lifetime->stack))
            return false;
    ARRAY_EACH(collection, &profile->collections)
        if (!regroup(grouping, collection->context, &collection->stack))
            return false;
    return grouping->has_found_key || !grouping->roots_by_context.count ||
           profile_warn(
               profile,
               "No sample has a label '%s'; --by takes thread, process, cpu, file or a key "
               "given to rtprof_label_set.",
               grouping->key);
}

bool profile_group(struct profile *profile, const char *key, struct error *error)
{
    if (!*key || strchr(key, '='))
        return FAIL(error,
                    "--by takes thread, process, cpu, file or a label's key, without a value");
    struct grouping grouping = {.profile = profile, .key = profile_text(profile, key, strlen(key))};
    /* A label of that name comes first. */
    bool is_by_file = strcmp(key, "file") == 0;
    for (size_t id = 1; id < profile->contexts.count; id++)
        is_by_file &= !label_value(&profile->contexts.items[id], key);
    bool ok =
        grouping.key && (!is_by_file || find_file_stacks(&grouping)) && regroup_all(&grouping);
    map_free(&grouping.roots_by_name);
    map_free(&grouping.roots_by_context);
    map_free(&grouping.file_stacks);
    free(grouping.files_of);
    map_free(&grouping.copies);
    ARRAY_FREE(&grouping.path);
    return ok || FAIL_NO_MEMORY(error);
}
