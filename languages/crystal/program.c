#include "languages/crystal/program.h"

#include <string.h>

/* One more than the last symbol of the last chain. */
static size_t count_by_gnu_hash(const uint32_t *table)
{
    const uint32_t *buckets = table + 4 + (size_t)table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *chains = buckets + table[0];
    uint32_t last = 0;
    for (uint32_t i = 0; i < table[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < table[1])
        return table[1];
    while (!(chains[last - table[1]] & 1))
        last++;
    return (size_t)last + 1;
}

static void read_dynamic(const ElfW(Dyn) * entry, struct program *program)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_ptr;
        const void *pointer = (void *)(value + (value < program->bias ? program->bias : 0));
        if (entry->d_tag == DT_SYMTAB)
            program->symbols = pointer;
        else if (entry->d_tag == DT_STRTAB)
            program->names = pointer;
        else if (entry->d_tag == DT_GNU_HASH)
            program->symbol_count = count_by_gnu_hash(pointer);
        else if (entry->d_tag == DT_HASH)
            program->symbol_count = ((const uint32_t *)pointer)[1];
        else if (entry->d_tag == DT_JMPREL)
            program->calls = pointer;
        else if (entry->d_tag == DT_PLTRELSZ)
            program->call_count = value / sizeof *program->calls;
    }
}

/* The program comes first. Linkers put its constants in the segment that has its unwind table. */
static int read_segments(struct dl_phdr_info *module, size_t size, void *argument)
{
    struct program *program = argument;
    struct program_text *text = &program->text;
    const ElfW(Phdr) *unwind_table = NULL;
    (void)size;
    program->bias = module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
            unwind_table = &module->dlpi_phdr[i];
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = program->bias + segment->p_vaddr, end = start + segment->p_filesz;
        if (segment->p_type == PT_DYNAMIC)
            read_dynamic((const ElfW(Dyn) *)start, program);
        if (segment->p_type == PT_GNU_RELRO) {
            text->slots_start = start;
            text->slots_end = end;
        }
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R))
            continue;
        if ((segment->p_flags & PF_X) && end - start > text->code_end - text->code_start) {
            text->code_start = start;
            text->code_end = end;
        }
        if (unwind_table && unwind_table->p_vaddr - segment->p_vaddr < segment->p_filesz) {
            text->constants_start = start;
            text->constants_end = end;
        }
    }
    return 1;
}

bool program_read(struct program *program)
{
    *program = (struct program){0};
    dl_iterate_phdr(read_segments, program);
    return program->text.code_end && program->text.constants_end && program->symbols &&
           program->names;
}

uintptr_t program_stub(const struct program *program, const char *name)
{
    for (size_t i = 0; program->calls && i < program->call_count; i++) {
        const ElfW(Rela) *call = &program->calls[i];
        if (strcmp(program->names + program->symbols[ELF64_R_SYM(call->r_info)].st_name, name) == 0)
            return allocations_find_stub(&program->text, program->bias + call->r_offset);
    }
    return 0;
}
