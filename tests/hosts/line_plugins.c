/* Built with -DROUNDS=N, a library with one loop. Without, a program that runs each library that it
 * is given and unloads it, so that the next one takes its address. */
#include <dlfcn.h>

#include "host.h"

#if ROUNDS == 3
void work(void)
{
    for (int i = 0; i < 3; i++)
        KEEP(i); /* runs 3 */
}
#elif ROUNDS == 50
void work(void)
{
    for (int i = 0; i < 50; i++)
        KEEP(i); /* runs 50 */
}
#else
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        CHECK(library);
        ((void (*)(void))dlsym(library, "work"))();
        dlclose(library);
    }
    return 0;
}
#endif
