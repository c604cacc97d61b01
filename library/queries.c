/* The queries. They read the finished file, just as rt-report does. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "analysis/doubts.h"
#include "analysis/model/names.h"
#include "analysis/profile_load.h"
#include "analysis/queries/flat_table.h"
#include "library/queries.h"
#include "library/session.h"

_Static_assert((int)RTPROF_CPU == MEASURE_CPU && (int)RTPROF_WALL == MEASURE_WALL &&
                   (int)RTPROF_ALLOCATED == MEASURE_ALLOCATED && (int)RTPROF_LIVE == MEASURE_LIVE &&
                   (int)RTPROF_COLLECTIONS == MEASURE_COLLECTIONS,
               "the public measures are the profile's");

struct rtprof_profile {
    struct profile profile;
    struct table_request table;
    struct call_tree tree;
    function_costs costs;
    struct rtprof_function *functions; /* by the profile's id */
    struct rtprof_totals totals;
    double unit;
};

static bool summarise(struct rtprof_profile *opened, enum measure_kind kind)
{
    const struct profile *profile = &opened->profile;
    const struct measure *measure = &profile->measures[kind];
    opened->table = (struct table_request){.profile = profile,
                                           .kind = kind,
                                           .measure = measure,
                                           .style = frame_style_for(kind, false, false)};
    opened->unit = measure_is_bytes(kind) ? 1 : measure_seconds_per_unit(profile, kind);
    opened->totals = (struct rtprof_totals){.samples = measure->samples,
                                            .total = measure->total * opened->unit,
                                            .gc_seconds = (double)profile_pause_ns(profile) * 1e-9,
                                            .collections = profile->collections.count,
                                            .lost_records = profile->ending.lost_records,
                                            .has_calls = profile->has_calls};
    opened->functions = calloc(profile->functions.count, sizeof *opened->functions);
    if (!opened->functions ||
        !call_tree_build(&opened->tree, profile, measure, opened->table.style) ||
        !function_costs_of_tree(&opened->costs, profile, &opened->tree))
        return false;
    ARRAY_EACH(cost, &opened->costs) {
        const struct function *function = &profile->functions.items[cost->function];
        opened->functions[cost->function] = (struct rtprof_function){
            .name = function->name,
            .file = function->file,
            .line = (int)function->line,
            .self_samples = cost->self_samples,
            .cumulative_samples = cost->total_samples,
            .self = cost->self * opened->unit,
            .cumulative = cost->total * opened->unit,
            .percent = measure->total > 0 ? 100 * cost->self / measure->total : 0,
            .calls = function->calls};
    }
    return true;
}

static int load(struct profile *profile, const char *path, int (*open_latest)(int *fd))
{
    const struct selection everything = {0};
    int fd;
    if (!profile_init(profile, api_error()))
        return RTPROF_ERROR_SYSTEM;
    if (path)
        return profile_load(profile, path, &everything, api_error()) ? RTPROF_OK
                                                                     : RTPROF_ERROR_SYSTEM;
    int status = open_latest(&fd);
    if (status != RTPROF_OK)
        return status;
    bool ok = profile_load_fd(profile, fd, "the profile", &everything, api_error());
    close(fd);
    return ok ? RTPROF_OK : RTPROF_ERROR_SYSTEM;
}

static int refuse_argument(void)
{
    return API_FAIL(RTPROF_ERROR_ARGUMENT, "an argument is NULL or out of range");
}

static int open_profile(const char *path, int (*open_latest)(int *fd), enum rtprof_measure measure,
                        struct rtprof_profile **profile)
{
    if (!profile || (unsigned)measure > MEASURE_COLLECTIONS)
        return refuse_argument();
    struct rtprof_profile *opened = calloc(1, sizeof *opened);
    int status = opened ? load(&opened->profile, path, open_latest) : API_NO_MEMORY();
    if (status == RTPROF_OK &&
        !(profile_name_functions(&opened->profile, NULL) &&
          profile_judge_code(&opened->profile, &(struct selection){0}) &&
          profile_sum_sites(&opened->profile) && profile_add_doubts(&opened->profile, ALL_DOUBTS) &&
          summarise(opened, (enum measure_kind)measure)))
        status = API_NO_MEMORY();
    if (status != RTPROF_OK)
        rtprof_profile_close(opened);
    *profile = status == RTPROF_OK ? opened : NULL;
    return status;
}

