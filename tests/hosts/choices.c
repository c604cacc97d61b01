/* Three threads that compute and sleep, under the API with one choice of options or, given
 * "plain", under rt-record. */
#include <dirent.h>
#include <pthread.h>
#include <rtprof.h>
#include <unistd.h>

#include "scenarios.h"

static pthread_barrier_t barrier;
static int beta_id;

SITE void descend(int depth)
{
    if (depth) {
        descend(depth - 1);
    } else {
        burn(0.2);
        sleep_for(0.2);
    }
    KEEP(0);
}

static void take_part(const char *name)
{
    pthread_setname_np(pthread_self(), name);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    descend(40);
    KEEP(0);
}

SITE void *run_alpha(void *unused)
{
    take_part("alpha");
    return unused;
}

SITE void *run_beta(void *unused)
{
    beta_id = gettid();
    take_part("beta");
    return unused;
}

SITE void run_caller(struct rtprof_options *options)
{
    pthread_t alpha, beta;
    pthread_barrier_init(&barrier, NULL, 3);
    CHECK(pthread_create(&alpha, NULL, run_alpha, NULL) == 0);
    CHECK(pthread_create(&beta, NULL, run_beta, NULL) == 0);
    pthread_barrier_wait(&barrier);
    if (options) {
        options->size = sizeof *options;
        options->wall = 1;
        CHECK(rtprof_start(options) == RTPROF_OK);
    }
    pthread_barrier_wait(&barrier);
    descend(40);
    pthread_join(alpha, NULL);
    pthread_join(beta, NULL);
    CHECK(!options || rtprof_stop() == RTPROF_OK);
    puts("finished 1");
}

#define CHOICE(name, ...)                                                                          \
    static void name(void)                                                                         \
    {                                                                                              \
        run_caller(&(struct rtprof_options){__VA_ARGS__});                                         \
    }

CHOICE(all, 0)
CHOICE(caller, .only_calling_thread = 1)
CHOICE(list, .thread_id_count = 1, .thread_ids = &beta_id)
CHOICE(pattern, .thread_pattern = "re:^al")
CHOICE(few, .max_samples = 20)
CHOICE(shallow, .max_depth = 8)
CHOICE(no_rate, .hz = RTPROF_OFF)

static void plain(void)
{
    run_caller(NULL);
}

static int count_entries(const char *path)
{
    DIR *directory = opendir(path);
    int count = 0;
    CHECK(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

SITE void restarts(void)
{
    struct rtprof_options options = {.size = sizeof options, .wall = 1};
    int threads = count_entries("/proc/self/task");
    int descriptors = 0;
    double slept = 0;
    for (int i = 0; i < 50; i++) {
        CHECK(rtprof_start(&options) == RTPROF_OK);
        slept -= wall_seconds();
        sleep_for(0.004);
        slept += wall_seconds();
        CHECK(rtprof_stop() == RTPROF_OK);
        sleep_for(0.01);
        descriptors = i ? descriptors : count_entries("/proc/self/fd");
    }
    CHECK(count_entries("/proc/self/fd") == descriptors);
    /* A joined thread stays listed for a moment. */
    for (int attempt = 0; count_entries("/proc/self/task") != threads; attempt++) {
        CHECK(attempt < 1000);
        sleep_for(0.01);
    }
    printf("slept %f\n", slept);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(all),     SCENARIO(caller),  SCENARIO(list),  SCENARIO(pattern),  SCENARIO(few),
        SCENARIO(shallow), SCENARIO(no_rate), SCENARIO(plain), SCENARIO(restarts), {0}};
    return run_scenario(scenarios, argc, argv);
}
