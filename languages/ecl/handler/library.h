/* The program's ECL, and what differs between releases; configure finds out which this is. */
#ifndef LANGUAGES_ECL_HANDLER_LIBRARY_H
#define LANGUAGES_ECL_HANDLER_LIBRARY_H

/* ecl.h includes gc.h, which would make dlopen a call into the collector. */
#define GC_NO_THREAD_REDIRECTS

#include <ecl/ecl.h>

#ifdef HAVE_STRUCT_CL_ENV_STRUCT_IHS_STACK
#define HISTORY_TOP ihs_stack.top
#else
#define HISTORY_TOP ihs_top
#endif

#ifdef HAVE_STRUCT_ECL_CORE_STRUCT_LIBRARIES
#define SYSTEM_SYMBOL "ecl_core"
typedef struct ecl_core_struct ecl_system;
#else
#define SYSTEM_SYMBOL "cl_core"
typedef struct cl_core_struct ecl_system;
#endif

/* Filled in before the plugin is added. */
struct ecl_library {
#ifdef ECL_THREADS
    cl_env_ptr (*current_environment)(void);
#else
    const cl_env_ptr *only_environment;
#endif
    cl_fixnum (*get_option)(int option);
    ecl_character (*upcase)(ecl_character), (*downcase)(ecl_character); /* by constant tables */
    const struct cl_core_struct *core;
    const ecl_system *system;             /* threads and loaded files */
    const cl_symbol_initializer *symbols; /* those of the library itself; may be NULL */
    const cl_index *symbol_count;
    uintptr_t init_module; /* runs the top-level forms of a compiled file */
};

extern struct ecl_library ecl;

#endif
