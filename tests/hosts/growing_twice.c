/* Takes two heap snapshots, between which one list grows. Two other globals share an object. */
#include <rtprof.h>

#include "host.h"

struct entry {
    struct entry *next;
    char payload[100];
};

static struct entry *volatile ledger;
static void *volatile one_owner, *volatile other_owner;

SITE void add_entry(void)
{
    struct entry *entry = GC_MALLOC(sizeof *entry);
    CHECK(entry);
    entry->next = ledger;
    ledger = entry;
}

SITE void make_garbage(void)
{
    KEEP(GC_MALLOC_ATOMIC(400));
}

int main(void)
{
    GC_INIT();
    one_owner = other_owner = GC_MALLOC_ATOMIC(500000);
    for (int half = 0; half < 2; half++) {
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < 1000; i++) {
                add_entry();
                make_garbage();
            }
            burn(0.004);
        }
        CHECK(rtprof_heap_snapshot() == RTPROF_OK);
    }
    return 0;
}
