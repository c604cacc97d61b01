/* Forks beside busy threads, with gigabytes mapped. */
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "hostile.h"

static atomic_bool is_done;

SITE void in_child(void)
{
    make_garbage(20000);
    burn(0.01);
}

static void *work(void *role)
{
    for (int i = 0; !role && i < 8; i++) {
        pid_t child = fork();
        if (child == 0) {
            in_child();
            _exit(0);
        }
        wait_for_success(child);
    }
    if (!role)
        is_done = true;
    for (; !is_done; usleep(100))
        make_garbage(500);
    return NULL;
}

int main(void)
{
    const size_t size = (size_t)2 << 30;
    char *large = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(large != MAP_FAILED);
    madvise(large, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += 1 << 21)
        large[at] = 1;
    GC_set_handle_fork(1);
    GC_INIT();
    run_threads(3, work);
    /* A child made without the fork handlers must leave its parent's ring alone. */
    pid_t child = _Fork();
    if (child == 0) {
        burn(0.005);
        _exit(0);
    }
    wait_for_success(child);
    puts("forked");
}
