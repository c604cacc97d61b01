/* Passes for a version of Guile and of ECL that no plugin knows. */
#include "host.h"

void scm_with_guile(void)
{
    burn(0.25);
}

void scm_call_n(void)
{
}

void *cl_env_p; /* of an ECL without threads */

void cl_boot(void)
{
}
