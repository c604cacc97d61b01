#include "symbols/units.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"
#include "symbols/debug_files.h"
#include "symbols/dwarf_package.h"
#include "symbols/file_access.h"

enum {
    MAX_NESTING = 128,
    MAX_REFERENCES = 16,
};

const char *die_text(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

uint32_t die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value);
    return (uint32_t)value;
}

Dwarf_Die die_follow(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Die last = *die, next;
    Dwarf_Attribute found;
    for (int i = 0;
         i < MAX_REFERENCES && dwarf_formref_die(dwarf_attr(&last, attribute, &found), &next); i++)
        last = next;
    return last;
}

struct range_cursor {
    ptrdiff_t position;
    Dwarf_Addr base, start, end;
};

static bool next_range(uint64_t range_base, Dwarf_Die *die, struct range_cursor *at)
{
    at->position = dwarf_ranges(die, at->position, &at->base, &at->start, &at->end);
    if (at->position > 0 && range_base && !at->base && dwarf_hasattr(die, DW_AT_ranges)) {
        at->start += range_base;
        at->end += range_base;
    }
    return at->position > 0;
}

bool die_has_address(const struct unit *unit, Dwarf_Die *die, uint64_t address)
{
    for (struct range_cursor at = {0}; next_range(unit->range_base, die, &at);)
        if (address >= at.start && address < at.end)
            return true;
    return false;
}

bool die_descend(const struct unit *unit, Dwarf_Die *die, uint64_t address)
{
    Dwarf_Die child;
    for (int status = dwarf_child(die, &child); status == 0;
         status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            die_has_address(unit, &child, address)) {
            *die = child;
            return true;
        }
    }
    return false;
}

static int compare_units(const void *a, const void *b)
{
    return COMPARE(((const struct unit_range *)a)->start, ((const struct unit_range *)b)->start);
}

static void explain_unreadable(struct symbols *symbols)
{
    const char *reason = dwfl_errmsg(-1);
    int fd = symbols->debug_file.fd >= 0 ? symbols->debug_file.fd : symbols->file.fd;
    if (debug_content_of(fd) != DEBUG_DWARF)
        return;
    if (debug_is_zstd(fd))
        NOTE_PROBLEM(symbols,
                     "The debug information of %s is compressed with zstd, which this libelf "
                     "cannot read, so it has no lines or inlined functions; link it with "
                     "-Wl,--compress-debug-sections=zlib, or convert it with objcopy.",
                     path_basename(symbols->path));
    else
        NOTE_PROBLEM(symbols,
                     "The debug information of %s cannot be read (%s), so it has no lines or "
                     "inlined functions; rebuild it with -g.",
                     path_basename(symbols->path), reason);
}

/* Left alone, libdw would open the file that dwz has split off at its first use, with our rights.
 */
static Dwarf *open_dwarf(struct symbols *symbols)
{
    Dwarf *dwarf = dwfl_module_getdwarf(symbols->module, &symbols->dwarf_bias);
    if (file_access_lower())
        dwarf_getalt(dwarf);
    else
        dwarf = NULL;
    file_access_restore();
    return dwarf;
}

/* Not dwarf_addrdie, which needs a section that clang does not write. */
void units_load(struct symbols *symbols)
{
    Dwarf *dwarf = open_dwarf(symbols);
    Dwarf_CU *handle = NULL;
    Dwarf_Die root;
    int status = -1;
    while (dwarf &&
           (status = dwarf_get_units(dwarf, handle, &handle, NULL, NULL, &root, NULL)) == 0)
        for (struct range_cursor at = {0}; next_range(0, &root, &at);)
            if (at.start &&
                !ARRAY_PUSH(&symbols->unit_ranges, (struct unit_range){at.start, at.end, root}))
                break;
    if (status < 0 || !handle)
        explain_unreadable(symbols);
    ARRAY_SORT(&symbols->unit_ranges, compare_units);
}

void units_free(struct symbols *symbols)
{
    ARRAY_EACH(each, &symbols->units) {
        struct unit *unit = *each;
        if (unit->packed)
            dwarf_package_close_unit(unit->packed);
        ARRAY_FREE(&unit->functions);
        ARRAY_FREE(&unit->scopes);
        free(unit);
    }
    dwarf_package_close(symbols->package);
    ARRAY_FREE(&symbols->units);
    ARRAY_FREE(&symbols->unit_ranges);
    map_free(&symbols->units_by_handle);
    map_free(&symbols->entries_by_origin);
}

/* libdw finds a .dwo file by itself, and a package only from version 0.191. */
static void find_split_part(struct symbols *symbols, struct unit *unit)
{
    Dwarf_Die root = {0};
    uint8_t type = 0;
    if (file_access_lower())
        dwarf_cu_info(unit->skeleton.cu, NULL, &type, NULL, &root, NULL, NULL, NULL);
    file_access_restore();
    if (type != DW_UT_skeleton)
        return;
    if (!root.addr && !symbols->package)
        symbols->package = dwarf_package_open(symbols->path);
    if (!root.addr && symbols->package)
        unit->packed = dwarf_package_open_unit(symbols->package, &unit->skeleton, &root);
    if (unit->packed)
        dwarf_lowpc(&unit->skeleton, &unit->range_base);
    if (root.addr) {
        unit->root = root;
        return;
    }
    const char *file = die_text(&unit->skeleton, DW_AT_dwo_name);
    file = file ? file : die_text(&unit->skeleton, DW_AT_GNU_dwo_name);
    const char *name = path_basename(symbols->path);
    NOTE_PROBLEM(
        symbols,
        "The debug information of %s is split, and %s is missing or from another build, "
        "so its inlined functions are not shown; keep the .dwo files, or put %s.dwp beside it.",
        name, file ? file : "a part", name);
}

