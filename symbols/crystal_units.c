#include "symbols/crystal_units.h"

#include <ctype.h>
#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "arch/disassembly.h"
#include "base/common.h"
#include "base/text.h"
#include "formats/schema.h"
#include "symbols/crystal_source.h"
#include "symbols/symbol_table.h"

/* The sources of the unit that has the program's top level; NULL if there is none. */
static Dwarf_Files *main_files(struct symbols *symbols, size_t *count)
{
    Dwarf_Files *files;
    ARRAY_EACH(range, &symbols->unit_ranges) {
        const char *name = die_text(&range->root, DW_AT_name);
        if (name && strcmp(name, "main_module") == 0)
            return dwarf_getsrcfiles(&range->root, &files, count) == 0 ? files : NULL;
    }
    return NULL;
}

/* The "/lib/" of PROJECT/lib/SHARD/src/, or NULL. */
static const char *shards_folder(const char *path)
{
    const char *found = NULL;
    for (const char *at = path; (at = strstr(at, "/lib/")); at++)
        if (starts_with(strchrnul(at + strlen("/lib/"), '/'), "/src/"))
            found = at;
    return found;
}

/* The standard library is wherever its binding of the collector is. A program in /var/lib/app/src
 * is no shard: the project around a shard has code of its own. */
static bool is_library_file(struct symbols *symbols, const char *path)
{
    static const char binding[] = "/gc/boehm.cr";
    size_t count = 0;
    Dwarf_Files *files = main_files(symbols, &count);
    const char *shards = shards_folder(path);
    size_t project = shards ? (size_t)(shards - path) + 1 : 0;
    for (size_t i = 1; files && i < count; i++) {
        const char *other = dwarf_filesrc(files, i, NULL, NULL);
        if (!other || !ends_with(other, ".cr"))
            continue;
        if (ends_with(other, binding) &&
            strncmp(other, path, strlen(other) - strlen(binding)) == 0 &&
            path[strlen(other) - strlen(binding)] == '/')
            return true;
        if (shards && strncmp(other, path, project) == 0 && !starts_with(other + project, "lib/"))
            return true;
    }
    return false;
}

static bool is_private(const struct symbols *symbols, Dwarf_Die *die)
{
    struct crystal_method method = {die_text(die, DW_AT_name), dwarf_decl_file(die),
                                    die_number(die, DW_AT_decl_line)};
    struct crystal_definition definition;
    return crystal_source_find(method, symbols->file.modified.tv_sec, &definition) &&
           definition.is_private;
}

/* Only `self` can receive a private method. So a call that is reached through those alone is made
 * on the same object, and the callee's symbol has that object's whole type. */
static bool stays_on_self(struct symbols *symbols, struct unit *unit, Dwarf_Die die, uint64_t call,
                          uint64_t target)
{
    Dwarf_Die *callee = unit_function_at(symbols, unit, target - symbols->dwarf_bias);
    bool stays = callee && is_private(symbols, callee);
    while (stays && die_descend(unit, &die, call - symbols->dwarf_bias))
        stays = dwarf_tag(&die) != DW_TAG_inlined_subroutine || is_private(symbols, &die);
    return stays;
}

struct receiver_search {
    struct unit *unit;
    Dwarf_Die *die;
    const char *owner;
};

static const char *receiver_in_range(struct symbols *symbols, const struct receiver_search *search,
                                     uint64_t start, uint64_t end)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(code_section_at(symbols, start, &header), NULL);
    if (!data || !data->d_buf || end - header.sh_addr > data->d_size)
        return NULL;
    struct machine_code code = {elf_machine(dwfl_module_getelf(symbols->module, &(Dwarf_Addr){0})),
                                data->d_buf, header.sh_addr, end};
    size_t owner_length = strlen(search->owner);
    for (uint64_t at = start, length = 1; at < end && length; at += length) {
        struct decoded call = disassemble(&code, at);
        const struct symbol *callee = call.callee ? function_symbol_at(symbols, call.callee) : NULL;
        length = call.length;
        if (callee && callee->name[0] == '*' && starts_with(callee->name + 1, search->owner) &&
            callee->name[1 + owner_length] == '(' &&
            stays_on_self(symbols, search->unit, *search->die, at, call.callee))
            return callee->name + 1;
    }
    return NULL;
}

/* Text that begins with a generic owner and its arguments, if the code shows them; or the owner. */
static const char *find_receiver(struct symbols *symbols, const struct receiver_search *search)
{
    const char *found = NULL;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; !found && (at = dwarf_ranges(search->die, at, &base, &start, &end)) > 0;)
        found = receiver_in_range(symbols, search, start + symbols->dwarf_bias,
                                  end + symbols->dwarf_bias);
    return found ? found : search->owner;
}

