#include "languages/guile/handler/owners.h"

#include <unistd.h>

#include "languages/guile/handler/state.h"

enum {
    BUCKETS = 1 << 15,
    MAX_CLAIMS = 1 << 19,
    MAX_CHAIN = 256, /* a reader may meet a chain that is being rebuilt */
    MAX_OWNERS = 1 << 15,
};

/* Mapped, so the collector does not see it. Index 0 stands for none. */
static struct {
    _Atomic pid_t locked_in; /* a forked child must not wait for its parent's thread */
    _Atomic bool is_stale;   /* a collection came while it was locked */
    _Atomic unsigned long seen_collections;
    uint32_t claim_count, owner_count;
    _Atomic uint32_t buckets[BUCKETS];
    uint32_t owners_by_name[2 * MAX_OWNERS];
    struct owner owners[MAX_OWNERS];
    struct claim claims[MAX_CLAIMS];
} * table;

bool owners_prepare(void)
{
    table = map_table(sizeof *table);
    if (!table)
        return false;
    table->claim_count = table->owner_count = 1;
    static const char anonymous[] = "lambda@eval";
    memcpy(owner_anonymous()->name, anonymous, sizeof anonymous);
    return true;
}

struct owner *owner_anonymous(void)
{
    return &table->owners[0];
}

rtprof_frame owner_frame(struct owner *owner)
{
    if (!owner->frame)
        owner->frame = rtprof_frame_named(
            &(struct rtprof_procedure){.name = owner->name, .file = owner->file});
    return owner->frame;
}

/* Closures of one procedure lie close together, and so do their buckets. */
static _Atomic uint32_t *bucket_of(uintptr_t address)
{
    return &table->buckets[(address / (2 * sizeof address) + scramble(address >> 16)) % BUCKETS];
}

struct claim *claim_find(uintptr_t address)
{
    uint32_t index = table->is_stale ? 0 : *bucket_of(address);
    for (size_t i = 0; index && i < MAX_CHAIN; i++, index = table->claims[index].next)
        if (table->claims[index].address == address)
            return &table->claims[index];
    return NULL;
}

static void link_claim(uint32_t index)
{
    _Atomic uint32_t *bucket = bucket_of(table->claims[index].address);
    table->claims[index].next = *bucket;
    *bucket = index;
}

static bool is_full(uint32_t count, uint32_t most)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (count == most && !atomic_flag_test_and_set(&has_warned))
        rtprof_warn("There is more interpreted Guile code than rtprof has room to name, so some of "
                    "it is missing from stacks or shown as lambda@eval. Compile it to see it all.");
    return count == most;
}

struct claim *claim_add(uintptr_t address)
{
    struct claim *claim = claim_find(address);
    /* A stale table finds nothing, so a search would claim the same closures again and again. */
    if (claim || table->is_stale || is_full(table->claim_count, MAX_CLAIMS))
        return claim;
    claim = &table->claims[table->claim_count];
    *claim = (struct claim){.address = address};
    link_claim(table->claim_count++);
    return claim;
}

struct claim *claim_after(struct claim *claim)
{
    claim = claim ? claim + 1 : &table->claims[1];
    return claim < &table->claims[table->claim_count] ? claim : NULL;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = scramble(hash ^ (unsigned char)*text);
    return hash;
}

struct owner *owner_named(const char *name, const char *file)
{
    uint32_t *slot;
    for (uint64_t i = hash_text(hash_text(0, name), file);
         *(slot = &table->owners_by_name[i % (2 * (size_t)MAX_OWNERS)]); i++) {
        struct owner *owner = &table->owners[*slot];
        if (strcmp(owner->name, name) == 0 && strcmp(owner->file, file) == 0)
            return owner;
    }
    if (is_full(table->owner_count, MAX_OWNERS))
        return NULL;
    struct owner *owner = &table->owners[ *slot = table->owner_count++];
    memcpy(owner->name, name, strnlen(name, sizeof owner->name - 1));
    memcpy(owner->file, file, strnlen(file, sizeof owner->file - 1));
    return owner;
}

static bool lasts(const struct claim *claim)
{
    return claim->kind == CLAIM_COMPILED;
}

static bool survives(const struct claim *claim)
{
    struct rtprof_object object;
    return lasts(claim) || (rtprof_object_find((const void *)claim->address, &object) &&
                            guile.is_marked(object.start));
}

static void keep_only(bool (*is_kept)(const struct claim *))
{
    uint32_t kept = 1;
    while (kept < table->claim_count && is_kept(&table->claims[kept]))
        kept++;
    if (kept == table->claim_count)
        return;
    for (uint32_t i = 1; i < table->claim_count; i++)
        *bucket_of(table->claims[i].address) = 0;
    for (uint32_t i = kept + 1; i < table->claim_count; i++)
        if (is_kept(&table->claims[i]))
            table->claims[kept++] = table->claims[i];
    table->claim_count = kept;
    for (uint32_t i = 1; i < kept; i++)
        link_claim(i);
}

bool owners_try_lock(void)
{
    pid_t self = getpid(), holder = table->locked_in;
    if (holder == self || !atomic_compare_exchange_strong(&table->locked_in, &holder, self))
        return false;
    if (table->is_stale || holder)
        keep_only(lasts);
    table->is_stale = false;
    return true;
}

void owners_unlock(void)
{
    table->locked_in = 0;
}

static void forget_all_but(bool (*is_kept)(const struct claim *))
{
    if (!owners_try_lock()) {
        table->is_stale = true;
        return;
    }
    keep_only(is_kept);
    owners_unlock();
}

void owners_forget_unmarked(void)
{
    table->seen_collections = guile.collection_count();
    if (table->claim_count > 1 || table->locked_in)
        forget_all_but(survives);
}

void owners_catch_up(void)
{
    unsigned long collections = guile.collection_count();
    if (atomic_exchange(&table->seen_collections, collections) != collections)
        forget_all_but(lasts);
}
