#include "symbols/source_lines.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>

#include "symbols/symbol_table.h"

enum {
    MAX_SCOPE_NESTING = 128
};

struct scopes {
    Dwarf_Die functions[MAX_INLINE_DEPTH]; /* outermost first */
    size_t count;
};

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const struct unit_range *)a)->start, ((const struct unit_range *)b)->start);
}

/* Not dwarf_addrdie, which needs a section that clang does not write. */
void source_lines_load(struct symbols *symbols)
{
    Dwarf *dwarf = dwfl_module_getdwarf(symbols->module, &symbols->dwarf_bias);
    Dwarf_CU *unit = NULL;
    struct unit_range range;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0) {
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
            if (range.start && !ARRAY_PUSH(&symbols->units, range))
                break;
    }
    ARRAY_SORT(&symbols->units, compare_ranges);
}

Dwarf_Die *source_lines_unit_at(struct symbols *symbols, uint64_t address)
{
    size_t after;
    address -= symbols->dwarf_bias;
    PARTITION_POINT(after, symbols->units.count, symbols->units.items[after].start <= address);
    struct unit_range *range = after ? &symbols->units.items[after - 1] : NULL;
    return range && address < range->end ? &range->unit : NULL;
}

static bool is_container(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type;
}

static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, struct scopes *scopes, int nesting)
{
    Dwarf_Die child;
    if (nesting > MAX_SCOPE_NESTING || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_container(tag) && find_scopes(&child, address, scopes, nesting + 1))
            return true;
        if (!(is_function || tag == DW_TAG_lexical_block) || dwarf_haspc(&child, address) != 1)
            continue;
        if (is_function && scopes->count < MAX_INLINE_DEPTH)
            scopes->functions[scopes->count++] = child;
        find_scopes(&child, address, scopes, nesting + 1);
        return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
    return (uint32_t)value;
}

static const char *full_path(struct symbols *symbols, Dwarf_Die *unit, const char *file)
{
    const char *directory = text_attribute(unit, DW_AT_comp_dir);
    if (!file || file[0] == '/' || !directory || directory[0] != '/')
        return file;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, file);
    return intern_copy(&symbols->text, path);
}

/* Not dwarf_decl_file, which takes DWARF 5's file 0 for none. */
static const char *file_attribute(struct symbols *symbols, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return full_path(symbols, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

static void describe_function(struct symbols *symbols, Dwarf_Die *die, struct source_line *line)
{
    const char *linkage_name = text_attribute(die, DW_AT_linkage_name);
    bool is_mangled = linkage_name && linkage_name[0] == '_' && linkage_name[1] != '_';
    line->function =
        is_mangled ? readable_name(symbols, linkage_name) : text_attribute(die, DW_AT_name);
    line->function_file = file_attribute(symbols, die, DW_AT_decl_file);
    line->function_line = number_attribute(die, DW_AT_decl_line);
}

size_t source_lines_find(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH])
{
    Dwarf_Die *unit = source_lines_unit_at(symbols, address);
    if (!unit)
        return 0;
    address -= symbols->dwarf_bias;
    struct scopes scopes = {.count = 0};
    find_scopes(unit, address, &scopes, 0);

    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int number = 0;
    dwarf_lineno(row, &number);
    struct source_line line = {.file = full_path(symbols, unit, dwarf_linesrc(row, NULL, NULL)),
                               .line = (uint32_t)number};
    lines[0] = line;
    for (size_t i = 0; i < scopes.count; i++) {
        Dwarf_Die *function = &scopes.functions[scopes.count - 1 - i];
        describe_function(symbols, function, &line);
        lines[i] = line;
        line.file = file_attribute(symbols, function, DW_AT_call_file);
        line.line = number_attribute(function, DW_AT_call_line);
    }
    return scopes.count ? scopes.count : 1;
}
