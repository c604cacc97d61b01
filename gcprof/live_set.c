#include "gcprof/live_set.h"

#include <errno.h>

#include "gcprof/binding/collector.h"
#include "runtime/allocation/live_table.h"

static struct live_table table;

static void *add_locked(void *object)
{
    live_table_add(&table, (uintptr_t)object);
    return NULL;
}

void live_set_add(void *object, bool is_exact)
{
    table.is_exact = is_exact;
    collector_with_lock(add_locked, object);
}

bool live_set_may_hold(const void *object)
{
    return object && live_table_may_hold(&table, (uintptr_t)object);
}

struct death {
    void *object;
    const uintptr_t *moved_to;
};

static void *free_locked(void *argument)
{
    const struct death *death = argument;
    live_table_free(&table, (uintptr_t)death->object, death->moved_to);
    return NULL;
}

void live_set_free(void *object, const uintptr_t *moved_to)
{
    if (!live_set_may_hold(object))
        return;
    int saved = errno;
    collector_with_lock(free_locked, &(struct death){object, moved_to});
    errno = saved;
}

/* GC_is_marked alone crashes on an address whose block was just released. */
static bool has_survived(void *object)
{
    return collector.base(object) == object && collector.is_marked(object);
}

void live_set_sweep(void)
{
    ASSERT_COLLECTOR_LOCKED();
    live_table_sweep(&table, has_survived);
}

void live_set_clear(void)
{
    live_table_clear(&table);
}
