/* Embeds Guile. Loads the compiled file in argv[1], and evaluates argv[2]. */
#include <libguile.h>
#include <rtprof.h>
#include <rtprof/plugin.h>

#include "host.h"

SITE SCM c_burn(void)
{
    burn(0.15);
    return SCM_BOOL_T;
}

SITE SCM c_calls_back(SCM procedure)
{
    scm_call_0(procedure);
    return SCM_BOOL_T;
}

SITE void *c_thunk(void *procedure)
{
    scm_call_0(SCM_PACK(procedure));
    return NULL;
}

SITE void *scheme_thunk(void *procedure)
{
    rtprof_cut_at(rtprof_frame_at((uintptr_t)SCM_PROGRAM_CODE(SCM_PACK(procedure))));
    scm_call_0(SCM_PACK(procedure));
    return NULL;
}

static SCM profile(void *(*thunk)(void *), SCM procedure)
{
    CHECK(rtprof_run(thunk, SCM_UNPACK_POINTER(procedure), NULL, NULL) == RTPROF_OK);
    return SCM_BOOL_T;
}

static SCM profile_from_c(SCM procedure)
{
    return profile(c_thunk, procedure);
}

static SCM profile_from_scheme(SCM procedure)
{
    return profile(scheme_thunk, procedure);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    scm_init_guile();
    scm_c_define_gsubr("c-burn", 0, 0, 0, c_burn);
    scm_c_define_gsubr("c-calls-back", 1, 0, 0, c_calls_back);
    scm_c_define_gsubr("profile-from-c", 1, 0, 0, profile_from_c);
    scm_c_define_gsubr("profile-from-scheme", 1, 0, 0, profile_from_scheme);
    scm_call_1(scm_c_public_ref("guile", "load-compiled"), scm_from_locale_string(argv[1]));
    scm_c_eval_string(argv[2]);
    return 0;
}
