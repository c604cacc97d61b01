/* Starting, stopping, and running a thunk. Each primitive returns its problem as text, or #f. */
#include "languages/guile/module/extension.h"

#include "agent/guile_calls.h"
#include "formats/settings.h"
#include "languages/guile/module/counting.h"
#include "languages/guile/module/debug_info.h"

SCM make_primitive(const char *name, int arity, scm_t_subr function)
{
    return scm_c_make_gsubr(name, arity, 0, 0, function);
}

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
};

static void *call_thunk(void *argument)
{
    struct thunk_run *run = argument;
    bool is_profiled = !run->was_active && rtprof_active();
    SCM_VARIABLE_SET(run->is_profiled, scm_from_bool(is_profiled));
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

/* The name, file and line under which a profile knows the procedure. */
static SCM identify(SCM procedure)
{
    debug_info_prepare();
    struct code_description code = describe_code((uintptr_t)SCM_PROGRAM_CODE(procedure));
    return scm_list_3(from_text(code.name ? code.name : ""), from_text(code.file),
                      scm_from_int(code.first_line));
}

static void define_constants(void)
{
    static const struct {
        const char *name;
        int value;
    } constants[] = {
        {"OFF", RTPROF_OFF},
        {"MAX-HZ", MAX_HZ},
        {"CPU", RTPROF_CPU},
        {"WALL", RTPROF_WALL},
        {"ALLOCATED", RTPROF_ALLOCATED},
        {"COLLECTIONS", RTPROF_COLLECTIONS},
        {"FLAT", RTPROF_FLAT},
        {"TREE", RTPROF_TREE},
        {"ANOMALIES", RTPROF_ANOMALIES},
        {"CALLS-COUNT", RTPROF_CALLS_COUNT},
        {"CALLS-TRACE", RTPROF_CALLS_TRACE},
        {"CALLS-CPU", RTPROF_CALLS_CPU},
        {"CALLS-MEMORY", RTPROF_CALLS_MEMORY},
        {"CALLS-LINES", RTPROF_CALLS_LINES},
        {"CALLS-MEMO", RTPROF_CALLS_MEMO},
        {"CALLS-NO-BUILTINS", RTPROF_CALLS_NO_BUILTINS},
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        scm_c_define(constants[i].name, scm_from_int(constants[i].value));
    scm_c_define("ANONYMOUS", from_text(ANONYMOUS_PREFIX));
}

void rtprof_scheme_init(void)
{
    define_constants();
    DEFINE_PRIMITIVE("run", 3, run_thunk);
    DEFINE_PRIMITIVE("start", 1, start);
    DEFINE_PRIMITIVE("stop", 0, stop);
    DEFINE_PRIMITIVE("reset", 0, reset);
    DEFINE_PRIMITIVE("heap-snapshot", 0, take_heap_snapshot);
    DEFINE_PRIMITIVE("active?", 0, is_active);
    DEFINE_PRIMITIVE("identify", 1, identify);
    define_counting_primitives();
    define_query_primitives();
    define_context_primitives();
}
