/* For building with a sanitizer. Like many such programs, it has options of its own. */
#include <string.h>

#include "host.h"

const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return "exitcode=23";
}

SITE void work(void)
{
    for (int i = 0; i < 100000; i++)
        KEEP(GC_MALLOC(100));
    KEEP(burn(0.2) > 0);
}

SITE void leak(void)
{
    for (int i = 0; i < 10; i++)
        KEEP(malloc(100)); // NOLINT(clang-analyzer-unix.Malloc)
}

int main(int argc, char **argv)
{
    GC_INIT();
    work();
    if (argc > 1 && strcmp(argv[1], "leak") == 0)
        leak();
}
