/* Two runs share no addresses or numbers, so roots, types and sites are matched by their words. */
#include "analysis/heap/holder_changes.h"

#include "analysis/model/phrase.h"

struct comparison {
    struct intern_table roots; /* their ids are the indices of the changes, plus 1 */
    struct intern_table parts; /* types and sites under a root */
    ARRAY(double) part_bytes;
    holder_changes *changes;
};

static struct phrase root_identity(const struct heap *heap, const struct heap_root *root)
{
    if (!root)
        return phrase_of("none");
    return phrase_of("%d\n%s\n%s\n%s", root->kind, root->word,
                     root->kind == ROOT_RANGE ? "" : root->name,
                     root->wait ? function_name(heap->profile, root->wait->function) : "");
}

static struct phrase type_part(const struct heap *heap, uint32_t root, uint32_t type)
{
    return phrase_of("%u %s", root, type_identity(heap_type(heap, type)));
}

static struct phrase site_part(const struct heap *heap, uint32_t root, struct site site)
{
    return phrase_of("%u\n%s\n%s", root, function_name(heap->profile, site.leaf->function),
                     site.caller ? function_name(heap->profile, site.caller->function) : "");
}

/* Adds to the part's change, which it leaves in `*bytes`. */
static bool add_to_part(struct comparison *comparison, struct phrase part, double *bytes)
{
    uint32_t id;
    if (!intern_text(&comparison->parts, part.text, &id) ||
        (id > comparison->part_bytes.count && !ARRAY_PUSH(&comparison->part_bytes, 0)))
        return false;
    *bytes = comparison->part_bytes.items[id - 1] += *bytes;
    return true;
}

/* The earlier snapshot comes first, with a `sign` of -1, so a part's sum is then its growth. */
static bool add_parts(struct comparison *comparison, const struct heap *heap, uint32_t root,
                      const struct contents *contents, int sign)
{
    struct holder_change *change = &comparison->changes->items[root - 1];
    ARRAY_EACH(share, &contents->types) {
        double bytes = sign * (double)share->bytes;
        if (!add_to_part(comparison, type_part(heap, root, share->type), &bytes))
            return false;
        if (bytes > change->type_bytes) {
            change->type_bytes = bytes;
            change->type = heap_type(heap, share->type);
            change->example = share->example;
        }
    }
    ARRAY_EACH(site, &contents->sites) {
        double bytes = sign * site->bytes;
        if (!add_to_part(comparison, site_part(heap, root, site->site), &bytes))
            return false;
        if (bytes > change->site_bytes) {
            change->site_bytes = bytes;
            change->site = site->site;
        }
    }
    return true;
}

static bool add_holding(struct comparison *comparison, const struct heap *heap,
                        const struct holding *holding, int sign)
{
    uint32_t id;
    if (!intern_text(&comparison->roots, root_identity(heap, holding->root).text, &id) ||
        (id > comparison->changes->count &&
         !ARRAY_PUSH(comparison->changes, (struct holder_change){.example = NO_NODE})))
        return false;
    struct holder_change *change = &comparison->changes->items[id - 1];
    if (change->heap != heap) {
        change->heap = heap;
        change->root = holding->root;
    }
    change->bytes += sign * (int64_t)holding->contents.bytes;
    change->objects += sign * (int64_t)holding->contents.objects;
    change->bytes_now += sign > 0 ? holding->contents.bytes : 0;
    return add_parts(comparison, heap, id, &holding->contents, sign);
}

static bool add_snapshot(struct comparison *comparison, const struct heap *heap,
                         struct frame_style style, const struct pattern *type, int sign)
{
    holding_list holdings = {0};
    bool ok = holdings_find(heap, style, type, &holdings);
    ARRAY_EACH(holding, &holdings)
        ok = ok && add_holding(comparison, heap, holding, sign);
    holdings_free(&holdings);
    return ok;
}

static int compare_changes(const void *left, const void *right)
{
    const struct holder_change *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(b->bytes_now, a->bytes_now);
}

bool holder_changes_find(const struct heap *now, const struct heap *before,
                         struct frame_style style, const struct pattern *type,
                         holder_changes *changes)
{
    struct comparison comparison = {.changes = changes};
    bool ok = add_snapshot(&comparison, before, style, type, -1) &&
              add_snapshot(&comparison, now, style, type, 1);
    size_t kept = 0;
    ARRAY_EACH(change, changes)
        if (change->bytes)
            changes->items[kept++] = *change;
    changes->count = kept;
    ARRAY_SORT(changes, compare_changes);
    intern_table_free(&comparison.roots);
    intern_table_free(&comparison.parts);
    ARRAY_FREE(&comparison.part_bytes);
    return ok;
}
