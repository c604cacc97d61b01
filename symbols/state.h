/* What has been read of one ELF file. Private to this folder. */
#ifndef SYMBOLS_STATE_H
#define SYMBOLS_STATE_H

#include <elfutils/libdwfl.h>

#include "base/eh_frame_header.h"
#include "base/intern.h"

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

#endif
