#include "languages/guile/module/context.h"

#include "languages/guile/module/extension.h"

static SCM label_ref(SCM key)
{
    const char *value = rtprof_label_get(to_text(key));
    return value ? from_text(value) : SCM_BOOL_F;
}

static SCM label_set(SCM key, SCM value)
{
    int status = rtprof_label_set(to_text(key), scm_is_true(value) ? to_text(value) : NULL);
    return scm_from_bool(status == RTPROF_OK);
}

static void *call_annotated(void *thunk)
{
    return SCM_UNPACK_POINTER(scm_call_0(SCM_PACK_POINTER(thunk)));
}

static SCM annotate(SCM name, SCM thunk)
{
    void *result = rtprof_annotate(to_text(name), call_annotated, SCM_UNPACK_POINTER(thunk));
    /* No tail call: samples find the annotation by its caller. */
    scm_remember_upto_here_1(name);
    return SCM_PACK_POINTER(result);
}

void define_context_primitives(void)
{
    scm_c_define("MAX-LABELS", scm_from_int(RTPROF_MAX_LABELS));
    scm_c_define("MAX-LABEL-BYTES", scm_from_int(RTPROF_MAX_LABEL_BYTES));
    DEFINE_PRIMITIVE("label-ref", 1, label_ref);
    DEFINE_PRIMITIVE("label-set!", 2, label_set);
    DEFINE_PRIMITIVE("annotate", 2, annotate);
}
