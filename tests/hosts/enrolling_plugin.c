/* A plugin that hands over its function as it is loaded, so that no dlsym follows the dlopen; and
 * the program that runs each plugin that it is given. */
#include <dlfcn.h>

#define GC_NO_THREAD_REDIRECTS
#include "host.h"

#ifdef PLUGIN
extern size_t (*enrolled)(void);

SITE size_t job(void)
{
    size_t total = 0;
    GC_INIT();
    GC_free(GC_MALLOC(100));
    while (total < 20e6)
        total += GC_size(GC_MALLOC(100));
    return total;
}

static __attribute__((constructor)) void enrol(void)
{
    enrolled = job;
}
#else
size_t (*enrolled)(void);

int main(int argc, char **argv)
{
    size_t total = 0;
#ifdef HAS_COLLECTOR
    GC_INIT();
    GC_free(GC_MALLOC(100));
#endif
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        CHECK(plugin);
        total += enrolled();
        if (i + 1 < argc)
            dlclose(plugin);
    }
    printf("job %zu\n", total);
}
#endif
