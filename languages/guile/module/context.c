#include "languages/guile/module/context.h"

#include "agent/guile_calls.h"
#include "languages/guile/module/extension.h"
#include "languages/guile/names.h"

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

static SCM mark_for(SCM name)
{
    return SCM_PACK(annotation_mark(rtprof_scheme_annotation(to_text(name))));
}

void define_context_primitives(void)
{
    scm_c_define("MAX-LABELS", scm_from_int(RTPROF_MAX_LABELS));
    scm_c_define("MAX-LABEL-BYTES", scm_from_int(RTPROF_MAX_LABEL_BYTES));
    DEFINE_PRIMITIVE("label-ref", 1, label_ref);
    DEFINE_PRIMITIVE("label-set!", 2, label_set);
    DEFINE_PRIMITIVE("annotation-mark", 1, mark_for);
}
