/* The C half of the (rtprof) Guile module. Its primitives are private to that module, which checks
 * the user's arguments. A Guile error is a longjmp, so whatever must be freed is on the dynwind. */
#ifndef LANGUAGES_GUILE_MODULE_EXTENSION_H
#define LANGUAGES_GUILE_MODULE_EXTENSION_H

#include <libguile.h>
#include <stdbool.h>
#include <stdlib.h>

#include "include/rtprof/plugin.h"
#include "library/queries.h"
#include "library/run.h"
#include "symbols/languages/own_code.h"

#define DEFINE_PRIMITIVE(name, arity, function)                                                    \
    scm_c_define(PRIMITIVE_PREFIX name,                                                            \
                 make_primitive(PRIMITIVE_PREFIX name, arity, (scm_t_subr)(function)))

SCM make_primitive(const char *name, int arity, scm_t_subr function);

static inline scm_thread *guile_thread(void)
{
    return SCM_I_THREAD_DATA(scm_current_thread());
}

/* Names and paths are not always valid UTF-8; what is not becomes '?'. */
static inline SCM from_text(const char *text)
{
    return scm_from_stringn(text, (size_t)-1, "UTF-8", SCM_FAILED_CONVERSION_QUESTION_MARK);
}

/* The library's latest error if `status` is one, and otherwise #f. */
static inline SCM problem_of(int status)
{
    return status == RTPROF_OK ? SCM_BOOL_F : from_text(rtprof_error_message());
}

/* Takes over text from malloc. The copy is the collector's, so no way out of a frame leaks it. */
static inline const char *collectable(char *text)
{
    const char *copy = scm_gc_strdup(text, "text");
    free(text);
    return copy;
}

static inline const char *to_text(SCM string)
{
    return collectable(scm_to_utf8_string(string));
}

#endif
