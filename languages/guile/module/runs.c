#include "languages/guile/module/runs.h"

#include "agent/guile_calls.h"
#include "languages/guile/module/counting.h"
#include "languages/guile/module/debug_info.h"
#include "languages/guile/module/extension.h"

static SCM setting(SCM settings, const char *name)
{
    return scm_assq_ref(settings, scm_from_utf8_symbol(name));
}

static struct rtprof_options options_from(SCM settings)
{
    SCM output = setting(settings, "output");
    return (struct rtprof_options){
        .size = sizeof(struct rtprof_options),
        .quiet = true,
        .loop = scm_to_int(setting(settings, "loop")),
        .hz = scm_to_int(setting(settings, "hz")),
        .alloc_interval = scm_to_long(setting(settings, "alloc-interval")),
        .max_depth = scm_to_int(setting(settings, "max-depth")),
        .wall = scm_is_true(setting(settings, "wall?")),
        .keep_arguments = scm_is_true(setting(settings, "keep-arguments?")),
        .count_calls = scm_to_int(setting(settings, "calls")),
        .output = scm_is_true(output) ? collectable(scm_to_locale_string(output)) : NULL};
}

static void prepare_to_count(SCM settings, const struct rtprof_options *options)
{
    if (!options->count_calls || rtprof_active())
        return;
    SCM names = setting(settings, "skip");
    counting_prepare();
    if (rtprof_skip_calls(scm_is_true(names) ? to_text(names) : NULL) != RTPROF_OK)
        scm_misc_error("rtprof", "#:skip has too many names", SCM_EOL);
}

static void begin_to_count(SCM settings)
{
    struct before_mute before = rtprof_scheme_mute();
    counting_invite_threads(setting(settings, "join"));
    counting_update();
    rtprof_scheme_unmute(before);
}

struct thunk_run {
    SCM thunk, settings, result;
    SCM is_profiled; /* a variable: whether the active profile is this run's */
    bool was_active, must_begin_to_count;
    bool has_asked_for_root;
    rtprof_frame interpreted_root;
};

/* All interpreted procedures have the evaluator's code, and only the plugin tells them apart. */
static void cut_at_interpreted(struct thunk_run *run)
{
    struct rtprof_procedure name;
    if (!run->has_asked_for_root) {
        struct before_mute before = rtprof_scheme_mute();
        if (naming_of(run->thunk, &name) != NAMED_BY_CODE)
            run->interpreted_root = rtprof_frame_named(&name);
        rtprof_scheme_unmute(before);
    }
    run->has_asked_for_root = true;
    rtprof_cut_at(run->interpreted_root);
}

static void *call_thunk(void *argument)
{
    struct thunk_run *run = argument;
    bool is_profiled = !run->was_active && rtprof_active();
    SCM_VARIABLE_SET(run->is_profiled, scm_from_bool(is_profiled));
    if (is_profiled)
        cut_at_interpreted(run);
    if (is_profiled && run->must_begin_to_count)
        begin_to_count(run->settings);
    run->must_begin_to_count = false;
    run->result = scm_call_0(run->thunk);
    return NULL;
}

/* Guile unwinds before it jumps, so the profile is whole when the module's own handler runs. */
static void leave_run(void *argument)
{
    struct thunk_run *run = argument;
    if (scm_is_true(SCM_VARIABLE_REF(run->is_profiled)))
        rtprof_binding_leave_run();
    counting_update();
}

static SCM list_of_values(SCM values)
{
    SCM list = SCM_EOL;
    for (size_t count = scm_c_nvalues(values); count > 0; count--)
        list = scm_cons(scm_c_value_ref(values, count - 1), list);
    return list;
}

/* A parameter or an applicable struct has no code of its own to name it by. */
static rtprof_frame root_of(SCM thunk)
{
    if (!SCM_PROGRAM_P(thunk))
        return rtprof_frame_named(&(struct rtprof_procedure){.name = "[thunk]"});
    return rtprof_frame_at((uintptr_t)SCM_PROGRAM_CODE(thunk));
}

/* Returns (problem . the thunk's values). */
static SCM run_thunk(SCM thunk, SCM settings, SCM is_profiled)
{
    struct rtprof_options options = options_from(settings);
    struct thunk_run run = {.thunk = thunk,
                            .settings = settings,
                            .result = SCM_UNSPECIFIED,
                            .is_profiled = is_profiled,
                            .was_active = rtprof_active(),
                            .must_begin_to_count = options.count_calls != 0};
    prepare_to_count(settings, &options);
    scm_dynwind_begin(SCM_F_DYNWIND_REWINDABLE);
    scm_dynwind_unwind_handler(leave_run, &run, 0);
    SCM problem = problem_of(rtprof_binding_run(call_thunk, &run, root_of(thunk), &options, NULL));
    scm_dynwind_end();
    counting_update();
    return scm_cons(problem, list_of_values(run.result));
}

static SCM start(SCM settings)
{
    struct rtprof_options options = options_from(settings);
    bool is_outermost = !rtprof_active();
    prepare_to_count(settings, &options);
    struct before_mute before = rtprof_scheme_mute();
    int status = rtprof_start(&options);
    if (status == RTPROF_OK && options.count_calls && is_outermost)
        begin_to_count(settings);
    else
        counting_update();
    rtprof_scheme_unmute(before);
    return problem_of(status);
}

static SCM stop(void)
{
    struct before_mute before = rtprof_scheme_mute();
    int status = rtprof_stop();
    counting_update();
    rtprof_scheme_unmute(before);
    return problem_of(status);
}

static SCM reset(void)
{
    return problem_of(rtprof_reset());
}

static SCM take_heap_snapshot(void)
{
    return problem_of(rtprof_heap_snapshot());
}

static SCM is_active(void)
{
    return scm_from_bool(rtprof_active());
}

void define_run_primitives(void)
{
    DEFINE_PRIMITIVE("run", 3, run_thunk);
    DEFINE_PRIMITIVE("start", 1, start);
    DEFINE_PRIMITIVE("stop", 0, stop);
    DEFINE_PRIMITIVE("reset", 0, reset);
    DEFINE_PRIMITIVE("heap-snapshot", 0, take_heap_snapshot);
    DEFINE_PRIMITIVE("active?", 0, is_active);
}
