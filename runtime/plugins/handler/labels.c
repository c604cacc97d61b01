#include "runtime/plugins/handler/labels.h"

#include <string.h>

#include "include/rtprof.h"
#include "runtime/handler/definitions.h"
#include "runtime/handler/send.h"
#include "runtime/plugins/handler/name_slots.h"

enum {
    MOST_SETS = 1 << 14,
    FIRST_ID = 1 << 30, /* clear of those that rtprof_label_set gives out */
};

static _Atomic uint32_t set_count;

static uint32_t find_or_define(uint32_t base, const char *key, const char *value, bool may_define)
{
    struct name_slot *slot = name_slot_find(~(uint64_t)base, key, value, may_define);
    if (!slot || slot->id)
        return slot ? (uint32_t)slot->id : 0;
    struct labels_message head = {.id = FIRST_ID + set_count++, .count = 1, .base = base};
    const struct ring_part parts[] = {{&head, sizeof head},
                                      {key, strnlen(key, RTPROF_MAX_LABEL_BYTES)},
                                      {"", 1},
                                      {value, strnlen(value, RTPROF_MAX_LABEL_BYTES)},
                                      {"", 1}};
    if (definitions_add(MESSAGE_LABELS, parts, COUNT_OF(parts)))
        slot->id = head.id;
    return (uint32_t)slot->id;
}

uint32_t labels_with(uint32_t base, const char *key, const char *value)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    uint32_t id = find_or_define(base, key, value, set_count < MOST_SETS);
    if (!id && !atomic_flag_test_and_set(&has_warned))
        agent_warn("The language gave too many distinct labels, such as names of fibers, so later "
                   "ones show as [other]; use names that repeat.");
    id = id ? id : find_or_define(base, key, "[other]", set_count < 2 * MOST_SETS);
    return id ? id : base;
}
