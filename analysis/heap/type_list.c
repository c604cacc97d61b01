#include "analysis/heap/type_list.h"

#include <ctype.h>
#include <string.h>

#include "analysis/model/phrase.h"
#include "analysis/model/size_classes.h"

static const char data_suffix[] = " data";

static uint32_t add(struct type_list *list, struct profile *profile, const char *text,
                    enum type_source source, uint32_t owner)
{
    const char *key = profile_text(profile, text, strlen(text));
    if (!key || (!list->entries.count &&
                 !ARRAY_PUSH(&list->entries, (struct object_type){.key = "", .name = ""})))
        return 0;
    uint32_t type = (uint32_t)map_get(&list->by_key, (uintptr_t)key);
    if (type)
        return type;
    type = (uint32_t)list->entries.count;
    return ARRAY_PUSH(&list->entries, (struct object_type){key, key, source, owner}) &&
                   map_put(&list->by_key, (uintptr_t)key, type)
               ? type
               : 0;
}

static uint32_t add_plain(struct type_list *list, struct profile *profile, const char *key)
{
    bool is_number = key[0] == '?' && key[1] && !key[1 + strspn(key + 1, "0123456789")];
    bool is_class = key[0] == '?' && isupper((unsigned char)key[1]);
    uint32_t type =
        add(list, profile, key, is_number || is_class ? TYPE_GUESSED : TYPE_RECORDED, 0);
    if (type && is_class)
        list->entries.items[type].name = list->entries.items[type].key + 1;
    return type;
}

uint32_t type_list_add(struct type_list *list, struct profile *profile, const char *key)
{
    size_t length = strlen(key);
    if (!ends_with(key, data_suffix) || length == strlen(data_suffix))
        return add_plain(list, profile, key);
    uint32_t owner =
        add_plain(list, profile, phrase_of("%.*s", (int)(length - strlen(data_suffix)), key).text);
    return owner ? type_list_add_data(list, profile, owner) : 0;
}

uint32_t type_list_add_data(struct type_list *list, struct profile *profile, uint32_t owner)
{
    struct object_type type = list->entries.items[owner];
    return type.owner ? owner
                      : add(list, profile, phrase_of("%s%s", type.key, data_suffix).text,
                            type.source, owner);
}

uint32_t type_list_add_size(struct type_list *list, struct profile *profile, uint32_t size_class)
{
    return add(list, profile, size_class_name(size_class).text, TYPE_BY_SIZE, 0);
}

uint32_t type_list_add_collector(struct type_list *list, struct profile *profile)
{
    return add(list, profile, "[collector]", TYPE_COLLECTOR, 0);
}

bool type_list_add_contexts(struct type_list *list, struct profile *profile)
{
    ARRAY_EACH(context, &profile->contexts) {
        const char *key = context_object_type(context);
        uint32_t type = key ? type_list_add(list, profile, key)
                        : context->size_class
                            ? type_list_add_size(list, profile, context->size_class)
                            : 0;
        if ((!type && (key || context->size_class)) || !ARRAY_PUSH(&list->by_context, type))
            return false;
    }
    return true;
}

uint32_t type_of_weight(const struct type_list *list, const struct weight *weight)
{
    uint32_t data = (uint32_t)map_get(&list->by_stack, weight->stack);
    return data || weight->context >= list->by_context.count
               ? data
               : list->by_context.items[weight->context];
}

bool *types_matching(const struct type_list *list, const struct pattern *pattern)
{
    bool *matches = calloc(list->entries.count + 1, sizeof *matches);
    for (size_t type = 1; matches && type < list->entries.count; type++)
        matches[type] = pattern_matches(pattern, list->entries.items[type].name);
    return matches;
}

const char *type_identity(const struct object_type *type)
{
    return type->source == TYPE_BY_SIZE ? type->key : type->name;
}

void type_list_free(struct type_list *list)
{
    ARRAY_FREE(&list->entries);
    ARRAY_FREE(&list->by_context);
    map_free(&list->by_key);
    map_free(&list->by_stack);
}
