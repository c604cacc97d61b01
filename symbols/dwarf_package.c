#include "symbols/dwarf_package.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/common.h"
#include "symbols/debug_files.h"
#include "symbols/file_access.h"

struct dwarf_package {
    Elf *elf;
};

/* The start of .debug_cu_index. Then come the slots' unit ids and rows, the kinds of the columns,
 * and the rows of offsets and of sizes. */
struct index_header {
    uint32_t version, columns, rows, slots;
};

struct bytes {
    const char *start;
    size_t size;
};

/* A unit's sections. The first are the index's kinds of column. */
enum {
    INFO = 1,
    ABBREVIATIONS = 3,
    STRING_OFFSETS = 6,
    RANGE_LISTS = 8, /* macros before version 5 */
    STRINGS,
    ADDRESSES,
    OLD_RANGES,
    SECTION_NAMES,
    SECTION_COUNT
};

static const char section_names[SECTION_COUNT][32] = {
    [INFO] = ".debug_info.dwo",
    [ABBREVIATIONS] = ".debug_abbrev.dwo",
    [STRING_OFFSETS] = ".debug_str_offsets.dwo",
    [RANGE_LISTS] = ".debug_rnglists.dwo",
    [STRINGS] = ".debug_str.dwo",
    [ADDRESSES] = ".debug_addr.dwo",
    [OLD_RANGES] = ".debug_ranges.dwo",
};

struct dwarf_package *dwarf_package_open(const char *module_path)
{
    char path[PATH_MAX + sizeof ".dwp"];
    snprintf(path, sizeof path, "%s.dwp", module_path);
    int fd = open_regular_file(path);
    if (fd < 0)
        return NULL;
    struct dwarf_package *package = malloc(sizeof *package);
    if (package) {
        package->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
        elf_cntl(package->elf, ELF_C_FDDONE);
    }
    close(fd);
    return package;
}

void dwarf_package_close(struct dwarf_package *package)
{
    if (package)
        elf_end(package->elf);
    free(package);
}

static struct bytes section_bytes(Elf *elf, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = section_named(elf, name, &header);
    if (!section || ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0))
        return (struct bytes){0};
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

static struct bytes slice(struct bytes whole, uint64_t offset, uint64_t size)
{
    if (offset >= whole.size)
        return (struct bytes){0};
    return (struct bytes){whole.start + offset, min_u64(size, whole.size - offset)};
}

/* 0 beyond the end. */
static uint64_t number_at(struct bytes bytes, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    struct bytes field = slice(bytes, offset, size);
    if (field.size == size)
        memcpy(&number, field.start, size);
    return number;
}

/* Counted from 1; 0 when the unit is not there. The standard fixes the order of the probes. */
static uint64_t find_row(struct bytes index, const struct index_header *header, uint64_t id)
{
    uint64_t mask = header->slots - 1, rows = sizeof *header + 8 * (uint64_t)header->slots;
    for (uint64_t slot = id & mask, left = header->slots; left > 0; left--) {
        uint64_t row = number_at(index, rows + 4 * slot, 4);
        if (!row || number_at(index, sizeof *header + 8 * slot, 8) == id)
            return row;
        slot = (slot + ((id >> 32 & mask) | 1)) & mask;
    }
    return 0;
}

static bool find_slices(Elf *elf, uint64_t id, struct bytes *sections)
{
    struct bytes index = section_bytes(elf, ".debug_cu_index");
    struct index_header header;
    if (index.size < sizeof header)
        return false;
    memcpy(&header, index.start, sizeof header);
    uint64_t row = header.slots < index.size ? find_row(index, &header, id) : 0;
    uint64_t kinds = sizeof header + 12 * (uint64_t)header.slots;
    for (uint64_t column = 0; row && column < header.columns && column < RANGE_LISTS; column++) {
        uint64_t kind = number_at(index, kinds + 4 * column, 4);
        uint64_t offset = kinds + 4 * (row * header.columns + column);
        uint64_t size = offset + 4 * (uint64_t)header.rows * header.columns;
        if (kind <= RANGE_LISTS && *section_names[kind])
            sections[kind] = slice(section_bytes(elf, section_names[kind]),
                                   number_at(index, offset, 4), number_at(index, size, 4));
    }
    sections[STRINGS] = section_bytes(elf, section_names[STRINGS]);
    return sections[INFO].size > 0;
}

/* The module's own section, from where the skeleton says that this unit's part begins. */
static struct bytes part_in_module(Dwarf_Die *skeleton, const char *section, unsigned base)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    dwarf_formudata(dwarf_attr(skeleton, base, &attribute), &offset);
    return slice(section_bytes(dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)), section), offset,
                 UINT64_MAX);
}

static bool add_section(Elf *elf, size_t kind, struct bytes bytes)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    GElf_Shdr header = {.sh_name = (GElf_Word)(kind * sizeof *section_names),
                        .sh_type = kind == SECTION_NAMES ? SHT_STRTAB : SHT_PROGBITS,
                        .sh_size = bytes.size};
    if (!data || !gelf_update_shdr(section, &header))
        return false;
    data->d_buf = (void *)bytes.start;
    data->d_size = bytes.size;
    return true;
}

/* It borrows the bytes, and is never written, though libelf wants somewhere to write it to. */
static Elf *assemble(GElf_Ehdr header, const struct bytes *sections)
{
    int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    bool ok = gelf_newehdr(elf, header.e_ident[EI_CLASS]) != NULL;
    elf_cntl(elf, ELF_C_FDDONE);
    close(fd);
    header.e_shstrndx = 1;
    ok =
        ok && add_section(elf, SECTION_NAMES, (struct bytes){*section_names, sizeof section_names});
    for (size_t kind = 0; ok && kind < SECTION_COUNT; kind++)
        ok = !sections[kind].size || add_section(elf, kind, sections[kind]);
    if (ok && gelf_update_ehdr(elf, &header))
        return elf;
    elf_end(elf);
    return NULL;
}

Dwarf *dwarf_package_open_unit(struct dwarf_package *package, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    struct bytes sections[SECTION_COUNT] = {0};
    Dwarf_Half version;
    uint64_t id;
    GElf_Ehdr header;
    if (dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, NULL, NULL) != 0 ||
        !gelf_getehdr(package->elf, &header) || !find_slices(package->elf, id, sections))
        return NULL;
    sections[ADDRESSES] = part_in_module(skeleton, ".debug_addr",
                                         version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
    if (version < 5)
        sections[OLD_RANGES] = part_in_module(skeleton, ".debug_ranges", DW_AT_GNU_ranges_base);
    Elf *elf = assemble(header, sections);
    Dwarf *unit = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *first;
    if (unit && dwarf_get_units(unit, NULL, &first, NULL, NULL, root, NULL) == 0)
        return unit;
    dwarf_end(unit);
    elf_end(elf);
    return NULL;
}

void dwarf_package_close_unit(Dwarf *unit)
{
    Elf *elf = dwarf_getelf(unit);
    dwarf_end(unit);
    elf_end(elf);
}
