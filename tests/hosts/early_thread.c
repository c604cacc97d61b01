/* Starts profiling when another thread is already there. */
#include <pthread.h>
#include <rtprof.h>
#include <unistd.h>

#include "host.h"

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0 && rtprof_start(NULL) == RTPROF_OK);
    burn(0.05);
    CHECK(rtprof_stop() == RTPROF_OK);
}
