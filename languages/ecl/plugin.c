/* The plugin for ECL, which adds the frames of bytecode. Compiled Lisp functions are native frames
 * already, and the recorder names them. */
#include <stdio.h>

#include "languages/ecl/handler/history.h"
#include "languages/ecl/handler/holders.h"
#include "languages/ecl/handler/objects.h"
#include "languages/host.h"

/* ECL's structures change between releases, and its library's name with them. */
const char *rtprof_plugin_init(void)
{
    static const struct rtprof_plugin plugin = {.size = sizeof plugin,
                                                .name = "ecl",
                                                .walk = history_walk,
                                                .walk_root_end = history_walk_root_end,
.object_type = ecl_object_type,
.describe_heap = ecl_describe_heap};
    static char problem[HOST_NAME_BYTES];
    char known[32];
    if (ecl.core)
        return NULL;
    snprintf(known, sizeof known, "libecl.so.%d.%d", ECL_VERSION_NUMBER / 10000,
             ECL_VERSION_NUMBER / 100 % 100);
    void *boot = rtprof_find_symbol("cl_boot");
    ecl.current_environment = rtprof_find_symbol("ecl_process_env_unsafe");
    ecl.get_option = rtprof_find_symbol("ecl_get_option");
    ecl.core = rtprof_find_symbol("cl_core");
    ecl.symbols = rtprof_find_symbol("cl_symbols");
    ecl.symbol_count = rtprof_find_symbol("cl_num_symbols_in_core");
    /* A handler may call the library at any time, so the program must not unload it. */
    if (strncmp(module_name(boot), known, strlen(known)) == 0 && ecl.current_environment &&
        ecl.get_option && ecl.core && dlopen(known, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) &&
        rtprof_plugin_add(&plugin))
        return NULL;
    snprintf(
        problem, sizeof problem,
        "The ECL in %s is not the threaded %s that rtprof was built for, so only native frames "
        "are shown. Rebuild rtprof with its headers.",
        module_name(boot), known);
    return problem;
}
