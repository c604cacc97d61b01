/* What has been read of one ELF file. Private to this folder. */
#ifndef SYMBOLS_STATE_H
#define SYMBOLS_STATE_H

#include <elfutils/libdwfl.h>

#include "base/eh_frame_header.h"
#include "base/error.h"
#include "base/intern.h"
#include "symbols/mapped_file.h"
#include "symbols/source_line.h"

struct symbol {
    uint64_t start, size;
    const char *name;
    uint32_t unit; /* of a local one, as an id in `text` */
    bool is_local;
};

typedef ARRAY(struct symbol) symbol_list;

struct unit_range {
    uint64_t start, end;
    Dwarf_Die root;
};

struct symbols {
    struct mapped_file file, debug_file;
    const char *path;
    const char *debug_directory;
    bool is_loaded, has_tried_lines;
    bool is_spoilt; /* a file has changed under libdw, which must not touch it again */
    struct error problem;
    bool has_told_problem;
    Dwfl_Callbacks callbacks;
    Dwfl *session;
    Dwfl_Module *module;

    symbol_list functions, variables;
    bool has_variables;
    const struct eh_frame_entry *unwind_table;
    size_t unwind_count;
    uint64_t unwind_base; /* the address of the table's header */

    Dwarf_Addr dwarf_bias;
    ARRAY(struct unit_range) unit_ranges;
    ARRAY(struct unit *) units; /* those that have been needed */
    struct map units_by_handle;
    struct map entries_by_origin; /* from a function's DIE to the address of its own code */
    struct dwarf_package *package;

    /* What is costly to work out, by the address of what it was made from. */
    struct map readable_names, full_paths, descriptions_by_origin;
    ARRAY(struct source_line) descriptions;
    struct intern_table text;
};

static inline unsigned elf_machine(Elf *elf)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) ? header.e_machine : EM_NONE;
}

/* Keeps the first problem, as a sentence for the user. */
#define NOTE_PROBLEM(symbols, ...)                                                                 \
    (*(symbols)->problem.message ? (void)0 : error_format(&(symbols)->problem, __VA_ARGS__))

#endif
