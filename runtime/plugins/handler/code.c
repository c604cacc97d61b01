/* Names and registered code. They go into the log of definitions, which orders them against the
 * samples and repeats them for later recordings. */
#include <elf.h>
#include <string.h>

#include "formats/schema.h"
#include "runtime/handler/definitions.h"
#include "runtime/handler/modules.h"
#include "runtime/plugins/handler/name_slots.h"
#include "runtime/plugins/handler/table.h"

_Static_assert((int)RTPROF_ROLE_LIBRARY == (int)ROLE_LIBRARY &&
                   (int)RTPROF_ROLE_PLUMBING == (int)ROLE_PLUMBING &&
                   (int)RTPROF_ROLE_LISP == (int)ROLE_LISP,
               "a plugin's roles go into the file as they are");

enum {
    PART_BYTES = 2048,
};

/* A name that is defined twice costs only room: the recorder merges equal functions. */
static rtprof_frame name_frame(const struct rtprof_procedure *procedure, struct name_message head)
{
    if (!procedure->name)
        return 0;
    head.roles = (procedure->roles & (ROLE_LIBRARY | ROLE_PLUMBING | ROLE_LISP)) | ROLE_LANGUAGE;
    uint64_t hash = mix_bits((uint64_t)head.function_line << 32 | head.roles);
    hash = mix_bits(hash ^ (head.file_bytes << 32 | head.line));
    struct name_slot *slot = name_slot_find(hash, procedure->name, procedure->file, true);
    uint64_t id = slot ? slot->id : 0;
    if (!id) {
        id = definitions_add_place(procedure->name, procedure->file, head);
        if (slot)
            slot->id = id;
    }
    return id ? FRAME(FRAME_NAMED, id) : 0;
}

rtprof_frame rtprof_frame_on_line(const struct rtprof_procedure *procedure, uint32_t line)
{
    if (!procedure)
        return 0;
    return name_frame(procedure,
                      (struct name_message){.function_line = procedure->line, .line = line});
}

rtprof_frame rtprof_frame_named(const struct rtprof_procedure *procedure)
{
    return procedure ? rtprof_frame_on_line(procedure, procedure->line) : 0;
}

rtprof_frame rtprof_frame_at_offset(const struct rtprof_procedure *procedure,
                                    const struct rtprof_offsets *offsets)
{
    if (!procedure || !offsets || !offsets->file_bytes)
        return rtprof_frame_named(procedure);
    return name_frame(procedure, (struct name_message){.function_line = offsets->procedure,
                                                       .line = offsets->frame,
                                                       .file_bytes = offsets->file_bytes});
}

rtprof_frame rtprof_frame_at(uintptr_t address)
{
    return FRAME(FRAME_CODE, FRAME_VALUE(address));
}

static bool define(unsigned type, const void *head, size_t head_size, const void *rest,
                   size_t rest_size)
{
    const struct ring_part parts[] = {{head, head_size}, {rest, rest_size}, {"", 1}};
    return definitions_add(type, parts, rest ? COUNT_OF(parts) : 1) != 0;
}

bool rtprof_code_add(const void *start, size_t size, const struct rtprof_procedure *procedure)
{
    if (!start || !size)
        return false;
    struct code_message code = {(uintptr_t)start, size, FRAME_VALUE(rtprof_frame_named(procedure))};
    return code.name && define(MESSAGE_CODE, &code, sizeof code, NULL, 0);
}

bool rtprof_name_native(const void *start, size_t size, rtprof_frame name)
{
    struct code_message code = {(uintptr_t)start, size, FRAME_VALUE(name)};
    struct code_module module;
    /* Finding the module defines it, which must come first. */
    return size && FRAME_KIND(name) == FRAME_NAMED && module_map_find(code.start, &module) &&
           define(MESSAGE_NATIVE_NAME, &code, sizeof code, NULL, 0);
}

static bool define_move(const void *old_start, const void *new_start)
{
    struct code_moved_message move = {(uintptr_t)old_start, (uintptr_t)new_start};
    return old_start && define(MESSAGE_CODE_MOVED, &move, sizeof move, NULL, 0);
}

bool rtprof_code_move(const void *old_start, const void *new_start)
{
    return new_start && define_move(old_start, new_start);
}

bool rtprof_code_remove(const void *start)
{
    return define_move(start, NULL);
}

struct upload {
    const char *bytes;
    uint32_t size, serial;
};

static bool holds(const struct upload *upload, uint64_t offset, uint64_t size)
{
    return offset <= upload->size && size <= upload->size - offset;
}

static bool send_range(const struct upload *upload, uint64_t offset, uint64_t size)
{
    bool ok = holds(upload, offset, size);
    for (uint64_t end = offset + size; ok && offset < end; offset += PART_BYTES) {
        struct image_part_message part = {upload->serial, upload->size, (uint32_t)offset,
                                          (uint32_t)min_u64(end - offset, PART_BYTES)};
        ok = define(MESSAGE_IMAGE_PART, &part, sizeof part, upload->bytes + offset, part.size);
    }
    return ok;
}

static bool send_sections(const struct upload *upload, const Elf64_Ehdr *header)
{
    static const char prefix[] = ".debug_";
    const Elf64_Shdr *sections = (const void *)(upload->bytes + header->e_shoff);
    const Elf64_Shdr *names = &sections[header->e_shstrndx];
    bool ok = send_range(upload, names->sh_offset, names->sh_size);
    for (size_t i = 0; ok && i < header->e_shnum; i++)
        if (sections[i].sh_name + sizeof prefix <= names->sh_size &&
            memcmp(upload->bytes + names->sh_offset + sections[i].sh_name, prefix,
                   sizeof prefix - 1) == 0)
            ok = send_range(upload, sections[i].sh_offset, sections[i].sh_size);
    return ok;
}

bool rtprof_code_add_image(const void *image, size_t size, const char *library_files)
{
    static _Atomic uint32_t serials;
    const Elf64_Ehdr *header = image;
    if (!image || size < sizeof *header || size > MAX_IMAGE_BYTES ||
        memcmp(image, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_shstrndx >= header->e_shnum)
        return false;
    struct upload upload = {image, (uint32_t)size, ++serials};
    struct image_message end = {upload.serial, (uintptr_t)image};
    library_files = library_files ? library_files : "";
    return send_range(&upload, 0, sizeof *header) &&
           send_range(&upload, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)) &&
           send_sections(&upload, header) &&
           define(MESSAGE_IMAGE, &end, sizeof end, library_files,
                  strnlen(library_files, PART_BYTES));
}

bool rtprof_code_name(const void *address, const char *name)
{
    struct code_named_message head = {(uintptr_t)address};
    return name && define(MESSAGE_CODE_NAMED, &head, sizeof head, name, strnlen(name, PART_BYTES));
}
