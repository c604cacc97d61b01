/* Keeps taking and leaving the lowest free descriptor, while threads start and collect and some of
 * them begin unseen. */
#include <dlfcn.h>
#include <fcntl.h>

#include "hostile.h"

static _Atomic int is_over;

static void *work(void *unused)
{
    burn(0.015);
    return unused;
}

static void *start_threads(void *unused)
{
    int (*create_unseen)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) =
        dlsym(RTLD_DEFAULT, "pthread_create");
    for (int round = 0; round < 6; round++) {
        pthread_t unseen;
        CHECK(create_unseen(&unseen, NULL, work, NULL) == 0);
        for (int i = 0; i < 20; i++)
            CHECK(dlsym(dlopen(NULL, RTLD_NOW), "malloc"));
        make_garbage(10000);
        run_threads(1, work);
#undef pthread_join
        CHECK(pthread_join(unseen, NULL) == 0);
    }
    is_over = 1;
    return unused;
}

int main(void)
{
    pthread_t starter;
    GC_INIT();
    CHECK(pthread_create(&starter, NULL, start_threads, NULL) == 0);
    int lowest = dup(STDOUT_FILENO);
    while (!is_over) {
        CHECK(fcntl(lowest, F_GETFD) == 0 && close(lowest) == 0);
        CHECK(dup(STDOUT_FILENO) == lowest);
    }
    CHECK(GC_pthread_join(starter, NULL) == 0);
    puts("it was always ours");
}
