#include "languages/ecl/handler/compiled.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/eh_frame_header.h"
#include "languages/ecl/handler/bindings.h"
#include "languages/ecl/handler/places.h"

enum {
    NOTE_SLOTS = 1 << 17,
    MOST_PROBES = 32,
    HEADER_WORDS = 128, /* these hold the build id */
};

struct module {
    struct range range;
    const char *path;
    const struct eh_frame_header *index; /* NULL if it is not to be named */
    uint64_t identity;                   /* another file may come to have its address */
};

struct module_search {
    struct binding_search search;
    const struct module *module;
    bool is_from_compile;
    cl_object symbol; /* one that it defines */
};

/* Each is noted only once its work is done, since another sample may be taken meanwhile. */
enum fact {
    FUNCTION_IS_MET,
    FUNCTION_IS_NAMED,
    MODULE_IS_SEARCHED, /* under that stamp */
};

/* Notes must not push each other out: a lost one costs a search, which makes more. */
static _Atomic uint64_t *notes;

bool compiled_prepare(void)
{
    notes = map_table(NOTE_SLOTS * sizeof *notes);
    return notes != NULL;
}

static uint64_t key_of(const struct module *module, enum fact fact, uint64_t subject)
{
    return scramble(scramble(module->identity + module->range.start + fact) + subject);
}

/* The key's own slot, or a free one; or else, in a crowded table, another key's. */
static _Atomic uint64_t *slot_for(uint64_t key)
{
    _Atomic uint64_t *slot = &notes[key % (NOTE_SLOTS - MOST_PROBES)];
    for (int i = 0; i < MOST_PROBES && *slot && *slot != key; i++)
        slot++;
    return slot;
}

static bool is_noted(const struct module *module, enum fact fact, uint64_t subject)
{
    uint64_t key = key_of(module, fact, subject);
    return *slot_for(key) == key;
}

static void note(const struct module *module, enum fact fact, uint64_t subject)
{
    uint64_t key = key_of(module, fact, subject);
    *slot_for(key) = key;
}

/* System libraries have a version after ".so". ECL's own is left to the rules for names. */
static struct module module_at(uintptr_t address)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return (struct module){0};
    struct module module = {
        .range = {(uintptr_t)object.dlfo_map_start, (uintptr_t)object.dlfo_map_end},
        .path = object.dlfo_link_map->l_name};
    if (memmem(module.path, strlen(module.path), ".so.", 4) || !object.dlfo_eh_frame ||
        !eh_frame_header_is_usual(object.dlfo_eh_frame))
        return module;
    module.index = object.dlfo_eh_frame;
    /* The program itself stays, and may be reported one segment at a time. */
    for (size_t i = 0; *module.path && i < HEADER_WORDS; i++)
        module.identity = module.identity * 31 + ((const uint64_t *)module.range.start)[i];
    return module;
}

