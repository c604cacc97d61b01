/* Execs itself while being sampled, at last with an empty environment and every
 * signal unblocked. */
#include "hostile.h"

int main(int argc, char **argv)
{
    long left = argc > 1 ? strtol(argv[1], NULL, 10) : 6;
    char next[24];
    sigset_t all;
    sigfillset(&all);
    GC_INIT();
    make_garbage(10000);
    sigprocmask(left % 2 ? SIG_BLOCK : SIG_UNBLOCK, &all, NULL);
    burn(0.012);
    if (left == 0)
        return puts("ran to the end") < 0;
    snprintf(next, sizeof next, "%ld", left - 1);
    execve(argv[0], (char *[]){argv[0], next, NULL}, left == 1 ? (char *[]){NULL} : environ);
    return 1;
}
