/* The program that version-1.msgpack was recorded from. It uses most kinds of record. */
#include <pthread.h>
#include <unistd.h>

#include "host.h"

struct node {
    struct node *next;
    char payload[2000];
};

struct node *kept;

SITE void keep(void)
{
    struct node *node = GC_NEW(struct node);
    node->next = kept;
    kept = node;
}

SITE void waste(void)
{
    KEEP(GC_MALLOC_ATOMIC(20000));
    GC_FREE(GC_MALLOC(3000));
}

SITE void *rest(void *unused)
{
    pthread_setname_np(pthread_self(), "sleeper");
    usleep(50000);
    return unused;
}

int main(void)
{
    pthread_t thread;
    GC_INIT();
    pthread_create(&thread, NULL, rest, NULL);
    for (int i = 0; i < 100; i++) {
        keep();
        waste();
        for (int spin = 0; spin < 200000; spin++)
            KEEP(spin);
    }
    pthread_join(thread, NULL);
}
