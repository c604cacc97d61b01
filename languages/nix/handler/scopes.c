#include "languages/nix/handler/scopes.h"

#include <sys/mman.h>

#include "base/common.h"

enum {
    BLOCK_SCOPES = 1 << 15,
    MOST_BLOCKS = 1 << 10,
    /* Neighbours share a bucket, so only the pages for memory that holds nodes are ever touched. */
    BUCKET_SPAN_BYTES = 512,
    BUCKETS = 1 << 20,
};

struct block {
    struct scope scopes[BLOCK_SCOPES];
    _Atomic rtprof_frame frames[BLOCK_SCOPES];
};

static struct block *_Atomic blocks[MOST_BLOCKS];
static _Atomic scope_id *buckets;
static _Atomic scope_id count;

bool scopes_prepare(void)
{
    buckets = map_table(BUCKETS * sizeof *buckets);
    return buckets != NULL;
}

static _Atomic scope_id *bucket_of(uintptr_t node)
{
    return &buckets[node / BUCKET_SPAN_BYTES % BUCKETS];
}

static bool has_block(scope_id id)
{
    struct block *_Atomic *place = &blocks[id / BLOCK_SCOPES];
    if (*place)
        return true;
    struct block *none = NULL, *block = map_table(sizeof *block);
    if (block && !atomic_compare_exchange_strong(place, &none, block))
        munmap(block, sizeof *block);
    return *place != NULL;
}

scope_id scope_add(struct scope scope)
{
    const scope_id limit = MOST_BLOCKS * BLOCK_SCOPES;
    scope_id id = count < limit ? ++count : limit;
    if (id >= limit || !has_block(id))
        return 0;
    struct scope *added = scope_at(id);
    _Atomic scope_id *bucket = bucket_of(scope.node);
    *added = scope;
    added->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &added->next, id))
        ;
    return id;
}

scope_id scope_of(uintptr_t node)
{
    scope_id id = *bucket_of(node);
    while (id && scope_at(id)->node != node)
        id = scope_at(id)->next;
    return id;
}

scope_id scope_count(void)
{
    return (scope_id)min_u64(count, MOST_BLOCKS * BLOCK_SCOPES - 1);
}

struct scope *scope_at(scope_id id)
{
    struct block *block = blocks[id / BLOCK_SCOPES];
    return id && block ? &block->scopes[id % BLOCK_SCOPES] : NULL;
}

_Atomic rtprof_frame *scope_frame(scope_id id)
{
    return &blocks[id / BLOCK_SCOPES]->frames[id % BLOCK_SCOPES];
}
