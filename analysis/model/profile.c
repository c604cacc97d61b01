#include "analysis/model/profile.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/common.h"
#include "base/text.h"

bool profile_init(struct profile *profile, struct error *error)
{
    *profile = (struct profile){.ending.is_complete = true};
    const char *none = profile->command = interned_text(&profile->text, 0);
    struct function nothing = {.name = none,
                               .file = none,
                               .full_name = none,
                               .parameters = none,
                               .unit = none,
                               .short_name = none};
    bool ok = ARRAY_PUSH(&profile->modules, (struct module){none, none, false}) &&
              ARRAY_PUSH(&profile->functions, nothing) &&
              ARRAY_PUSH(&profile->lines, (struct line){.file = none}) &&
              ARRAY_PUSH(&profile->locations, (struct location){.line_count = 1}) &&
              ARRAY_PUSH(&profile->stacks, (struct stack_node){0}) &&
              ARRAY_PUSH(&profile->processes, (struct process){.command = none}) &&
              ARRAY_PUSH(&profile->threads, (struct profile_thread){.name = none}) &&
              ARRAY_PUSH(&profile->contexts, (struct context){.cpu = -1});
    return ok || FAIL_NO_MEMORY(error);
}

void profile_free(struct profile *profile)
{
    for (int part = 0; part < PART_COUNT; part++)
        if (profile->parts[part])
            profile->part_destructors[part](profile->parts[part]);
    for (int kind = 0; kind < MEASURE_COUNT; kind++)
        measure_free(&profile->measures[kind]);
    measure_free(&profile->collection_shares);
    map_free(&profile->allocating_stacks);
    map_free(&profile->type_matches);
    ARRAY_FREE(&profile->modules);
    ARRAY_FREE(&profile->functions);
    ARRAY_FREE(&profile->lines);
    ARRAY_FREE(&profile->locations);
    ARRAY_FREE(&profile->stacks);
    ARRAY_FREE(&profile->processes);
    ARRAY_FREE(&profile->threads);
    ARRAY_FREE(&profile->contexts);
    ARRAY_FREE(&profile->collections);
    ARRAY_FREE(&profile->events);
    ARRAY_FREE(&profile->lifetimes);
    ARRAY_FREE(&profile->file_spans);
    ARRAY_FREE(&profile->warnings);
    intern_table_free(&profile->text);
    intern_table_free(&profile->keys);
    map_free(&profile->ids_by_key);
    *profile = (struct profile){0};
}

const char *profile_text(struct profile *profile, const char *bytes, size_t size)
{
    char *clean = text_clean(bytes, size);
    const char *text = clean ? intern_copy(&profile->text, clean) : NULL;
    free(clean);
    return text;
}

/* The id that `key` already has, or else `next_id`, which it has from now on. 0 without memory. */
static uint32_t id_for_key(struct profile *profile, const uint64_t *key, size_t size,
                           size_t next_id)
{
    uint32_t key_id;
    if (!intern_bytes(&profile->keys, key, size, &key_id))
        return 0;
    uint64_t id = map_get(&profile->ids_by_key, key_id);
    if (id)
        return (uint32_t)id;
    return map_put(&profile->ids_by_key, key_id, next_id) ? (uint32_t)next_id : 0;
}

uint32_t profile_add_module(struct profile *profile, const struct module *module)
{
    uint64_t key[] = {RECORD_MODULE, (uintptr_t)module->path, (uintptr_t)module->build_id};
    uint32_t id = id_for_key(profile, key, sizeof key, profile->modules.count);
    return id != profile->modules.count || ARRAY_PUSH(&profile->modules, *module) ? id : 0;
}

/* The parts of a function's identity that a key leaves out. */
enum {
    ANY_LINE = 1,
    ANY_PARAMETERS = 2,
    ANY_ROLE = 4,
};

struct function_key {
    uint64_t words[8];
};

