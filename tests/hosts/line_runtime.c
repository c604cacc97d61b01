/* A language runtime in miniature: it counts its instructions per line through the API. */
#include <rtprof.h>

#include "host.h"

static uint32_t setup_line, loop_line, odd_line;

static void *interpret(void *unused)
{
    rtprof_line_count(setup_line, 7);
    for (int i = 0; i < 1000; i++)
        rtprof_line_count(loop_line, 3);
    rtprof_line_count(odd_line, 1);
    rtprof_line_count(0, 99);
    rtprof_line_count(UINT32_MAX, 99);
    return unused;
}

static void profile_into(const char *output, int loop)
{
    struct rtprof_options options = RTPROF_OPTIONS_INIT;
    options.count_calls = RTPROF_CALLS_LINES;
    options.output = output;
    options.loop = loop;
    options.quiet = 1;
    CHECK(rtprof_run(interpret, NULL, &options, NULL) == RTPROF_OK);
}

int main(void)
{
    GC_INIT();
    printf("wanted %d\n", rtprof_lines_wanted());
    setup_line = rtprof_line_define("start", "scripts/toy.txt", 1, 2);
    loop_line = rtprof_line_define("start", "scripts/toy.txt", 1, 3);
    odd_line = rtprof_line_define("(1) odd\n\033[2J", "scripts/toy.txt", 5, 5);
    CHECK(setup_line && loop_line && odd_line);
    interpret(NULL);
    profile_into("once.msgpack", 1);
    profile_into("twice.msgpack", 2);
    return 0;
}
