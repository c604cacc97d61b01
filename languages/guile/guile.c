/* Finds Guile in the process, and tells the types of its objects. */
#include "languages/guile/guile.h"

#include <stdio.h>
#include <sys/mman.h>

struct guile guile;

static const char *number_type(scm_t_bits tag)
{
    switch (tag & 0xffff) {
    case scm_tc16_big:
        return "bignum";
    case scm_tc16_real:
        return "flonum";
    default:
        return "number";
    }
}

/* A pair has no tag: it is two words, of which the first is a value. */
static const char *object_type(const void *object, size_t size)
{
    static const char *const by_tag[0x80] = {[scm_tc7_symbol] = "symbol",
                                             [scm_tc7_variable] = "variable",
                                             [scm_tc7_vector] = "vector",
                                             [scm_tc7_wvect] = "vector",
                                             [scm_tc7_string] = "string",
                                             [scm_tc7_stringbuf] = "string",
                                             [scm_tc7_hashtable] = "hash-table",
                                             [scm_tc7_weak_table] = "hash-table",
                                             [scm_tc7_pointer] = "pointer",
                                             [scm_tc7_fluid] = "fluid",
                                             [scm_tc7_keyword] = "keyword",
                                             [scm_tc7_atomic_box] = "atomic-box",
                                             [scm_tc7_syntax] = "syntax",
                                             [scm_tc7_values] = "values",
                                             [scm_tc7_program] = "procedure",
                                             [scm_tc7_vm_cont] = "continuation",
                                             [scm_tc7_bytevector] = "bytevector",
                                             [scm_tc7_array] = "array",
                                             [scm_tc7_bitvector] = "bitvector",
                                             [scm_tc7_smob] = "smob",
                                             [scm_tc7_port] = "port"};
    scm_t_bits tag = *(const scm_t_bits *)object;
    if (!(tag & 1))
        return tag && size == 2 * sizeof(SCM) ? "pair" : "other";
    if ((tag & 7) == scm_tc3_struct)
        return "record";
    if ((tag & 0x7f) == scm_tc7_number)
        return number_type(tag);
    return by_tag[tag & 0x7f] ? by_tag[tag & 0x7f] : "other";
}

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
    static const char known[] = "libguile-3.0.";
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
    dl_iterate_phdr(read_segments, NULL);
    /* A handler may read the library at any time, so the program must not unload it. */
    return guile.subr_name && guile.tls_words &&
           dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

const char *rtprof_plugin_init(void)
{
    static char problem[HOST_NAME_BYTES];
    if (guile.tables)
        return NULL;
    if (!find_guile()) {
        snprintf(problem, sizeof problem,
                 "The Guile in %s is not a shared libguile 3.0, so only native frames are shown.",
                 module_name(rtprof_find_symbol("scm_with_guile")));
        return problem;
    }
    void *tables = mmap(NULL, sizeof *guile.tables, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    guile.tables = tables == MAP_FAILED ? NULL : tables;
    const struct rtprof_plugin plugin = {.size = sizeof plugin,
                                         .name = "guile",
                                         .start = guile_start,
                                         .walk = guile_walk,
                                         .step = guile_step,
                                         .mark_cut = guile_mark_cut,
                                         .object_type = object_type,
                                         .name_object = guile_name_object};
    return guile.tables && rtprof_plugin_add(&plugin)
               ? NULL
               : "There was no room for the Guile plugin, so only native frames are shown.";
}
