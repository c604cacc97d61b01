#include "analysis/model/wrappers.h"

#include <string.h>

#include "analysis/model/frames.h"
#include "base/common.h"
#include "base/text.h"

#define SEVERAL_CALLEES UINT32_MAX

struct traffic {
    uint32_t callers, ways;
};

struct frame {
    uint32_t function; /* 0 for none */
    uint64_t place;    /* its line, or failing that its address */
};

struct survey {
    const struct profile *profile;
    struct frame_style style;
    struct traffic *traffic; /* by function */
    struct frame *innermost; /* by stack: its last frame that is shown */
    bool *is_wanted;         /* by stack */
    uint32_t *callees;       /* by location: the function that it calls, or SEVERAL_CALLEES */
    struct map calls, ways;  /* sets */
    bool failed;
};

static bool is_new(struct survey *survey, struct map *set, uint64_t key)
{
    if (map_get(set, key))
        return false;
    survey->failed |= !map_put(set, key, 1);
    return true;
}

/* Callee 0 is the collector. */
static void note_call(struct survey *survey, struct frame caller, uint32_t callee, bool is_direct)
{
    uint64_t call = map_pair(caller.function, callee);
    if (!caller.function || (survey->profile->functions.items[caller.function].roles & ROLE_MARKER))
        return;
    survey->traffic[caller.function].ways +=
        is_new(survey, &survey->ways, mix_bits(call) ^ caller.place);
    survey->traffic[callee].callers +=
        is_direct && callee != caller.function && is_new(survey, &survey->calls, call);
}

/* One instruction with several callees goes through a table, or hides a tail call. Neither is how
 * a wrapper gets its callers. */
static void note_callee(struct survey *survey, const struct stack_node *node)
{
    const struct profile *profile = survey->profile;
    uint32_t location = profile->stacks.items[node->parent].location;
    uint32_t callee = location_outermost(profile, node->location)->function;
    uint32_t *known = &survey->callees[location];
    if (profile->locations.items[location].module)
        *known = !*known || *known == callee ? callee : SEVERAL_CALLEES;
}

static void survey_stack(struct survey *survey, uint32_t stack)
{
    const struct profile *profile = survey->profile;
    const struct stack_node *node = &profile->stacks.items[stack];
    const struct location *location = &profile->locations.items[node->location];
    struct frame frame = survey->innermost[node->parent];
    bool is_direct =
        survey->callees[profile->stacks.items[node->parent].location] != SEVERAL_CALLEES;
    for (uint32_t i = location->line_count; i > 0; i--) {
        const struct line *line = &profile->lines.items[location->first_line + i - 1];
        if (!frame_is_shown(profile, survey->style, line))
            continue;
        note_call(survey, frame, line->function, is_direct);
        is_direct = true;
        frame = (struct frame){line->function, line->number ? line->number : location->address};
    }
    survey->innermost[stack] = frame;
}

/* Parents have lower ids, so each stack is visited once. */
static void survey_stacks(struct survey *survey)
{
    const struct profile *profile = survey->profile;
    MAP_EACH(entry, &profile->allocating_stacks)
        for (uint32_t at = stack_cut(profile, survey->style, (uint32_t)entry->key);
             at && !survey->is_wanted[at]; at = profile->stacks.items[at].parent) {
            survey->is_wanted[at] = true;
            note_callee(survey, &profile->stacks.items[at]);
        }
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++)
        if (survey->is_wanted[stack])
            survey_stack(survey, stack);
    MAP_EACH(entry, &profile->allocating_stacks)
        note_call(survey,
                  survey->innermost[stack_cut(profile, survey->style, (uint32_t)entry->key)], 0,
                  true);
}

bool is_named_as_allocator(const struct function *function)
{
    const char *name = function->short_name;
    for (const char *at = name; (at = strcasestr(at, "alloc")); at++)
        if (!starts_with(at + strlen("alloc"), "at"))
            return true;
    return ends_with(name, "allocate") || strstr(name, "operator new");
}

static enum wrapping judge(const struct function *function, struct traffic traffic)
{
    if (!traffic.ways)
        return WRAPS_NOTHING;
    /* Interpreted code without lines seems to have one way to each callee, however many it has. */
    bool hides_ways =
        (function->roles & (ROLE_LANGUAGE | ROLE_LIBRARY)) == ROLE_LANGUAGE && !function->line;
    if (hides_ways && !is_named_as_allocator(function))
        return WRAPS_NOTHING;
    if (traffic.callers > traffic.ways || is_named_as_allocator(function))
        return WRAPS_ALLOCATOR;
    return traffic.ways == 1 ? WRAPS_IF_CALLER_DOES : WRAPS_NOTHING;
}

bool profile_find_wrappers(struct profile *profile)
{
    struct survey survey = {.profile = profile,
                            .style = frame_style_for(MEASURE_ALLOCATED, false, false),
                            .traffic = calloc(profile->functions.count, sizeof *survey.traffic),
                            .innermost = calloc(profile->stacks.count, sizeof *survey.innermost),
                            .is_wanted = calloc(profile->stacks.count, sizeof *survey.is_wanted),
                            .callees = calloc(profile->locations.count, sizeof *survey.callees)};
    bool ok = survey.traffic && survey.innermost && survey.is_wanted && survey.callees;
    if (ok)
        survey_stacks(&survey);
    for (size_t id = 1; ok && id < profile->functions.count; id++)
        profile->functions.items[id].wrapping =
            judge(&profile->functions.items[id], survey.traffic[id]);
    free(survey.traffic);
    free(survey.innermost);
    free(survey.is_wanted);
    free(survey.callees);
    map_free(&survey.calls);
    map_free(&survey.ways);
    return ok && !survey.failed;
}

static bool adopt_wrappers(struct profile *profile, const struct profile *other)
{
    struct map by_name = {0};
    bool ok = true;
    ARRAY_EACH(function, &other->functions) {
        uint32_t name = intern_find(&profile->text, function->name, strlen(function->name));
        if (ok && name && function->wrapping > map_get(&by_name, name))
            ok = map_put(&by_name, name, function->wrapping);
    }
    ARRAY_EACH(function, &profile->functions) {
        uint32_t name = intern_find(&profile->text, function->name, strlen(function->name));
        function->wrapping = (enum wrapping)max_u64(function->wrapping, map_get(&by_name, name));
    }
    map_free(&by_name);
    return ok;
}

bool profiles_share_wrappers(struct profile *one, struct profile *other)
{
    return adopt_wrappers(one, other) && adopt_wrappers(other, one);
}
