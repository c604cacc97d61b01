#include "gcprof/binding/search.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "formats/schema.h"
#include "gcprof/binding/collector.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/send.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/process/symbol_lookup.h"

#define ANCHOR "GC_generic_malloc_many"
#define IS_IN_USE "GC_is_init_called"
#define ONLY_TIME ", so only time is sampled; "

enum {
    MAX_REJECTED = 64,
    FIRST_WITH_HIDDEN_FUNCTIONS = 8 << 16 | 3 << 8,
};

static uint64_t rejected[MAX_REJECTED]; /* modules, by identity */
static size_t rejected_count;
static uintptr_t other_collector;
static char problem[512];
static char informed[RECORDING_SLOTS][CHANNEL_NAME_SIZE]; /* recorders that know of its code */

static bool was_rejected(uintptr_t address)
{
    for (size_t i = 0; i < rejected_count; i++)
        if (rejected[i] == module_identity(address))
            return true;
    return false;
}

/* Asking the recorder makes the program wait. So a module that does not export a collector must at
 * least import what one stops threads with. */
static void note_candidate(const struct dynamic_module *module, void *first)
{
    if (!*(uintptr_t *)first &&
        (dynamic_find_symbol(module, ANCHOR) ||
         (dynamic_imports(module, "sigsuspend") && dynamic_imports(module, "sem_post"))) &&
        !module_map_is_hidden(module->start) && !was_rejected(module->start))
        *(uintptr_t *)first = module->start;
}

static const char *name_of(uintptr_t address)
{
    struct dl_find_object object;
    const char *path =
        _dl_find_object((void *)address, &object) == 0 ? object.dlfo_link_map->l_name : "";
    return *path ? path_basename(path) : program_invocation_short_name;
}

struct text_search {
    struct code_module module;
    bool is_found;
};

/* A variable that every collector reads as it starts. */
static int search_constants(struct dl_phdr_info *module, size_t size, void *argument)
{
    static const char telltale[] = "GC_INITIAL_HEAP_SIZE";
    struct text_search *search = argument;
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            start >= search->module.start && start < search->module.end)
            search->is_found |=
                memmem((const void *)start, segment->p_filesz, telltale, sizeof telltale) != NULL;
    }
    return search->is_found;
}

static bool seems_to_hold_collector(uintptr_t address)
{
    struct text_search search = {.is_found = false};
    if (module_map_find(address, &search.module))
        dl_iterate_phdr(search_constants, &search);
    return search.is_found;
}

static void explain(uintptr_t address, const char *missing, bool has_anchor, bool was_answered)
{
    const char *name = name_of(address);
    if (is_collector_library(name))
        snprintf(problem, sizeof problem,
                 "%s lacks %s" ONLY_TIME "use a threaded libgc 8.0 or later.", name, missing);
    else if (!has_anchor && !seems_to_hold_collector(address))
        return;
    else if (!was_answered)
        snprintf(problem, sizeof problem,
                 "The recorder did not answer when asked for the symbols of the collector in "
                 "%s" ONLY_TIME "record again, or link with -rdynamic.",
                 name);
    else if (has_anchor)
        snprintf(problem, sizeof problem,
                 "The collector in %s has no symbol %s" ONLY_TIME "link a threaded libgc 8.0 or "
                 "later with -rdynamic, which keeps unused functions and outlasts strip.",
                 name, missing);
    else
        snprintf(problem, sizeof problem,
                 "%s holds a collector whose symbols were stripped" ONLY_TIME "use an unstripped "
                 "build, install its debug file, or link it with -rdynamic.",
                 name);
    agent_warn(problem);
}

