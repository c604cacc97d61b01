#include "reports/views/why_members.h"

#include "reports/views/why_words.h"

enum {
    MAX_PARTS = 5
};

void json_root(struct json *json, const struct heap *heap, const struct heap_root *root)
{
    static const char *const kinds[ROOT_KINDS] = {"global", "variable", "range",    "uncollectable",
                                                  "marked", "stack",    "collector"};
    if (!root) {
        json_null(json, "root");
        return;
    }
    json_open_object(json, "root");
    json_text(json, "text", root_phrase(heap, root).text);
    json_text(json, "kind", kinds[root->kind]);
    json_text(json, "name", root->name);
    json_text(json, "module", root->module);
    json_text(json, "word", *root->word ? root->word : NULL);
    if (root_is_parked(root)) {
        json_uint(json, "count", root->count);
        json_text(json, "parked_in",
                  root->wait ? function_name(heap->profile, root->wait->function) : NULL);
    }
    json_close_object(json);
}

static void write_hop(struct json *json, const struct heap *heap, struct frame_style style,
                      const struct hop *hop)
{
    const struct profile *profile = heap->profile;
    json_open_object(json, NULL);
    json_text(json, "text", hop_phrase(heap, hop).text);
    json_open_array(json, "types");
    for (size_t i = 0; i < MAX_PERIOD && hop->types[i]; i++)
        json_text(json, NULL, heap_type(heap, hop->types[i])->name);
    json_close_array(json);
    json_uint(json, "objects", hop->objects);
    json_uint(json, "bytes", hop->bytes);
    json_uint(json, "interior_pointers", hop->interior_pointers);
    json_bool(json, "stack_word", hop->is_from_stack);
    if (hop->stack)
        json_text(json, "site", site_phrase(profile, stack_site(profile, style, hop->stack)).text);
    else
        json_null(json, "site");
    json_close_object(json);
}

void json_path(struct json *json, const struct heap *heap, struct frame_style style,
               const struct retention_path *path)
{
    json_root(json, heap, path->root);
    json_open_array(json, "hops");
    for (size_t i = 0; i < path->hop_count; i++)
        write_hop(json, heap, style, &path->hops[i]);
    json_close_array(json);
    json_text(json, "path", path_phrase(heap, path).text);
}

void json_allocating_site(struct json *json, const struct profile *profile, struct site site)
{
    const struct line *own = site_own_line(site);
    struct phrase text = own ? site_phrase(profile, site) : (struct phrase){""};
    json_text(json, "site", own ? text.text : NULL);
    json_text(json, "function", own ? function_name(profile, site.leaf->function) : NULL);
    json_text(json, "file", own && *own->file ? own->file : NULL);
    if (own && own->number)
        json_uint(json, "line", own->number);
    else
        json_null(json, "line");
}

void json_site_bytes(struct json *json, const struct profile *profile,
                     const struct site_bytes *site)
{
    json_allocating_site(json, profile, site->site);
    json_whole(json, "bytes", site->bytes);
    json_uint(json, "samples", site->samples);
}

void json_sites(struct json *json, const char *key, const struct profile *profile,
                const struct contents *contents)
{
    json_open_array(json, key);
    for (size_t i = 0; i < contents->sites.count && i < MAX_PARTS; i++) {
        json_open_object(json, NULL);
        json_site_bytes(json, profile, &contents->sites.items[i]);
        json_close_object(json);
    }
    json_close_array(json);
}

void json_contents(struct json *json, const struct heap *heap, const struct contents *contents)
{
    json_open_array(json, "types");
    for (size_t i = 0; i < contents->types.count && i < MAX_PARTS; i++) {
        const struct type_share *share = &contents->types.items[i];
        json_open_object(json, NULL);
        json_text(json, "name", heap_type(heap, share->type)->name);
        json_uint(json, "objects", share->objects);
        json_uint(json, "bytes", share->bytes);
        json_close_object(json);
    }
    json_close_array(json);
    json_sites(json, "sites", heap->profile, contents);
}
