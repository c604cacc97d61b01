#include "languages/guile/module/queries.h"

#include "languages/guile/module/extension.h"

static void check(int status)
{
    if (status != RTPROF_OK)
        scm_error(scm_from_utf8_symbol("rtprof-error"), "rtprof", "~A",
                  scm_list_1(problem_of(status)), SCM_BOOL_F);
}

static void close_profile(void *profile)
{
    rtprof_profile_close(profile);
}

static SCM query(SCM measure, SCM (*read)(const struct rtprof_profile *, SCM), SCM argument)
{
    struct rtprof_profile *profile;
    int status = rtprof_binding_open_so_far(scm_to_uint(measure), &profile);
    if (status == RTPROF_ERROR_NOT_FOUND)
        return SCM_BOOL_F;
    check(status);
    scm_dynwind_begin(0);
    scm_dynwind_unwind_handler(close_profile, profile, SCM_F_WIND_EXPLICITLY);
    SCM result = read(profile, argument);
    scm_dynwind_end();
    return result;
}

static SCM read_totals(const struct rtprof_profile *profile, SCM unused)
{
    (void)unused;
    const struct rtprof_totals *totals = rtprof_profile_totals(profile);
    return scm_list_3(scm_from_uint64(totals->samples), scm_from_double(totals->total),
                      scm_from_uint64(totals->lost_records));
}

struct function_reader {
    SCM make, list;
    bool has_calls;
};

static int add_function(const struct rtprof_function *function, void *state)
{
    struct function_reader *reader = state;
    SCM entry =
        scm_call_9(reader->make, from_text(function->name), from_text(function->file),
                   scm_from_int(function->line),
                   reader->has_calls ? scm_from_uint64(function->calls) : SCM_BOOL_F,
                   scm_from_uint64(function->self_samples),
                   scm_from_uint64(function->cumulative_samples), scm_from_double(function->self),
                   scm_from_double(function->cumulative), scm_from_double(function->percent));
    reader->list = scm_cons(entry, reader->list);
    return 0;
}

static SCM read_functions(const struct rtprof_profile *profile, SCM make)
{
    struct function_reader reader = {make, SCM_EOL, rtprof_profile_totals(profile)->has_calls};
    check(rtprof_fold(profile, add_function, &reader));
    return scm_reverse_x(reader.list, SCM_EOL);
}

/* `wanted` is a procedure, and what makes its entry. */
static SCM read_compiled_function(const struct rtprof_profile *profile, SCM wanted)
{
    struct function_reader reader = {SCM_CDR(wanted), SCM_EOL,
                                     rtprof_profile_totals(profile)->has_calls};
    struct rtprof_function function;
    check(rtprof_binding_function_at(profile, (uintptr_t)SCM_PROGRAM_CODE(SCM_CAR(wanted)),
                                     &function));
    if (!function.cumulative_samples)
        return SCM_BOOL_F;
    add_function(&function, &reader);
    return SCM_CAR(reader.list);
}

struct stack_reader {
    SCM describe, list;
    SCM known; /* descriptions by function and line, as deep stacks repeat few frames often */
};

static SCM describe_frame(struct stack_reader *reader, const struct binding_frame *frame)
{
    const struct rtprof_function *function = frame->function;
    SCM key = scm_cons(scm_from_uintptr_t((uintptr_t)function), scm_from_int(frame->line));
    SCM entry = scm_hash_create_handle_x(reader->known, key, SCM_BOOL_F);
    if (scm_is_false(SCM_CDR(entry)))
        SCM_SETCDR(entry, scm_call_4(reader->describe, from_text(function->name),
                                     from_text(function->file), scm_from_int(function->line),
                                     scm_from_int(frame->line)));
    return SCM_CDR(entry);
}

static void add_stack(const struct binding_frame *frames, size_t depth, uint64_t samples,
                      void *state)
{
    struct stack_reader *reader = state;
    SCM stack = SCM_EOL;
    for (size_t i = 0; i < depth; i++)
        stack = scm_cons(describe_frame(reader, &frames[i]), stack);
    reader->list = scm_acons(scm_from_uint64(samples), stack, reader->list);
}

/* A list of (samples . frames), leaf first. */
static SCM read_stacks(const struct rtprof_profile *profile, SCM describe)
{
    struct stack_reader reader = {describe, SCM_EOL, scm_c_make_hash_table(0)};
    check(rtprof_binding_stacks(profile, add_stack, &reader));
    return scm_reverse_x(reader.list, SCM_EOL);
}

static SCM read_table(const struct rtprof_profile *profile, SCM style)
{
    enum rtprof_style chosen = scm_to_uint(style);
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        scm_syserror("rtprof");
    int status = rtprof_display(profile, chosen, stream);
    fclose(stream);
    scm_dynwind_free(text);
    check(status);
    return from_text(text);
}

static SCM totals(SCM measure)
{
    return query(measure, read_totals, SCM_BOOL_F);
}

static SCM functions(SCM measure, SCM make)
{
    return query(measure, read_functions, make);
}

static SCM compiled_function(SCM measure, SCM wanted)
{
    return query(measure, read_compiled_function, wanted);
}

static SCM stacks(SCM measure, SCM describe)
{
    return query(measure, read_stacks, describe);
}

static SCM table(SCM measure, SCM style)
{
    return query(measure, read_table, style);
}

void define_query_primitives(void)
{
    DEFINE_PRIMITIVE("totals", 1, totals);
    DEFINE_PRIMITIVE("functions", 2, functions);
    DEFINE_PRIMITIVE("compiled-function", 2, compiled_function);
    DEFINE_PRIMITIVE("stacks", 2, stacks);
    DEFINE_PRIMITIVE("table", 2, table);
}
