#include "symbols/symbols.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/schema.h"
#include "symbols/debug_directory.h"
#include "symbols/debug_files.h"
#include "symbols/source_lines.h"
#include "symbols/symbol_table.h"

struct symbols *symbols_open(int fd, const char *path, const char *debug_directory)
{
    struct symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols) {
        close(fd);
        return NULL;
    }
    symbols->fd = fd;
    symbols->path = intern_copy(&symbols->text, path);
    symbols->debug_directory = debug_directory;
    if (symbols->path)
        return symbols;
    symbols_close(symbols);
    return NULL;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    if (symbols->fd >= 0 && !symbols->module)
        close(symbols->fd);
    dwfl_end(symbols->session);
    ARRAY_FREE(&symbols->functions);
    ARRAY_FREE(&symbols->variables);
    ARRAY_FREE(&symbols->units);
    intern_table_free(&symbols->text);
    free(symbols);
}

/* DWARF that dwz has moved to a file which several modules share. libdw itself looks for that in
 * the system's places. */
static int find_shared_dwarf(const struct symbols *symbols)
{
    Dwarf_Addr bias;
    const char *name;
    const void *bytes;
    ssize_t size =
        dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(symbols->module, &bias), &name, &bytes);
    if (size <= 0 || !symbols->debug_directory)
        return -1;
    char build_id[BUILD_ID_TEXT_SIZE];
    build_id_format(bytes, (size_t)size, build_id);
    struct debug_directory directory = {.path = symbols->debug_directory};
    int fd = debug_directory_find(&directory, name, build_id);
    debug_directory_free(&directory);
    return fd;
}

/* Not libdw's own search, which goes to the network: a recorder must never wait for that. */
static int find_debug_file(Dwfl_Module *module, void **owner, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    const struct symbols *symbols = *owner;
    Dwarf_Addr dwarf_bias;
    dwfl_module_info(module, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
    bool has_dwarf = dwarf_bias != (Dwarf_Addr)-1;
    return has_dwarf ? find_shared_dwarf(symbols)
                     : debug_file_installed(symbols->fd, symbols->path);
}

/* Unpacking the separate DWARF of libc alone takes ten times as long as the rest of a short
 * recording, and few want lines there. Its symbols are still read. */
static bool wants_lines(const struct symbols *symbols)
{
    return !(starts_with(symbols->path, "/usr/lib") || starts_with(symbols->path, "/lib")) ||
           debug_content_of(symbols->fd) == DEBUG_DWARF;
}

void symbols_load(struct symbols *symbols)
{
    if (symbols->is_loaded)
        return;
    symbols->is_loaded = true;
    symbols->callbacks = (Dwfl_Callbacks){.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = find_debug_file,
                                          .section_address = dwfl_offline_section_address};
    symbols->session = symbols->fd >= 0 ? dwfl_begin(&symbols->callbacks) : NULL;
    if (!symbols->session)
        return;
    symbols->module =
        dwfl_report_elf(symbols->session, symbols->path, symbols->path, symbols->fd, 0, true);
    dwfl_report_end(symbols->session, NULL, NULL);
    if (!symbols->module)
        return;
    void **owner;
    dwfl_module_info(symbols->module, &owner, NULL, NULL, NULL, NULL, NULL, NULL);
    *owner = symbols;
    symbol_table_load(symbols);
    if (wants_lines(symbols))
        source_lines_load(symbols);
}

static void name_by_address(struct symbols *symbols, uint64_t address, struct source_line *line)
{
    char name[NAME_MAX + 32];
    line->function_address = function_start(symbols, address);
    snprintf(name, sizeof name, "%s+0x%" PRIx64, path_basename(symbols->path),
             line->function_address);
    line->function = intern_copy(&symbols->text, name);
    line->roles = ROLE_UNNAMED;
}

size_t symbols_find_code(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH])
{
    symbols_load(symbols);
    lines[0] = (struct source_line){0};
    size_t count = source_lines_find(symbols, address, lines);
    struct source_line *outermost = &lines[count ? count - 1 : 0];
    /* The symbol's name is the better one: it is qualified, and the alias that callers use. */
    const struct symbol *symbol = symbol_find(&symbols->functions, address);
    if (symbol) {
        outermost->function = readable_name(symbols, symbol->name);
        outermost->function_address = symbol->start;
    } else if (!outermost->function) {
        name_by_address(symbols, address, outermost);
    }
    return count ? count : 1;
}

const char *symbols_find_variable(struct symbols *symbols, uint64_t address, uint64_t *offset)
{
    symbols_load(symbols);
    const struct symbol *symbol = symbol_find(&symbols->variables, address);
    if (!symbol)
        return NULL;
    *offset = address - symbol->start;
    return readable_name(symbols, symbol->name);
}
