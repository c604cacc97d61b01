/* Profiles nothing through the API, keeping its arguments if the first is "keep". */
#include <rtprof.h>
#include <string.h>

int main(int argc, char **argv)
{
    struct rtprof_options options = RTPROF_OPTIONS_INIT;
    options.keep_arguments = argc > 1 && strcmp(argv[1], "keep") == 0;
    return rtprof_start(&options) || rtprof_stop();
}
