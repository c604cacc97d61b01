#include "runtime/context/texts.h"

#include <string.h>

#include "base/intern.h"
#include "formats/schema.h"
#include "runtime/context/handler/context.h"
#include "runtime/context/threads.h"
#include "runtime/handler/definitions.h"

enum {
    ENTRY_OVERHEAD_BYTES = 64,
    USUAL_BYTES = 16 << 20,
    RESERVE_BYTES = 1 << 20,
};

struct texts {
    struct intern_table table;
    ARRAY(uint32_t) definitions; /* by id - 1; what samples call the entry, or 0 */
    size_t used_bytes;
};

static struct texts label_sets, names;

/* As a definition, which a full ring cannot lose and later recordings get too. */
static void warn_once_full(void)
{
    static const char text[] = "There were too many distinct labels or annotations, so later ones "
                               "show as " OVERFLOW_TEXT "; use values that repeat.";
    static bool has_warned;
    if (!has_warned)
        definitions_add(MESSAGE_WARNING, &(struct ring_part){text, sizeof text}, 1);
    has_warned = true;
}

/* The id of the text in the table, or 0. A new entry has no definition yet. */
static uint32_t find_or_add(struct texts *texts, const char *text, size_t size, enum text_room room)
{
    uint32_t id = intern_find(&texts->table, text, size);
    if (id)
        return id;
    if (texts->used_bytes >= USUAL_BYTES + (room == ROOM_RESERVE ? RESERVE_BYTES : 0) ||
        !ARRAY_RESERVE(&texts->definitions, texts->definitions.count + 1) ||
        !intern_bytes(&texts->table, text, size, &id)) {
        warn_once_full();
        return 0;
    }
    texts->used_bytes += size + ENTRY_OVERHEAD_BYTES;
    texts->definitions.items[texts->definitions.count++] = 0;
    return id;
}

static uint32_t define_labels(uint32_t id, uint32_t count, const struct label_set *labels)
{
    struct labels_message head = {.id = id, .count = count};
    const struct ring_part parts[] = {{&head, sizeof head}, {labels->text, labels->size}};
    return definitions_add(MESSAGE_LABELS, parts, COUNT_OF(parts)) ? id : 0;
}

bool context_define_labels(struct label_set *labels, uint32_t count, enum text_room room)
{
    context_lock();
    uint32_t id = find_or_add(&label_sets, labels->text, labels->size, room);
    if (id) {
        uint32_t *definition = &label_sets.definitions.items[id - 1];
        if (!*definition)
            *definition = define_labels(id, count, labels);
        labels->text = interned_text(&label_sets.table, id);
        id = *definition;
    }
    context_unlock();
    labels->id = id;
    return id != 0;
}

uint32_t context_define_name(const char *name, enum text_room room)
{
    context_lock();
    uint32_t id = find_or_add(&names, name, strlen(name), room);
    if (id) {
        uint32_t *definition = &names.definitions.items[id - 1];
        if (!*definition)
            *definition = definitions_add_name(name, NULL, 0, ROLE_MARKER);
        id = *definition;
    }
    context_unlock();
    return id;
}
