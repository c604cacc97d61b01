/* Closes every descriptor, as daemons do, and opens files that nobody else may write to. */
#include <fcntl.h>
#include <sys/stat.h>

#include "hostile.h"

SITE void *after_closing(void *unused)
{
    burn(0.03);
    make_garbage(50000);
    return unused;
}

int main(void)
{
    enum {
        FILES = 20
    };
    GC_INIT();
    printf("the first free descriptor is %d\n", dup(1));
    burn(0.01);
    closefrom(3);
    for (int i = 0; i < FILES; i++)
        CHECK(open(".", O_TMPFILE | O_RDWR, 0600) == 3 + i);
    run_threads(2, after_closing);
    after_closing(NULL);
    for (int i = 0; i < FILES; i++) {
        struct stat status;
        CHECK(fstat(3 + i, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0);
    }
    CHECK(fcntl(3 + FILES, F_GETFD) == -1);
}
