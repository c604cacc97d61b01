/* The one string table: equal byte strings get equal, dense ids. Id 0 is the empty string. It also
 * interns small structs, as keys too wide for a map. A zeroed table is empty. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/array.h"
#include "base/map.h"

struct interned {
    char *bytes; /* with a closing NUL; stays put until the table is freed */
    size_t size;
};

struct intern_table {
    ARRAY(struct interned) entries; /* id - 1 */
    struct map by_hash;
};

/* 0 when the bytes are not in the table. */
uint32_t intern_find(const struct intern_table *table, const void *bytes, size_t size);

/* These return false when memory ran out. NULL text counts as empty. */
bool intern_bytes(struct intern_table *table, const void *bytes, size_t size, uint32_t *id);
bool intern_text(struct intern_table *table, const char *text, uint32_t *id);
/* The table's own copy of `text`, or NULL. */
const char *intern_copy(struct intern_table *table, const char *text);

const char *interned_text(const struct intern_table *table, uint32_t id);
void intern_table_free(struct intern_table *table);

#endif