int rtprof_profile_open(const char *path, enum rtprof_measure measure,
                        struct rtprof_profile **profile)
{
    return open_profile(path, session_open_file, measure, profile);
}

int rtprof_binding_open_so_far(enum rtprof_measure measure, struct rtprof_profile **profile)
{
    int status = open_profile(NULL, session_open_file_so_far, measure, profile);
    if (status != RTPROF_OK)
        return status;
    struct rtprof_profile *opened = *profile;
    ARRAY_EACH(cost, &opened->costs)
        opened->functions[cost->function].name =
            opened->profile.functions.items[cost->function].short_name;
    return RTPROF_OK;
}

void rtprof_profile_close(struct rtprof_profile *profile)
{
    if (!profile)
        return;
    profile_free(&profile->profile);
    call_tree_free(&profile->tree);
    ARRAY_FREE(&profile->costs);
    free(profile->functions);
    free(profile);
}

const struct rtprof_totals *rtprof_profile_totals(const struct rtprof_profile *profile)
{
    return profile ? &profile->totals : NULL;
}

int rtprof_fold(const struct rtprof_profile *profile,
                int (*visit)(const struct rtprof_function *function, void *state), void *state)
{
    if (!profile || !visit)
        return refuse_argument();
    ARRAY_EACH(cost, &profile->costs)
        if (visit(&profile->functions[cost->function], state))
            break;
    return RTPROF_OK;
}

static bool is_shown_as(const struct function *function, const char *name)
{
    return strcmp(function->name, name) == 0 || strcmp(function_title(function).text, name) == 0;
}

/* As it would be shown if it had no namesakes, or as it was recorded. */
static bool is_known_as(const struct function *function, const char *name)
{
    struct function alone = *function, recorded = *function;
    alone.name = function->short_name;
    recorded.name = function->full_name;
    alone.short_file = recorded.short_file = NULL;
    return is_shown_as(&alone, name) || is_shown_as(&recorded, name);
}

static const struct rtprof_function *
find_function(const struct rtprof_profile *profile, const char *name,
              bool (*has_name)(const struct function *, const char *))
{
    ARRAY_EACH(cost, &profile->costs)
        if (has_name(&profile->profile.functions.items[cost->function], name))
            return &profile->functions[cost->function];
    return NULL;
}

int rtprof_find_function(const struct rtprof_profile *profile, const char *name,
                         const struct rtprof_function **function)
{
    if (!profile || !name || !function)
        return refuse_argument();
    *function = find_function(profile, name, is_shown_as);
    *function = *function ? *function : find_function(profile, name, is_known_as);
    if (*function)
        return RTPROF_OK;
    return API_FAIL(RTPROF_ERROR_NOT_FOUND, "the profile has no function named '%s'", name);
}

int rtprof_stacks(const struct rtprof_profile *profile,
                  int (*visit)(const struct rtprof_function *const *frames, size_t depth,
                               uint64_t samples, double value, void *state),
                  void *state)
{
    if (!profile || !visit)
        return refuse_argument();
    ARRAY(const struct rtprof_function *) frames = {0};
    const struct call_node *nodes = profile->tree.nodes.items;
    int status = RTPROF_OK;
    ARRAY_EACH(leaf, &profile->tree.nodes) {
        if (!leaf->self_samples)
            continue;
        if (!ARRAY_RESERVE(&frames, leaf->depth)) {
            status = API_NO_MEMORY();
            break;
        }
        frames.count = 0;
        for (const struct call_node *node = leaf; frames.count < leaf->depth;
             node = &nodes[node->parent])
            frames.items[frames.count++] = &profile->functions[node->function];
        if (visit(frames.items, frames.count, leaf->self_samples, leaf->self * profile->unit,
                  state))
            break;
    }
    ARRAY_FREE(&frames);
    return status;
}

static void add_row_at(const struct rtprof_profile *profile, const struct weight *row,
                       const bool *is_its_line, struct rtprof_function *sum)
{
    struct frame_walk walk = frame_walk_start(&profile->profile, profile->table.style, row->stack);
    const struct line *leaf = frame_walk_next(&walk), *line = leaf;
    while (line && !is_its_line[line - profile->profile.lines.items])
        line = frame_walk_next(&walk);
    if (!line)
        return;
    const struct rtprof_function *shared = &profile->functions[line->function];
    sum->name = shared->name;
    sum->file = shared->file;
    sum->line = shared->line;
    sum->calls = shared->calls;
    sum->cumulative_samples += row->samples;
    sum->cumulative += row->value * profile->unit;
    if (line == leaf) {
        sum->self_samples += row->samples;
        sum->self += row->value * profile->unit;
        sum->percent += row->value ? 100 * row->value / profile->table.measure->total : 0;
    }
}

