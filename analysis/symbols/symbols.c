#include "analysis/symbols/symbols.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/symbols/internal.h"
#include "base/text.h"
#include "formats/schema.h"

void build_id_format(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE])
{
    text[0] = '\0';
    for (size_t i = 0; i < size && 2 * i + 2 < BUILD_ID_TEXT_SIZE; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

void build_id_of_file(int fd, char text[BUILD_ID_TEXT_SIZE])
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    build_id_format(bytes, size > 0 ? (size_t)size : 0, text);
    elf_end(elf);
}

struct symbols *symbols_open(int fd, const char *path, const char *debug_directory)
{
    struct symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols) {
        close(fd);
        return NULL;
    }
    symbols->fd = fd;
    symbols->path = intern_copy(&symbols->text, path);
    if (debug_directory &&
        asprintf(&symbols->debug_path, "%s::.debug:/usr/lib/debug", debug_directory) < 0)
        symbols->debug_path = NULL;
    if (symbols->path)
        return symbols;
    symbols_close(symbols);
    return NULL;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    if (symbols->fd >= 0)
        close(symbols->fd);
    dwfl_end(symbols->session);
    ARRAY_FREE(&symbols->functions);
    ARRAY_FREE(&symbols->variables);
    ARRAY_FREE(&symbols->units);
    intern_table_free(&symbols->text);
    free(symbols->debug_path);
    free(symbols);
}

static void load(struct symbols *symbols)
{
    if (symbols->is_loaded)
        return;
    symbols->is_loaded = true;
    symbols->callbacks = (Dwfl_Callbacks){.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = dwfl_standard_find_debuginfo,
                                          .section_address = dwfl_offline_section_address,
                                          .debuginfo_path = &symbols->debug_path};
    symbols->session = symbols->fd >= 0 ? dwfl_begin(&symbols->callbacks) : NULL;
    if (!symbols->session)
        return;
    symbols->module =
        dwfl_report_elf(symbols->session, symbols->path, symbols->path, symbols->fd, 0, true);
    dwfl_report_end(symbols->session, NULL, NULL);
    if (!symbols->module)
        return;
    symbols->fd = -1;
    symbol_table_load(symbols);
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
    load(symbols);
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
    load(symbols);
    const struct symbol *symbol = symbol_find(&symbols->variables, address);
    if (!symbol)
        return NULL;
    *offset = address - symbol->start;
    return readable_name(symbols, symbol->name);
}
