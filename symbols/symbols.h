/* Names, files, lines and inlined functions for the addresses in one ELF file. Addresses are the
 * file's own, without the load bias. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_INLINE_DEPTH = 64,
    BUILD_ID_TEXT_SIZE = 65
};

/* One function at one address. Text may be NULL when it is unknown. */
struct source_line {
    const char *function;
    const char *function_file;
    uint32_t function_line;
    uint32_t roles;            /* enum function_role */
    uint64_t function_address; /* 0 when inlined */
    const char *file;
    uint32_t line;
};

struct symbols;

/* Takes `fd`, and reads nothing until the first lookup. A separate debug file is sought in the
 * usual places; of a system library's, only the symbols are read. `debug_directory` is borrowed,
 * may be NULL, and is for DWARF that several files share. NULL when memory ran out. */
struct symbols *symbols_open(int fd, const char *path, const char *debug_directory);
void symbols_close(struct symbols *symbols);

/* Fills `lines`, innermost first, and returns how many: at least one. Code without a symbol is
 * named by the module and the start of its function. The text lives until symbols_close. */
size_t symbols_find_code(struct symbols *symbols, uint64_t address,
                         struct source_line lines[MAX_INLINE_DEPTH]);

/* The variable that holds `address`, or NULL. */
const char *symbols_find_variable(struct symbols *symbols, uint64_t address, uint64_t *offset);

/* debug_files.c: in hex; empty when the file has none. */
void build_id_of_file(int fd, char text[BUILD_ID_TEXT_SIZE]);
void build_id_format(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE]);

#endif
