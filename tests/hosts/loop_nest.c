/* Lines whose counts are worked out in their comments. The argument names how the program ends. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

static _Thread_local long sink;

SITE int classify(int value)
{
    if (value % 5 == 0) /* runs 200 */
        return 5;       /* runs 40 */
    if (value % 2 == 0) /* runs 160 */
        return 2;       /* runs 80 */
    return 1;           /* runs 80 */
}

SITE void nest(void)
{
    for (int i = 0; i < 10; i++) {     /* runs 11 */
        sink += i;                     /* runs 10 */
        for (int j = 0; j < 20; j++) { /* runs 210 */
            sink += j;                 /* runs 200 */
            sink += classify(j);       /* runs 200 */
            if (j >= 3)                /* runs 200 */
                continue;
            for (int k = 0; k < 30; k++) /* runs 930 */
                sink ^= k;               /* runs 900 */
        }
        if (i == 99) /* runs 10 */
            sink--;  /* runs 0 */
        else
            sink++; /* runs 10 */
    }
}

SITE void *in_thread(void *unused)
{
    for (int i = 0; i < 200000; i++) /* runs 800004 */
        sink += i;                   /* runs 800000 */
    return unused;                   /* runs 4 */
}

SITE void in_both_processes(void)
{
    sink++; /* runs 3 */
}

int main(int argc, char **argv)
{
    pthread_t threads[4];
    nest();
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, in_thread, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    in_both_processes();
    pid_t child = fork();
    in_both_processes();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    if (argc > 1 && strcmp(argv[1], "linger") == 0)
        sleep(1);
    if (argc > 1 && strcmp(argv[1], "kill") == 0)
        raise(SIGKILL);
    if (argc > 1 && strcmp(argv[1], "exec") == 0)
        execlp("true", "true", NULL);
    return 0;
}
