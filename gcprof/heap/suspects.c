#include "gcprof/heap/suspects.h"

#include "gcprof/heap/holders.h"
#include "gcprof/heap/index.h"
#include "gcprof/heap/objects.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/pointers.h"
#include "gcprof/heap/root_scan.h"
#include "gcprof/heap/word_map.h"
#include "include/rtprof/plugin.h"

struct lead {
    struct rtprof_suspect suspect;
    const struct lead *next; /* with the same blame */
};

/* Each array has room for every object, but only what is used takes memory. */
static struct {
    const struct roots *roots;
    uint8_t *is_reached; /* without passing a suspect */
    uintptr_t *pending;
    struct lead *leads;
    size_t pending_count, lead_count;
} search;

void suspects_prepare(const struct roots *roots)
{
    search.roots = roots;
}

static void reach(uintptr_t slot, uintptr_t word, bool is_in_stack)
{
    (void)slot;
    int64_t edge = pointers_follow(word, is_in_stack);
    if (edge == NO_EDGE || search.is_reached[edge_target((uint32_t)edge)])
        return;
    search.is_reached[edge_target((uint32_t)edge)] = true;
    search.pending[search.pending_count++] = word;
}

static void reach_if_root(const struct rtprof_object *object)
{
    if (object->kind == RTPROF_KIND_UNCOLLECTABLE)
        reach(0, (uintptr_t)object->start, false);
}

static void reach_all(rtprof_suspect_finder *find)
{
    for (size_t i = 0; i < search.roots->count; i++)
        root_scan_words(&search.roots->ranges[i], reach);
    rtprof_heap_each(reach_if_root);
    struct rtprof_object object;
    while (search.pending_count &&
           rtprof_object_find((void *)search.pending[--search.pending_count], &object)) {
        struct rtprof_suspect suspect;
        if (object.kind == RTPROF_KIND_ATOMIC)
            continue;
        if (find(&object, &suspect) && suspect.identity)
            search.leads[search.lead_count++].suspect = suspect;
        else
            suspect.slot = NULL;
        const uintptr_t *words = object.start;
        for (size_t i = 0; i < object.size / sizeof *words; i++)
            if (&words[i] != suspect.slot)
                reach(0, words[i], false);
    }
}

/* From each identity to a list of leads. Those with one target stay together, since otherwise none
 * of them would retain it. */
static struct word_map gather_guilty(void)
{
    struct word_map blame_by_target = {0}, lists = {0};
    for (struct lead *lead = search.leads; lead < search.leads + search.lead_count; lead++) {
        int64_t edge = pointers_follow(*(const uintptr_t *)lead->suspect.slot, false);
        if (edge == NO_EDGE || search.is_reached[edge_target((uint32_t)edge)])
            continue;
        uintptr_t target = edge_target((uint32_t)edge) + 1;
        if (!word_map_get(&blame_by_target, target))
            word_map_put(&blame_by_target, target, (uintptr_t)lead->suspect.identity);
        uintptr_t identity = word_map_get(&blame_by_target, target);
        lead->next = (const struct lead *)word_map_get(&lists, identity);
        word_map_put(&lists, identity, (uintptr_t)lead);
    }
    return lists;
}

void rtprof_heap_name_suspects(rtprof_suspect_finder *find,
                               struct rtprof_holder (*describe)(const void *identity))
{
    if (!objects_index())
        return;
    size_t most = objects_index()->objects + 1;
    search.is_reached = child_map(most);
    search.pending = child_map(most * sizeof *search.pending);
    search.leads = child_map(most * sizeof *search.leads);
    search.lead_count = 0;
    reach_all(find);
    struct word_map lists = gather_guilty();
    for (const struct word_entry *list = lists.entries; list < lists.entries + lists.capacity;
         list++) {
        if (!list->value)
            continue;
        struct rtprof_holder holder = describe((const void *)list->key);
        holders_begin_slots(&holder);
        for (const struct lead *lead = (const void *)list->value; lead; lead = lead->next) {
            int64_t edge = pointers_take_slot((uintptr_t)lead->suspect.slot);
            if (edge != NO_EDGE)
                output_root_pointer(0, (uint32_t)edge);
        }
    }
}
