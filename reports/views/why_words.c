#include "reports/views/why_words.h"

#include <inttypes.h>

#include "base/units.h"
#include "reports/common/site_names.h"

struct phrase root_phrase(const struct heap_root *root)
{
    switch (root->kind) {
    case ROOT_GLOBAL:
        return phrase_of("global %s", root->name);
    case ROOT_VARIABLE:
        return phrase_of("variable %s", root->name);
    case ROOT_RANGE:
        return phrase_of("root range %s", root->name);
    case ROOT_UNCOLLECTABLE:
        return phrase_of("uncollectable objects");
    case ROOT_MARKED:
        return phrase_of("GC_set_mark_bit calls");
    case ROOT_STACK:
        return root->address ? phrase_of("stack of thread %" PRIu64 "%s%s", root->address,
                                         *root->name ? " " : "", root->name)
                             : phrase_of("stack of an unknown thread");
    default:
        return phrase_of("the collector's own data");
    }
}

/* A variable of a language is an object itself, and its value is the next. */
static bool path_ends_at_value(const struct retention_path *path)
{
    uint64_t objects = 0;
    for (size_t i = 0; i < path->hop_count; i++)
        objects += path->hops[i].objects;
    return objects == (path->root->kind == ROOT_VARIABLE ? 2 : 1);
}

struct phrase retainer_phrase(const struct heap *heap, const struct retainer *retainer,
                              const struct retention_path *path)
{
    struct phrase root = root_phrase(path->root);
    const char *sharing = retainer->is_shared ? " (shared)" : "";
    if (!path->hop_count || (retainer->is_shared && path_ends_at_value(path)))
        return phrase_of("%s%s", root.text, sharing);
    return phrase_of("%s object under %s%s",
                     format_bytes((double)heap_object_bytes(heap, retainer->node)).text, root.text,
                     sharing);
}

struct phrase site_phrase(const struct profile *profile, struct site site)
{
    const struct line *own = site_own_line(site);
    struct phrase names = phrase_of("%s", function_name(profile, site.leaf->function));
    if (site.caller)
        names = phrase_of("%s <- %s", names.text, function_name(profile, own->function));
    return *own->file && own->number ? phrase_of("%s %s", names.text, position_phrase(own).text)
                                     : names;
}

struct phrase hop_phrase(const struct hop *hop)
{
    struct short_text size = format_bytes((double)hop->object_bytes);
    if (hop->objects == 1)
        return phrase_of("an object of %s", size.text);
    if (hop->object_bytes)
        return phrase_of("a chain of %" PRIu32 " objects of %s", hop->objects, size.text);
    return phrase_of("a chain of %" PRIu32 " objects, %s in all", hop->objects,
                     format_bytes((double)hop->bytes).text);
}

struct phrase hop_doubt(const struct hop *hop)
{
    const char *stack = hop->is_from_stack ? "stack word" : "";
    const char *comma = hop->is_from_stack ? ", " : "";
    if (hop->interior_pointers > 1)
        return phrase_of("%s%s%" PRIu32 " interior pointers", stack, comma, hop->interior_pointers);
    return hop->interior_pointers ? phrase_of("%s%sinterior pointer", stack, comma)
                                  : phrase_of("%s", stack);
}
