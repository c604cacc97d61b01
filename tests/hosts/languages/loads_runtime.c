/* Loads the Guile in argv[1] late and privately, and evaluates argv[2]. */
#include <dlfcn.h>

#include "host.h"

static void *library;
static const char *expression;

static void *evaluate(void *unused)
{
    void *(*eval_string)(const char *) = dlsym(library, "scm_c_eval_string");
    eval_string(expression);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    expression = argv[2];
    CHECK(library);
    void *(*with_guile)(void *(*)(void *), void *) = dlsym(library, "scm_with_guile");
    with_guile(evaluate, NULL);
    return 0;
}
