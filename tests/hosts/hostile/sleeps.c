/* No sleep may end with EINTR, also right after computing. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "hostile.h"

static void *work(void *role)
{
    int epoll = epoll_create1(0);
    struct epoll_event event;
    for (int i = 0; i < 25; i++) {
        burn(0.0003);
        CHECK(poll(NULL, 0, 1) == 0);
        burn(0.0003);
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 300000}, NULL) == 0);
        burn(0.0003);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 300}) == 0);
        burn(0.0003);
        CHECK(epoll_wait(epoll, &event, 1, 1) == 0);
    }
    return role;
}

int main(void)
{
    GC_INIT();
    make_garbage(100000);
    run_threads(3, work);
    puts("slept");
}
