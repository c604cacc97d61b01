/* Lives and ends in the way that its argument names. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

SITE void work(double seconds)
{
    for (int i = 0; i < 100000; i++)
        KEEP(GC_MALLOC(100));
    KEEP(burn(seconds) > 0);
}

SITE void last_object(void)
{
    KEEP(GC_MALLOC_ATOMIC(50000000));
}

SITE void in_daemon(void)
{
    while (access("go", F_OK) != 0)
        usleep(1000);
    work(0.2);
    KEEP(0);
}

static void on_signal(int number)
{
    _exit(number + 1);
}

static void say_ready(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
}

static pthread_barrier_t all_started;

static void *wait_for_others(void *unused)
{
    for (int i = 0; i < 1000; i++)
        KEEP(GC_MALLOC(100));
    burn(0.001);
    pthread_barrier_wait(&all_started);
    return unused;
}

static long resident_kilobytes(pid_t pid)
{
    char line[256];
    long kilobytes = 0;
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kilobytes = strtol(line + 6, NULL, 10);
    fclose(status);
    return kilobytes;
}

static void run_crowd(pid_t recorder)
{
    enum {
        THREADS = 500,
        PROCESSES = 500
    };
    pthread_t threads[THREADS];
    for (int wave = 0; wave < 4; wave++) {
        pthread_barrier_init(&all_started, NULL, THREADS);
        for (int i = 0; i < THREADS; i++)
            CHECK(pthread_create(&threads[i], NULL, wait_for_others, NULL) == 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        for (int i = 0; i < PROCESSES; i++) {
            if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
                execl("/bin/true", "true", NULL);
                _exit(127);
            }
            wait(NULL);
        }
        printf("host%d %ld\nrecorder%d %ld\n", wave, resident_kilobytes(getpid()), wave,
               resident_kilobytes(recorder));
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    GC_INIT();
    if (strcmp(mode, "crowd") == 0) {
        GC_expand_hp(64 << 20);
        for (int i = 0; i < 1000; i++)
            memset(GC_MALLOC_ATOMIC(60000), 1, 60000);
        char recorder[16];
        CHECK(fgets(recorder, sizeof recorder, stdin));
        run_crowd((pid_t)strtol(recorder, NULL, 10));
    } else if (strcmp(mode, "daemon") == 0) {
        CHECK(daemon(1, 0) == 0);
        closefrom(3);
        in_daemon();
    } else if (strcmp(mode, "waits") == 0) {
        signal(SIGINT, on_signal);
        work(0.2);
        say_ready();
        in_daemon();
        puts("finished");
    } else {
        work(0.2);
        last_object();
        raise((int)strtol(mode, NULL, 10));
    }
}
