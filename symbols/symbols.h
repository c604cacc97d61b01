/* Names, files, lines and inlined functions for the addresses in one ELF file. Addresses are the
 * file's own, without the load bias. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "symbols/build_id.h"
#include "symbols/source_line.h"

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

/* Whether its file is missing, or has been overwritten since it was opened. */
bool symbols_are_lost(struct symbols *symbols);
/* A sentence on why names or lines are missing, once; otherwise NULL. */
const char *symbols_take_problem(struct symbols *symbols);

/* Every lookup goes through this. False when the file could not be read, or changed meanwhile: then
 * whatever `read` found must be dropped. */
bool symbols_read(struct symbols *symbols, void (*read)(struct symbols *symbols, void *argument),
                  void *argument);
/* The same without DWARF, for when the program is waiting. */
bool symbols_read_table(struct symbols *symbols,
                        void (*read)(struct symbols *symbols, void *argument), void *argument);

#endif
