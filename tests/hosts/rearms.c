/* Starts and stops the profiler under a fast timer whose handler installs itself anew. */
#include <rtprof.h>
#include <signal.h>
#include <sys/time.h>

#include "host.h"

static volatile sig_atomic_t alarms;

static void on_alarm(int number)
{
    signal(number, on_alarm);
    alarms++;
}

int main(void)
{
    struct rtprof_options options = {.size = sizeof options, .hz = 100, .output = ""};
    GC_INIT();
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; i < 2000 || alarms < 2000; i++)
        CHECK(rtprof_start(&options) == RTPROF_OK && rtprof_stop() == RTPROF_OK);
    puts("done");
}
