/* Runs generated machine code for equal times under changing names. With an argument, it lists the
 * code in /tmp/perf-PID.map instead, and prints its process id. */
#include <rtprof/plugin.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host.h"

/* again: dec %rdi; jnz again; ret */
static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};

SITE void run(void *code)
{
    memcpy(code, count_down, sizeof count_down);
    for (double start = thread_seconds(); thread_seconds() - start < 0.25;)
        ((void (*)(long))code)(1000000);
}

static void list_in_map(char *code)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    printf("pid %d\n", getpid());
    fprintf(map, "not a line\nffffffffffffffff 20 wraps\n%lx 6 replaced\n", (long)code);
    fprintf(map, "%lx 6 listed first\n", (long)code);
    fflush(map);
    run(code);
    fprintf(map, "0x%lx 0x6 listed later\n%lx 6 half writ", (long)code + 64, (long)code + 128);
    fflush(map);
    run(code + 64);
    run(code + 128);
    fclose(map);
}

static void register_directly(char *code)
{
    struct rtprof_procedure first = {"first", "toy.src", 3, 0};
    struct rtprof_procedure second = {"second", "toy.src", 9, 0};
    CHECK(!rtprof_code_add(code, 0, &first) && !rtprof_code_add(code, 6, NULL));
    CHECK(!rtprof_code_add_image(code, 4096, NULL));
    CHECK(rtprof_code_add(code, sizeof count_down, &first));
    run(code);
    CHECK(rtprof_code_move(code, code + 64) && rtprof_code_add(code, sizeof count_down, &second));
    run(code + 64);
    run(code);
    CHECK(rtprof_code_remove(code));
    run(code);
}

int main(int argc, char **argv)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    (argc > 1 && argv[1] ? list_in_map : register_directly)(code);
    return 0;
}
