/* As a library, sets a SIGURG handler while it is being loaded, which also calls the one that it
 * found. As a program, loads that library and sends itself the signal. */
#include <dlfcn.h>
#include <signal.h>

#include "host.h"

#ifdef LIBRARY
static struct sigaction found;
int calls;

static void on_signal(int number, siginfo_t *info, void *context)
{
    calls++;
    if (found.sa_flags & SA_SIGINFO)
        found.sa_sigaction(number, info, context);
}

static __attribute__((constructor)) void install(void)
{
    sigaction(SIGURG, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO},
              &found);
}
#else
int main(int argc, char **argv)
{
    CHECK(argc == 2);
    volatile int *calls = dlsym(dlopen(argv[1], RTLD_NOW), "calls");
    int before = *calls;
    raise(SIGURG);
    raise(SIGURG);
    printf("calls %d\n", *calls - before);
}
#endif