static const char *first_missing(const struct rtprof_symbol *symbols)
{
#define CHECK(function)                                                                            \
    if (!symbols[COLLECTOR_##function].address)                                                    \
        return symbols[COLLECTOR_##function].name;
    EACH_REQUIRED_FUNCTION(CHECK)
    return NULL;
}

static void *find_wrapped(const struct rtprof_symbol *wrapper, const struct code_module *module)
{
    uintptr_t wrapped = wrapped_function((uintptr_t)wrapper->address);
    return wrapped >= module->code_start && wrapped < module->code_end ? (void *)wrapped : NULL;
}

/* By the code and not by name, since a library is mostly stripped. */
static void find_hidden_functions(struct rtprof_symbol *symbols, const struct code_module *module)
{
    __typeof__(&GC_get_version) get_version = symbols[COLLECTOR_get_version].address;
    if (get_version() < FIRST_WITH_HIDDEN_FUNCTIONS)
        return;
    symbols[COLLECTOR_generic_malloc_aligned].address =
        find_wrapped(&symbols[COLLECTOR_generic_malloc], module)
            ?: symbols[COLLECTOR_generic_malloc_aligned].address;
    symbols[COLLECTOR_malloc_kind_aligned_global].address =
        find_wrapped(&symbols[COLLECTOR_malloc_kind_global], module)
            ?: symbols[COLLECTOR_malloc_kind_aligned_global].address;
}

static struct symbol_extent ask_for_own_code(void)
{
    EACH_RECORDING(recording)
        memcpy(informed[recording->slot], recording->recorder, CHANNEL_NAME_SIZE);
    return symbol_lookup_collector(collector_anchor());
}

/* Without the recorder's answer, the functions that are known must do. */
static void find_own_code(void)
{
    struct symbol_extent code = ask_for_own_code();
    uintptr_t start = code.size ? code.start : UINTPTR_MAX, end = code.start + code.size;
    for (size_t i = 0; !code.size && i < COLLECTOR_FUNCTIONS; i++) {
        uintptr_t address = (uintptr_t)collector.symbols[i].address;
        start = address ? min_u64(start, address) : start;
        end = max_u64(end, address + collector.symbols[i].size);
    }
    collector.start = start;
    collector.end = end;
}

static bool adopt(uintptr_t address)
{
#define NAME(function) {.name = "GC_" #function},
    struct rtprof_symbol symbols[] = {EACH_COLLECTOR_FUNCTION(NAME)};
    struct code_module module;
    if (!module_map_find(address, &module))
        return false;
    bool is_library = is_collector_library(name_of(address));
    symbol_lookup_exported(address, symbols, COUNT_OF(symbols));
    bool was_answered = is_library || symbol_lookup_rest(address, symbols, COUNT_OF(symbols));
    const char *missing = first_missing(symbols);
    if (missing) {
        explain(address, missing, symbols[COLLECTOR_generic_malloc_many].address, was_answered);
        return false;
    }
    find_hidden_functions(symbols, &module);
    collector_bind(symbols, &module, is_library);
    if (!is_library)
        find_own_code();
    collector.is_found = true;
    return true;
}

static void note_other(const struct dynamic_module *module, void *unused)
{
    (void)unused;
    void *found = dynamic_find_symbol(module, IS_IN_USE);
    if (found && found != (void *)collector.is_init_called)
        other_collector = (uintptr_t)found;
}

/* In the loader's order, which is the one that calls through slots are bound in. */
void collector_search(void)
{
    ASSERT_AGENT_LOCKED();
    while (!collector.is_found && rejected_count < MAX_REJECTED) {
        uintptr_t candidate = 0;
        dynamic_visit(0, note_candidate, &candidate);
        if (!candidate)
            return;
        if (!adopt(candidate))
            rejected[rejected_count++] = module_identity(candidate);
    }
    if (collector.is_found)
        dynamic_visit(0, note_other, NULL);
}

/* It may well lie idle: librtprof brings a shared one to a program that has its own. */
void collector_warn_of_other(void)
{
    __typeof__(&GC_is_init_called) is_in_use =
        other_collector ? dynamic_find_beside(other_collector, IS_IN_USE) : NULL;
    if (!is_in_use || is_in_use == collector.is_init_called || !is_in_use())
        return;
    char text[sizeof problem];
    snprintf(text, sizeof text,
             "The program also uses a second collector, in %s, which is not seen.",
             name_of(other_collector));
    agent_warn(text);
}

void collector_introduce(const struct recording *recording)
{
    ASSERT_AGENT_LOCKED();
    if (*problem)
        agent_warn(problem);
    if (collector.is_found && !collector.is_library &&
        strcmp(informed[recording->slot], recording->recorder) != 0)
        ask_for_own_code();
}
