#include "library/status.h"

struct error *api_error(void)
{
    static _Thread_local struct error error;
    return &error;
}

const char *rtprof_error_message(void)
{
    return api_error()->message;
}
