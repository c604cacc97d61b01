#include "reports/views/why_words.h"

#include <inttypes.h>

#include "base/units.h"
#include "reports/common/site_names.h"

enum {
    /* A shorter run of one type, such as a hash bucket and its entry, reads as one object. */
    LEAST_COUNTED_RUN = 8,
    MAX_LISTED_TYPES = 4,
};

static struct phrase line_phrase(const struct profile *profile, const struct line *line)
{
    const char *name = function_name(profile, line->function);
    return *line->file && line->number ? phrase_of("%s %s", name, position_phrase(line).text)
                                       : phrase_of("%s", name);
}

static struct phrase parked_phrase(const struct heap *heap, const struct heap_root *root)
{
    struct phrase text =
        phrase_of("%" PRIu64 " %s%s%s%s", root->count, root->word, root->count == 1 ? "" : "s",
                  *root->name ? " named " : "", root->name);
    return root->wait ? phrase_of("%s, parked in %s", text.text,
                                  line_phrase(heap->profile, root->wait).text)
                      : text;
}

struct phrase root_phrase(const struct heap *heap, const struct heap_root *root)
{
    if (!root)
        return phrase_of("no root that was seen");
    if (root_is_parked(root))
        return parked_phrase(heap, root);
    switch (root->kind) {
    case ROOT_GLOBAL:
        return phrase_of("global %s", root->name);
    case ROOT_VARIABLE:
        return phrase_of("%s %s", root->word, root->name);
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

/* A variable of a language may be an object itself, and then its value is the next. */
static bool path_ends_at_value(const struct retention_path *path)
{
    uint64_t objects = 0;
    for (size_t i = 0; i < path->hop_count; i++)
        objects += path->hops[i].objects;
    return objects == (path->root->kind == ROOT_VARIABLE && !path->root->is_slot ? 2 : 1);
}

static bool has_name(const struct object_type *type)
{
    return type->source == TYPE_RECORDED || type->source == TYPE_GUESSED;
}

struct phrase retainer_phrase(const struct heap *heap, const struct retainer *retainer,
                              const struct retention_path *path)
{
    struct phrase root = root_phrase(heap, path->root);
    const char *sharing = retainer->is_shared ? " (shared)" : "";
    if (!path->hop_count || (retainer->is_shared && path_ends_at_value(path)))
        return phrase_of("%s%s", root.text, sharing);
    const struct object_type *type = heap_type(heap, heap_type_of(heap, retainer->node));
    if (has_name(type))
        return phrase_of("%s under %s%s", (type->owner ? heap_type(heap, type->owner) : type)->name,
                         root.text, sharing);
    return phrase_of("%s object under %s%s",
                     format_bytes((double)heap_object_bytes(heap, retainer->node)).text, root.text,
                     sharing);
}

struct phrase site_phrase(const struct profile *profile, struct site site)
{
    struct phrase own = line_phrase(profile, site_own_line(site));
    return site.caller
               ? phrase_of("%s <- %s", function_name(profile, site.leaf->function), own.text)
               : own;
}

struct phrase type_phrase(const struct object_type *type)
{
    return phrase_of("%s%s", type->name, type->source == TYPE_GUESSED ? " (guessed)" : "");
}

struct phrase contents_phrase(const struct heap *heap, const struct contents *contents)
{
    struct phrase text = {""};
    for (size_t i = 0; i < contents->types.count && i < MAX_LISTED_TYPES; i++) {
        const struct type_share *share = &contents->types.items[i];
        const struct object_type *type = heap_type(heap, share->type);
        text = phrase_of("%s%s%" PRIu64 " %s%s (%s)", text.text, i ? ", " : "", share->objects,
                         has_name(type) ? "" : "objects of ", type_identity(type),
                         format_bytes((double)share->bytes).text);
    }
    return contents->types.count > MAX_LISTED_TYPES ? phrase_of("%s, ...", text.text) : text;
}

/* "pair, <order>". Size classes go without their functions, to keep a path short. */
static struct phrase types_phrase(const struct heap *heap, const struct hop *hop)
{
    struct phrase names = {""};
    for (size_t i = 0; i < MAX_PERIOD && hop->types[i]; i++)
        if (!i || heap_type(heap, hop->types[i])->owner != hop->types[i - 1])
            names = phrase_of("%s%s%s", names.text, i ? ", " : "",
                              type_identity(heap_type(heap, hop->types[i])));
    return hop->has_more_types ? phrase_of("%s, ...", names.text) : names;
}

struct phrase hop_phrase(const struct heap *heap, const struct hop *hop)
{
    struct short_text size = format_bytes((double)hop->object_bytes);
    struct short_text all = format_bytes((double)hop->bytes);
    if (has_name(heap_type(heap, hop->types[0])))
        return hop->objects == 1 ? phrase_of("%s, %s", types_phrase(heap, hop).text, size.text)
                                 : phrase_of("a chain of %" PRIu32 " objects (%s), %s in all",
                                             hop->objects, types_phrase(heap, hop).text, all.text);
    if (hop->objects == 1)
        return phrase_of("an object of %s", size.text);
    if (hop->object_bytes)
        return phrase_of("a chain of %" PRIu32 " objects of %s", hop->objects, size.text);
    return phrase_of("a chain of %" PRIu32 " objects, %s in all", hop->objects, all.text);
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

/* Takes the next hop into `step` if it only goes on with the same type, or into its storage. */
static bool absorb(const struct heap *heap, struct hop *step, const struct hop *next)
{
    bool is_same = next->types[0] == step->types[0];
    if (step->types[1] || next->types[1] ||
        (!is_same && heap_type(heap, next->types[0])->owner != step->types[0]))
        return false;
    step->objects += is_same ? next->objects : 0;
    step->interior_pointers += next->interior_pointers;
    return true;
}

static struct phrase step_phrase(const struct heap *heap, const struct hop *step)
{
    struct phrase text = types_phrase(heap, step), doubt = hop_doubt(step);
    if (step->types[1])
        text = phrase_of("(%s) ×%" PRIu32, text.text, step->objects);
    else if (step->objects >= LEAST_COUNTED_RUN)
        text = phrase_of("%s ×%" PRIu32, text.text, step->objects);
    return *doubt.text ? phrase_of("%s [%s]", text.text, doubt.text) : text;
}

struct phrase path_phrase(const struct heap *heap, const struct retention_path *path)
{
    struct phrase text = path->root->kind == ROOT_VARIABLE ? phrase_of("%s", path->root->name)
                                                           : root_phrase(heap, path->root);
    for (size_t i = 0; i < path->hop_count;) {
        struct hop step = path->hops[i++];
        while (i < path->hop_count && absorb(heap, &step, &path->hops[i]))
            i++;
        text = phrase_of("%s → %s", text.text, step_phrase(heap, &step).text);
    }
    return text;
}

bool path_is_doubtful(const struct retention_path *path)
{
    for (size_t i = 0; i < path->hop_count; i++)
        if (path->hops[i].is_from_stack || path->hops[i].interior_pointers)
            return true;
    return false;
}
