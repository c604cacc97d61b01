/* Blocks every signal, computes, and then waits for signals in each way that there is. */
#include <poll.h>
#include <sys/select.h>
#include <sys/signalfd.h>

#include "hostile.h"

int main(void)
{
    const struct timespec moment = {.tv_nsec = 1000000};
    sigset_t all, none;
    struct signalfd_siginfo info;
    int number;
    GC_INIT();
    make_garbage(50000);
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &all, NULL);
    burn(0.1);
    CHECK(ppoll(NULL, 0, &moment, &none) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &moment, &none) == 0);
    CHECK(read(signalfd(-1, &all, SFD_NONBLOCK), &info, sizeof info) == -1 && errno == EAGAIN);
    CHECK(sigtimedwait(&all, NULL, &moment) == -1 && errno == EAGAIN);
    burn(0.02);
    kill(getpid(), SIGWINCH);
    CHECK(sigwait(&all, &number) == 0);
    printf("got signal %d\n", number);
}
