/* Forked workers allocate too little for a collection or, mostly, a sample. Each prints the
 * collector's count of that, and ends without a last word, in the way that the argument names. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static void work(const char *ending)
{
    size_t before = GC_get_total_bytes();
    for (int i = 0; i < 1000; i++)
        KEEP(GC_MALLOC_ATOMIC(i % 100 ? 200 : 5000));
    dprintf(STDOUT_FILENO, "%zu\n", GC_get_total_bytes() - before);
    if (strcmp(ending, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(ending, "exec") == 0)
        execlp("true", "true", NULL);
    _exit(0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    GC_INIT();
    GC_expand_hp(4 << 20);
    for (int i = 0; i < 20; i++) {
        if (fork() == 0)
            work(argv[1]);
        wait(NULL);
    }
    printf("%zu\n", GC_get_total_bytes());
    return 0;
}
