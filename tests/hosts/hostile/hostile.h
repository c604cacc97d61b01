/* Hostile hosts do what has broken other profilers. Each checks itself, and prints the same with
 * and without the profiler. */
#ifndef TESTS_HOSTS_HOSTILE_H
#define TESTS_HOSTS_HOSTILE_H

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

enum {
    MAX_THREADS = 16
};

static inline void make_garbage(int objects)
{
    for (int i = 0; i < objects; i++)
        KEEP(GC_MALLOC(16 + (size_t)i % 40 * 16));
}

static inline void run_threads(int count, void *(*routine)(void *))
{
    pthread_t threads[MAX_THREADS];
    for (intptr_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, routine, (void *)i) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static inline void wait_for_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

#endif
