#include "analysis/load/definitions.h"

#include "base/common.h"

static void expect_id(struct record *record, size_t next)
{
    record->is_malformed |= record_id(record, 0, MAX_TABLE_ENTRIES) != next;
}

static bool load_string(struct loader *loader, struct record *record)
{
    expect_id(record, loader->strings.count);
    const char *text = loaded_text(loader, record, 1);
    return text && ARRAY_PUSH(&loader->strings, text);
}

static bool load_module(struct loader *loader, struct record *record)
{
    expect_id(record, loader->modules.count);
    struct module module = {loaded_string(loader, record, 1), loaded_string(loader, record, 2),
                            record_uint(record, 3) != 0};
    uint32_t id = profile_add_module(loader->profile, &module);
    return id && ARRAY_PUSH(&loader->modules, id);
}

static bool load_function(struct loader *loader, struct record *record)
{
    expect_id(record, loader->functions.count);
    struct function function = {
        .name = loaded_string(loader, record, 1),
        .file = loaded_string(loader, record, 2),
        .line = (uint32_t)record_uint(record, 3),
        .module = loader->modules.items[record_id(record, 4, loader->modules.count)],
        .address = record_uint(record, 5),
        .roles = (uint32_t)record_uint(record, 6)};
    if (record->field_count > 8) {
        function.parameters = loaded_string(loader, record, 7);
        function.unit = loaded_string(loader, record, 8);
    }
    uint32_t id = profile_add_function(loader->profile, &function);
    return id && ARRAY_PUSH(&loader->functions, id);
}

/* An earlier load of the same files gave the same ids, unless one has changed since. */
static const struct function *as_shown(const struct loader *loader, uint32_t id)
{
    const struct profile *named = loader->selection->named;
    const struct function *function = &loader->profile->functions.items[id];
    bool is_known = named && id < named->functions.count &&
                    strcmp(named->functions.items[id].full_name, function->full_name) == 0;
    return is_known ? &named->functions.items[id] : function;
}

static uint8_t match_location(const struct loader *loader, const struct location *location)
{
    const struct profile *profile = loader->profile;
    unsigned matches = 0;
    for (uint32_t i = 0; i < location->line_count; i++) {
        uint32_t function = profile->lines.items[location->first_line + i].function;
        matches |= selection_match_function(loader->selection, as_shown(loader, function));
    }
    return (uint8_t)matches;
}

static bool load_location(struct loader *loader, struct record *record)
{
    struct profile *profile = loader->profile;
    expect_id(record, loader->location_matches.count);
    msgpack_object_array values = record_field(record, 3, MSGPACK_OBJECT_ARRAY).via.array;
    struct location location = {
        .address = record_uint(record, 2),
        .module = loader->modules.items[record_id(record, 1, loader->modules.count)],
        .first_line = (uint32_t)profile->lines.count,
        .line_count = values.size / 3};
    record->is_malformed |= !values.size || values.size % 3 ||
                            location.line_count > MAX_LOCATION_LINES ||
                            profile->lines.count >= MAX_TABLE_ENTRIES;
    for (size_t i = 0; i < values.size && !record->is_malformed; i += 3) {
        const msgpack_object *value = &values.ptr[i];
        struct line line = {
            .function =
                loader->functions.items[record_value(record, value, loader->functions.count)],
            .file = loader->strings.items[record_value(record, value + 1, loader->strings.count)],
            .number = (uint32_t)record_value(record, value + 2, UINT64_MAX)};
        if (!ARRAY_PUSH(&profile->lines, line))
            return false;
    }
    if (record->is_malformed)
        return true;
    const struct selection *selection = loader->selection;
    uint32_t id = (uint32_t)profile->locations.count;
    return ARRAY_PUSH(&profile->locations, location) &&
           (!selection->rename || selection->rename(selection->renamer, profile, id)) &&
           ARRAY_PUSH(&loader->location_matches,
                      match_location(loader, &profile->locations.items[id]));
}