/* A language's function is the same whether it was sampled in a module or counted by name. */
static struct function_key key_of(const struct profile *profile, const struct function *function,
                                  unsigned left_out)
{
    uint32_t module = function->roles & ROLE_LANGUAGE ? 0 : function->module;
    return (struct function_key){{map_pair(left_out, RECORD_FUNCTION), (uintptr_t)function->name,
                                  (uintptr_t)function->file, (uintptr_t)function->unit,
                                  (uintptr_t)profile->modules.items[module].path,
                                  left_out & ANY_LINE ? 0 : function->line,
                                  left_out & ANY_PARAMETERS ? 0 : (uintptr_t)function->parameters,
                                  left_out & ANY_ROLE ? 0 : function->roles & ROLE_PLUMBING}};
}

/* The first function that is like this one in all else, or 0. */
static uint32_t first_like(const struct profile *profile, const struct function *function,
                           unsigned left_out)
{
    struct function_key key = key_of(profile, function, left_out);
    return (uint32_t)map_get(&profile->ids_by_key, intern_find(&profile->keys, &key, sizeof key));
}

/* A function is the same wherever it is inlined, though its parameters may be unknown there, and in
 * every build of its module, though it may have moved. */
static void recognise(const struct profile *profile, struct function *function)
{
    const struct function *all = profile->functions.items;
    uint32_t moved = first_like(profile, function, ANY_LINE | ANY_ROLE);
    if (moved && all[moved].module != function->module && !(function->roles & ROLE_LANGUAGE) &&
        !strstr(function->name, "{lambda"))
        function->line = all[moved].line;
    uint32_t copy = first_like(profile, function, ANY_PARAMETERS | ANY_ROLE);
    if (copy && function->line && (!*function->parameters || !*all[copy].parameters))
        function->parameters = all[copy].parameters;
}

uint32_t profile_add_function(struct profile *profile, const struct function *function)
{
    static const unsigned keys[] = {0, ANY_ROLE, ANY_LINE | ANY_ROLE, ANY_PARAMETERS | ANY_ROLE};
    const char *none = interned_text(&profile->text, 0);
    struct function added = *function;
    added.full_name = added.short_name = added.name;
    added.parameters = added.parameters ? added.parameters : none;
    added.unit = added.unit ? added.unit : none;
    recognise(profile, &added);
    uint32_t id = first_like(profile, &added, 0);
    if (id)
        return id;
    added.twin = first_like(profile, &added, ANY_ROLE);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct function_key key = key_of(profile, &added, keys[i]);
        if (!id_for_key(profile, key.words, sizeof key, profile->functions.count))
            return 0;
    }
    return ARRAY_PUSH(&profile->functions, added) ? (uint32_t)profile->functions.count - 1 : 0;
}

uint32_t profile_add_context(struct profile *profile, struct context context)
{
    uint32_t labels;
    if (!intern_bytes(&profile->keys, context.labels, context.label_count * sizeof *context.labels,
                      &labels))
        return 0;
    context.labels = labels ? (const void *)interned_text(&profile->keys, labels) : NULL;
    uint64_t key[] = {RECORD_CONTEXT, context.thread, (uint64_t)context.cpu,
                      context.flags,  labels,         context.size_class};
    uint32_t id = id_for_key(profile, key, sizeof key, profile->contexts.count);
    return id != profile->contexts.count || ARRAY_PUSH(&profile->contexts, context) ? id : 0;
}

const char *context_object_type(const struct context *context)
{
    const struct label *last =
        context->label_count ? &context->labels[context->label_count - 1] : NULL;
    return last && strcmp(last->key, "type") == 0 && *last->value ? last->value : NULL;
}