/* From malloc, or NULL. */
static char *make_symbol(struct symbols *symbols, struct unit *unit, Dwarf_Die *die,
                         struct crystal_method method)
{
    struct crystal_definition found;
    char *symbol;
    int size;
    if (strcmp(method.name, "->") == 0) {
        size = asprintf(&symbol, "~proc@%s:%u", method.file, method.line);
    } else if (!crystal_source_find(method, symbols->file.modified.tv_sec, &found)) {
        NOTE_PROBLEM(symbols,
                     "%s is missing or has changed since the build, so its inlined methods show "
                     "their file and not their class; record where the sources are.",
                     method.file);
        size = asprintf(&symbol, "%s@%s", method.name, path_basename(method.file));
    } else if (!*found.owner) {
        size = asprintf(&symbol, "*%s:", method.name);
    } else {
        const char *receiver =
            find_receiver(symbols, &(struct receiver_search){unit, die, found.owner});
        size = asprintf(&symbol, "*%.*s%s%s:", (int)strcspn(receiver, "@#"), receiver,
                        found.is_class_method ? "::" : "#", method.name);
    }
    return size < 0 ? NULL : symbol;
}

/* lld takes the "@" in `*Circle@Shape#area` for the start of a version, and drops the rest. */
static bool is_cut_symbol(const char *symbol)
{
    if (starts_with(symbol, "~proc"))
        return !strchr(symbol, '@');
    if (symbol[0] != '*' || islower((unsigned char)symbol[1]) || symbol[1] == '_' ||
        strchr(symbol, '#'))
        return false;
    for (const char *at = symbol; (at = strstr(at, "::")); at += 2)
        if (!isupper((unsigned char)at[2]))
            return false;
    return true;
}

static char *complete_symbol(const struct symbols *symbols, const char *start,
                             struct crystal_method method)
{
    struct crystal_definition found;
    bool is_class_method = crystal_source_find(method, symbols->file.modified.tv_sec, &found)
                               ? found.is_class_method
                               : strcmp(method.name, "new") == 0;
    char *symbol;
    int size = *start == '~'
                   ? asprintf(&symbol, "%s@%s:%u", start, method.file, method.line)
                   : asprintf(&symbol, "%s%s%s:", start, is_class_method ? "::" : "#", method.name);
    return size < 0 ? NULL : symbol;
}

void crystal_describe(struct symbols *symbols, struct unit *unit, Dwarf_Die *die,
                      struct source_line *line)
{
    struct crystal_method method = {die_text(die, DW_AT_name), line->function_file,
                                    line->function_line};
    if (!method.name || !method.file || !ends_with(method.file, ".cr"))
        return;
    line->roles |= is_library_file(symbols, method.file) ? ROLE_LIBRARY : 0;
    if (!line->function)
        return;
    bool is_bare =
        strcmp(line->function, method.name) == 0 && dwarf_tag(die) == DW_TAG_inlined_subroutine;
    /* The names of named arguments follow the method's own. */
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(method.name, ":"), method.name);
    method.name = name;
    char *symbol = is_bare ? make_symbol(symbols, unit, die, method)
                   : is_cut_symbol(line->function)
                       ? complete_symbol(symbols, line->function, method)
                       : NULL;
    const char *kept = symbol ? intern_copy(&symbols->text, symbol) : NULL;
    line->function = kept ? kept : line->function;
    free(symbol);
}

static Dwarf_Addr row_start(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr start = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &start);
    return start;
}

static bool is_innermost_at(const struct unit *unit, Dwarf_Die die, uint64_t address)
{
    if (!die_has_address(unit, &die, address))
        return false;
    while (die_descend(unit, &die, address))
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            return false;
    return true;
}

void crystal_find_own_line(struct unit *unit, Dwarf_Die *die, uint64_t address,
                           struct source_line *line)
{
    const size_t most_rows = 256;
    Dwarf_Lines *rows;
    size_t count, after;
    if ((line->roles & ROLE_LIBRARY) || !line->function_line || !line->function_file ||
        (line->line && line->file == line->function_file) ||
        dwarf_getsrclines(&unit->skeleton, &rows, &count) != 0)
        return;
    line->file = line->function_file;
    line->line = line->function_line;
    PARTITION_POINT(after, count, row_start(rows, after) <= address);
    for (size_t i = after; i-- > excess(after, most_rows);) {
        const char *file = dwarf_linesrc(dwarf_onesrcline(rows, i), NULL, NULL);
        int number = 0;
        dwarf_lineno(dwarf_onesrcline(rows, i), &number);
        if (number && file && strcmp(file, line->file) == 0 &&
            is_innermost_at(unit, *die, row_start(rows, i))) {
            line->line = (uint32_t)number;
            return;
        }
    }
}
