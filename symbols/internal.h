/* Shared by the files of this folder, and by symbols/basic_blocks.c. */
#ifndef SYMBOLS_INTERNAL_H
#define SYMBOLS_INTERNAL_H

#include <elfutils/libdwfl.h>

#include "base/eh_frame_header.h"
#include "base/intern.h"
#include "symbols/symbols.h"

struct symbol {
    uint64_t start, size;
    const char *name;
    int binding;
};

typedef ARRAY(struct symbol) symbol_list;

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct symbols {
    int fd; /* the module's to close, once there is one */
    const char *path;
    const char *debug_directory;
    bool is_loaded;
    Dwfl_Callbacks callbacks;
    Dwfl *session;
    Dwfl_Module *module;
    symbol_list functions, variables;
    const struct eh_frame_entry *unwind_table;
    size_t unwind_count;
    uint64_t unwind_base; /* the address of the table's header */
    ARRAY(struct unit_range) units;
    Dwarf_Addr dwarf_bias;
    struct intern_table text;
};

/* symbols.c */
/* Reads the file, unless that has been done. */
void symbols_load(struct symbols *symbols);

/* symbol_table.c */
void symbol_table_load(struct symbols *symbols);
const struct symbol *symbol_find(const symbol_list *list, uint64_t address);
/* The start of the function around `address` by the unwind tables, or `address` itself. */
uint64_t function_start(const struct symbols *symbols, uint64_t address);
/* Demangled, and without the compiler's suffixes and the symbol's version. */
const char *readable_name(struct symbols *symbols, const char *name);

/* source_lines.c */
void source_lines_load(struct symbols *symbols);
/* The compilation unit that holds `address`, or NULL. */
Dwarf_Die *source_lines_unit_at(struct symbols *symbols, uint64_t address);
/* 0 when there is no debug information for the address. */
size_t source_lines_find(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH]);

#endif
