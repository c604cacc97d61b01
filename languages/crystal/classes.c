#include "languages/crystal/classes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/common.h"
#include "languages/crystal/handler/state.h"

typedef ARRAY(struct crystal_class) class_list;

/* Those at odd places give memory without pointers. */
static const char *const allocators[] = {"__crystal_malloc64", "__crystal_malloc_atomic64",
                                         "GC_malloc", "GC_malloc_atomic"};

/* They come in the order of their code. */
static bool find_allocations(const struct program *program, class_list *classes)
{
    struct rtprof_symbol symbols[COUNT_OF(allocators)];
    uintptr_t targets[COUNT_OF(allocators)];
    for (size_t i = 0; i < COUNT_OF(allocators); i++) {
        targets[i] = program_stub(program, allocators[i]);
        symbols[i] = (struct rtprof_symbol){.name = targets[i] ? NULL : allocators[i]};
    }
    rtprof_find_symbols(NULL, symbols, COUNT_OF(symbols));
    for (size_t i = 0; i < COUNT_OF(allocators); i++)
        targets[i] = targets[i] ? targets[i] : (uintptr_t)symbols[i].address;
    uintptr_t at = program->text.code_start;
    for (int which;
         (which = allocations_next_call(&program->text, &at, targets, COUNT_OF(targets))) >= 0;) {
        struct tagged_allocation found;
        if (!allocations_follow(&program->text, at, &found) || found.tag <= STRING_TYPE_ID ||
            found.tag >= MAX_TYPE_ID)
            continue;
        struct crystal_class class = {.id = found.tag,
                                      .size_bytes = found.size_bytes,
                                      .is_atomic = which % 2,
                                      .is_returned = found.is_returned,
                                      .store = found.store};
        if (!ARRAY_PUSH(classes, class))
            return false;
    }
    return true;
}

/* Of `*Circle::new:Circle`, the length of `Circle`; 0 for another method. An inherited or generic
 * one has only its class here, since linkers take what follows "@" for the symbol's version. */
static size_t constructed_length(const char *symbol)
{
    const char *class = symbol + 1, *end = class;
    if (*symbol != '*' || !isupper((unsigned char)*class) || strchr(class, '#'))
        return 0;
    while ((end = strstr(end, "::")) && isupper((unsigned char)end[2]))
        end += 2;
    if (!end)
        return strlen(class);
    bool is_new = strncmp(end, "::new", 5) == 0 || strncmp(end, "::allocate:", 11) == 0;
    return is_new ? (size_t)(end - class) : 0;
}

static int compare_stores(const void *a, const void *b)
{
    return COMPARE(((const struct crystal_class *)a)->store,
                   ((const struct crystal_class *)b)->store);
}

/* A method that yields is copied into its caller, so a constructor may allocate other objects
 * beside the one that it returns. */
static void name_by_symbols(const struct program *program, class_list *classes)
{
    ARRAY_SORT(classes, compare_stores);
    for (size_t i = 0; i < program->symbol_count; i++) {
        const ElfW(Sym) *symbol = &program->symbols[i];
        const char *text = program->names + symbol->st_name;
        size_t length = constructed_length(text), first, end;
        uintptr_t start = program->bias + symbol->st_value;
        if (!length)
            continue;
        PARTITION_POINT(first, classes->count, classes->items[first].store < start);
        PARTITION_POINT(end, classes->count, classes->items[end].store < start + symbol->st_size);
        char name[HOST_NAME_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)length, text + 1);
        for (struct crystal_class *class = classes->items + first; first < end; first++, class ++)
            class->name = class->is_returned ? rtprof_keep_text(name) : NULL;
    }
}

/* Among those with one id, the named come first. */
static int compare_classes(const void *left, const void *right)
{
    const struct crystal_class *a = left, *b = right;
    int order = COMPARE(a->id, b->id);
    order = order ? order : COMPARE(!a->name, !b->name);
    order = order ? order : COMPARE(a->is_atomic, b->is_atomic);
    order = order ? order : COMPARE(a->size_bytes, b->size_bytes);
    return order ? order : COMPARE(a->store, b->store);
}

static void keep_distinct(class_list *classes)
{
    size_t kept = 0;
    ARRAY_SORT(classes, compare_classes);
    ARRAY_EACH(class, classes) {
        const struct crystal_class *last = kept ? &classes->items[kept - 1] : NULL;
        bool is_known = last && last->id == class->id &&
                        (last->name || (last->is_atomic == class->is_atomic &&
                                        last->size_bytes == class->size_bytes));
        if (!is_known && (class->name || class->size_bytes))
            classes->items[kept++] = *class;
    }
    classes->count = kept;
}

static bool is_instance(const struct crystal_class *class, const char *generic)
{
    return class->name && strncmp(class->name, generic, strlen(generic)) == 0;
}

/* Without names only arrays are known: the compiler numbers them right after String, and then the
 * hashes, which every program has. */
static void mark_collections(class_list *classes)
{
    const uint32_t array_bytes = 24, hash_bytes = 56;
    bool is_past_arrays = false;
    ARRAY_EACH(class, classes) {
        is_past_arrays |= !class->is_atomic && class->size_bytes >= hash_bytes;
        bool is_array =
            class->name ? is_instance(class, "Array(") || is_instance(class, "Deque(")
                        : !is_past_arrays && !class->is_atomic && class->size_bytes == array_bytes;
        class->buffer_words = is_array ? 1 << 2 : is_instance(class, "Hash(") ? 1 << 1 | 1 << 2 : 0;
    }
}

bool classes_find(const struct program *program)
{
    class_list classes = {0};
    bool ok = find_allocations(program, &classes);
    name_by_symbols(program, &classes);
    keep_distinct(&classes);
    mark_collections(&classes);
    ARRAY_EACH(class, &classes) {
        char name[64];
        snprintf(name, sizeof name, "?%" PRIu32 "@%#" PRIxPTR, class->id, class->store);
        class->name = class->name ? class->name : rtprof_keep_text(name);
        ok = ok && class->name;
    }
    crystal.classes = classes.items;
    crystal.class_count = ok ? classes.count : 0;
    return ok;
}
