/* Stops a profile, and forks a child that makes one of its own. With an argument it resets first.
 */
#include "host.h"

#include <rtprof.h>
#include <sys/wait.h>
#include <unistd.h>

SITE void *work(void)
{
    burn(0.01);
    puts("worked 1");
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    int status;
    GC_INIT();
    CHECK(rtprof_start(NULL) == RTPROF_OK && rtprof_stop() == RTPROF_OK);
    CHECK(argc == 1 || rtprof_reset() == RTPROF_OK);
    pid_t child = fork();
    if (child == 0)
        statprof(work, 1000);
    else
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}
