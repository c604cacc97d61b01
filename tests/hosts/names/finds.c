/* finds NAME...: looks each up in profile.msgpack, and prints its blocks and its name there. */
#include <rtprof.h>

#include "host.h"

int main(int count, char **names)
{
    struct rtprof_profile *profile;
    CHECK(rtprof_profile_open("profile.msgpack", RTPROF_ALLOCATED, &profile) == RTPROF_OK);
    for (int i = 1; i < count; i++) {
        const struct rtprof_function *function;
        CHECK(rtprof_find_function(profile, names[i], &function) == RTPROF_OK);
        printf("%ld %s\n", (long)function->self >> 16, function->name);
    }
    rtprof_profile_close(profile);
    return 0;
}
