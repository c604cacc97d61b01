/* What rtprof.lisp calls. Text crosses as base strings that hold UTF-8, and a function that can
 * fail returns the reason, or NIL. ECL's functions are those of the process that loads this. */
#include <stdlib.h>

#include "include/rtprof.h"
#include "languages/ecl/release.h"

static const char *text_of(cl_object string)
{
    return Null(string) ? NULL : ecl_base_string_pointer_safe(string);
}

static cl_object string_of(const char *text)
{
    return ecl_make_simple_base_string(text, -1);
}

static cl_object single(cl_object value)
{
    ecl_process_env()->nvalues = 1;
    return value;
}

static cl_object problem_of(int status)
{
    return single(status == RTPROF_OK ? ECL_NIL : string_of(rtprof_error_message()));
}

static struct rtprof_options options_from(cl_object settings)
{
    return (struct rtprof_options){.size = sizeof(struct rtprof_options),
                                   .quiet = true,
                                   .hz = (int)ecl_to_fixnum(ecl_nth(0, settings)),
                                   .alloc_interval = ecl_to_fixnum(ecl_nth(1, settings)),
                                   .max_samples = ecl_to_size(ecl_nth(2, settings)),
                                   .max_depth = (int)ecl_to_fixnum(ecl_nth(3, settings)),
                                   .wall = !Null(ecl_nth(4, settings)),
                                   .only_calling_thread = !Null(ecl_nth(5, settings)),
                                   .output = text_of(ecl_nth(6, settings))};
}

static void *call_thunk(void *thunk)
{
    cl_funcall(1, thunk);
    return NULL;
}

static cl_object run(cl_object thunk, cl_object settings)
{
    struct rtprof_options options = options_from(settings);
    return problem_of(rtprof_run(call_thunk, thunk, &options, NULL));
}

static cl_object start(cl_object settings)
{
    struct rtprof_options options = options_from(settings);
    return problem_of(rtprof_start(&options));
}

static cl_object stop(void)
{
    return problem_of(rtprof_stop());
}

static cl_object reset(void)
{
    return problem_of(rtprof_reset());
}

static cl_object is_active(void)
{
    return single(rtprof_active() ? ECL_T : ECL_NIL);
}

static cl_object take_heap_snapshot(void)
{
    return problem_of(rtprof_heap_snapshot());
}

static cl_object set_label(cl_object key, cl_object value)
{
    int status = rtprof_label_set(text_of(key), text_of(value));
    return single(status == RTPROF_ERROR_ARGUMENT ? ECL_NIL : ECL_T);
}

static cl_object get_label(cl_object key)
{
    const char *value = rtprof_label_get(text_of(key));
    return single(value ? string_of(value) : ECL_NIL);
}

static int add_stack(const struct rtprof_function *const *frames, size_t depth, uint64_t samples,
                     double value, void *stacks)
{
    cl_object stack = ECL_NIL;
    while (depth--)
        stack = ecl_cons(string_of(frames[depth]->name), stack);
    stack = cl_listX(3, ecl_make_unsigned_integer(samples), ecl_make_double_float(value), stack);
    *(cl_object *)stacks = ecl_cons(stack, *(cl_object *)stacks);
    return 0;
}

/* The reason for a failure, or the number of lost records and a (samples value leaf ... root) for
 * each stack. */
static cl_object read_stacks(cl_object measure)
{
    struct rtprof_profile *profile;
    cl_object stacks = ECL_NIL;
    int status = rtprof_profile_open(NULL, (enum rtprof_measure)ecl_to_fixnum(measure), &profile);
    if (status != RTPROF_OK)
        return problem_of(status);
    uint64_t lost = rtprof_profile_totals(profile)->lost_records;
    status = rtprof_stacks(profile, add_stack, &stacks);
    rtprof_profile_close(profile);
    return status == RTPROF_OK ? single(ecl_cons(ecl_make_unsigned_integer(lost), stacks))
                               : problem_of(status);
}

static void define(const char *name, void *function, int argument_count)
{
    ecl_def_c_function(ecl_make_symbol(name, "RTPROF"), (cl_objectfn_fixed)function,
                       argument_count);
}

/* ECL calls this with the file's block, and then with none. */
__attribute__((visibility("default"))) void init_fas_CODE(cl_object block);
void init_fas_CODE(cl_object block)
{
    if (block)
        return;
    const char *problem = release_mismatch();
    if (problem) {
        fprintf(stderr, "rtprof: %s\n", problem);
        return;
    }
    struct rtprof_procedure hidden = {.name = "rtprof::%run", .roles = RTPROF_ROLE_PLUMBING};
    rtprof_name_native(call_thunk, 1, rtprof_frame_named(&hidden));
    define("%RUN", run, 2);
    define("%START", start, 1);
    define("%STOP", stop, 0);
    define("%RESET", reset, 0);
    define("%ACTIVE-P", is_active, 0);
    define("%HEAP-SNAPSHOT", take_heap_snapshot, 0);
    define("%SET-LABEL", set_label, 2);
    define("%LABEL", get_label, 1);
    define("%STACKS", read_stacks, 1);
}
