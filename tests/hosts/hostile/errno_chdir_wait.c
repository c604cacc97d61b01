/* errno keeps its value, the directory may change, and wait finds no child but the host's. */
#include <dlfcn.h>

#include "hostile.h"

int main(void)
{
    CHECK(errno == 0 && !dlerror());
    GC_INIT();
    GC_expand_hp(64 << 20);
    CHECK(chdir("/") == 0);
    for (int i = 0; i < 100000; i++) {
        errno = EDOM;
        for (int spin = 0; spin < 500; spin++)
            KEEP(spin);
        KEEP(GC_MALLOC(100));
        CHECK(errno == EDOM);
    }
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    puts("undisturbed");
}
