#include "symbols/stubs.h"

#include <stdio.h>

#include "arch/disassembly.h"
#include "base/common.h"
#include "base/text.h"
#include "formats/schema.h"
#include "symbols/demangle.h"
#include "symbols/symbol_table.h"

/* A relocation without a symbol has the address of a function that chooses the target. */
static const char *target_of(struct symbols *symbols, Elf *elf, const GElf_Shdr *table,
                             const GElf_Rela *relocation)
{
    if (!GELF_R_SYM(relocation->r_info)) {
        const struct symbol *chooser = function_symbol_at(symbols, (uint64_t)relocation->r_addend);
        return chooser ? chooser->name : NULL;
    }
    Elf_Scn *section = elf_getscn(elf, table->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    return gelf_getshdr(section, &header) &&
                   gelf_getsym(elf_getdata(section, NULL), (int)GELF_R_SYM(relocation->r_info),
                               &symbol)
               ? elf_strptr(elf, header.sh_link, symbol.st_name)
               : NULL;
}

/* Backwards, since the slots of stubs come after the many relocations of data. */
static const char *name_in_slot(struct symbols *symbols, Elf *elf, uint64_t slot)
{
    size_t count = 0;
    elf_getshdrnum(elf, &count);
    while (count-- > 1) {
        Elf_Scn *section = elf_getscn(elf, count);
        GElf_Shdr header;
        GElf_Rela relocation;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        for (size_t i = data ? data->d_size / sizeof relocation : 0; i-- > 0;)
            if (gelf_getrela(data, (int)i, &relocation) && relocation.r_offset == slot)
                return target_of(symbols, elf, &header, &relocation);
    }
    return NULL;
}

static bool holds_stubs(Elf *elf, const GElf_Shdr *header)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    const char *name = elf_strptr(elf, names, header->sh_name);
    return name && (starts_with(name, ".plt") || starts_with(name, ".iplt"));
}

bool name_stub(struct symbols *symbols, uint64_t address, struct source_line *line)
{
    Dwarf_Addr bias;
    GElf_Shdr header;
    Elf *elf = dwfl_module_getelf(symbols->module, &bias);
    Elf_Scn *section = code_section_at(symbols, address, &header);
    Elf_Data *code = section && holds_stubs(elf, &header) ? elf_getdata(section, NULL) : NULL;
    if (!code || !code->d_buf || code->d_size != header.sh_size)
        return false;
    const uint64_t usual_size = 16;
    uint64_t size = header.sh_entsize ? header.sh_entsize : usual_size;
    uint64_t offset = (address - header.sh_addr) / size * size;
    uint64_t slot = disassemble_stub(&(struct machine_code){
        elf_machine(elf), (const uint8_t *)code->d_buf + offset, header.sh_addr + offset,
        header.sh_addr + min_u64(offset + size, code->d_size)});
    const char *target = slot ? name_in_slot(symbols, elf, slot) : NULL;
    /* The rest of the section leads to the loader, which binds a slot at its first use. */
    struct source_line callee = {.function = "[lazy binding]"};
    if (target && *target)
        name_from_symbol(symbols, target, &callee);
    char *name;
    if (!callee.function || asprintf(&name, "%s" STUB_SUFFIX, callee.function) < 0)
        return false;
    *line = (struct source_line){.function = intern_copy(&symbols->text, name),
                                 .parameters = callee.parameters,
                                 .roles = ROLE_LIBRARY,
                                 .function_address = header.sh_addr + offset};
    free(name);
    return true;
}