static bool is_cxx(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
           language == DW_LANG_C_plus_plus_14;
}

struct unit *unit_of(struct symbols *symbols, Dwarf_CU *handle)
{
    struct unit *unit = (struct unit *)map_get(&symbols->units_by_handle, (uintptr_t)handle);
    if (unit)
        return unit;
    unit = calloc(1, sizeof *unit);
    if (!unit || !dwarf_cu_die(handle, &unit->skeleton, NULL, NULL, NULL, NULL, NULL, NULL) ||
        !ARRAY_PUSH(&symbols->units, unit)) {
        free(unit);
        return NULL;
    }
    unit->root = unit->skeleton;
    find_split_part(symbols, unit);
    unit->is_cxx = is_cxx(dwarf_srclang(&unit->root));
    const char *producer = die_text(&unit->root, DW_AT_producer);
    unit->is_crystal = producer && strcmp(producer, "Crystal") == 0;
    map_put(&symbols->units_by_handle, (uintptr_t)handle, (uintptr_t)unit);
    map_put(&symbols->units_by_handle, (uintptr_t)unit->root.cu, (uintptr_t)unit);
    return unit;
}

struct unit *unit_at(struct symbols *symbols, uint64_t address)
{
    const struct unit_range *ranges = symbols->unit_ranges.items;
    size_t after;
    PARTITION_POINT(after, symbols->unit_ranges.count, ranges[after].start <= address);
    return after && address < ranges[after - 1].end ? unit_of(symbols, ranges[after - 1].root.cu)
                                                    : NULL;
}

static void index_function(struct symbols *symbols, struct unit *unit, Dwarf_Die *function)
{
    for (struct range_cursor at = {0}; next_range(unit->range_base, function, &at);) {
        /* Code that the linker has dropped is at 0. */
        if (!at.start ||
            !ARRAY_PUSH(&unit->functions, (struct function_range){at.start, at.end, *function}))
            return;
        if (unit->is_cxx)
            map_put(&symbols->entries_by_origin,
                    (uintptr_t)die_follow(function, DW_AT_abstract_origin).addr, at.start);
    }
}

static bool is_scope(Dwarf_Die *die, int tag)
{
    return (tag == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration)) ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* The children of `outer.die` get `outer.parent`. */
static void index_children(struct symbols *symbols, struct unit *unit, struct scope outer,
                           int nesting)
{
    Dwarf_Die next;
    bool has_next = nesting < MAX_NESTING && dwarf_child(&outer.die, &next) == 0;
    while (has_next) {
        struct scope child = {.die = next, .parent = outer.parent};
        has_next = dwarf_siblingof(&child.die, &next) == 0;
        child.end = has_next ? next.addr : outer.end;
        int tag = dwarf_tag(&child.die);
        if (tag != DW_TAG_lexical_block) {
            if (!is_scope(&child.die, tag) || !ARRAY_PUSH(&unit->scopes, child))
                continue;
            child.parent = unit->scopes.count;
        }
        if (tag == DW_TAG_subprogram)
            index_function(symbols, unit, &child.die);
        index_children(symbols, unit, child, nesting + 1);
    }
}

static int compare_functions(const void *a, const void *b)
{
    return COMPARE(((const struct function_range *)a)->start,
                   ((const struct function_range *)b)->start);
}

static void index_unit(struct symbols *symbols, struct unit *unit)
{
    if (unit->is_indexed)
        return;
    unit->is_indexed = true;
    index_children(symbols, unit, (struct scope){unit->root, (const void *)UINTPTR_MAX, 0}, 0);
    ARRAY_SORT(&unit->functions, compare_functions);
}

Dwarf_Die *unit_function_at(struct symbols *symbols, struct unit *unit, uint64_t address)
{
    index_unit(symbols, unit);
    struct function_range *ranges = unit->functions.items;
    size_t after;
    PARTITION_POINT(after, unit->functions.count, ranges[after].start <= address);
    return after && address < ranges[after - 1].end ? &ranges[after - 1].function : NULL;
}

Dwarf_Die *scope_of(struct symbols *symbols, const Dwarf_Die *die)
{
    struct unit *unit = unit_of(symbols, die->cu);
    if (!unit)
        return NULL;
    index_unit(symbols, unit);
    struct scope *scopes = unit->scopes.items;
    size_t after;
    PARTITION_POINT(after, unit->scopes.count, scopes[after].die.addr < die->addr);
    while (after && scopes[after - 1].end <= die->addr)
        after = scopes[after - 1].parent;
    return after ? &scopes[after - 1].die : NULL;
}
