#include "tools/attach/layout.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "arch/injection.h"
#include "base/text.h"
#include "protocol/module_marks.h"
#include "recorder/image/module_memory.h"
#include "symbols/file_access.h"

enum {
    MAX_SEGMENTS = 64
};

struct module {
    const char *path;
    uint64_t mapping_end;
    struct module_message identity;
    uint64_t end, spare_code;
    bool has_interpreter;
    enum zone_kind kind;
};

static void read_segments(struct module *module, const ElfW(Phdr) * segments, size_t count)
{
    const uint64_t page_bytes = (uint64_t)getpagesize();
    const uint64_t code_bytes = (uint64_t)(injected_code_end - injected_code);
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        module->has_interpreter |= segment->p_type == PT_INTERP;
        if (segment->p_type != PT_LOAD)
            continue;
        if (!module->end)
            module->identity.bias = module->identity.start - (segment->p_vaddr & -page_bytes);
        module->end = module->identity.bias + segment->p_vaddr + segment->p_memsz;
        if (segment->p_flags & PF_X && round_up(module->end, page_bytes) - module->end > code_bytes)
            module->spare_code = round_up(module->end, page_bytes) - code_bytes;
    }
}

static bool read_headers(const struct target *target, struct module *module)
{
    struct {
        ElfW(Ehdr) elf;
        ElfW(Phdr) segments[MAX_SEGMENTS];
    } headers;
    if (!target_read(target, module->identity.start, &headers, sizeof headers) ||
        memcmp(headers.elf.e_ident, ELFMAG, SELFMAG) != 0 ||
        headers.elf.e_machine != INJECTION_MACHINE)
        return false;
    size_t count = min_u64(headers.elf.e_phnum, MAX_SEGMENTS);
    module->identity.headers_size = sizeof headers.elf + count * sizeof(ElfW(Phdr));
    module->identity.headers_hash = hash_of_headers(&headers, module->identity.headers_size);
    /* A tool that has edited the file may have moved them. */
    if (!target_read(target, module->identity.start + headers.elf.e_phoff, headers.segments,
                     count * sizeof(ElfW(Phdr))))
        return false;
    read_segments(module, headers.segments, count);
    return module->end != 0;
}

/* After an upgrade the file of a long-running process is gone; the kernel's path then says so. */
static int open_module(const struct target *target, const struct module *module)
{
    char paths[2][PATH_MAX + 64];
    snprintf(paths[0], sizeof paths[0], "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, target->tid,
             module->identity.start, module->mapping_end);
    snprintf(paths[1], sizeof paths[1], "/proc/%d/root/%s", target->tid, module->path);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        int fd = i == 0 ? open_trusted_file(paths[i]) : open_regular_file(paths[i]);
        if (fd >= 0 && has_headers_of(fd, 0, &module->identity))
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return module_from_memory(target->tid, &module->identity);
}

/* In .symtab a name may carry its version. */
static bool is_named(const char *symbol, const char *name)
{
    return starts_with(symbol, name) && (!symbol[strlen(name)] || symbol[strlen(name)] == '@');
}

static enum zone_kind zone_of_function(const struct module *module, const char *name)
{
    if (module->kind == ZONE_LIBC)
        return is_named(name, "dl_iterate_phdr") || is_named(name, "fork") ? ZONE_LOADER
                                                                           : ZONE_PROGRAM;
    if (is_named(name, "GC_call_with_stack_base") || is_named(name, "GC_do_blocking") ||
        is_named(name, "GC_call_with_gc_active"))
        return ZONE_GATEWAY;
    return module->kind != ZONE_COLLECTOR && starts_with(name, "GC_") ? ZONE_COLLECTOR
                                                                      : ZONE_PROGRAM;
}

