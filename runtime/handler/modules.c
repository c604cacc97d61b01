#include "runtime/handler/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/module_marks.h"
#include "runtime/handler/definitions.h"
#include "runtime/handler/memory.h"
#include "runtime/handler/module_stamp.h"

enum {
    MAX_MODULES = 4096,
    MAX_HIDDEN = 16
};
enum {
    SLOT_FREE,
    SLOT_CLAIMED,
    SLOT_KNOWN
};

struct known_module {
    _Atomic int state;
    struct code_module module;
    uint64_t identity;
};

static struct known_module *_Atomic known;
static _Atomic size_t known_count;
static struct code_module hidden[MAX_HIDDEN];
static _Atomic size_t hidden_count;

/* The loader reuses addresses and link maps, so only the path tells a successor apart. */
static uint64_t identity_of(const struct dl_find_object *object)
{
    uint64_t hash = (uintptr_t)object->dlfo_map_start;
    for (const char *at = object->dlfo_link_map->l_name; *at; at++)
        hash = hash * 131 + (unsigned char)*at;
    return mix_bits(hash);
}

uint64_t module_identity(uintptr_t address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0 ? identity_of(&object) : 0;
}

static void read_build_id(const char *notes, size_t size, struct module_message *message)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t description = at + sizeof *note + round_up(note->n_namesz, 4);
        at = description + round_up(note->n_descsz, 4);
        if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU") {
            message->build_id_size = (uint32_t)min_u64(note->n_descsz, sizeof message->build_id);
            memcpy(message->build_id, notes + description, message->build_id_size);
        }
    }
}

/* For a program with gaps between its segments the loader reports only one segment, so the ELF
 * header may lie some pages below. */
static const ElfW(Ehdr) * find_elf_header(const struct dl_find_object *object)
{
    uintptr_t start = (uintptr_t)object->dlfo_map_start & ~(uintptr_t)(PAGE_BYTES - 1);
    uintptr_t bias = object->dlfo_link_map->l_addr;
    const uintptr_t candidates[] = {start, bias ? bias : FIXED_PROGRAM_ADDRESS};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        const ElfW(Ehdr) *header = (const void *)candidates[i];
        if (memory_is_readable(candidates[i]) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
            header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= PAGE_BYTES)
            return header;
    }
    return NULL;
}

/* Returns where the first mapping ends. */
static uintptr_t read_segments(const struct dl_find_object *object, struct code_module *module,
                               struct module_message *message)
{
    const ElfW(Ehdr) *header = find_elf_header(object);
    uintptr_t first_end = 0;
    if (!header)
        return 0;
    message->headers_size = header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr));
    message->headers_hash = hash_of_headers(header, message->headers_size);
    for (int i = 0; i < header->e_phnum; i++) {
        const ElfW(Phdr) *segment =
            (const ElfW(Phdr) *)((const char *)header + header->e_phoff) + i;
        uintptr_t start = message->bias + segment->p_vaddr;
        if (segment->p_type == PT_NOTE)
            read_build_id((const char *)start, segment->p_memsz, message);
        if (segment->p_type != PT_LOAD)
            continue;
        first_end = first_end ? first_end : round_up(start + segment->p_filesz, PAGE_BYTES);
        module->start = min_u64(module->start, start);
        module->end = max_u64(module->end, start + segment->p_memsz);
        if ((uintptr_t)module->eh_frame_header - start < segment->p_memsz)
            module->tables_end = start + segment->p_memsz;
        if (segment->p_flags & PF_X) {
            module->code_start = start;
            module->code_end = start + segment->p_memsz;
        }
    }
    return first_end;
}

