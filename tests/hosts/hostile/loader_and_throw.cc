// Threads that live inside the loader's lock, malloc and the exception unwinder.
#include <dlfcn.h>
#include <link.h>
#include <stdexcept>

#include "hostile.h"

static int count_module(dl_phdr_info *, size_t, void *count)
{
    ++*static_cast<int *>(count);
    return 0;
}

SITE void throw_from(int depth)
{
    if (depth == 0)
        throw std::runtime_error("expected");
    if (depth > 0)
        throw_from(depth - 1);
    KEEP(depth);
}

static void step(intptr_t role)
{
    int count = 0;
    if (role % 3 == 0) {
        void *library = dlopen("libz.so.1", RTLD_NOW);
        CHECK(library && dlsym(library, "crc32"));
        // Unprofiled, the collector can crash scanning a library that is being unloaded.
        GC_disable();
        CHECK(dlclose(library) == 0);
        GC_enable();
    } else if (role % 3 == 1) {
        dl_iterate_phdr(count_module, &count);
        void *block = malloc(static_cast<size_t>(count) * 100 + 1);
        KEEP(block);
        free(block);
    } else {
        try {
            throw_from(10);
        } catch (const std::runtime_error &) {
            count++;
        }
        CHECK(count == 1);
    }
}

static void *work(void *role)
{
    while (thread_seconds() < 0.04) {
        step(reinterpret_cast<intptr_t>(role));
        make_garbage(20);
    }
    return nullptr;
}

int main()
{
    GC_INIT();
    run_threads(6, work);
    puts("finished");
}