static void note_function(struct layout *layout, struct module *module, const char *name,
                          uint64_t address)
{
#define TAKE_IF_NAMED(function)                                                                    \
    if (is_named(name, #function))                                                                 \
        layout->libc.at_##function = address;
    if (module->kind == ZONE_LIBC) {
        EACH_LIBC_FUNCTION(TAKE_IF_NAMED)
        layout->has_libc |= is_named(name, "gnu_get_libc_version");
    } else if (module->kind == ZONE_PROGRAM && is_named(name, "calloc")) {
        module->kind = ZONE_ALLOCATOR;
    }
    layout->has_thread_sanitizer |= is_named(name, "__tsan_init");
}

static bool read_functions(struct layout *layout, struct module *module, Dwfl_Module *file)
{
    int count = dwfl_module_getsymtab(file);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(file, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        note_function(layout, module, name, address);
        struct zone zone = {address, address + symbol.st_size, zone_of_function(module, name)};
        if (zone.kind != ZONE_PROGRAM && !ARRAY_PUSH(&layout->zones, zone))
            return false;
    }
    dwfl_module_eh_cfi(file, &(Dwarf_Addr){0});
    return true;
}

static enum zone_kind zone_of_file(const char *name)
{
    static const struct {
        const char *prefix;
        enum zone_kind kind;
    } files[] = {{"libc.so", ZONE_LIBC}, {"libc-2.", ZONE_LIBC}, {"ld-linux", ZONE_LOADER},
                 {"ld-2.", ZONE_LOADER}, {"[vdso]", ZONE_VDSO},  {"libgc.so", ZONE_COLLECTOR}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (starts_with(name, files[i].prefix))
            return files[i].kind;
    return ZONE_PROGRAM;
}

/* False when memory ran out. */
static bool add_module(struct layout *layout, const struct target *target, struct module *module)
{
    module->kind = zone_of_file(path_basename(module->path));
    size_t place = layout->zones.count;
    if (!ARRAY_PUSH(&layout->zones, (struct zone){0}))
        return false;
    int fd = open_module(target, module);
    Dwfl_Module *file = fd < 0 ? NULL
                               : dwfl_report_elf(layout->session, module->path, module->path, fd,
                                                 module->identity.bias, true);
    if (fd >= 0 && !file)
        close(fd);
    bool ok = !file || read_functions(layout, module, file);
    layout->zones.items[place] = (struct zone){module->identity.start, module->end, module->kind};
    layout->has_interpreter |= module->has_interpreter;
    /* Those two are never unloaded. */
    if (module->spare_code &&
        (!layout->code || module->kind == ZONE_LIBC || module->kind == ZONE_LOADER))
        layout->code = module->spare_code;
    return ok;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". A module's first mapping counts once
 * an executable one follows, since a program may also map a library only to read it. */
static bool read_modules(struct layout *layout, const struct target *target, FILE *maps)
{
    char *line = NULL, path[PATH_MAX] = "";
    struct module module = {0};
    bool ok = true;
    for (size_t size = 0; ok && getline(&line, &size, maps) > 0;) {
        char *at;
        uint64_t start = strtoull(line, &at, 16);
        uint64_t end = strtoull(at + 1, &at, 16);
        bool is_private = at[4] == 'p', is_code = at[3] == 'x';
        uint64_t offset = strtoull(at + 5, &at, 16);
        at += strcspn(at, "/[");
        at[strcspn(at, "\n")] = '\0';
        if (!offset && is_private && *at) {
            snprintf(path, sizeof path, "%s", at);
            module = (struct module){.path = path, .mapping_end = end, .identity.start = start};
        }
        if (is_code && module.path && strcmp(at, path) == 0) {
            ok = !read_headers(target, &module) || add_module(layout, target, &module);
            module.path = NULL;
        }
    }
    free(line);
    return ok;
}

static bool check_program(const struct layout *layout, struct error *error)
{
    bool has_all = true;
#define CHECK_FOUND(function) has_all = has_all && layout->libc.at_##function;
    EACH_LIBC_FUNCTION(CHECK_FOUND)
    if (!layout->zones.count)
        return FAIL(error, "it is no program for this processor; give the id of one that is");
    if (!layout->has_libc && !layout->has_interpreter)
        return FAIL(error, "it is statically linked; link it without -static");
    if (!layout->has_libc)
        return FAIL(error, "it uses another C library than glibc; build it for glibc");
    if (!has_all)
        return FAIL(error, "its glibc is older than 2.35; run it with a newer one");
    if (layout->has_thread_sanitizer)
        return FAIL(error, "ThreadSanitizer would end it for a thread that it does not know; start "
                           "the program under rt-record");
    return layout->code ||
           FAIL(error, "none of its modules has room for our code; start it under rt-record");
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr start,
                              const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)start, (void)path, (void)link, (void)checksum,
        (void)found;
    return -1;
}

static uint64_t hash_code(const struct target *target)
{
    FILE *maps = target_open_maps(target);
    char *line = NULL;
    uint64_t hash = 0;
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
        if (strstr(line, " r-xp ") && strchr(line, '/'))
            hash = mix_bits(hash + strtoull(line, NULL, 16));
    free(line);
    if (maps)
        fclose(maps);
    return hash;
}

bool layout_is_stale(const struct layout *layout, const struct target *target)
{
    return !target_is_same_program(target) || hash_code(target) != layout->code_hash;
}

bool layout_read(struct layout *layout, const struct target *target, struct error *error)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
    *layout = (struct layout){.session = dwfl_begin(&callbacks), .code_hash = hash_code(target)};
    FILE *maps = target_open_maps(target);
    if (!maps)
        return FAIL(error, "it has ended; give the id of one that runs");
    bool ok = layout->session && read_modules(layout, target, maps);
    fclose(maps);
    if (!ok)
        return FAIL_NO_MEMORY(error);
    dwfl_report_end(layout->session, NULL, NULL);
    return check_program(layout, error);
}

void layout_free(struct layout *layout)
{
    dwfl_end(layout->session);
    ARRAY_FREE(&layout->zones);
    *layout = (struct layout){0};
}

enum zone_kind layout_zone_at(const struct layout *layout, uint64_t address)
{
    for (size_t i = layout->zones.count; i > 0; i--) {
        const struct zone *zone = &layout->zones.items[i - 1];
        if (address >= zone->start && address < zone->end)
            return zone->kind;
    }
    return ZONE_PROGRAM;
}

uint64_t layout_code_at(const struct layout *layout, const uint8_t *label)
{
    return layout->code + (uint64_t)(label - injected_code);
}
