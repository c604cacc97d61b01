/* A runtime whose plugin labels each sample with the job that is running. */
#include <gc.h>
#include <rtprof.h>
#include <rtprof/plugin.h>
#include <stdio.h>
#include <stdlib.h>

static char job[32];

static void add_job(struct rtprof_walk *walk)
{
    rtprof_walk_label(walk, "job", job);
}

static void run_job(const char *name)
{
    snprintf(job, sizeof job, "%s", name);
    GC_reachable_here(GC_malloc_atomic(8192));
}

int main(int count, char **arguments)
{
    GC_INIT();
    rtprof_plugin_add(&(struct rtprof_plugin){
        .size = sizeof(struct rtprof_plugin), .name = "jobs", .walk = add_job});
    run_job("alone");
    rtprof_label_set("tenant", "acme");
    run_job("beside");
    rtprof_label_set("job", "the program's");
    run_job("overruled");
    rtprof_label_clear(NULL);
    for (int i = 0; count > 1 && i < atoi(arguments[1]); i++) {
        char name[sizeof job];
        snprintf(name, sizeof name, "request %d", i);
        run_job(name);
    }
    return 0;
}
