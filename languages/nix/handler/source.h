/* Symbols and positions, read straight from Nix's tables. Asking Nix would allocate, count as a
 * call, and might throw. */
#ifndef LANGUAGES_NIX_HANDLER_SOURCE_H
#define LANGUAGES_NIX_HANDLER_SOURCE_H

#include "languages/nix/handler/state.h"

enum {
    PATH_BYTES = 1000
};

/* One evaluator's tables. */
struct tables {
    struct reader reader;
    uintptr_t state;
};

struct place {
    char file[PATH_BYTES];
    bool is_builtin; /* Nix carries the file within itself */
    /* If this is not 0, `at` is an offset into a file of that size. Else it is a line, or 0. */
    uint32_t file_bytes;
    uint32_t at;
};

/* The symbol with this index, if the table at `chunks` has this format. */
bool source_symbol_in(struct reader *reader, uintptr_t chunks, const struct symbol_format *format,
                      uint32_t index, char name[HOST_NAME_BYTES]);
/* These two take the address of a field. They fail when it is not set. */
bool source_symbol(struct tables *tables, uintptr_t field, char name[HOST_NAME_BYTES]);
bool source_place(struct tables *tables, uintptr_t field, struct place *place);
/* Where the node is written, or the first part of it that knows. */
bool source_place_of_node(struct tables *tables, uintptr_t node, struct place *place);

/* The number of line feeds. */
uint32_t source_count_lines(const char *text, size_t size);

/* Whether this is the header of the map of all that has been parsed. */
bool source_is_origins(struct reader *reader, uintptr_t header);
/* The file that is being parsed, given the frame of EvalState::parse. */
bool source_being_parsed(struct tables *tables, struct range frame, struct place *place);

#endif
