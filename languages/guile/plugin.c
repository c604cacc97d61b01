/* The plugin for one series of Guile, which this file finds in the process. It reads the VM's state
 * as it is, and hooks nothing, so it works the same when it is loaded late. */
#include <stdio.h>

#include "languages/guile/handler/holders.h"
#include "languages/guile/handler/jit.h"
#include "languages/guile/handler/naming.h"
#include "languages/guile/handler/objects.h"
#include "languages/guile/handler/search.h"
#include "languages/guile/handler/stack.h"
#include "languages/guile/handler/state.h"
#include "languages/guile/handler/wiped.h"

static struct range module_range(void *address)
{
    struct dl_find_object module;
    if (!address || _dl_find_object(address, &module) != 0)
        return (struct range){0};
    return (struct range){(uintptr_t)module.dlfo_map_start, (uintptr_t)module.dlfo_map_end};
}

static int read_segments(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (!range_holds(guile.library, start))
            continue;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            guile.library_code = (struct range){start, start + segment->p_memsz};
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
            guile.library_data = (struct range){start, start + segment->p_memsz};
        if (segment->p_type == PT_TLS) {
            guile.tls_module = module->dlpi_tls_modid;
            guile.tls_words = segment->p_memsz / sizeof(uintptr_t);
        }
    }
    return 0;
}

static bool find_guile(void)
{
    static const char known[] = "libguile-" GUILE_SERIES ".";
    void *call_n = rtprof_find_symbol("scm_call_n");
    const ElfW(Sym) *symbol = NULL;
    Dl_info info;
    if (!call_n || strncmp(module_name(call_n), known, strlen(known)) != 0 ||
        !dladdr1(call_n, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return false;
    guile.call_n = (struct range){(uintptr_t)call_n, (uintptr_t)call_n + symbol->st_size};
    guile.library = module_range(call_n);
    guile.collector = module_range(rtprof_find_symbol("GC_call_with_alloc_lock"));
    guile.subr_name = rtprof_find_symbol("scm_subr_name");
    guile.hash_address = rtprof_find_symbol("scm_ihashq");
    guile.is_marked = rtprof_find_symbol("GC_is_marked");
    guile.collection_count = rtprof_find_symbol("GC_get_gc_no");
    guile.module_tag = rtprof_find_symbol("scm_module_tag");
    dl_iterate_phdr(read_segments, NULL);
    /* A handler may read the library at any time, so the program must not unload it. */
    return (guile.subr_name || SCM_MAJOR_VERSION < 3) && guile.hash_address && guile.is_marked &&
           guile.collection_count && guile.module_tag && guile.tls_words &&
           dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

const char *rtprof_plugin_init(void)
{
    static char problem[HOST_NAME_BYTES];
    if (guile.tables)
        return NULL;
    if (!find_guile()) {
        snprintf(problem, sizeof problem,
                 "The Guile in %s is not a shared libguile 3.0 or 2.2, so only native frames are "
                 "shown.",
                 module_name(rtprof_find_symbol("scm_with_guile")));
        return problem;
    }
    guile.tables = owners_prepare() && search_prepare() ? map_table(sizeof *guile.tables) : NULL;
    const struct rtprof_plugin plugin = {.size = sizeof plugin,
                                         .name = "guile",
                                         .start = naming_start,
                                         .stop = wiped_forget,
                                         .before_marking = guile_before_marking,
                                         .after_marking = owners_forget_unmarked,
                                         .walk = guile_walk,
                                         .walk_root_end = guile_walk_root_end,
                                         .step = guile_step,
                                         .mark_cut = guile_mark_cut,
                                         .object_type = guile_object_type,
                                         .describe_heap = guile_describe_heap};
    return guile.tables && rtprof_plugin_add(&plugin)
               ? NULL
               : "There was no room for the Guile plugin, so only native frames are shown.";
}
