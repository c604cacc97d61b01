/* ECL's structures change between releases, and its library's name with them. */
#ifndef LANGUAGES_ECL_RELEASE_H
#define LANGUAGES_ECL_RELEASE_H

#include <stdio.h>

#include "languages/ecl/handler/library.h"
#include "languages/host.h"

#ifdef ECL_THREADS
#define THREADS_WORD "with"
#define ENVIRONMENT_SYMBOL "ecl_process_env_unsafe"
#define OTHER_SYMBOL "cl_env_p"
#define OTHER_THREADS "no threads"
#else
#define THREADS_WORD "without"
#define ENVIRONMENT_SYMBOL "cl_env_p"
#define OTHER_SYMBOL "ecl_process_env_unsafe"
#define OTHER_THREADS "threads"
#endif

/* NULL if the program's ECL is the one whose headers these are; otherwise a sentence. */
static inline const char *release_mismatch(void)
{
    static char problem[2 * HOST_NAME_BYTES];
    char known[32];
    int length = snprintf(known, sizeof known, "libecl.so.%d.%d", ECL_VERSION_NUMBER / 10000,
                          ECL_VERSION_NUMBER / 100 % 100);
    const char *library = module_name(rtprof_find_symbol("cl_boot"));
    if (strncmp(library, known, (size_t)length) == 0 && rtprof_find_symbol(ENVIRONMENT_SYMBOL))
        return NULL;
    snprintf(problem, sizeof problem,
             "The ECL in %.200s is not the %s " THREADS_WORD
             " threads that rtprof was built for%s, so "
             "only native frames are shown. Rebuild rtprof with its headers.",
             library, known, rtprof_find_symbol(OTHER_SYMBOL) ? ": it has " OTHER_THREADS : "");
    return problem;
}

#endif
