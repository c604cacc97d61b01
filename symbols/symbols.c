#include "symbols/symbols.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "formats/schema.h"
#include "symbols/debug_directory.h"
#include "symbols/debug_files.h"
#include "symbols/demangle.h"
#include "symbols/source_lines.h"
#include "symbols/stubs.h"
#include "symbols/symbol_table.h"
#include "symbols/units.h"

struct symbols *symbols_open(int fd, const char *path, const char *debug_directory)
{
    struct symbols *symbols = calloc(1, sizeof *symbols);
    if (!symbols) {
        close(fd);
        return NULL;
    }
    mapped_file_watch(&symbols->file, fd);
    symbols->debug_file.fd = -1;
    symbols->path = intern_copy(&symbols->text, path);
    symbols->debug_directory = debug_directory;
    if (symbols->path)
        return symbols;
    symbols_close(symbols);
    return NULL;
}

static void end_session(void *argument)
{
    struct symbols *symbols = argument;
    units_free(symbols);
    dwfl_end(symbols->session);
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    if (symbols->file.fd >= 0 && !symbols->module)
        close(symbols->file.fd);
    if (symbols->debug_file.fd >= 0)
        close(symbols->debug_file.fd);
    survive_truncation(end_session, symbols);
    ARRAY_FREE(&symbols->functions);
    ARRAY_FREE(&symbols->variables);
    ARRAY_FREE(&symbols->descriptions);
    map_free(&symbols->readable_names);
    map_free(&symbols->full_paths);
    map_free(&symbols->descriptions_by_origin);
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
    struct symbols *symbols = *owner;
    Dwarf_Addr dwarf_bias;
    dwfl_module_info(module, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
    if (dwarf_bias != (Dwarf_Addr)-1)
        return find_shared_dwarf(symbols);
    int fd = debug_file_installed(symbols->file.fd, symbols->path);
    if (fd >= 0 && symbols->debug_file.fd < 0)
        mapped_file_watch(&symbols->debug_file, fcntl(fd, F_DUPFD_CLOEXEC, 0));
    return fd;
}

/* Unpacking the separate DWARF of libc alone takes ten times as long as the rest of a short
 * recording, and few want lines there. Its symbols are still read. */
static bool wants_lines(const struct symbols *symbols)
{
    return !(starts_with(symbols->path, "/usr/lib") || starts_with(symbols->path, "/lib")) ||
           debug_content_of(symbols->file.fd) == DEBUG_DWARF;
}

/* Of libdw's many failures, only errno tells this one from a file that lacks something. It is
 * the cause of whatever was noted meanwhile. */
static void check_memory(struct symbols *symbols)
{
    if (errno == ENOMEM)
        error_format(&symbols->problem,
                     "Memory ran out while %s was being read, so some of its names or lines may be "
                     "missing; raise `ulimit -v`.",
                     symbols->path);
}

static void load(struct symbols *symbols)
{
    symbols->is_loaded = true;
    symbols->callbacks = (Dwfl_Callbacks){.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = find_debug_file,
                                          .section_address = dwfl_offline_section_address};
    symbols->session = dwfl_begin(&symbols->callbacks);
    if (!symbols->session)
        return;
    symbols->module =
        dwfl_report_elf(symbols->session, symbols->path, symbols->path, symbols->file.fd, 0, true);
    dwfl_report_end(symbols->session, NULL, NULL);
    if (!symbols->module)
        return;
    void **owner;
    dwfl_module_info(symbols->module, &owner, NULL, NULL, NULL, NULL, NULL, NULL);
    *owner = symbols;
    symbol_table_load(symbols);
}

static void load_lines(struct symbols *symbols)
{
    symbols->has_tried_lines = true;
    if (wants_lines(symbols))
        units_load(symbols);
    check_memory(symbols);
}

bool symbols_are_lost(struct symbols *symbols)
{
    symbols->is_spoilt = symbols->is_spoilt || mapped_file_has_changed(&symbols->file) ||
                         mapped_file_has_changed(&symbols->debug_file);
    return symbols->is_spoilt || symbols->file.fd < 0;
}

const char *symbols_take_problem(struct symbols *symbols)
{
    if (symbols->has_told_problem || !*symbols->problem.message)
        return NULL;
    symbols->has_told_problem = true;
    return symbols->problem.message;
}

struct reading {
    struct symbols *symbols;
    void (*read)(struct symbols *symbols, void *argument);
    void *argument;
    bool needs_lines;
};

static void load_and_read(void *argument)
{
    const struct reading *reading = argument;
    errno = 0;
    if (!reading->symbols->is_loaded)
        load(reading->symbols);
    check_memory(reading->symbols);
    if (reading->symbols->module && reading->needs_lines && !reading->symbols->has_tried_lines)
        load_lines(reading->symbols);
    if (reading->symbols->module)
        reading->read(reading->symbols, reading->argument);
    check_memory(reading->symbols);
}

static bool read_safely(struct reading reading)
{
    struct symbols *symbols = reading.symbols;
    if (!symbols_are_lost(symbols) && !survive_truncation(load_and_read, &reading))
        symbols->is_spoilt = true;
    if (!symbols_are_lost(symbols))
        return symbols->module != NULL;
    if (symbols->is_spoilt)
        NOTE_PROBLEM(
            symbols,
            "%s or its debug file was overwritten while it was being named, so "
            "some of its code shows as addresses; replace files by renaming, as install does.",
            symbols->path);
    return false;
}

bool symbols_read(struct symbols *symbols, void (*read)(struct symbols *symbols, void *argument),
                  void *argument)
{
    return read_safely((struct reading){symbols, read, argument, true});
}

bool symbols_read_table(struct symbols *symbols,
                        void (*read)(struct symbols *symbols, void *argument), void *argument)
{
    return read_safely((struct reading){symbols, read, argument, false});
}

static void name_by_address(struct symbols *symbols, uint64_t start, struct source_line *line)
{
    char name[NAME_MAX + 32];
    snprintf(name, sizeof name, "%s+0x%" PRIx64, path_basename(symbols->path), start);
    line->function = intern_copy(&symbols->text, name);
    line->function_address = start;
    line->roles = ROLE_UNNAMED;
}

struct code_query {
    uint64_t address;
    struct source_line *lines;
    size_t count;
};

static void read_code(struct symbols *symbols, void *argument)
{
    struct code_query *query = argument;
    query->lines[0] = (struct source_line){0};
    query->count = max_u64(source_lines_find(symbols, query->address, query->lines), 1);
    struct source_line *outermost = &query->lines[query->count - 1];
    /* The symbol's name is the better one: it is qualified, and the alias that callers use. */
    const struct symbol *symbol = function_symbol_at(symbols, query->address);
    if (symbol) {
        /* Unless it is Crystal's, which the linker may have cut and DWARF has completed. */
        if (!strchr("*~", *symbol->name) || !outermost->function ||
            !starts_with(outermost->function, symbol->name))
            name_from_symbol(symbols, symbol->name, outermost);
        outermost->function_address = symbol->start;
        if (!outermost->function_file)
            outermost->unit = interned_text(&symbols->text, symbol->unit);
    } else if (!outermost->function && !name_stub(symbols, query->address, outermost)) {
        name_by_address(symbols, function_start(symbols, query->address), outermost);
    }
}

size_t symbols_find_code(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH])
{
    struct code_query query = {address, lines, 0};
    if (symbols_read(symbols, read_code, &query))
        return query.count;
    lines[0] = (struct source_line){0};
    name_by_address(symbols, address, &lines[0]);
    return 1;
}

struct variable_query {
    uint64_t address, start;
    const char *name;
};

static void read_variable(struct symbols *symbols, void *argument)
{
    struct variable_query *query = argument;
    const struct symbol *symbol = variable_symbol_at(symbols, query->address);
    query->name = symbol ? variable_name(symbols, symbol->name) : NULL;
    query->start = symbol ? symbol->start : 0;
}

const char *symbols_find_variable(struct symbols *symbols, uint64_t address, uint64_t *offset)
{
    struct variable_query query = {.address = address};
    if (!symbols_read(symbols, read_variable, &query) || !query.name)
        return NULL;
    *offset = address - query.start;
    return query.name;
}
