#include "languages/nix/handler/objects.h"

#include "base/common.h"
#include "languages/nix/handler/state.h"

enum {
    GRANULE_BYTES = 16,
    /* A value of three words begins with its tag. */
    TAG_OF_THUNK = 10,
    LAST_TAG = 17,
    /* One of two words has it in the low bits of both. */
    LOW_BITS = 7,
    LOW_TAG_OF_PAIR = 5,
    LOW_TAG_OF_THUNK = 3,
    MOST_LAYERS = 8,
};

static bool has_low_tags(void)
{
    return nix.layout.value_bytes == 2 * sizeof(uintptr_t);
}

static bool has_size_of_value(const struct rtprof_object *object)
{
    return object->kind == RTPROF_KIND_NORMAL &&
           object->size == round_up(nix.layout.value_bytes, GRANULE_BYTES);
}

static bool is_value(const struct rtprof_object *object)
{
    uint32_t tag = *(const uint32_t *)object->start;
    return has_size_of_value(object) && (has_low_tags() ? tag & LOW_BITS : tag - 1 < LAST_TAG);
}

static bool is_set(const struct rtprof_object *object)
{
    const uint32_t *counts = object->start;
    if (nix.layout.has_indices && counts[3] - 1 < MOST_LAYERS)
        return 24 + 16 * (size_t)counts[1] <= object->size;
    size_t count = counts[nix.layout.has_indices ? 1 : 2];
    size_t capacity = counts[nix.layout.has_indices ? 2 : 3];
    size_t bytes = 16 + capacity * (nix.layout.has_indices ? 16 : 24);
    return capacity && count <= capacity && bytes <= object->size && object->size < 2 * bytes;
}

/* An environment begins with the one around it, a list with a value, and the context of a string
 * with text. Constants lie outside the heap. */
const char *nix_object_type(const void *start, size_t size)
{
    (void)size;
    struct rtprof_object object, first;
    if (!nix.layout.value_bytes || !rtprof_object_find(start, &object))
        return NULL;
    if (object.kind != RTPROF_KIND_NORMAL)
        return object.kind == RTPROF_KIND_ATOMIC ? "string" : NULL;
    if (is_value(&object))
        return "value";
    if (is_set(&object))
        return "attribute set";
    const void *pointer = *(const void *const *)start;
    if (!rtprof_object_find(pointer, &first))
        return pointer ? "list" : NULL;
    if (first.kind == RTPROF_KIND_ATOMIC)
        return "string";
    bool is_being_made = has_size_of_value(&first) && !word_at((uintptr_t)first.start);
    return is_value(&first) || is_being_made ? "list" : "environment";
}

bool nix_object_is_thunk(const struct rtprof_object *object, struct rtprof_suspect *thunk)
{
    const uintptr_t *words = object->start;
    if (!is_value(object))
        return false;
    if (has_low_tags()) {
        *thunk = (struct rtprof_suspect){&words[0], (void *)(words[1] & ~(uintptr_t)LOW_BITS)};
        return (words[0] & LOW_BITS) == LOW_TAG_OF_PAIR &&
               (words[1] & LOW_BITS) == LOW_TAG_OF_THUNK;
    }
    *thunk = (struct rtprof_suspect){&words[1], (void *)words[2]};
    return (uint32_t)words[0] == TAG_OF_THUNK;
}
