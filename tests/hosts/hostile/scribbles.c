/* Writes garbage all over its ring, header included. The recorder must survive it. */
#include "hostile.h"

static void scribble(uint64_t *start, size_t words, unsigned *seed)
{
    for (int i = 0; i < 2000; i++) {
        uint64_t random = (uint64_t)rand_r(seed) << 33 ^ (uint64_t)rand_r(seed);
        /* Small sizes and known types get further than noise does. */
        uint64_t plausible = UINT64_C(1) << 63 | random % 128 << 32 | (random >> 8) % 64 * 8;
        size_t reach = i % 500 == 0 ? 32 : i % 2 ? 20000 : words;
        start[(size_t)rand_r(seed) % (reach < words ? reach : words)] = i % 3 ? random : plausible;
    }
}

int main(void)
{
    char line[512];
    unsigned seed = (unsigned)getpid();
    GC_INIT();
    for (int round = 0; round < 20; round++) {
        burn(0.005);
        make_garbage(5000);
        FILE *maps = fopen("/proc/self/maps", "r");
        while (fgets(line, sizeof line, maps)) {
            char *dash;
            uintptr_t start = strtoull(line, &dash, 16);
            if (strstr(line, "rtprof-ring"))
                scribble((uint64_t *)start, (strtoull(dash + 1, NULL, 16) - start) / 8, &seed);
        }
        fclose(maps);
    }
    puts("scribbled");
}
