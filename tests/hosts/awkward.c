/* awkward WAY: a program that is at its worst when it is attached to. It speaks as running.c does.
 *   write        waits in one large write to its error output, which must not come back short
 *   jump, exec   has the thread that rt-record borrows run a handler which never returns */
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");

static sigjmp_buf place;
static bool execs;
static _Atomic bool is_armed, has_handled;

static void say(const char *word)
{
    puts(word);
    fflush(stdout);
}

/* The first stranger here is starting a thread for rt-record, while the borrowed one waits. */
void *calloc(size_t count, size_t size)
{
    if (is_armed && gettid() != getpid()) {
        is_armed = false;
        tgkill(getpid(), getpid(), SIGUSR1);
        while (!has_handled)
            usleep(1000);
    }
    return libc_calloc(count, size);
}

static void leave_for_good(int number)
{
    (void)number;
    if (execs)
        execl("/proc/self/exe", "awkward", "wait", NULL);
    has_handled = true;
    siglongjmp(place, 1);
}

static void *be_idle(void *unused)
{
    while (pause() < 0)
        continue;
    return unused;
}

static void write_beside_idle_thread(void)
{
    static char block[1 << 20];
    pthread_t thread;
    GC_INIT();
    CHECK(pthread_create(&thread, NULL, be_idle, NULL) == 0);
    say("ready");
    CHECK(write(STDERR_FILENO, block, sizeof block) == sizeof block);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    execs = strcmp(argv[1], "exec") == 0;
    is_armed = execs || strcmp(argv[1], "jump") == 0;
    signal(SIGUSR1, leave_for_good);
    sigsetjmp(place, true);
    if (strcmp(argv[1], "write") == 0)
        write_beside_idle_thread();
    else
        say("ready");
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0);
    say("done");
}
