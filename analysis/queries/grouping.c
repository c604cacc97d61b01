#include "analysis/queries/grouping.h"

#include <stdio.h>
#include <string.h>

#include "analysis/model/frames.h"

struct grouping {
    struct profile *profile;
    const char *key;
    bool has_found_key, is_by_file;
    struct map roots_by_name;    /* by the address of interned text */
    struct map roots_by_context; /* to stacks of one frame */
    struct map roots_by_stack;   /* likewise, for files */
    struct map copies;           /* a root and a stack, to that stack's copy under the root */
    ARRAY(uint32_t) path;        /* scratch */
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

/* A primitive, and whatever else has no source, counts for the nearest caller that has one. */
static const char *innermost_file(const struct profile *profile, uint32_t stack)
{
    struct frame_walk walk =
        frame_walk_start(profile, frame_style_for(MEASURE_ALLOCATED, false, false), stack);
    for (const struct line *line; (line = frame_walk_next(&walk));) {
        const struct function *function = &profile->functions.items[line->function];
        if (*function->file && !(function->roles & ROLE_COLLECTOR))
            return function->file;
    }
    return "[none]";
}

static uint32_t root_for_file(struct grouping *grouping, uint32_t stack)
{
    uint32_t root = (uint32_t)map_get(&grouping->roots_by_stack, stack);
    if (root)
        return root;
    char text[2048];
    snprintf(text, sizeof text, "file=%s", innermost_file(grouping->profile, stack));
    root = root_named(grouping, text);
    return root && map_put(&grouping->roots_by_stack, stack, root) ? root : 0;
}

static bool regroup(struct grouping *grouping, uint32_t context, uint32_t *stack)
{
    struct profile *profile = grouping->profile;
    uint32_t root = grouping->is_by_file ? root_for_file(grouping, *stack) : root_for(grouping, context);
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

static bool regroup_measure(struct grouping *grouping, struct measure *measure)
{
    map_free(&measure->index);
    ARRAY_EACH(row, &measure->rows)
        if (!regroup(grouping, row->context, &row->stack) ||
            !map_put(&measure->index, map_pair(row->stack, row->context),
                     (uint64_t)(row - measure->rows.items) + 1))
            return false;
    return true;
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
           profile_warn(profile,
                        "No sample has a label '%s'; --by takes thread, process, cpu, file or a key "
                        "given to rtprof_label_set.",
                        grouping->key);
}

bool profile_group(struct profile *profile, const char *key, struct error *error)
{
    if (!*key || strchr(key, '='))
        return FAIL(error, "--by takes thread, process, cpu, file or a label's key, without a value");
    struct grouping grouping = {.profile = profile, .key = profile_text(profile, key, strlen(key))};
    /* A label of that name comes first. */
    grouping.is_by_file = strcmp(key, "file") == 0;
    for (size_t id = 1; id < profile->contexts.count; id++)
        grouping.is_by_file &= !label_value(&profile->contexts.items[id], key);
    bool ok = grouping.key && regroup_all(&grouping);
    map_free(&grouping.roots_by_name);
    map_free(&grouping.roots_by_context);
    map_free(&grouping.roots_by_stack);
    map_free(&grouping.copies);
    ARRAY_FREE(&grouping.path);
    return ok || FAIL_NO_MEMORY(error);
}
