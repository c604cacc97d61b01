/* Prints the size and module of each stretch of static data that the collector scans. */
#include "host.h"

static int GC_CALLBACK print_module(const char *name, void *start, size_t size)
{
    printf("%zu %s\n", size, name);
    return start && size;
}

int main(void)
{
    GC_INIT();
    GC_register_has_static_roots_callback(print_module);
    GC_gcollect();
}
