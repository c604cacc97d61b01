/* For ThreadSanitizer: threads, also in a child. With an argument, they race. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define GC_NO_THREAD_REDIRECTS
#include "host.h"

static volatile int shared;

SITE void *work(void *races)
{
    KEEP(burn(0.06) > 0);
    if (races)
        shared++;
    return NULL;
}

static void work_in_threads(void *races)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], NULL, work, races) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    int status;
    pid_t child = fork();
    work_in_threads(child && argc > 1 ? argv[1] : NULL);
    CHECK(!child || (wait(&status) == child && status == 0));
}
