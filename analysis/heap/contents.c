#include "analysis/heap/contents.h"

static struct type_share *share_of(struct contents *contents, uint32_t type)
{
    size_t place = contents->latest_type;
    if (!place || contents->types.items[place - 1].type != type)
        place = map_get(&contents->type_places, type);
    if (!place) {
        if (!ARRAY_PUSH(&contents->types, (struct type_share){.type = type}) ||
            !map_put(&contents->type_places, type, contents->types.count))
            return NULL;
        place = contents->types.count;
    }
    contents->latest_type = place;
    return &contents->types.items[place - 1];
}

bool contents_add(struct contents *contents, struct type_share share)
{
    struct type_share *sum = share_of(contents, share.type);
    if (!sum)
        return false;
    /* The example changes whenever the count passes a power of two. */
    if (((sum->objects + share.objects) ^ sum->objects) > sum->objects)
        sum->example = share.example;
    sum->objects += share.objects;
    sum->bytes += share.bytes;
    contents->objects += share.objects;
    contents->bytes += share.bytes;
    return true;
}

bool contents_add_sample(struct contents *contents, struct site site, double bytes)
{
    size_t place = map_get(&contents->site_places, site_functions(site));
    contents->sampled_bytes += bytes;
    if (!place)
        return ARRAY_PUSH(&contents->sites, (struct site_bytes){site, bytes, 1}) &&
               map_put(&contents->site_places, site_functions(site), contents->sites.count);
    contents->sites.items[place - 1].bytes += bytes;
    contents->sites.items[place - 1].samples++;
    return true;
}

static int compare_types(const void *left, const void *right)
{
    const struct type_share *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->type, b->type);
}

static int compare_sites(const void *a, const void *b)
{
    return COMPARE(((const struct site_bytes *)b)->bytes, ((const struct site_bytes *)a)->bytes);
}

void contents_sort(struct contents *contents)
{
    ARRAY_SORT(&contents->types, compare_types);
    ARRAY_SORT(&contents->sites, compare_sites);
    map_free(&contents->type_places);
    map_free(&contents->site_places);
}

void contents_free(struct contents *contents)
{
    ARRAY_FREE(&contents->types);
    ARRAY_FREE(&contents->sites);
    map_free(&contents->type_places);
    map_free(&contents->site_places);
}
