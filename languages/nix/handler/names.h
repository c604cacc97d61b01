/* What frames are called. docs/nix.md has the table. */
#ifndef LANGUAGES_NIX_HANDLER_NAMES_H
#define LANGUAGES_NIX_HANDLER_NAMES_H

#include "languages/nix/handler/scopes.h"
#include "languages/nix/handler/source.h"

struct description {
    char name[HOST_NAME_BYTES];
    struct place place; /* of the node itself */
    uint32_t start;     /* like `place.at`, for the function or binding that gives the name */
};

/* False when Nix's tables cannot be read at this moment. */
bool names_describe(const struct reader *reader, scope_id id, struct description *description);
/* For the node of any thunk, also one that is too slight to be a frame. */
bool names_describe_thunk(uintptr_t node, struct description *description);
/* Adds the file and the line, unless that is 0, to the name. */
void names_add_position(struct description *description, uint32_t line);

/* These return 0 when they fail. */
rtprof_frame names_frame_of_node(const struct reader *reader, uintptr_t node);
rtprof_frame names_frame_of_parser(const struct reader *reader, struct range parser_frame);
rtprof_frame names_frame_of_builtin(unsigned trampoline);

#endif
