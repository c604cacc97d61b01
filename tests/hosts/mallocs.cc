/* Allocates outside the collector in every way, and prints each site's bytes.
 *   mallocs ways ROUNDS | peak | leak | resize | family | serve */
#include <gc/gc.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#define SITE extern "C" __attribute__((noinline)) size_t

static void *escape(void *block)
{
    static thread_local void *volatile latest __attribute__((unused));
    latest = block;
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

struct alignas(128) wide {
    char bytes[256];
};

SITE by_malloc()
{
    free(escape(malloc(100)));
    return 100;
}

SITE by_calloc()
{
    free(escape(calloc(10, 30)));
    return 300;
}

SITE by_realloc()
{
    void *block = escape(realloc(escape(nullptr), 40));
    block = escape(realloc(block, 900));
    free(escape(reallocarray(block, 10, 95)));
    return 40 + 900 + 950;
}

SITE by_alignment()
{
    void *block = nullptr;
    if (posix_memalign(&block, 64, 200) != 0)
        abort();
    free(block);
    free(escape(aligned_alloc(64, 192)));
    free(escape(memalign(32, 50)));
    free(escape(valloc(70)));
    return 200 + 192 + 50 + 70;
}

SITE by_libc()
{
    free(escape(strdup(static_cast<char *>(escape(const_cast<char *>("fifteen letters"))))));
    return 16;
}

SITE by_new()
{
    delete static_cast<long *>(escape(new long));
    delete[] static_cast<char *>(escape(new char[500]));
    delete static_cast<wide *>(escape(new wide));
    delete[] static_cast<wide *>(escape(new (std::nothrow) wide[2]));
    delete static_cast<long *>(escape(new (std::nothrow) long));
    return 8 + 500 + 256 + 512 + 8;
}

/* The smallest blocks of some allocators are neighbours 8 bytes apart. */
SITE kept()
{
    void *freed = escape(malloc(8));
    escape(malloc(8));
    free(freed);
    return 16;
}

SITE by_collector()
{
    return GC_size(GC_MALLOC(600));
}

static void refuse_too_much()
{
    size_t too_much = reinterpret_cast<size_t>(escape(reinterpret_cast<void *>(1L << 60)));
    try {
        escape(new char[too_much]);
        abort();
    } catch (const std::bad_alloc &) {
        puts("refused");
    }
}

static void *every_way(void *rounds)
{
    static const struct {
        const char *name;
        size_t (*run)();
    } sites[] = {{"by_malloc", by_malloc},
                 {"by_calloc", by_calloc},
                 {"by_realloc", by_realloc},
                 {"by_libc", by_libc},
                 {"by_alignment", by_alignment},
                 {"by_new", by_new},
                 {"kept", kept}};
    size_t bytes[sizeof sites / sizeof *sites] = {};
    for (long round = *static_cast<long *>(rounds); round > 0; round--)
        for (auto &site : sites)
            bytes[&site - sites] += site.run();
    for (auto &site : sites)
        printf("%s %zu\n", site.name, bytes[&site - sites]);
    return nullptr;
}

enum {
    BLOCKS = 1000,
    BLOCK_BYTES = 100000
};

static void *blocks[BLOCKS];

extern "C" __attribute__((noinline)) void fill(void **slot)
{
    *slot = escape(memset(escape(malloc(BLOCK_BYTES)), 1, BLOCK_BYTES));
}

static void work_for_a_while()
{
    for (int step = 0; step < 30; step++) {
        for (int i = 0; i < 2000; i++)
            by_collector();
        usleep(10000);
    }
}

static void *free_blocks(void *)
{
    for (void *block : blocks)
        free(block);
    return nullptr;
}

static void *(*volatile resize)(void *, size_t) = realloc;

/* Both blocks outlive a failure, the second one's with a product that wraps to 0. */
SITE not_resized()
{
    size_t half = reinterpret_cast<size_t>(escape(reinterpret_cast<void *>(1UL << 63)));
    return resize(malloc(300), half - 1) || escape(reallocarray(escape(malloc(500)), half, 2));
}

SITE resized_in_place()
{
    return !resize(malloc(1000), 999) || resize(malloc(70), 0);
}

/* The child frees what it inherited, and keeps a block before and after its exec. */
static int raise_family(char *program)
{
    fill(&blocks[0]);
    pid_t child = fork();
    if (child == 0) {
        free(blocks[0]);
        fill(&blocks[1]);
        by_calloc();
        _exit(execl(program, program, "resize", nullptr));
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status != 0;
}

static int serve()
{
    puts("ready");
    fflush(stdout);
    for (pollfd input = {STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 0) <= 0;)
        for (int i = 0; i < 1000; i++)
            escape(reinterpret_cast<void *>(by_realloc() + by_new()));
    return puts("done") < 0;
}

int main(int argc, char **argv)
{
    GC_INIT();
    const char *mode = argc > 1 ? argv[1] : "";
    long rounds = argc > 2 ? atol(argv[2]) : 0;
    if (strcmp(mode, "ways") == 0) {
        refuse_too_much();
        by_collector();
        return every_way(&rounds) != nullptr;
    }
    if (strcmp(mode, "resize") == 0)
        return not_resized() || resized_in_place();
    if (strcmp(mode, "family") == 0)
        return raise_family(argv[0]);
    if (strcmp(mode, "serve") == 0)
        return serve();
    bool leaks = strcmp(mode, "leak") == 0;
    for (void *&slot : blocks) {
        fill(&slot);
        if (leaks)
            usleep(600);
    }
    if (leaks)
        return 0;
    work_for_a_while();
    pthread_t other;
    pthread_create(&other, nullptr, free_blocks, nullptr);
    return pthread_join(other, nullptr);
}