/* The host may change directory or delete its program later, so paths are resolved now. */
static void define(const struct dl_find_object *object, struct code_module *module)
{
    /* Not /proc/self, which loses this link when the first thread ends. */
    static const char own_program[] = "/proc/thread-self/exe";
    const char *name = object->dlfo_link_map->l_name;
    struct module_message message = {.bias = object->dlfo_link_map->l_addr, .is_program = !*name};
    *module = (struct code_module){.start = (uintptr_t)object->dlfo_map_start,
                                   .end = (uintptr_t)object->dlfo_map_end,
                                   .eh_frame_header = object->dlfo_eh_frame};
    uintptr_t first_end = read_segments(object, module, &message);
    message.start = module->start;
    message.end = module->end;

    /* Under `ld.so PROGRAM` the kernel has run the loader, which puts the program's path here. */
    if (!*name && !getauxval(AT_BASE))
        name = (const char *)getauxval(AT_EXECFN);
    if (!message.build_id_size)
        message.file_stamp =
            *name ? module_stamp(name, module->start, first_end) : module_stamp(own_program, 0, 0);

    char prefix[PATH_MAX / 4];
    long length = 0;
    if (!*name) {
        length = readlink(own_program, prefix, sizeof prefix);
    } else if (*name != '/' && strchr(name, '/')) {
        length = syscall(SYS_getcwd, prefix, sizeof prefix);
        if (length > 0)
            prefix[length - 1] = '/';
    }
    const struct ring_part parts[] = {{&message, sizeof message},
                                      {prefix, length > 0 ? (size_t)length : 0},
                                      {name, strlen(name) + 1}};
    definitions_add(MESSAGE_MODULE, parts, COUNT_OF(parts));
}

static void remember(const struct code_module *module, uint64_t identity)
{
    struct known_module *none = NULL;
    if (!known)
        atomic_compare_exchange_strong(&known, &none, agent_map(MAX_MODULES * sizeof *known));
    for (size_t i = 0; known && i < MAX_MODULES; i++) {
        int state = SLOT_FREE;
        if (!atomic_compare_exchange_strong(&known[i].state, &state, SLOT_CLAIMED))
            continue;
        known[i].module = *module;
        known[i].identity = identity;
        known[i].state = SLOT_KNOWN;
        for (size_t count = known_count; count <= i;)
            atomic_compare_exchange_weak(&known_count, &count, i + 1);
        return;
    }
}

bool module_map_find(uintptr_t address, struct code_module *module)
{
    for (size_t i = 0; i < known_count; i++) {
        const struct code_module *candidate = &known[i].module;
        if (known[i].state == SLOT_KNOWN && address >= candidate->start &&
            address < candidate->end) {
            *module = *candidate;
            return true;
        }
    }
    struct dl_find_object object, inner;
    if (_dl_find_object((void *)address, &object) != 0)
        return false;
    /* Where segments are aligned for larger pages, the kernel's module may lie between them. */
    void *vdso = (void *)getauxval(AT_SYSINFO_EHDR);
    if (vdso > object.dlfo_map_start && vdso < object.dlfo_map_end &&
        _dl_find_object(vdso, &inner) == 0) {
        define(&inner, module);
        remember(module, identity_of(&inner));
    }
    define(&object, module);
    remember(module, identity_of(&object));
    return true;
}

bool module_map_drop_unloaded(void)
{
    bool dropped = false;
    for (size_t i = 0; i < known_count; i++) {
        if (known[i].state != SLOT_KNOWN ||
            module_identity(known[i].module.code_start) == known[i].identity)
            continue;
        struct module_gone_message message = {known[i].module.start};
        definitions_add(MESSAGE_MODULE_GONE, &(struct ring_part){&message, sizeof message}, 1);
        known[i].state = SLOT_FREE;
        dropped = true;
    }
    return dropped;
}

void module_map_hide(uintptr_t address)
{
    if (!module_map_is_hidden(address) && hidden_count < MAX_HIDDEN &&
        module_map_find(address, &hidden[hidden_count]))
        hidden_count++;
}

bool module_map_is_hidden(uintptr_t address)
{
    for (size_t i = 0; i < hidden_count; i++)
        if (address >= hidden[i].start && address < hidden[i].end)
            return true;
    return false;
}
