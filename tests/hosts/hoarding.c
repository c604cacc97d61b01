/* Keeps a growing list alive through one global. */
#include "host.h"

struct entry {
    struct entry *next;
    char payload[100];
};

static struct entry *volatile hoard;

SITE void add_to_hoard(void)
{
    struct entry *entry = GC_MALLOC(sizeof *entry);
    CHECK(entry);
    entry->next = hoard;
    hoard = entry;
}

int main(void)
{
    GC_INIT();
    for (int i = 0; i < 50000; i++)
        add_to_hoard();
    return 0;
}
