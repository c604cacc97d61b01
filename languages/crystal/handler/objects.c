#include "languages/crystal/handler/objects.h"

#include "languages/crystal/handler/state.h"

/* The collector adds a byte, and rounds up to a granule or, for larger objects, to a size class. It
 * does so twice when it has no whole block for a thread's free list. */
static bool has_size_of(const struct rtprof_object *object, const struct crystal_class *class)
{
    const size_t granule_bytes = 16, most_exact_bytes = 352;
    size_t slack = class->size_bytes < most_exact_bytes ? 2 * granule_bytes : class->size_bytes;
    return !class->size_bytes || object->size - class->size_bytes <= slack;
}

static const struct crystal_class *class_of(const struct rtprof_object *object)
{
    uint32_t id = *(const uint32_t *)object->start;
    size_t low = 0;
    for (size_t high = id < MAX_TYPE_ID ? crystal.class_count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (crystal.classes[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < crystal.class_count && crystal.classes[low].id == id; low++) {
        const struct crystal_class *class = &crystal.classes[low];
        if (class->is_atomic == (object->kind == RTPROF_KIND_ATOMIC) && has_size_of(object, class))
            return class;
    }
    return NULL;
}

/* The number of characters is 0 until somebody asks for it. */
static bool is_string(const struct rtprof_object *object)
{
    const struct crystal_string *string = object->start;
    return object->kind == RTPROF_KIND_ATOMIC && object->size > sizeof *string &&
           string->type_id == STRING_TYPE_ID &&
           string->byte_count < object->size - sizeof *string &&
           string->character_count <= string->byte_count &&
           !((const char *)(string + 1))[string->byte_count];
}

const char *crystal_object_type(const void *object, size_t size)
{
    struct rtprof_object found;
    (void)size;
    if (!rtprof_object_find(object, &found) || found.start != object)
        return NULL;
    const struct crystal_class *class = class_of(&found);
    return class ? class->name : is_string(&found) ? "String" : NULL;
}

static void type_buffers_of(const struct rtprof_object *object)
{
    const struct crystal_class *class = class_of(object);
    const void *const *words = object->start;
    for (size_t i = 0; class && class->buffer_words >> i && i < object->size / sizeof *words; i++)
        if (class->buffer_words >> i & 1)
            rtprof_heap_set_type(words[i], NULL);
}

void crystal_type_buffers(void)
{
    rtprof_heap_each(type_buffers_of);
}