int rtprof_binding_function_at(const struct rtprof_profile *profile, uint64_t address,
                               struct rtprof_function *function)
{
    bool *is_its_line = calloc(profile->profile.lines.count + 1, sizeof *is_its_line);
    if (!is_its_line)
        return API_NO_MEMORY();
    ARRAY_EACH(location, &profile->profile.locations)
        if (!location->module && location->address == address)
            is_its_line[location->first_line] = true;
    *function = (struct rtprof_function){0};
    ARRAY_EACH(row, &profile->table.measure->rows)
        add_row_at(profile, row, is_its_line, function);
    free(is_its_line);
    return RTPROF_OK;
}

int rtprof_binding_stacks(const struct rtprof_profile *profile,
                          void (*visit)(const struct binding_frame *frames, size_t depth,
                                        uint64_t samples, void *state),
                          void *state)
{
    frame_list lines = {0};
    ARRAY(struct binding_frame) frames = {0};
    bool ok = true;
    ARRAY_EACH(row, &profile->table.measure->rows) {
        ok = stack_frames(&profile->profile, profile->table.style, row->stack, &lines) &&
             ARRAY_RESERVE(&frames, lines.count);
        if (!ok)
            break;
        for (size_t i = 0; i < lines.count; i++)
            frames.items[i] = (struct binding_frame){&profile->functions[lines.items[i]->function],
                                                     (int)lines.items[i]->number};
        visit(frames.items, lines.count, row->samples, state);
    }
    ARRAY_FREE(&lines);
    ARRAY_FREE(&frames);
    return ok ? RTPROF_OK : API_NO_MEMORY();
}

int rtprof_call_tree(const struct rtprof_profile *profile,
                     int (*visit)(const struct rtprof_function *function, size_t depth,
                                  uint64_t samples, double value, void *state),
                     void *state)
{
    if (!profile || !visit)
        return refuse_argument();
    const struct call_tree *tree = &profile->tree;
    for (uint32_t id = call_tree_next(tree, 0, true); id; id = call_tree_next(tree, id, true)) {
        const struct call_node *node = &tree->nodes.items[id];
        if (visit(&profile->functions[node->function], node->depth - 1, node->total_samples,
                  node->total * profile->unit, state))
            break;
    }
    return RTPROF_OK;
}

static void print_anomalies(const struct rtprof_profile *profile, FILE *stream)
{
    ARRAY_EACH(cost, &profile->costs) {
        const struct function *function = &profile->profile.functions.items[cost->function];
        if (profile->totals.has_calls && !function->calls && !(function->roles & ROLE_MARKER))
            fprintf(stream, "%s: %" PRIu64 " samples but no calls\n", function_title(function).text,
                    cost->total_samples);
    }
    ARRAY_EACH(warning, &profile->profile.warnings)
        fprintf(stream, "%s\n", *warning);
    fprintf(stream, "Total time: %.2f\nSample count: %" PRIu64 "\n",
            measure_is_bytes(profile->table.kind) ? profile_cpu_ns(&profile->profile) * 1e-9
                                                  : profile->totals.total,
            profile->totals.samples);
}

int rtprof_display(const struct rtprof_profile *profile, enum rtprof_style style, FILE *stream)
{
    if (!profile || (unsigned)style > RTPROF_ANOMALIES)
        return refuse_argument();
    stream = stream ? stream : stdout;
    if (style == RTPROF_ANOMALIES)
        print_anomalies(profile, stream);
    else if (!(style == RTPROF_TREE ? print_call_tree : print_flat_table)(stream, &profile->table))
        return API_NO_MEMORY();
    return fflush(stream) == 0 ? RTPROF_OK
                               : API_FAIL(RTPROF_ERROR_SYSTEM, "cannot write the table");
}

int rtprof_display_anomalies(const struct rtprof_profile *profile, FILE *stream)
{
    return rtprof_display(profile, RTPROF_ANOMALIES, stream);
}
