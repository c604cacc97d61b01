/* Prints how many malloc arenas there are once some threads that never allocate have run. */
#include <malloc.h>
#include <pthread.h>
#include <string.h>

#include "host.h"

#undef pthread_create
#undef pthread_join

static void *work(void *unused)
{
    burn(0.02);
    return unused;
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    CHECK(out && malloc_info(0, out) == 0 && fclose(out) == 0);
    int arenas = 0;
    for (const char *at = text; (at = strstr(at, "<heap nr=")); at++)
        arenas++;
    printf("arenas %d\n", arenas);
    free(text);
}
