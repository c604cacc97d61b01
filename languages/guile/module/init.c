/* The extension's entry point, which defines its constants and primitives. */
#include "formats/settings.h"
#include "languages/guile/module/context.h"
#include "languages/guile/module/counting.h"
#include "languages/guile/module/debug_info.h"
#include "languages/guile/module/extension.h"
#include "languages/guile/module/procedures.h"
#include "languages/guile/module/queries.h"
#include "languages/guile/module/runs.h"
#include "symbols/code_image.h"

/* The name, file and line by which to find the procedure in a profile, or #f if that would find
 * another's figures. Samples of compiled code are found by its address, which leaves its calls. */
static SCM identify(SCM procedure)
{
    struct rtprof_procedure name;
    enum guile_naming naming = naming_of(procedure, &name);
    if (naming == NAMED_ITSELF)
        return scm_list_3(from_text(name.name), from_text(name.file), scm_from_int(0));
    debug_info_prepare();
    const uint32_t *entry = SCM_PROGRAM_CODE(procedure);
    struct code_description code = describe_code((uintptr_t)entry);
    if (naming == NAMED_BY_HOLDER || !(code.is_primitive || was_counted(entry)))
        return SCM_BOOL_F;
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

/* What load-extension calls. */
EXPORTED void rtprof_scheme_init(void)
{
    define_constants();
    define_run_primitives();
    DEFINE_PRIMITIVE("identify", 1, identify);
    define_counting_primitives();
    define_query_primitives();
    define_context_primitives();
}
