#include "gcprof/binding/own_data.h"

#include <dlfcn.h>
#include <link.h>

#include "gcprof/binding/collector.h"
#include "runtime/handler/unwind/decoder.h"
#include "runtime/hooks/got.h"

struct listing {
    int (*visit)(struct dl_phdr_info *module, size_t size, void *argument);
    void *argument;
};

static const char *module_name(const void *address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map->l_name : NULL;
}

/* The loader lists a module under the very string of its link map. */
static const char *agent_name, *decoder_name;

static int visit_kept_pointer(const struct listing *listing, struct dl_phdr_info module,
                              size_t size)
{
    const ElfW(Phdr) segment = {.p_type = PT_LOAD,
                                .p_flags = PF_R | PF_W,
                                .p_vaddr = (uintptr_t)&agent.kept_for_host - module.dlpi_addr,
                                .p_memsz = sizeof agent.kept_for_host};
    module.dlpi_phdr = &segment;
    module.dlpi_phnum = 1;
    return listing->visit(&module, min_u64(size, sizeof module), listing->argument);
}

static int visit_unless_ours(struct dl_phdr_info *module, size_t size, void *argument)
{
    const struct listing *listing = argument;
    if (module->dlpi_name == agent_name)
        return visit_kept_pointer(listing, *module, size);
    return module->dlpi_name == decoder_name ? 0 : listing->visit(module, size, listing->argument);
}

static int list_other_modules(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    /* The rest of a module with a collector inside may list modules for other ends. */
    if (!collector_holds((uintptr_t)__builtin_return_address(0)) && !collector.is_library)
        return dl_iterate_phdr(visit, argument);
    return dl_iterate_phdr(visit_unless_ours, &(struct listing){visit, argument});
}

static const struct hook hook = HOOK(dl_iterate_phdr, list_other_modules);

void own_data_hide(void)
{
    ASSERT_AGENT_LOCKED();
    agent_name = module_name(&agent);
    decoder_name = module_name(libunwind.step);
    got_patch_module(collector_anchor(), &hook);
}

void own_data_show(void)
{
    ASSERT_AGENT_LOCKED();
    got_restore_module(collector_anchor(), &hook);
}
