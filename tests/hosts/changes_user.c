/* Gives up being root, and then has a worker do the work, as servers do. */
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

SITE void in_worker(void)
{
    burn(0.2);
}

int main(void)
{
    const uid_t nobody = 65534;
    CHECK(setuid(nobody) == 0);
    pid_t worker = fork();
    if (worker == 0)
        in_worker();
    else
        CHECK(waitpid(worker, NULL, 0) == worker);
}
