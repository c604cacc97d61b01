// libunwind must not take over _Unwind_*, and pthread_exit must still run destructors.
#include <dlfcn.h>

#include "hostile.h"

struct Guard {
    ~Guard()
    {
        puts("destructor ran");
    }
};

static void *leave_early(void *)
{
    Guard guard;
    burn(0.02);
    make_garbage(10000);
    pthread_exit(nullptr);
}

int main()
{
    GC_INIT();
    run_threads(3, leave_early);
    Dl_info unwinder;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), &unwinder));
    puts(unwinder.dli_fname);
}
