/* Interns what samples refer to, and writes each definition before its first use in a file.
 *
 * A place is a named code address, and lasts as long as the recorder. The ids of stacks and of
 * everything written belong to the current file. When memory runs out the writer fails, and these
 * return 0. */
#ifndef RECORDER_FILE_CATALOG_H
#define RECORDER_FILE_CATALOG_H

#include <errno.h>

#include "base/intern.h"
#include "formats/writer.h"
#include "symbols/symbols.h"

struct catalog_stack {
    uint32_t parent, place;
    uint32_t first_child; /* most stacks have no other, and only the others are in `stack_ids` */
};

typedef ARRAY(struct catalog_stack) catalog_stacks;

struct catalog {
    struct writer *writer;
    struct intern_table text, modules, functions, places;
    /* Of the current file. */
    struct map written; /* record type and catalog id, to file id */
    uint32_t last_ids[RECORD_CONTEXT + 1];
    catalog_stacks stacks; /* id - 1 */
    struct map stack_ids;
};

void catalog_free(struct catalog *catalog);
/* Forgets what was written. The caller gets the old stacks, to carry some over and then free. */
catalog_stacks catalog_begin_file(struct catalog *catalog);
/* Notes that memory ran out if `ok` is false, and returns it. */
static inline bool catalog_check(struct catalog *catalog, bool ok)
{
    if (!ok && !catalog->writer->failure)
        catalog->writer->failure = ENOMEM;
    return ok;
}

uint32_t catalog_text(struct catalog *catalog, const char *text);
uint32_t catalog_module(struct catalog *catalog, const char *path, const char *build_id,
                        bool is_program);
/* `module` may be 0. Lines are innermost first. */
uint32_t catalog_place(struct catalog *catalog, uint32_t module, uint64_t address,
                       const struct source_line *lines, size_t line_count);

/* The outermost function at a place. */
struct source_line catalog_function_at(const struct catalog *catalog, uint32_t place);

/* These return ids in the file, and may write: never call them inside a record. */
uint32_t catalog_write_text(struct catalog *catalog, uint32_t text);
uint32_t catalog_write_place(struct catalog *catalog, uint32_t place);
uint32_t catalog_write_stack(struct catalog *catalog, uint32_t parent, uint32_t place);
uint32_t catalog_next_id(struct catalog *catalog, enum record_type type);

#endif