uint32_t profile_add_marker(struct profile *profile, const char *name)
{
    const char *none = interned_text(&profile->text, 0);
    struct function function = {
        .name = profile_text(profile, name, strlen(name)), .file = none, .roles = ROLE_MARKER};
    struct line line = {.function = function.name ? profile_add_function(profile, &function) : 0,
                        .file = none};
    struct location location = {.first_line = (uint32_t)profile->lines.count, .line_count = 1};
    if (!line.function || !ARRAY_PUSH(&profile->lines, line) ||
        !ARRAY_PUSH(&profile->locations, location))
        return 0;
    return (uint32_t)profile->locations.count - 1;
}

bool profile_warn(struct profile *profile, const char *format, ...)
{
    enum {
        MAX_WARNINGS = 256
    };
    char sentence[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (profile->warnings.count >= MAX_WARNINGS)
        return true;
    const char *text = profile_text(profile, sentence, strlen(sentence));
    ARRAY_EACH(warning, &profile->warnings)
        if (*warning == text)
            return true;
    return text && ARRAY_PUSH(&profile->warnings, text);
}

bool measure_add(struct measure *measure, struct weight weight)
{
    uint64_t key = map_pair(weight.stack, weight.context);
    uint64_t row = map_get(&measure->index, key);
    measure->samples += weight.samples;
    measure->total += weight.value;
    measure->objects += weight.objects;
    measure->variance += weight.variance;
    if (!row)
        return ARRAY_PUSH(&measure->rows, weight) &&
               map_put(&measure->index, key, measure->rows.count);
    struct weight *sum = &measure->rows.items[row - 1];
    sum->samples += weight.samples;
    sum->value += weight.value;
    sum->objects += weight.objects;
    sum->variance += weight.variance;
    return true;
}

void measure_free(struct measure *measure)
{
    ARRAY_FREE(&measure->rows);
    map_free(&measure->index);
    *measure = (struct measure){0};
}

uint64_t profile_counter(const struct profile *profile, enum counter counter)
{
    uint64_t sum = 0;
    ARRAY_EACH(process, &profile->processes)
        sum += process->counters[counter];
    return sum;
}

uint64_t profile_gc_allocated_bytes(const struct profile *profile)
{
    return excess(profile_counter(profile, COUNTER_GC_ALLOCATED_BYTES),
                  profile_counter(profile, COUNTER_GC_DISCARDED_BYTES));
}

uint64_t profile_pause_ns(const struct profile *profile)
{
    uint64_t sum = 0;
    ARRAY_EACH(process, &profile->processes)
        sum += process->pause_ns;
    return sum;
}

uint64_t profile_collecting_ns(const struct profile *profile)
{
    uint64_t sum = 0;
    ARRAY_EACH(process, &profile->processes)
        if (process->pause_ns)
            sum += max_u64(process->last_ns - process->first_ns, process->pause_ns);
    return max_u64(sum, profile->selected_ns);
}

uint64_t profile_longest_pause_ns(const struct profile *profile)
{
    uint64_t longest = 0;
    ARRAY_EACH(collection, &profile->collections)
        longest = max_u64(longest, collection->longest_pause_ns);
    return longest;
}

double profile_cpu_ns(const struct profile *profile)
{
    const struct measure *cpu = &profile->measures[MEASURE_CPU];
    if (profile->ending.reached_limit && cpu->samples)
        return cpu->total;
    uint64_t with_children_ns =
        excess(profile->ending.program_cpu_ns, profile_counter(profile, COUNTER_SNAPSHOT_CPU_NS));
    uint64_t charged_ns =
        max_u64(with_children_ns, profile_counter(profile, COUNTER_PROCESS_CPU_NS));
    charged_ns = excess(charged_ns, profile_counter(profile, COUNTER_MONITOR_CPU_NS));
    return charged_ns ? (double)charged_ns : cpu->total;
}

uint64_t profile_flagged_samples(const struct profile *profile, enum context_flag flag)
{
    uint64_t count = 0;
    ARRAY_EACH(row, &profile->measures[MEASURE_CPU].rows)
        if (profile->contexts.items[row->context].flags & flag)
            count += row->samples;
    return count;
}
