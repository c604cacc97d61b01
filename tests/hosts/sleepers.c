/* Hundreds of threads wait in poll for the end of the input, and none may wake before. */
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "host.h"

enum {
    THREADS = 500
};

static pthread_barrier_t all_have_begun;

static void *await_end_of_input(void *unused)
{
    pthread_barrier_wait(&all_have_begun);
    CHECK(poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1000000) == 1);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    GC_INIT();
    GC_disable(); /* a collection's own signals would wake them */
    pthread_barrier_init(&all_have_begun, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, await_end_of_input, NULL) == 0);
    pthread_barrier_wait(&all_have_begun);
    puts("ready");
    fflush(stdout);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("done");
}
