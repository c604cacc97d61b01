/* Loads, calls and unloads each LIBRARY FUNCTION pair in turn. It links no collector itself. */
#include <dlfcn.h>

#define GC_NO_THREAD_REDIRECTS
#include "host.h"

int main(int argc, char **argv)
{
    /* The collector does not expect to be unloaded. */
    CHECK(dlopen("libgc.so.1", RTLD_NOW | RTLD_LOCAL));
    for (int i = 1; i + 1 < argc; i += 2) {
        void *library = dlopen(argv[i], RTLD_NOW);
        CHECK(library);
        void (*function)(void) = (void (*)(void))dlsym(library, argv[i + 1]);
        printf("%p\n", (void *)function);
        function();
        dlclose(library);
    }
}
