/* Linked into a host, it holds that back until a byte of input comes, says on stderr when it has
 * finished, and keeps it until its input ends. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t first;

static void linger(void)
{
    if (getpid() == first && write(STDERR_FILENO, "finished\n", 9) == 9)
        while (read(STDIN_FILENO, &(char){0}, 1) != 0)
            continue;
}

static __attribute__((constructor)) void prepare(void)
{
    first = getpid();
    atexit(linger);
    /* A host that execs itself has had its byte. */
    if (fcntl(STDIN_FILENO, F_GETOWN) != first && read(STDIN_FILENO, &(char){0}, 1) == 1)
        fcntl(STDIN_FILENO, F_SETOWN, first);
}
