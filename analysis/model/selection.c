#include "analysis/model/selection.h"

#include <stdio.h>
#include <string.h>

#include "analysis/model/names.h"

unsigned selection_match_function(const struct selection *selection,
                                  const struct function *function)
{
    unsigned matches = 0;
    if (selection->focus.text && function_matches(function, &selection->focus))
        matches |= MATCHES_FOCUS;
    if (selection->ignore.text && function_matches(function, &selection->ignore))
        matches |= MATCHES_IGNORE;
    return matches;
}

bool selection_needs_names(const struct selection *selection, const struct profile *profile)
{
    ARRAY_EACH(function, &profile->functions) {
        struct function recorded = *function;
        recorded.name = recorded.short_name = function->full_name;
        if (selection_match_function(selection, function) !=
            selection_match_function(selection, &recorded))
            return true;
    }
    return false;
}

bool selection_has_stack(const struct selection *selection, unsigned matches)
{
    return matches == (selection->focus.text ? MATCHES_FOCUS : 0);
}

static bool is_number(const char *text, long number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%ld", number);
    return strcmp(text, digits) == 0;
}

static bool matches_name_or_id(const struct pattern *pattern, const char *name, uint32_t id)
{
    return pattern_matches(pattern, name) || is_number(pattern->text, id);
}

bool selection_has_process(const struct selection *selection, const struct profile *profile,
                           uint32_t process)
{
    const struct process *entry = &profile->processes.items[process];
    return matches_name_or_id(&selection->process, entry->command, entry->pid);
}

bool selection_has_thread(const struct selection *selection, const struct profile *profile,
                          uint32_t thread)
{
    const struct profile_thread *entry = &profile->threads.items[thread];
    return matches_name_or_id(&selection->thread, entry->name, entry->tid) &&
           selection_has_process(selection, profile, entry->process);
}

static bool has_label(const struct context *context, const struct label *wanted)
{
    for (uint32_t i = 0; i < context->label_count; i++)
        if (strcmp(context->labels[i].key, wanted->key) == 0 &&
            strcmp(context->labels[i].value, wanted->value) == 0)
            return true;
    return strcmp(wanted->key, "cpu") == 0 && is_number(wanted->value, context->cpu);
}

bool selection_has_labels(const struct selection *selection, const struct context *context)
{
    ARRAY_EACH(wanted, &selection->labels)
        if (!has_label(context, wanted))
            return false;
    return true;
}

bool selection_has_type(const struct selection *selection, uint32_t stack, uint32_t context)
{
    const struct profile *named = selection->named;
    return !named || !named->has_type_matches ||
           map_get(&named->type_matches, map_pair(stack, context));
}

bool selection_has_time(const struct selection *selection, uint64_t time_ns)
{
    return time_ns >= selection->from_ns && (!selection->to_ns || time_ns < selection->to_ns);
}