static struct range function_at(const struct module *module, uintptr_t address)
{
    const struct eh_frame_entry *entries = (const void *)(module->index + 1);
    uintptr_t base = (uintptr_t)module->index;
    size_t low = 0, high = module->index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (base + (uintptr_t)entries[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct range){low ? base + (uintptr_t)entries[low - 1].function : module->range.start,
                          low < module->index->count ? base + (uintptr_t)entries[low].function
                                                     : module->range.end};
}

static void give_name(const struct module *module, struct range function, rtprof_frame name)
{
    rtprof_name_native((const void *)function.start, function.end - function.start, name);
    note(module, FUNCTION_IS_NAMED, function.start);
}

struct compiled {
    uintptr_t entry;
    cl_object name, block, file, position;
};

#ifdef ECL_C_COMPATIBLE_VARIADIC_DISPATCH
#define VARIADIC_ENTRY entry_variadic
#else
#define VARIADIC_ENTRY entry
#endif
#define COMPILED(function, entry, name)                                                            \
    ((struct compiled){(uintptr_t)(function).entry, name, (function).block, (function).file,       \
                       (function).file_position})

static struct compiled read_compiled(struct reader *reader, cl_object function)
{
    if (IS(reader, function, cfunfixed))
        return COMPILED(function->cfunfixed, entry_fixed, function->cfunfixed.name);
    if (IS(reader, function, cfun))
        return COMPILED(function->cfun, VARIADIC_ENTRY, function->cfun.name);
    if (IS(reader, function, cclosure))
        return COMPILED(function->cclosure, VARIADIC_ENTRY, ECL_NIL);
    return (struct compiled){0};
}

/* A nameless function is not called after a symbol that holds it: many may hold closures of it. */
static void name_binding(struct binding_search *search, const struct binding *binding)
{
    struct module_search *own = (struct module_search *)search;
    struct reader *reader = &search->reader;
    struct compiled code = read_compiled(reader, binding->function);
    if (!range_holds(own->module->range, code.entry))
        return;
    own->symbol = binding->symbol;
    if (own->is_from_compile && (Null(code.name) || is_symbol_named(reader, code.name, "GAZONK")))
        code.name = binding->symbol;
    if ((Null(code.name) && Null(binding->method)) ||
        is_noted(own->module, FUNCTION_IS_NAMED, code.entry))
        return;
    struct printed name = {0};
    if (Null(binding->method))
        print_name(&name, reader, code.name);
    else
        print_method(&name, reader, binding->method);
    if (Null(code.file) && has_type(reader, code.block, t_codeblock, sizeof code.block->cblock))
        code.file = code.block->cblock.source;
    give_name(own->module, function_at(own->module, code.entry),
              frame_in_file(reader, name.text, code.file, code.position));
}

/* `compile` deletes its file as soon as that is loaded, and the C names go with it. */
static bool is_from_compile(const struct module *module)
{
    struct stat status;
    int saved = errno;
    const char *slash = strrchr(module->path, '/');
    bool is_gone = slash && strncmp(slash, "/ecl", 4) == 0 && stat(module->path, &status) != 0;
    errno = saved;
    return is_gone;
}

static void name_local(struct module_search *own, struct range function)
{
    struct printed name = {0};
    print_text(&name, own->symbol ? "(local :in " : "lambda");
    if (own->symbol) {
        print_name(&name, &own->search.reader, own->symbol);
        print_text(&name, ")");
    }
    print_identity(&name, scramble(own->module->identity + function.start));
    give_name(own->module, function,
              frame_in_file(&own->search.reader, name.text, ECL_NIL, ECL_NIL));
}

/* Methods may yet be defined then, by forms that change no stamp. */
static bool is_loading(const struct rtprof_walk *walk)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)ecl.init_module, &object) != 0 || !object.dlfo_eh_frame ||
        !eh_frame_header_is_usual(object.dlfo_eh_frame))
        return true;
    struct range loader =
        function_at(&(struct module){.index = object.dlfo_eh_frame}, ecl.init_module);
    for (size_t i = 0; i < walk->native_count; i++)
        if (range_holds(loader, walk->addresses[i]))
            return true;
    return false;
}

static void meet(const struct rtprof_walk *walk, const struct module *module, struct range function)
{
    struct module_search own = {
        .search.visit = name_binding, .module = module, .is_from_compile = is_from_compile(module)};
    uint64_t stamp = bindings_stamp();
    bool may_change = own.is_from_compile || is_loading(walk);
    if (may_change || !is_noted(module, MODULE_IS_SEARCHED, stamp))
        bindings_of_all(&own.search);
    if (!may_change)
        note(module, MODULE_IS_SEARCHED, stamp);
    if (own.is_from_compile && !is_noted(module, FUNCTION_IS_NAMED, function.start))
        name_local(&own, function);
}

void compiled_name_frames(const struct rtprof_walk *walk)
{
    /* Stacks go to and fro between ECL's library and the program's files. */
    struct module library = module_at(ecl.init_module), module = {0};
    for (size_t i = 0; i < walk->native_count; i++) {
        uintptr_t address = walk->addresses[i];
        if (range_holds(library.range, address))
            continue;
        if (!range_holds(module.range, address))
            module = module_at(address);
        if (!module.index)
            continue;
        struct range function = function_at(&module, address);
        if (is_noted(&module, FUNCTION_IS_MET, function.start))
            continue;
        if (!is_noted(&module, FUNCTION_IS_NAMED, function.start))
            meet(walk, &module, function);
        note(&module, FUNCTION_IS_MET, function.start);
    }
}
