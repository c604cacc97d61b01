#include "symbols/source_lines.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbols/crystal_units.h"
#include "symbols/demangle.h"
#include "symbols/symbol_table.h"
#include "symbols/units.h"

enum {
    MAX_BLOCK_NESTING = 256,
    MAX_QUALIFIERS = 32,
};

/* One file has one path, however each unit has reached it. */
static const char *learn_path(struct symbols *symbols, struct unit *unit, const char *file)
{
    const char *directory = die_text(&unit->skeleton, DW_AT_comp_dir);
    bool is_relative = file[0] != '/' && directory && directory[0] == '/';
    char path[2 * PATH_MAX], direct[PATH_MAX];
    snprintf(path, sizeof path, "%s%s%s", is_relative ? directory : "", is_relative ? "/" : "",
             file);
    bool is_roundabout = path[0] == '/' && (strstr(path, "/./") || strstr(path, "/../"));
    const char *kept =
        intern_copy(&symbols->text, is_roundabout && realpath(path, direct) ? direct : path);
    if (kept)
        map_put(&symbols->full_paths, (uintptr_t)file, (uintptr_t)kept);
    return kept;
}

static const char *full_path(struct symbols *symbols, struct unit *unit, const char *file)
{
    const char *known = (const char *)map_get(&symbols->full_paths, (uintptr_t)file);
    return known || !file ? known : learn_path(symbols, unit, file);
}

/* Not dwarf_decl_file, which takes DWARF 5's file 0 for none. */
static const char *file_attribute(struct symbols *symbols, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Half version = 0;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0)
        return NULL;
    struct unit *unit = unit_of(symbols, attribute.cu);
    dwarf_cu_info(attribute.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!unit || (index == 0 && version < 5) ||
        dwarf_getsrcfiles(&unit->skeleton, &files, NULL) != 0)
        return NULL;
    return full_path(symbols, unit, dwarf_filesrc(files, index, NULL, NULL));
}

static const char *mangled_name(Dwarf_Die *die)
{
    const char *name = die_text(die, DW_AT_linkage_name);
    return name && name[0] == '_' && name[1] != '_' ? name : NULL;
}

static Dwarf_Die *declaring_scope(struct symbols *symbols, Dwarf_Die *die)
{
    Dwarf_Die origin = die_follow(die, DW_AT_abstract_origin);
    Dwarf_Die declaration = die_follow(&origin, DW_AT_specification);
    return scope_of(symbols, &declaration);
}

static const char *qualifier(Dwarf_Die *scope, const char *inner_name)
{
    const char *name = die_text(scope, DW_AT_name);
    if (name)
        return name;
    if (dwarf_tag(scope) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return starts_with(inner_name, "operator()") ? "{lambda}" : "{unnamed type}";
}

static const char *qualified_name(struct symbols *symbols, Dwarf_Die *die, const char *name)
{
    char *whole = strdup(name);
    for (int i = 0; whole && i < MAX_QUALIFIERS && (die = declaring_scope(symbols, die)); i++) {
        char *inner = whole;
        if (asprintf(&whole, "%s::%s", qualifier(die, inner), inner) < 0)
            whole = NULL;
        free(inner);
    }
    const char *kept = whole ? intern_copy(&symbols->text, whole) : NULL;
    free(whole);
    return kept;
}

/* gcc gives no mangled name to a C++ function that is private to its unit, as lambdas are. If it
 * also has code of its own, it must have that code's name wherever it is inlined. */
static void name_function(struct symbols *symbols, const struct unit *unit, Dwarf_Die *origin,
                          struct source_line *line)
{
    const char *mangled = mangled_name(origin);
    uint64_t entry = mangled ? 0 : map_get(&symbols->entries_by_origin, (uintptr_t)origin->addr);
    const struct symbol *own =
        entry ? function_symbol_at(symbols, entry + symbols->dwarf_bias) : NULL;
    const char *name = die_text(origin, DW_AT_name);
    if (mangled || own)
        name_from_symbol(symbols, mangled ? mangled : own->name, line);
    else if (name)
        line->function = unit->is_cxx ? qualified_name(symbols, origin, name)
                                      : intern_copy(&symbols->text, name);
}

static struct source_line describe_function(struct symbols *symbols, struct unit *unit,
                                            Dwarf_Die *die)
{
    Dwarf_Die origin = die_follow(die, DW_AT_abstract_origin);
    uint64_t known = map_get(&symbols->descriptions_by_origin, (uintptr_t)origin.addr);
    if (known)
        return symbols->descriptions.items[known - 1];
    struct source_line line = {0};
    name_function(symbols, unit, &origin, &line);
    /* gcc gives a lambda's position only to its class. */
    bool lacks_position = unit->is_cxx && !die_number(&origin, DW_AT_decl_line);
    Dwarf_Die *placed = lacks_position ? declaring_scope(symbols, &origin) : NULL;
    placed = placed && dwarf_tag(placed) != DW_TAG_namespace ? placed : &origin;
    line.function_file = file_attribute(symbols, placed, DW_AT_decl_file);
    line.function_line = die_number(placed, DW_AT_decl_line);
    if (unit->is_crystal)
        crystal_describe(symbols, unit, die, &line);
    if (ARRAY_PUSH(&symbols->descriptions, line))
        map_put(&symbols->descriptions_by_origin, (uintptr_t)origin.addr,
                symbols->descriptions.count);
    return line;
}

/* Outermost first. */
static size_t find_functions(struct symbols *symbols, struct unit *unit, uint64_t address,
                             Dwarf_Die functions[MAX_INLINE_DEPTH])
{
    const Dwarf_Die *outermost = unit_function_at(symbols, unit, address);
    if (!outermost)
        return 0;
    Dwarf_Die die = functions[0] = *outermost;
    size_t count = 1;
    for (int i = 0;
         i < MAX_BLOCK_NESTING && count < MAX_INLINE_DEPTH && die_descend(unit, &die, address); i++)
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            functions[count++] = die;
    return count;
}

size_t source_lines_find(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH])
{
    address -= symbols->dwarf_bias;
    struct unit *unit = unit_at(symbols, address);
    if (!unit)
        return 0;
    Dwarf_Die functions[MAX_INLINE_DEPTH];
    size_t count = find_functions(symbols, unit, address, functions);

    Dwarf_Line *row = dwarf_getsrc_die(&unit->skeleton, address);
    int number = 0;
    dwarf_lineno(row, &number);
    struct source_line here = {.file = full_path(symbols, unit, dwarf_linesrc(row, NULL, NULL)),
                               .line = (uint32_t)number};
    lines[0] = here;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die *function = &functions[count - 1 - i];
        lines[i] = describe_function(symbols, unit, function);
        lines[i].file = here.file;
        lines[i].line = here.line;
        if (unit->is_crystal)
            crystal_find_own_line(unit, function, address, &lines[i]);
        here.file = file_attribute(symbols, function, DW_AT_call_file);
        here.line = die_number(function, DW_AT_call_line);
    }
    return count ? count : 1;
}