static bool load_stack(struct loader *loader, struct record *record)
{
    expect_id(record, loader->stacks.count);
    struct stack_node node = {loaded_stack(loader, record, 1), loaded_location(loader, record, 2)};
    struct loaded_stack stack = loader->stacks.items[record_id(record, 1, loader->stacks.count)];
    uint32_t location = record_id(record, 2, loader->location_matches.count);
    uint32_t depth = stack.depth + loader->profile->locations.items[node.location].line_count;
    record->is_malformed |= depth > MAX_STACK_FRAMES;
    stack.depth = depth & (2 * MAX_STACK_FRAMES - 1);
    stack.matches |= loader->location_matches.items[location] & 3U;
    return ARRAY_PUSH(&loader->profile->stacks, node) && ARRAY_PUSH(&loader->stacks, stack);
}

static bool load_process(struct loader *loader, struct record *record)
{
    expect_id(record, loader->profile->processes.count - loader->process_base);
    struct process process = {.pid = (uint32_t)record_uint(record, 1),
                              .parent_pid = (uint32_t)record_uint(record, 2),
                              .command = loaded_text(loader, record, 3)};
    return process.command && ARRAY_PUSH(&loader->profile->processes, process);
}

static bool load_thread(struct loader *loader, struct record *record)
{
    struct profile *profile = loader->profile;
    expect_id(record, loader->threads_chosen.count);
    struct profile_thread thread = {loaded_process(loader, record, 1),
                                    (uint32_t)record_uint(record, 2),
                                    loaded_text(loader, record, 3)};
    return thread.name && ARRAY_PUSH(&profile->threads, thread) &&
           ARRAY_PUSH(&loader->threads_chosen,
                      selection_has_thread(loader->selection, profile,
                                           (uint32_t)profile->threads.count - 1));
}

static bool load_thread_name(struct loader *loader, struct record *record)
{
    uint32_t thread = loaded_thread(loader, record, 0);
    const char *name = loaded_text(loader, record, 1);
    if (!name || !thread)
        return name != NULL;
    loader->profile->threads.items[thread].name = name;
    loader->threads_chosen.items[thread - loader->thread_base] =
        selection_has_thread(loader->selection, loader->profile, thread);
    return true;
}

static bool load_context(struct loader *loader, struct record *record)
{
    expect_id(record, loader->contexts.count);
    msgpack_object_array values = record_field(record, 4, MSGPACK_OBJECT_ARRAY).via.array;
    struct label labels[MAX_CONTEXT_LABELS];
    struct context context = {.thread = loaded_thread(loader, record, 1),
                              .cpu = (int32_t)record_id(record, 2, INT32_MAX) - 1,
                              .flags = (uint32_t)record_uint(record, 3),
                              .label_count = (uint32_t)min_u64(values.size / 2, COUNT_OF(labels)),
                              .labels = labels};
    record->is_malformed |= values.size != 2 * context.label_count || !context.thread;
    const char **strings = loader->strings.items;
    for (size_t i = 0; i < context.label_count; i++)
        labels[i] = (struct label){
            strings[record_value(record, &values.ptr[2 * i], loader->strings.count)],
            strings[record_value(record, &values.ptr[2 * i + 1], loader->strings.count)]};
    struct loaded_context loaded = {.has_labels =
                                        selection_has_labels(loader->selection, &context)};
    if (!loader->selection->keep_cpu)
        context.cpu = -1;
    loaded.id = profile_add_context(loader->profile, context);
    return loaded.id && ARRAY_PUSH(&loader->contexts, loaded);
}

bool load_definition(struct loader *loader, struct record *record)
{
    static bool (*const loaders[])(struct loader *, struct record *) = {
        [RECORD_STRING] = load_string,     [RECORD_MODULE] = load_module,
        [RECORD_FUNCTION] = load_function, [RECORD_LOCATION] = load_location,
        [RECORD_STACK] = load_stack,       [RECORD_PROCESS] = load_process,
        [RECORD_THREAD] = load_thread,     [RECORD_THREAD_NAME] = load_thread_name,
        [RECORD_CONTEXT] = load_context,
    };
    return loaders[record->type](loader, record);
}
