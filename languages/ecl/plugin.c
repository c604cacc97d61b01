/* The plugin for ECL, which adds the frames of bytecode and names those of compiled code. */
#include "languages/ecl/handler/bytecode.h"
#include "languages/ecl/handler/compiled.h"
#include "languages/ecl/handler/history.h"
#include "languages/ecl/handler/holders.h"
#include "languages/ecl/handler/objects.h"
#include "languages/ecl/release.h"

const char *rtprof_plugin_init(void)
{
    static const struct rtprof_plugin plugin = {.size = sizeof plugin,
                                                .name = "ecl",
                                                .walk = history_walk,
                                                .walk_root_end = history_walk_root_end,
                                                .object_type = ecl_object_type,
                                                .describe_heap = ecl_describe_heap};
    const char *problem = release_mismatch();
    if (ecl.core || problem)
        return problem;
    if (!bytecode_prepare() || !compiled_prepare())
        return "There was no room for the plugin for ECL, so only native frames are shown.";
#ifdef ECL_THREADS
    ecl.current_environment = rtprof_find_symbol(ENVIRONMENT_SYMBOL);
#else
    ecl.only_environment = rtprof_find_symbol(ENVIRONMENT_SYMBOL);
#endif
    ecl.get_option = rtprof_find_symbol("ecl_get_option");
    ecl.upcase = rtprof_find_symbol("ecl_char_upcase");
    ecl.downcase = rtprof_find_symbol("ecl_char_downcase");
    ecl.init_module = (uintptr_t)rtprof_find_symbol("ecl_init_module");
    ecl.system = rtprof_find_symbol(SYSTEM_SYMBOL);
    ecl.core = rtprof_find_symbol("cl_core");
    ecl.symbols = rtprof_find_symbol("cl_symbols");
    ecl.symbol_count = rtprof_find_symbol("cl_num_symbols_in_core");
    /* A handler may call the library at any time, so the program must not unload it. */
    bool is_added = ecl.get_option && ecl.upcase && ecl.downcase && ecl.init_module && ecl.system &&
                    ecl.core &&
                    dlopen(module_name(ecl.get_option), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) &&
                    rtprof_plugin_add(&plugin);
    return is_added ? NULL
                    : "The plugin for ECL could not start, so only native frames are shown. "
                      "Rebuild rtprof with the headers of the program's ECL.";
}
